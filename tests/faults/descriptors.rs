//! No free descriptor.

use crate::support::{Puppet, await_that, journal, run, spawn};
use crate::trial::{Fault, GRACE, Trial, Via, dismiss};

/// Lowers a limit of the running lameduck. The service keeps its own.
pub fn limit(trial: &Trial, option: &str) {
    let pid = trial.lameduck().pid();
    run(&format!("prlimit --pid {pid} {option}")).exits(0);
}

fn exhausted() -> Fault<'static> {
    Fault { strike: Some(&|trial| limit(trial, "--nofile=3")), ..Fault::default() }
}

#[test]
fn a_wrapper_that_runs_out_of_descriptors_keeps_its_promises() {
    isolate!();
    exhausted().breaks_no_promise_of(Via::Run);
}

#[test]
fn a_stop_that_runs_out_of_descriptors_keeps_its_promises() {
    isolate!();
    exhausted().breaks_no_promise_of(Via::Stop);
}

#[test]
fn a_wrapper_with_few_descriptors_starts_nothing_or_keeps_the_deadline() {
    isolate!();
    let bystander = Puppet::start("bystander");
    let mut started = 0;
    // With fewer than four, a dynamic loader could not start the service.
    for limit in 4..=12 {
        let wrapper = spawn(&format!(
            "prlimit --nofile={limit}: lameduck --grace 100ms prlimit --nofile=256: puppet app{limit}"
        ));
        let is_ready = || journal::has(&format!("app{limit} ready"));
        await_that("a start or a refusal", || is_ready() || !wrapper.is_running());
        if is_ready() {
            started += 1;
            wrapper.signal("TERM");
            wrapper.wait().exits(137);
            assert!(!Puppet::ready(&format!("app{limit}")).is_alive());
        } else {
            wrapper.wait().exits(125).says("too many open files");
        }
    }
    assert!(started > 0, "twelve descriptors were not enough");
    dismiss(&bystander);
}

#[test]
fn a_stop_with_few_descriptors_stops_everything_or_says_that_it_may_not() {
    isolate!();
    let mut stopped = 0;
    for limit in 4..=12 {
        let fault = Fault { launcher: &format!("prlimit --nofile={limit}"), ..Fault::default() };
        let mut trial = Trial::ready(fault, Via::Stop, GRACE / 4);
        trial.request();
        let stop = trial.lameduck().wait();
        if !stop.status.success() {
            trial.refusal().says("too many open files");
        } else if trial.worker.is_alive() {
            stop.says("may be left running");
            trial.await_kill(&[trial.main.pid()]);
            trial.end();
        } else {
            stopped += 1;
            trial.overrun();
        }
    }
    assert!(stopped > 0, "twelve descriptors were not enough");
}

#[test]
fn stop_covers_more_processes_than_it_may_hold_descriptors() {
    isolate!();
    let fault = Fault { launcher: "prlimit --nofile=32", ..Fault::default() };
    let mut trial = Trial::ready(fault, Via::Stop, GRACE);
    let crowd = (0..50).map(|number| trial.worker.child(&format!("job{number}")).pid());
    let crowd: Vec<_> = crowd.collect();
    trial.request();
    trial.await_kill(&crowd);
    trial.overrun();
}
