//! The promises, for seeded random plans, trees and orders of events.
//!
//! The machine is given only a monotonic clock, so a step of the wall clock cannot reach it. What
//! can is a long gap between two calls, as after a suspension, and the runs have those.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::shutdown::Phase;
use crate::signal::SignalSet;

const SEEDS: u64 = 20_000;

/// One call of the machine, and what came of it.
struct Step {
    at: u64,
    asked_to_kill: bool,
    /// The pids that were alive, as far as the machine had been told.
    alive: BTreeSet<i32>,
    is_gone: bool,
    actions: Vec<Action>,
    phase: Phase,
    deadline: Option<Duration>,
}

fn random_plan(rng: &mut Rng) -> Plan {
    let grace = rng.choice([None, Some(0), Some(1), Some(300), Some(5000), Some(30_000)]).flatten();
    Plan {
        grace: grace.map(ms),
        hold_limit: grace.map(|grace| ms(rng.choice([0, grace, grace * 2 / 3]).unwrap())),
        hooks: rng.usize(..3),
        hooks_must_pass: rng.u8(..4) == 0,
        delay: ms(rng.choice([0, 0, 200, 4000]).unwrap()),
        drain: rng.bool(),
        survey_first: rng.bool(),
        all: rng.bool(),
        kill: rng.u8(..8) > 0,
    }
}

fn random_member(rng: &mut Rng, pid: i32) -> Member {
    Member {
        suspended: rng.u8(..5) == 0,
        is_shell: rng.bool(),
        is_elder: rng.bool(),
        ignores: SignalSet(rng.u64(..) & rng.u64(..)),
        catches: SignalSet(rng.u64(..)),
        reads: rng.bool().then(|| "pipe:[5]".into()),
        ..member(pid, rng.i32(MAIN - 2..pid))
    }
}

/// Random events for a while, then only the wake-ups that the machine asks for.
fn run(seed: u64) -> (Plan, Vec<Step>) {
    let rng = &mut Rng::with_seed(seed);
    let plan = random_plan(rng);
    let by_ctrl_c = rng.u8(..4) == 0;
    let signal =
        if by_ctrl_c { Signal::INT } else { rng.choice([Signal::TERM, Signal::INT]).unwrap() };
    let mut it = Clocked::begin(plan, signal, by_ctrl_c);
    let mut tree: Vec<_> =
        (MAIN..MAIN + rng.i32(1..8)).map(|pid| random_member(rng, pid)).collect();
    let (mut at, mut first_ctrl_c, mut is_gone) = (0, by_ctrl_c.then_some(0), false);
    let mut events_left = rng.usize(..40);
    let mut steps = Vec::new();
    let mut actions = it.tick(0);
    let mut asked_to_kill = false;
    loop {
        let alive = tree.iter().map(|it| it.pid.as_raw()).collect();
        let deadline = it.machine.deadline().map(|deadline| deadline - it.origin);
        steps.push(Step {
            at,
            asked_to_kill,
            alive,
            is_gone,
            actions,
            phase: it.machine.phase(),
            deadline,
        });
        assert!(steps.len() < 100, "seed {seed}: it keeps asking to be woken");
        let wake =
            it.machine.next_wake().map(|wake| (wake - it.origin).as_micros().div_ceil(1000) as u64);
        let Some(left) = events_left.checked_sub(1) else {
            let Some(wake) = wake else { return (plan, steps) };
            at = at.max(wake);
            actions = it.tick(at);
            continue;
        };
        events_left = left;
        let gap = rng.choice([0, 1, 40, 40, 999, 1000, 7000]).unwrap();
        let is_late = rng.u8(..10) == 0;
        at = if is_late { at + gap } else { (at + gap).min(wake.unwrap_or(u64::MAX).max(at)) };
        actions = match rng.u8(..40) {
            0 => {
                is_gone = true;
                it.tell(Event::Gone, at)
            }
            1 => {
                asked_to_kill = true;
                it.tell(Event::KillNow, at)
            }
            2..5 => {
                asked_to_kill |= at >= *first_ctrl_c.get_or_insert(at) + 1000;
                it.tell(Event::CtrlC, at)
            }
            5..15 => it.tell(Event::HookEnded { passed: rng.u8(..4) > 0 }, at),
            15..20 => it.tell(Event::Drained, at),
            20..23 => it.tick(at),
            23..27 => it.tell(Event::Scouted, at),
            27..29 => it.tell(Event::Sweeping, at),
            _ => {
                tree.retain(|_| rng.u8(..5) > 0);
                it.survey(&tree, at)
            }
        };
    }
}

fn for_every_run(check: impl Fn(&Plan, &[Step]) -> bool) {
    for seed in 0..SEEDS {
        let (plan, steps) = run(seed);
        assert!(check(&plan, &steps), "seed {seed}: {plan:?}");
    }
}

fn is_past(plan: &Plan, step: &Step) -> bool {
    plan.grace.is_some_and(|grace| ms(step.at) >= grace)
}

#[test]
fn the_deadline_never_moves() {
    for_every_run(|plan, steps| steps.iter().all(|step| step.deadline == plan.grace));
}

#[test]
fn no_sigkill_comes_early_unless_asked_for() {
    for_every_run(|plan, steps| {
        let mut kills = steps.iter().filter(|step| step.actions.contains(&Action::Kill));
        kills.all(|step| step.asked_to_kill || (plan.kill && is_past(plan, step)))
    });
}

#[test]
fn the_first_call_at_the_deadline_kills_or_finds_it_over() {
    for_every_run(|plan, steps| {
        let mut late = steps.iter().filter(|step| is_past(plan, step));
        late.all(|step| matches!(step.phase, Phase::Killing(_) | Phase::Done(_)))
    });
}

#[test]
fn nothing_is_signalled_once_known_gone() {
    for_every_run(|_, steps| {
        steps.iter().all(|step| {
            step.actions.iter().all(|action| match action {
                Action::Signal(pid, _) => !step.is_gone && step.alive.contains(&pid.as_raw()),
                _ => !step.is_gone,
            })
        })
    });
}

#[test]
fn no_process_gets_the_stop_signal_twice() {
    for_every_run(|_, steps| {
        let mut signalled = BTreeSet::new();
        steps.iter().flat_map(|step| &step.actions).all(|action| match action {
            Action::SignalMain(_) => signalled.insert(MAIN),
            Action::Signal(pid, signal) if *signal != Signal::CONT => {
                signalled.insert(pid.as_raw())
            }
            _ => true,
        })
    });
}

#[test]
fn every_shutdown_with_a_deadline_ends() {
    for_every_run(|plan, steps| {
        plan.grace.is_none() || matches!(steps[steps.len() - 1].phase, Phase::Done(_))
    });
}

#[test]
fn the_runs_reach_every_outcome() {
    let ends: BTreeSet<_> =
        (0..SEEDS).map(|seed| format!("{:?}", run(seed).1.pop().unwrap().phase)).collect();
    for outcome in ["Graceful", "Deadline", "CtrlC", "Ordered", "Unkillable", "Overdue", "Refused"]
    {
        assert!(ends.iter().any(|end| end.contains(outcome)), "no run ended in {outcome}");
    }
}
