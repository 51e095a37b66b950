//! Little memory, and the OOM killer.

use crate::cgroup::Cgroup;
use crate::descriptors::limit;
use crate::support::{Finished, Puppet, files, journal, procfs, signal, spawn};
use crate::trial::{AMPLE, Fault, Trial, Via, dismiss};

fn group_of(size: &str) -> Cgroup {
    let group = Cgroup::new("memory");
    group.set("memory.swappiness", "0");
    group.set("memory.limit_in_bytes", size);
    group
}

/// Lets lameduck map this many more kilobytes.
#[track_caller]
fn with_room_for(room: u64) {
    let strike = |trial: &Trial| {
        let size = procfs::status(trial.lameduck().pid(), "VmSize").unwrap();
        let size: u64 = size.trim_end_matches(" kB").parse().unwrap();
        limit(trial, &format!("--as={}", (size + room) * 1024));
    };
    Fault { strike: Some(&strike), ..Fault::default() }.breaks_no_promise();
}

#[test]
fn an_address_space_that_can_hardly_grow_breaks_nothing() {
    isolate!();
    with_room_for(1024);
}

/// There is room for a default stack of 2 MB, and little more.
#[test]
fn a_thread_does_not_take_the_last_of_the_address_space() {
    isolate!();
    with_room_for(2100);
}

#[test]
#[ignore = "needs root"]
fn four_megabytes_hold_lameduck_and_a_small_service() {
    isolate!();
    let group = group_of("4M");
    let fault = Fault { launcher: &group.launcher(), ..Fault::default() };
    fault.breaks_no_promise();
    assert!(group.get("memory.oom_control").contains("oom_kill 0"));
}

/// Runs lameduck and the service in one group, as in a container, and has the main process eat
/// all its memory: after a request, or with `None` in a wrapper that got none.
#[track_caller]
fn lose_main_to_the_oom_killer(request: Option<Via>) -> Finished {
    let group = group_of("32M");
    let inside = group.launcher();
    // tail keeps all of a line that never ends. Its own limit is for a cgroup that fails to act.
    files::script(
        "service",
        "#!/bin/sh
        trap 'exec prlimit --as=500000000 tail /dev/zero' TERM
        echo main is $$ >> journal
        puppet worker & wait",
    );
    let bystander = Puppet::start("bystander");
    let first = match request {
        Some(Via::Stop) => spawn(&format!("{inside} ./service")),
        Some(Via::Run) | None => spawn(&format!("{inside} lameduck ./service")),
    };
    let worker = Puppet::ready("worker");
    let main = journal::await_entry("main is");
    let lameduck = match request {
        Some(Via::Stop) => spawn(&format!("{inside} lameduck stop {main}")),
        Some(Via::Run) => {
            first.signal("TERM");
            first
        }
        None => {
            signal::send(main.parse().unwrap(), "TERM");
            first
        }
    };
    worker.await_signal("TERM");
    worker.has_got(&["TERM"]);
    assert!(group.get("memory.oom_control").contains("oom_kill 1"));
    worker.exit(0);
    let finished = lameduck.wait();
    dismiss(&bystander);
    finished
}

const OOM: &str = "OOM|out of memory";

#[test]
#[ignore = "needs root"]
fn an_oom_kill_is_named_and_the_survivors_are_stopped() {
    isolate!();
    lose_main_to_the_oom_killer(None).exits(137).says(OOM);
}

#[test]
#[ignore = "needs root"]
fn an_oom_kill_during_the_countdown_is_not_taken_for_lameducks_own() {
    isolate!();
    let finished = lose_main_to_the_oom_killer(Some(Via::Run));
    finished.exits(137).says(OOM);
}

#[test]
#[ignore = "needs root"]
fn stop_goes_on_to_the_survivors_of_an_oom_kill() {
    isolate!();
    lose_main_to_the_oom_killer(Some(Via::Stop)).exits(0);
}

#[test]
#[ignore = "needs root"]
fn an_earlier_oom_kill_in_the_group_does_not_excuse_a_strangers_sigkill() {
    isolate!();
    let group = group_of("32M");
    let hog = format!("{} prlimit --as=500000000 tail /dev/zero", group.launcher());
    spawn(&hog).wait().dies_of("KILL");
    let fault = Fault { launcher: &group.launcher(), ..Fault::default() };
    let trial = Trial::begin(fault, Via::Run, AMPLE);
    trial.main.signal("KILL");
    trial.worker.await_signal("TERM");
    trial.worker.exit(0);
    trial.end().exits(137).omits(OOM);
}

#[test]
#[ignore = "needs root"]
fn an_oom_kill_that_the_service_outlived_is_not_blamed_for_its_end() {
    isolate!();
    let group = group_of("32M");
    for (is_killed, words) in [(false, "exit 137"), (true, "somebody else")] {
        journal::clear();
        let hog = "prlimit --as=500000000 tail /dev/zero";
        let line = format!("{} lameduck -t 1m sh -c '{hog}; exec puppet app'", group.launcher());
        let (wrapper, app) = (spawn(&line), Puppet::ready("app"));
        wrapper.signal("TERM");
        wrapper.await_saying("still running");
        if is_killed {
            app.signal("KILL")
        } else {
            app.exit(137)
        }
        wrapper.wait().exits(137).says(words).omits(OOM);
    }
}
