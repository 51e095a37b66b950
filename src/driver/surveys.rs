//! When to look for the service's processes again.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::lane::Lane;
use crate::inspect::process::Process;
use crate::inspect::procfs::Moment;
use crate::inspect::sweep;
use crate::inspect::tree::{self, Scope, Tree};
use crate::service::Service;

const fn ms(least: u64, most: u64) -> (Duration, Duration) {
    (Duration::from_millis(least), Duration::from_millis(most))
}

/// How long a survey that makes no headway may keep `stop` from believing that all is gone.
const PATIENCE: Duration = Duration::from_millis(500);

/// How long after the stop signal surveys come briskly.
const BRISK: Duration = Duration::from_millis(50);

/// A sweep that makes no headway for so long is stuck in `/proc`, and a blind one steps in.
const STUCK: Duration = Duration::from_millis(200);

/// A search that makes no headway for so long is not worth waiting for.
const HOPELESS: Duration = Duration::from_secs(2);

type Found = (Vec<Pid>, Tree);

#[derive(Default)]
pub struct Surveys {
    survey: Lane<Found>,
    /// Its own lane, so that it never queues behind a survey that is stuck.
    sweep: Lane<Found>,
    /// Kills what can be found without `/proc` while the sweep is stuck.
    blind_sweep: Lane<Found>,
    is_wanted: bool,
    wake: Option<Instant>,
    /// When the stop signal went out.
    pub signalled: Option<Moment>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    OnDemand,
    Watching,
    Killing,
}

impl Surveys {
    /// Asks for a survey that starts after now.
    pub fn want(&mut self) {
        self.is_wanted = true;
    }

    pub fn next_wake(&self) -> Option<Instant> {
        self.wake
    }

    /// Whether more members could still turn up. A sweep is always waited for, since it may have
    /// suspended processes that only it knows.
    pub fn may_find_more(&self, now: Instant) -> bool {
        self.sweep.is_busy() || self.survey.headway().is_some_and(|it| now < it + PATIENCE)
    }

    /// Whether SIGKILL has yet to get round the service once, and is on its way.
    pub fn is_on_first_sweep(&self, now: Instant) -> bool {
        let headway = self.sweep.headway().max(self.survey.headway());
        !self.sweep.has_finished_a_job() && headway.is_some_and(|it| now < it + HOPELESS)
    }

    /// Starts what is due.
    pub fn advance(&mut self, service: &mut dyn Service, mode: Mode, now: Instant) {
        self.is_wanted |= service.wants_survey() && !self.survey.is_busy();
        let stuck_at = self.sweep.headway().filter(|_| mode == Mode::Killing).map(|it| it + STUCK);
        let is_stuck = stuck_at.is_some_and(|at| now >= at);
        self.wake = stuck_at.filter(|_| !is_stuck);
        let lane = match mode {
            Mode::Killing if is_stuck => &mut self.blind_sweep,
            Mode::Killing => &mut self.sweep,
            Mode::OnDemand | Mode::Watching => &mut self.survey,
        };
        if lane.is_busy() {
            return;
        }
        let rested = match mode {
            _ if self.is_wanted => lane.rested(2, ms(0, 100)),
            Mode::OnDemand => return,
            Mode::Killing => lane.rested(20, ms(10, 100)),
            // Only a survey notices the exit of a process that has no pidfd.
            Mode::Watching if service.has_unwatched() => lane.rested(100, ms(5, 1000)),
            // A service forks its clean-up, and its start script exits, right after the signal.
            Mode::Watching if self.signalled.is_some_and(|it| it.age() < BRISK) => {
                lane.rested(10, ms(5, 2000))
            }
            Mode::Watching => lane.rested(600, ms(100, 2000)),
        };
        if rested.is_some_and(|rested| now < rested) {
            self.wake = rested;
            return;
        }
        self.is_wanted = false;
        let scope = Scope { signalled: self.signalled, ..service.scope(mode == Mode::Killing) };
        let asked = scope.known.iter().map(Process::pid).collect();
        match mode {
            Mode::Killing if is_stuck => lane.start(move || (asked, sweep::kill_blindly(&scope))),
            Mode::Killing => {
                self.wake = Some(now + STUCK);
                lane.start(move || (asked, sweep::kill(scope)));
            }
            Mode::OnDemand | Mode::Watching => lane.start(move || (asked, tree::survey(&scope))),
        }
    }

    /// Takes in the results that have come. True if there were any.
    pub fn collect(&mut self, service: &mut dyn Service) -> bool {
        self.wake = None;
        let mut any = false;
        for (asked, found) in [&mut self.survey, &mut self.sweep, &mut self.blind_sweep]
            .into_iter()
            .filter_map(Lane::collect)
        {
            log::trace!("survey found {} processes", found.processes.len());
            service.members().merge(&asked, found.processes);
            service.surveyed(found.gap);
            any = true;
        }
        any
    }
}
