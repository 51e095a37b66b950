//! A crash or a stranger's SIGKILL is never called a graceful stop.

use crate::common::*;

const RECORD: &str = "--post-stop 'echo outcome $LAMEDUCK_OUTCOME $LAMEDUCK_EXIT_CODE >> journal'";
const BEHIND_A_SCRIPT: [&str; 5] = [
    "sh -c 'timeout 1h puppet app; true'",
    "sh -c 'timeout --foreground 1h puppet app; true'",
    "sh -c 'puppet app; true'",
    "sh -c 'trap \"kill \\$p; wait \\$p\" TERM; puppet app & p=$!; wait'",
    "bash -c 'trap : TERM; puppet app; exit 0'",
];

#[test]
fn a_crash_during_the_delay_is_named_by_run_and_by_stop() {
    isolate!();
    let options = format!("-t 1h --delay 1m {RECORD}");
    let (wrapper, app) = wrap(&options, "default=SEGV");
    wrapper.signal("TERM");
    wrapper.await_saying("received");
    app.signal("SEGV");
    wrapper.wait().exits(139).says("crashed with SIGSEGV");
    assert_eq!(journal::entries("outcome"), ["killed 139"]);

    for is_wrapped in [true, false] {
        let app =
            if is_wrapped { start("-t 1h", "default=SEGV").1 } else { unwrapped("default=SEGV") };
        let stop = stop(&format!("--strict {options}"), app.pid());
        stop.await_saying("stopping");
        app.signal("SEGV");
        stop.wait().exits(139).says("crashed with SIGSEGV");
        assert_eq!(journal::entries("outcome"), ["killed 139"]);
    }
}

#[test]
fn an_exit_before_the_stop_signal_is_not_graceful() {
    isolate!();
    let (wrapper, app) = wrap(&format!("-t 1h --delay 1m {RECORD}"), "");
    wrapper.signal("TERM");
    wrapper.await_saying("received");
    app.exit(3);
    wrapper.wait().exits(3).says("before its stop signal");
    assert_eq!(journal::entries("outcome"), ["exited 3"]);
}

#[test]
fn a_followed_daemon_that_crashes_is_the_services_crash() {
    isolate!();
    run(&format!("lameduck start {FILES} {RECORD} -- sh -c 'puppet app default=SEGV &'")).exits(0);
    let wrapper = pid_in_file();
    Puppet::ready("app").signal("SEGV");
    procfs::await_gone(wrapper);
    assert_eq!(journal::entries("outcome"), ["exited 139"]);
    run("lameduck status --pidfile app.pid").exits(3).prints("SIGSEGV");
}

#[test]
fn a_sigkill_for_the_server_behind_a_script_reaches_the_exit_code_and_strict() {
    isolate!();
    for script in BEHIND_A_SCRIPT {
        let (wrapper, app) = launch(&format!("lameduck -t 1h {RECORD} -- {script}"));
        let stop = stop("--strict", wrapper.pid());
        app.await_signal("TERM");
        app.signal("KILL");
        wrapper.wait().exits(KILLED).says("somebody else");
        stop.wait().exits(KILLED).says("somebody else");
        assert_eq!(journal::entries("outcome"), ["killed 137"], "{script}");
    }
}

#[test]
fn a_crash_under_a_wrapper_behind_a_script_is_the_outer_ones_too() {
    isolate!();
    let script = "sh -c 'lameduck -- puppet app default=SEGV; true'";
    let (outer, app) = launch(&format!("lameduck -t 1h {RECORD} -- {script}"));
    outer.signal("TERM");
    app.await_signal("TERM");
    app.signal("SEGV");
    outer.wait().exits(139);
    assert_eq!(journal::entries("outcome"), ["killed 139"]);
}

#[test]
fn a_followed_daemons_own_exit_code_is_kept_in_a_shutdown() {
    isolate!();
    run(&format!("lameduck start {FILES} {RECORD} -- sh -c 'puppet app &'")).exits(0);
    let app = Puppet::ready("app");
    let stop = spawn("lameduck stop --pidfile app.pid");
    app.await_signal("TERM");
    app.exit(3);
    stop.wait().exits(0).says("exit 3");
    assert_eq!(journal::entries("outcome"), ["graceful 3"]);
}

#[test]
fn a_service_that_a_hook_has_ended_was_asked() {
    isolate!();
    let hook = format!("{RECORD} --pre-stop 'echo hook began >> journal; sleep 600'");
    for (wrappers, callers) in [(hook.as_str(), ""), ("", hook.as_str())] {
        let (_, app) = start(wrappers, "");
        let stop = spawn(&format!("lameduck stop {callers} --pidfile app.pid"));
        journal::await_entry("hook began");
        app.exit(0);
        stop.wait().exits(0).omits("before its stop signal");
        assert!(journal::entries("outcome")[0].starts_with("graceful"));
    }
}

#[test]
fn stop_sees_a_strangers_sigkill_with_no_wrapper_to_tell_it() {
    isolate!();
    let app = unwrapped("");
    let stop = stop("--strict", app.pid());
    app.await_signal("TERM");
    app.signal("KILL");
    stop.wait().exits(KILLED).says("somebody else");
}

#[test]
fn nested_wrappers_agree_on_a_strangers_sigkill() {
    isolate!();
    for grace in ["", "-t 1h"] {
        let options = format!(
            "{grace} --format json --summary outer -- lameduck --format json --summary inner"
        );
        let (outer, app) = wrap(&options, "");
        outer.signal("TERM");
        app.await_signal("TERM");
        app.signal("KILL");
        outer.wait().exits(KILLED);
        for summary in ["outer", "inner"].map(files::read) {
            assert!(summary.contains(r#""killed_by":"other""#), "{summary}");
        }
    }
}

#[test]
#[ignore = "needs root"]
fn a_caller_that_cannot_look_into_the_wrapper_does_not_call_a_kill_a_stop() {
    isolate!();
    let (wrapper, _app) = wrap("-t 1s", "");
    let stop = format!("setpriv --bounding-set -sys_ptrace lameduck stop {}", wrapper.pid());
    run(&stop).exits(0).says("verdict cannot be read");
    wrapper.wait().exits(KILLED);
}

#[test]
#[ignore = "needs root"]
fn root_in_a_container_sees_the_crash_of_another_users_process() {
    isolate!();
    let app = spawn("setpriv --reuid 65534 --regid 65534 --clear-groups sleep 60");
    await_that("sleep to run", || procfs::status(app.pid(), "Name").as_deref() == Some("sleep"));
    let caller = "setpriv --bounding-set -sys_ptrace lameduck";
    let stop = spawn(&format!("{caller} stop --strict -t 1h --delay 1m {}", app.pid()));
    stop.await_saying("stopping");
    app.signal("SEGV");
    stop.wait().exits(139).says("crashed with SIGSEGV");
}
