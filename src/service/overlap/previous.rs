//! The generation that is to be replaced, as `restart` finds it before it starts the new one.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};
use socket2::{Domain, Socket, Type};

use super::obstacles::{cannot, explain_no_copy};
use crate::error::{Error, Result};
use crate::inspect::network::Network;
use crate::inspect::ports::socket_descriptors;
use crate::inspect::process::Process;
use crate::inspect::procfs;
use crate::inspect::tree::family;
use crate::pidfile::Identity;
use crate::service::target::Target;
use crate::sys::kill::PidFd;
use crate::sys::socket::copy_from;
use crate::text;

/// Keeps the state file small.
const MOST_HEADS: usize = 100;

/// Empty if nothing runs.
#[derive(Default, Serialize, Deserialize)]
pub struct Previous {
    /// Its wrapper and its topmost processes.
    pub heads: Vec<Identity>,
    /// By inode.
    pub listeners: BTreeMap<u64, Listener>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Listener {
    pub address: SocketAddr,
    pub only_v6: Option<bool>,
    pub owner: u32,
}

impl Previous {
    /// Finds the listeners of `targets`, and lets a new generation bind their addresses.
    pub fn prepare(targets: &[Target]) -> Result<Self> {
        let heads = targets
            .iter()
            .flat_map(|target| [target.process.pid(), Pid::from_raw(target.head.pid)]);
        let heads = heads.collect::<BTreeSet<_>>().into_iter().filter_map(Process::find);
        let identity = |process: Process| {
            Some(Identity { pid: process.pid().as_raw(), start: process.member.start? })
        };
        let pids = family(targets.iter().map(|target| &target.process));
        let mut this = Self {
            heads: heads.filter_map(identity).take(MOST_HEADS).collect(),
            ..Self::default()
        };

        let listeners =
            Network::Ours.listeners().map_err(|error| Error::os("cannot list ports", error))?;
        let mut unseen: BTreeMap<_, _> =
            listeners.iter().map(|socket| (socket.inode, (socket.local, socket.only_v6))).collect();
        for pid in pids {
            if matches!(Network::of(pid), Network::Of(_)) {
                return Err(cannot(format!("pid {pid} is in another network namespace")));
            }
            let out_of_reach = |error| cannot(explain_no_copy("the old service", &error));
            for (descriptor, inode) in socket_descriptors(pid).map_err(out_of_reach)? {
                let Some((address, only_v6)) = unseen.remove(&inode) else { continue };
                let path = format!("/proc/{pid}/fd/{descriptor}");
                let Ok(metadata) = procfs::as_its_user(pid, || fs::metadata(&path)) else {
                    continue;
                };
                let listener = Listener { address, only_v6, owner: metadata.uid() };
                // Under Yama only its own wrapper can do this, and has if it had --overlap.
                match open_to_sharing(pid, descriptor, inode) {
                    Err(error) if !can_join(address) => {
                        let mut error = out_of_reach(error);
                        error.message += ". After one restart without --overlap, or a stop, \
                                          `start --overlap` makes a service that can be replaced";
                        return Err(error);
                    }
                    Ok(()) | Err(_) => this.listeners.insert(inode, listener),
                };
            }
        }
        Ok(this)
    }
}

/// The files that the service has locked, which a second generation may have failed on.
pub fn locks(targets: &[Target]) -> Vec<String> {
    let heads = targets.iter().map(|target| &target.process);
    let is_wrapper = |pid: &Pid| {
        targets.iter().any(|target| target.is_wrapper() && target.process.pid() == *pid)
    };
    let mut locked = BTreeSet::new();
    for pid in family(heads).into_iter().filter(|pid| !is_wrapper(pid)) {
        let _ = procfs::descriptors(pid, |number, target| {
            let info = procfs::read(format!("/proc/{pid}/fdinfo/{}", number.display()));
            let is_locked = |info: String| {
                info.lines().any(|line| line.starts_with("lock:") && line.contains("WRITE"))
            };
            // A file named after the process, as a JVM's counters are, is nobody else's.
            if info.is_ok_and(is_locked) && !Path::new(target).ends_with(pid.to_string()) {
                locked.insert(text::show(target));
            }
            true
        });
    }
    locked.into_iter().collect()
}

/// Tries on a descriptor of our own what the wrapper will do with the service's.
pub fn check_kernel() -> Result<()> {
    let copy = PidFd::open(Pid::this()).and_then(|us| copy_from(&us, io::stderr().as_raw_fd()));
    copy.map(drop).map_err(|errno| cannot(explain_no_copy("a service", &errno.into())))
}

fn open_to_sharing(pid: Pid, descriptor: RawFd, inode: u64) -> io::Result<()> {
    let socket = copy_from(&PidFd::open(pid)?, descriptor)?;
    match nix::sys::stat::fstat(&socket)?.st_ino == inode {
        true => socket.set_reuse_port(true),
        false => Ok(()),
    }
}

/// Whether the listener on `address` is open to sharing with our user already.
fn can_join(address: SocketAddr) -> bool {
    let bind = || {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(true)?;
        }
        socket.set_reuse_address(true)?;
        socket.set_reuse_port(true)?;
        socket.bind(&address.into())
    };
    bind().is_ok()
}
