//! The rules that an outcome must meet, whichever way its races went.

use std::os::unix::process::ExitStatusExt;

use super::plan::{Plan, Role};
use super::play::Outcome;
use super::record::Life;
use crate::support::signal;

pub fn judge(plan: &Plan, outcome: &Outcome) {
    assert!(outcome.survivors.is_empty(), "it left survivors");
    for number in 0..plan.nodes.len() {
        is_signalled_once_in_its_turn(plan, outcome, number);
    }
    if outcome.lives.iter().any(Life::was_killed) {
        assert!(!plan.ample, "a stop signal was lost");
        assert!(reached_the_deadline(plan, outcome), "killed early");
    }
    if outcome.status.signal() == Some(libc::SIGTERM) {
        let born = outcome.lives[0].born;
        assert!(!born, "it died of the request after it had spawned");
    } else {
        let codes = right_codes(plan, outcome);
        let is_right = |code| codes.contains(&code);
        assert!(outcome.status.code().is_some_and(is_right), "not {codes:?}");
    }
}

fn is_signalled_once_in_its_turn(plan: &Plan, outcome: &Outcome, number: usize) {
    let lives = &outcome.lives;
    let (name, time) = match &lives[number].signals[..] {
        [] => return,
        [only] => only,
        _ => panic!("{number} got more than one signal"),
    };
    assert_eq!(name, plan.signal, "the signal of {number}");
    let exited_before = |other: usize| lives[other].exit.is_some_and(|exit| exit <= *time);
    let after_request = outcome.requested.is_some_and(|request| request <= *time);
    assert!(after_request || exited_before(0), "{number} got it unasked");
    if let (Some(parent), false) = (plan.nodes[number].parent, plan.all) {
        let in_turn = exited_before(0) && exited_before(parent);
        assert!(in_turn, "{number} got it before its turn");
    }
}

/// A wrapper's countdown also starts when the main process exits unasked.
fn reached_the_deadline(plan: &Plan, outcome: &Outcome) -> bool {
    let main_exit = outcome.lives[0].exit.filter(|_| plan.role != Role::Stop);
    let start = outcome.requested.into_iter().chain(main_exit).min();
    start.is_some_and(|start| outcome.ended >= start + plan.grace)
}

fn right_codes(plan: &Plan, outcome: &Outcome) -> Vec<i32> {
    let main = &outcome.lives[0];
    let is_stop = plan.role == Role::Stop;
    let own_code = match main.born {
        _ if is_stop => 0,
        true => plan.nodes[0].code,
        // The signal came before its first instruction.
        false => 128 + signal::number(plan.signal),
    };
    let killed = outcome.lives.iter().any(Life::was_killed);
    let surely_requested = is_stop || main.was_killed() || !main.signals.is_empty();
    if killed && surely_requested {
        vec![137]
    } else if outcome.requested.is_some() && reached_the_deadline(plan, outcome) {
        // SIGKILL can hit a process before its first word or after its last.
        vec![own_code, 137]
    } else {
        vec![own_code]
    }
}
