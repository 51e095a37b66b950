//! The promises, for a caller and a wrapper with any two sets of options.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fastrand::Rng;

use super::ms;
use super::world::{Story, Transcript, Who};
use crate::core::*;
use crate::signal::Signal;
use crate::sys::process::Status;

const SEEDS: u64 = 4000;

static RUNS: LazyLock<Vec<(Story, Transcript)>> = LazyLock::new(|| {
    (0..SEEDS)
        .map(|seed| random_story(&mut Rng::with_seed(seed)))
        .map(|story| (story.clone(), story.play()))
        .collect()
});

/// Any plan that the command line accepts.
fn random_plan(rng: &mut Rng) -> Plan {
    let graces = [Grace::Default, Grace::Endless]
        .into_iter()
        .chain([0, 90, 900, 3000, 6000].map(|it| Grace::Given(ms(it))));
    let hooks = |rng: &mut Rng, first| (first..first + 3).filter(|_| rng.u8(..4) == 0).collect();
    let mut plan = Plan {
        grace: rng.choice(graces.collect::<Vec<_>>()).unwrap(),
        pre_stop: hooks(rng, 1),
        post_stop: hooks(rng, 4),
        drain: Drain { connections: rng.u8(..3) == 0, ..Drain::default() },
        ..Plan::default()
    };
    let grace = plan.grace.length().unwrap_or(ms(60_000));
    plan.reserve = rng.choice([None, None, Some(grace / 10), Some(grace)]).unwrap();
    plan.delay = ms(rng.choice([0, 0, 40, 1500]).unwrap()).min(grace - plan.reserve_of(grace));
    plan
}

fn random_story(rng: &mut Rng) -> Story {
    let (wrapper, caller) = match rng.u8(..8) {
        0 => (Some(random_plan(rng)), None),
        1 => (None, Some(random_plan(rng))),
        2 | 3 => {
            let same = random_plan(rng);
            (Some(same.clone()), Some(same))
        }
        _ => (Some(random_plan(rng)), Some(random_plan(rng))),
    };
    let mishaps =
        [Status::Exited(3), Status::Killed(Signal::KILL), Status::Killed("SEGV".parse().unwrap())];
    Story {
        wrapper,
        caller,
        save: rng.choice([None, Some(0), Some(25), Some(700), Some(4000)]).unwrap(),
        mishap: (rng.u8(..5) == 0)
            .then(|| (rng.choice([7, 333, 2111]).unwrap(), rng.choice(mishaps).unwrap())),
        busy_until: rng.choice([0, 400, 100_000]).unwrap(),
        hooks: (1..7)
            .map(|hook| (hook, (rng.choice([0, 11, 260, 2500]).unwrap(), rng.u8(..8) > 0)))
            .collect(),
        ..Story::default()
    }
}

impl Story {
    fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.wrapper.iter().chain(&self.caller)
    }

    /// The start of the reserve and the deadline, for each plan that binds. A caller's default does
    /// not bind a wrapper, and its own hooks never use up the wrapper's reserve.
    fn limits(&self) -> impl Iterator<Item = (u64, u64)> {
        let is_own = |hook: &&u64| self.wrapper.iter().all(|plan| !plan.pre_stop.contains(hook));
        let own_hooks = self.caller.iter().flat_map(|plan| &plan.pre_stop).filter(is_own);
        let asked: u64 = own_hooks.map(|hook| self.hooks[hook].0).sum();
        let caller = self
            .caller
            .iter()
            .filter(|plan| self.wrapper.is_none() || plan.grace != Grace::Default);
        let plans =
            self.wrapper.iter().map(move |plan| (plan, asked)).chain(caller.map(|plan| (plan, 0)));
        plans.filter_map(|(plan, asked)| {
            let grace = plan.grace.length()?;
            let reserve = plan.reserve_of(grace).as_millis() as u64;
            let begins = (grace.as_millis() as u64 - reserve).max(asked);
            Some((begins, begins + reserve))
        })
    }

    fn deadline(&self) -> Option<u64> {
        self.limits().map(|(_, deadline)| deadline).min()
    }

    fn reserve_begins(&self) -> Option<u64> {
        self.limits().map(|(begins, _)| begins).min()
    }
}

impl Transcript {
    fn was_refused(&self) -> bool {
        self.verdict(Who::Caller).is_some_and(|verdict| verdict.ending == Ending::Failed)
    }
}

#[track_caller]
fn always(holds: impl Fn(&Story, &Transcript) -> bool) {
    for (seed, (story, record)) in RUNS.iter().enumerate() {
        assert!(holds(story, record), "seed {seed}: {story:?}\n{record:?}");
    }
}

