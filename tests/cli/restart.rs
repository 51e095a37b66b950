//! `restart`: check, stop, start.

use crate::common::*;

fn restart(options: &str, command: &str) -> Process {
    spawn(&format!("lameduck restart {FILES} {options} -- {command}"))
}

#[test]
fn the_new_service_starts_when_the_old_one_is_gone() {
    isolate!();
    let (old_wrapper, old) = start("", &format!("listen={ADDRESS}"));
    let restart = restart("", &format!("puppet new listen={ADDRESS}"));
    old.await_signal("TERM");
    pause();
    old.exit(0);
    restart.wait().exits(0);
    let new = Puppet::ready("new");
    journal::assert_order(&["app exits", "new ready"]);
    assert_eq!(procfs::parent(new.pid()), Some(pid_in_file()));
    assert!(!procfs::is_alive(old_wrapper));
}

#[test]
fn an_old_service_past_its_grace_is_killed_and_replaced() {
    isolate!();
    let (_, old) = start("--grace 300ms", "");
    takes(ms(300), || restart("", "puppet new").wait()).exits(0).says("killed");
    assert!(!old.is_alive() && Puppet::ready("new").is_alive());
}

#[test]
fn a_stopped_service_is_simply_started() {
    isolate!();
    restart("", "puppet new").wait().exits(0);
    assert_eq!(procfs::parent(Puppet::ready("new").pid()), Some(pid_in_file()));
}

#[test]
fn a_new_command_that_cannot_work_leaves_the_old_service_running() {
    isolate!();
    let (wrapper, old) = start("", "obey");
    files::write("plain", "");
    files::script("windows.sh", "#!/bin/sh\r\n");
    files::script("python.sh", "#!/opt/absent/python\n");
    for command in ["no-such-command", "./plain", "./windows.sh", "./python.sh"] {
        restart("", command).wait().exits(1).says(command);
    }
    for options in ["--user no-such-user", "--chdir absent", "--grace soon"] {
        restart(options, "true").wait().exits(2);
    }
    run("lameduck restart --pidfile app.pid --log no/app.log true").exits(1);
    old.has_got(&[]);
    assert_eq!(pid_in_file(), wrapper);
}

#[test]
fn the_old_wrapper_keeps_its_signal_and_gains_the_steps_that_it_lacks() {
    isolate!();
    let shared = "--pre-stop 'echo hook shared >> journal'";
    let (_, old) = start(&format!("{shared} --pre-stop 'echo hook old >> journal'"), "");
    let options = format!("-t 1m --signal USR2 {shared} --pre-stop 'echo hook new >> journal'");
    let restart = restart(&options, "puppet new on=USR2:exit=0");
    old.await_signal("TERM");
    old.gets_only(&["TERM"]);
    old.exit(0);
    restart.wait().exits(0);
    assert_eq!(journal::entries("hook"), ["new", "shared", "old"]);

    Puppet::ready("new");
    run("lameduck stop --pidfile app.pid").exits(0);
    assert!(files::read("app.log").contains("SIGKILL in 1m"));
}

#[test]
fn another_tools_service_is_stopped_by_these_options_and_taken_over() {
    isolate!();
    let old = unwrapped("on=QUIT:exit=0");
    write_pid_file(old.pid());
    let options = "--signal QUIT --pre-stop 'echo hook ran >> journal'";
    restart(options, "puppet new").wait().exits(0);
    assert_eq!(procfs::parent(Puppet::ready("new").pid()), Some(pid_in_file()));
    journal::assert_order(&["hook ran", "app got QUIT", "new ready"]);
}

#[test]
fn a_failed_stop_starts_nothing() {
    isolate!();
    let old = unwrapped("obey");
    write_pid_file(old.pid());
    restart("--pre-stop false", "touch started").wait().exits(1);
    old.has_got(&[]);
    assert!(!files::exists("started"));
}

#[test]
fn the_new_service_inherits_no_signal_state_from_the_stop() {
    isolate!();
    start("", "obey");
    restart("", "sleep 600").wait().exits(0);
    let new = procfs::children(pid_in_file())[0];
    assert_eq!(["SigBlk", "SigIgn"].map(|it| procfs::signals(new, it)), [[""; 0]; 2]);
    assert_eq!(procfs::open_files(new).len(), 3);
}

#[test]
fn racing_restarts_leave_one_service() {
    isolate!();
    start("", "obey");
    for restart in [(); 5].map(|()| restart("", "sleep 600")) {
        restart.wait();
    }
    let services = procfs::named("sleep");
    assert_eq!(services, procfs::children(pid_in_file()));
    assert_eq!(services.len(), 1);
}

#[test]
fn a_damaged_state_file_or_a_port_in_other_hands_is_found_first() {
    isolate!();
    let old = unwrapped("obey");
    write_pid_file(old.pid());
    Puppet::start(&format!("squatter serve={ADDRESS}"));
    restart(&format!("--ready http://{ADDRESS}/"), "true").wait().exits(1).says("another process");
    files::write("app.pid.state", r#"{"lameduck_state":1,"epo"#);
    restart("", "true").wait().exits(1).says("app.pid.state");
    old.has_got(&[]);
}

#[test]
#[ignore = "needs root"]
fn what_its_user_may_not_do_is_found_first() {
    isolate!();
    sandbox::open_to_all_users();
    let (_, old) = launch(&format!("{AS_STRANGER} puppet app obey"));
    write_pid_file(old.pid());
    run("sh -c 'mkdir -m 700 closed; cp /bin/true private; chmod 700 private'").exits(0);
    restart("--user 4242 --chdir closed", "true").wait().exits(4).says("closed");
    restart("--user 4242", "./private").wait().exits(1).says("private");
    let as_stranger =
        |options| run(&format!("{AS_STRANGER} lameduck restart {FILES} {options} true"));
    files::write("app.log", "");
    files::chmod("app.log", 0o666);
    as_stranger("--user 4343").exits(4).says("--user");
    files::write("app.pid.state", "");
    as_stranger("").exits(4).says("app.pid.state");
    old.has_got(&[]);
}

#[test]
fn the_new_service_writes_to_a_new_log_if_a_hook_has_moved_the_old_one() {
    isolate!();
    start("--post-stop 'mv app.log old.log'", "obey");
    restart("", "puppet new print=fresh").wait().exits(0);
    Puppet::ready("new");
    assert!(files::read("app.log").contains("fresh") && !files::read("old.log").contains("fresh"));
}

#[test]
fn a_listener_with_no_pid_file_is_taken_over_by_its_port() {
    isolate!();
    let old = unwrapped(&format!("obey serve={ADDRESS}"));
    let options = format!("--port 8080 --ready http://{ADDRESS}/");
    for name in ["second", "third"] {
        restart(&options, &format!("puppet {name} obey serve={ADDRESS}")).wait().exits(0);
        assert_eq!(procfs::named("puppet"), [Puppet::ready(name).pid()]);
    }
    assert_eq!(old.signals(), ["TERM"]);
}
