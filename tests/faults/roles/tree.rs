//! `tree SEED`: the service of a random plan. Each process writes `NUMBER EVENT MICROSECONDS` to
//! the journal, where an event is `born`, `exits`, or the name of a signal that it got.

use std::ptr;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::time::TimeSpec;
use nix::unistd::setsid;

use super::{STAMINA, exit, fork};
use crate::random::plan::{Birth, Plan};
use crate::random::record::{note, now};
use crate::support::signal;

pub fn main(arguments: &[String]) -> ! {
    // Children inherit the mask, so only the main process can die of a signal that comes early.
    SigSet::all().thread_block().unwrap();
    live(&Plan::new(arguments[0].parse().unwrap()), 0)
}

fn live(plan: &Plan, number: usize) -> ! {
    let node = &plan.nodes[number];
    if node.detaches {
        setsid().unwrap();
    }
    note(number, "born");
    bear(plan, number, Birth::AtStart);

    let mut end = now() + node.lifetime.unwrap_or(STAMINA);
    let mut signalled = false;
    // Once the time is up, this still takes the signals that are pending.
    while let Some(got) = next_signal(end.saturating_sub(now())) {
        note(number, &signal::name(got));
        if !std::mem::replace(&mut signalled, true) {
            bear(plan, number, Birth::OnSignal);
            end = node.work.map_or(end, |work| end.min(now() + work));
        }
    }
    note(number, "exits");
    exit(node.code)
}

fn bear(plan: &Plan, parent: usize, birth: Birth) {
    for (number, node) in plan.nodes.iter().enumerate() {
        if node.parent == Some(parent) && node.birth == birth && fork().is_none() {
            live(plan, number);
        }
    }
}

fn next_signal(limit: Duration) -> Option<i32> {
    let mut wanted = SigSet::all();
    wanted.remove(Signal::SIGCHLD);
    let limit = TimeSpec::from(limit);
    loop {
        // SAFETY: the set and the limit outlive the call, which accepts a null `info`.
        let got = unsafe { libc::sigtimedwait(wanted.as_ref(), ptr::null_mut(), limit.as_ref()) };
        match Errno::result(got) {
            Ok(got) => return Some(got),
            // lameduck may suspend a tree in order to kill it whole.
            Err(Errno::EINTR) => {}
            Err(_) => return None,
        }
    }
}
