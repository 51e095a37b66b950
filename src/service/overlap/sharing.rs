//! The new generation's `bind` and `listen`, as its wrapper sees them before the kernel does.
//!
//! A `bind` does not show its address without a read of the service's memory. So while the old
//! generation lives, every TCP socket is lent SO_REUSEPORT there. At `listen` the address is known,
//! and the loan is taken back unless the old generation has that address. The kernel checks for a
//! conflict again then, so a stranger's port stays as closed as it would be without lameduck.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::stat::fstat;
use nix::unistd::Pid;
use socket2::{Domain, Socket, Type};

use super::obstacles::explain_no_copy;
use super::previous::{Listener, Previous};
use super::steering::ListenerGroup;
use crate::error::describe;
use crate::inspect::network::Network;
use crate::inspect::ports::lowest_ephemeral_port;
use crate::inspect::procfs;
use crate::sys::kill::PidFd;
use crate::sys::seccomp::{Call, PausedCalls};
use crate::sys::socket::copy_from;
use crate::worker::{Worker, lock};

/// How long a ready service may take to open the last of its ports. After that it has dropped one.
const LAST_PORT_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Sharing {
    state: Mutex<Listeners>,
    calls: OnceLock<PausedCalls>,
    /// No process is left under the filter, and its descriptor stays readable.
    is_over: AtomicBool,
    worker: Worker,
}

#[derive(Default)]
struct Listeners {
    /// The old generation's listeners that are still open, by inode.
    old: BTreeMap<u64, Listener>,
    /// The inodes of the sockets that have SO_REUSEPORT only from us.
    lent: BTreeSet<u64>,
    /// The inodes of our listeners in `groups`.
    joined: BTreeSet<u64>,
    groups: Vec<ListenerGroup>,
    /// Every address that we have listened on.
    addresses: BTreeSet<SocketAddr>,
    first_ready: Option<Instant>,
    has_switched: bool,
    obstacle: Option<String>,
}

impl Sharing {
    pub fn share_with(&self, previous: &Previous) {
        lock(&self.state).old.clone_from(&previous.listeners);
    }

    /// Takes on the calls of the service that has just been started.
    pub fn attend(&self, calls: PausedCalls) {
        let _ = self.calls.set(calls);
    }

    /// For the loop to poll.
    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.calls.get().filter(|_| !self.is_over.load(Ordering::Relaxed)).map(AsFd::as_fd)
    }

    /// Deals with a paused call, if our descriptor is among the `readable`. It never blocks.
    pub fn serve(self: &Arc<Self>, readable: &[RawFd]) {
        let is_readable = |calls: &&PausedCalls| readable.contains(&calls.as_fd().as_raw_fd());
        let Some(calls) = self.calls.get().filter(is_readable) else { return };
        let is_alone = || self.state.try_lock().is_ok_and(|state| state.old.is_empty());
        match calls.next() {
            Ok(call) if call.backlog.is_none() && is_alone() => calls.resume(&call),
            Ok(call) => {
                let this = Arc::clone(self);
                self.worker.run(move || {
                    this.prepare(&call);
                    if let Some(calls) = this.calls.get() {
                        calls.resume(&call);
                    }
                });
            }
            Err(errno) => self.is_over.store(errno == Errno::EPIPE, Ordering::Relaxed),
        }
    }

    fn prepare(&self, call: &Call) {
        let mut state = lock(&self.state);
        let socket = procfs::status(call.thread).and_then(|status| {
            Ok(copy_from(&PidFd::open(Pid::from_raw(status.tgid))?, call.descriptor)?)
        });
        let result = match socket {
            Ok(socket) if is_tcp(&socket) => state.prepare(&socket, call.backlog),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return state.obstacle = Some(explain_no_copy("the service", &error));
            }
            // The call fails by itself, or its caller has died.
            Ok(_) | Err(_) => Ok(()),
        };
        if let Err(error) = result {
            state.obstacle = Some(format!("a port cannot be shared: {}", describe(&error)));
        }
    }

    /// The inodes of the old listeners that the readiness check is steered past, of those that are
    /// `open` on its address. Steering goes by places, and those shift when a listener closes.
    pub fn passed_over(&self, open: &BTreeSet<u64>) -> BTreeSet<u64> {
        let mut state = lock(&self.state);
        let old: BTreeSet<_> =
            open.iter().copied().filter(|inode| state.old.contains_key(inode)).collect();
        let address = old.first().map(|inode| state.old[inode].address);
        match state.groups.iter().find(|group| Some(group.address) == address) {
            Some(group) if group.old as usize == old.len() => return old,
            Some(group) => {
                let address = group.address;
                state.obstacle = Some(format!(
                    "the old service closed one of its listeners on {address} meanwhile, so the \
                     check could not tell the two apart"
                ));
            }
            None => {}
        }
        BTreeSet::new()
    }

    /// Sends new connections to the new generation, and runs `commit`. If anything fails, they go
    /// to the old one again.
    pub fn switch(&self, commit: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let mut state = lock(&self.state);
        let waited = state.first_ready.get_or_insert_with(Instant::now).elapsed();
        if let Some(address) = state.missing_address().filter(|_| waited < LAST_PORT_PATIENCE) {
            return Err(io::Error::other(format!("it does not listen on {address} yet")));
        }
        let result =
            state.groups.iter().try_for_each(ListenerGroup::switch).and_then(|()| commit());
        match result {
            Ok(()) => state.has_switched = true,
            Err(_) => state.groups.iter().for_each(|group| drop(group.keep_clients_on_old())),
        }
        result
    }

    /// The groups in which this generation has several listeners, of which one gets everything.
    pub fn uneven_groups(&self) -> Vec<ListenerGroup> {
        let state = lock(&self.state);
        if state.joined.len() > state.groups.len() { state.groups.clone() } else { Vec::new() }
    }

    /// What kept a port from being shared.
    pub fn obstacle(&self) -> Option<String> {
        lock(&self.state).obstacle.clone()
    }
}

