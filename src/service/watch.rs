//! Seeing whether a parent passes its stop signal on.
//!
//! A script's children are suspended for that moment, so that a signal stays pending where it can
//! be read. Other parents may take a suspended child for a dead one. Of their children, and of any
//! that would notice SIGCONT, it is only seen whether they wake.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::unistd::{Pid, getsid};

use super::sweep::is_worth_suspending;
use crate::core::{Answer, Program, Reaction};
use crate::inspect::activity::{self, Activity, Pulse};
use crate::inspect::process::Process;
use crate::inspect::program::command_name;
use crate::signal::Signal;
use crate::sys::resumer::Resumer;

/// A busy process must get a CPU in order to be suspended, and a throttled one waits 100 ms for it.
const SUSPENDING: Duration = Duration::from_millis(150);
/// How long a process may take to go back to sleep, on a busy machine.
const SETTLING: Duration = Duration::from_millis(50);
/// How long a parent may take to get round to its handler and through it.
const REACTING: Duration = Duration::from_millis(500);
/// How long a trap's commands, such as pkill, may take while the children are suspended.
const TRAP: Duration = Duration::from_millis(100);
const COMING_TO_REST: Duration = Duration::from_millis(2);
const STEP: Duration = Duration::from_micros(100);

#[derive(Clone, Copy)]
struct Watched<'a> {
    process: &'a Process,
    is_suspended: bool,
    /// Its `Pulse::naps` before the signal.
    naps: Option<u64>,
}

/// Calls `send`, which is false if the signal has gone out already, and watches `parent`.
pub fn reaction(
    parent: Option<&Process>,
    children: &[Process],
    send: impl FnOnce() -> bool,
) -> Reaction {
    let mut reaction = Reaction::default();
    let Some(parent) = parent else {
        send();
        return reaction;
    };
    // zsh keeps a suspension as the child's exit status.
    let is_zsh = command_name(parent.pid()) == "zsh";
    let mut suspended: Vec<_> =
        children.iter().filter(|child| !is_zsh && may_suspend(parent, child)).collect();
    let resumer = start_resumer(parent, &suspended);
    suspended.retain(|child| resumer.is_some() && child.signal(Signal::STOP, None).is_ok());
    let watched = settle(parent, children, &suspended);
    let before = activity::of(parent);
    let scripts = children.iter().filter(|child| child.member.program == Program::Script);
    let earlier = scripts.map(|script| (script.pid(), activity::of(script))).collect();
    if send() {
        resume(parent.member.suspended.then_some(parent));
        reaction.answers.push((parent.pid(), answer(parent, &before, &watched)));
        sort_out(&watched, &earlier, &mut reaction);
        // A child that catches even SIGCONT wakes for anything. Under a parent that is no shell and
        // lives on, that alone is no reason to keep the signal from it later.
        if parent.member.program != Program::Script && reaction.answers[0].1 != Answer::Exited {
            let catches_all = |pid: &mut Pid| {
                children
                    .iter()
                    .any(|child| child.pid() == *pid && child.member.handles(Signal::CONT))
            };
            reaction
                .untouched
                .extend(reaction.woken.extract_if(.., catches_all).map(|pid| (pid, None)));
        }
    }
    resume(suspended.iter().copied());
    drop(resumer);
    // One that may be told later is known by its next waking, so note where it comes to rest.
    suspended.retain(|child| !reaction.passed.contains(&child.pid()));
    wait(COMING_TO_REST, || suspended.iter().all(|child| naps(child).is_some()));
    for (pid, rest) in &mut reaction.untouched {
        *rest =
            suspended.iter().find(|child| child.pid() == *pid).map_or(*rest, |child| naps(child));
    }
    reaction
}

/// Waits until the children are suspended or asleep, and the parent has slept off their SIGCHLD.
fn settle<'a>(
    parent: &Process,
    children: &'a [Process],
    suspended: &[&Process],
) -> Vec<Watched<'a>> {
    let is_suspended =
        |child: &Process| activity::pulse(child).is_some_and(|pulse| pulse.is_suspended);
    let has_halted =
        |child: &Process| activity::pulse(child).is_none_or(|pulse| pulse.is_suspended);
    wait(SUSPENDING, || suspended.iter().all(|child| has_halted(child)));
    let mut restless: Vec<_> = children.iter().chain([parent]).collect();
    wait(SETTLING, || {
        restless.retain(|process| {
            activity::pulse(process)
                .is_some_and(|pulse| pulse.naps.is_none() && !pulse.is_suspended)
        });
        restless.is_empty()
    });
    let watched =
        |process| Watched { process, is_suspended: is_suspended(process), naps: naps(process) };
    children.iter().map(watched).collect()
}

