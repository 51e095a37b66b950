//! No new thread or process.

use nix::fcntl::OFlag;

use crate::cgroup::Cgroup;
use crate::stderr::{full_pipe, stderr_to};
use crate::support::{journal, run};
use crate::trial::{Fault, GRACE, Trial, Via};

/// A group in which no task can be made, though one can be moved there.
fn full_group() -> Cgroup {
    let group = Cgroup::new("pids");
    group.set("pids.max", "1");
    group
}

/// `stop` is limited from its start, and a wrapper once it has spawned the service.
fn with_no_new_task(base: Fault, via: Via, check: impl FnOnce(Fault)) {
    let group = full_group();
    check(Fault {
        launcher: &match via {
            Via::Run => String::new(),
            Via::Stop => group.launcher(),
        },
        strike: Some(&|trial| group.add(trial.lameduck().pid())),
        ..base
    });
}

#[test]
#[ignore = "needs root"]
fn a_pids_limit_breaks_nothing() {
    isolate!();
    for via in Via::BOTH {
        with_no_new_task(Fault::default(), via, |it| it.breaks_no_promise_of(via));
    }
}

#[test]
#[ignore = "needs root"]
fn the_verdict_is_given_without_a_thread_to_write_it() {
    isolate!();
    for via in Via::BOTH {
        with_no_new_task(Fault::default(), via, |fault| {
            Trial::begin(fault, via, GRACE).overrun().says("killed");
        });
    }
}

#[test]
#[ignore = "needs root"]
fn a_full_stderr_delays_nothing_without_a_thread_to_write_to_it() {
    isolate!();
    let (_reader, pipe) = full_pipe(OFlag::empty());
    let base = Fault { adjust: Some(&stderr_to(&pipe)), ..Fault::default() };
    for via in Via::BOTH {
        with_no_new_task(base, via, |fault| fault.breaks_no_promise_of(via));
    }
}

#[test]
#[ignore = "needs root"]
fn a_hook_that_cannot_be_forked_is_a_warning_in_a_wrapper() {
    isolate!();
    let base = Fault { options: "--pre-stop true --post-stop true", ..Fault::default() };
    with_no_new_task(base, Via::Run, |fault| {
        let finished = Trial::begin(fault, Via::Run, GRACE).overrun();
        finished.says("pre-stop").says("post-stop");
    });
}

#[test]
#[ignore = "needs root"]
fn a_hook_that_cannot_be_forked_makes_stop_leave_the_service_alone() {
    isolate!();
    let base = Fault { options: "--pre-stop true", ..Fault::default() };
    with_no_new_task(base, Via::Stop, |fault| {
        let mut trial = Trial::ready(fault, Via::Stop, GRACE);
        trial.request();
        trial.refusal().says("pre-stop");
    });
}

#[test]
#[ignore = "needs root"]
fn a_service_that_cannot_be_forked_is_lameducks_own_failure() {
    isolate!();
    let group = full_group();
    let finished = run(&format!("{} lameduck puppet app", group.launcher()));
    finished.exits(125).says("cannot start");
    assert!(!journal::has("app"));
}
