//! The service as `stop` has it: processes that somebody else started.
//!
//! A family under a live wrapper is that wrapper's to stop. So a `stop` goes in rounds: one with a
//! deadline while there is something for it to kill, and one without while it only waits.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use nix::unistd::Pid;

use super::target::Target;
use super::{Demand, Life, Members, Service};
use crate::error::describe;
use crate::inspect::sample::Named;
use crate::inspect::sweep::is_worth_suspending;
use crate::inspect::tree::Scope;
use crate::pidfile::{Record, RecordFile};
use crate::report;
use crate::shutdown::{Member, Role};
use crate::signal::{Signal, SignalSet};
use crate::sys::kill::Note;
use crate::sys::process::Reaped;
use crate::sys::signals::{self, Received};

const INTERRUPTS: SignalSet =
    SignalSet::of(&[Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT]);

pub struct Foreign {
    members: Members,
    heads: Vec<Named>,
    /// Each wrapper, with its record if we may read it.
    records: BTreeMap<Pid, Option<RecordFile>>,
    only_main: bool,
    /// A grace was given, which also bounds the wrappers' families.
    overrules: bool,
    has_signalled: bool,
    has_warned: bool,
    only_waits: bool,
    interrupts: SignalSet,
}

impl Foreign {
    pub fn new(targets: Vec<Target>, only_main: bool, overrules: bool) -> Self {
        let interrupts: SignalSet =
            INTERRUPTS.iter().filter(|it| !signals::is_ignored(*it)).collect();
        signals::reset(Signal::CHLD);
        signals::set_mask(interrupts.union(SignalSet::FROM_WRITES).with(Signal::CHLD));
        let wrappers = targets.iter().filter(|it| it.is_wrapper()).map(|it| it.process.pid());
        let mut this = Self {
            members: Members::default(),
            heads: targets.iter().map(|it| it.head.clone()).collect(),
            records: wrappers.map(|pid| (pid, RecordFile::of_wrapper(pid))).collect(),
            only_main,
            overrules,
            has_signalled: false,
            has_warned: false,
            only_waits: false,
            interrupts,
        };
        this.members.merge(&[], targets.into_iter().map(|it| it.process).collect());
        this.only_waits = !overrules && this.doomed(false).is_empty();
        this
    }

    /// Whether this round has nothing of its own to kill.
    pub fn only_waits(&self) -> bool {
        self.only_waits
    }

    /// Begins the next round. False if everything is gone.
    pub fn next_round(&mut self) -> bool {
        self.members.remove_reaped();
        self.overrules = false;
        self.only_waits = self.doomed(false).is_empty();
        self.members.iter().next().is_some()
    }

    pub fn records(&self) -> impl Iterator<Item = Record> {
        self.records.values().flatten().filter_map(RecordFile::read)
    }

    fn wrappers(&self) -> BTreeSet<Pid> {
        self.records.keys().copied().filter(|pid| self.members.get(*pid).is_some()).collect()
    }

    fn tell_wrappers(&self, signal: Signal, note: Note) {
        self.wrappers().into_iter().for_each(|pid| self.members.signal(pid, signal, Some(note)));
    }
}

/// `restart` can be interrupted again while it waits for the new service.
impl Drop for Foreign {
    fn drop(&mut self) {
        signals::set_mask(SignalSet::FROM_WRITES);
    }
}

impl Service for Foreign {
    fn listens_for(&self) -> SignalSet {
        self.interrupts.with(Signal::CHLD)
    }

    fn receive(&mut self, received: Received, _stopping: bool) -> Option<Demand> {
        Some(Demand::Abandon(received.signal))
    }

    fn reaped(&mut self, _answer: Reaped, _stopping: bool) {}

    fn members(&mut self) -> &mut Members {
        &mut self.members
    }

    fn scope(&self, sweep: bool) -> Scope {
        let spared = if sweep && !self.overrules { self.wrappers() } else { BTreeSet::new() };
        let known = self.members.processes().filter(|it| !spared.contains(&it.member.family));
        Scope { known: known.cloned().collect(), only_main: self.only_main, ..Scope::default() }
    }

    fn wants_survey(&self) -> bool {
        false
    }

    fn surveyed(&mut self, gap: Option<std::io::Error>) {
        // A suspended wrapper would keep no deadline.
        for pid in self.wrappers().into_iter().filter(|_| self.has_signalled) {
            if self.members.get(pid).is_some_and(|it| it.member.suspended) {
                self.members.signal(pid, Signal::CONT, None);
            }
        }
        if let Some(error) = gap.filter(|_| !self.only_main && !self.has_warned) {
            self.has_warned = true;
            let cause = describe(&error);
            report::warn(&format!("descendants cannot be seen ({cause}), and may be left running"));
        }
    }

    fn has_unwatched(&self) -> bool {
        self.members.descriptors().next().is_none()
    }

    fn doomed(&self, to_signal: bool) -> Vec<&Member> {
        let spared = if self.overrules && !to_signal { BTreeSet::new() } else { self.wrappers() };
        self.members
            .iter()
            .filter(|it| it.role != Role::Wrapper && !spared.contains(&it.family))
            .collect()
    }

    fn heads(&self) -> Vec<Named> {
        self.heads.clone()
    }

    fn signal_main(&mut self, signal: Signal) {
        if !std::mem::replace(&mut self.has_signalled, true) {
            self.tell_wrappers(signal, Note::Stop);
            let mains = self.members.iter().filter(|it| it.role == Role::Main);
            mains.for_each(|it| self.members.signal(it.pid, signal, None));
        }
    }

    /// Killing what is known would lose its children to init, so it is only suspended here, and
    /// killed by the sweep.
    fn kill_at_once(&mut self) {
        let mut pids: Vec<_> = self.doomed(false).iter().map(|it| it.pid).collect();
        pids.retain(|pid| {
            self.only_main || self.members.get(*pid).is_some_and(is_worth_suspending)
        });
        self.members.signal_held(&pids, if self.only_main { Signal::KILL } else { Signal::STOP });
        self.has_signalled = true;
        if self.overrules {
            self.tell_wrappers(Signal::TERM, Note::KillNow);
        }
    }

    fn life(&self) -> Life {
        let is_over = match self.only_waits {
            // A wrapper has died, and its family is now ours to stop.
            true => !self.doomed(false).is_empty(),
            false => self.has_signalled && self.doomed(false).is_empty(),
        };
        if is_over || self.members.iter().next().is_none() {
            Life::NoneKnown
        } else {
            Life::Running
        }
    }

    fn delegated_time_left(&self) -> Option<Duration> {
        self.records().filter_map(|record| record.left()).max()
    }
}
