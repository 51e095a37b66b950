//! The order and the timing of the steps.

use super::*;
use crate::shutdown::Action::{CutShort, Dump, Kill, OfferKill, RunHook, SignalMain, Survey};
use crate::shutdown::{KillReason, Outcome, Phase};

const TERM: [Action; 2] = [SignalMain(Signal::TERM), Survey];

fn begin(plan: Plan) -> Clocked {
    Clocked::begin(plan, Signal::TERM, false)
}

#[test]
fn inside_the_grace_it_ends_the_moment_the_service_is_gone() {
    let mut it = begin(plan());
    assert_eq!(it.actions(), TERM);
    assert_eq!(it.tell(Event::Gone, 30_000), []);
    assert_eq!(
        (it.machine.phase(), it.machine.next_wake()),
        (Phase::Done(Outcome::Graceful), None)
    );
}

#[test]
fn past_the_grace_it_dumps_then_kills_then_gives_up_within_five_seconds() {
    let mut it = begin(plan());
    it.tick(29_749);
    assert_eq!(it.tick(29_750), [Dump]);
    assert_eq!(it.tick(29_999), []);
    assert_eq!(it.tick(30_000), [Kill]);
    it.tick(34_500);
    assert_eq!(it.machine.phase(), Phase::Done(Outcome::Unkillable));
}

#[test]
fn it_does_not_give_up_while_sigkill_is_on_its_way_but_within_a_minute() {
    let mut it = begin(plan());
    it.tick(30_000);
    it.tell(Event::Sweeping, 34_000);
    assert_eq!(it.machine.next_wake(), Some(it.origin + ms(34_500)));
    let mut times = (34_500..).step_by(500);
    let end = times.find(|at| {
        it.tell(Event::Sweeping, *at);
        it.machine.phase() == Phase::Done(Outcome::Unkillable)
    });
    assert_eq!(end, Some(88_500));
}

#[test]
fn hooks_delay_and_drain_come_in_order_and_a_failed_hook_costs_nothing() {
    let mut it = begin(Plan { hooks: 2, delay: ms(3000), drain: true, ..plan() });
    assert_eq!(it.actions(), []);
    assert_eq!(it.tell(Event::Scouted, 1), [RunHook(0)]);
    assert_eq!(it.tell(Event::HookEnded { passed: false }, 100), [RunHook(1)]);
    assert_eq!(it.tell(Event::HookEnded { passed: true }, 200), []);
    assert_eq!(it.tell(Event::Drained, 3199), []);
    assert_eq!(it.tick(3200), []);
    assert_eq!(it.tell(Event::Drained, 5000), TERM);
}

#[test]
fn the_reserve_cuts_a_drain_short() {
    let mut it = begin(Plan { drain: true, ..plan() });
    assert_eq!(it.tick(19_999), []);
    assert_eq!(it.tick(20_000), [CutShort(Phase::Drain), TERM[0], TERM[1]]);
}

#[test]
fn a_hook_that_must_pass_and_does_not_leaves_the_service_untouched() {
    let plan = Plan { hooks: 1, hooks_must_pass: true, ..plan() };
    let (mut failed, mut hung) = (begin(plan), begin(plan));
    assert_eq!(failed.tell(Event::HookEnded { passed: false }, 5), [RunHook(0)]);
    assert_eq!(hung.tick(60_000), [RunHook(0), CutShort(Phase::Hook(0))]);
    assert_eq!([failed.machine.phase(), hung.machine.phase()], [Phase::Done(Outcome::Refused); 2]);
}

#[test]
fn a_foreign_tree_is_taken_before_the_signal_but_not_at_the_cost_of_the_reserve() {
    let plan = Plan { survey_first: true, ..plan() };
    let (mut quick, mut stuck) = (begin(plan), begin(plan));
    assert_eq!(quick.tell(Event::Scouted, 1), [Survey]);
    assert_eq!(quick.survey(&[member(MAIN, 1)], 2), TERM);
    assert_eq!(stuck.tick(20_000), [Survey]);
    assert_eq!(stuck.tick(20_100), TERM);
}

#[test]
fn only_a_ctrl_c_a_second_after_the_first_kills() {
    let mut it = begin(plan());
    it.actions();
    assert_eq!(it.tell(Event::CtrlC, 5000), [OfferKill]);
    assert_eq!(it.tell(Event::CtrlC, 5999), []);
    assert_eq!(it.tell(Event::CtrlC, 6000), [Kill]);
    it.tell(Event::Gone, 6001);
    assert_eq!(it.machine.phase(), Phase::Done(Outcome::Killed(KillReason::CtrlC)));
}

#[test]
fn waking_up_past_the_deadline_kills_without_a_dump_in_the_way() {
    let mut it = begin(plan());
    it.actions();
    assert_eq!(it.tick(90_000), [Kill]);
}

#[test]
fn with_no_deadline_or_with_no_kill_nothing_is_killed() {
    let mut endless = begin(Plan { grace: None, hold_limit: None, ..plan() });
    assert_eq!(endless.tick(u32::MAX.into()), TERM);
    let mut gentle = begin(Plan { kill: false, ..plan() });
    assert!(!gentle.tick(30_000).contains(&Kill));
    assert_eq!(gentle.machine.phase(), Phase::Done(Outcome::Overdue));
}
