//! The state that lameduck is started in, and what the service inherits of it.

use std::path::Path;

use crate::common::*;

/// The signals in one mask of a command that runs under `PREFIX lameduck OPTIONS`.
fn mask(field: &str, prefix: &str, options: &str) -> Vec<String> {
    let line = format!("{prefix} lameduck {options} -- grep {field} /proc/self/status");
    let stdout = run(&line).exits(0).stdout;
    signal::names_in_mask(stdout.split_once(':').unwrap().1)
}

#[test]
fn the_service_starts_with_nothing_blocked_or_ignored() {
    isolate!();
    assert_eq!(mask("SigBlk", "", ""), [""; 0]);
    assert_eq!(mask("SigIgn", "", ""), [""; 0]);
    assert_eq!(mask("SigBlk", "env --block-signal", ""), [""; 0]);
}

#[test]
fn ignored_signals_stay_ignored_but_for_those_that_a_shutdown_needs() {
    isolate!();
    let prefix = "env --ignore-signal=HUP,INT,QUIT,USR1,TERM,CHLD,PIPE,TTIN,TTOU";
    assert_eq!(mask("SigIgn", prefix, ""), ["HUP", "INT", "QUIT", "USR1"]);
    let options = "--signal QUIT --stop-on INT --dump-signal USR1";
    assert_eq!(mask("SigIgn", prefix, options), ["HUP"]);
}

#[test]
fn the_wrapper_itself_keeps_ignoring_them() {
    isolate!();
    let (wrapper, app) =
        launch("env --ignore-signal=HUP,INT lameduck puppet app catch=HUP catch=INT");
    for name in ["HUP", "INT", "RTMIN+1"] {
        wrapper.signal(name);
    }
    app.await_signal("RTMIN+1");
    app.exit(0);
    wrapper.wait().exits(0).says_nothing();
    assert_eq!(app.signals(), ["RTMIN+1"]);
}

#[test]
fn it_works_when_started_with_every_signal_blocked_or_ignored() {
    isolate!();
    for state in ["--block-signal", "--ignore-signal"] {
        let (wrapper, _) = launch(&format!("env {state} lameduck puppet app on=TERM:exit=6"));
        terminate(&wrapper).exits(6);
    }
}

#[test]
fn it_works_when_started_without_standard_streams() {
    isolate!();
    let (wrapper, _) = wrap("--summary verdict", "on=TERM:exit=6 <&- >&- 2>&-");
    terminate(&wrapper).exits(6);
    assert_eq!(files::read("verdict").lines().count(), 1);
}

#[test]
fn it_works_when_started_in_a_directory_that_is_gone() {
    isolate!();
    let (wrapper, _) = launch("sh -c 'mkdir a; cd a; rmdir ../a; exec lameduck puppet app obey'");
    terminate(&wrapper).exits(0);
}

#[test]
fn it_works_when_started_as_the_leader_of_a_session() {
    isolate!();
    let (caller, app) = launch("setsid --wait lameduck puppet app on=TERM:exit=6");
    signal::send(procfs::parent(app.pid()).unwrap(), "TERM");
    caller.wait().exits(6);
}

#[test]
fn the_service_has_the_standard_streams_to_itself() {
    isolate!();
    files::write("input", "in\n");
    let finished = run("lameduck -- sh -c 'cat; echo err >&2' < input").exits(0);
    assert_eq!((&*finished.stdout, &*finished.stderr), ("in\n", "err\n"));
}

#[test]
fn the_service_gets_the_callers_descriptors_and_no_others() {
    isolate!();
    let direct = run("ls /proc/self/fd 7> extra").stdout;
    let wrapped = run("lameduck --summary verdict ls /proc/self/fd 7> extra").stdout;
    assert_eq!(wrapped, direct);
}

#[test]
fn the_wrapper_lets_go_of_inherited_descriptors_and_its_directory() {
    isolate!();
    let (wrapper, app) = wrap("", "7> extra");
    let extra = sandbox::root().join("extra");
    assert!(procfs::open_files(app.pid()).contains(&extra));
    assert_eq!(procfs::working_directory(app.pid()), sandbox::root());
    await_that("the wrapper to let go", || {
        !procfs::open_files(wrapper.pid()).contains(&extra)
            && procfs::working_directory(wrapper.pid()) == Path::new("/")
    });
}

#[test]
fn chdir_applies_to_the_service_and_not_to_hooks_or_paths() {
    isolate!();
    std::fs::create_dir("elsewhere").unwrap();
    let options = "--chdir elsewhere --summary verdict --post-stop 'touch hooked'";
    let (wrapper, app) = wrap(options, "obey");
    let directory = procfs::working_directory(app.pid());
    assert_eq!(directory, sandbox::root().join("elsewhere"));
    assert_eq!(procfs::variable(app.pid(), "PWD").unwrap(), directory.to_str().unwrap());
    terminate(&wrapper).exits(0);
    assert!(files::exists("verdict") && files::exists("hooked"));
}
