//! Pid files that another tool or a person wrote.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::common::*;

fn stop_by_file() -> Finished {
    run("lameduck stop --pidfile app.pid")
}

fn set_modified(time: SystemTime) {
    File::open("app.pid").unwrap().set_modified(time).unwrap();
}

#[test]
fn the_first_line_is_the_pid_however_it_is_padded_or_ended() {
    isolate!();
    let forms = [
        "PID\n",
        "PID",
        "PID\r\n",
        "PID\r",
        "PID\0",
        "PID\n\0\0\0\0",
        "       PID\n",
        "\tPID \t\n\n",
        "0000PID\n",
        "\u{feff}PID\r\n",
        "PID\n/var/lib/postgresql/15/main\n1700000000\n5432\n",
    ];
    for form in forms {
        let app = unwrapped("obey");
        files::write("app.pid", form.replace("PID", &app.pid().to_string()));
        stop_by_file().exits(0);
        assert_eq!(app.signals(), ["TERM"], "{form:?}");
    }
}

#[test]
fn garbage_is_an_error_that_names_the_file_and_touches_nothing() {
    isolate!();
    let app = unwrapped("");
    let forms = [
        "",
        "\n",
        "none\n",
        "PIDx\n",
        "PID PID x\n",
        "PID.0\n",
        "pid=PID\n",
        "-PID\n",
        "-1\n",
        "0\n",
        "99999999999999999999\n",
        "\x7fELF\x1b[2J",
    ];
    let wrapping = ((1 << 32) + i64::from(app.pid())).to_string();
    for form in forms.into_iter().chain([&*wrapping]) {
        let content = form.replace("PID", &app.pid().to_string());
        files::write("app.pid", &content);
        stop_by_file().exits(1).says("app.pid").omits("\x1b");
        assert_eq!(files::read("app.pid"), content);
    }
    app.has_got(&[]);
}

#[test]
fn a_huge_file_is_refused_without_being_read() {
    isolate!();
    File::create("app.pid").unwrap().set_len(1 << 36).unwrap();
    let finished = stop_by_file().exits(1).says("app.pid");
    assert!(finished.stderr.len() < 500 && files::exists("app.pid"));
}

#[test]
fn what_is_not_a_regular_file_is_refused_without_blocking() {
    isolate!();
    for (name, maker) in [("fifo", "mkfifo"), ("folder", "mkdir"), ("zeroes", "ln -s /dev/zero")] {
        run(&format!("{maker} {name}")).exits(0);
        run(&format!("lameduck stop --pidfile {name}")).exits(1).says(name);
        run(&format!("lameduck status --pidfile {name}")).exits(4);
        assert!(files::exists(name));
    }
}

#[test]
fn a_missing_file_means_already_stopped() {
    isolate!();
    stop_by_file().exits(0).says("app.pid");
    run("lameduck stop --pidfile no/such/app.pid").exits(0);
}

#[test]
fn a_world_writable_file_is_refused() {
    isolate!();
    let app = unwrapped("");
    write_pid_file(app.pid());
    files::chmod("app.pid", 0o666);
    let finished = stop_by_file().says("app.pid").says("writable");
    assert!(!finished.status.success() && files::exists("app.pid"));
    app.has_got(&[]);
}

#[test]
fn the_file_is_removed_only_after_the_exit() {
    isolate!();
    let app = unwrapped("");
    write_pid_file(app.pid());
    let stop = spawn("lameduck stop --pidfile app.pid");
    app.await_signal("TERM");
    assert!(files::exists("app.pid"));
    app.exit(0);
    stop.wait().exits(0);
    assert!(!files::exists("app.pid"));
}

#[test]
fn the_file_is_removed_after_a_kill_and_kept_without_one() {
    isolate!();
    write_pid_file(unwrapped("").pid());
    run("lameduck stop --pidfile app.pid -t 50ms --no-kill").exits(1);
    assert!(files::exists("app.pid"));
    run("lameduck stop --pidfile app.pid -t 50ms").exits(0);
    assert!(!files::exists("app.pid"));
}

#[test]
fn a_service_may_remove_its_own_file_while_it_drains() {
    isolate!();
    let app = unwrapped("");
    write_pid_file(app.pid());
    let stop = spawn("lameduck stop --pidfile app.pid");
    app.await_signal("TERM");
    std::fs::remove_file("app.pid").unwrap();
    pause();
    assert!(stop.is_running());
    app.exit(0);
    stop.wait().exits(0).omits("warning");
}

#[test]
fn a_file_that_a_successor_has_written_is_kept() {
    isolate!();
    let app = unwrapped("");
    write_pid_file(app.pid());
    let stop = spawn("lameduck stop --pidfile app.pid");
    app.await_signal("TERM");
    let successor = Puppet::start("successor");
    write_pid_file(successor.pid());
    app.exit(0);
    stop.wait().exits(0);
    assert_eq!(pid_in_file(), successor.pid());
    successor.has_got(&[]);
}

#[test]
fn a_stale_file_is_removed_if_it_holds_nothing_but_the_pid() {
    isolate!();
    write_pid_file(UNUSED_PID);
    stop_by_file().exits(0).says("stale");
    assert!(!files::exists("app.pid"));

    files::write("app.pid", format!("{UNUSED_PID}\nsomebody's data\n"));
    stop_by_file().exits(0).says("stale");
    assert!(files::exists("app.pid"));
}

#[test]
fn a_file_that_names_a_thread_is_stale() {
    isolate!();
    let app = unwrapped("thread=worker");
    write_pid_file(procfs::threads(app.pid())[1]);
    stop_by_file().exits(0).says("stale");
    app.has_got(&[]);
}

#[test]
fn a_file_from_before_this_boot_is_stale() {
    isolate!();
    let app = unwrapped("");
    write_pid_file(app.pid());
    set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000));
    stop_by_file().exits(0).says("stale").says("boot");
    app.has_got(&[]);
}

#[test]
fn a_process_that_is_seconds_newer_than_the_file_is_ambiguous() {
    isolate!();
    let app = unwrapped("name=newcomer");
    write_pid_file(app.pid());
    set_modified(SystemTime::now() - Duration::from_secs(15));
    stop_by_file().exits(1).says("newcomer").says("app.pid");
    run("lameduck status --pidfile app.pid").exits(4);
    for command in ["start", "restart"] {
        run(&format!("lameduck {command} {FILES} touch started")).exits(1);
    }
    assert!(!files::exists("started"));
    assert_eq!(pid_in_file(), app.pid());
    app.has_got(&[]);
}

#[test]
fn a_file_system_that_rounds_to_seconds_causes_no_doubt() {
    isolate!();
    let app = unwrapped("obey");
    write_pid_file(app.pid());
    set_modified(SystemTime::now() - ms(999));
    stop_by_file().exits(0);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn the_name_of_the_file_need_not_be_utf_8() {
    isolate!();
    let app = unwrapped("obey");
    write_pid_file(app.pid());
    let name = r#""$(printf 'caf\351 1.pid')""#;
    run(&format!("mv app.pid {name}")).exits(0);
    run(&format!("lameduck stop --pidfile {name}")).exits(0);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_file_that_names_pid_1_is_refused() {
    isolate!();
    write_pid_file(1);
    stop_by_file().exits(1).says("PID 1");
    assert!(files::exists("app.pid"));
}
