//! The command line: where options end, and settings that are refused.

use crate::common::*;

#[test]
fn options_end_at_the_first_word_of_the_command() {
    isolate!();
    for prefix in ["", "--", "run", "run --", "-t 5", "-q -- "] {
        let line = format!("lameduck {prefix} printf '[%s]' -v --grace -- '' --help 'a b'");
        let stdout = run(&line).exits(0).says_nothing().stdout;
        assert_eq!(stdout, "[-v][--grace][--][][--help][a b]", "{prefix}");
    }
}

#[test]
fn arguments_need_not_be_utf_8() {
    isolate!();
    let line = r#"lameduck sh -c 'printf %s "$0" | od -An -tx1' "$(printf 'a\377\303')""#;
    run(line).exits(0).prints("61 ff c3");
    run(r#"lameduck "$(printf 'odd\377')""#).exits(127).says("odd");
}

#[test]
fn after_two_dashes_the_name_of_a_subcommand_is_a_command() {
    isolate!();
    for name in ["stop", "start", "run", "status"] {
        files::script(&format!(".bin/{name}"), "#!/bin/sh\nexit 42\n");
        run(&format!("lameduck -- {name}")).exits(42);
        run(&format!("lameduck run {name}")).exits(42);
    }
}

#[test]
fn help_and_version_go_to_stdout() {
    isolate!();
    run("lameduck --version").exits(0).prints(env!("CARGO_PKG_VERSION"));
    let help = run("lameduck --help").exits(0).says_nothing();
    help.prints("stop").prints("restart").prints("status");
    for command in ["run", "stop", "start", "restart", "status"] {
        let help = run(&format!("lameduck {command} --help"));
        help.exits(0).says_nothing().prints("usage").prints("--format");
    }
}

#[test]
fn a_missing_command_or_target_is_a_usage_error() {
    isolate!();
    let start = format!("start {FILES}");
    for words in ["", "--", "run", "-t 5", "stop", "status", &start, "restart true"] {
        run(&format!("lameduck {words}")).exits(2).says("usage|required|command|pid");
    }
    is_refused("lameduck start --pidfile app.pid", "--log");
    is_refused("lameduck start --log app.log", "--pidfile");
}

#[test]
fn a_mistyped_option_is_refused_with_a_suggestion() {
    isolate!();
    is_refused("lameduck --grase 5", "--grace");
}

#[test]
fn a_bad_duration_is_refused() {
    isolate!();
    for option in ["grace", "delay", "reserve", "progress", "hook-timeout", "drain-idle"] {
        for value in ["soon", "5parsecs", "-1", ""] {
            is_refused(&format!("lameduck --{option}={value}"), option);
        }
    }
}

#[test]
fn a_capital_m_is_not_taken_for_months() {
    isolate!();
    is_refused("lameduck -t 5M", "m for minutes");
    is_refused("env LAMEDUCK_GRACE=5M lameduck", "LAMEDUCK_GRACE");
}

#[test]
fn a_bad_value_is_reported_in_the_chosen_format() {
    isolate!();
    for line in ["lameduck -t soon --format json", "env LAMEDUCK_FORMAT=json lameduck -t soon"] {
        let stderr = run(&format!("{line} true")).exits(2).stderr;
        let report: serde_json::Value = serde_json::from_str(&stderr).unwrap();
        assert!(report["message"].as_str().unwrap().contains("--grace"), "{stderr}");
    }
}

#[test]
fn a_bad_signal_is_refused() {
    isolate!();
    for value in ["TREM", "0", "65", "999999999999", "RTMIN+99", "SIG"] {
        is_refused(&format!("lameduck --signal {value}"), value);
    }
    is_refused("lameduck --stop-on TERM,TREM", "TREM");
    is_refused("lameduck --dump-signal TREM", "TREM");
    is_refused("lameduck -p TREM", "TREM");
    for value in ["15", "15:", "0:3", "15:3junk"] {
        is_refused(&format!("lameduck --rewrite {value}"), "--rewrite");
    }
}

#[test]
fn kill_and_stop_are_never_a_stop_signal_or_a_request() {
    isolate!();
    for option in ["--signal", "--stop-on"] {
        for (value, name) in [("KILL", "KILL"), ("9", "KILL"), ("STOP", "SIGSTOP")] {
            is_refused(&format!("lameduck {option} {value}"), name);
        }
    }
}

#[test]
fn other_bad_values_are_refused_by_name() {
    isolate!();
    let cases = [
        ("--format", "yaml"),
        ("--remap-exit", "256"),
        ("--drain-port", "65536"),
        ("--wait-threads", "pool-["),
        ("--user", "no-such-user"),
        ("--user", "root:no-such-group"),
        ("--chdir", "no-such-directory"),
    ];
    for (option, value) in cases {
        let culprit = value.rsplit(':').next().unwrap();
        is_refused(&format!("lameduck -t 5 {option} '{value}'"), culprit);
    }
}

#[test]
fn in_run_holding_the_signal_back_needs_an_explicit_grace() {
    isolate!();
    let options =
        ["--pre-stop true", "--delay 1s", "--drain", "--drain-idle 1s", "--wait-threads pool"];
    for option in options {
        is_refused(&format!("lameduck {option}"), "--grace");
        run(&format!("lameduck --grace 30s {option} true")).exits(0);
        run(&format!("env LAMEDUCK_GRACE=none lameduck {option} true")).exits(0);
        run(&format!("lameduck stop {option} {UNUSED_PID}")).exits(0);
    }
    run("lameduck --post-stop true --post-start true true").exits(0);
}

#[test]
fn a_delay_may_reach_the_reserve_but_not_eat_into_it() {
    isolate!();
    run("lameduck --grace 30s --delay 20s true").exits(0);
    is_refused("lameduck --grace 30s --delay 21s", "reserve");
    run("lameduck --grace 30s --delay 25s --reserve 5s true").exits(0);
    is_refused("lameduck --grace 30s --delay 6s --reserve 25s", "reserve");
    is_refused("lameduck --grace 30s --reserve 31s", "reserve");
    is_refused(&format!("lameduck start {FILES} --delay 31s"), "reserve");
}

#[test]
fn stop_refuses_a_bad_setting_before_it_signals() {
    isolate!();
    let app = unwrapped("");
    for option in
        ["--grace soon", "--delay 44s", "-s CHLD", "--port 80", "--pidfile a", "-TREM", "word"]
    {
        stop(option, app.pid()).wait().exits(2);
    }
    app.has_got(&[]);
}

#[test]
fn an_option_before_the_subcommand_gets_a_hint() {
    isolate!();
    run(&format!("lameduck -t 5 stop {UNUSED_PID}")).says("option");
}
