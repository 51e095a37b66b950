//! Which processes `stop` acts on, and which it refuses.

use crate::common::*;

#[test]
fn the_tree_is_taken_first_and_signalled_from_the_top() {
    isolate!();
    for prefix in ["", "deny pidfd EPERM"] {
        let app = unwrapped("default=TERM");
        let child = app.child("child setsid");
        let grandchild = child.child("grandchild obey");
        let stop = spawn(&format!("{prefix} lameduck stop {}", app.pid()));
        child.await_signal("TERM");
        grandchild.gets_only(&[]);
        child.exit(0);
        stop.wait().exits(0);
        assert_eq!([child.signals(), grandchild.signals()], [["TERM"]; 2]);
    }
}

#[test]
fn the_pid_of_a_start_script_leads_to_the_service() {
    isolate!();
    let (script, app) = launch("sh -c 'puppet app obey; true'");
    stop("", script.pid()).wait().exits(0);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_child_born_during_the_shutdown_is_killed_too() {
    isolate!();
    let app = unwrapped("'on=TERM:spawn=sleep 600'");
    stop("--grace 500ms", app.pid()).wait().exits(0);
    assert_none_named("sleep");
}

#[test]
fn parents_and_siblings_are_left_alone() {
    isolate!();
    let parent = unwrapped("");
    let [target, sibling] = ["target", "sibling"].map(|name| parent.child(name));
    stop("--all -s INT -t 100ms", target.pid()).wait().exits(0);
    parent.has_got(&[]);
    sibling.has_got(&[]);
}

#[test]
fn int_for_a_shell_is_not_sent_to_a_group_that_lameduck_did_not_create() {
    isolate!();
    let parent = Puppet::start("parent \"spawn=bash -c 'puppet app on=INT:exit=0; true'\"");
    let app = Puppet::ready("app");
    let shell = procfs::parent(app.pid()).unwrap();
    stop("-s INT -t 60100ms --reserve 1m", shell).wait().exits(0);
    assert_eq!(app.signals(), ["INT"]);
    parent.has_got(&[]);
}

#[test]
fn a_process_of_the_scripts_group_that_began_in_the_tick_of_the_signal_is_no_clean_up() {
    isolate!();
    files::write("script", "trap exit TERM; echo $$ $PPID >pids; read never <silent");
    let round = "setsid sh -c 'sh script & exec sleep 60' & read script parent <pids; \
        lameduck stop $script && kill $parent || exit 1";
    files::write("rounds", format!("mkfifo pids silent; for _ in $(seq 30); do {round}; done"));
    run("sh rounds").exits(0);
}

#[test]
fn all_signals_the_whole_tree_at_once() {
    isolate!();
    let app = unwrapped("");
    let child = app.child("child");
    stop("--all", app.pid());
    child.await_signal("TERM");
    app.await_signal("TERM");
}

#[test]
fn only_main_leaves_descendants_alone_inside_the_grace_and_past_it() {
    isolate!();
    for (steps, grace) in [("obey", "1m"), ("", "100ms")] {
        let app = unwrapped(steps);
        let session = app.child("session");
        stop(&format!("--only-main -t {grace}"), app.pid()).wait().exits(0);
        assert!(!app.is_alive());
        session.has_got(&[]);
    }
}

#[test]
fn several_targets_are_signalled_together_and_once_each() {
    isolate!();
    let [a, b] = ["a", "b"].map(Puppet::start);
    let stop = stop(&format!("{} {UNUSED_PID} {}", a.pid(), b.pid()), a.pid());
    a.await_signal("TERM");
    b.await_signal("TERM");
    b.exit(0);
    a.gets_only(&["TERM"]);
    assert!(stop.is_running());
    a.exit(0);
    stop.wait().exits(0);
}

#[test]
fn several_targets_share_one_deadline() {
    isolate!();
    let puppets: Vec<_> = (0..15).map(|it| Puppet::start(&format!("app{it}"))).collect();
    let pids: Vec<_> = puppets.iter().map(|it| it.pid().to_string()).collect();
    let line = format!("lameduck stop --grace 400ms {}", pids.join(" "));
    takes(ms(400), || run(&line)).exits(0);
    assert!(!puppets.iter().any(Puppet::is_alive));
}

#[test]
fn pid_1_zero_and_negative_numbers_are_refused_with_the_other_targets() {
    isolate!();
    let app = unwrapped("");
    let pid = app.pid();
    for target in ["1", "0", "-1", &format!("-{pid}"), "4294967297"] {
        run(&format!("lameduck stop -- {pid} {target}")).exits(2).says(target);
    }
    run("lameduck stop -1").exits(2);
    app.has_got(&[]);
}

#[test]
fn a_thread_id_is_refused() {
    isolate!();
    let app = unwrapped("thread=worker");
    let thread = procfs::threads(app.pid())[1];
    for prefix in ["", "deny pidfd ENOSYS"] {
        let finished = run(&format!("{prefix} lameduck stop {thread}")).says("thread");
        assert!(!finished.status.success());
    }
    app.has_got(&[]);
}

/// No kernel thread shows in a PID namespace, so a puppet's `stat` is given the flag of one.
#[test]
fn a_kernel_thread_is_refused_and_makes_a_pid_file_stale() {
    isolate!();
    let app = unwrapped("");
    let path = format!("/proc/{}/stat", app.pid());
    let (stat, flags) = (files::read(&path), libc::PF_KTHREAD.to_string());
    let mut fields: Vec<_> = stat.split(' ').collect();
    fields[8] = &flags;
    files::write("stat", fields.join(" "));
    run(&format!("mount --bind stat {path}")).exits(0);
    stop("", app.pid()).wait().exits(1).says("kernel thread");
    write_pid_file(app.pid());
    run("lameduck stop --pidfile app.pid").exits(0).says("stale").says("kernel thread");
    app.has_got(&[]);
}

#[test]
fn stop_with_no_kill_and_no_grace_still_sends_the_stop_signal() {
    isolate!();
    for prefix in ["", "deny pidfd ENOSYS"] {
        let app = unwrapped("");
        run(&format!("{prefix} lameduck stop --no-kill -t 0 {}", app.pid())).exits(1);
        app.has_got(&["TERM"]);
        app.exit(0);
        app.await_gone();
    }
}

#[test]
fn its_own_ancestors_are_never_signalled() {
    isolate!();
    let app = unwrapped("");
    let pid = app.pid();
    app.tell(&format!("spawn=sh -c 'lameduck stop -t 1 {pid}; echo code $? >> journal'"));
    assert_ne!(journal::await_entry("code"), "0");
    app.has_got(&[]);
}
