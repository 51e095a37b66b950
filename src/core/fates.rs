//! Which deaths count as the service's own: the main process's, and those of its stand-ins.
//!
//! A start script, or a program such as `su` or `timeout`, is only a front. The workers behind it stand in for it, and so do
//! the daemons that a wrapper follows.

use std::collections::BTreeSet;

use nix::unistd::Pid;

use super::event::Death;
use super::member::{Member, Program, Role, Tree};
use super::sample::Named;
use super::verdict::Crash;
use crate::signal::{Signal, SignalSet};
use crate::sys::process::Status;

/// Dying of these is no crash, as systemd sees it too.
const CLEAN: SignalSet = SignalSet::of(&[Signal::TERM, Signal::INT, Signal::HUP, Signal::PIPE]);

#[derive(Default)]
pub struct Fates {
    /// How a main process ended, if that is known.
    pub main: Option<Status>,
    pub crash: Option<Crash>,
    /// The processes that have only fronts above them.
    exposed: BTreeSet<Pid>,
    /// The families whose main process has gone, and was a front.
    fronted: BTreeSet<Pid>,
    /// An exposed process has died of this signal, or (`None`) nobody knows how.
    hints: BTreeSet<Option<Signal>>,
}

impl Fates {
    /// Notes who stands in for whom. What a script starts after the stop signal is its clean-up.
    pub fn survey(&mut self, tree: &Tree, predates_signal: impl Fn(&Member) -> bool) {
        let mut members: Vec<_> = tree.values().filter(|member| predates_signal(member)).collect();
        members.sort_unstable_by_key(|member| (member.start, member.pid));
        self.exposed.retain(|pid| tree.contains_key(pid));
        for member in members {
            let is_exposed = match member.parent.and_then(|parent| tree.get(&parent)) {
                _ if member.role == Role::Main => true,
                Some(parent) => parent.runs_others() && self.exposed.contains(&parent.pid),
                None => self.fronted.contains(&member.family),
            };
            if is_exposed {
                self.exposed.insert(member.pid);
            }
        }
    }

    /// The family's main process has ended, and what is left stands in for it.
    pub fn expose(&mut self, family: Pid) {
        self.fronted.insert(family);
    }

    /// The main process is a lameduck, whose exit code of 128+N is a true report.
    pub fn trust_exit_code(&mut self) {
        self.hints.insert(None);
    }

    /// Takes in the death of a main process. `asked` holds the signals sent to stop the service.
    pub fn main_ended(&mut self, main: &Member, death: Death, asked: SignalSet, is_followed: bool) {
        self.main = death.status.or(self.main);
        let signal = death.status.and_then(signal_of);
        if main.runs_others() || is_followed || signal.is_some_and(|signal| asked.contains(signal))
        {
            self.expose(main.family);
        }
        // A script passes its child's fate on as 128+N, which is all that old kernels show of it.
        let passed_on = death.status.and_then(crash_in_code);
        let is_true = |signal: &Signal| {
            let is_oom = death.oom == Some(true) && *signal == Signal::KILL;
            is_oom || self.hints.contains(&None) || self.hints.contains(&Some(*signal))
        };
        self.note(None, signal.or(passed_on.filter(is_true)), death, asked);
    }

    /// Takes in any other death. A process that no survey saw is an orphan that a wrapper reaped.
    pub fn other_ended(&mut self, member: Option<&Member>, death: Death, asked: SignalSet) {
        let is_serving = asked == SignalSet::EMPTY;
        let counts = member.map_or(is_serving && !self.fronted.is_empty(), |member| {
            // A daemon may have been a script still when it was last seen.
            let has_work = member.is_worker() || (is_serving && member.program == Program::Script);
            has_work && self.exposed.contains(&member.pid)
        });
        if !counts {
            return;
        }
        let mut death = death;
        if member.is_some_and(Member::is_lameduck) {
            // Its exit code is a true report, but does not say who sent a SIGKILL.
            death.status =
                death.status.and_then(crash_in_code).map(Status::Killed).or(death.status);
            death.oom = death.oom.filter(|is_oom| *is_oom);
        }
        let signal = death.status.and_then(signal_of);
        if death.status.is_none() || signal.is_some() {
            self.hints.insert(signal);
        }
        let unseen = Named { pid: death.pid.as_raw(), name: "a daemon".into() };
        self.note(Some(member.map_or(unseen, Named::from)), signal, death, asked);
    }

    fn note(
        &mut self,
        stand_in: Option<Named>,
        signal: Option<Signal>,
        death: Death,
        asked: SignalSet,
    ) {
        if let Some(signal) = signal.filter(|signal| !CLEAN.union(asked).contains(*signal)) {
            self.crash.get_or_insert(Crash { stand_in, signal, oom: death.oom });
        }
    }
}

/// The signal that an exit code of 128+N stands for, unless dying of it is no crash.
pub fn crash_in_code(status: Status) -> Option<Signal> {
    let Status::Exited(code @ 129..) = status else { return None };
    Signal::new(i32::from(code) - 128).filter(|signal| !CLEAN.contains(*signal))
}

fn signal_of(status: Status) -> Option<Signal> {
    match status {
        Status::Killed(signal) => Some(signal),
        Status::Exited(_) | Status::Suspended(_) => None,
    }
}
