//! More than one user: `--user`, missing permission, and whose pid file it is.

use std::os::unix::fs::chown;

use crate::common::*;

fn as_stranger(line: &str) -> Finished {
    run(&format!("{AS_STRANGER} {line}"))
}

/// The puppet `app`, running as the user of `AS_STRANGER`.
fn strangers_app(steps: &str) -> Puppet {
    launch(&format!("{AS_STRANGER} puppet app {steps}")).1
}

#[test]
#[ignore = "needs root"]
fn user_takes_names_and_numbers_and_drops_roots_groups() {
    isolate!();
    let nobody = run("sh -c 'id -u nobody; id -G nobody'").stdout;
    let nobody_in_root_group = format!("{}\n0\n", nobody.lines().next().unwrap());
    let cases = [
        ("nobody", &*nobody),
        ("nobody:root", &nobody_in_root_group),
        ("4242:4343", "4242\n4343\n"),
    ];
    for (user, ids) in cases {
        let line = format!("setpriv --groups 0,7 lameduck --user {user} sh -c 'id -u; id -G'");
        assert_eq!(run(&line).exits(0).stdout, ids, "{user}");
    }
}

#[test]
#[ignore = "needs root"]
fn a_user_keeps_more_groups_than_musl_counts_on() {
    isolate!();
    let groups: String = (5000..5100).map(|gid| format!("g{gid}:x:{gid}:nobody\n")).collect();
    files::write("group", groups);
    run("mount --bind group /etc/group").exits(0);
    let ids = run("lameduck --user nobody id -G").exits(0).stdout;
    assert_eq!(ids.split_whitespace().count(), 101, "{ids}");
}

#[test]
#[ignore = "needs root"]
fn user_applies_to_the_service_and_not_to_hooks() {
    isolate!();
    sandbox::open_to_all_users();
    let (wrapper, app) = wrap("--user 4242:4242 --post-stop 'id -u > uid'", "obey");
    let ids = procfs::status(app.pid(), "Uid").unwrap();
    assert!(ids.split('\t').all(|id| id == "4242"), "{ids}");
    terminate(&wrapper).exits(0);
    assert_eq!(files::read("uid"), "0\n");
}

#[test]
#[ignore = "needs root"]
fn the_parent_death_signal_survives_the_change_of_user() {
    isolate!();
    sandbox::open_to_all_users();
    let (wrapper, app) = wrap("--user 4242:4242", "");
    wrapper.signal("KILL");
    app.await_signal("TERM");
}

#[test]
#[ignore = "needs root"]
fn a_change_of_user_that_is_not_allowed_runs_nothing() {
    isolate!();
    sandbox::open_to_all_users();
    as_stranger("lameduck --user root touch started").exits(125).says("user");
    assert!(!files::exists("started"));
}

