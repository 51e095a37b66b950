//! What the rules know: the processes as last surveyed, and what each has been through.

use std::collections::{BTreeMap, BTreeSet};

use nix::unistd::Pid;

use crate::core::member::{Member, PipeId, Role};
use crate::core::request::{Cause, Request};
use crate::core::servers::Server;
use crate::core::timing::{Deadline, Time};
use crate::signal::Signal;

/// When a process gets the stop signal, from the soonest to the latest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Now,
    /// When only the reserve is left.
    Reserve,
    /// Just before a kill of our own.
    LastMoment,
    /// Not from us, as things stand.
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Told {
    #[default]
    No,
    /// Its parent may have passed the signal on. It has not while `Member::naps` stays at this.
    Maybe(Option<u64>),
    ByParent,
    ByUs,
}

/// What a parent does about its children's stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stance {
    #[default]
    Unasked,
    Handling,
    /// It is a script with no trap, and the signal has ended it.
    Dying,
    /// It cannot pass the signal on. With `spares_jobs`, tini would have let its children finish.
    Bypassed {
        spares_jobs: bool,
    },
    /// Its trap waits for this child.
    Deferred(Pid),
    /// It would hang up on the children whose terminal it owns.
    OwnsTerminal,
}

#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub start: Option<u64>,
    pub told: Told,
    pub stance: Stance,
    /// It was there before the stop signal, so it is no part of anybody's clean-up.
    pub predates_signal: bool,
    /// Its parent when it was first seen, if that was a script or a runner, and whether that had a
    /// handler.
    pub script: Option<(Pid, bool)>,
    pub was_continued: bool,
    /// `Member::work_done`, and since when it has been that with nobody left to wait for.
    pub quiet: Option<(u64, Time)>,
    /// A server that is still owed its second signal.
    pub second_signal: Option<SecondSignal>,
}

#[derive(Clone, Copy, Debug)]
pub struct SecondSignal {
    pub signal: Signal,
    /// It is due once the children from before the first have gone.
    pub follows_workers: bool,
    /// It went out in mid-reload, where the server may lose it. New children show that it has.
    pub may_be_lost: bool,
}

/// What holds for the whole shutdown.
#[derive(Debug)]
pub struct History {
    pub request: Request,
    pub all: bool,
    pub standings: BTreeMap<Pid, Standing>,
    /// The pipes that some process was seen to have as its output.
    pub fed_pipes: BTreeSet<PipeId>,
    /// Somebody with a handler has been told, and may have started a clean-up.
    pub has_told_handler: bool,
    pub watches_running: usize,
}

pub struct Scene<'a> {
    /// Parents come before their children.
    pub members: Vec<&'a Member>,
    by_pid: BTreeMap<Pid, &'a Member>,
    children: BTreeMap<Pid, Vec<&'a Member>>,
    pub deadline: Option<Deadline>,
    pub now: Time,
}

impl<'a> Scene<'a> {
    pub fn new(mut members: Vec<&'a Member>, deadline: Option<Deadline>, now: Time) -> Self {
        members
            .sort_unstable_by_key(|member| (member.role != Role::Main, member.start, member.pid));
        let mut children = BTreeMap::<_, Vec<_>>::new();
        for member in &members {
            if let Some(parent) = member.parent {
                children.entry(parent).or_default().push(*member);
            }
        }
        let by_pid = members.iter().map(|member| (member.pid, *member)).collect();
        Self { members, by_pid, children, deadline, now }
    }

    pub fn get(&self, pid: Pid) -> Option<&'a Member> {
        self.by_pid.get(&pid).copied()
    }

    pub fn parent(&self, member: &Member) -> Option<&'a Member> {
        self.get(member.parent?)
    }

    pub fn main(&self, member: &Member) -> Option<&'a Member> {
        self.get(member.family).filter(|main| main.role == Role::Main)
    }

    pub fn children(&self, member: &Member) -> &[&'a Member] {
        self.children.get(&member.pid).map_or(&[], Vec::as_slice)
    }

    /// `root`, and what can be reached from it through parents that `opens` accepts.
    pub fn below(&self, root: &'a Member, opens: impl Fn(&Member) -> bool) -> Vec<&'a Member> {
        let (mut found, mut next) = (vec![root], 0);
        // A survey is no snapshot, so a reused pid could close a circle of parents.
        while let Some(parent) = found.get(next).filter(|_| next < self.members.len()) {
            if opens(parent) {
                found.extend(self.children(parent));
            }
            next += 1;
        }
        found
    }

    pub fn has_come(&self, when: When) -> bool {
        let at = match when {
            When::Now => Some(self.now),
            When::Reserve => self.deadline.map(|deadline| deadline.reserve_at),
            When::LastMoment => self.deadline.and_then(|deadline| deadline.last_moment()),
            When::Never => None,
        };
        at.is_some_and(|at| at <= self.now)
    }
}

impl History {
    pub fn new(request: Request, all: bool) -> Self {
        let (standings, fed_pipes) = (BTreeMap::new(), BTreeSet::new());
        Self { request, all, standings, fed_pipes, has_told_handler: false, watches_running: 0 }
    }

    pub fn of(&self, member: &Member) -> &Standing {
        &self.standings[&member.pid]
    }

    pub fn edit(&mut self, pid: Pid, change: impl FnOnce(&mut Standing)) {
        self.standings.get_mut(&pid).map(change);
    }

    pub fn server(&self, member: &Member) -> Option<&'static Server> {
        let is_free = self.request.signal == Signal::TERM && !self.request.is_chosen;
        is_free.then(|| Server::of(member)).flatten()
    }

    /// The stop signal of one process. `app &` ignores INT and QUIT, so such a one gets TERM.
    pub fn signal_for(&self, member: &Member) -> Signal {
        let signal = self.server(member).map_or(self.request.signal, |server| server.signal);
        let is_deaf = member.ignores.contains(signal) && member.role != Role::Main;
        if is_deaf { Signal::TERM } else { signal }
    }

    pub fn handles(&self, member: &Member) -> bool {
        member.handles(self.signal_for(member))
    }

    /// Whether it looks like a service rather than a job.
    pub fn is_service(&self, member: &Member) -> bool {
        member.listens || self.handles(member)
    }

    /// The pipe through which it gets another's output. The first survey of leftovers comes too
    /// late to see the writer.
    pub fn input<'a>(&self, member: &'a Member) -> Option<&'a PipeId> {
        let is_late = matches!(self.request.cause, Cause::Exit(_));
        member.reads.as_ref().filter(|pipe| is_late || self.fed_pipes.contains(*pipe))
    }
}

impl Standing {
    pub fn is_told(&self) -> bool {
        matches!(self.told, Told::ByUs | Told::ByParent)
    }
}
