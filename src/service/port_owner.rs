//! Finding a service by the port that it listens on.

use std::collections::BTreeSet;

use nix::unistd::Pid;

use crate::error::{Error, Kind, Result};
use crate::inspect::ports::{listeners_on, sockets_of};
use crate::inspect::process::Process;
use crate::inspect::{procfs, tree};
use crate::text;

/// The process that listens on `port`, or `None` if none does.
pub fn find(port: u16) -> Result<Option<Process>> {
    let unknown = |error| Error::os(format!("cannot find the listener on port {port}"), error);
    let listeners = listeners_on(port).map_err(unknown)?;
    if listeners.is_empty() {
        return Ok(None);
    }
    procfs::check().map_err(unknown)?;
    let mut seen = BTreeSet::<u64>::new();
    let mut holds_one = |pid: Pid| {
        let mut held = BTreeSet::new();
        let _ = sockets_of(pid, |inode| {
            held.extend(listeners.get(&inode));
            held.len() < listeners.len()
        });
        let holds_one = !held.is_empty();
        seen.append(&mut held);
        holds_one
    };
    let mut owners = Vec::new();
    for pid in procfs::pids().map_err(unknown)?.into_iter().filter(|pid| *pid != Pid::this()) {
        // Looking again after pinning shows that the pid has not changed hands.
        if holds_one(pid) {
            owners.extend(Process::find(pid).filter(|_| holds_one(pid)).map(Process::unpinned));
        }
    }
    if listeners_on(port)
        .map_err(unknown)?
        .intersection(&listeners)
        .any(|inode| !seen.contains(inode))
    {
        let cause = "another user's, or outside this PID namespace";
        return Err(Error::new(
            Kind::Permission,
            format!("no permission to see who listens on port {port}: it is {cause}"),
        ));
    }
    match &tree::topmost(owners)[..] {
        [] => Ok(None),
        [owner] => Ok(Some(owner.clone())),
        owners => {
            let owners = text::brief(owners.iter().map(|owner| owner.label()), 10);
            Err(Error::failed(format!(
                "refusing port {port}: unrelated processes listen on it: {owners}"
            )))
        }
    }
}
