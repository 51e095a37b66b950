//! `stop` on processes that no lameduck wraps.

use crate::common::*;

#[test]
fn it_sends_term_and_returns_only_when_the_process_is_gone() {
    isolate!();
    let app = unwrapped("");
    let stop = stop("", app.pid());
    assert_eq!(app.await_signal("TERM"), stop.pid());
    app.gets_only(&["TERM"]);
    assert!(stop.is_running());
    app.exit(9);
    let finished = stop.wait().exits(0).says("stopped");
    assert_eq!(finished.stdout, "");
}

#[test]
fn past_the_grace_it_kills_the_tree_and_succeeds() {
    isolate!();
    let app = unwrapped("");
    let child = app.child("child setsid");
    let finished = takes(ms(300), || stop("--grace 300ms", app.pid()).wait());
    finished.exits(0).says("killed");
    assert!(!app.is_alive() && !child.is_alive());
}

#[test]
fn strict_exits_137_only_after_a_kill() {
    isolate!();
    stop("--strict", unwrapped("obey").pid()).wait().exits(0);
    stop("--strict -t 100ms", unwrapped("").pid()).wait().exits(KILLED);
}

#[test]
fn no_kill_fails_at_the_deadline_and_leaves_the_process() {
    isolate!();
    stop("--no-kill", unwrapped("obey").pid()).wait().exits(0);
    let app = unwrapped("");
    let finished = takes(ms(300), || stop("--no-kill -t 300ms", app.pid()).wait());
    finished.exits(1).says("still running");
    app.has_got(&["TERM"]);
}

#[test]
fn a_process_that_is_already_gone_is_success() {
    isolate!();
    stop("", UNUSED_PID).wait().exits(0).says("not running|no process|no such");
}

#[test]
fn a_dead_process_that_nobody_reaps_is_gone() {
    isolate!();
    for prefix in ["", "deny pidfd ENOSYS"] {
        let child = unwrapped("no-reaping").child("child obey");
        let line = format!("{prefix} lameduck stop {}", child.pid());
        run(&line).exits(0).omits("killed");
        assert_eq!(procfs::state(child.pid()), Some('Z'));
        run(&line).exits(0).omits("killed");
    }
}

#[test]
fn a_process_whose_main_thread_has_ended_is_not_gone() {
    isolate!();
    for prefix in ["", "deny pidfd ENOSYS"] {
        let app = unwrapped("end-main-thread");
        procfs::await_state(app.pid(), 'Z');
        let stop = spawn(&format!("{prefix} lameduck stop {}", app.pid()));
        app.await_signal("TERM");
        pause();
        assert!(stop.is_running());
        app.exit(0);
        stop.wait().exits(0);
    }
}

#[test]
fn the_signal_is_given_as_to_kill() {
    isolate!();
    for option in ["-s QUIT", "--signal quit", "-QUIT", "-SIGQUIT", "-3", "-t 9 -3", "-3 -t 9"] {
        let app = unwrapped("on=QUIT:exit=0");
        stop(option, app.pid()).wait().exits(0);
        assert_eq!(app.signals(), ["QUIT"], "{option}");
    }
}

#[test]
fn minus_9_is_told_to_drop_it() {
    isolate!();
    let app = unwrapped("");
    for option in ["-9", "-KILL"] {
        stop(option, app.pid()).wait().exits(2).says("drop");
    }
    stop("-s KILL", app.pid()).wait().exits(2);
    app.has_got(&[]);
}

#[test]
fn a_suspended_process_is_continued() {
    isolate!();
    let app = unwrapped("obey");
    app.signal("STOP");
    procfs::await_state(app.pid(), 'T');
    stop("", app.pid()).wait().exits(0);
    assert_eq!(app.signals()[0], "TERM");
}

#[test]
fn interrupting_it_kills_nothing() {
    isolate!();
    for name in ["INT", "TERM", "HUP"] {
        let app = unwrapped("");
        let stop = stop("", app.pid());
        app.await_signal("TERM");
        stop.signal(name);
        stop.wait().dies_of(name);
        app.has_got(&["TERM"]);
    }
}

#[test]
fn under_nohup_a_hangup_does_not_interrupt_it() {
    isolate!();
    let app = unwrapped("");
    let stop = spawn(&format!("nohup lameduck stop {}", app.pid()));
    app.await_signal("TERM");
    stop.signal("HUP");
    pause();
    app.exit(0);
    stop.wait().exits(0);
}

#[test]
fn no_thread_of_stop_can_take_a_signal_from_its_loop() {
    isolate!();
    let app = unwrapped("");
    // The note about the absent pid starts a thread before the shutdown has begun.
    let stop = spawn(&format!("lameduck stop 30000 {}", app.pid()));
    stop.await_saying("still running");
    let mut workers = procfs::threads(stop.pid());
    workers.retain(|thread| *thread != stop.pid());
    assert!(!workers.is_empty());
    for thread in workers {
        let blocked = procfs::signals(thread, "SigBlk");
        for name in ["INT", "CHLD", "USR1"] {
            assert!(blocked.iter().any(|it| it == name), "{name} is not in {blocked:?}");
        }
    }
    app.exit(0);
    stop.wait().exits(0);
}
