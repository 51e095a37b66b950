//! When hooks run, and what they run in.

use crate::common::*;

const RECORD_OUTCOME: &str =
    "--post-stop 'echo outcome $LAMEDUCK_OUTCOME $LAMEDUCK_EXIT_CODE >> journal'";

#[test]
fn hooks_run_one_after_another_round_the_stop_signal() {
    isolate!();
    let options = "-t 1m --pre-stop 'puppet first' --pre-stop 'echo second >> journal' \
        --post-stop 'sleep 0.05; echo third >> journal' --post-stop 'echo fourth >> journal'";
    let (wrapper, app) = wrap(options, "obey");
    wrapper.signal("TERM");
    let first = Puppet::ready("first");
    app.gets_only(&[]);
    first.exit(0);
    wrapper.wait().exits(0);
    journal::assert_order(&[
        "first exits",
        "second",
        "app got TERM",
        "app exits",
        "third",
        "fourth",
    ]);
}

#[test]
fn the_delay_begins_after_the_hooks() {
    isolate!();
    let (wrapper, app) = wrap("-t 1m --delay 300ms --pre-stop 'puppet hook'", "");
    wrapper.signal("TERM");
    let hook = Puppet::ready("hook");
    pause();
    takes(ms(300), || {
        hook.exit(0);
        app.await_signal("TERM");
    });
}

