//! `--overlap`: the new service starts beside the old one, and takes its ports over.

use crate::common::*;

const OTHER: &str = "127.0.0.1:9090";

fn deploy_line(verb: &str, options: &str, puppet: &str) -> String {
    format!("lameduck {verb} {FILES} --overlap --ready http://{ADDRESS}/ {options} -- {puppet}")
}

fn start_old(options: &str, steps: &str) -> Puppet {
    journal::clear();
    let puppet = format!("puppet app serve={ADDRESS} {steps}");
    run(&deploy_line("start", options, &puppet)).exits(0);
    Puppet::ready("app")
}

/// A restart whose service listens, and is ready once it is told to `accept`.
fn begin_restart(options: &str, steps: &str) -> (Process, Puppet) {
    let puppet = format!("puppet new obey {steps} listen={ADDRESS}");
    (spawn(&deploy_line("restart", options, &puppet)), Puppet::ready("new"))
}

fn restart(options: &str) -> Finished {
    run(&deploy_line("restart", options, &format!("puppet new obey serve={ADDRESS}")))
}

/// Asserts that each of many new connections reaches the puppet of that name.
#[track_caller]
fn clients_reach(name: &str, address: &str) {
    let asked = || journal::entries(&format!("{name} asked /close")).len();
    let before = asked();
    for _ in 0..30 {
        let mut client = Client::connect(address);
        client.ask("/close");
        client.await_answer();
    }
    assert_eq!(asked() - before, 30);
}

fn status() -> Finished {
    run("lameduck status --pidfile app.pid").exits(0)
}

#[test]
fn clients_reach_the_old_service_on_every_port_until_the_new_one_is_ready() {
    isolate!();
    let old = start_old("", &format!("serve={OTHER} serve=[::]:7070"));
    let old_wrapper = pid_in_file();
    let (restart, new) = begin_restart("", &format!("serve={OTHER} serve=[::]:7070"));
    let addresses = [ADDRESS, OTHER, "127.0.0.1:7070", "[::1]:7070"];
    addresses.iter().for_each(|address| clients_reach("app", address));
    status().prints(&format!("the new generation, puppet (pid {}), is starting", new.pid()));
    assert_eq!(pid_in_file(), old_wrapper);
    old.has_got(&[]);

    new.tell("accept");
    old.await_signal("TERM");
    addresses.iter().for_each(|address| clients_reach("new", address));
    assert_eq!(procfs::parent(new.pid()), Some(pid_in_file()));
    status().prints(&format!("the old generation, puppet (pid {}), is finishing", old.pid()));
    old.exit(0);
    restart.wait().exits(0);
    status().omits("generation");
    run("lameduck stop --pidfile app.pid").exits(0);
    assert_eq!(run("ls").stdout, "app.log\njournal\n");
}

#[test]
fn only_the_old_services_own_connections_are_drained_and_no_hook_takes_the_node_out() {
    isolate!();
    let holds = "--grace 1h --delay 30m --pre-stop 'echo hook ran >> journal'";
    let old = start_old(holds, "obey");
    let mut in_flight = request_in_flight(ADDRESS);
    let (restart, new) = begin_restart(holds, "");
    new.tell("accept");
    restart.await_saying("ready");
    let mut with_new = Client::connect(ADDRESS);
    with_new.ask("/slow");
    journal::await_entry("new asked /slow");
    old.gets_only(&[]);
    old.tell("answer");
    in_flight.await_answer();
    drop(in_flight);
    restart.wait().exits(0);
    assert!(!old.is_alive() && !journal::has("hook ran"));
}

#[test]
fn a_connection_that_waits_in_the_old_services_queue_is_drained() {
    isolate!();
    let old = start_old("", &format!("obey listen={OTHER}"));
    let mut queued = Client::connect(OTHER);
    queued.ask("/close");
    let (restart, new) = begin_restart("", &format!("serve={OTHER}"));
    new.tell("accept");
    restart.await_saying("ready");
    old.gets_only(&[]);
    old.order("accept");
    queued.await_answer();
    restart.wait().exits(0);
}

#[test]
fn a_port_that_is_opened_late_is_waited_for_and_one_that_is_dropped_only_briefly() {
    isolate!();
    let old = start_old("", &format!("obey serve={OTHER}"));
    let (late, new) = begin_restart("", "");
    new.tell("accept");
    journal::await_entry("new asked");
    old.gets_only(&[]);
    new.tell(&format!("serve={OTHER}"));
    late.wait().exits(0);
    clients_reach("new", OTHER);
    takes(ms(5000), || restart("")).exits(0);
}

#[test]
fn an_idle_keep_alive_connection_does_not_hold_the_old_service() {
    isolate!();
    start_old("--grace 1h", "obey");
    let mut idle = Client::connect(ADDRESS);
    idle.ask("/");
    idle.await_answer();
    restart("").exits(0);
}

