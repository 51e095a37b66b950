//! Pid files that name more, less or something other than the service.

use crate::common::*;

fn stop_by_file() -> Finished {
    run("lameduck stop --pidfile app.pid")
}

#[test]
fn a_file_of_nothing_but_pids_means_all_of_them() {
    isolate!();
    for separator in ["\n", " ", "\r\n"] {
        let (app, other) = (unwrapped("obey"), Puppet::start("other obey"));
        let pids = [app.pid(), UNUSED_PID, other.pid()].map(|it| it.to_string());
        files::write("app.pid", pids.join(separator));
        stop_by_file().exits(0);
        assert!(!app.is_alive() && !other.is_alive() && !files::exists("app.pid"));
    }
}

#[test]
fn in_a_file_with_anything_else_only_the_first_line_counts() {
    isolate!();
    let (app, other) = (unwrapped("obey"), Puppet::start("other"));
    files::write("app.pid", format!("{}\n{}\n/var/lib/data\n", app.pid(), other.pid()));
    stop_by_file().exits(0);
    assert!(!app.is_alive());
    other.has_got(&[]);
}

#[test]
fn a_copied_directory_does_not_name_the_originals_service() {
    isolate!();
    let started = format!("lameduck start {FILES} puppet blue");
    let orphaned = format!("{started}; kill -9 $(cat app.pid)");
    for (start, copy) in [
        (&*started, "cp -r blue green"),
        (&*started, "cp -al blue green"),
        (&*started, "mkdir green; cp blue/app.pid green"),
        (&*orphaned, "cp -r blue green"),
        ("nohup puppet blue & echo $! >app.pid", "cp -r blue green"),
    ] {
        journal::clear();
        run(&format!("sh -c 'rm -rf blue green; mkdir blue; cd blue; {start}'")).exits(0);
        let blue = Puppet::ready("blue");
        pause();
        let before = blue.signals().len();
        run(&format!("sh -c '{copy}'")).exits(0);
        run(&format!("env -C green lameduck restart {FILES} puppet green obey")).exits(0);
        let green = Puppet::ready("green");
        run("lameduck stop --pidfile green/app.pid").exits(0);
        blue.tell("nothing");
        assert!(!green.is_alive() && blue.signals().len() == before, "{start}; {copy}");
        run("lameduck stop -t 50ms --pidfile blue/app.pid").exits(0);
        assert!(!blue.is_alive(), "{start}; {copy}");
    }
}

#[test]
fn a_moved_directory_or_a_link_still_names_the_service() {
    isolate!();
    for (change, path) in [("mv blue green", "green/app.pid"), ("ln -s blue/app.pid l", "l")] {
        run("mkdir blue").exits(0);
        let (start, app) = launch(&format!("env -C blue lameduck start {FILES} puppet app obey"));
        start.wait().exits(0);
        run(change).exits(0);
        run(&format!("lameduck stop --pidfile {path}")).exits(0);
        assert!(!app.is_alive(), "{change}");
    }
}

#[test]
fn a_file_that_is_locked_from_another_pid_namespace_names_nobody_here() {
    isolate!();
    let stranger = unwrapped("");
    for lock in ["lock", "flock"] {
        write_pid_file(stranger.pid());
        let inside = spawn_as_pid_1(&format!("puppet {lock} {lock}=app.pid"));
        Puppet::ready(lock);
        stop_by_file().exits(1).says("namespace");
        stranger.has_got(&[]);
        inside.signal("KILL");
        inside.wait();
    }
}

#[test]
fn a_file_that_its_own_process_or_a_supervisor_locks_is_believed() {
    isolate!();
    for lock in ["lock", "flock"] {
        files::write("app.pid", "");
        let app = unwrapped(&format!("obey {lock}=app.pid"));
        let child = app.child("child obey");
        for named in [child, app] {
            std::fs::write("app.pid", named.pid().to_string()).unwrap();
            stop_by_file().exits(0);
            assert!(!named.is_alive());
        }
    }
}

#[test]
fn the_end_of_a_pipeline_is_not_taken_for_the_server() {
    isolate!();
    for filter in ["sed s/a/b/", "tee log | cat", "while read line; do :; done"] {
        let (shell, app) = launch(&format!("sh -c 'puppet app | {filter} & echo $! >app.pid'"));
        shell.wait().exits(0);
        await_that("the filter", || {
            procfs::open_files(pid_in_file()).iter().filter(|it| !it.is_absolute()).count() == 1
        });
        pause();
        stop_by_file().exits(1).says(&format!("puppet (pid {})", app.pid()));
        run(&format!("lameduck restart {FILES} touch started")).exits(1);
        assert!(procfs::is_alive(pid_in_file()) && !files::exists("started"));
        app.has_got(&[]);
        app.exit(0);
    }
}

#[test]
fn a_server_that_is_fed_by_a_pipe_is_the_service() {
    isolate!();
    let (shell, app) = launch("sh -c 'tail -f /dev/null | puppet app obey & echo $! >app.pid'");
    shell.wait().exits(0);
    stop_by_file().exits(0);
    assert!(!app.is_alive());
}

#[test]
fn a_file_that_names_the_command_itself_is_stale() {
    isolate!();
    for command in ["start", "restart"] {
        let line = format!("echo $$ >app.pid; exec lameduck {command} {FILES} puppet app obey");
        let (start, app) = launch(&format!("sh -c '{line}'"));
        start.wait().exits(0).omits("already");
        assert_eq!(procfs::parent(app.pid()), Some(pid_in_file()));
        stop_by_file().exits(0);
    }
    run("sh -c 'echo $$ >app.pid; exec lameduck status --pidfile app.pid'").exits(1);
}

#[test]
fn what_left_its_group_or_session_is_found_after_the_wrapper_was_killed() {
    isolate!();
    for script in [
        "timeout 50 puppet app obey; :",
        "set -m; puppet app obey & wait",
        "setsid -f puppet app obey; sleep 600",
        "setsid -f env -i SANDBOX=$SANDBOX .bin/puppet app obey >/dev/null 2>&1; sleep 600",
    ] {
        let hook = "--post-start 'setsid -f puppet sidecar'";
        let (start, app) = launch(&format!("lameduck start {FILES} {hook} bash -c '{script}'"));
        start.wait().exits(0);
        let wrapper = pid_in_file();
        signal::send(wrapper, "KILL");
        procfs::await_gone(wrapper);
        run("lameduck status --pidfile app.pid").exits(0);
        stop_by_file().exits(0);
        assert!(!app.is_alive(), "{script}");
        Puppet::ready("sidecar").has_got(&[]);
    }
}

#[test]
fn with_a_record_that_has_no_tag_a_process_in_the_session_makes_stop_fail() {
    isolate!();
    let (start, app) = launch(&format!("lameduck start {FILES} sh -c 'timeout 50 puppet app; :'"));
    start.wait().exits(0);
    let wrapper = pid_in_file();
    let shell = procfs::children(wrapper)[0];
    signal::send(wrapper, "KILL");
    procfs::await_gone(shell);
    files::write("app.pid.state", files::read("app.pid.state").replace("\"tag\"", "\"other\""));
    stop_by_file().exits(1).says("timeout");
    app.has_got(&[]);
}
