//! The order and the exact times of the steps.

use super::world::{Story, Who};
use super::{ms, with_grace};
use crate::core::*;
use crate::signal::Signal;
use crate::sys::process::Status;

fn drain() -> Drain {
    Drain { connections: true, ..Drain::default() }
}

fn wrapped(plan: Plan) -> Story {
    Story { wrapper: Some(plan), ..Story::default() }
}

fn term_and_kill(story: &Story) -> [Vec<u64>; 2] {
    let record = story.play();
    [Signal::TERM, Signal::KILL].map(|signal| record.times(signal))
}

#[test]
fn with_no_grace_the_signal_goes_at_once_the_dump_just_before_45_s_and_the_kill_at_45_s() {
    for story in
        [wrapped(Plan::default()), Story { caller: Some(Plan::default()), ..Story::default() }]
    {
        assert_eq!(term_and_kill(&story), [[0], [45_000]]);
        assert!(matches!(story.play().dumps[..], [43_500..45_000]));
    }
}

#[test]
fn a_service_that_ends_at_the_deadline_itself_is_not_killed() {
    let record = Story { save: Some(100), ..wrapped(with_grace(100)) }.play();
    assert_eq!(
        (record.times(Signal::KILL), record.verdicts[0].2.ending),
        (vec![], Ending::Graceful)
    );
    assert_eq!(term_and_kill(&Story { save: Some(101), ..wrapped(with_grace(100)) })[1], [100]);
}

#[test]
fn a_grace_of_zero_still_asks_first() {
    let signals = wrapped(with_grace(0)).play().signals;
    assert_eq!(signals, [(0, Signal::TERM), (0, Signal::KILL)]);
}

#[test]
fn a_platforms_request_dumps_before_its_default_and_never_kills() {
    for (platform, default) in
        [(Platform::Docker, 10_000), (Platform::Kubernetes, 30_000), (Platform::Systemd, 90_000)]
    {
        let story =
            Story { platform: Some(platform), save: Some(150_000), ..wrapped(Plan::default()) };
        let record = story.play();
        assert_eq!((record.times(Signal::KILL), record.verdicts[0].0), (vec![], 150_000));
        assert!(
            record.dumps.len() == 1 && (default - 3000..default - 500).contains(&record.dumps[0])
        );
        assert!(
            matches!(record.notices[..], [(at, _, Notice::PlatformMayKill(..))] if at < default)
        );
        let given = Story { wrapper: Some(with_grace(7000)), ..story };
        assert_eq!(term_and_kill(&given)[1], [7000]);
    }
}

#[test]
fn hooks_delay_and_drain_come_in_order_and_a_wrappers_failed_hook_costs_nothing() {
    let plan = Plan { pre_stop: vec![1, 2], delay: ms(3000), drain: drain(), ..with_grace(30_000) };
    let hooks = [(1, (100, false)), (2, (200, true))].into();
    let record = Story { hooks, busy_until: 5000, ..wrapped(plan) }.play();
    let starts: Vec<_> = record.hooks.iter().map(|(at, _, id)| (*at, *id)).collect();
    assert_eq!(starts, [(0, HookId::PreStop(1)), (100, HookId::PreStop(2))]);
    assert_eq!(record.times(Signal::TERM), [5100]);
}

#[test]
fn the_reserve_cuts_a_drain_short_and_a_callers_shorter_grace_moves_both() {
    let story =
        Story { busy_until: u64::MAX, ..wrapped(Plan { drain: drain(), ..with_grace(30_000) }) };
    assert_eq!(term_and_kill(&story), [[20_000], [30_000]]);
    assert_eq!(
        term_and_kill(&Story { caller: Some(with_grace(3000)), ..story.clone() }),
        [[2000], [3000]]
    );
    assert_eq!(
        term_and_kill(&Story { caller: Some(with_grace(90_000)), ..story }),
        [[20_000], [30_000]]
    );
}

#[test]
fn further_requests_move_nothing_and_only_a_ctrl_c_a_second_after_the_first_kills() {
    let term = Cause::Signal(Signal::TERM);
    let story = Story { requests: vec![(10, term), (4999, term)], ..wrapped(with_grace(5000)) };
    assert_eq!(term_and_kill(&story), [[0], [5000]]);
    let requests = [1000, 1999, 2000].map(|at| (at, Cause::CtrlC)).into();
    assert_eq!(term_and_kill(&Story { requests, ..story }), [[0], [2000]]);
}

