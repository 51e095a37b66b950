//! The one shutdown that a service has, whoever asks and however often.
//!
//! ```text
//! Look -> Hook(0..) -> Delay -> Drain -> Survey -> Countdown -> Killing -> Done
//! ```

mod countdown;
mod holds;
mod timers;

use std::time::Duration;

use super::action::{Action, Announcement, HookId, Notice};
use super::drain::Draining;
use super::dump;
use super::handover::{self, Handover};
use super::journal::{Ask, Entry, Stage};
use super::killing::Killing;
use super::plan::Plan;
use super::request::{Cause, Request};
use super::routing::{Routing, Scene};
use super::service::{Context, Service, Side};
use super::timing::{Deadline, Time, earliest};
use super::verdict::{Evidence, KillReason};
use super::wrappers::Wrapper;
use crate::signal::{Signal, SignalSet};

/// How long a step waits for `/proc` to answer.
const PATIENCE: Duration = Duration::from_millis(250);
/// A Ctrl+C this soon after the first is a bounce or a held key.
const SECOND_CTRL_C: Duration = Duration::from_secs(1);

pub struct Shutdown {
    pub request: Request,
    pub began: Time,
    /// Every step that anybody has asked for, and those of them that run here.
    plan: Plan,
    own: Plan,
    pub deadline: Option<Deadline>,
    pub phase: Phase,
    /// When the phase began. A delay that a caller lengthens counts from here.
    entered: Time,
    /// When the phase stops waiting for `/proc`.
    impatient_at: Option<Time>,
    /// The deadline's moments up to this time have had their turn.
    handled_until: Option<Time>,
    /// The hooks that have run, here or in a caller, and those that a caller needs to pass.
    done: Vec<u64>,
    required: Vec<u64>,
    /// Set if a main process has ended before our stop signal.
    was_main_asked: Option<bool>,
    has_followed_obeyed_hook: bool,
    has_systemd_told_all: bool,
    has_looked: bool,
    has_listed: bool,
    has_ports: bool,
    has_dumped: bool,
    dump_estimate: dump::Estimate,
    has_announced: bool,
    first_ctrl_c: Option<Time>,
    stop_watching_at: Option<Time>,
    draining: Draining,
    pub routing: Routing,
    pub handover: Handover,
    pub killing: Option<Killing>,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Learning the service's processes and ports, since a hook may close its listeners.
    Look,
    Hook(usize),
    Delay,
    Drain,
    /// Waiting for a fresh survey, which says who gets which signal.
    Survey,
    Countdown,
    Killing,
    /// Our own part is over. A wrapper may still be at work.
    Done,
}

impl Shutdown {
    /// `began` is earlier than now if a caller has run hooks first. Call `look` next.
    pub fn new(plan: Plan, request: Request, began: Time, cx: &Context) -> Self {
        let own = handover::own_part(&plan, cx.service);
        let given = Deadline::given(&plan, began);
        let mut deadline = Deadline::of(&own, request.platform, began);
        // A caller's hooks use up the grace, but never the reserve.
        if let Some(lateness) =
            deadline.and_then(|deadline| cx.now.checked_sub(deadline.reserve_at))
        {
            deadline = Deadline::of(&own, request.platform, began + lateness);
        }
        Self {
            request,
            began,
            deadline,
            phase: Phase::Look,
            entered: cx.now,
            impatient_at: Some(cx.now + PATIENCE),
            handled_until: None,
            done: Vec::new(),
            required: if cx.service.side == Side::Caller {
                own.pre_stop.clone()
            } else {
                Vec::new()
            },
            was_main_asked: None,
            has_followed_obeyed_hook: false,
            has_systemd_told_all: false,
            has_looked: false,
            has_listed: false,
            has_ports: false,
            has_dumped: false,
            dump_estimate: dump::Estimate::default(),
            has_announced: false,
            first_ctrl_c: (request.cause == Cause::CtrlC).then_some(cx.now),
            stop_watching_at: None,
            draining: Draining::default(),
            routing: Routing::new(request, plan.all),
            handover: Handover::new(given),
            killing: None,
            evidence: Evidence::default(),
            plan,
            own,
        }
    }

    pub fn stage(&self) -> Stage {
        match self.phase {
            Phase::Look | Phase::Hook(_) => Stage::Hook,
            Phase::Delay => Stage::Delay,
            Phase::Drain => Stage::Drain,
            Phase::Survey | Phase::Countdown | Phase::Killing | Phase::Done => Stage::Countdown,
        }
    }

    pub fn has_signalled(&self) -> bool {
        self.routing.opened_at.is_some()
    }

    /// Takes in a caller's steps and its deadline. A hook must pass if all who ask have it.
    pub fn join(&mut self, ask: &Ask, is_first: bool, cx: &mut Context) {
        let given = Deadline::given(&ask.plan, cx.now.saturating_sub(ask.age));
        if is_first && ask.plan.drain.is_replaced {
            self.plan.replace();
        }
        self.plan.add(&ask.plan);
        self.own = handover::own_part(&self.plan, cx.service);
        self.routing.tell_all(self.plan.all);
        self.handover.given = Deadline::sooner(self.handover.given, given);
        self.deadline = Deadline::sooner(self.deadline, given).map(|deadline| {
            let wanted = deadline.at.saturating_sub(ask.plan.reserve.unwrap_or_default());
            Deadline { reserve_at: deadline.reserve_at.min(wanted), ..deadline }
        });
        self.done.extend(&ask.done);
        if is_first {
            self.required.clone_from(&self.own.pre_stop);
        }
        self.required.retain(|hook| ask.plan.pre_stop.contains(hook) && !ask.done.contains(hook));
        // A moment that the new deadline has moved into the past must still have its turn.
        self.handled_until = None;
        if self.handover.has_asked {
            self.ask_wrappers(cx);
        }
        self.publish(cx);
    }

