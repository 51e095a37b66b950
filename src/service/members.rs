//! The processes of the service that are known to be alive, each held so that it can be signalled.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};

use nix::unistd::Pid;

use crate::core::{Member, Role, Tree};
use crate::error::describe;
use crate::inspect::process::Process;
use crate::report;
use crate::sys::process::{Status, is_child};

pub struct Members {
    by_pid: BTreeMap<Pid, Process>,
    has_warned: bool,
}

impl Members {
    pub fn new(processes: impl IntoIterator<Item = Process>) -> Self {
        Self {
            by_pid: processes.into_iter().map(|process| (process.pid(), process)).collect(),
            has_warned: false,
        }
    }

    pub fn get(&self, pid: Pid) -> Option<&Process> {
        self.by_pid.get(&pid)
    }

    pub fn pids(&self) -> impl Iterator<Item = Pid> {
        self.by_pid.keys().copied()
    }

    pub fn select(&self, pids: &[Pid]) -> Vec<Process> {
        pids.iter().filter_map(|pid| self.get(*pid)).cloned().collect()
    }

    /// The members that do the service's work: all but other lameducks that wrap it.
    pub fn workers(&self) -> Vec<Member> {
        let members = self.by_pid.values().map(|process| &process.member);
        members.filter(|member| member.role != Role::Wrapper).cloned().collect()
    }

    pub fn tree(&self) -> Tree {
        self.by_pid.iter().map(|(pid, process)| (*pid, process.to_member())).collect()
    }

    /// Takes in a survey that started from the processes `asked` about. The loop may have seen some
    /// of them exit since. One that it is about to see exit stays, so that its fate is learned.
    pub fn merge(&mut self, asked: &[Pid], found: Vec<Process>) {
        let gone: BTreeSet<_> = asked.iter().filter(|pid| !self.by_pid.contains_key(pid)).collect();
        for pid in asked {
            if !is_child(*pid) && self.get(*pid).is_some_and(|process| !process.has_exited()) {
                self.remove(*pid);
            }
        }
        let alive = found.into_iter().filter(|process| !gone.contains(&process.pid()));
        self.by_pid.extend(alive.map(|process| (process.pid(), process)));
    }

    pub fn remove(&mut self, pid: Pid) {
        self.by_pid.remove(&pid);
    }

    /// Each is readable once its process has exited.
    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.by_pid.values().filter_map(|process| process.pidfd().map(AsFd::as_fd))
    }

    /// Forgets the processes whose descriptor is `readable`, and says how they ended, the newest
    /// first. Our own children are left to be reaped.
    pub fn remove_exited(&mut self, readable: &[RawFd]) -> Vec<(Pid, Option<Status>)> {
        let is_readable = |process: &Process| {
            process.pidfd().is_some_and(|pidfd| readable.contains(&pidfd.as_fd().as_raw_fd()))
        };
        self.remove_if(is_readable)
    }

    /// The same for those that have exited by now, whatever the last poll said.
    pub fn remove_exited_since(&mut self) -> Vec<(Pid, Option<Status>)> {
        self.remove_if(Process::has_exited)
    }

    fn remove_if(&mut self, has_exited: impl Fn(&Process) -> bool) -> Vec<(Pid, Option<Status>)> {
        let newest_first = self.by_pid.values().rev();
        let exited = newest_first.filter(|process| has_exited(process) && !is_child(process.pid()));
        let deaths: Vec<_> = exited.map(|process| (process.pid(), process.exit_status())).collect();
        deaths.iter().for_each(|(pid, _)| self.remove(*pid));
        deaths
    }

    pub fn warn_of_gap(&mut self, gap: Option<&io::Error>) {
        if let Some(cause) = gap.filter(|_| !self.has_warned).map(describe) {
            self.has_warned = true;
            report::warn(&format!("descendants cannot be seen ({cause}), and may be left running"));
        }
    }
}
