//! Options as `LAMEDUCK_*` variables, and what becomes of the environment.

use std::fs::File;
use std::os::fd::FromRawFd;
use std::os::unix::fs::MetadataExt;

use crate::common::*;

fn wrap_with(variables: &str, options: &str, steps: &str) -> (Process, Puppet) {
    launch(&format!("env {variables} lameduck {options} -- puppet app {steps}"))
}

#[test]
fn variables_stand_in_for_flags() {
    isolate!();
    let variables = "LAMEDUCK_GRACE=40s LAMEDUCK_SIGNAL=USR1 LAMEDUCK_STOP_ON=HUP,USR2 \
        LAMEDUCK_REMAP_EXIT=9 LAMEDUCK_SUMMARY=verdict LAMEDUCK_PRE_STOP='echo hook a,b >> journal'";
    let (wrapper, _) = wrap_with(variables, "", "on=USR1:exit=9");
    wrapper.signal("USR2");
    wrapper.wait().exits(0).says("SIGKILL in 40s");
    journal::assert_order(&["hook a,b", "app got USR1"]);
    assert!(files::exists("verdict"));
}

#[test]
fn the_flag_wins() {
    isolate!();
    let variables = "LAMEDUCK_GRACE=nonsense LAMEDUCK_POST_STOP='touch variable'";
    let (wrapper, _) = wrap_with(variables, "-t 40 --post-stop 'touch flag'", "obey");
    terminate(&wrapper).exits(0).says("SIGKILL in 40s");
    assert!(files::exists("flag") && !files::exists("variable"));
}

#[test]
fn an_empty_variable_is_unset() {
    isolate!();
    let names = ["GRACE", "SIGNAL", "ALL", "PRE_STOP", "USER", "SUMMARY", "LOG_LEVEL"];
    let variables = names.map(|name| format!("LAMEDUCK_{name}=")).join(" ");
    let (wrapper, _) = wrap_with(&variables, "", "obey");
    terminate(&wrapper).exits(0).says("SIGKILL in 45s");
}

#[test]
fn a_value_reads_the_same_with_the_padding_and_quotes_of_an_env_file() {
    isolate!();
    let settings = [
        ("PIDFILE", "app.pid"),
        ("LOG", "app.log"),
        ("CHDIR", "."),
        ("SUMMARY", "verdict"),
        ("SIGNAL", "USR1"),
        ("STOP_ON", "TERM,HUP"),
        ("ALL", "true"),
        ("USER", ""),
        ("POST_STOP", "touch ran"),
    ];
    for (before, after) in [("", "\r"), (" ", " \t\n"), ("\u{feff}", "\u{a0}"), ("\"", "\"\r")] {
        journal::clear();
        let variables =
            settings.map(|(name, value)| format!("LAMEDUCK_{name}='{before}{value}{after}'"));
        let with = format!("env {} lameduck", variables.join(" "));
        run(&format!("{with} start puppet app on=USR1:exit=0")).exits(0);
        let app = Puppet::ready("app");
        run("lameduck status --pidfile app.pid").exits(0);
        run(&format!("{with} stop")).exits(0);
        assert!(!app.is_alive());
        run("rm app.log verdict ran").exits(0);
    }
}

#[test]
fn a_path_in_a_flag_keeps_its_blanks() {
    isolate!();
    run("lameduck start --pidfile 'app.pid ' --log app.log sleep 600").exits(0);
    assert!(files::exists("app.pid ") && !files::exists("app.pid"));
}

#[test]
fn a_switch_is_set_by_the_usual_words() {
    isolate!();
    for (word, is_on) in [("1", true), ("true", true), ("0", false), ("false", false)] {
        let (wrapper, _) = wrap_with(&format!("LAMEDUCK_QUIET={word}"), "", "obey");
        let stderr = terminate(&wrapper).exits(0).stderr;
        assert_eq!(stderr.is_empty(), is_on, "{word}: {stderr}");
    }
}

