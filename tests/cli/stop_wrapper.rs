//! `stop` on a service that has a wrapper: the wrapper does the work.

use crate::common::*;

const HOOK: &str = "--pre-stop 'echo hook ran >> journal'";

#[test]
fn the_pid_of_the_wrapper_or_of_its_main_process_leads_to_the_wrapper() {
    isolate!();
    for by_main_process in [false, true] {
        let (wrapper, app) = wrap(&format!("-t 1m --signal QUIT {HOOK}"), "on=QUIT:exit=0");
        let target = if by_main_process { app.pid() } else { wrapper.pid() };
        stop("", target).wait().exits(0);
        assert!(!wrapper.is_running());
        assert_eq!(app.await_signal("QUIT"), wrapper.pid());
        journal::assert_order(&["hook ran", "app got QUIT"]);
        assert_eq!(app.signals(), ["QUIT"]);
    }
}

#[test]
fn a_worker_under_a_wrapper_is_stopped_by_itself() {
    isolate!();
    let (_, app) = wrap("", "");
    let worker = app.child("worker obey");
    stop("", worker.pid()).wait().exits(0);
    assert!(!worker.is_alive());
    app.gets_only(&[]);
}

#[test]
fn it_shows_the_progress_of_the_service() {
    isolate!();
    start("--grace 50s", "thread=worker");
    let line = spawn("lameduck stop --pidfile app.pid").await_saying("worker");
    assert!(line.contains(": 4") && line.contains("s left"), "{line}");
}

#[test]
fn it_waits_for_the_post_stop_hook() {
    isolate!();
    start("--post-stop 'puppet hook'", "obey");
    let stop = spawn("lameduck stop --pidfile app.pid");
    let hook = Puppet::ready("hook");
    hook.gets_only(&[]);
    assert!(stop.is_running());
    hook.exit(0);
    stop.wait().exits(0);
}

#[test]
fn the_wrappers_verdict_is_the_verdict_of_stop() {
    isolate!();
    start("--grace 1m", "on=TERM:exit=7");
    run("lameduck stop --strict --pidfile app.pid").exits(0).says("exit 7");
    start("--grace 200ms", "");
    run("lameduck stop --strict --pidfile app.pid").exits(KILLED).says("killed");
    start("--grace 200ms", "");
    run("lameduck stop --pidfile app.pid").exits(0).says("killed");
}

#[test]
fn a_shorter_grace_applies_and_stop_says_so() {
    isolate!();
    let (wrapper, app) = start("--grace 1h", "");
    let finished = takes(ms(400), || run("lameduck stop -t 400ms --pidfile app.pid"));
    finished.exits(0).says("shorten").says("killed");
    assert!(!app.is_alive() && !procfs::is_alive(wrapper));
}

#[test]
fn a_service_that_stop_kills_still_gets_its_post_stop_hook() {
    isolate!();
    start("--grace 1h --post-stop 'echo hook $LAMEDUCK_EXIT_CODE >> journal'", "");
    run("lameduck stop -t 200ms --pidfile app.pid").exits(0);
    assert_eq!(journal::entries("hook"), ["137"]);
}

#[test]
fn a_longer_grace_does_not_apply_and_stop_says_so() {
    isolate!();
    start("--grace 400ms", "");
    let finished = takes(ms(400), || run("lameduck stop -t 1h --pidfile app.pid"));
    finished.exits(0).says("shorten");
}

#[test]
fn a_wrapper_that_does_not_stop_on_term_is_still_asked_to_stop() {
    isolate!();
    let (_, app) = start(&format!("--stop-on HUP {HOOK}"), "on=HUP:exit=0 obey");
    run("lameduck stop --pidfile app.pid").exits(0);
    assert!(journal::has("hook ran") && !app.is_alive());
}

#[test]
fn a_signal_given_to_stop_does_not_bypass_the_wrappers_hooks() {
    isolate!();
    start(HOOK, "obey on=QUIT:exit=0");
    run("lameduck stop -QUIT --pidfile app.pid").exits(0);
    assert!(journal::has("hook ran"));
}

#[test]
fn two_stops_at_once_give_one_shutdown() {
    isolate!();
    let (_, app) = start(HOOK, "");
    let stops = [(); 2].map(|()| spawn("lameduck stop --pidfile app.pid"));
    for stop in &stops {
        stop.await_saying("stopping");
    }
    app.await_signal("TERM");
    app.gets_only(&["TERM"]);
    app.exit(0);
    for stop in &stops {
        stop.wait().exits(0);
    }
    assert_eq!(journal::entries("hook ran").len(), 1);
}

