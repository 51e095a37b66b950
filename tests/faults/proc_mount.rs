//! A `/proc` that is missing, hides the service, hangs, or shows another PID namespace.

use crate::support::{Pid, Puppet, await_value, pause, procfs, run, signal, spawn, spawn_as_pid_1};
use crate::trial::{Fault, GRACE, Trial, Via};

fn missing() -> Fault<'static> {
    Fault {
        launcher: r#"unshare --mount sh -c 'mount -t tmpfs tmpfs /proc && exec "$@"' sh"#,
        ..Fault::default()
    }
}

/// Without capabilities, lameduck may signal a process that is not dumpable but cannot see it.
fn hidden() -> Fault<'static> {
    Fault {
        launcher: r#"unshare --mount sh -c 'mount -t proc -o hidepid=ptraceable proc /proc &&
            exec setpriv --bounding-set=-all --inh-caps=-all "$@"' sh"#,
        service_step: "undumpable",
        ..Fault::default()
    }
}

/// `stop` may refuse, or stop what it was named. It may not report a stop that it did not make.
#[track_caller]
fn stop_blindly(fault: Fault) {
    let mut trial = Trial::ready(fault, Via::Stop, GRACE / 4);
    trial.request();
    trial.lameduck().wait();
    if trial.main.is_alive() {
        trial.refusal();
    } else {
        assert_eq!(trial.main.signals(), ["TERM"]);
        trial.end().says("may be left running");
    }
}

#[test]
fn a_wrapper_without_proc_keeps_its_promises() {
    isolate!();
    missing().breaks_no_promise_of(Via::Run);
}

#[test]
fn a_wrapper_keeps_its_promises_to_a_service_that_proc_hides() {
    isolate!();
    hidden().breaks_no_promise_of(Via::Run);
}

#[test]
fn stop_without_proc_does_not_take_the_service_for_gone() {
    isolate!();
    stop_blindly(missing());
}

#[test]
fn stop_does_not_take_a_hidden_service_for_gone() {
    isolate!();
    stop_blindly(hidden());
}

/// A read of `cmdline` waits for the process's memory lock, and one of `stat` for its exec to end.
/// Opening a FIFO that has no writer hangs as those do.
fn hang(pid: Pid, file: &str) {
    let fifo = format!("{file}.{pid}");
    run(&format!("sh -c 'mkfifo {fifo} && mount --bind {fifo} /proc/{pid}/{file}'")).exits(0);
}

#[test]
fn a_command_line_that_cannot_be_read_does_not_delay_the_kill() {
    isolate!();
    let strike = |trial: &Trial| hang(trial.worker.pid(), "cmdline");
    for via in Via::BOTH {
        Trial::begin(Fault { strike: Some(&strike), ..Fault::default() }, via, GRACE).overrun();
    }
}

#[test]
fn a_stat_that_cannot_be_read_does_not_delay_the_kill() {
    isolate!();
    let strike = |trial: &Trial| hang(trial.main.pid(), "stat");
    for via in Via::BOTH {
        let trial = Trial::begin(Fault { strike: Some(&strike), ..Fault::default() }, via, GRACE);
        // `stop` cannot learn that it has found everything, so its verdict may be a failure.
        trial.await_kill(&[trial.main.pid(), trial.worker.pid()]);
        trial.end();
    }
}

/// A PID namespace whose processes see the sandbox's `/proc`.
struct Nested {
    init: Puppet,
    enter: String,
}

impl Nested {
    fn new() -> Self {
        let outer = spawn("unshare --pid --fork puppet init").pid();
        let init = Puppet::ready("init");
        let enter = format!("nsenter --pid --target {}", only_child(outer));
        Self { init, enter }
    }

    /// Gives a bystander each free number that `/proc` shows, so any pid read there hits one.
    fn fill(&self) -> Vec<Puppet> {
        let highest = procfs::processes().into_iter().max().unwrap();
        let mut bystanders: Vec<Puppet> = Vec::new();
        while bystanders.last().is_none_or(|last| last.pid() <= highest) {
            let name = format!("bystander{}", bystanders.len());
            bystanders.push(self.init.child(&name));
        }
        bystanders
    }
}

fn only_child(parent: Pid) -> Pid {
    await_value("a child", || procfs::children(parent).pop())
}

const SERVICE: &str = "puppet main obey 'spawn=puppet worker'";

#[test]
fn a_wrapper_signals_no_pid_from_the_proc_of_another_namespace() {
    isolate!();
    let nested = Nested::new();
    let entered = spawn(&format!("{} lameduck --grace 1s {SERVICE}", nested.enter));
    let (main, _) = (Puppet::ready("main"), Puppet::ready("worker"));
    let wrapper = only_child(entered.pid());
    let worker = only_child(only_child(wrapper));
    let bystanders = nested.fill();

    signal::send(wrapper, "TERM");
    entered.wait().exits(137);
    assert_eq!(main.signals(), ["TERM"]);
    assert!(!procfs::is_alive(worker));
    bystanders.iter().chain([&nested.init]).for_each(|it| it.has_got(&[]));
}

#[test]
fn stop_signals_no_pid_from_the_proc_of_another_namespace() {
    isolate!();
    let nested = Nested::new();
    // Its pid is 2, which in `/proc` is this test, the ancestor of every process.
    let entered = spawn(&format!("{} {SERVICE}", nested.enter));
    let (main, _) = (Puppet::ready("main"), Puppet::ready("worker"));
    let bystanders = nested.fill();

    let line = format!("{} lameduck stop --grace 1s {}", nested.enter, main.pid());
    spawn(&line).wait().exits(0).says("may be left running");
    entered.wait().exits(0);
    bystanders.iter().chain([&nested.init]).for_each(|it| it.has_got(&[]));
}

#[test]
fn pid_1_without_proc_waits_for_a_detached_process() {
    isolate!();
    let service = "puppet main obey 'spawn=puppet worker setsid'";
    let wrapper = spawn_as_pid_1(&format!("{} lameduck -t 1m {service}", missing().launcher));
    let (main, worker) = (Puppet::ready("main"), Puppet::ready("worker"));
    wrapper.signal("TERM");
    main.await_signal("TERM");
    pause();
    worker.exit(0);
    wrapper.wait().exits(0);
}
