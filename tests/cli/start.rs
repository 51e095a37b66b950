//! `start`: one detached service, whoever calls and however often.

use std::io::{self, Read};
use std::thread;

use crate::common::*;

#[test]
fn the_pid_file_names_a_wrapper_in_a_session_of_its_own() {
    isolate!();
    let (wrapper, app) = start("", "");
    assert_eq!(files::read("app.pid"), format!("{wrapper}\n"));
    assert_eq!(procfs::parent(app.pid()), Some(wrapper));
    assert_ne!(procfs::session(wrapper), procfs::session(1));
    assert_eq!(procfs::working_directory(app.pid()), sandbox::root());
    assert_eq!(procfs::signals(app.pid(), "SigBlk"), [""; 0]);
}

#[test]
fn output_and_reports_are_appended_to_the_log() {
    isolate!();
    files::write("app.log", "earlier\n");
    let script = "echo out; echo err >&2; exec puppet app obey";
    let finished = run(&format!("lameduck start {FILES} sh -c '{script}'")).exits(0);
    assert_eq!(finished.stdout, "");
    Puppet::ready("app");
    run("lameduck stop --pidfile app.pid").exits(0);
    let log = files::read("app.log");
    assert!(log.starts_with("earlier\n") && log.contains("stopped"), "{log}");
    // The wrapper's first line races with the service's.
    assert!(log.contains("\nout\n") && log.contains("\nerr\n"), "{log}");
}

#[test]
fn none_of_the_callers_descriptors_is_held() {
    isolate!();
    let (mut reader, writer) = io::pipe().unwrap();
    files::write("input", "");
    let line = format!("lameduck start {FILES} puppet app <input 2>&1 3>&1 9>&1");
    let start = Process::start(&line, |command| {
        command.stdout(writer);
    });
    let reading = thread::spawn(move || reader.read_to_end(&mut Vec::new()));
    start.wait().exits(0);
    await_that("the end of the pipe", || reading.is_finished());
    let input = sandbox::root().join("input");
    for pid in [pid_in_file(), Puppet::ready("app").pid()] {
        assert!(!procfs::open_files(pid).contains(&input));
    }
}

#[test]
fn the_service_outlives_the_terminal_that_started_it() {
    isolate!();
    let terminal = Terminal::spawn(&format!("lameduck start {FILES} puppet app"));
    assert!(terminal.wait().success());
    Puppet::ready("app").gets_only(&[]);
}

#[test]
fn it_works_when_called_in_a_strange_state() {
    isolate!();
    let state = "env --block-signal --ignore-signal=CHLD,TERM";
    run(&format!("{state} lameduck start {FILES} puppet app obey <&- >&- 2>&-")).exits(0);
    let app = Puppet::ready("app");
    assert_eq!(procfs::parent(app.pid()), Some(pid_in_file()));
    run(&format!("{state} lameduck stop --pre-stop true --pidfile app.pid")).exits(0);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn starting_what_already_runs_is_success_and_starts_nothing() {
    isolate!();
    let (wrapper, _) = start("", "");
    run(&format!("lameduck start {FILES} touch started")).exits(0).says("already");
    assert!(pid_in_file() == wrapper && !files::exists("started"));
}

#[test]
fn a_service_that_another_tool_started_counts_as_running() {
    isolate!();
    let app = unwrapped("");
    write_pid_file(app.pid());
    run(&format!("lameduck start {FILES} touch started")).exits(0).says("already");
    assert!(pid_in_file() == app.pid() && !files::exists("started"));
}

#[test]
fn racing_starts_give_one_service() {
    isolate!();
    for round in 0..4 {
        journal::clear();
        if round % 2 == 1 {
            write_pid_file(UNUSED_PID);
        }
        let line = format!("lameduck start {FILES} puppet app obey");
        for start in [(); 12].map(|()| spawn(&line)) {
            start.wait().exits(0);
        }
        let app = Puppet::ready("app");
        assert_eq!(procfs::named("puppet"), [app.pid()]);
        assert_eq!(procfs::parent(app.pid()), Some(pid_in_file()));
        run("lameduck stop --pidfile app.pid").exits(0);
    }
}

#[test]
fn a_status_that_is_looking_does_not_make_start_think_that_it_runs() {
    isolate!();
    spawn("sh -c 'for i in $(seq 3000); do lameduck status --pidfile app.pid; done'");
    for _ in 0..5 {
        start("", "obey");
        run("lameduck stop --pidfile app.pid").exits(0);
    }
}

#[test]
fn a_daemon_that_forks_is_followed() {
    isolate!();
    run(&format!("lameduck start {FILES} setsid --fork puppet daemon obey")).exits(0);
    let daemon = Puppet::ready("daemon");
    run("lameduck status --pidfile app.pid").exits(0);
    daemon.has_got(&[]);
    run("lameduck stop --pidfile app.pid").exits(0);
    assert_eq!(daemon.signals(), ["TERM"]);
}

#[test]
fn a_command_that_cannot_run_fails_with_the_cause() {
    isolate!();
    files::script("windows.sh", "#!/bin/sh\r\n");
    for (command, cause) in [("no-such-command", "not found"), ("./windows.sh", "CRLF")] {
        run(&format!("lameduck start {FILES} {command}")).exits(1).says(cause);
        run("lameduck status --pidfile app.pid").exits(3);
    }
}

#[test]
fn a_service_that_outlived_its_wrapper_still_counts_as_running() {
    isolate!();
    let (wrapper, app) = start("", "");
    signal::send(wrapper, "KILL");
    app.await_signal("TERM");
    procfs::await_gone(wrapper);
    run("lameduck status --pidfile app.pid").exits(0).prints(&app.pid().to_string());
    run(&format!("lameduck start {FILES} touch started")).exits(0);
    assert!(!files::exists("started"));
    run("lameduck stop -t 100ms --pidfile app.pid").exits(0);
    assert!(!app.is_alive() && !files::exists("app.pid"));
}

#[test]
fn a_followed_daemon_that_outlived_its_wrapper_still_counts_as_running() {
    isolate!();
    let (wrapper, app) = start("", "");
    let daemon = app.child("daemon setsid obey");
    app.exit(0);
    await_that("the reaping", || procfs::state(app.pid()).is_none());
    pause();
    signal::send(wrapper, "KILL");
    procfs::await_gone(wrapper);
    run("lameduck status --pidfile app.pid").exits(0);
    run("lameduck stop --pidfile app.pid").exits(0);
    assert!(!daemon.is_alive());
}

#[test]
fn a_killed_wrapper_gives_its_service_one_stop_signal() {
    isolate!();
    let (wrapper, app) = start("-v --post-start true", "");
    signal::send(wrapper, "KILL");
    procfs::await_gone(wrapper);
    app.gets_only(&["TERM"]);
}
