//! Who gets the stop signal, and when: the main process first, then whoever has lost a parent.

use crate::common::*;

#[test]
fn workers_are_left_to_their_master() {
    isolate!();
    let (wrapper, app) = wrap("", "");
    let worker = app.child("worker");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    worker.gets_only(&[]);
}

#[test]
fn a_master_that_is_no_shell_keeps_its_workers_up_to_the_kill() {
    isolate!();
    let (wrapper, app) = wrap("--grace 500ms --reserve 400ms", "");
    let worker = app.child("worker");
    terminate(&wrapper).exits(KILLED);
    assert_eq!(worker.signals(), [""; 0]);
}

#[test]
fn the_signal_moves_down_one_generation_at_a_time() {
    isolate!();
    let (wrapper, app) = wrap("", "on=TERM:exit=5");
    let child = app.child("child");
    let grandchild = child.child("grandchild setsid");
    wrapper.signal("TERM");
    child.await_signal("TERM");
    grandchild.gets_only(&[]);
    child.exit(0);
    grandchild.await_signal("TERM");
    assert!(wrapper.is_running());
    grandchild.exit(0);
    wrapper.wait().exits(5);
}

#[test]
fn a_survivor_is_signalled_once_however_many_others_end() {
    isolate!();
    let (wrapper, app) = wrap("", "obey");
    let [slow, quick] = ["slow", "quick"].map(|name| app.child(name));
    wrapper.signal("TERM");
    slow.await_signal("TERM");
    quick.await_signal("TERM");
    quick.exit(0);
    slow.gets_only(&["TERM"]);
}

#[test]
fn a_survivor_past_the_grace_is_killed() {
    isolate!();
    let (wrapper, app) = wrap("--grace 400ms", "obey");
    let child = app.child("child");
    takes(ms(400), || terminate(&wrapper)).exits(KILLED);
    assert!(!child.is_alive());
}

#[test]
fn a_daemon_that_detached_long_ago_waits_for_the_main_process() {
    isolate!();
    let (wrapper, app) = wrap("", "'spawn=setsid --fork puppet daemon obey'");
    let daemon = Puppet::ready("daemon");
    await_that("its adoption", || procfs::parent(daemon.pid()) == Some(wrapper.pid()));
    wrapper.signal("TERM");
    app.await_signal("TERM");
    daemon.gets_only(&[]);
    app.exit(0);
    wrapper.wait().exits(0);
    assert_eq!(daemon.signals(), ["TERM"]);
}

#[test]
fn a_process_that_is_orphaned_under_a_living_survivor_is_found() {
    isolate!();
    let (wrapper, app) = wrap("", "obey");
    let child = app.child("child");
    let middle = child.child("middle");
    let last = middle.child("last");
    wrapper.signal("TERM");
    child.await_signal("TERM");
    middle.exit(0);
    last.await_signal("TERM");
}

#[test]
fn survivors_get_the_chosen_signal() {
    isolate!();
    let (wrapper, app) = wrap("--signal QUIT", "on=QUIT:exit=0");
    let child = app.child("child on=QUIT:exit=0");
    terminate(&wrapper).exits(0);
    assert_eq!(child.signals(), ["QUIT"]);
}

#[test]
fn a_survivor_that_ignores_the_stop_signal_gets_term() {
    isolate!();
    let (wrapper, app) = wrap("", "on=INT:exit=0");
    let child = app.child("child ignore=INT obey");
    wrapper.signal("INT");
    wrapper.wait().exits(0);
    assert_eq!(child.signals(), ["TERM"]);
}

#[test]
fn a_suspended_survivor_is_continued() {
    isolate!();
    let (wrapper, app) = wrap("", "obey");
    let child = app.child("child setsid obey");
    child.signal("STOP");
    procfs::await_state(child.pid(), 'T');
    terminate(&wrapper).exits(0);
    child.await_signal("TERM");
}

#[test]
fn a_suspended_worker_is_continued_so_that_its_master_can_stop_it() {
    isolate!();
    let (wrapper, app) = wrap("", "");
    let worker = app.child("worker");
    worker.signal("STOP");
    procfs::await_state(worker.pid(), 'T');
    wrapper.signal("TERM");
    worker.gets_only(&["CONT"]);
}

#[test]
fn a_survivor_whose_main_thread_has_ended_is_not_dead() {
    isolate!();
    let (wrapper, app) = wrap("", "obey");
    let child = app.child("child obey end-main-thread");
    procfs::await_state(child.pid(), 'Z');
    terminate(&wrapper).exits(0);
    assert_eq!(child.signals(), ["TERM"]);
}

#[test]
fn all_signals_every_process_at_once_and_only_once() {
    isolate!();
    for option in ["-g", "--all"] {
        let (wrapper, app) = wrap(option, "");
        let worker = app.child("worker");
        let daemon = worker.child("daemon setsid");
        wrapper.signal("TERM");
        for puppet in [&app, &worker, &daemon] {
            puppet.await_signal("TERM");
        }
        app.exit(0);
        worker.gets_only(&["TERM"]);
        worker.exit(0);
        daemon.has_got(&["TERM"]);
        daemon.exit(0);
        wrapper.wait().exits(0);
    }
}

#[test]
fn leftovers_of_a_main_process_that_exited_are_shut_down() {
    isolate!();
    let (wrapper, app) = wrap("", "");
    let child = app.child("child obey");
    app.exit(3);
    wrapper.wait().exits(3);
    assert_eq!(child.signals(), ["TERM"]);
}

#[test]
fn killing_leftovers_keeps_the_exit_code_of_the_main_process() {
    isolate!();
    let (wrapper, app) = wrap("--grace 300ms", "");
    let child = app.child("child");
    let finished = takes(ms(300), || {
        app.exit(3);
        wrapper.wait()
    });
    finished.exits(3).says("killed");
    assert!(!child.is_alive());
}

#[test]
fn leftovers_get_no_pre_stop_hook_delay_or_drain() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --delay 1m --drain --pre-stop 'touch hooked'", "");
    app.child(&format!("child obey serve={ADDRESS}"));
    let _client = Client::connect(ADDRESS);
    app.exit(0);
    wrapper.wait().exits(0);
    assert!(!files::exists("hooked"));
}
