//! SIGKILL comes at the deadline: never before it, and whatever else is going on.

use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::common::*;

/// One test for both claims, since each takes half a minute.
#[test]
fn a_plain_stop_kills_at_45_s_unless_the_wrapper_was_given_longer() {
    isolate!();
    let (_, patient) = start("--grace 2m", "");
    let patient_stop = spawn("lameduck stop --pidfile app.pid");
    patient.await_signal("TERM");

    let plain = Puppet::start("plain");
    let limit = Duration::from_secs(60);
    takes(ms(45_000), || stop("", plain.pid()).wait_for(limit)).exits(0);
    assert!(!plain.is_alive());

    patient.gets_only(&["TERM"]);
    patient.exit(0);
    patient_stop.wait().exits(0);
}

#[test]
fn inside_the_grace_the_wrapper_ends_with_the_service() {
    isolate!();
    let (wrapper, _) = wrap("--grace 1h", "on=TERM:exit=7");
    terminate(&wrapper).exits(7);
}

#[test]
fn past_the_grace_the_service_is_killed() {
    isolate!();
    let (wrapper, app) = wrap("--grace 500ms", "");
    wrapper.signal("USR1");
    app.await_signal("USR1");
    takes(ms(500), || terminate(&wrapper)).exits(KILLED);
    assert!(!app.is_alive());
}

#[test]
fn the_grace_counts_from_the_request_and_not_from_the_start() {
    isolate!();
    let (wrapper, app) = wrap("--grace 100ms", "");
    app.gets_only(&[]);
    takes(ms(100), || terminate(&wrapper)).exits(KILLED);
}

#[test]
fn a_bare_number_is_seconds() {
    isolate!();
    let (wrapper, _) = wrap("-t 1", "");
    takes(ms(1000), || terminate(&wrapper)).exits(KILLED);
}

#[test]
fn the_first_line_gives_the_grace() {
    isolate!();
    let cases = [("", "45s"), ("-t 40", "40s"), ("-t '1m 5s'", "1m|65s")];
    for (options, shown) in cases {
        let (wrapper, _) = wrap(options, "obey");
        wrapper.signal("TERM");
        let line = wrapper.await_saying("SIGKILL in");
        assert!(mentions(&line, shown), "{line}");
        wrapper.wait();
    }
}

#[test]
fn a_grace_of_zero_kills_at_once() {
    isolate!();
    let (wrapper, _) = wrap("--grace 0", "");
    terminate(&wrapper).exits(KILLED);
}

#[test]
fn a_grace_of_none_announces_no_kill_and_waits() {
    isolate!();
    let (wrapper, app) = wrap("--grace none", "");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    app.gets_only(&["TERM"]);
    app.exit(0);
    wrapper.wait().exits(0).omits("SIGKILL in");
}

#[test]
fn a_grace_of_a_year_works_and_a_longer_one_is_refused() {
    isolate!();
    run("lameduck -t 365d sh -c 'kill $PPID; exec sleep 60'").exits(143);
    for grace in ["1000years", "18446744073709551615"] {
        is_refused(&format!("lameduck -t {grace}"), "one year");
    }
}

/// The exact times are tested on the virtual clock. This shows that the loop keeps to them.
#[test]
fn the_kill_is_late_by_less_than_a_third_of_the_grace() {
    isolate!();
    let (wrapper, app) = wrap("--grace 3s", "");
    let asked = std::time::Instant::now();
    wrapper.signal("TERM");
    app.await_gone();
    assert!((ms(3000)..ms(4000)).contains(&asked.elapsed()), "{:?}", asked.elapsed());
}

#[test]
fn further_requests_do_not_move_the_deadline() {
    isolate!();
    let (wrapper, _) = wrap("--grace 400ms", "");
    takes(ms(400), || {
        await_that("the deadline", || {
            wrapper.signal("TERM");
            thread::sleep(ms(20));
            !wrapper.is_running()
        });
    });
    wrapper.wait().exits(KILLED);
}

#[test]
fn the_delay_is_part_of_the_grace() {
    isolate!();
    let (wrapper, _) = wrap("--grace 50s --delay 30s", "");
    wrapper.signal("TERM");
    let line = wrapper.await_saying("left");
    assert!(line.starts_with("lameduck: 4"), "{line}");
}

#[test]
fn the_kill_covers_descendants_in_other_sessions() {
    isolate!();
    let (wrapper, app) = wrap("--grace 200ms", "");
    let daemon = app.child("daemon setsid");
    let job = daemon.child("job setsid");
    terminate(&wrapper).exits(KILLED);
    assert!(!app.is_alive() && !daemon.is_alive() && !job.is_alive());
}

#[test]
fn the_kill_covers_a_service_that_keeps_forking() {
    isolate!();
    let bounded = "for i in $(seq 400); do setsid sleep 600 & sleep 0.002; done";
    files::script("forker", format!("#!/bin/sh\ntrap '' TERM\n{bounded}\nwait\n"));
    let (wrapper, app) = wrap("--grace 200ms", "");
    app.tell("spawn=./forker");
    app.tell("spawn=./forker");
    await_that("forks", || procfs::named("sleep").len() > 10);
    terminate(&wrapper).exits(KILLED);
    assert_none_named("forker");
    assert_none_named("sleep");
}

#[test]
fn the_kill_spares_a_neighbour_in_the_same_process_group() {
    isolate!();
    let (caller, app) = launch("puppet app");
    let neighbour = app.child("neighbour");
    app.tell("spawn=lameduck --all --grace 100ms -- puppet service");
    let wrapper = procfs::parent(Puppet::ready("service").pid()).unwrap();
    signal::send(wrapper, "TERM");
    procfs::await_gone(wrapper);
    caller.await_saying("killed");
    app.has_got(&[]);
    neighbour.has_got(&[]);
}

#[test]
fn a_full_stderr_delays_neither_the_kill_nor_the_exit() {
    isolate!();
    let (_reader, mut writer) = io::pipe().unwrap();
    let size = fcntl(&writer, FcntlArg::F_GETPIPE_SZ).unwrap();
    writer.write_all(&vec![b'.'; size as usize]).unwrap();
    let stderr = writer.try_clone().unwrap();
    let wrapper = Process::start("lameduck -v --grace 300ms -- puppet app", |command| {
        command.stderr(stderr);
    });
    let app = Puppet::ready("app");
    takes(ms(300), || terminate(&wrapper)).exits(KILLED);
    assert_eq!(app.signals(), ["TERM"]);

    let flags = OFlag::from_bits_retain(fcntl(&writer, FcntlArg::F_GETFL).unwrap());
    assert!(!flags.contains(OFlag::O_NONBLOCK), "the service shares it");
}

#[test]
fn a_broken_stderr_costs_nothing_and_its_sigpipe_is_not_relayed() {
    isolate!();
    let (_, writer) = io::pipe().unwrap();
    let wrapper = Process::start("lameduck -v --grace 400ms -- puppet app", |command| {
        command.stderr(writer);
    });
    let app = Puppet::ready("app");
    takes(ms(400), || terminate(&wrapper)).exits(KILLED);
    assert_eq!(app.signals(), ["TERM"]);
}
