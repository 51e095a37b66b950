//! Which listening ports are the service's, and the connections on them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{Ipv6Addr, SocketAddr};

use nix::unistd::Pid;

use super::procfs;
use super::sockets::{Network, OPEN, Socket};

/// Each dump walks the kernel's whole table, so for more ports one unfiltered dump is cheaper.
const MOST_FILTERED_DUMPS: usize = 4;

/// Remembers the service's ports, since it closes its listeners before its connections.
#[derive(Debug, Default)]
pub struct Ports {
    addresses: BTreeSet<SocketAddr>,
    are_given: bool,
    /// The listeners and the processes that have been searched for each other.
    searched: (BTreeSet<u64>, BTreeSet<Pid>),
}

impl Ports {
    /// With no ports `given`, they are found.
    pub fn new(given: &[u16]) -> Self {
        let addresses = given.iter().map(|port| (Ipv6Addr::UNSPECIFIED, *port).into()).collect();
        Self { addresses, are_given: !given.is_empty(), ..Self::default() }
    }

    pub fn numbers(&self) -> BTreeSet<u16> {
        self.addresses.iter().map(SocketAddr::port).collect()
    }

    /// Adds the ports that `pids` listen on now. An error means that there may be more.
    pub fn find(&mut self, network: Network, pids: &[Pid]) -> io::Result<()> {
        if self.are_given {
            return Ok(());
        }
        if !procfs::is_ours() {
            return Err(io::Error::other("there is no usable /proc"));
        }
        let listeners = network.listeners()?;
        let inodes = listeners.iter().map(|it| it.inode).collect::<BTreeSet<_>>();
        if !inodes.is_subset(&self.searched.0) {
            self.searched = (inodes, BTreeSet::new());
        }
        let unclaimed = listeners.iter().filter(|it| !self.addresses.contains(&it.local));
        let mut unclaimed: BTreeMap<_, _> = unclaimed.map(|it| (it.inode, it.local)).collect();
        let mut result = Ok(());
        for pid in pids {
            if unclaimed.is_empty() {
                return Ok(());
            }
            if self.searched.1.contains(pid) {
                continue;
            }
            let search = sockets_of(*pid, |inode| {
                self.addresses.extend(unclaimed.remove(&inode));
                !unclaimed.is_empty()
            });
            match search {
                Err(error) if !procfs::is_gone(&error) => result = Err(error),
                Ok(()) | Err(_) => drop(self.searched.1.insert(*pid)),
            }
        }
        if unclaimed.is_empty() { Ok(()) } else { result }
    }

    /// The open connections on the ports, queued ones included.
    pub fn connections(&self, network: Network, activity: bool) -> io::Result<Vec<Socket>> {
        let ports = self.numbers();
        let mut sockets = Vec::new();
        if ports.len() > MOST_FILTERED_DUMPS {
            sockets = network.sockets(OPEN, None, activity)?;
        } else {
            for port in ports {
                sockets.append(&mut network.sockets(OPEN, Some(port), activity)?);
            }
        }
        sockets.retain(|socket| self.addresses.iter().any(|it| accepts(*it, socket.local)));
        Ok(sockets)
    }
}

fn accepts(listener: SocketAddr, local: SocketAddr) -> bool {
    let (bound, ip) = (listener.ip().to_canonical(), local.ip().to_canonical());
    listener.port() == local.port() && (bound.is_unspecified() || bound == ip)
}

/// Calls `visit` with the inode of each socket that the process holds, until it returns false.
pub fn sockets_of(pid: Pid, mut visit: impl FnMut(u64) -> bool) -> io::Result<()> {
    procfs::descriptors(pid, |_, target| {
        let inode = target.to_str().and_then(|it| it.strip_prefix("socket:[")?.strip_suffix(']'));
        inode.and_then(|it| it.parse().ok()).is_none_or(&mut visit)
    })
}

/// The inodes of the sockets that listen on `port`.
pub fn listeners_on(port: u16) -> io::Result<BTreeSet<u64>> {
    let listeners = Network::Ours.listeners()?.into_iter();
    Ok(listeners.filter(|it| it.local.port() == port).map(|it| it.inode).collect())
}
