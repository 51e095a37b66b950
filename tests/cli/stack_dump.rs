//! The signal for stack traces that goes out just before the kill.

use std::time::Instant;

use crate::common::*;

#[test]
fn a_jvm_gets_quit_shortly_before_the_kill() {
    isolate!();
    let (wrapper, app) = wrap("--grace 1500ms", JVM);
    let request = Instant::now();
    wrapper.signal("TERM");
    app.await_signal("QUIT");
    assert!(request.elapsed() >= ms(1000), "a dump can freeze a JVM");
    wrapper.wait().exits(KILLED);
    assert!(request.elapsed() >= ms(1500));
    assert_eq!(app.signals(), ["TERM", "QUIT"]);
}

#[test]
fn a_jvm_that_stops_inside_the_grace_gets_none() {
    isolate!();
    let (wrapper, app) = wrap("", &format!("{JVM} obey"));
    terminate(&wrapper).exits(0);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn only_the_jvm_in_a_tree_gets_it() {
    isolate!();
    let (wrapper, app) = wrap("--grace 800ms", "");
    let jvm = app.child(&format!("jvm {JVM}"));
    let half = app.child("half 'parked-thread=VM Thread'");
    wrapper.signal("TERM");
    jvm.await_signal("QUIT");
    wrapper.wait().exits(KILLED);
    assert_eq!(app.signals(), ["TERM"]);
    assert_eq!(half.signals(), [""; 0]);
}

#[test]
fn a_jvm_that_does_not_catch_quit_is_not_ended_by_it() {
    isolate!();
    let (wrapper, _) = wrap("--grace 500ms", &format!("{JVM} default=QUIT"));
    takes(ms(500), || terminate(&wrapper)).exits(KILLED);
}

#[test]
fn another_signal_can_be_chosen_for_any_service() {
    isolate!();
    let (wrapper, app) = wrap("--grace 800ms --dump-signal USR1", "");
    terminate(&wrapper).exits(KILLED);
    assert_eq!(app.signals(), ["TERM", "USR1"]);
}

#[test]
fn none_turns_it_off_for_a_jvm() {
    isolate!();
    let (wrapper, app) = wrap("--grace 500ms --dump-signal none", JVM);
    terminate(&wrapper).exits(KILLED);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn stop_sends_it_too() {
    isolate!();
    let app = unwrapped(JVM);
    stop("--grace 800ms", app.pid()).wait().exits(0);
    assert_eq!(app.signals(), ["TERM", "QUIT"]);
}

#[test]
fn a_service_that_the_dump_signal_ends_did_not_stop_gracefully() {
    isolate!();
    // Go prints its stacks on QUIT, and exits.
    let options =
        "-t 600ms --dump-signal QUIT --post-stop 'echo outcome $LAMEDUCK_OUTCOME >> journal'";
    let (wrapper, _) = wrap(options, "on=QUIT:exit=2");
    terminate(&wrapper);
    assert_eq!(journal::entries("outcome"), ["killed"]);

    let app = unwrapped("on=QUIT:exit=2");
    stop("--strict -t 600ms --dump-signal QUIT", app.pid()).wait().exits(KILLED);
}