#[test]
fn a_json_array_is_run_without_a_shell() {
    isolate!();
    run(r#"lameduck --post-stop '["touch", "a b", "$HOME", "c;d"]' true"#).exits(0);
    assert!(["a b", "$HOME", "c;d"].into_iter().all(files::exists));
}

#[test]
fn a_line_that_only_looks_like_an_array_or_a_url_is_for_the_shell() {
    isolate!();
    let hooks = "--post-stop '[ -e journal ] && touch a' --post-stop 'echo http://x/ > b'";
    run(&format!("lameduck {hooks} true")).exits(0).says_nothing();
    assert!(files::exists("a") && files::exists("b"));
}

#[test]
fn a_malformed_hook_is_refused() {
    isolate!();
    for hook in ["[]", r#"["curl", 5]"#, r#"["curl", "-f""#, ""] {
        is_refused(&format!("lameduck --post-stop '{hook}'"), "post-stop");
    }
}

#[test]
fn a_hook_has_a_session_of_its_own_and_knows_the_pid() {
    isolate!();
    let (wrapper, app) = wrap(r#"-t 1m --pre-stop '["puppet", "hook"]'"#, "");
    wrapper.signal("TERM");
    let hook = Puppet::ready("hook").pid();
    assert_eq!(procfs::session(hook), hook);
    assert_eq!(procfs::variable(hook, "LAMEDUCK_PID"), Some(app.pid().to_string()));
    assert_eq!(procfs::working_directory(hook), sandbox::root());
}

#[test]
fn a_hook_starts_with_nothing_blocked_and_no_descriptor_of_the_wrappers() {
    isolate!();
    let hooks = r#"--post-stop '["grep", "^Sig[BI]", "/proc/self/status"]' --post-stop '["ls", "/proc/self/fd"]'"#;
    let stderr = run(&format!("lameduck {hooks} true")).exits(0).stderr;
    let lines: Vec<_> = stderr.lines().collect();
    let mask = |line: &str| signal::names_in_mask(line.split_once(':').unwrap().1);
    assert_eq!([mask(lines[0]), mask(lines[1])], [[""; 0]; 2]);
    assert_eq!(lines[2..], ["0", "1", "2", "3"]);
}

#[test]
fn a_hook_takes_neither_the_stdin_nor_the_stdout_of_the_service() {
    isolate!();
    files::write("input", "for the service\n");
    let finished = run("lameduck --post-stop 'cat; echo from the hook' true < input").exits(0);
    assert_eq!((&*finished.stdout, &*finished.stderr), ("", "from the hook\n"));
}

#[test]
fn a_hook_gets_no_signal_that_is_meant_for_the_service() {
    isolate!();
    let (wrapper, app) = wrap("--all -t 1m --pre-stop 'puppet hook'", "");
    wrapper.signal("TERM");
    let hook = Puppet::ready("hook");
    wrapper.signal("HUP");
    app.await_signal("HUP");
    hook.gets_only(&[]);
}

#[test]
fn an_orphan_of_a_hook_is_not_the_service_inside_the_grace_or_past_it() {
    isolate!();
    for (grace, steps, code) in [("1m", "obey", 0), ("600ms", "", KILLED)] {
        let options = format!("--all -t {grace} --pre-stop 'puppet orphan &'");
        let (wrapper, _) = wrap(&options, steps);
        terminate(&wrapper).exits(code);
        Puppet::ready("orphan").has_got(&[]);
    }
}

#[test]
fn an_orphan_of_a_hook_is_not_the_service_in_another_session_either() {
    isolate!();
    let (wrapper, app) = wrap("-t 1m --post-start 'setsid --fork puppet orphan'", "obey");
    let orphan = Puppet::ready("orphan");
    app.child("child obey");
    terminate(&wrapper).exits(0);
    orphan.has_got(&[]);
}

#[test]
fn post_stop_learns_how_a_shutdown_ended() {
    isolate!();
    let cases = [
        ("1m", "default=TERM", "graceful 143"),
        ("1m", "obey", "graceful 0"),
        ("100ms", "", "killed 137"),
    ];
    for (grace, steps, outcome) in cases {
        let (wrapper, _) = wrap(&format!("-t {grace} {RECORD_OUTCOME}"), steps);
        terminate(&wrapper);
        assert_eq!(journal::entries("outcome"), [outcome]);
    }
}

#[test]
fn post_stop_runs_after_an_exit_or_a_crash_and_pre_stop_does_not() {
    isolate!();
    for (script, code) in [("exit 0", 0), ("exit 3", 3), ("kill -USR1 $$", 138)] {
        journal::clear();
        let hooks = format!("--pre-stop 'echo early >> journal' {RECORD_OUTCOME}");
        run(&format!("lameduck -t 1m {hooks} sh -c '{script}'")).exits(code);
        assert_eq!(journal::lines(), [format!("outcome exited {code}")]);
    }
}

#[test]
fn a_request_does_not_cut_post_stop_short() {
    isolate!();
    let wrapper = spawn("lameduck --post-stop 'puppet hook' sh -c 'exit 3'");
    let hook = Puppet::ready("hook");
    wrapper.signal("TERM");
    hook.gets_only(&[]);
    hook.exit(0);
    wrapper.wait().exits(3);
}

#[test]
fn in_run_post_start_follows_the_ready_check() {
    isolate!();
    let options = format!("--ready tcp://{ADDRESS} --post-start 'echo hook ran >> journal'");
    let (_, app) = wrap(&options, "");
    pause();
    assert!(!journal::has("hook ran"));
    app.tell(&format!("listen={ADDRESS}"));
    journal::await_entry("hook ran");
}

#[test]
fn a_request_does_not_wait_for_post_start() {
    isolate!();
    let (wrapper, _) = wrap("--hook-timeout 1h --post-start 'puppet hook'", "obey");
    Puppet::ready("hook");
    terminate(&wrapper).exits(0);
}

#[test]
fn stop_runs_hooks_too() {
    isolate!();
    for (grace, steps, outcome) in [("1m", "obey", "graceful"), ("600ms", "", "killed")] {
        let app = unwrapped(steps);
        let hooks = format!("--pre-stop 'echo pid $LAMEDUCK_PID >> journal' {RECORD_OUTCOME}");
        stop(&format!("-t {grace} {hooks}"), app.pid()).wait().exits(0);
        let (pid, outcome) = (format!("pid {}", app.pid()), format!("outcome {outcome}"));
        journal::assert_order(&[&pid, "app got TERM", &outcome]);
    }
}

#[test]
fn the_hooks_of_stop_come_round_those_of_the_wrapper() {
    isolate!();
    let hooks = |who| {
        format!("--pre-stop 'echo {who} pre >> journal' --post-stop 'echo {who} post >> journal'")
    };
    start(&hooks("wrapper"), "obey");
    run(&format!("lameduck stop {} --pidfile app.pid", hooks("stop"))).exits(0);
    journal::assert_order(&["stop pre", "wrapper pre", "app exits", "wrapper post", "stop post"]);
}

#[test]
fn in_run_a_service_that_is_never_ready_is_stopped_and_post_stop_learns_the_code() {
    isolate!();
    run(&format!("lameduck --ready false --ready-timeout 100ms {RECORD_OUTCOME} sleep 600"))
        .exits(125);
    assert!(journal::await_entry("outcome").ends_with(" 125"));
}
