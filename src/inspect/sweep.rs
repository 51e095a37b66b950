//! Killing a whole tree, even one that keeps forking.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::process::Process;
use super::tree::{Scope, Tree, walk};
use crate::shutdown::Role;
use crate::signal::Signal;

/// How long a process may take to notice SIGSTOP. One in uninterruptible sleep never does.
const SETTLING: Duration = Duration::from_millis(20);
/// How long new processes may keep turning up. Under one that we may not suspend, they never stop.
const GROWING: Duration = Duration::from_secs(2);

static VISITS: AtomicUsize = AtomicUsize::new(0);

/// Goes up with each process that a sweep reaches, so that a long sweep can be told from a stuck one.
pub fn visits() -> usize {
    VISITS.load(Ordering::Relaxed)
}

/// Sends SIGKILL to every process in `scope` but its wrappers, and returns those found.
pub fn kill(mut scope: Scope) -> Tree {
    // A wrapper adopts the children of what it kills, and finds them on its next sweep.
    if scope.own.is_some() || scope.only_main {
        return walk(&scope, &mut |process| send(process, Signal::KILL));
    }
    // A foreign process's children go to init, out of sight. So nothing is killed until the whole
    // tree stands still.
    let began = Instant::now();
    loop {
        let mut is_still = true;
        let tree = walk(&scope, &mut |process| {
            VISITS.fetch_add(1, Ordering::Relaxed);
            if !process.member.suspended && process.member.role != Role::Wrapper {
                is_still = false;
                send(process, Signal::STOP);
            }
        });
        if is_still || began.elapsed() > if tree.has_grown { GROWING } else { SETTLING } {
            // Children first: the death of a parent can continue a suspended group, with SIGHUP.
            tree.processes.iter().rev().for_each(|process| send(process, Signal::KILL));
            return tree;
        }
        scope.known = tree.processes;
        thread::yield_now();
    }
}

fn send(process: &Process, signal: Signal) {
    VISITS.fetch_add(1, Ordering::Relaxed);
    if process.member.role != Role::Wrapper {
        // What survives is named, with the reason, when the shutdown gives up.
        let _ = process.signal(signal, None);
    }
}