    pub fn was_asked(&self) -> bool {
        self.was_main_asked.unwrap_or(self.has_signalled() || self.has_followed_obeyed_hook)
    }

    /// Another request, which no failed hook can call off.
    pub fn insist(&mut self, request: Request, cx: &mut Context) {
        self.required.clear();
        match self.first_ctrl_c {
            _ if request.cause != Cause::CtrlC => {}
            Some(first) if cx.now >= first + SECOND_CTRL_C => self.kill_now(KillReason::CtrlC, cx),
            Some(_) => {}
            None => {
                self.first_ctrl_c = Some(cx.now);
                cx.out.push(Action::Say(Notice::OfferKill));
            }
        }
    }

    /// The signals that a process may die of by our own doing.
    pub fn signals_sent(&self) -> SignalSet {
        self.evidence.kill.iter().fold(self.routing.sent, |sent, _| sent.with(Signal::KILL))
    }

    /// Whether the verdict is due.
    pub fn is_over(&self, service: &Service) -> bool {
        let has_verdicts = service.wrappers.iter().all(|wrapper| wrapper.verdict.is_some());
        let is_waiting = match service.side {
            Side::Wrapper => service.has_children,
            Side::Caller => {
                self.handover.is_waiting(service) || (service.is_listing && !has_verdicts)
            }
        };
        let has_refused = service.wrappers.iter().any(|wrapper| wrapper.has_refused);
        self.phase == Phase::Done && (!is_waiting || self.evidence.failure.is_some() || has_refused)
    }

    /// Enters `phase`, or the first one after it that has something to do.
    fn enter(&mut self, phase: Phase, cx: &mut Context) {
        if matches!(self.phase, Phase::Hook(_))
            && !matches!(phase, Phase::Hook(_))
            && !self.own.pre_stop.is_empty()
        {
            cx.out.push(Action::CancelHook);
        }
        (self.phase, self.entered) = (phase, cx.now);
        if matches!(phase, Phase::Delay | Phase::Survey) && !self.handover.has_asked {
            self.ask_wrappers(cx);
        }
        match phase {
            Phase::Hook(index) => match self.own.pre_stop.get(index).copied() {
                None => return self.enter(Phase::Delay, cx),
                Some(hook)
                    if self.done.contains(&hook) && !self.own.pre_stop[..index].contains(&hook) =>
                {
                    return self.enter(Phase::Hook(index + 1), cx);
                }
                Some(hook) => {
                    self.announce(cx);
                    self.done.push(hook);
                    self.evidence.has_run_hook = true;
                    cx.out.push(Action::RunHook(HookId::PreStop(hook)));
                }
            },
            Phase::Delay if self.own.delay.is_zero() => return self.enter(Phase::Drain, cx),
            Phase::Drain if !self.own.drain.is_on() => return self.enter(Phase::Survey, cx),
            Phase::Drain => self.draining.read_at = Some(cx.now),
            Phase::Survey
                if (self.has_looked && !self.own.holds_back()) || cx.service.is_own_part_gone() =>
            {
                return self.enter(Phase::Countdown, cx);
            }
            Phase::Survey => {
                // A foreign process's children are lost once it has exited, so `stop` waits longer.
                let patience = (cx.service.side == Side::Wrapper).then(|| cx.now + PATIENCE);
                self.impatient_at = earliest([patience, self.latest_signal(cx)]);
                return self.look(cx);
            }
            Phase::Countdown => self.signal(cx),
            Phase::Look | Phase::Delay => {}
            Phase::Killing | Phase::Done => return self.announce(cx),
        }
        self.announce(cx);
        self.publish(cx);
    }

    fn ask_wrappers(&mut self, cx: &mut Context) {
        self.handover.ask(self.request, &self.plan, &self.done, self.began, cx);
    }

    fn announce(&mut self, cx: &mut Context) {
        let service = &*cx.service;
        let is_delegated = !service.wrappers.is_empty() && service.own().next().is_none();
        let can_shorten = |given: &Deadline| {
            let mut graces = service.wrappers.iter().map(Wrapper::grace);
            graces.any(|grace| grace.is_none_or(|grace| grace >= given.grace))
        };
        let deadline =
            if is_delegated { self.handover.given.filter(can_shorten) } else { self.deadline };
        // An inner wrapper says it on the same stderr.
        let is_repeat = is_delegated && service.side == Side::Wrapper && deadline.is_none();
        if !std::mem::replace(&mut self.has_announced, true) && !is_repeat {
            cx.out.push(Action::Announce(Announcement {
                request: self.request,
                targets: service.heads.clone(),
                server: self.routing.server(&Scene::new(service.own().collect(), None, cx.now)),
                deadline: deadline.map(|deadline| (deadline.grace, deadline.at_zero)),
                is_delegated,
            }));
        }
    }

    fn publish(&self, cx: &mut Context) {
        let deadline = self.deadline.map(|deadline| deadline.at);
        if self.phase != Phase::Look {
            cx.out.push(Action::Publish(Entry::Stopping { stage: self.stage(), deadline }));
        }
    }
}
