//! Killing a whole tree, even one that keeps forking.

use std::time::{Duration, Instant};
use std::{io, thread};

use super::process::Process;
use super::tree::{Scope, Tree, walk};
use super::{blind, pace};
use crate::shutdown::Role;
use crate::signal::Signal;

/// How long a process may take to notice SIGSTOP. One in uninterruptible sleep never does.
const SETTLING: Duration = Duration::from_millis(20);
/// How long new processes may keep turning up. Under one that we may not suspend, they never stop.
const GROWING: Duration = Duration::from_secs(2);
const MANY_THREADS: u64 = 2000;

/// Sends SIGKILL to every process in `scope` but its wrappers, and returns those found.
pub fn kill(mut scope: Scope) -> Tree {
    let mut kill = |process: &Process| send(process, Signal::KILL);
    // A wrapper adopts the children of what it kills, and finds them on its next sweep.
    let mut gap = None;
    if scope.own.is_none() && !scope.only_main {
        gap = suspend(&mut scope);
        // Children first: the death of a parent can continue a suspended group, with SIGHUP.
        scope.known.iter().rev().for_each(&mut kill);
    }
    let tree = walk(&scope, &mut kill);
    Tree { gap: gap.or(tree.gap), ..tree }
}

/// The same with no look at `/proc`.
pub fn kill_blindly(scope: &Scope) -> Tree {
    let processes = blind::find(scope, true, &mut |process| send(process, Signal::KILL));
    Tree { processes, has_grown: false, gap: Some(io::Error::other("/proc does not answer")) }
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
        let tree = walk(scope, &mut |process| {
            if !process.member.suspended && is_worth_suspending(process) {
                is_still = false;
                send(process, Signal::STOP);
            }
        });
        scope.known = tree.processes;
        if is_still || began.elapsed() > if tree.has_grown { GROWING } else { SETTLING } {
            return tree.gap;
        }
        thread::yield_now();
    }
}

fn send(process: &Process, signal: Signal) {
    pace::step();
    if process.member.role != Role::Wrapper {
        // What survives is named, with the reason, when the shutdown gives up.
        let _ = process.signal(signal, None);
    }
}
