//! When a JVM is asked and dumped, and what is kept of its answers.

use super::with_grace;
use super::world::{Story, Who};
use crate::core::{Dump, Notice, Plan, Platform};
use crate::signal::Signal;

fn jvm(threads: usize, plan: Plan) -> Story {
    Story { wrapper: Some(plan), jvm_threads: Some(threads), ..Story::default() }
}

#[test]
fn a_stop_that_ends_within_a_second_asks_nothing() {
    let questions = |save| Story { save: Some(save), ..jvm(20, Plan::default()) }.play().questions;
    assert_eq!(questions(999), [0; 0]);
    assert_eq!(questions(1500), [1000]);
}

#[test]
fn a_grace_too_short_for_a_progress_line_still_asks_before_the_kill() {
    assert_eq!(jvm(20, with_grace(800)).play().questions, [550]);
}

#[test]
fn the_dump_comes_earlier_for_more_threads_but_never_in_the_first_half() {
    let dumps = |threads, grace| jvm(threads, with_grace(grace)).play().dumps;
    assert_eq!(dumps(20, 30_000), [29_730]);
    assert_eq!(dumps(2000, 30_000), [27_750]);
    assert_eq!(dumps(2000, 4000), [2000]);
}

#[test]
fn a_dump_that_the_first_sample_shows_to_be_overdue_comes_at_once() {
    assert_eq!(jvm(2000, with_grace(1500)).play().dumps, [1001]);
}

#[test]
fn a_signal_that_may_end_the_service_comes_no_earlier() {
    let plan = Plan { dump: Dump::With(Signal::QUIT), ..with_grace(30_000) };
    assert_eq!(jvm(2000, plan).play().dumps, [29_750]);
}

#[test]
fn the_last_answer_stands_while_the_jvm_writes_its_dump() {
    let record = jvm(2000, with_grace(30_000)).play();
    let remaining = record.verdict(Who::Wrapper).unwrap().remaining.as_ref().unwrap();
    assert_eq!(remaining.held_up_by[0].name, "hook");

    let record = Story { platform: Some(Platform::Docker), ..jvm(20, Plan::default()) }.play();
    let [(_, _, Notice::PlatformMayKill(_, sample))] = &record.notices[..] else { panic!() };
    assert_eq!(sample.held_up_by[0].name, "hook");
}
