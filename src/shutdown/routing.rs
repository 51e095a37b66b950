//! Which process gets the stop signal, and when. The main process gets it first and alone, since
//! a master stops its own workers. These rules cover the rest.

use std::collections::{BTreeMap, BTreeSet};

use nix::unistd::Pid;

use super::{Member, PipeId, Role};
use crate::signal::Signal;

pub struct Routing {
    signal: Signal,
    all: bool,
    by_ctrl_c: bool,
    main_signalled: bool,
    /// Each member that has been seen, by pid, with what it was sent.
    sent: BTreeMap<Pid, Sent>,
}

#[derive(Clone, Copy, Default)]
struct Sent {
    start: Option<u64>,
    stop: bool,
    resume: bool,
}

/// What the rules need to know of the service as a whole.
struct Scene<'a> {
    by_pid: BTreeMap<Pid, &'a Member>,
    families_with_main: BTreeSet<Pid>,
    pipes_with_writer: BTreeSet<&'a PipeId>,
    /// The process groups, by family, that SIGINT is spread over.
    interrupted: BTreeSet<(Pid, Option<Pid>)>,
    in_reserve: bool,
}

impl Routing {
    pub fn new(signal: Signal, all: bool, by_ctrl_c: bool) -> Self {
        Self { signal, all, by_ctrl_c, main_signalled: false, sent: BTreeMap::new() }
    }

    /// Notes that the main process is being signalled, and says with what.
    pub fn open(&mut self) -> Signal {
        self.main_signalled = true;
        self.signal
    }

    pub fn has_signalled(&self, member: &Member) -> bool {
        match member.role {
            Role::Main | Role::Wrapper => self.main_signalled,
            Role::Descendant => self.sent_to(member).stop,
        }
    }

    /// The signals that are due, given who is alive now.
    pub fn route(&mut self, members: &[&Member], in_reserve: bool) -> Vec<(Pid, Signal)> {
        let mains = members.iter().filter(|it| it.role == Role::Main);
        let mut scene = Scene {
            by_pid: members.iter().map(|it| (it.pid, *it)).collect(),
            families_with_main: mains.map(|it| it.family).collect(),
            pipes_with_writer: members.iter().flat_map(|it| &it.writes).collect(),
            interrupted: BTreeSet::new(),
            in_reserve,
        };
        self.sent.retain(|pid, _| scene.by_pid.contains_key(pid));
        // What a process gets depends on what its parent got, so the oldest go first.
        let mut members = members.to_vec();
        members.sort_unstable_by_key(|it| (it.role != Role::Main, it.start, it.pid));

        let mut due = Vec::new();
        for member in members {
            let mut sent = self.sent_to(member);
            if !self.has_signalled(member)
                && let Some(signal) = self.signal_for(member, &scene)
            {
                due.push((member.pid, signal));
                sent = Sent { stop: true, resume: false, ..sent };
            }
            if member.suspended && !sent.resume {
                due.push((member.pid, Signal::CONT));
                sent.resume = true;
            }
            self.sent.insert(member.pid, sent);
            // A shell that waits on a child swallows INT.
            let spreads = member.is_shell || (self.by_ctrl_c && member.role == Role::Main);
            if spreads && self.signal == Signal::INT && self.has_signalled(member) {
                scene.interrupted.insert((member.family, member.group));
            }
        }
        due
    }

    fn signal_for(&self, member: &Member, scene: &Scene) -> Option<Signal> {
        let ignores = member.ignores.contains(self.signal) && self.signal != Signal::TERM;
        let catches = member.catches.contains(self.signal);
        // `app | tee log`: the reader ends by itself, and would lose its last lines to a signal.
        let is_reader = member.reads.is_some();

        let interrupted = scene.interrupted.contains(&(member.family, member.group));
        let with_the_rest = self.all || (interrupted && (catches || !is_reader));
        if with_the_rest && member.is_elder && !ignores {
            return Some(self.signal);
        }

        let parent = member.parent.map(|parent| scene.by_pid.get(&parent));
        let stranded = match parent {
            None => false,
            Some(None) => !scene.families_with_main.contains(&member.family),
            Some(Some(parent)) => scene.in_reserve && member.is_elder && self.swallows(parent),
        };
        // `echo password | server`: end of input has not ended it, and it has code for the signal.
        let unfed = member.reads.as_ref().is_some_and(|it| !scene.pipes_with_writer.contains(it));
        let signal = if ignores { Signal::TERM } else { self.signal };
        let outlived_input = scene.in_reserve && unfed && member.catches.contains(signal);
        (stranded && (!is_reader || outlived_input)).then_some(signal)
    }

    /// Whether `member` is a shell that lives on after the stop signal, or would.
    fn swallows(&self, member: &Member) -> bool {
        member.is_shell && (self.has_signalled(member) || member.catches.contains(self.signal))
    }

    fn sent_to(&self, member: &Member) -> Sent {
        let same_process = |sent: &&Sent| sent.start.zip(member.start).is_none_or(|(a, b)| a == b);
        let sent = self.sent.get(&member.pid).filter(same_process);
        Sent { start: member.start, ..sent.copied().unwrap_or_default() }
    }
}