impl Listeners {
    /// An address of the old generation that we lack. A port of the ephemeral range may have been
    /// picked at random, so any other of that range makes up for it.
    fn missing_address(&self) -> Option<SocketAddr> {
        let old: BTreeSet<_> = self.old.values().map(|listener| listener.address).collect();
        let lowest = lowest_ephemeral_port().unwrap_or(0);
        let is_random = |address: &&SocketAddr| address.port() >= lowest;
        let spare = self.addresses.difference(&old).filter(is_random).count();
        let missing = || old.difference(&self.addresses);
        missing().find(|address| !is_random(address)).or(missing().nth(spare)).copied()
    }

    fn prepare(&mut self, socket: &Socket, backlog: Option<i32>) -> io::Result<()> {
        let mut open = Vec::new();
        if !self.old.is_empty() {
            open = Network::Ours
                .listeners()?
                .iter()
                .map(|socket| (socket.inode, socket.local))
                .collect();
            self.old.retain(|inode, _| open.iter().any(|(other, _)| other == inode));
        }
        match backlog {
            None => self.bind(socket),
            Some(_) if socket.is_listener()? => Ok(()),
            Some(backlog) => {
                self.listen(socket, backlog, &open)?;
                self.addresses.extend(socket.local_addr()?.as_socket());
                Ok(())
            }
        }
    }

    fn bind(&mut self, socket: &Socket) -> io::Result<()> {
        let stat = fstat(socket)?;
        let Some(old) = self.old.values().next() else {
            return Ok(());
        };
        if self.old.values().all(|listener| listener.owner != stat.st_uid) {
            self.obstacle = Some(format!(
                "only one user's sockets can share a port, but the old service's are of uid {} \
                 and the new one's of uid {}",
                old.owner, stat.st_uid
            ));
        }
        if !socket.reuse_port()? {
            socket.set_reuse_port(true)?;
            self.lent.insert(stat.st_ino);
        }
        Ok(())
    }

    /// `open` is every listener's inode and address.
    fn listen(
        &mut self,
        socket: &Socket,
        backlog: i32,
        open: &[(u64, SocketAddr)],
    ) -> io::Result<()> {
        let Some(address) = socket.local_addr()?.as_socket() else {
            return Ok(());
        };
        let inode = fstat(socket)?.st_ino;
        let is_lent = self.lent.remove(&inode);
        let here = || open.iter().filter(|(_, other)| *other == address).map(|(inode, _)| inode);
        // The kernel keeps an IPv6 listener that takes IPv4 too apart from one that does not.
        let only_v6 = address.is_ipv6() && socket.only_v6()?;
        let is_alike = |old: &Listener| old.only_v6.is_none_or(|theirs| theirs == only_v6);
        let old = here().filter(|inode| self.old.get(inode).is_some_and(is_alike)).count();
        // Only a service that asks for SO_REUSEPORT itself means to have several listeners.
        let is_welcome =
            |inode| self.old.contains_key(inode) || (!is_lent && self.joined.contains(inode));
        if old > 0 && here().all(is_welcome) {
            self.steer(socket, address, old).inspect_err(|_| drop(socket.set_reuse_port(false)))?;
            self.joined.insert(inode);
            return Ok(());
        }
        let rival = self.old.values().find(|listener| listener.address.port() == address.port());
        if is_lent || rival.is_some() {
            socket.set_reuse_port(false)?;
        }
        // The service's own call follows, and gets the same answer.
        match (socket.listen(backlog), rival) {
            (Ok(()), _) => socket.set_reuse_port(true)?,
            (Err(_), Some(rival)) if old == 0 && rival.address == address => {
                let cause = "takes IPv4 connections too, and the other does not (IPV6_V6ONLY)";
                self.obstacle = Some(format!("one generation's listener on {address} {cause}"));
            }
            (Err(_), Some(rival)) if old == 0 => {
                self.obstacle = Some(format!(
                    "only the same address can be shared, but the old service listens on {} and \
                     the new one on {address}",
                    rival.address
                ));
            }
            (Err(_), _) => {}
        }
        Ok(())
    }

    /// Has the program in place before the first new listener on `address` can get a connection.
    fn steer(&mut self, socket: &Socket, address: SocketAddr, old: usize) -> io::Result<()> {
        if self.groups.iter().all(|group| group.address != address) {
            let group = ListenerGroup {
                address,
                only_v6: address.is_ipv6() && socket.only_v6()?,
                // An MPTCP socket does not say.
                device: socket.device().unwrap_or_default(),
                owner: fstat(socket)?.st_uid,
                old: old as u32,
            };
            if self.has_switched { group.switch() } else { group.keep_clients_on_old() }?;
            self.groups.push(group);
        }
        Ok(())
    }
}

fn is_tcp(socket: &Socket) -> bool {
    socket.domain().is_ok_and(|domain| domain == Domain::IPV4 || domain == Domain::IPV6)
        && socket.r#type().is_ok_and(|kind| kind == Type::STREAM)
}
