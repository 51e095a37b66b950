//! A `stop` whose first list of the service never comes.

use super::{MAIN, member, ms, with_grace};
use crate::core::*;
use crate::signal::Signal;

/// When the stop signal goes out, and whether the service has been suspended for its kill by then.
fn stop_signal(grace: u64) -> (Time, bool) {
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
                return (now, is_suspended);
            }
        }
        now = life.next_wake(now).unwrap();
    }
}

#[test]
fn the_stop_signal_waits_for_it_until_100ms_into_the_reserve() {
    assert_eq!(stop_signal(3000), (ms(2100), false));
}

#[test]
fn with_a_shorter_reserve_the_service_is_suspended_first_so_that_no_child_gets_away() {
    assert_eq!(stop_signal(30), (ms(30), true));
}