#[test]
#[ignore = "needs root"]
fn a_service_started_as_another_user_is_stopped_by_its_pid_file() {
    isolate!();
    sandbox::open_to_all_users();
    let (_, app) = start("--user 4242:4242", "obey");
    as_stranger("lameduck status --pidfile app.pid").exits(0);
    as_stranger("lameduck stop --pidfile app.pid").exits(4);
    run("lameduck stop --pidfile app.pid").exits(0);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
#[ignore = "needs root"]
fn stopping_another_users_process_is_4_and_runs_no_hook() {
    isolate!();
    sandbox::open_to_all_users();
    let app = unwrapped(&format!("listen={ADDRESS}"));
    write_pid_file(app.pid());
    for target in [&app.pid().to_string(), "--pidfile app.pid", "--port 8080"] {
        let finished = as_stranger(&format!("lameduck stop --pre-stop 'touch hooked' {target}"));
        finished.exits(4).says("permi");
    }
    app.has_got(&[]);
    assert!(files::exists("app.pid") && !files::exists("hooked"));
}

#[test]
#[ignore = "needs root"]
fn files_that_cannot_be_read_or_written_are_4() {
    isolate!();
    sandbox::open_to_all_users();
    write_pid_file(UNUSED_PID);
    files::chmod("app.pid", 0o600);
    for command in ["stop", "status", "start --log app.log"] {
        let rest = if command.contains("--log") { "true" } else { "" };
        let finished = as_stranger(&format!("lameduck {command} --pidfile app.pid {rest}"));
        finished.exits(4).says("app.pid");
    }
    assert!(files::exists("app.pid"));
}

#[test]
#[ignore = "needs root"]
fn a_users_pid_file_is_good_only_for_that_users_process() {
    isolate!();
    sandbox::open_to_all_users();
    let roots = Puppet::start("roots");
    write_pid_file(roots.pid());
    chown("app.pid", Some(4242), None).unwrap();
    let refusal = run("lameduck stop --pidfile app.pid").says("app.pid").says("own|belongs");
    assert!(!refusal.status.success() && files::exists("app.pid"));
    roots.has_got(&[]);

    for owner in [4242, 0] {
        let app = strangers_app("obey");
        write_pid_file(app.pid());
        chown("app.pid", Some(owner), None).unwrap();
        run("lameduck stop --pidfile app.pid").exits(0);
        assert_eq!(app.signals(), ["TERM"]);
    }
}

#[test]
#[ignore = "needs root"]
fn a_users_state_file_cannot_point_root_at_another_users_process() {
    isolate!();
    sandbox::open_to_all_users();
    let (wrapper, app) = start("", "");
    signal::send(wrapper, "KILL");
    app.await_signal("TERM");
    procfs::await_gone(wrapper);
    chown("app.pid.state", Some(4242), None).unwrap();
    run("lameduck stop -t 100ms --pidfile app.pid");
    app.has_got(&["TERM"]);
}

#[test]
#[ignore = "needs root"]
fn what_cannot_be_killed_is_named_and_stop_fails() {
    isolate!();
    sandbox::open_to_all_users();
    // The child stays root's, and its parent becomes the stranger's.
    let script = format!("puppet rooted name=rooted & exec {AS_STRANGER} puppet app");
    let (_, app) = launch(&format!("sh -c '{script}'"));
    let rooted = Puppet::ready("rooted");
    let finished = as_stranger(&format!("lameduck stop -t 100ms {}", app.pid()));
    let code = finished.says("rooted").status.code();
    assert!(matches!(code, Some(1 | 4)), "{code:?}");
    rooted.has_got(&[]);
}

#[test]
#[ignore = "needs root"]
fn hooks_and_the_drain_work_without_root() {
    isolate!();
    sandbox::open_to_all_users();
    let app = strangers_app(&format!("obey serve={ADDRESS}"));
    let mut client = request_in_flight(ADDRESS);
    let options = "--drain-idle 100ms --pre-stop 'echo hook ran >> journal' --port 8080";
    let stop = spawn(&format!("{AS_STRANGER} lameduck stop {options}"));
    journal::await_entry("hook ran");
    app.gets_only(&[]);
    app.tell("answer");
    client.await_answer();
    stop.wait().exits(0).omits("warning");
}

#[test]
#[ignore = "needs root"]
fn ports_and_threads_that_cannot_be_seen_are_unknown_and_waited_for() {
    isolate!();
    sandbox::open_to_all_users();
    for option in ["--drain", "--wait-threads idle"] {
        let app = strangers_app(&format!("obey parked-thread=idle listen={ADDRESS} undumpable"));
        let line = format!("lameduck stop -t 60500ms --reserve 1m {option} {}", app.pid());
        takes(ms(500), || as_stranger(&line)).exits(0).says("cannot|unknown");
    }
}

#[test]
#[ignore = "needs root"]
fn a_service_may_replace_the_pid_file_as_its_own_user() {
    isolate!();
    sandbox::open_to_all_users();
    let (_, app) = start("--user 4242:4242", "obey");
    files::write("new.pid", format!("{}\n", app.pid()));
    chown("new.pid", Some(4242), None).unwrap();
    std::fs::rename("new.pid", "app.pid").unwrap();
    run("lameduck stop --pidfile app.pid").exits(0).says("wrapper");
    assert!(!app.is_alive() && !files::exists("app.pid"));
}
