//! Which listening ports are the service's, and the connections on them.

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv6Addr, SocketAddr};
use std::os::fd::RawFd;

use nix::errno::Errno;
use nix::unistd::Pid;

use super::network::Network;
use super::procfs;
use super::socket::{OPEN, Socket};
use crate::sys::kill;

/// Each dump walks the kernel's whole table, so for more ports one unfiltered dump is cheaper.
const MOST_FILTERED_DUMPS: usize = 4;

/// Remembers the service's ports, since it closes its listeners before its connections.
#[derive(Clone, Debug, Default)]
pub struct Ports {
    pub network: Network,
    addresses: BTreeSet<SocketAddr>,
    are_given: bool,
    /// The listeners and the processes that have been searched for each other.
    searched: Option<(BTreeSet<u64>, BTreeSet<Pid>)>,
}

impl Ports {
    /// With no ports `given`, they are found.
    pub fn new(given: &[u16]) -> Self {
        let addresses = given.iter().map(|port| (Ipv6Addr::UNSPECIFIED, *port).into()).collect();
        Self { addresses, are_given: !given.is_empty(), ..Self::default() }
    }

    pub fn are_given(&self) -> bool {
        self.are_given
    }

    pub fn numbers(&self) -> BTreeSet<u16> {
        self.addresses.iter().map(SocketAddr::port).collect()
    }

    /// Adds the ports that `pids` listen on now. An error means that there may be more.
    pub fn find(&mut self, pids: &[Pid]) -> io::Result<()> {
        let visible = procfs::check();
        if let Some(pid) = pids.first().filter(|_| visible.is_ok()) {
            self.network = Network::of(*pid);
        }
        if self.are_given {
            return Ok(());
        }
        visible?;
        let listeners = self.network.listeners()?;
        let inodes = listeners.iter().map(|socket| socket.inode).collect::<BTreeSet<_>>();
        let is_first_look = self.searched.is_none();
        let (_, searched) = self
            .searched
            .take()
            .filter(|(earlier, _)| inodes.is_subset(earlier))
            .unwrap_or_default();
        let new: Vec<_> = pids.iter().copied().filter(|pid| !searched.contains(pid)).collect();
        self.claim(listeners, &new)?;
        self.searched = Some((inodes, pids.iter().copied().collect()));
        if is_first_look && self.addresses.is_empty() {
            // It may have closed its listeners already. A connection that it made itself has a
            // port from the ephemeral range, so one below that was accepted.
            let mut accepted = self.network.sockets(OPEN, None, false)?;
            let lowest_ephemeral = lowest_ephemeral_port().unwrap_or(0);
            accepted.retain(|socket| socket.local.port() < lowest_ephemeral);
            let _ = self.claim(accepted, pids);
        }
        Ok(())
    }

    /// Adds the local address of each of `sockets` that one of `pids` holds.
    fn claim(&mut self, mut sockets: Vec<Socket>, pids: &[Pid]) -> io::Result<()> {
        sockets.retain(|socket| !self.addresses.contains(&socket.local));
        let (held, search) = held_by(pids, sockets.iter().map(|socket| socket.inode).collect());
        sockets.retain(|socket| held.contains(&socket.inode));
        self.addresses.extend(sockets.iter().map(|socket| socket.local));
        search
    }

    /// The open connections on the ports, queued ones included.
    pub fn connections(&self, activity: bool) -> io::Result<Vec<Socket>> {
        let ports = self.numbers();
        let mut sockets = Vec::new();
        if ports.len() > MOST_FILTERED_DUMPS {
            sockets = self.network.sockets(OPEN, None, activity)?;
        } else {
            for port in ports {
                sockets.append(&mut self.network.sockets(OPEN, Some(port), activity)?);
            }
        }
        sockets.retain(|socket| self.serves(socket));
        Ok(sockets)
    }

    /// Whether the socket came in through one of the ports.
    pub fn serves(&self, socket: &Socket) -> bool {
        socket.remote.port() != 0
            && self.addresses.iter().any(|address| accepts(*address, socket.local))
    }
}

/// Those of the `wanted` inodes that one of `pids` holds. An error means that there may be more.
pub fn held_by(pids: &[Pid], mut wanted: BTreeSet<u64>) -> (BTreeSet<u64>, io::Result<()>) {
    let (mut held, mut result) = (BTreeSet::new(), Ok(()));
    for pid in pids {
        if wanted.is_empty() {
            break;
        }
        let search = sockets_of(*pid, |inode| {
            held.extend(wanted.take(&inode));
            !wanted.is_empty()
        });
        // One that exists and has no entry is hidden from us.
        if search
            .as_ref()
            .is_err_and(|error| !procfs::is_gone(error) || kill::probe(*pid) == Err(Errno::EPERM))
        {
            result = search;
        }
    }
    (held, if wanted.is_empty() { Ok(()) } else { result })
}

pub fn lowest_ephemeral_port() -> Option<u16> {
    let range = procfs::read("/proc/sys/net/ipv4/ip_local_port_range").ok()?;
    range.split_ascii_whitespace().next()?.parse().ok()
}

fn accepts(listener: SocketAddr, local: SocketAddr) -> bool {
    let (bound, ip) = (listener.ip().to_canonical(), local.ip().to_canonical());
    listener.port() == local.port() && (bound.is_unspecified() || bound == ip)
}

/// Calls `visit` with the inode of each socket that the process holds, until it returns false.
pub fn sockets_of(pid: Pid, mut visit: impl FnMut(u64) -> bool) -> io::Result<()> {
    procfs::descriptors(pid, |_, target| socket_inode(target).is_none_or(&mut visit))
}

/// Each socket's descriptor and inode. A process that has gone has none.
pub fn socket_descriptors(pid: Pid) -> io::Result<Vec<(RawFd, u64)>> {
    let mut sockets = Vec::new();
    let search = procfs::descriptors(pid, |number, target| {
        let number = number.to_str().and_then(|digits| digits.parse::<RawFd>().ok());
        sockets.extend(number.zip(socket_inode(target)));
        true
    });
    match search {
        Err(error) if !procfs::is_gone(&error) => Err(error),
        Ok(()) | Err(_) => Ok(sockets),
    }
}

/// The inode in what the kernel calls a descriptor, if that is a socket.
fn socket_inode(target: &std::ffi::OsStr) -> Option<u64> {
    target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
}

/// The inodes of the sockets that listen on `port`.
pub fn listeners_on(port: u16) -> io::Result<BTreeSet<u64>> {
    let listeners = Network::Ours.listeners()?.into_iter();
    Ok(listeners.filter(|socket| socket.local.port() == port).map(|socket| socket.inode).collect())
}
