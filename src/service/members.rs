//! The processes of the service that are known to be alive.

use std::collections::BTreeMap;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};

use nix::errno::Errno;
use nix::unistd::Pid;

use super::courier::Courier;
use crate::inspect::process::Process;
use crate::shutdown::{Member, Role};
use crate::signal::Signal;
use crate::sys::kill::{self, Note};

#[derive(Default)]
pub struct Members {
    by_pid: BTreeMap<Pid, Process>,
    courier: Courier,
}

impl Members {
    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.by_pid.values()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Member> {
        self.processes().map(|process| &process.member)
    }

    /// The members that do the service's work: all but other lameducks that wrap it.
    pub fn workers(&self) -> impl Iterator<Item = &Member> {
        self.iter().filter(|it| it.role != Role::Wrapper)
    }

    pub fn get(&self, pid: Pid) -> Option<&Process> {
        self.by_pid.get(&pid)
    }

    /// The members whose parent is none of the others.
    pub fn topmost(&self) -> impl Iterator<Item = &Member> {
        self.iter().filter(|it| it.parent.is_some_and(|parent| !self.by_pid.contains_key(&parent)))
    }

    /// Takes in a survey that started from the processes `asked` about. Some of what it
    /// found may have exited since.
    pub fn merge(&mut self, asked: &[Pid], found: Vec<Process>) {
        asked.iter().for_each(|pid| self.remove(*pid));
        self.by_pid.extend(
            found.into_iter().filter(|it| !it.has_exited()).map(|process| (process.pid(), process)),
        );
    }

    pub fn remove(&mut self, pid: Pid) {
        self.by_pid.remove(&pid);
    }

    /// Forgets the processes whose pid is free. Of one with no pidfd, only a survey would tell.
    pub fn remove_reaped(&mut self) {
        self.by_pid.retain(|pid, _| kill::probe(*pid) != Err(Errno::ESRCH));
    }

    /// Each is readable once its process has exited.
    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.processes().filter_map(Process::pidfd)
    }

    /// Forgets the processes whose descriptor is `readable`. True if there were any.
    pub fn remove_exited(&mut self, readable: &[RawFd]) -> bool {
        let before = self.by_pid.len();
        if !readable.is_empty() {
            self.by_pid
                .retain(|_, it| it.pidfd().is_none_or(|fd| !readable.contains(&fd.as_raw_fd())));
        }
        self.by_pid.len() < before
    }

    pub fn signal(&self, pid: Pid, signal: Signal, note: Option<Note>) {
        self.get(pid).inspect(|process| self.courier.send(process, signal, note));
    }

    /// Signals those of `pids` that can be signalled with no look at `/proc`.
    pub fn signal_held(&self, pids: &[Pid], signal: Signal) {
        for process in pids.iter().filter_map(|pid| self.get(*pid)).filter(|it| it.is_held()) {
            let _ = process.signal(signal, None);
        }
    }
}
