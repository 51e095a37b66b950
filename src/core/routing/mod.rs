//! Who is told to stop, and when. Each process that needs the stop signal gets it once in all,
//! counting what its parent passed on, and as early as is safe.

mod doubt;
mod order;
mod rules;
mod scene;

use std::collections::BTreeMap;

use nix::unistd::Pid;

use self::rules::{Approach, Turn};
pub use self::scene::Scene;
use self::scene::{History, SecondSignal, Stance, Standing, Told, When};
use super::action::{Action, Watch};
use super::journal::Entry;
use super::member::{Member, Program};
use super::request::Request;
use super::sample::Named;
use super::timing::Time;
use crate::signal::{Signal, SignalSet};

pub struct Routing {
    history: History,
    /// When the first signal went out.
    pub opened_at: Option<Time>,
    /// Every signal that has been sent to stop a process.
    pub sent: SignalSet,
    /// A reader may have caught up by the next survey.
    pub awaits_reader: bool,
    newly_told: Vec<i32>,
}

impl Routing {
    pub fn new(request: Request, all: bool) -> Self {
        Self {
            history: History::new(request, all),
            opened_at: None,
            sent: SignalSet::EMPTY,
            awaits_reader: false,
            newly_told: Vec::new(),
        }
    }

    pub fn tell_all(&mut self, all: bool) {
        self.history.all = all;
    }

    pub fn is_watching(&self) -> bool {
        self.history.watches_running > 0
    }

    pub fn was_told(&self, member: &Member) -> bool {
        self.history.standings.get(&member.pid).is_some_and(Standing::is_told)
    }

    pub fn predates_signal(&self, member: &Member) -> bool {
        self.history.standings.get(&member.pid).is_none_or(|standing| standing.predates_signal)
    }

    /// The first well-known server, and the signal that it gets instead.
    pub fn server(&self, scene: &Scene) -> Option<(Named, Signal)> {
        let is_reached =
            |member: &Member| scene.parent(member).is_none_or(|parent| parent.is_launcher());
        let mut reached = scene.members.iter().filter(|member| is_reached(member));
        let (member, server) =
            reached.find_map(|member| Some((member, self.history.server(member)?)))?;
        (server.signal != Signal::TERM).then(|| (Named::from(*member), server.signal))
    }

    /// Takes in a survey, before the signal or after it.
    pub fn observe(&mut self, scene: &Scene) {
        let history = &mut self.history;
        history.standings.retain(|pid, standing| {
            let is_same =
                |member: &Member| standing.start.zip(member.start).is_none_or(|(a, b)| a == b);
            scene.get(*pid).is_some_and(is_same)
        });
        for member in &scene.members {
            history.fed_pipes.extend(member.writes.iter().cloned());
            let script = scene
                .parent(member)
                .filter(|member| matches!(member.program, Program::Script | Program::Runner));
            let script = script.map(|script| (script.pid, history.handles(script)));
            let predates_signal = self.opened_at.is_none_or(|at| member.born <= at);
            let new = Standing { predates_signal, ..Standing::default() };
            let standing = history.standings.entry(member.pid).or_insert(new);
            (standing.start, standing.script) = (member.start, script.or(standing.script));
        }
    }

    /// Goes on where a wrapper has left off, which has `told` these. The kernel may have sent its
    /// `main` process the stop signal too.
    pub fn inherit(&mut self, told: &[i32], main: Option<Pid>) {
        if let Some(main) = main {
            self.history.edit(main, |standing| standing.told = Told::Maybe(None));
        }
        for pid in told {
            self.history.edit(Pid::from_raw(*pid), |standing| {
                (standing.told, standing.stance) = (Told::ByParent, Stance::Handling);
            });
        }
    }

    /// Sends the signals that are due. Call `observe` with the same scene first.
    pub fn route(&mut self, scene: &Scene, out: &mut Vec<Action>) {
        self.opened_at.get_or_insert(scene.now);
        self.awaits_reader = false;
        let (mut waits, mut turns) = (BTreeMap::new(), BTreeMap::new());
        for member in &scene.members {
            if self.history.of(member).is_told() {
                self.follow_up(member, scene, out);
                continue;
            }
            if rules::is_told_with_the_rest(member, scene, &self.history) {
                self.tell(member, self.history.signal_for(member), Stance::Handling, scene, out);
                continue;
            }
            let turn = rules::turn(member, scene, &self.history);
            if !scene.has_come(turn.when) {
                continue;
            }
            let is_main = member.pid == member.family;
            let wait = (!is_main).then(|| order::wait(member, turn.yields, scene, &self.history));
            match wait.flatten() {
                Some(wait) if !scene.has_come(wait.limit) => {
                    waits.insert(member.pid, wait);
                    turns.insert(member.pid, (*member, turn));
                }
                None if !is_main && !self.has_caught_up(member, turn, scene) => {}
                Some(_) | None => self.approach(member, turn, scene, out),
            }
        }
        for pid in order::circle_breakers(&waits, scene) {
            self.approach(turns[&pid].0, turns[&pid].1, scene, out);
        }
        self.continue_suspended(scene, out);
        if !self.newly_told.is_empty() {
            out.push(Action::Publish(Entry::Told(std::mem::take(&mut self.newly_told))));
        }
    }

