//! The two generations of an `--overlap`.

use super::world::Story;
use super::{MAIN, WRAPPER, member, ms, with_grace};
use crate::core::*;
use crate::signal::Signal;

fn taking_out() -> Plan {
    Plan { pre_stop: vec![1], post_stop: vec![2], delay: ms(3000), ..with_grace(30_000) }
}

#[test]
fn a_replaced_service_is_drained_with_no_pre_stop_hook_and_no_delay() {
    let mut caller = taking_out();
    caller.replace();
    for wrapper in [Some(taking_out()), None] {
        let story = Story { wrapper, caller: Some(caller.clone()), ..Story::default() };
        let record = Story { busy_until: 500, save: Some(0), ..story }.play();
        assert_eq!(record.times(Signal::TERM), [600]);
        assert!(matches!(record.hooks[..], [(_, _, HookId::PostStop(2))]));
    }
}

#[test]
fn a_new_generation_runs_its_pre_stop_hooks_only_once_it_has_taken_over() {
    for has_taken_over in [false, true] {
        let (check_every, timeout) = (Some(ms(50)), ms(60_000));
        let startup = Startup { check_every, timeout, is_beside: true, ..Startup::default() };
        let setup = Setup { plan: taking_out(), startup, ..Setup::default() };
        let mut life = Life::of_wrapper(setup, member(MAIN.as_raw(), WRAPPER.as_raw()), ms(0));
        life.tick(ms(0));
        life.handle(Event::HookEnded { passed: has_taken_over }, ms(1));
        life.handle(Event::Asked(Request::new(Cause::Command, None)), ms(2));
        life.handle(Event::Glanced { name: "app".into(), is_plain: true }, ms(2));
        let actions = life.take_actions();
        let has = |wanted: fn(&Action) -> bool| actions.iter().any(wanted);
        assert_eq!(has(|it| matches!(it, Action::RunHook(HookId::PreStop(1)))), has_taken_over);
        assert_eq!(has(|it| matches!(it, Action::Signal(MAIN, Signal::TERM))), !has_taken_over);
    }
}