#[test]
fn post_start_hooks_reach_the_new_service() {
    isolate!();
    start_old("", "obey");
    restart(&format!("--post-start http://{ADDRESS}/warm")).exits(0);
    assert!(journal::has("new asked /warm"));
}

#[test]
fn a_new_service_that_fails_leaves_the_old_one_serving() {
    isolate!();
    let old = start_old("", "");
    let wrapper = pid_in_file();
    let _busy = request_in_flight(ADDRESS);
    let options = "--ready-timeout 500ms --grace 1h --drain --pre-stop 'echo hook ran >> journal'";
    for failure in ["exit=3", "obey", &format!("obey listen={ADDRESS}")] {
        let puppet = format!("puppet new print=oops {failure}");
        let failed = run(&deploy_line("restart", options, &puppet));
        failed.exits(1).says("| oops").says("runs on");
        clients_reach("app", ADDRESS);
        assert_eq!(run("ls").stdout, "app.log\napp.pid\napp.pid.state\njournal\n");
    }
    assert!(pid_in_file() == wrapper && !journal::has("hook ran"));
    old.has_got(&[]);
}

#[test]
fn stop_stops_both_generations() {
    isolate!();
    for has_switched in [false, true] {
        let old = start_old("", "obey");
        let in_flight = request_in_flight(ADDRESS);
        let (restart, new) = begin_restart("", "");
        if has_switched {
            new.tell("accept");
            restart.await_saying("ready");
        }
        let stop = spawn("lameduck stop --pidfile app.pid");
        new.await_gone();
        drop(in_flight);
        if old.is_alive() && has_switched {
            old.order("answer");
        }
        stop.wait().exits(0);
        assert!(!old.is_alive());
        restart.wait().exits(1);
        assert_eq!(run("ls").stdout, "app.log\njournal\n");
    }
}

#[test]
fn a_service_that_was_started_in_any_other_way_is_taken_over() {
    isolate!();
    for (line, options) in [
        (format!("lameduck start {FILES}"), ""),
        ("sh -c '\"$@\" & echo $! >app.pid' -".into(), ""),
        ("sh -c 'echo $$ >app.pid; \"$@\"; rm app.pid' -".into(), ""),
        ("nohup".into(), "--port 8080"),
    ] {
        let (_, old) = launch(&format!("{line} puppet app obey serve={ADDRESS}"));
        let (restart, new) = begin_restart(options, "");
        clients_reach("app", ADDRESS);
        status().prints(&format!("(pid {})", old.pid())).prints("the new generation");
        new.tell("accept");
        restart.wait().exits(0);
        assert!(!old.is_alive(), "{line}");
        assert_eq!(procfs::parent(new.pid()), Some(pid_in_file()));
        run("lameduck stop --pidfile app.pid").exits(0);
        assert!(!files::exists("app.pid"));
    }
}

#[test]
fn a_pid_file_that_the_old_service_removes_is_written_again() {
    isolate!();
    let old = unwrapped(&format!("serve={ADDRESS}"));
    write_pid_file(old.pid());
    let (restart, new) = begin_restart("", "");
    new.tell("accept");
    old.await_signal("TERM");
    std::fs::remove_file("app.pid").unwrap();
    old.exit(0);
    restart.wait().exits(0);
    let wrapper = pid_in_file();
    signal::send(wrapper, "TERM");
    procfs::await_gone(wrapper);
    assert!(!new.is_alive() && !files::exists("app.pid"));
}

#[test]
fn a_pid_file_that_a_failed_generation_has_overwritten_or_removed_is_put_back() {
    isolate!();
    let old = unwrapped(&format!("obey serve={ADDRESS}"));
    write_pid_file(old.pid());
    for damage in ["echo $$ >app.pid", "rm app.pid"] {
        run(&deploy_line("restart", "", &format!("sh -c '{damage}; exit 3'")))
            .exits(1)
            .says("runs on");
        assert_eq!(pid_in_file(), old.pid());
    }
}

#[test]
fn an_old_service_that_is_stopping_is_not_said_to_run_on_and_gets_no_new_pid_file() {
    isolate!();
    let old = start_old("", "");
    let wrapper = pid_in_file();
    let (restart, new) = begin_restart("", "");
    signal::send(wrapper, "TERM");
    old.await_signal("TERM");
    await_that("the countdown", || {
        run("lameduck status --pidfile app.pid").stdout.contains("left")
    });
    run("rm app.pid").exits(0);
    new.exit(3);
    restart.wait().exits(1).says("nothing serves now").omits("runs on");
    assert!(!run("ls").stdout.lines().any(|name| name == "app.pid"));
}

