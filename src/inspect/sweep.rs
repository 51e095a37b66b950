//! Killing a whole tree, even one that keeps forking.

use std::thread;
use std::time::{Duration, Instant};

use super::process::Process;
use super::tree::{Scope, walk};
use crate::shutdown::Role;
use crate::signal::Signal;

/// How long a process may take to notice SIGSTOP. One in uninterruptible sleep never does.
const SETTLING: Duration = Duration::from_millis(20);

/// Sends SIGKILL to every process in `scope` but its wrappers, and returns those found.
pub fn kill(mut scope: Scope) -> Vec<Process> {
    // A wrapper adopts the children of what it kills, and finds them on its next sweep.
    if scope.own.is_some() || scope.only_main {
        return walk(&scope, &mut |process| send(process, Signal::KILL));
    }
    // A foreign process's children go to init, out of sight. So nothing is killed until the whole
    // tree stands still.
    let began = Instant::now();
    loop {
        let mut still = true;
        let found = walk(&scope, &mut |process| {
            if !process.member.suspended && process.member.role != Role::Wrapper {
                still = false;
                send(process, Signal::STOP);
            }
        });
        let grew = found.len() > scope.known.len();
        scope.known = found;
        let patience = if grew { SETTLING * 50 } else { SETTLING };
        if still || began.elapsed() > patience {
            break;
        }
        thread::yield_now();
    }
    // Children first: the death of a parent can continue a suspended group, with SIGHUP.
    scope.known.iter().rev().for_each(|process| send(process, Signal::KILL));
    scope.known
}

fn send(process: &Process, signal: Signal) {
    if process.member.role != Role::Wrapper {
        // What survives is named, with the reason, when the shutdown gives up.
        let _ = process.signal(signal, None);
    }
}
