//! A caller and a wrapper share one shutdown, and the caller sees what the wrapper sees.

use crate::common::*;

/// `stop`, and a `restart` whose new service is of no interest.
fn callers(options: &str) -> [String; 2] {
    [
        format!("lameduck stop {options} --pidfile app.pid"),
        format!("lameduck restart {FILES} {options} sleep 600"),
    ]
}

fn clean_up() {
    run("lameduck stop --pidfile app.pid").exits(0);
}

#[test]
fn a_shorter_grace_cuts_the_wrappers_drain_so_that_the_stop_signal_still_comes() {
    isolate!();
    for caller in callers("--strict -t 1500ms") {
        let (_, app) = start("--drain", &format!("obey serve={ADDRESS}"));
        let _client = Client::connect(ADDRESS);
        takes(ms(1000), || run(&caller)).exits(0).says("drain").says("cut short").omits("killed");
        assert_eq!(app.signals(), ["TERM"]);
        clean_up();
    }
}

#[test]
fn with_the_same_variables_each_step_runs_once() {
    isolate!();
    let with = "env LAMEDUCK_GRACE=3s LAMEDUCK_DELAY=1200ms \
        LAMEDUCK_PRE_STOP='echo hook pre >> journal' LAMEDUCK_POST_STOP='echo hook post >> journal'";
    for caller in callers("--strict") {
        journal::clear();
        run(&format!("{with} lameduck start {FILES} puppet app obey")).exits(0);
        takes(ms(1200), || run(&format!("{with} {caller}"))).exits(0).omits("killed");
        assert_eq!(journal::entries("hook"), ["pre", "post"]);
        journal::assert_order(&["hook pre", "app got TERM", "hook post"]);
        clean_up();
    }
}

#[test]
fn racing_stops_run_a_hook_that_the_wrapper_has_once() {
    isolate!();
    let hook = "--pre-stop 'echo hook ran >> journal; sleep 0.3'";
    start(hook, "obey");
    for stop in [(); 3].map(|()| spawn(&callers(hook)[0])) {
        stop.wait().exits(0);
    }
    assert_eq!(journal::entries("hook").len(), 1);
}

#[test]
fn a_callers_drain_comes_after_the_wrappers_hook() {
    isolate!();
    let (_, app) = start("--pre-stop 'echo hook ran >> journal'", &format!("obey serve={ADDRESS}"));
    let client = Client::connect(ADDRESS);
    let stop = spawn(&callers("--drain")[0]);
    journal::await_entry("hook ran");
    stop.await_saying("draining");
    app.has_got(&[]);
    drop(client);
    stop.wait().exits(0);
}

