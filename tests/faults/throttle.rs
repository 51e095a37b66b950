//! A lameduck that gets little CPU time, with a service that takes long to go through.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::{Finished, Process, Puppet, await_that, files, ms, procfs, spawn};
use crate::trial::dismiss;

const CHILDREN: usize = 2000;

/// Starts a puppet with these steps, whose many children ignore TERM.
fn wide_service(steps: &str) -> Puppet {
    let fork = format!("trap '' TERM; for i in $(seq {CHILDREN}); do sleep 600 & done");
    files::write("wide", format!("{fork}; exec env --default-signal=TERM puppet main {steps}"));
    spawn("sh wide");
    let main = Puppet::ready("main");
    await_that("the children", || procfs::named("sleep").len() == CHILDREN);
    main
}

/// Lets it run for a fiftieth of the time, as a small CPU quota would.
fn throttle(lameduck: &Process) -> Finished {
    let began = Instant::now();
    while lameduck.is_running() {
        assert!(began.elapsed() < Duration::from_secs(120), "it does not end");
        lameduck.signal("STOP");
        sleep(ms(49));
        lameduck.signal("CONT");
        sleep(ms(1));
    }
    lameduck.wait()
}

#[track_caller]
fn stop_kills_it_whole(options: &str, steps: &str) {
    let bystander = Puppet::start("bystander");
    let main = wide_service(steps);
    let stop = throttle(&spawn(&format!("lameduck stop {options} {}", main.pid())));
    assert_eq!(procfs::named("sleep").len(), 0, "{stop:?}");
    assert!(!main.is_alive());
    stop.exits(0).says("killed");
    dismiss(&bystander);
}

#[test]
#[ignore = "starts 2,000 processes"]
fn a_kill_reaches_children_that_take_long_to_list() {
    isolate!();
    stop_kills_it_whole("--grace 0", "");
}

#[test]
#[ignore = "starts 2,000 processes"]
fn children_are_kept_when_their_parent_obeys_before_they_are_all_known() {
    isolate!();
    stop_kills_it_whole("--grace 1s", "obey");
}
