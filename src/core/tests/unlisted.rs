//! A `stop` whose lists of the service are late.

use super::{MAIN, member, ms, with_grace};
use crate::core::*;
use crate::signal::Signal;
use crate::sys::process::Status;

/// When the stop signal goes out, and whether the service has been suspended for its kill by then.
fn stop_signal(grace: u64) -> (Time, bool, Life) {
    let setup = Setup { plan: with_grace(grace), ..Setup::default() };
    let request = setup.relay.request(Cause::Command, Signal::TERM);
    let mut life = Life::of_caller(setup, [(MAIN, member(10, 1))].into(), Vec::new(), Vec::new());
    let (mut now, mut is_suspended) = (Time::ZERO, false);
    life.handle(Event::Asked(request), now);
    loop {
        life.tick(now);
        for action in life.take_actions() {
            is_suspended |= matches!(action, Action::KillAtOnce(_));
            if matches!(action, Action::Signal(MAIN, Signal::TERM)) {
                return (now, is_suspended, life);
            }
        }
        now = life.next_wake(now).unwrap();
    }
}

#[test]
fn the_stop_signal_waits_for_it_until_100ms_into_the_reserve() {
    let (at, is_suspended, _) = stop_signal(3000);
    assert_eq!((at, is_suspended), (ms(2100), false));
}

#[test]
fn with_a_shorter_reserve_the_service_is_suspended_first_so_that_no_child_gets_away() {
    let (at, is_suspended, _) = stop_signal(30);
    assert_eq!((at, is_suspended), (ms(30), true));
}

#[test]
fn an_exit_before_the_list_is_no_success_and_one_after_it_is() {
    for (is_listed, ending) in [(false, Ending::Failed), (true, Ending::Graceful)] {
        let (now, _, mut life) = stop_signal(3000);
        if is_listed {
            life.handle(Event::Listed([(MAIN, member(10, 1))].into()), now);
        }
        let status = Some(Status::Exited(0));
        life.handle(Event::Ended(Death { pid: MAIN, status, oom: None }), now);
        life.handle(Event::Listed(Tree::new()), now);
        life.tick(now);
        assert!(matches!(life.end(), Some(End::Concluded(verdict)) if verdict.ending == ending));
    }
}

#[test]
fn a_slow_kill_is_given_up_only_once_a_second_sweep_has_found_the_process_again() {
    let tree = || Tree::from([(MAIN, member(10, 1))]);
    for (left, ending) in [(Tree::new(), Ending::Killed), (tree(), Ending::Failed)] {
        let (_, _, mut life) = stop_signal(30);
        life.handle(Event::Listed(tree()), ms(40));
        for (at, found) in [(5000, tree()), (6999, left)] {
            assert_eq!(life.end(), None);
            life.handle(Event::Swept { tree: found, cost: ms(0) }, ms(at));
            life.handle(Event::Headway, ms(at));
            life.tick(ms(at));
            life.tick(ms(at + 100));
        }
        assert!(matches!(life.end(), Some(End::Concluded(verdict)) if verdict.ending == ending));
    }
}

#[test]
fn two_sweeps_of_two_seconds_each_do_not_put_the_failure_off() {
    let (mut now, _, mut life) = stop_signal(30);
    let tree = || Tree::from([(MAIN, member(10, 1))]);
    life.handle(Event::Listed(tree()), now);
    let mut sweeps_end = vec![ms(4030), ms(2030)];
    while life.end().is_none() {
        now = life.next_wake(now).into_iter().chain(sweeps_end.last().copied()).min().unwrap();
        if sweeps_end.pop_if(|end| *end == now).is_some() {
            life.handle(Event::Swept { tree: tree(), cost: ms(0) }, now);
        }
        life.handle(Event::Headway, now);
        life.tick(now);
    }
    assert_eq!(now, ms(4530));
}
