//! Who is asked for stack traces just before the deadline, and when.

use std::time::Duration;

use super::action::{Action, Notice};
use super::event::DumpTarget;
use super::member::{Member, Tree};
use super::plan::Dump;
use super::sample::Sample;
use super::timing::{AtZero, Deadline, Time};
use crate::signal::Signal;

/// A dump into a full pipe freezes a JVM, so it comes as late as leaves time to write it.
const LEAD: Duration = Duration::from_millis(250);
/// A platform's clock started before ours, and its kill takes lameduck too.
const LEAD_ON_PLATFORM: Duration = Duration::from_millis(1500);

/// A JVM writes a thread in 0.1 ms if its stack is shallow and the machine idle.
const PER_THREAD: Duration = Duration::from_millis(1);
/// It takes up to five times as long to print its stacks as to send them, on the same machine.
const COST_FACTOR: u32 = 10;
const LONGEST_WRITING: Duration = Duration::from_secs(10);

/// How long the dump will take to write, going by the last sample.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    writing: Duration,
    made_at: Time,
}

impl Estimate {
    /// A signal of the user's choice may end the service, so it never comes earlier.
    pub fn new(dump: Dump, sample: &Sample, cost: Duration, now: Time) -> Self {
        let threads = sample.thread_count().unwrap_or(0).try_into().unwrap_or(u32::MAX);
        let writing = match dump {
            Dump::ForJvms => LONGEST_WRITING.min(PER_THREAD * threads + cost * COST_FACTOR),
            Dump::Never | Dump::With(_) => Duration::ZERO,
        };
        Self { writing, made_at: now }
    }
}

/// When to dump, for a countdown that has run since `signalled`.
pub fn time(deadline: &Deadline, signalled: Time, estimate: Estimate) -> Option<Time> {
    let lead = match deadline.at_zero {
        AtZero::Kill | AtZero::Fail => LEAD,
        AtZero::WaitOn(_) => LEAD_ON_PLATFORM,
    };
    let countdown = deadline.at.checked_sub(signalled).filter(|left| !left.is_zero())?;
    let at = deadline.at - (lead + estimate.writing).min(countdown / 2);
    // A moment that the estimate has moved into the past must still come.
    Some(at.max(estimate.made_at + Duration::from_millis(1)))
}

/// Sends the dump signal. Returns it if it was sent and may end the service, unlike a JVM's QUIT.
pub fn send(
    dump: Dump,
    mut targets: Vec<DumpTarget>,
    tree: &Tree,
    was_told: impl Fn(&Member) -> bool,
    out: &mut Vec<Action>,
) -> Option<Signal> {
    targets.retain(|target| tree.contains_key(&target.pid));
    let signal = match dump {
        Dump::Never => return None,
        Dump::ForJvms => {
            targets.retain(|target| target.dumps_on_quit);
            Signal::QUIT
        }
        Dump::With(signal) => {
            // A start script that does not handle it would only die of it.
            let handles = |target: &DumpTarget| tree[&target.pid].handles(signal);
            match targets.iter().any(handles) {
                true => targets.retain(handles),
                false => targets.retain(|target| was_told(&tree[&target.pid])),
            }
            signal
        }
    };
    targets.first()?;
    out.extend(targets.iter().map(|target| Action::Signal(target.pid, signal)));
    let mut outputs: Vec<_> = targets.into_iter().filter_map(|target| target.output).collect();
    outputs.dedup();
    out.push(Action::Say(Notice::Dump(signal, outputs)));
    (dump != Dump::ForJvms).then_some(signal)
}