    fn has_caught_up<'a>(&mut self, member: &'a Member, turn: Turn, scene: &Scene<'a>) -> bool {
        let earlier =
            self.history.of(member).quiet.filter(|(work, _)| Some(*work) == member.work_done);
        let quiet = earlier.or(member.work_done.map(|work| (work, scene.now)));
        self.history.edit(member.pid, |standing| standing.quiet = quiet);
        let idle = quiet.map(|(_, since)| scene.now.saturating_sub(since));
        let has =
            scene.has_come(order::after_input(member, turn.yields, idle, scene, &self.history));
        self.awaits_reader |= !has;
        has
    }

    fn approach<'a>(
        &mut self,
        member: &'a Member,
        turn: Turn,
        scene: &Scene<'a>,
        out: &mut Vec<Action>,
    ) {
        match rules::approach(member, turn, scene, &self.history) {
            Approach::PassOver(stance) => {
                self.history.edit(member.pid, |standing| standing.stance = stance)
            }
            Approach::Tell(signal, stance) => self.tell(member, signal, stance, scene, out),
        }
    }

    fn tell<'a>(
        &mut self,
        member: &'a Member,
        signal: Signal,
        stance: Stance,
        scene: &Scene<'a>,
        out: &mut Vec<Action>,
    ) {
        let reacts = stance == Stance::Handling && member.handles(signal);
        // The end of a child that only keeps a script alive lets the script's trap run.
        let is_keep_alive = matches!(member.program, Program::Sleep(_) | Program::Follower);
        let waiting_script = scene.parent(member).filter(|parent| {
            is_keep_alive && self.history.of(parent).stance == Stance::Deferred(member.pid)
        });
        let second_signal = self.history.server(member).and_then(|server| {
            let follows_workers = server.reloads && !scene.children(member).is_empty();
            Some(SecondSignal { signal: server.then?, follows_workers, may_be_lost: false })
        });
        self.history.edit(member.pid, |standing| {
            (standing.told, standing.stance, standing.second_signal) =
                (Told::ByUs, stance, second_signal);
            standing.was_continued = false;
        });
        self.history.has_told_handler |= reacts || member.start.is_none();
        self.sent = self.sent.with(signal);
        self.newly_told.push(member.pid.as_raw());

        let parent = waiting_script.or(reacts.then_some(member));
        match parent.and_then(|parent| Some((parent.pid, self.cast_doubt(parent, scene)?))) {
            Some((parent, children)) => {
                self.history.watches_running += 1;
                // The watch continues it, or there would be nothing to see.
                self.history.edit(parent, |standing| standing.was_continued = true);
                out.push(Action::Watch(Watch { target: member.pid, signal, parent, children }));
            }
            None => out.push(Action::Signal(member.pid, signal)),
        }
    }

    fn follow_up(&mut self, server: &Member, scene: &Scene, out: &mut Vec<Action>) {
        let Some(second) = self.history.of(server).second_signal else { return };
        let workers = scene.children(server);
        let are_replaced = second.follows_workers
            && !workers.iter().any(|worker| self.predates_signal(worker))
            && !(second.may_be_lost && workers.is_empty());
        if are_replaced || scene.has_come(When::Reserve) {
            let again = SecondSignal { may_be_lost: true, ..second };
            let again = (are_replaced && workers.is_empty()).then_some(again);
            self.history.edit(server.pid, |standing| standing.second_signal = again);
            out.push(Action::Signal(server.pid, second.signal));
        }
    }

    /// A suspended worker is continued too, so that its master can stop it. A watch continues what
    /// it has suspended itself.
    fn continue_suspended(&mut self, scene: &Scene, out: &mut Vec<Action>) {
        if self.is_watching() {
            return;
        }
        for member in scene.members.iter().filter(|member| member.suspended) {
            if !self.history.of(member).was_continued {
                self.history.edit(member.pid, |standing| standing.was_continued = true);
                out.push(Action::Signal(member.pid, Signal::CONT));
            }
        }
    }
}
