//! No free descriptor.

use std::time::Duration;

use crate::support::{Puppet, await_that, files, journal, run, spawn};
use crate::trial::{AMPLE, Fault, GRACE, Trial, Via, dismiss};

const LEAST_FOR_STOP: u8 = 8;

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
fn a_stop_with_few_descriptors_signals_nothing_or_stops_everything() {
    isolate!();
    for limit in 4..=12 {
        let fault = Fault { launcher: &format!("prlimit --nofile={limit}"), ..Fault::default() };
        let mut trial = Trial::ready(fault, Via::Stop, GRACE / 4);
        trial.request();
        match limit {
            ..LEAST_FOR_STOP => trial.refusal().says("too many open files"),
            _ => trial.overrun(),
        };
    }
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

/// Under so low a limit only the main process gets a pidfd, and the worker goes by its start time.
/// Then the limit drops to `nofile`. Descriptor 3 is that pidfd, and is free once `main` has gone.
fn with_an_unpinned_worker(nofile: u8, grace: Duration, then: impl FnOnce(Trial)) {
    let strike = |trial: &Trial| limit(trial, &format!("--nofile={nofile}"));
    let fault =
        Fault { launcher: "prlimit --nofile=32", strike: Some(&strike), ..Fault::default() };
    then(Trial::begin(fault, Via::Stop, grace));
}

#[test]
fn one_free_descriptor_is_enough_to_signal_and_to_kill() {
    isolate!();
    with_an_unpinned_worker(4, GRACE, |trial| drop(trial.overrun()));
    with_an_unpinned_worker(4, AMPLE, |trial| drop(trial.finish_in_time()));
}

#[test]
fn a_process_that_cannot_be_told_from_a_stranger_is_left_running_and_named() {
    isolate!();
    with_an_unpinned_worker(3, GRACE, |trial| {
        let worker = trial.worker.pid();
        trial.end().exits(1).says(&format!("(pid {worker}): Too many open files"));
        assert!(!trial.main.is_alive());
        dismiss(&trial.worker);
    });
}

#[test]
fn with_few_descriptors_a_search_finds_the_wrapper_or_fails() {
    isolate!();
    let start = "lameduck start --pidfile app.pid --log app.log --signal QUIT --";
    for selector in ["--pidfile app.pid", "--port 8080", "$(cut -d' ' -f3 journal | head -n 1)"] {
        journal::clear();
        run(&format!("{start} puppet app on=QUIT:exit=0 listen=127.0.0.1:8080")).exits(0);
        let app = Puppet::ready("app");
        let is_enough = |limit| {
            let line = |verb| format!("prlimit --nofile={limit} lameduck {verb} {selector}");
            let (status, stop) = (run(&line("status")), run(&line("stop")));
            match limit >= LEAST_FOR_STOP {
                true => status.exits(0).prints("under wrapper"),
                false => status.exits(4).says("too many open files"),
            };
            if stop.status.success() {
                return true;
            }
            stop.exits(1).says("too many open files");
            app.has_got(&[]);
            assert!(files::exists("app.pid"));
            false
        };
        // With a pid file, `stop` also holds the lock by which commands take turns.
        let least = LEAST_FOR_STOP + u8::from(selector.starts_with("--pidfile"));
        assert_eq!((4..=12).find(|limit| is_enough(*limit)), Some(least), "{selector}");
        assert_eq!(app.signals(), ["QUIT"], "{selector}");
        assert!(!app.is_alive());
    }
}

#[test]
fn stop_takes_more_targets_than_it_may_hold_descriptors() {
    isolate!();
    let crowd: Vec<_> = (0..20).map(|number| Puppet::start(&format!("app{number} obey"))).collect();
    let pids: Vec<_> = crowd.iter().map(|it| it.pid().to_string()).collect();
    run(&format!("prlimit --nofile=12 lameduck stop {}", pids.join(" "))).exits(0);
    for puppet in crowd {
        assert_eq!(puppet.signals(), ["TERM"]);
        assert!(!puppet.is_alive());
    }
}

#[test]
fn a_wrapper_that_outlasts_its_unpinned_service_is_not_said_to_have_died() {
    isolate!();
    let wrapper = spawn("lameduck puppet app");
    let app = Puppet::ready("app");
    let stop = spawn(&format!("prlimit --nofile=32 lameduck stop {}", wrapper.pid()));
    app.await_signal("TERM");
    // No survey may come between the two exits.
    stop.signal("STOP");
    app.exit(0);
    wrapper.wait().exits(0);
    stop.signal("CONT");
    stop.wait().exits(0).says("stopped").omits("warning");
}
