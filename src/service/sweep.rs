//! Killing a whole tree, even one that keeps forking.

use std::time::{Duration, Instant};
use std::{io, thread};

use nix::errno::Errno;
use nix::unistd::Pid;

use crate::core::Role;
use crate::inspect::process::Process;
use crate::inspect::procfs;
use crate::inspect::tree::{Found, Scope, walk};
use crate::signal::Signal;
use crate::sys::kill;
use crate::sys::process::is_child;

/// How long a process may take to notice SIGSTOP. One in uninterruptible sleep never does.
const SETTLING: Duration = Duration::from_millis(20);
/// How long new processes may keep turning up. Under one that we may not suspend, they never stop.
const GROWING: Duration = Duration::from_secs(2);
const MANY_THREADS: u64 = 2000;

/// Sends SIGKILL to every process in `scope` but its wrappers, and returns those found.
pub fn kill(mut scope: Scope) -> Found {
    let mut kill = |process: &mut Process| send(process, Signal::KILL);
    // A wrapper adopts the children of what it kills, and finds them on its next sweep.
    let mut gap = None;
    if scope.own.is_none() && !scope.only_main {
        gap = suspend(&mut scope);
        // Children first: the death of a parent can continue a suspended group, with SIGHUP.
        scope.known.iter_mut().rev().for_each(&mut kill);
    }
    let found = walk(&scope, &mut kill);
    Found { gap: gap.or(found.gap), ..found }
}

/// Signals those that need no look at `/proc`.
pub fn send_held<'a>(processes: impl Iterator<Item = &'a Process>, signal: Signal) {
    for process in processes.filter(|process| process.is_held()) {
        let _ = process.signal(signal, None);
    }
}

/// Orphans go to our first thread. A pid from the list is ours for as long as it is our child.
pub fn kill_own_children() {
    let children = procfs::children(Pid::this(), Pid::this()).unwrap_or_default();
    for pid in children.into_iter().filter(|pid| is_child(*pid)) {
        let _ = kill::process(pid, Signal::KILL, None);
    }
}

/// Suspending a process wakes each of its threads, which delays the kill as much as the kill itself
/// takes. One with very many is slow to die, and keeps its children until then. So those are listed
/// right before its SIGKILL and right after.
pub fn is_worth_suspending(process: &Process) -> bool {
    process.member.role != Role::Wrapper && process.threads < MANY_THREADS
}

/// A foreign process's children go to init when it dies, out of sight. So nothing is killed until
/// the whole tree stands still, and is known. Returns what kept a part of it out of sight.
fn suspend(scope: &mut Scope) -> Option<io::Error> {
    let began = Instant::now();
    loop {
        let mut is_still = true;
        let found = walk(scope, &mut |process| {
            if !process.member.suspended && is_worth_suspending(process) {
                is_still = false;
                send(process, Signal::STOP);
            }
        });
        scope.known = found.processes;
        if is_still || began.elapsed() > if found.has_grown { GROWING } else { SETTLING } {
            return found.gap;
        }
        thread::yield_now();
    }
}

fn send(process: &mut Process, signal: Signal) {
    if process.member.role != Role::Wrapper {
        process.member.obstacle =
            process.signal(signal, None).err().filter(|errno| *errno != Errno::ESRCH);
    }
}
