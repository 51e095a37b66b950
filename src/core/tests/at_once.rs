//! The runtime sends a plain main process its signal early, on the core's word.

use super::{MAIN, WRAPPER, member, ms, with_grace};
use crate::core::*;
use crate::signal::Signal;

/// Whether the core promises the signal, and the signals that it then orders with no survey.
fn play(plan: &Plan, request: Request) -> (bool, Vec<Signal>) {
    let setup = Setup { plan: plan.clone(), ..Setup::default() };
    let mut life = Life::of_wrapper(setup, member(MAIN.as_raw(), WRAPPER.as_raw()), ms(0));
    let is_promised = life.tells_main_at_once(request);
    life.handle(Event::Asked(request), ms(1000));
    life.handle(Event::Glanced { name: "app".into(), is_plain: true }, ms(1000));
    assert!(!life.tells_main_at_once(request));
    let signals = life.take_actions().into_iter().filter_map(|action| match action {
        Action::Signal(MAIN, signal) => Some(signal),
        _ => None,
    });
    (is_promised, signals.collect())
}

fn requests() -> impl Iterator<Item = Request> {
    let platforms = [None, Some(Platform::Docker), Some(Platform::Systemd)];
    platforms.into_iter().flat_map(|platform| {
        [None, Some(Signal::QUIT)]
            .map(|chosen| Request { platform, ..Request::new(Cause::Signal(Signal::TERM), chosen) })
    })
}

#[test]
fn the_signal_that_is_promised_is_the_one_that_is_ordered() {
    for plan in [Plan::default(), with_grace(0), with_grace(5000)] {
        for request in requests() {
            assert_eq!(play(&plan, request), (true, vec![request.signal]), "{plan:?} {request:?}");
        }
    }
}

#[test]
fn none_is_promised_while_a_step_comes_first() {
    let drain = Drain { connections: true, ..Drain::default() };
    for plan in [
        Plan { pre_stop: vec![1], ..with_grace(5000) },
        Plan { delay: ms(100), ..with_grace(5000) },
        Plan { drain, ..with_grace(5000) },
    ] {
        requests().for_each(|request| assert_eq!(play(&plan, request), (false, Vec::new())));
    }
}