#[test]
fn the_wrapper_finishes_the_shutdown_when_stop_is_interrupted() {
    isolate!();
    let (wrapper, app) = start("", "");
    let stop = spawn("lameduck stop --pidfile app.pid");
    app.await_signal("TERM");
    stop.signal("INT");
    stop.wait();
    app.has_got(&["TERM"]);
    app.exit(0);
    procfs::await_gone(wrapper);
}

#[test]
fn a_suspended_wrapper_is_continued() {
    isolate!();
    let (wrapper, _) = start("", "obey");
    signal::send(wrapper, "STOP");
    procfs::await_state(wrapper, 'T');
    run("lameduck stop --strict --pidfile app.pid").exits(0);
}

#[test]
fn a_wrapper_that_is_pid_1_is_not_signalled() {
    isolate!();
    let wrapper = spawn_as_pid_1(&format!("lameduck -t 1m {HOOK} puppet app"));
    let app = Puppet::ready("app");
    let (outer, inner) = (wrapper.pid(), app.pid());
    spawn(&format!("nsenter --target {outer} --pid --mount lameduck stop {inner}"));
    assert_ne!(app.await_signal("TERM"), 1);
    assert!(!journal::has("hook ran"));
}

#[test]
fn a_wrapper_that_is_an_ancestor_is_not_signalled() {
    isolate!();
    let (wrapper, app) = wrap(&format!("-t 1m {HOOK}"), "'spawn=setsid --fork puppet shell'");
    let shell = Puppet::ready("shell");
    await_that("its adoption", || procfs::parent(shell.pid()) == Some(wrapper.pid()));
    shell.tell(&format!("spawn=lameduck stop {}", app.pid()));
    assert_ne!(app.await_signal("TERM"), wrapper.pid());
    assert!(!journal::has("hook ran"));
}

#[test]
fn a_stranger_named_lameduck_is_still_killed_at_the_deadline() {
    isolate!();
    let app = unwrapped("name=lameduck");
    stop("--grace 200ms", app.pid()).wait().exits(0);
    assert!(!app.is_alive());
}

#[test]
fn no_kill_warns_that_it_does_not_bind_the_wrapper() {
    isolate!();
    start("--grace 100ms", "");
    run("lameduck stop --no-kill --pidfile app.pid").says("warning").says("--no-kill");
}

#[test]
fn only_main_is_refused_since_the_wrapper_would_stop_everything() {
    isolate!();
    let (_, app) = start("", "");
    let finished = run("lameduck stop --only-main --pidfile app.pid").says("--only-main");
    assert!(!finished.status.success());
    app.has_got(&[]);
}

#[test]
fn if_the_wrapper_dies_meanwhile_stop_keeps_its_deadline() {
    isolate!();
    let (wrapper, app) = start("--grace 900ms", "");
    let finished = takes(ms(900), || {
        let stop = spawn("lameduck stop --pidfile app.pid");
        await_record_of_shutdown();
        signal::send(wrapper, "KILL");
        stop.wait()
    });
    finished.exits(0).says("killed");
    assert!(!app.is_alive());
}

#[test]
fn a_wrapped_and_an_unwrapped_target_each_keep_their_own_deadline() {
    isolate!();
    let (wrapper, app) = wrap("--grace 300ms", "");
    let plain = Puppet::start("plain");
    let stop = stop(&format!("--strict {}", plain.pid()), wrapper.pid());
    wrapper.wait().exits(KILLED);
    plain.gets_only(&["TERM"]);
    plain.exit(0);
    stop.wait().exits(KILLED);
    assert!(!app.is_alive());
}

#[test]
fn stop_learns_the_verdict_of_a_wrapper_that_start_did_not_make() {
    isolate!();
    let (wrapper, _) = wrap("", "on=TERM:exit=7");
    stop("", wrapper.pid()).wait().exits(0);
    for _ in 0..5 {
        let (wrapper, _) = wrap("--grace 0", "");
        stop("--strict", wrapper.pid()).wait().exits(KILLED);
    }
}

#[test]
fn stop_learns_the_verdict_of_a_wrapper_that_was_still_starting_its_service() {
    isolate!();
    files::script("app", "#!/bin/sh\nexec sleep 60\n");
    let lease = files::hold_up_opening("app");
    let wrapper = spawn("lameduck --grace 0 --signal WINCH ./app");
    await_that("the fork", || !procfs::children(wrapper.pid()).is_empty());
    let stop = stop("--strict", wrapper.pid());
    stop.await_saying("stopping");
    drop(lease);
    stop.wait().exits(KILLED);
}
