//! Carries out a plan. It uses no shell, whose start-up would blur the races.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};

use super::plan::{Plan, Request, Role};
use super::record::{Life, now};
use crate::support::{Pid, Puppet, await_that, await_value, procfs};

/// lameduck's stderr in the last shutdown.
pub const LOG: &str = ".output/lameduck.stderr";

#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    /// Never later than the real request.
    pub requested: Option<Duration>,
    /// Never earlier than lameduck's real exit.
    pub ended: Duration,
    pub survivors: Vec<Pid>,
    pub lives: Vec<Life>,
}

pub fn play(plan: &Plan, bystander: &Puppet) -> Outcome {
    let spawn = |line: &str| {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).process_group(bystander.pid());
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(File::create(LOG).unwrap()).spawn().unwrap()
    };
    let outsiders = procfs::processes();
    let tree = format!("tree {}", plan.seed);
    let mut first = match plan.role {
        Role::Wrapper => spawn(&lameduck_line(plan, "run", &tree)),
        Role::Pid1 => {
            let wrapper = lameduck_line(plan, "run", &tree);
            spawn(&format!("unshare --pid --fork --mount-proc {wrapper}"))
        }
        Role::Stop => spawn(&tree),
    };

    let mut stop = None;
    let requested = plan.request.as_ref().map(|request| {
        await_the_moment(plan, request);
        let time = now();
        match plan.role {
            Role::Wrapper => ask(first.id() as Pid, request),
            // It has no child once lameduck has exited.
            Role::Pid1 => (procfs::children(first.id() as Pid).into_iter())
                .for_each(|wrapper| ask(wrapper, request)),
            Role::Stop => {
                let target = first.id().to_string();
                stop = Some(spawn(&lameduck_line(plan, "stop --strict", &target)));
            }
        }
        time
    });

    let status = wait(stop.as_mut().unwrap_or(&mut first));
    let ended = now();
    let mut survivors = procfs::processes();
    survivors.retain(|pid| !outsiders.contains(pid) && procfs::is_alive(*pid));
    if survivors.is_empty() {
        wait(&mut first);
    }
    Outcome {
        status,
        requested,
        ended,
        survivors,
        lives: (0..plan.nodes.len()).map(Life::of).collect(),
    }
}

fn lameduck_line(plan: &Plan, verb: &str, operand: &str) -> String {
    let only_if = |wanted, words| if wanted { words } else { "" };
    let launcher = only_if(plan.without_pidfd, "deny pidfd ENOSYS");
    let all = only_if(plan.all, "--all");
    // What is forked after the signal is taken for a clean-up, and is told only in the reserve.
    let reserve = only_if(plan.ample, "--reserve 9900ms");
    let (grace, signal) = (plan.grace.as_millis(), plan.signal);
    let options = format!("--grace {grace}ms {reserve} --signal {signal} {all}");
    format!("{launcher} lameduck {verb} {options} {operand}")
}

fn await_the_moment(plan: &Plan, request: &Request) {
    let needed = match plan.role {
        Role::Stop => plan.nodes.len(),
        Role::Wrapper | Role::Pid1 => request.after_birth.into(),
    };
    await_that("the births", || (0..needed).all(|it| Life::of(it).born));
    sleep(request.delay);
}

fn ask(wrapper: Pid, request: &Request) {
    for pause in [Duration::ZERO].iter().chain(&request.repeats) {
        sleep(*pause);
        // The request races the exit, and may lose.
        let _ = kill(nix::unistd::Pid::from_raw(wrapper), Signal::SIGTERM);
    }
}

fn wait(child: &mut Child) -> ExitStatus {
    await_value("the end of a shutdown", || child.try_wait().unwrap())
}
