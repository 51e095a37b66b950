//! The files that `start` writes.

use std::os::unix::fs::{MetadataExt, symlink};

use crate::common::*;

fn try_start(options: &str) -> Finished {
    run(&format!("lameduck start {options} -- puppet app obey"))
}

#[test]
fn a_stop_leaves_only_the_log() {
    isolate!();
    start("", "obey");
    assert!(files::exists("app.pid.state"));
    run("lameduck stop --pidfile app.pid").exits(0);
    assert_eq!(run("ls").stdout, "app.log\njournal\n");
}

#[test]
fn nothing_is_written_through_a_planted_symlink() {
    isolate!();
    for name in ["app.pid", "app.pid.state", "app.log", "verdict"] {
        for victim in ["precious", "absent"] {
            run("rm -f app.pid app.pid.state app.log verdict").exits(0);
            files::write("precious", "");
            symlink(victim, name).unwrap();
            let finished = try_start(&format!("{FILES} --summary verdict"));
            assert!(!finished.says(name).says("link").status.success());
            assert!(files::read("precious").is_empty() && !files::exists("absent"));
        }
    }
    assert_none_named("puppet");
}

#[test]
fn nothing_is_written_through_a_symlink_that_is_planted_later() {
    isolate!();
    start("--summary verdict", "obey");
    files::write("precious", "data");
    for name in ["app.pid.state", "app.log", "verdict"] {
        run(&format!("ln -sf precious {name}")).exits(0);
    }
    let wrapper = pid_in_file();
    signal::send(wrapper, "TERM");
    procfs::await_gone(wrapper);
    assert_eq!(files::read("precious"), "data");
}

#[test]
fn a_fifo_as_pid_file_is_refused_without_blocking() {
    isolate!();
    for name in ["app.pid", "app.pid.state"] {
        run(&format!("sh -c 'rm -f app.pid; mkfifo {name}'")).exits(0);
        try_start(FILES).exits(1).says(name);
    }
}

#[test]
fn a_file_that_is_no_pid_file_is_not_overwritten() {
    isolate!();
    files::write("app.pid", "[settings]\nport = 80\n");
    try_start(FILES).exits(1).says("app.pid");
    assert_eq!(files::read("app.pid"), "[settings]\nport = 80\n");
}

#[test]
fn an_empty_or_stale_pid_file_is_free() {
    isolate!();
    for content in [String::new(), format!("   {UNUSED_PID}\r\n")] {
        files::write("app.pid", content);
        let (wrapper, _) = start("", "obey");
        assert_eq!(files::read("app.pid"), format!("{wrapper}\n"));
        run("lameduck stop --pidfile app.pid").exits(0);
    }
}

#[test]
fn a_missing_directory_fails_before_the_command_starts() {
    isolate!();
    try_start("--pidfile no/app.pid --log app.log").exits(1).says("no/app.pid");
    try_start("--pidfile app.pid --log no/app.log").exits(1).says("no/app.log");
    assert!(journal::lines().is_empty() && !files::exists("app.pid"));
}

#[test]
fn the_log_may_be_dev_null() {
    isolate!();
    try_start("--pidfile app.pid --log /dev/null").exits(0);
    Puppet::ready("app");
}

#[test]
fn a_careless_umask_does_not_make_the_files_unsafe() {
    isolate!();
    run(&format!("sh -c 'umask 0; lameduck start {FILES} puppet app obey'")).exits(0);
    for name in ["app.pid", "app.pid.state"] {
        assert_eq!(std::fs::metadata(name).unwrap().mode() & 0o022, 0, "{name}");
    }
    run("lameduck stop --pidfile app.pid").exits(0);
}

#[test]
fn our_own_pid_file_is_good_whatever_the_clock_did() {
    isolate!();
    for time in ["2001-01-01", "15 seconds ago", "next year"] {
        let (_, app) = start("", "obey");
        run(&format!("touch -d '{time}' app.pid app.pid.state")).exits(0);
        run("lameduck status --pidfile app.pid").exits(0);
        run("lameduck stop --pidfile app.pid").exits(0);
        assert_eq!(app.signals(), ["TERM"], "{time}");
    }
}

#[test]
fn a_lost_or_damaged_state_file_does_not_hide_a_running_wrapper() {
    isolate!();
    for damage in ["rm app.pid.state", "echo garbage > app.pid.state"] {
        let (_, app) = start("", "obey");
        run(damage).exits(0);
        run("lameduck stop --pidfile app.pid").exits(0);
        assert_eq!(app.signals(), ["TERM"], "{damage}");
    }
}

#[test]
fn an_old_state_file_does_not_hide_another_tools_service() {
    isolate!();
    let (wrapper, _) = start("", "default=TERM");
    signal::send(wrapper, "KILL");
    procfs::await_gone(wrapper);
    let other = Puppet::start("other obey");
    write_pid_file(other.pid());
    run("lameduck stop --pidfile app.pid").exits(0);
    assert_eq!(other.signals(), ["TERM"]);
}

#[test]
fn the_service_may_write_or_remove_the_pid_file() {
    isolate!();
    for meddling in ["echo $$ > app.pid", "rm app.pid"] {
        let script = format!("{meddling}; exec puppet app obey");
        let (start, app) = launch(&format!("lameduck start {FILES} sh -c '{script}'"));
        start.wait().exits(0);
        let wrapper = procfs::parent(app.pid());
        try_start(FILES).exits(0).says("already");
        run("lameduck stop --pidfile app.pid").exits(0);
        assert_eq!(Some(app.await_signal("TERM")), wrapper);
    }
}
