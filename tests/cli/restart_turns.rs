//! A `restart` that is interrupted, or that meets another command.

use std::io::{self, Read};
use std::thread;

use crate::common::*;

fn restart_line(command: &str) -> String {
    format!("lameduck restart {FILES} -- {command}")
}

#[test]
fn a_restart_finishes_whatever_happens_to_its_caller() {
    isolate!();
    for interrupt in ["HUP", "INT", "TERM", "KILL"] {
        let (_, old) = start("", "");
        let restart = spawn(&restart_line("puppet new obey"));
        old.await_signal("TERM");
        restart.signal(interrupt);
        let finished = restart.wait().dies_of(interrupt);
        assert_eq!(finished.stderr.contains("the restart goes on"), interrupt != "KILL");
        old.exit(0);
        let new = Puppet::ready("new");
        run("lameduck stop --pidfile app.pid").exits(0);
        assert!(!new.is_alive());
    }
}

#[test]
fn an_interrupted_restart_lets_go_of_its_callers_output_and_reports_to_the_log() {
    isolate!();
    let (_, old) = start("", "");
    let (mut reader, writer) = io::pipe().unwrap();
    let restart = Process::start(&restart_line("puppet new 2>&1"), |command| {
        command.stdout(writer);
    });
    let reading = thread::spawn(move || reader.read_to_end(&mut Vec::new()));
    old.await_signal("TERM");
    restart.signal("KILL");
    await_that("the end of the pipe", || reading.is_finished());
    old.exit(0);
    await_that("the report", || files::read("app.log").contains("under wrapper"));
}

#[test]
fn a_retry_waits_for_the_interrupted_restart_of_a_start_script() {
    isolate!();
    let (script, old) = launch("sh -c 'echo $$ >app.pid; puppet app; :'");
    let first = spawn(&restart_line("puppet first obey"));
    old.await_signal("TERM");
    script.wait();
    first.signal("INT");
    let retry = spawn(&restart_line("puppet second"));
    retry.await_saying("waiting");
    old.exit(0);
    retry.wait().exits(0);
    assert_eq!(procfs::named("puppet"), [Puppet::ready("second").pid()]);
}

#[test]
fn a_restart_that_is_interrupted_before_its_turn_does_nothing() {
    isolate!();
    let (_, old) = start("", "");
    let first = spawn(&restart_line("puppet first"));
    old.await_signal("TERM");
    let second = spawn(&restart_line("touch started"));
    second.await_saying("waiting");
    second.signal("INT");
    second.wait().dies_of("INT").says("nothing was changed");
    old.exit(0);
    first.wait().exits(0);
    Puppet::ready("first").gets_only(&[]);
    assert!(!files::exists("started"));
}

#[test]
fn of_racing_restarts_each_runs_its_own_command() {
    isolate!();
    start("", "obey");
    let restart = |n| spawn(&restart_line(&format!("sh -c 'touch ran{n}; exec sleep 600'")));
    for restart in [1, 2, 3, 4].map(restart) {
        restart.wait().exits(0);
    }
    await_that("the last command", || procfs::named("sleep") == procfs::children(pid_in_file()));
    assert!((1..=4).all(|n| files::exists(&format!("ran{n}"))));
}

#[test]
fn a_stop_during_a_restart_has_the_last_word() {
    isolate!();
    let (_, old) = start("", "");
    let restart = spawn(&restart_line("sleep 600"));
    old.await_signal("TERM");
    let stop = spawn("lameduck stop --pidfile app.pid");
    stop.await_saying("waiting");
    old.exit(0);
    restart.wait().exits(0);
    stop.wait().exits(0);
    assert_none_named("sleep");
    assert_eq!(run("ls").stdout, "app.log\njournal\n");
}

#[test]
fn the_grace_of_a_stop_bounds_the_restart_that_it_waits_for() {
    isolate!();
    let (_, old) = start("--grace none", "");
    let restart = spawn(&restart_line("sleep 600"));
    old.await_signal("TERM");
    run("lameduck stop --pidfile app.pid --grace 300ms").exits(0);
    restart.wait();
    assert!(!old.is_alive());
    assert_none_named("sleep");
}

#[test]
fn a_start_waits_for_a_stops_hooks_and_a_hook_may_start() {
    isolate!();
    start("", "obey");
    let hook = format!("lameduck start {FILES} puppet first; puppet hook");
    let stop = spawn(&format!("lameduck stop --pidfile app.pid --post-stop '{hook}'"));
    let hook = Puppet::ready("hook");
    let start = spawn(&format!("lameduck start {FILES} touch started"));
    start.await_saying("waiting");
    hook.exit(0);
    stop.wait().exits(0);
    start.wait().exits(0).says("already");
}

#[test]
fn a_second_stop_sends_no_second_signal_to_a_service_with_no_wrapper() {
    isolate!();
    let app = unwrapped("");
    write_pid_file(app.pid());
    let first = spawn("lameduck stop --pidfile app.pid");
    app.await_signal("TERM");
    let second = spawn("lameduck stop --pidfile app.pid");
    second.await_saying("stopping");
    app.gets_only(&["TERM"]);
    assert!(second.is_running());
    app.exit(0);
    first.wait().exits(0);
    second.wait().exits(0);
    assert_eq!(run("ls").stdout, "journal\n");
}