#[test]
fn no_hook_runs_twice_and_the_service_is_told_once() {
    always(|_, record| {
        let ids: BTreeSet<_> = record.hooks.iter().map(|(.., id)| format!("{id:?}")).collect();
        ids.len() == record.hooks.len() && record.times(Signal::TERM).len() <= 1
    });
}

#[test]
fn the_stop_signal_comes_before_any_sigkill_and_with_its_reserve() {
    always(|story, record| {
        let is_in_time = |at: &u64| story.reserve_begins().is_none_or(|reserve| *at <= reserve);
        record.signals.first().is_none_or(|(at, signal)| *signal == Signal::TERM && is_in_time(at))
    });
}

#[test]
fn sigkill_comes_at_the_deadline_exactly_if_the_service_has_lasted() {
    always(|story, record| {
        let has_lasted = |deadline: &u64| record.fate.is_none_or(|(at, _)| at > *deadline);
        match record.times(Signal::KILL)[..] {
            [at] => Some(at) == story.deadline(),
            _ => record.was_refused() || !story.deadline().iter().any(has_lasted),
        }
    });
}

#[test]
fn every_step_that_either_has_runs_unless_the_reserve_cuts_it_and_none_takes_twice_its_time() {
    always(|story, record| {
        let [told] = record.times(Signal::TERM)[..] else { return true };
        let hooks: BTreeSet<_> = story.plans().flat_map(|plan| &plan.pre_stop).collect();
        let delay = story.plans().map(|plan| plan.delay.as_millis() as u64).max().unwrap();
        let held = hooks.iter().map(|hook| story.hooks[hook].0).sum::<u64>() + delay;
        let due = match story.plans().any(|plan| plan.drain.connections) {
            true => held.max(story.busy_until) + 100..=held.max(story.busy_until) + 125,
            false => held..=held,
        };
        let longest_reserve =
            story.plans().filter_map(|plan| plan.reserve).max().unwrap_or_default();
        let reserve =
            story.deadline().map(|at| at.saturating_sub(longest_reserve.as_millis() as u64));
        let cut = [story.reserve_begins(), reserve].into_iter().flatten().min();
        due.contains(&told) || (told <= *due.end() && cut.is_some_and(|cut| told >= cut))
    });
}

#[test]
fn only_a_hook_of_the_callers_calls_it_off_and_then_the_service_is_untouched() {
    always(|story, record| {
        let needed = || story.caller.iter().flat_map(|plan| &plan.pre_stop);
        let has_failed = |(at, _, id): &(u64, Who, HookId)| {
            let ended = |hook| at + story.hooks[hook].0;
            let is_over = |hook| record.fate.is_some_and(|(end, _)| end <= ended(hook));
            needed()
                .any(|hook| *id == HookId::PreStop(*hook) && !story.hooks[hook].1 && !is_over(hook))
        };
        match record.was_refused() {
            true => record.signals.is_empty() && needed().next().is_some(),
            false => !record.hooks.iter().any(has_failed),
        }
    });
}

#[test]
fn each_verdict_matches_what_happened() {
    always(|_, record| {
        let (was_told, was_killed) =
            (!record.signals.is_empty(), !record.times(Signal::KILL).is_empty());
        let mut verdicts = record.verdicts.iter().filter(|_| !record.was_refused()).map(|it| &it.2);
        verdicts.all(|verdict| match record.fate {
            None => false,
            Some((_, Status::Killed(signal))) => {
                let is_ours = verdict.killer == Some(KilledBy::Lameduck);
                verdict.signal == Some(signal)
                    && verdict.ending != Ending::Graceful
                    && is_ours == was_killed
            }
            Some(_) => verdict.signal.is_none() && (verdict.ending == Ending::Graceful) == was_told,
        })
    });
}

#[test]
fn post_stop_hooks_all_run_after_the_end_and_everybody_gets_a_verdict() {
    always(|story, record| {
        let Some((end, _)) = record.fate.filter(|_| !record.was_refused()) else { return true };
        let has_run = |hook: &u64| {
            record.hooks.iter().any(|it| it.2 == HookId::PostStop(*hook) && it.0 >= end)
        };
        story.plans().flat_map(|plan| &plan.post_stop).all(has_run)
            && record.verdicts.len() == story.plans().count()
    });
}

#[test]
fn the_runs_reach_every_ending_and_every_cut() {
    let endings: BTreeSet<_> =
        RUNS.iter().filter_map(|(_, it)| Some(it.verdict(Who::Caller)?.ending)).collect();
    assert_eq!(endings.len(), 4);
    let notices: Vec<_> =
        RUNS.iter().flat_map(|(_, record)| &record.notices).map(|it| &it.2).collect();
    assert!(notices.iter().any(|it| matches!(it, Notice::HookCut(_))));
    assert!(notices.contains(&&Notice::DelayCut) && notices.contains(&&Notice::DrainCut(None)));
}