/// A script that has got the signal runs its own trap before its children are looked at. `earlier`
/// has the activity of each script from before the signal.
fn sort_out(watched: &[Watched], earlier: &BTreeMap<Pid, Activity>, reaction: &mut Reaction) {
    for child in watched {
        let pid = child.process.pid();
        if !child.has_got_a_signal() {
            reaction.untouched.push((pid, child.naps));
            continue;
        }
        let own_answer = earlier.get(&pid).map(|before| {
            resume(child.is_suspended.then_some(child.process));
            let is_below = |other: &&Watched| other.process.member.parent == Some(pid);
            let below: Vec<_> = watched.iter().filter(is_below).copied().collect();
            answer(child.process, before, &below)
        });
        // Nothing but a signal wakes a script that then waits on for the same children.
        if child.is_suspended || matches!(own_answer, Some(Answer::Deferred(_))) {
            reaction.passed.push(pid);
            reaction.answers.extend(own_answer.map(|answer| (pid, answer)));
        } else {
            reaction.woken.push(pid);
        }
    }
}

fn answer(parent: &Process, before: &Activity, children: &[Watched]) -> Answer {
    // A thread that waits for another is not done.
    let has_rested = |pulse: Pulse| {
        pulse.naps.is_some()
            && pulse.naps != before.naps
            && !activity::sleeps_in(parent.pid()).contains("futex")
    };
    let has_reacted = wait(REACTING, || activity::pulse(parent).is_none_or(has_rested));
    let has_passed_it_on = || children.iter().any(Watched::has_got_a_signal);
    let now = activity::of(parent);
    if has_reacted && parent.member.program == Program::Script && !has_passed_it_on() {
        match now.children.last() {
            Some(newest)
                if now.is_like(before)
                    && activity::waits_in_foreground(parent, *newest)
                    && !now.children.iter().copied().any(activity::is_dying) =>
            {
                return Answer::Deferred(*newest);
            }
            Some(_) | None => wait(TRAP, || {
                let now = activity::of(parent);
                let is_idle = now.naps.is_some()
                    && now.children.iter().all(|child| before.children.contains(child));
                is_idle || activity::pulse(parent).is_none() || has_passed_it_on()
            }),
        };
    }
    if activity::pulse(parent).is_none() { Answer::Exited } else { Answer::Handling }
}

impl Watched<'_> {
    fn has_got_a_signal(&self) -> bool {
        match activity::pulse(self.process) {
            None => false,
            Some(pulse) if self.is_suspended && pulse.is_suspended => pulse.has_pending,
            // A daemon has reasons of its own to wake.
            Some(_) if is_daemon(self.process) && !self.is_suspended => false,
            Some(pulse) => self.naps.is_none() || pulse.naps != self.naps,
        }
    }
}

/// A shell with job control puts each child in another group of its session, and does react.
fn may_suspend(parent: &Process, child: &Process) -> bool {
    let has_own_session = getsid(Some(child.pid())) != getsid(Some(parent.pid()));
    parent.member.program == Program::Script
        && (child.member.group == parent.member.group || is_daemon(child) || has_own_session)
        && !child.member.handles(Signal::CONT)
        // The survey may date from the middle of another watch.
        && activity::pulse(child).is_some_and(|pulse| !pulse.is_suspended)
        && child.pidfd().is_some()
        && is_worth_suspending(child)
}

fn is_daemon(process: &Process) -> bool {
    process.member.parent == Some(Pid::this())
}

/// If a group loses its last tie to its session while a member is suspended, the kernel hangs up
/// on it. The script may be that tie, so the resumer joins the group as another.
fn start_resumer(script: &Process, children: &[&Process]) -> Option<Resumer> {
    children.first()?;
    let resumer = Resumer::start(children.iter().filter_map(|child| child.pidfd())).ok()?;
    let session = |pid: Option<Pid>| getsid(Some(pid?)).ok();
    let (group, own) = (script.member.group?, session(Some(script.pid())));
    let has_no_tie = own == Some(group) || own != session(script.member.parent);
    (resumer.join(group) || has_no_tie).then_some(resumer)
}

fn naps(process: &Process) -> Option<u64> {
    activity::pulse(process)?.naps
}

fn resume<'a>(processes: impl IntoIterator<Item = &'a Process>) {
    for process in processes {
        let _ = process.signal(Signal::CONT, None);
    }
}

/// True if `holds` came true in time.
fn wait(limit: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    loop {
        if holds() {
            return true;
        }
        if began.elapsed() > limit {
            return false;
        }
        sleep(STEP.max(began.elapsed() / 10));
    }
}
