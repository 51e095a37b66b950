//! A hook that fails, hangs or forks never costs the service its stop signal or its deadline.

use crate::common::*;

const FAILING: [&str; 6] = [
    "exit 3",
    "kill -KILL $$",
    r#"["no-such-program"]"#,
    "http://127.0.0.1:8001/refused",
    "http://127.0.0.1:8500/",
    "http://127.0.0.1:8002/garbage",
];
const HANGING: [&str; 3] =
    ["trap \"\" TERM; sleep 600 & sleep 600", "kill -STOP $$", "http://127.0.0.1:8003/silent"];

fn bad_servers() -> [Server; 3] {
    [
        Server::with_status("127.0.0.1:8500", 500),
        Server::with_reply("127.0.0.1:8002", "SSH-2.0-OpenSSH\r\n\r\n"),
        Server::with_reply("127.0.0.1:8003", ""),
    ]
}

#[test]
fn in_a_wrapper_a_failure_is_a_warning_and_the_shutdown_goes_on() {
    isolate!();
    let _servers = bad_servers();
    for hook in FAILING {
        let options = format!("-t 1h --pre-stop '{hook}' --pre-stop 'echo next >> journal'");
        let (wrapper, _) = wrap(&options, "obey");
        terminate(&wrapper).exits(0).says("warning").says("pre-stop");
        journal::assert_order(&["next", "app got TERM"]);
    }
}

#[test]
fn in_stop_a_failed_pre_stop_leaves_the_service_untouched() {
    isolate!();
    let _servers = bad_servers();
    let app = unwrapped("");
    write_pid_file(app.pid());
    for hook in FAILING.into_iter().chain(HANGING) {
        let options = format!("--hook-timeout 100ms --pre-stop '{hook}' --pre-stop 'touch next'");
        let finished = run(&format!("lameduck stop {options} --pidfile app.pid"));
        finished.exits(1).says("pre-stop");
    }
    app.has_got(&[]);
    assert!(files::exists("app.pid") && !files::exists("next"));
}

#[test]
fn in_stop_a_pre_stop_that_the_reserve_cuts_short_has_failed_too() {
    isolate!();
    let app = unwrapped("");
    let options = "-t 60200ms --reserve 1m --pre-stop 'sleep 600'";
    stop(options, app.pid()).wait().exits(1);
    app.has_got(&[]);
}

#[test]
fn a_failed_pre_stop_of_stop_does_not_reach_the_wrapper() {
    isolate!();
    let (_, app) = start("", "");
    run("lameduck stop --pre-stop false --pidfile app.pid").exits(1);
    app.gets_only(&[]);
}

#[test]
fn a_hook_that_hangs_is_ended_at_its_timeout_with_its_children() {
    isolate!();
    let _servers = bad_servers();
    for hook in HANGING {
        let (wrapper, _) = wrap(&format!("-t 1h --hook-timeout 200ms --pre-stop '{hook}'"), "obey");
        takes(ms(200), || terminate(&wrapper)).exits(0).says("warning");
        await_that("the end of the hook", || {
            procfs::named("sleep").is_empty() && procfs::named("sh").is_empty()
        });
    }
}

#[test]
fn hooks_are_cut_short_to_leave_the_service_its_reserve() {
    isolate!();
    let _servers = bad_servers();
    for hook in HANGING {
        let hooks = format!("--hook-timeout 1h --pre-stop '{hook}' --pre-stop 'sleep 600'");
        let (wrapper, _) = wrap(&format!("-t 70200ms --reserve 70s {hooks}"), "obey");
        takes(ms(200), || terminate(&wrapper)).exits(0).says("pre-stop");
    }
}

#[test]
fn the_reserve_is_a_third_of_the_grace_and_no_hook_moves_the_deadline() {
    isolate!();
    let (wrapper, app) = wrap("-t 1500ms --hook-timeout 1h --pre-stop 'sleep 600'", "");
    let finished = takes(ms(1500), || {
        takes(ms(1000), || {
            wrapper.signal("TERM");
            app.await_signal("TERM");
        });
        wrapper.wait()
    });
    finished.exits(KILLED);
}

#[test]
fn a_slow_hook_shortens_the_delay_and_not_the_reserve() {
    isolate!();
    let options = "-t 1200ms --reserve 550ms --delay 650ms --pre-stop 'sleep 0.6'";
    let (wrapper, app) = wrap(options, "");
    terminate(&wrapper).exits(KILLED);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_hook_that_forks_is_over_when_it_exits() {
    isolate!();
    let (wrapper, _) = wrap("-t 1h --hook-timeout 1h --pre-stop 'sleep 600 &'", "obey");
    terminate(&wrapper).exits(0).omits("warning");
}

#[test]
fn a_service_that_exits_during_a_hook_ends_the_shutdown() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --hook-timeout 1h --pre-stop 'puppet hook'", "");
    wrapper.signal("TERM");
    Puppet::ready("hook");
    app.exit(4);
    wrapper.wait().exits(4);
}

#[test]
fn post_stop_and_post_start_cannot_change_the_exit_code() {
    isolate!();
    let hooks = "--hook-timeout 200ms --post-stop 'exit 9' --post-stop 'sleep 600'";
    let (wrapper, app) = wrap(&format!("--post-start false {hooks}"), "");
    wrapper.await_saying("post-start");
    app.exit(3);
    wrapper.wait().exits(3).says("post-stop");
}

#[test]
fn interrupting_stop_during_a_hook_sends_no_signal() {
    isolate!();
    let app = unwrapped("");
    let stop = stop("--pre-stop 'puppet hook'", app.pid());
    let hook = Puppet::ready("hook");
    stop.signal("INT");
    stop.wait().dies_of("INT");
    hook.await_gone();
    app.has_got(&[]);
}
