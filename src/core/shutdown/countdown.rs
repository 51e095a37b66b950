//! From the stop signal to the deadline, and past it.

use std::time::Duration;

use super::{PATIENCE, Phase, Shutdown};
use crate::core::action::Action;
use crate::core::dump;
use crate::core::event::{DumpTarget, Reaction};
use crate::core::journal::Ask;
use crate::core::killing::Killing;
use crate::core::member::{Member, Program};
use crate::core::plan::{Grace, Plan};
use crate::core::request::Cause;
use crate::core::routing::Scene;
use crate::core::sample::Named;
use crate::core::service::{Context, Service, Side};
use crate::core::timing::{AtZero, Deadline};
use crate::core::verdict::{Failure, Kill, KillReason};
use crate::core::wrappers::Wrapper;
use crate::sys::kill::Note;

impl Shutdown {
    pub(super) fn signal(&mut self, cx: &mut Context) {
        if !self.has_signalled() {
            let note = if self.request.cause == Cause::CtrlC { Note::CtrlC } else { Note::Stop };
            self.handover.signal(self.request.signal, note, cx);
        }
        self.route(cx);
        cx.service.surveys.want();
    }

    pub(super) fn route(&mut self, cx: &mut Context) {
        let scene = Scene::new(cx.service.own().collect(), self.deadline, cx.now);
        self.routing.observe(&scene);
        if std::mem::take(&mut self.has_systemd_told_all) {
            let everybody: Vec<_> =
                scene.members.iter().map(|member| member.pid.as_raw()).collect();
            self.routing.inherit(&everybody, None);
        }
        self.routing.route(&scene, cx.out);
        self.hurry_inner_wrappers(&scene, cx.out);
        if self.routing.is_watching() {
            self.stop_watching_at.get_or_insert(cx.now + PATIENCE);
        }
    }

    /// A wrapper behind a script is told by the usual rules, and so knows nothing of our deadline.
    /// Its holds must end with the start of our reserve, or its service would be killed unasked.
    fn hurry_inner_wrappers(&self, scene: &Scene, out: &mut Vec<Action>) {
        let kills = |deadline: &Deadline| deadline.at_zero == AtZero::Kill;
        let Some(deadline) = self.deadline.filter(kills) else { return };
        if !self.is_in_reserve(scene.now) {
            return;
        }
        let left = deadline.at.saturating_sub(scene.now);
        let plan = Plan { grace: Grace::Given(left), reserve: Some(left), ..Plan::default() };
        let ask = Ask { request: self.request, age: Duration::ZERO, plan, done: Vec::new() };
        let wrappers = scene.members.iter().filter(|member| member.is_lameduck());
        out.extend(wrappers.map(|wrapper| Action::Hurry(wrapper.pid, ask.clone().into())));
    }

    pub fn watched(&mut self, reaction: Reaction, cx: &mut Context) {
        self.routing.watched(reaction);
        self.stop_watching_at = self.routing.is_watching().then(|| cx.now + PATIENCE);
        cx.service.surveys.want();
    }

    /// An exit may leave orphans. Those of a foreign script's trap need a search of their own.
    pub fn noticed_exit(&mut self, member: Option<Member>, service: &mut Service) {
        if let Some(killing) = &mut self.killing {
            return killing.sweeps.want();
        }
        service.surveys.want();
        let has_trap = |member: &Member| {
            member.program == Program::Script && member.handles(self.request.signal)
        };
        let may_lose_orphans = service.side == Side::Caller && service.wrappers.is_empty();
        let script = member.filter(|member| may_lose_orphans && has_trap(member));
        service.exited_scripts.extend(script.zip(self.routing.opened_at));
    }

    pub fn dump(&mut self, targets: Vec<DumpTarget>, cx: &mut Context) {
        if self.phase == Phase::Countdown {
            let was_told = |member: &_| self.routing.was_told(member);
            self.evidence.dump =
                dump::send(self.plan.dump, targets, &cx.service.tree, was_told, cx.out);
        }
    }

