//! Ctrl+C on a service that does not read the terminal.

use crate::common::*;
use crate::support::terminal::{CTRL_C, CTRL_Z};

#[test]
fn ctrl_c_starts_the_countdown_and_the_service_sees_one_int() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -- puppet app");
    terminal.press(CTRL_C);
    terminal.await_text("SIGKILL in 45s");
    app.await_signal("INT");
    app.gets_only(&["INT"]);
    app.exit(0);
    terminal.await_text("stopped");
    assert_eq!(terminal.wait().code(), Some(0));
}

#[test]
fn ctrl_c_kills_past_the_grace() {
    isolate!();
    let (terminal, _) = at_terminal("lameduck --grace 300ms -- puppet app");
    let status = takes(ms(300), || {
        terminal.press(CTRL_C);
        terminal.wait()
    });
    assert_eq!(status.code(), Some(KILLED));
}

#[test]
fn ctrl_c_reaches_a_service_behind_a_script_once() {
    isolate!();
    for shell in ["sh", "bash"] {
        let (terminal, app) = at_terminal(&format!("lameduck -t 1h {shell} -c 'puppet app; true'"));
        terminal.press(CTRL_C);
        app.await_signal("INT");
        app.gets_only(&["INT"]);
        app.exit(0);
        terminal.await_text("stopped");
    }
}

#[test]
fn ctrl_c_goes_to_the_whole_process_group() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -- puppet app");
    let worker = app.child("worker");
    terminal.press(CTRL_C);
    worker.await_signal("INT");
    app.exit(0);
    worker.gets_only(&["INT"]);
}

#[test]
fn ctrl_c_waits_for_the_hooks_like_any_request() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -t 1h --pre-stop 'puppet hook' puppet app");
    terminal.press(CTRL_C);
    let hook = Puppet::ready("hook");
    app.gets_only(&[]);
    hook.exit(0);
    app.await_signal("INT");
}

#[test]
fn another_ctrl_c_a_second_later_kills_and_the_first_says_so() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck --grace 1h -- puppet app");
    terminal.press(CTRL_C);
    terminal.await_text("Ctrl+C");
    terminal.await_text("left");
    pause();
    terminal.press(CTRL_C);
    assert_eq!(terminal.wait().code(), Some(KILLED));
    assert_eq!(app.signals(), ["INT"]);
}

#[test]
fn a_double_tap_of_ctrl_c_kills_nothing() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck --grace 1h -- puppet app");
    terminal.press(CTRL_C);
    app.await_signal("INT");
    terminal.press(CTRL_C);
    app.gets_only(&["INT"]);
}

#[test]
fn the_first_ctrl_c_of_a_shutdown_that_term_began_kills_nothing() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck --grace 1h -- puppet app");
    signal::send(terminal.pid(), "TERM");
    terminal.await_text("left");
    pause();
    terminal.press(CTRL_C);
    app.gets_only(&["TERM"]);
}

#[test]
fn ctrl_z_during_the_countdown_costs_the_service_none_of_its_grace() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -- puppet app catch=TSTP");
    terminal.press(CTRL_C);
    app.await_signal("INT");
    terminal.press(CTRL_Z);
    app.gets_only(&["INT"]);
}
