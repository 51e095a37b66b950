//! One shutdown of a two-process service, with a bystander that must get no signal.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::{Finished, Pid, Process, Puppet, await_that, journal, ms, procfs};

/// Long enough for the first progress line, which is one more thing for a fault to break.
pub const GRACE: Duration = ms(1100);
/// A grace that no test uses up.
pub const AMPLE: Duration = ms(60_000);
/// How late a loaded machine may make something before the test calls it delayed.
pub const SLACK: Duration = ms(3000);
/// How long after the deadline lameduck may wait for what it cannot kill.
pub const GIVING_UP: Duration = ms(5000);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Via {
    Run,
    Stop,
}

impl Via {
    pub const BOTH: [Self; 2] = [Self::Run, Self::Stop];

    /// The exit code after a shutdown that `run` ends with `code`.
    pub fn code(self, code: i32) -> i32 {
        match self {
            Self::Run => code,
            Self::Stop => 0,
        }
    }
}

/// What is wrong. The strings are pieces of shell lines.
#[derive(Clone, Copy, Default)]
pub struct Fault<'a> {
    /// Comes before `lameduck`, and must end by executing its arguments.
    pub launcher: &'a str,
    /// Options of lameduck, or redirections.
    pub options: &'a str,
    /// As `launcher`, for each process of the service.
    pub service_launcher: &'a str,
    /// A step for each process of the service to take first.
    pub service_step: &'a str,
    pub adjust: Option<&'a dyn Fn(&mut Command)>,
    /// Happens once lameduck is at work: before the request in `run`, after it in `stop`.
    pub strike: Option<&'a dyn Fn(&Trial)>,
}

impl Fault<'_> {
    #[track_caller]
    pub fn breaks_no_promise(self) {
        for via in Via::BOTH {
            self.breaks_no_promise_of(via);
        }
    }

    /// Tries a service that finishes in time, then one that does not.
    #[track_caller]
    pub fn breaks_no_promise_of(self, via: Via) {
        Trial::begin(self, via, AMPLE).finish_in_time();
        Trial::begin(self, via, GRACE).overrun();
    }
}

/// A shutdown of the puppet `main` and its child `worker`, which has left the session.
pub struct Trial<'a> {
    pub main: Puppet,
    pub worker: Puppet,
    pub via: Via,
    fault: Fault<'a>,
    grace: Duration,
    /// Shares a process group with lameduck and, in `stop`, with the service.
    bystander: Puppet,
    lameduck: Option<Process>,
    requested: Instant,
}

impl<'a> Trial<'a> {
    /// Returns once the main process has its stop signal and the fault has struck.
    #[track_caller]
    pub fn begin(fault: Fault<'a>, via: Via, grace: Duration) -> Self {
        let mut trial = Self::ready(fault, via, grace);
        let strike = fault.strike.unwrap_or(&|_| ());
        if via == Via::Run {
            strike(&trial);
        }
        trial.request();
        trial.main.await_signal("TERM");
        if via == Via::Stop {
            strike(&trial);
        }
        trial
    }

    /// Returns once the service runs.
    #[track_caller]
    pub fn ready(fault: Fault<'a>, via: Via, grace: Duration) -> Self {
        journal::clear();
        let bystander = Puppet::start("bystander");
        let (launcher, step) = (fault.service_launcher, fault.service_step);
        let worker = format!("{launcher} puppet worker {step} setsid");
        let service = format!("sh -c '{worker} & exec {launcher} puppet main {step}'");
        let lameduck = match via {
            Via::Run => Some(launch(fault, "run", grace, &service, &bystander)),
            Via::Stop => {
                Process::start(&service, |command| join(command, &bystander));
                None
            }
        };
        Self {
            main: Puppet::ready("main"),
            worker: Puppet::ready("worker"),
            via,
            fault,
            grace,
            bystander,
            lameduck,
            requested: Instant::now(),
        }
    }

    pub fn request(&mut self) {
        self.requested = Instant::now();
        match self.via {
            Via::Run => self.lameduck().signal("TERM"),
            Via::Stop => {
                let target = self.main.pid().to_string();
                let stop = launch(self.fault, "stop", self.grace, &target, &self.bystander);
                self.lameduck = Some(stop);
            }
        }
    }

    pub fn lameduck(&self) -> &Process {
        let lameduck = self.lameduck.as_ref();
        lameduck.expect("stop starts with the request")
    }

    pub fn since_request(&self) -> Duration {
        self.requested.elapsed()
    }

    /// Each process gets TERM in its turn and exits. lameduck waits for both.
    #[track_caller]
    pub fn finish_in_time(self) -> Finished {
        self.main.has_got(&["TERM"]);
        self.worker.has_got(&[]);
        self.main.exit(7);
        self.worker.await_signal("TERM");
        self.worker.gets_only(&["TERM"]);
        assert!(self.lameduck().is_running(), "it did not wait");
        self.worker.exit(0);
        self.end().exits(self.via.code(7))
    }

    /// Neither process exits. Both are killed at the deadline.
    #[track_caller]
    pub fn overrun(self) -> Finished {
        self.await_kill(&[self.main.pid(), self.worker.pid()]);
        self.end().exits(self.via.code(137))
    }

    /// Asserts that these processes live until the deadline, and are gone before lameduck is.
    #[track_caller]
    pub fn await_kill(&self, pids: &[Pid]) {
        let living = || pids.iter().filter(|pid| procfs::is_alive(**pid)).count();
        await_that("the first kill", || living() < pids.len());
        let first = self.since_request();
        assert!(first >= self.grace, "killed after only {first:?}");
        await_that("the last kill", || {
            let (watched, living) = (self.lameduck().is_running(), living());
            assert!(watched || living == 0, "it left {living} running");
            living == 0
        });
        let last = self.since_request();
        assert!(last < self.grace + SLACK, "killed only after {last:?}");
    }

    /// Waits for lameduck to exit, and checks on the bystander.
    #[track_caller]
    pub fn end(&self) -> Finished {
        let finished = self.lameduck().wait();
        let taken = self.since_request();
        let limit = self.grace + GIVING_UP + SLACK;
        assert!(taken < limit, "it ended only after {taken:?}");
        dismiss(&self.bystander);
        finished
    }

    /// For a `stop` that cannot do its job: it fails with a message, and signals nothing.
    #[track_caller]
    pub fn refusal(self) -> Finished {
        let finished = self.end().says("lameduck");
        assert!(matches!(finished.status.code(), Some(1 | 4)), "{finished:?}");
        dismiss(&self.main);
        dismiss(&self.worker);
        finished
    }
}

/// Asserts that the puppet has had no signal, and ends it.
#[track_caller]
pub fn dismiss(puppet: &Puppet) {
    puppet.has_got(&[]);
    puppet.exit(0);
    puppet.await_gone();
}

fn launch(fault: Fault, verb: &str, grace: Duration, operand: &str, beside: &Puppet) -> Process {
    let (launcher, options, grace) = (fault.launcher, fault.options, grace.as_millis());
    let line = format!("{launcher} lameduck {verb} --grace {grace}ms {options} {operand}");
    Process::start(&line, |command| {
        join(command, beside);
        fault.adjust.inspect(|adjust| adjust(command));
    })
}

fn join(command: &mut Command, leader: &Puppet) {
    command.process_group(leader.pid());
}
