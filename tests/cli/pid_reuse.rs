//! A pid that is handed to a stranger in the middle of a stop, with pidfd and without it.

use crate::common::*;

const KERNELS: [&str; 3] = ["", "deny pidfd ENOSYS", "deny pidfd EPERM"];

/// Starts a stranger with the pid of a dying process, once that has been reaped.
fn reuse(pid: Pid) -> Puppet {
    await_that("the pid to be free", || procfs::state(pid).is_none());
    // Without pidfd, processes are told apart by their start time, which counts in steps of 10 ms.
    std::thread::sleep(ms(20));
    files::write("/proc/sys/kernel/ns_last_pid", (pid - 1).to_string());
    let stranger = Puppet::start("stranger");
    assert_eq!(stranger.pid(), pid);
    stranger.child("strangers-child");
    stranger
}

/// Freezes the command meanwhile, so that it cannot notice the exit before the pid is reused.
fn replace_unseen_by(command: &Process, pid: Pid) -> Puppet {
    freeze(command);
    signal::send(pid, "KILL");
    let stranger = reuse(pid);
    command.signal("CONT");
    stranger
}

fn freeze(command: &Process) {
    command.signal("STOP");
    await_that("every thread to stop", || {
        let is_stopped = |thread| matches!(procfs::state(thread), Some('T') | None);
        procfs::threads(command.pid()).into_iter().all(is_stopped)
    });
}

fn assert_unharmed(stranger: &Puppet) {
    stranger.has_got(&[]);
    Puppet::ready("strangers-child").has_got(&[]);
}

#[test]
fn the_stop_signal_misses_a_stranger_that_came_during_a_hook() {
    isolate!();
    for kernel in KERNELS {
        let target = unwrapped("").child("target").pid();
        let stop = spawn(&format!("{kernel} lameduck stop --pre-stop 'puppet hook' {target}"));
        let hook = Puppet::ready("hook");
        freeze(&stop);
        signal::send(target, "KILL");
        let stranger = reuse(target);
        hook.exit(0);
        hook.await_gone();
        stop.signal("CONT");
        stop.wait().exits(0);
        assert_unharmed(&stranger);
    }
}

#[test]
fn a_stranger_is_not_waited_for() {
    isolate!();
    for kernel in KERNELS {
        let target = unwrapped("").child("target");
        let stop = spawn(&format!("{kernel} lameduck stop -t 1h {}", target.pid()));
        target.await_signal("TERM");
        let stranger = replace_unseen_by(&stop, target.pid());
        stop.wait().exits(0);
        assert_unharmed(&stranger);
    }
}

#[test]
fn a_stranger_is_not_taken_for_a_survivor() {
    isolate!();
    for kernel in KERNELS {
        let app = unwrapped("");
        let worker = app.child("worker").pid();
        let stop = spawn(&format!("{kernel} lameduck stop -t 1h {}", app.pid()));
        app.await_signal("TERM");
        let stranger = replace_unseen_by(&stop, worker);
        app.exit(0);
        stop.wait().exits(0);
        assert_unharmed(&stranger);
    }
}

#[test]
fn a_stranger_is_not_taken_for_a_child_that_was_just_listed() {
    isolate!();
    for kernel in KERNELS {
        let app = unwrapped("");
        let [first, second] = ["first obey", "second"].map(|it| app.child(it).pid());
        let line = format!("{kernel} lameduck stop --all -t 1h {}", app.pid());
        let (stop, stranger) = hanging::while_stat_hangs(first, &line, || {
            signal::send(second, "KILL");
            reuse(second)
        });
        procfs::await_gone(first);
        app.exit(0);
        stop.wait().exits(0);
        assert_unharmed(&stranger);
    }
}

#[test]
fn the_kill_misses_a_stranger() {
    isolate!();
    for kernel in KERNELS {
        let app = unwrapped("");
        let worker = app.child("worker").pid();
        let stop = spawn(&format!("{kernel} lameduck stop -t 700ms {}", app.pid()));
        app.await_signal("TERM");
        let stranger = replace_unseen_by(&stop, worker);
        stop.wait().exits(0).says("killed");
        assert_unharmed(&stranger);
    }
}

#[test]
fn our_own_pid_file_is_not_fooled_by_a_stranger_with_either_pid() {
    isolate!();
    for reused in 0..2 {
        let (wrapper, app) = start("", "");
        let pids = [wrapper, app.pid()];
        for pid in pids {
            signal::send(pid, "KILL");
            procfs::await_gone(pid);
        }
        let stranger = reuse(pids[reused]);
        run("lameduck status --pidfile app.pid").exits(1);
        run("lameduck stop --pidfile app.pid").exits(0);
        assert_unharmed(&stranger);
    }
}

#[test]
fn a_wrapper_leaves_a_stranger_with_the_number_of_its_emptied_group_alone() {
    isolate!();
    let (wrapper, app) = wrap("--follow --all --grace 100ms", "");
    let daemon = app.child("daemon setsid");
    app.exit(0);
    let stranger = reuse(app.pid());
    wrapper.signal("HUP");
    daemon.await_signal("HUP");
    terminate(&wrapper).exits(KILLED);
    assert_unharmed(&stranger);
}
