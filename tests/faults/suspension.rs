//! A service that is suspended or frozen, and a lameduck that is suspended itself.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::cgroup::Cgroup;
use crate::support::{Pid, await_that, ms, procfs, signal};
use crate::trial::{AMPLE, Fault, GRACE, Trial, Via};

fn suspend(pid: Pid) {
    signal::send(pid, "STOP");
    procfs::await_state(pid, 'T');
}

fn freeze(pid: Pid) -> Cgroup {
    let group = Cgroup::new("freezer");
    group.add(pid);
    group.set("freezer.state", "FROZEN");
    await_that("the freeze", || group.get("freezer.state") == "FROZEN");
    group
}

#[test]
fn each_suspended_process_is_continued_so_that_it_can_act_on_its_signal() {
    isolate!();
    for via in Via::BOTH {
        let mut trial = Trial::ready(Fault::default(), via, AMPLE);
        suspend(trial.main.pid());
        suspend(trial.worker.pid());
        trial.request();
        trial.main.await_signal("CONT");
        trial.main.has_got(&["TERM", "CONT"]);
        trial.main.exit(7);
        trial.worker.await_signal("TERM");
        trial.worker.await_signal("CONT");
        trial.worker.exit(0);
        trial.end().exits(via.code(7));
    }
}

#[test]
fn a_service_that_is_suspended_during_the_countdown_is_killed_on_time() {
    isolate!();
    for via in Via::BOTH {
        let trial = Trial::begin(Fault::default(), via, GRACE);
        trial.main.signal("STOP");
        trial.worker.signal("STOP");
        trial.overrun();
    }
}

#[test]
#[ignore = "needs root"]
fn a_service_that_is_thawed_inside_the_grace_gets_its_signal() {
    isolate!();
    for via in Via::BOTH {
        let mut trial = Trial::ready(Fault::default(), via, AMPLE);
        let group = freeze(trial.main.pid());
        trial.request();
        trial.lameduck().await_saying("left");
        group.set("freezer.state", "THAWED");
        trial.main.await_signal("TERM");
        trial.finish_in_time();
    }
}

/// Under cgroup v1 a frozen process outlasts SIGKILL, as one in uninterruptible sleep does.
#[test]
#[ignore = "needs root"]
fn a_frozen_process_is_named_and_dies_when_it_is_thawed() {
    isolate!();
    for (via, failure) in [(Via::Run, 125), (Via::Stop, 1)] {
        let mut trial = Trial::ready(Fault::default(), via, GRACE);
        let group = freeze(trial.worker.pid());
        trial.request();
        trial.await_kill(&[trial.main.pid()]);
        let finished = trial.end().exits(failure);
        finished.says(&format!("pid {}", trial.worker.pid()));
        group.set("freezer.state", "THAWED");
        trial.worker.await_gone();
    }
}

const LONGER_GRACE: Duration = ms(2500);

/// Returns with lameduck suspended and its deadline past.
fn oversleep(via: Via) -> Trial<'static> {
    let trial = Trial::begin(Fault::default(), via, LONGER_GRACE);
    suspend(trial.lameduck().pid());
    sleep(LONGER_GRACE);
    trial
}

#[test]
fn a_lameduck_that_wakes_past_its_deadline_kills_at_once() {
    isolate!();
    for via in Via::BOTH {
        let trial = oversleep(via);
        trial.main.has_got(&["TERM"]);
        let woken = Instant::now();
        trial.lameduck().signal("CONT");
        trial.main.await_gone();
        trial.worker.await_gone();
        let taken = woken.elapsed();
        assert!(taken < LONGER_GRACE - ms(500), "its clock had stood still");
        trial.end().exits(via.code(137));
    }
}

#[test]
fn a_service_that_ended_while_lameduck_was_suspended_is_not_called_killed() {
    isolate!();
    for via in Via::BOTH {
        let trial = oversleep(via);
        for puppet in [&trial.worker, &trial.main] {
            puppet.exit(7);
            puppet.await_gone();
        }
        trial.lameduck().signal("CONT");
        trial.end().exits(via.code(7)).omits("killed");
    }
}
