//! Signals that are no request, and the options that tini and dumb-init have for them.

use crate::common::*;

#[test]
fn every_other_signal_that_can_be_caught_is_relayed() {
    isolate!();
    let (wrapper, app) = wrap("", "catch=TSTP catch=TTIN catch=TTOU");
    let names = signal::catchable().map(signal::name);
    let names: Vec<_> = names.filter(|it| !["TERM", "INT", "CHLD"].contains(&&**it)).collect();
    for name in &names {
        wrapper.signal(name);
        assert_eq!(app.await_signal(name), wrapper.pid(), "{name}");
    }
    assert_eq!(app.signals(), names);
    app.exit(0);
    wrapper.wait().exits(0).says_nothing();
}

#[test]
fn real_time_signals_keep_their_count() {
    isolate!();
    let (wrapper, app) = wrap("", "");
    for _ in 0..50 {
        wrapper.signal("RTMIN+2");
    }
    await_that("all of them", || app.signals().len() >= 50);
    app.has_got(&["RTMIN+2"; 50]);
}

#[test]
fn a_relayed_signal_goes_to_the_main_process_alone() {
    isolate!();
    let (wrapper, app) = wrap("", "");
    let worker = app.child("worker");
    wrapper.signal("HUP");
    app.await_signal("HUP");
    worker.gets_only(&[]);
}

#[test]
fn with_g_a_relayed_signal_goes_to_the_workers_too() {
    isolate!();
    let (wrapper, app) = wrap("-g", "");
    let worker = app.child("worker");
    wrapper.signal("HUP");
    worker.await_signal("HUP");
    app.await_signal("HUP");
    app.gets_only(&["HUP"]);
}

#[test]
fn a_signal_to_the_callers_group_reaches_the_service_once() {
    isolate!();
    let (wrapper, app) = wrap("", "");
    signal::send(-wrapper.pid(), "RTMIN+1");
    app.await_signal("RTMIN+1");
    app.gets_only(&["RTMIN+1"]);
}

#[test]
fn rewrite_changes_or_drops_a_signal_and_does_not_chain() {
    isolate!();
    let (wrapper, app) = wrap("-r 1:10 --rewrite USR1:USR2 -r 28:0", "");
    wrapper.signal("HUP");
    app.await_signal("USR1");
    for name in ["USR1", "WINCH", "RTMIN+1"] {
        wrapper.signal(name);
    }
    app.await_signal("RTMIN+1");
    app.has_got(&["USR1", "USR2", "RTMIN+1"]);
}

#[test]
fn a_rewritten_request_is_still_a_request() {
    isolate!();
    let (wrapper, app) = wrap("--rewrite 15:3 --grace 400ms", "");
    terminate(&wrapper).exits(KILLED);
    assert_eq!(app.signals(), ["QUIT"]);
}

#[test]
fn a_dropped_request_starts_nothing() {
    isolate!();
    let (wrapper, app) = wrap("--rewrite 15:0 --grace 50ms", "");
    wrapper.signal("TERM");
    app.gets_only(&[]);
}

#[test]
fn s_and_c_are_accepted_and_change_nothing() {
    isolate!();
    let (wrapper, app) = wrap("-s -c", "");
    let worker = app.child("worker");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    worker.gets_only(&[]);
}

#[test]
fn p_names_the_signal_that_the_death_of_the_caller_sends() {
    isolate!();
    let caller = Puppet::start("caller 'spawn=lameduck -p SIGUSR1 -- puppet app'");
    let app = Puppet::ready("app");
    caller.exit(0);
    app.await_signal("USR1");
}

#[test]
fn w_warns_of_each_orphan_that_is_reaped() {
    isolate!();
    let (wrapper, app) = wrap("-w", "");
    let parent = app.child("parent");
    let orphan = parent.child("orphan");
    parent.exit(0);
    parent.await_gone();
    orphan.exit(0);
    let warning = wrapper.await_saying("reaped");
    assert!(warning.contains(&orphan.pid().to_string()), "{warning}");
}