#[test]
fn a_shared_hook_that_fails_leaves_the_service_running_and_stoppable() {
    isolate!();
    let hook = "--pre-stop 'test -e allowed'";
    let (wrapper, app) = start(hook, "obey");
    for caller in callers(hook) {
        run(&caller).exits(1).says("pre-stop hook failed").says("untouched");
        app.has_got(&[]);
        run("lameduck status --pidfile app.pid").exits(0).omits("stopping");
        assert_eq!(pid_in_file(), wrapper);
    }
    files::write("allowed", "");
    run(&callers(hook)[0]).exits(0).omits("failed");
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn the_caller_hears_the_wrappers_warnings_its_verdict_and_where_a_dump_went() {
    isolate!();
    for caller in callers("") {
        start("-t 1500ms --pre-stop false", &format!("{JVM} thread=exporter"));
        let finished = run(&caller).exits(0).says("warning: pre-stop hook failed");
        let dump = finished.stderr.lines().find(|line| line.contains("stack dump"));
        assert!(dump.is_some_and(|line| line.contains("app.log")), "{finished:?}");
        let verdict = finished.stderr.lines().find(|line| line.contains("killed with SIGKILL"));
        assert!(verdict.is_some_and(|line| line.contains("exporter")), "{finished:?}");
        clean_up();
    }
}

#[test]
fn an_outer_wrappers_shorter_grace_cuts_the_inner_ones_delay() {
    isolate!();
    let (outer, app) = wrap("-t 900ms -- lameduck -t 1h --delay 30m", "obey");
    takes(ms(600), || terminate(&outer)).exits(0).omits("killed");
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_wrapper_that_is_suspended_meanwhile_still_keeps_the_callers_deadline() {
    isolate!();
    let (wrapper, app) = start("-t 1h", "");
    let stop = spawn(&callers("-t 500ms")[0]);
    app.await_signal("TERM");
    signal::send(wrapper, "STOP");
    app.await_gone();
    stop.wait().exits(0).says("killed");
}

#[test]
fn each_start_and_end_is_dated_in_the_log_and_in_status() {
    isolate!();
    let is_dated = |line: &str| {
        line.split([' ', ',', ')'])
            .any(|it| humantime::parse_rfc3339(it.trim_end_matches(':')).is_ok())
    };
    let (wrapper, app) = start("-q", "");
    assert!(is_dated(&run("lameduck status --pidfile app.pid").exits(0).stdout.replace('\n', " ")));
    app.exit(3);
    procfs::await_gone(wrapper);
    let log = files::read("app.log");
    let [started, ended] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
    assert!(
        started.contains("started") && ended.contains("exit 3") && log.lines().all(is_dated),
        "{log}"
    );
    assert!(is_dated(&run("lameduck status --pidfile app.pid").exits(3).stdout));
}

#[test]
fn a_wrapper_behind_a_script_has_its_delay_cut_when_our_reserve_begins() {
    isolate!();
    let script = "sh -c 'lameduck -t 1h --delay 30m -- puppet app obey; true'";
    let (outer, app) = launch(&format!("lameduck -t 3s -- {script}"));
    takes(ms(2000), || terminate(&outer)).omits("killed");
    assert_eq!(app.signals(), ["TERM"]);

    let (bare, app) = launch(script);
    takes(ms(2000), || stop("--strict -t 3s", bare.pid()).wait()).exits(0);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn an_inner_wrappers_post_stop_hook_may_outlast_the_outer_ones_deadline() {
    isolate!();
    let inner = "lameduck -t 1h --post-stop 'sleep 2.5; echo hook done >> journal'";
    let (outer, _app) = wrap(&format!("-t 1s -- {inner}"), "obey");
    terminate(&outer).exits(0);
    assert_eq!(journal::entries("hook"), ["done"]);
}

#[test]
fn a_second_stop_waits_for_the_first_ones_own_hook_and_does_not_repeat_it() {
    isolate!();
    let hook = "--pre-stop 'echo hook began >> journal; until test -e go; do sleep 0.01; done'";
    let (_, app) = start("", "obey");
    let first = spawn(&callers(hook)[0]);
    journal::await_entry("hook began");
    let others = [hook, ""].map(|options| spawn(&callers(options)[0]));
    for stop in &others {
        stop.await_saying("waiting for it");
    }
    app.has_got(&[]);
    files::write("go", "");
    for stop in others.into_iter().chain([first]) {
        stop.wait().exits(0);
    }
    assert_eq!(journal::entries("hook"), ["began"]);
}

#[test]
fn a_server_whose_script_and_wrapper_die_in_the_delay_is_told_at_once() {
    isolate!();
    run(&format!("lameduck start {FILES} -t 1h --delay 30m -- sh -c 'puppet app obey; true'"))
        .exits(0);
    let (wrapper, app) = (pid_in_file(), Puppet::ready("app"));
    let stop = spawn(&callers("")[0]);
    stop.await_saying("delaying");
    signal::send(wrapper, "KILL");
    stop.wait().exits(0).omits("killed");
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_longer_grace_than_the_wrappers_is_not_announced() {
    isolate!();
    start("-t 6s", "obey");
    run(&callers("-t 20s")[0]).exits(0).says("whose deadline applies").omits("SIGKILL in");
}

#[test]
fn a_callers_own_hook_that_stops_the_service_has_asked_it() {
    isolate!();
    let hooks = "--pre-stop 'echo hook began >> journal; sleep 600' \
                 --post-stop 'echo outcome $LAMEDUCK_OUTCOME >> journal'";
    let (_, app) = start("", "");
    let stop = spawn(&callers(hooks)[0]);
    journal::await_entry("hook began");
    app.exit(0);
    stop.wait().exits(0);
    assert_eq!(journal::entries("outcome"), ["graceful"]);
}
