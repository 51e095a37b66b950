//! `--follow`: services that fork and let their main process exit.

use crate::common::*;

/// A wrapper whose main process has exited with 0 and left a daemon.
fn forked(options: &str) -> (Process, Puppet) {
    let (wrapper, app) = wrap(&format!("--follow {options}"), "");
    let daemon = app.child("daemon setsid");
    app.exit(0);
    await_that("the reaping", || procfs::state(app.pid()).is_none());
    (wrapper, daemon)
}

#[test]
fn the_wrapper_stays_until_the_last_process_is_gone() {
    isolate!();
    let (wrapper, daemon) = forked("--grace 50ms");
    daemon.gets_only(&[]);
    assert!(wrapper.is_running());
    daemon.exit(0);
    wrapper.wait().exits(0).says_nothing();
}

#[test]
fn signals_go_to_the_topmost_survivors() {
    isolate!();
    let (wrapper, daemon) = forked("");
    let worker = daemon.child("worker obey");
    wrapper.signal("HUP");
    daemon.await_signal("HUP");
    wrapper.signal("TERM");
    daemon.await_signal("TERM");
    worker.gets_only(&[]);
    daemon.exit(0);
    wrapper.wait().exits(0);
    assert_eq!(worker.signals(), ["TERM"]);
}

#[test]
fn a_followed_daemon_is_killed_past_the_grace() {
    isolate!();
    let (wrapper, daemon) = forked("--grace 300ms");
    takes(ms(300), || terminate(&wrapper)).exits(KILLED);
    assert!(!daemon.is_alive());
}

#[test]
fn a_daemon_that_replaces_itself_is_followed_again() {
    isolate!();
    let (wrapper, old) = forked("");
    let new = old.child("new obey");
    old.exit(0);
    old.await_gone();
    new.gets_only(&[]);
    terminate(&wrapper).exits(0);
    assert_eq!(new.signals(), ["TERM"]);
}

#[test]
fn a_followed_daemon_gets_hooks_and_the_drain() {
    isolate!();
    let (wrapper, daemon) = forked("-t 1h --drain --pre-stop 'echo hook ran >> journal'");
    daemon.tell(&format!("serve={ADDRESS}"));
    let client = Client::connect(ADDRESS);
    wrapper.signal("TERM");
    journal::await_entry("hook ran");
    daemon.gets_only(&[]);
    drop(client);
    daemon.await_signal("TERM");
}

#[test]
fn a_main_process_that_fails_is_not_followed() {
    isolate!();
    let (wrapper, app) = wrap("--follow", "");
    let daemon = app.child("daemon obey");
    app.exit(1);
    wrapper.wait().exits(1);
    assert_eq!(daemon.signals(), ["TERM"]);
}
