//! Another lameduck that a shutdown is handed to, as its caller knows it.

use std::time::Duration;

use nix::unistd::Pid;

use super::fates::crash_in_code;
use super::journal::{Entry, Stage};
use super::plan::Plan;
use super::timing::{Deadline, Time};
use super::verdict::{Ending, Verdict};
use crate::sys::process::Status;

/// How long past a caller's deadline a wrapper may take to kill, before the caller does it.
const KILL_ALLOWANCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Wrapper {
    pub pid: Pid,
    /// Without one, as in version 0.1, it can only be asked to stop or to kill.
    pub has_journal: bool,
    /// It has no journal, and options that hold the stop signal back.
    pub may_hold_back: bool,
    pub plan: Option<Plan>,
    /// Set once it is stopping.
    pub stage: Option<Stage>,
    pub deadline: Option<Time>,
    /// The hooks that earlier callers have run in this shutdown.
    pub(super) done: Vec<u64>,
    pub(super) told: Vec<i32>,
    pub(super) verdict: Option<Verdict>,
    /// How it ended, if that is known.
    pub(super) status: Option<Status>,
    /// Its main process has ended with no handler, and so has passed no signal on.
    pub(super) has_lost_plain_main: bool,
    pub(super) has_refused: bool,
    /// Its family is now the caller's to stop.
    pub(super) is_taken_over: bool,
}

impl Wrapper {
    pub fn new(pid: Pid, has_journal: bool, may_hold_back: bool) -> Self {
        Self {
            pid,
            has_journal,
            may_hold_back,
            plan: None,
            stage: None,
            deadline: None,
            done: Vec::new(),
            told: Vec::new(),
            verdict: None,
            status: None,
            has_lost_plain_main: false,
            has_refused: false,
            is_taken_over: false,
        }
    }

    /// Takes in an entry from before the caller came. An earlier refusal was somebody else's.
    pub fn recall(&mut self, entry: Entry) {
        self.hear(entry);
        self.has_refused = false;
    }

    pub(super) fn hear(&mut self, entry: Entry) {
        match entry {
            Entry::Plan(plan) => self.plan = Some(*plan),
            Entry::Ask(ask) => self.done.extend(ask.done),
            Entry::Stopping { stage, deadline } => {
                (self.stage, self.deadline) = (Some(stage), deadline);
            }
            Entry::Told(pids) => self.told.extend(pids),
            Entry::Said { .. } => {}
            Entry::Refused => {
                (self.stage, self.deadline, self.has_refused) = (None, None, true);
                self.done.clear();
            }
            Entry::Verdict(verdict) => self.verdict = Some(*verdict),
        }
    }

    pub fn is_holding_back(&self) -> bool {
        self.stage.is_some_and(|stage| stage != Stage::Countdown)
    }

    /// Its verdict. A caller that may signal it, but not look into it, has only its exit code.
    pub(super) fn last_word(&self) -> Option<Verdict> {
        if self.has_journal {
            return self.verdict.clone();
        }
        // Version 0.1 calls a crash graceful.
        if let Some(verdict) = &self.verdict {
            let crash = verdict.exit_code.map(Status::Exited).and_then(crash_of);
            return crash.filter(|_| verdict.ending == Ending::Graceful).or(Some(verdict.clone()));
        }
        let reason = Some("its wrapper's verdict cannot be read".into());
        match self.status {
            Some(status) => crash_of(status).map(|crash| Verdict { reason, ..crash }),
            None if self.is_taken_over => None,
            None => Some(Verdict { ending: Ending::Exited, reason, ..Verdict::default() }),
        }
    }

    /// Its grace, if that is known. `Duration::MAX` stands for none.
    pub(super) fn grace(&self) -> Option<Duration> {
        Some(self.plan.as_ref()?.grace.length().unwrap_or(Duration::MAX))
    }

    /// Whether a caller need not run this pre-stop hook.
    pub(super) fn covers_pre_stop(&self, hook: u64) -> bool {
        let has_it = self.plan.as_ref().is_some_and(|plan| plan.pre_stop.contains(&hook));
        let is_too_late = self.stage == Some(Stage::Countdown) || self.verdict.is_some();
        self.has_journal && (has_it || self.done.contains(&hook) || is_too_late)
    }

    pub(super) fn covers_post_stop(&self, hook: u64) -> bool {
        self.verdict.is_some()
            && self.plan.as_ref().is_some_and(|plan| plan.post_stop.contains(&hook))
    }

    /// When a caller with this deadline steps in, though the wrapper lives. One that cannot shorten
    /// its holds must be passed over, or its service would be killed without being asked.
    pub(super) fn takeover_time(&self, given: &Deadline) -> Option<Time> {
        let is_later = self.deadline.is_none_or(|own| own > given.at + KILL_ALLOWANCE);
        let at = if self.may_hold_back && is_later {
            given.reserve_at
        } else {
            given.at + KILL_ALLOWANCE
        };
        // With a verdict it has only its post-stop hooks left, and is on time.
        (!self.is_taken_over && !self.has_refused && self.verdict.is_none()).then_some(at)
    }
}

/// The verdict that an exit code of 128+N stands for.
fn crash_of(status: Status) -> Option<Verdict> {
    let (signal, exit_code) = (Some(crash_in_code(status)?), Some(status.code()));
    Some(Verdict { ending: Ending::Killed, exit_code, signal, ..Verdict::default() })
}
