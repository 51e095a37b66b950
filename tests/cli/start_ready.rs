//! `--ready` and `--post-start`: when `start` returns, and what it says of a failure.

use crate::common::*;

fn begin(options: &str, steps: &str) -> (Process, Puppet) {
    launch(&format!("lameduck start {FILES} {options} -- puppet app {steps}"))
}

#[test]
fn start_returns_when_the_port_accepts() {
    isolate!();
    for (host, address) in [("127.0.0.1", ADDRESS), ("localhost", ADDRESS), ("[::1]", "[::1]:8080")]
    {
        let (start, app) = begin(&format!("--ready tcp://{host}:8080"), "obey");
        pause();
        assert!(start.is_running());
        app.tell(&format!("listen={address}"));
        start.wait().exits(0);
        run("lameduck stop --pidfile app.pid").exits(0);
    }
}

#[test]
fn a_command_is_tried_until_it_passes_and_its_failures_are_no_news() {
    isolate!();
    let check = "echo check ran >> journal; test -e ready";
    let (start, _) = begin(&format!("--ready '{check}'"), "");
    await_that("retries", || journal::entries("check ran").len() >= 3);
    assert!(start.is_running());
    files::write("ready", "");
    start.wait().exits(0).omits("warning|failed");
    assert!(files::read("app.log").lines().all(|line| line.contains("started")));
}

#[test]
fn an_http_check_passes_on_200_and_not_on_503() {
    isolate!();
    let (start, _) =
        begin("--ready http://127.0.0.1:8080/down --ready-timeout 1s", "obey serve=[::]:8080");
    start.wait().exits(1).says("503");
    let (start, _) = begin("--ready http://127.0.0.1:8080/health", "serve=[::]:8080");
    start.wait().exits(0);
    assert!(journal::has("app asked /health"));
}

#[test]
fn a_service_that_dies_first_fails_start_with_the_end_of_the_log() {
    isolate!();
    files::write("app.log", "a line of an earlier run\n");
    let script = "seq 5000; echo address in use >&2; exit 3";
    let finished = run(&format!("lameduck start {FILES} --ready false sh -c '{script}'"));
    let finished = finished.exits(1).says("address in use").says("exit 3");
    assert!(finished.omits("earlier run").stderr.lines().count() < 100);
    assert_none_named("lameduck");
}

#[test]
fn lines_of_an_earlier_run_are_not_shown_as_the_cause() {
    isolate!();
    files::write("app.log", "a line of an earlier run\n");
    let finished = run(&format!("lameduck start {FILES} --ready false false"));
    finished.exits(1).omits("earlier run");
}

#[test]
fn without_a_check_a_service_that_fails_at_once_still_fails_start() {
    isolate!();
    let finished = run(&format!("lameduck start {FILES} sh -c 'echo bad config; exit 3'"));
    finished.exits(1).says("bad config");
}

#[test]
fn a_followed_daemon_that_dies_first_fails_start() {
    isolate!();
    let (start, app) =
        launch(&format!("lameduck start {FILES} --ready false setsid -f puppet app"));
    app.tell("print=out of disk");
    app.exit(1);
    start.wait().exits(1).says("out of disk");
}

#[test]
fn at_the_timeout_the_service_is_shut_down_before_start_fails() {
    isolate!();
    let (start, app) = begin("--ready false --ready-timeout 500ms", "print=loading");
    app.await_signal("TERM");
    assert!(start.is_running());
    app.exit(0);
    start.wait().exits(1).says("ready").says("loading");
    assert_none_named("lameduck");
}

#[test]
fn at_the_timeout_a_hanging_check_and_a_stubborn_service_are_killed() {
    isolate!();
    let options = "--ready 'sleep 600' --ready-timeout 300ms --grace 300ms";
    let (start, app) = takes(ms(600), || {
        let (start, app) = begin(options, "");
        (start.wait(), app)
    });
    start.exits(1);
    assert!(!app.is_alive());
    await_that("the end of the check", || procfs::named("sleep").is_empty());
}

#[test]
fn a_stop_while_starting_fails_start() {
    isolate!();
    let (start, _) = begin("--ready false", "obey");
    run("lameduck stop --pidfile app.pid").exits(0);
    start.wait().exits(1);
}

#[test]
fn interrupting_start_leaves_the_service_running() {
    isolate!();
    let (start, app) = begin("--ready 'test -e ready' --post-start 'echo hook ran >> journal'", "");
    start.signal("INT");
    assert!(!start.wait().status.success());
    files::write("ready", "");
    journal::await_entry("hook ran");
    app.gets_only(&[]);
}

#[test]
fn post_start_runs_once_it_is_ready_and_before_start_returns() {
    isolate!();
    let (start, _) = begin("--ready 'test -e ready' --post-start 'puppet hook'", "");
    pause();
    assert!(!journal::has("hook ready"));
    files::write("ready", "");
    let hook = Puppet::ready("hook");
    pause();
    assert!(start.is_running());
    hook.exit(0);
    start.wait().exits(0);
}

#[test]
fn a_failed_post_start_fails_start_and_leaves_the_service_running() {
    isolate!();
    let (start, app) = begin("--post-start 'exit 3'", "");
    start.wait().exits(1).says("post-start");
    app.gets_only(&[]);
    run("lameduck status --pidfile app.pid").exits(0);
}

#[test]
fn a_malformed_check_is_refused() {
    isolate!();
    for check in ["tcp://", "tcp://127.0.0.1", "tcp://127.0.0.1:99999"] {
        is_refused(&format!("lameduck start {FILES} --ready {check}"), "--ready");
    }
}

#[test]
fn another_processs_listener_is_no_proof() {
    isolate!();
    for (check, port) in [("tcp", 8080), ("http", 8081)] {
        let options = format!("--ready {check}://127.0.0.1:{port} --ready-timeout 2s");
        let (start, _) = begin(&options, &format!("obey serve=[::1]:{port}"));
        Puppet::start(&format!("squatter serve=127.0.0.1:{port}"));
        start.wait().exits(1);
        let (start, _) = begin(&options.replace("2s", "1s"), "obey");
        start.wait().exits(1).says("another process");
        assert!(!journal::has("squatter asked"));
    }
}

#[test]
fn a_second_start_returns_only_when_the_first_ones_service_is_ready() {
    isolate!();
    let (first, _) = begin("--ready 'test -e ready'", "");
    let second = spawn(&format!("lameduck start {FILES} touch started"));
    pause();
    assert!(second.is_running());
    files::write("ready", "");
    first.wait().exits(0);
    second.wait().exits(0).says("already");
}

#[test]
fn a_start_during_a_shutdown_waits_and_then_starts() {
    isolate!();
    let (wrapper, old) = start("", "");
    signal::send(wrapper, "TERM");
    await_record_of_shutdown();
    let start = spawn(&format!("lameduck start {FILES} puppet new"));
    pause();
    old.exit(0);
    start.wait().exits(0);
    Puppet::ready("new");
    journal::assert_order(&["app exits", "new ready"]);
}