    pub(super) fn reach_deadline(&mut self, cx: &mut Context) {
        if matches!(self.phase, Phase::Look | Phase::Hook(_)) && !self.required.is_empty() {
            return self.fail(Failure::Refused, cx);
        }
        if !self.handover.has_asked {
            self.ask_wrappers(cx);
        }
        let is_delegated = cx.service.own().next().is_none() && !cx.service.wrappers.is_empty();
        match self.deadline.map(|deadline| deadline.at_zero) {
            Some(AtZero::Kill) if !is_delegated => self.kill(KillReason::Deadline, cx),
            Some(AtZero::Fail) if !is_delegated => {
                self.enter(Phase::Countdown, cx);
                self.fail(Failure::Overdue(cx.service.own_names()), cx);
            }
            _ if self.phase == Phase::Countdown => {}
            _ => self.enter(Phase::Countdown, cx),
        }
    }

    pub fn kill_now(&mut self, reason: KillReason, cx: &mut Context) {
        cx.service.wrappers.iter_mut().for_each(|wrapper| wrapper.is_taken_over = true);
        if self.phase != Phase::Killing {
            self.kill(reason, cx);
        }
    }

    /// The service is asked first, even with no time left. A foreign one is suspended before that,
    /// or it could exit and take the way to its children with it.
    pub(super) fn kill(&mut self, reason: KillReason, cx: &mut Context) {
        let mut asking = Vec::new();
        if !self.has_signalled() {
            self.signal(&mut Context { out: &mut asking, service: cx.service, now: cx.now });
        }
        asking.push(Action::StopWatching);
        let at_once = vec![Action::KillAtOnce(cx.service.own_pids())];
        let order =
            if cx.service.side == Side::Wrapper { [asking, at_once] } else { [at_once, asking] };
        cx.out.extend(order.into_iter().flatten());

        let unsignalled = cx.service.own().filter(|member| !self.routing.was_told(member));
        let unsignalled = unsignalled.map(Named::from).collect();
        self.evidence.kill = Some(Kill { reason, victims: cx.service.own_names(), unsignalled });
        self.killing = Some(Killing::begin(cx.now));
        cx.service.exited_scripts.clear();
        self.enter(Phase::Killing, cx);
        self.go_on_killing(cx);
    }

    pub(super) fn go_on_killing(&mut self, cx: &mut Context) {
        if self.killing.as_mut().is_some_and(|killing| !killing.tick(cx)) {
            self.fail(Failure::Unkillable(cx.service.own().cloned().collect()), cx);
        }
    }

    pub(super) fn fail(&mut self, failure: Failure, cx: &mut Context) {
        self.evidence.failure = Some(failure);
        self.enter(Phase::Done, cx);
    }

    pub(super) fn take_over(&mut self, wrapper: &Wrapper, cx: &mut Context) {
        cx.service.fates.expose(wrapper.pid);
        self.routing.observe(&Scene::new(cx.service.own().collect(), self.deadline, cx.now));
        let oldest = cx.service.family(wrapper.pid).min_by_key(|member| (member.start, member.pid));
        let main = oldest.filter(|_| !wrapper.has_lost_plain_main);
        self.routing.inherit(&wrapper.told, main.map(|main| main.pid));
        if self.phase == Phase::Done && self.evidence.failure.is_none() {
            // The service keeps the time that it was promised.
            let promised = wrapper.deadline.map(|at| {
                let grace = at.saturating_sub(self.began);
                Deadline { at, grace, reserve_at: at - grace / 3, at_zero: AtZero::Kill }
            });
            let default = self.deadline.filter(|_| wrapper.grace() != Some(Duration::MAX));
            self.deadline = Deadline::sooner(self.handover.given, promised).or(default);
            (self.handled_until, self.killing) = (None, None);
            self.enter(Phase::Countdown, cx);
        }
    }
}