#[test]
fn a_hook_that_both_have_and_that_fails_leaves_the_service_untouched_and_stoppable() {
    let plan = Plan { pre_stop: vec![1], ..with_grace(9000) };
    let story =
        Story { caller: Some(plan.clone()), hooks: [(1, (50, false))].into(), ..wrapped(plan) };
    let record = story.play();
    assert_eq!((record.signals.len(), record.verdict(Who::Wrapper)), (0, None));
    assert_eq!(record.verdict(Who::Caller).unwrap().ending, Ending::Failed);

    let term = |at| Story { requests: vec![(at, Cause::Signal(Signal::TERM))], ..story.clone() };
    assert_eq!(term_and_kill(&term(1000)), [[1050], [10_000]]);
    assert_eq!(term_and_kill(&term(20)), [[50], [9000]]);
}

#[test]
fn a_caller_keeps_the_deadline_of_a_wrapper_that_dies_and_does_not_signal_again() {
    let story = Story {
        caller: Some(Plan::default()),
        wrapper_dies_at: Some(500),
        ..wrapped(with_grace(60_000))
    };
    assert_eq!(term_and_kill(&story), [[0], [60_000]]);
    assert_eq!(story.play().notices[0], (500, Who::Caller, Notice::WrapperDied));
}

#[test]
fn a_wrapper_with_no_deadline_leaves_its_caller_none_when_it_dies() {
    let endless = wrapped(Plan { grace: Grace::Endless, ..Plan::default() });
    let story = Story { caller: Some(Plan::default()), wrapper_dies_at: Some(500), ..endless };
    assert_eq!(term_and_kill(&story), [vec![0], vec![]]);
}

#[test]
fn a_callers_hook_has_as_long_as_the_wrappers_grace_allows() {
    let caller = Some(Plan { pre_stop: vec![1], ..Plan::default() });
    let story =
        Story { caller, hooks: [(1, (50_000, true))].into(), ..wrapped(with_grace(120_000)) };
    assert_eq!(term_and_kill(&story), [[50_000], [120_000]]);
}

#[test]
fn what_sigkill_does_not_end_is_a_failure_within_five_seconds() {
    let record = Story { is_unkillable: true, ..wrapped(with_grace(1000)) }.play();
    let (at, _, verdict) = &record.verdicts[0];
    assert_eq!((*at, verdict.ending, verdict.unkillable.len()), (5500, Ending::Failed, 1));
}

#[test]
fn no_kill_gives_up_on_a_wrapper_at_its_own_deadline_and_leaves_it_the_wrappers() {
    let caller = Some(Plan { no_kill: true, ..with_grace(700) });
    let record = Story { caller, ..wrapped(with_grace(5000)) }.play();
    let (at, who, verdict) = &record.verdicts[0];
    assert_eq!((*at, *who, verdict.ending), (700, Who::Caller, Ending::Failed));
    assert_eq!(record.times(Signal::KILL), [5000]);
}

#[test]
fn with_no_deadline_or_with_no_kill_nothing_is_killed() {
    let endless = wrapped(Plan { grace: Grace::Endless, ..Plan::default() });
    assert_eq!(term_and_kill(&endless), [vec![0], vec![]]);
    let gentle =
        Story { caller: Some(Plan { no_kill: true, ..with_grace(700) }), ..Story::default() };
    assert_eq!(term_and_kill(&gentle), [vec![0], vec![]]);
    assert!(
        matches!(&gentle.play().verdicts[..], [(700, _, verdict)] if verdict.ending == Ending::Failed)
    );
}

#[test]
fn an_end_during_the_callers_own_hook_has_one_outcome_with_a_wrapper_or_without() {
    let ends = [
        (Status::Exited(0), Ending::Graceful),
        (Status::Exited(143), Ending::Graceful),
        (Status::Exited(3), Ending::Exited),
        (Status::Killed(Signal::KILL), Ending::Killed),
    ];
    for (status, ending) in ends {
        for wrapper in [None, Some(Plan::default())] {
            let story = Story {
                wrapper,
                caller: Some(Plan { pre_stop: vec![1], ..Plan::default() }),
                hooks: [(1, (500, true))].into(),
                mishap: Some((100, status)),
                ..Story::default()
            };
            assert_eq!(story.play().verdict(Who::Caller).unwrap().ending, ending, "{story:?}");
        }
    }
}