#[test]
fn neither_a_new_port_nor_the_same_one_on_another_address_makes_up_for_an_old_address() {
    isolate!();
    let old = start_old("", "obey serve=[::1]:8080");
    let (restart, new) = begin_restart("", &format!("serve={OTHER} serve=127.0.0.1:0"));
    new.tell("accept");
    journal::await_entry("new asked");
    old.gets_only(&[]);
    new.tell("serve=[::1]:8080");
    restart.wait().exits(0);
}

#[test]
fn a_listener_that_drops_ipv4_is_refused_since_the_old_one_would_answer_its_check() {
    isolate!();
    let line = |name| {
        let check = "--overlap --ready http://[::1]:7070/";
        format!("lameduck restart {FILES} {check} -- puppet {name} obey serve=[::]:7070")
    };
    run(&line("app")).exits(0);
    files::write("/proc/sys/net/ipv6/bindv6only", "1");
    run(&line("new")).exits(1).says("IPV6_V6ONLY").says("runs on");
    clients_reach("app", "127.0.0.1:7070");
}

#[test]
fn a_port_is_shared_with_nobody_but_the_generation_that_is_replaced() {
    isolate!();
    start_old("", "obey");
    let neighbour = format!("--pidfile b.pid --log b.log --overlap --ready tcp://{OTHER}");
    let greedy = format!("puppet b serve={ADDRESS} serve={OTHER}");
    run(&format!("lameduck start {neighbour} {greedy}")).exits(1).says("in use");
    run(&format!("lameduck start {neighbour} puppet b serve={OTHER}")).exits(0);
    for ports in [format!("serve={OTHER}"), format!("listen={ADDRESS}")] {
        let puppet = format!("puppet new {ports} serve={ADDRESS}");
        run(&deploy_line("restart", "", &puppet)).exits(1).says("in use");
    }
    clients_reach("app", ADDRESS);
    clients_reach("b", OTHER);
}

#[test]
fn what_keeps_two_generations_apart_is_named() {
    isolate!();
    files::write("data", "");
    let old = start_old("", "flock=data");
    let elsewhere = deploy_line("restart", "", "puppet new serve=0.0.0.0:8080");
    run(&elsewhere).exits(1).says("only the same address").says("0.0.0.0:8080");
    let locked_out = deploy_line("restart", "", "flock -n data puppet new");
    run(&locked_out).exits(1).says("holds a lock on").says("data");
    let line = deploy_line("restart", "", "touch started");
    for (call, errno, words) in [
        (libc::SYS_pidfd_getfd, "ENOSYS", "Linux 5.6"),
        (libc::SYS_pidfd_getfd, "EPERM", "seccomp"),
        (libc::SYS_seccomp, "ENOSYS", "Linux 5.6"),
        (libc::SYS_seccomp, "EPERM", "seccomp"),
    ] {
        run(&format!("deny {call} {errno} {line}")).exits(1).says("--overlap cannot").says(words);
    }
    run(&line.replace("127.0.0.1", "192.0.2.1")).exits(1).says("this machine");
    assert!(!files::exists("started"));
    clients_reach("app", ADDRESS);
    old.has_got(&[]);
}

#[test]
#[ignore = "needs root"]
fn generations_of_one_user_overlap_and_of_two_users_do_not() {
    isolate!();
    sandbox::open_to_all_users();
    let old = start_old("--user 4242", "obey");
    restart("--user 4343").exits(1).says("uid 4242").says("uid 4343");
    assert!(old.is_alive() && !journal::has("new asked"));
    std::fs::remove_file(".new.control").unwrap();
    restart("--user 4242").exits(0);
    clients_reach("new", ADDRESS);
    assert_eq!(procfs::status(Puppet::ready("new").pid(), "NoNewPrivs").unwrap(), "0");
}

#[test]
fn only_overlap_installs_a_filter_and_its_wrapper_sleeps() {
    isolate!();
    let filters = |pid| procfs::status(pid, "Seccomp_filters").unwrap();
    let (wrapper, plain) = start("", "obey");
    assert_eq!(filters(plain.pid()), filters(wrapper));
    run("lameduck stop --pidfile app.pid").exits(0);

    let app = start_old("", "");
    let wrapper = pid_in_file();
    assert_ne!(filters(app.pid()), filters(wrapper));
    await_that("one thread", || procfs::threads(wrapper).len() == 1);
    let wakes = || procfs::status(wrapper, "voluntary_ctxt_switches");
    await_that("the wrapper to sleep through traffic", || {
        let before = wakes();
        clients_reach("app", ADDRESS);
        pause();
        wakes() == before
    });
    app.tell(&format!("serve={OTHER}"));
}

#[test]
fn overlap_needs_a_check_that_can_be_steered() {
    isolate!();
    for check in ["", "--ready true"] {
        is_refused(&format!("lameduck restart {FILES} --overlap {check}"), "--ready");
    }
}