#[test]
fn every_option_in_the_help_has_a_variable_and_a_bad_value_is_refused_by_name() {
    isolate!();
    let help = run("lameduck run --help").exits(0).stdout;
    let options = help.lines().map(str::trim).filter(|it| it.starts_with('-'));
    let names = options.filter_map(|line| line.split_once("--")?.1.split([' ', '.']).next());
    let unchecked = ["help", "version", "summary"];
    let names: Vec<_> = names.filter(|it| !unchecked.contains(it)).collect();
    assert!(names.len() > 20, "{names:?}");
    for name in names {
        let variable = format!("LAMEDUCK_{}", name.to_uppercase().replace('-', "_"));
        let line = format!(r#"env LAMEDUCK_GRACE=5 {variable}='["open' lameduck"#);
        is_refused(&line, &format!("{variable}|--{name}"));
    }
}

#[test]
fn only_the_grace_reaches_the_service_and_hooks() {
    isolate!();
    let variables = "LAMEDUCK_GRACE=40s LAMEDUCK_DELAY=1s LAMEDUCK_LOG_LEVEL=off OTHER=kept";
    let line = format!("env {variables} LAMEDUCK_POST_STOP='env > seen' lameduck env");
    for seen in [run(&line).exits(0).stdout, files::read("seen")] {
        assert!(seen.contains("LAMEDUCK_GRACE=40s") && seen.contains("OTHER=kept"));
        let leaks = "LAMEDUCK_DELAY|LAMEDUCK_LOG_LEVEL|LAMEDUCK_POST_STOP";
        assert!(!mentions(&seen, leaks), "{seen}");
    }
}

#[test]
fn nested_wrappers_run_a_hook_once() {
    isolate!();
    let variables = "LAMEDUCK_GRACE=40s LAMEDUCK_PRE_STOP='echo hook ran >> journal'";
    let (outer, _) = wrap_with(variables, "-- lameduck", "obey");
    terminate(&outer).exits(0);
    assert_eq!(journal::entries("hook ran").len(), 1);
}

#[test]
fn the_rest_of_the_environment_is_passed_on_byte_for_byte() {
    isolate!();
    let script = r#"printf %s "$ODD" | od -An -tx1"#;
    run(&format!(r#"env ODD="$(printf '\377=\001')" lameduck sh -c '{script}'"#))
        .exits(0)
        .prints("ff 3d 01");
    assert_eq!(run("lameduck env").stdout, run("env").stdout);
}

#[test]
fn listen_pid_and_watchdog_pid_follow_the_service_if_they_named_the_wrapper() {
    isolate!();
    for (ours, other) in [("LISTEN_PID", "WATCHDOG_PID"), ("WATCHDOG_PID", "LISTEN_PID")] {
        let (_, app) = wrap_with(&format!("{ours}=$$ {other}=1"), "", "");
        let value = |name| procfs::variable(app.pid(), name).unwrap();
        assert_eq!([value(ours), value(other)], [app.pid().to_string(), "1".into()]);
    }
}

#[test]
fn listen_pidfdid_follows_the_service_if_it_named_the_wrapper() {
    isolate!();
    files::script(
        "launch",
        "#!/bin/sh\nuntil [ -s id ]; do sleep 0.01; done\nLISTEN_PIDFDID=$(cat id) exec \"$@\"",
    );
    let wrapper = spawn("./launch lameduck puppet app");
    files::write("id", pidfd_inode(wrapper.pid()));
    let app = Puppet::ready("app");
    assert_eq!(procfs::variable(app.pid(), "LISTEN_PIDFDID"), Some(pidfd_inode(app.pid())));
    run("env LISTEN_PIDFDID=0 lameduck printenv LISTEN_PIDFDID").exits(0).prints("0");
}

fn pidfd_inode(pid: Pid) -> String {
    // SAFETY: the call takes no pointer, and the new descriptor has no other owner.
    let pidfd = unsafe { File::from_raw_fd(libc::syscall(libc::SYS_pidfd_open, pid, 0) as i32) };
    pidfd.metadata().unwrap().ino().to_string()
}

#[test]
fn v_and_the_log_level_turn_on_diagnostics_and_rust_log_does_not() {
    isolate!();
    for line in ["lameduck -v true", "env LAMEDUCK_LOG_LEVEL=debug lameduck true"] {
        let finished = run(line).exits(0);
        assert!(!finished.stderr.is_empty() && finished.stdout.is_empty(), "{line}");
    }
    let finished = run("env RUST_LOG=trace lameduck printenv RUST_LOG");
    finished.exits(0).prints("trace").says_nothing();
}

#[test]
fn start_status_and_stop_read_variables_too() {
    isolate!();
    let with = "env LAMEDUCK_PIDFILE=app.pid LAMEDUCK_LOG=app.log LAMEDUCK_SIGNAL=USR1 lameduck";
    run(&format!("{with} start puppet app on=USR1:exit=0")).exits(0);
    let app = Puppet::ready("app");
    assert_eq!(procfs::variable(app.pid(), "LAMEDUCK_PIDFILE"), None);
    run(&format!("{with} status")).exits(0);
    run(&format!("{with} stop")).exits(0);
    assert_eq!(app.signals(), ["USR1"]);
}

#[test]
fn a_target_on_the_command_line_wins_over_one_in_a_variable() {
    isolate!();
    let (_, other) = start("", "");
    let target = Puppet::start("target obey").pid();
    run(&format!("env LAMEDUCK_PIDFILE=app.pid LAMEDUCK_PORT=bad lameduck stop {target}")).exits(0);
    other.has_got(&[]);
}
