//! The duties of an init: as PID 1, as a subreaper, and under another lameduck.

use crate::common::*;

fn as_pid_1(line: &str) -> (Process, Puppet) {
    (spawn_as_pid_1(line), Puppet::ready("app"))
}

fn context_switches(pid: Pid) -> Vec<Option<String>> {
    let of_thread = |thread| procfs::status(thread, "voluntary_ctxt_switches");
    procfs::threads(pid).into_iter().map(of_thread).collect()
}

#[test]
fn as_pid_1_it_stops_the_service_inside_the_grace() {
    isolate!();
    let (wrapper, app) = as_pid_1("lameduck -- puppet app on=TERM:exit=3");
    terminate(&wrapper).exits(3).says("stopped");
    assert_eq!(app.await_signal("TERM"), 1);
}

#[test]
fn as_pid_1_it_kills_the_service_past_the_grace() {
    isolate!();
    let (wrapper, _) = as_pid_1("lameduck --grace 300ms -- puppet app");
    takes(ms(300), || terminate(&wrapper)).exits(KILLED);
}

#[test]
fn as_pid_1_it_outlives_the_shell_in_front_of_the_service() {
    isolate!();
    let (wrapper, app) = as_pid_1("lameduck -- sh -c 'puppet app; echo bye'");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    app.gets_only(&["TERM"]);
    app.exit(0);
    wrapper.wait().exits(143);
}

#[test]
fn as_pid_1_it_relays_signals() {
    isolate!();
    let (wrapper, app) = as_pid_1("lameduck -- puppet app");
    for name in ["HUP", "SEGV", "RTMIN+5"] {
        wrapper.signal(name);
        app.await_signal(name);
    }
}

#[test]
fn as_pid_1_it_neither_signals_nor_awaits_a_visitor() {
    isolate!();
    let (wrapper, app) = as_pid_1("lameduck --all -- puppet app");
    let target = wrapper.pid();
    spawn(&format!("nsenter --target {target} --pid puppet visitor"));
    let visitor = Puppet::ready("visitor");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    visitor.gets_only(&[]);
    app.exit(0);
    wrapper.wait().exits(0);
}

#[test]
fn orphans_are_reaped_as_pid_1_and_as_a_subreaper() {
    isolate!();
    let line = "lameduck -- puppet app";
    for start in [spawn, spawn_as_pid_1] {
        journal::clear();
        let wrapper = start(line);
        let app = Puppet::ready("app");
        let count_children = || procfs::children(wrapper.pid()).len();
        app.tell("spawn=sh -c 'for i in $(seq 20); do sleep 600 & done'");
        await_that("the adoption", || count_children() == 21);
        for orphan in procfs::children(wrapper.pid()).into_iter().skip(1) {
            signal::send(orphan, "KILL");
        }
        await_that("the reaping", || count_children() == 1);
        app.exit(0);
        wrapper.wait().exits(0).says_nothing();
    }
}

#[test]
fn an_idle_wrapper_never_wakes() {
    isolate!();
    let (wrapper, app) = wrap("--grace 20s --drain --progress 1s", "");
    wrapper.signal("HUP");
    app.await_signal("HUP");
    pause();
    let before = context_switches(wrapper.pid());
    std::thread::sleep(ms(1200));
    assert_eq!(context_switches(wrapper.pid()), before);
}

#[test]
fn if_the_wrapper_is_killed_the_service_gets_its_stop_signal() {
    isolate!();
    for (options, name) in [("", "TERM"), ("--signal QUIT", "QUIT")] {
        let (wrapper, app) = wrap(options, "");
        wrapper.signal("KILL");
        app.await_signal(name);
    }
}

#[test]
fn an_outer_wrapper_without_a_grace_leaves_the_deadline_to_the_inner_one() {
    isolate!();
    let (outer, app) = wrap("-- lameduck --grace 50s", "");
    outer.signal("TERM");
    app.await_signal("TERM");
    app.gets_only(&["TERM"]);
    app.exit(0);
    let finished = outer.wait().exits(0);
    finished.says("SIGKILL in 50s").omits("SIGKILL in 45s");
}

#[test]
fn an_outer_wrapper_with_a_grace_keeps_its_deadline() {
    isolate!();
    let (outer, app) = wrap("--grace 300ms -- lameduck --grace 1h", "");
    takes(ms(300), || terminate(&outer)).exits(KILLED);
    assert!(!app.is_alive());
}

#[test]
fn it_works_under_the_names_that_container_engines_give_it() {
    isolate!();
    std::os::unix::fs::symlink("lameduck", ".bin/docker-init").unwrap();
    let (wrapper, _) = as_pid_1("env LAMEDUCK_GRACE=200ms docker-init -- puppet app");
    takes(ms(200), || terminate(&wrapper)).exits(KILLED);
}

#[test]
fn an_outer_wrapper_that_left_the_deadline_to_the_inner_one_still_knows_of_the_shutdown() {
    isolate!();
    let options = "--summary verdict --post-stop 'echo outcome $LAMEDUCK_OUTCOME >> journal'";
    let (outer, _) = wrap(&format!("{options} -- lameduck --grace 1m"), "obey");
    terminate(&outer).exits(0);
    assert_eq!(journal::entries("outcome"), ["graceful"]);
    assert!(files::read("verdict").contains("stopped"));
}
