//! A `/proc` that is missing, hides the service, hangs, or shows another PID namespace.

use crate::support::hanging::{hang, while_stat_hangs};
use crate::support::{Pid, Puppet, await_value, pause, procfs, signal, spawn, spawn_as_pid_1};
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
fn with_neither_proc_nor_pidfd_a_wrapper_holds_and_stop_refuses() {
    isolate!();
    let launcher = format!("{} deny pidfd ENOSYS", missing().launcher);
    let fault = Fault { launcher: &launcher, ..Fault::default() };
    fault.breaks_no_promise_of(Via::Run);
    let mut trial = Trial::ready(fault, Via::Stop, GRACE);
    trial.request();
    trial.refusal().says("/proc");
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

#[test]
fn a_stat_that_cannot_be_read_does_not_hold_up_a_request() {
    isolate!();
    let wrapper = spawn("lameduck -- puppet app obey");
    hang(Puppet::ready("app").pid(), "stat");
    wrapper.signal("TERM");
    wrapper.wait().exits(0).says("stopped");
}

#[test]
fn files_of_the_whole_machine_that_cannot_be_read_delay_nothing() {
    isolate!();
    let hang = r#"mkfifo -m 666 fifo.$$; for file in loadavg vmstat uptime; do mount --bind fifo.$$ /proc/$file; done"#;
    let launcher = format!(r#"unshare --mount sh -c '{hang}; exec "$@"' sh"#);
    Fault { launcher: &launcher, ..Fault::default() }.breaks_no_promise();
}

#[test]
fn a_signal_that_waits_for_a_start_time_does_not_delay_the_kill() {
    isolate!();
    let (launcher, options) = ("deny pidfd ENOSYS", "--all --dump-signal USR1");
    let trial = Trial::begin(Fault { launcher, options, ..Fault::default() }, Via::Run, GRACE);
    trial.worker.await_signal("TERM");
    hang(trial.worker.pid(), "stat");
    trial.await_kill(&[trial.main.pid(), trial.worker.pid()]);
    trial.end();
}

#[test]
fn children_are_kept_when_their_parent_exits_while_they_are_being_read() {
    isolate!();
    let (main, other) = (Puppet::start("main"), Puppet::start("other"));
    let children = ["first obey", "second obey"].map(|it| main.child(it));
    let line = format!("lameduck stop {} {}", main.pid(), other.pid());
    let (stop, ()) = while_stat_hangs(children[0].pid(), &line, || {
        main.exit(0);
        main.await_gone();
    });
    children.iter().for_each(Puppet::await_gone);
    other.exit(0);
    stop.wait().exits(0).says("stopped");
}

/// A PID namespace whose processes see the sandbox's `/proc`.
struct Nested {
    enter: String,
    /// The first is PID 1, and the parent of the others.
    bystanders: Vec<Puppet>,
}

impl Nested {
    /// The next process to enter gets the pid that `/proc` shows for the bystanders' parent.
    fn new() -> Self {
        let init = only_child(spawn("unshare --pid --fork puppet init").pid());
        let enter = format!("nsenter --pid --target {init}");
        let mut nested = Self { enter, bystanders: vec![Puppet::ready("init")] };
        nested.fill_up_to(init - 1);
        nested
    }

    /// Gives a bystander each free number that `/proc` shows, so any pid read there hits one.
    fn fill(&mut self) {
        self.fill_up_to(procfs::processes().into_iter().max().unwrap());
    }

    fn fill_up_to(&mut self, highest: Pid) {
        while self.bystanders.iter().all(|it| it.pid() < highest) {
            let name = format!("bystander{}", self.bystanders.len());
            self.bystanders.push(self.bystanders[0].child(&name));
        }
    }

    #[track_caller]
    fn is_untouched(&self) {
        self.bystanders.iter().for_each(|it| it.has_got(&[]));
    }
}

fn only_child(parent: Pid) -> Pid {
    await_value("a child", || procfs::children(parent).pop())
}

const SERVICE: &str = "puppet main obey 'spawn=puppet worker'";

#[test]
fn a_wrapper_signals_no_pid_from_the_proc_of_another_namespace() {
    isolate!();
    let mut nested = Nested::new();
    let entered = spawn(&format!("{} lameduck --grace 1s {SERVICE}", nested.enter));
    let (main, _) = (Puppet::ready("main"), Puppet::ready("worker"));
    let wrapper = only_child(entered.pid());
    let worker = only_child(only_child(wrapper));
    nested.fill();

    signal::send(wrapper, "TERM");
    entered.wait().exits(137);
    assert_eq!(main.signals(), ["TERM"]);
    assert!(!procfs::is_alive(worker));
    nested.is_untouched();
}

#[test]
fn stop_signals_no_pid_from_the_proc_of_another_namespace() {
    isolate!();
    let mut nested = Nested::new();
    let entered = spawn(&format!("{} {SERVICE}", nested.enter));
    let (main, _) = (Puppet::ready("main"), Puppet::ready("worker"));
    nested.fill();

    let line = format!("{} lameduck stop --grace 1s {}", nested.enter, main.pid());
    spawn(&line).wait().exits(0).says("may be left running");
    entered.wait().exits(0);
    nested.is_untouched();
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
