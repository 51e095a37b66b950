//! The phases before the stop signal.

use std::time::Duration;

use super::{PATIENCE, Phase, Shutdown};
use crate::core::action::{Action, Notice};
use crate::core::event::Reading;
use crate::core::handover;
use crate::core::request::Platform;
use crate::core::routing::Scene;
use crate::core::service::{Context, Side};
use crate::core::timing::{Time, earliest, fires};
use crate::core::verdict::{Failure, OBEDIENT};
use crate::sys::process::Status;

/// How long the stop signal waits for a survey once the reserve has begun.
const PATIENCE_IN_RESERVE: Duration = Duration::from_millis(100);
/// Unless its unit says otherwise, systemd signals every process, lameduck first. This long shows
/// whether it does.
const SYSTEMDS_ROUND: Duration = Duration::from_millis(25);

impl Shutdown {
    pub fn look(&mut self, cx: &mut Context) {
        cx.service.surveys.want();
        if cx.service.side == Side::Wrapper
            && cx.service.fates.main.is_none()
            && cx.service.wrappers.is_empty()
        {
            cx.out.push(Action::Glance);
        }
    }

    /// The main process has turned out to be another lameduck.
    pub fn delegate(&mut self, cx: &mut Context) {
        self.own = handover::own_part(&self.plan, cx.service);
        self.surveyed(cx);
    }

    pub fn listed(&mut self, cx: &mut Context) {
        if !std::mem::replace(&mut self.has_listed, true) {
            cx.out.push(Action::FindPorts(self.own.drain.ports.clone()));
        }
        if self.phase == Phase::Survey {
            self.impatient_at = earliest([self.impatient_at, Some(cx.now + PATIENCE)]);
        }
    }

    /// The service is known well enough to route by.
    pub fn surveyed(&mut self, cx: &mut Context) {
        self.routing.observe(&Scene::new(cx.service.own().collect(), self.deadline, cx.now));
        self.handover.continue_suspended(cx);
        match self.phase {
            Phase::Look => {
                self.has_looked = true;
                self.end_look_if_ready(cx);
            }
            Phase::Survey => self.enter(Phase::Countdown, cx),
            Phase::Countdown => self.route(cx),
            Phase::Hook(_) | Phase::Delay | Phase::Drain | Phase::Killing | Phase::Done => {}
        }
    }

    /// Before our stop signal, a main process has been asked only if a hook or systemd did that.
    pub fn main_ended(&mut self, status: Option<Status>, side: Side) {
        if self.has_signalled() {
            if side == Side::Caller && self.phase == Phase::Countdown && !self.has_listed {
                self.evidence.failure = Some(Failure::Unlisted);
            }
            return;
        }
        let is_by_systemd = self.request.platform == Some(Platform::Systemd)
            && status == Some(Status::Killed(self.request.signal));
        self.has_systemd_told_all |= is_by_systemd;
        let is_asked = is_by_systemd || self.obeys_hook(status);
        self.was_main_asked = Some(self.was_main_asked != Some(false) && is_asked);
    }

    /// The same for a process that is followed, or has a wrapper. It may have left others, which are still told.
    pub fn followed_ended(&mut self, status: Option<Status>) {
        self.has_followed_obeyed_hook = self.obeys_hook(status);
    }

    fn obeys_hook(&self, status: Option<Status>) -> bool {
        !self.done.is_empty() && status.is_none_or(|status| OBEDIENT.contains(&status.code()))
    }

    pub fn ports_found(&mut self, cx: &mut Context) {
        self.has_ports = true;
        if self.phase == Phase::Look {
            self.end_look_if_ready(cx);
        }
    }

    pub(super) fn end_look_if_ready(&mut self, cx: &mut Context) {
        // `stop` is not in a hurry, and wants the ports for its progress lines.
        let needs_ports = self.own.drain.is_on() || cx.service.side == Side::Caller;
        let is_ready = self.has_looked && (self.has_ports || !needs_ports);
        if is_ready && self.request.platform == Some(Platform::Systemd) && cx.service.tree.len() > 1
        {
            self.impatient_at = Some(self.began + SYSTEMDS_ROUND);
        } else if is_ready {
            self.enter(Phase::Hook(0), cx);
        }
    }

    pub fn hook_ended(&mut self, passed: bool, cx: &mut Context) {
        let Phase::Hook(index) = self.phase else { return };
        match passed || !self.required.contains(&self.own.pre_stop[index]) {
            true => self.enter(Phase::Hook(index + 1), cx),
            false => self.fail(Failure::Refused, cx),
        }
    }

    /// A reading that ends after the drain may have met a service that is already exiting.
    pub fn drain_read(&mut self, mut reading: Reading, cx: &mut Context) {
        if self.phase != Phase::Drain {
            return;
        }
        cx.out.extend(reading.warnings.drain(..).map(Notice::DrainWarning).map(Action::Say));
        if self.draining.is_ended_by(reading, cx.now) {
            self.enter(Phase::Survey, cx);
        }
    }

    /// The timers of the phases before the stop signal.
    pub(super) fn hold(&mut self, cx: &mut Context) {
        let (phase, is_cut) = (self.phase, self.is_in_reserve(cx.now));
        match self.phase {
            Phase::Look if fires(&mut self.impatient_at, cx.now) || is_cut => {
                self.enter(Phase::Hook(0), cx)
            }
            Phase::Delay if cx.now >= self.entered + self.own.delay => self.enter(Phase::Drain, cx),
            Phase::Hook(_) | Phase::Delay | Phase::Drain if is_cut => self.cut_short(cx),
            Phase::Drain if self.draining.starts_reading(cx.now) => {
                let reserve_at = self.deadline.map(|deadline| deadline.reserve_at);
                if self.draining.holds_answers(&self.own.drain, self.entered, reserve_at, cx.now) {
                    cx.out.push(Action::HoldAnswers);
                }
                cx.out.push(Action::ReadDrain(self.own.drain.clone()));
            }
            Phase::Survey if is_cut => {
                self.impatient_at = earliest([self.impatient_at, self.latest_signal(cx)]);
            }
            _ => {}
        }
        if self.phase == Phase::Survey && fires(&mut self.impatient_at, cx.now) {
            self.enter(Phase::Countdown, cx);
        }
        // The next phase may be over as soon as it has begun.
        if self.phase != phase {
            self.hold(cx);
        }
    }

    pub(super) fn cut_short(&mut self, cx: &mut Context) {
        let notice = match self.phase {
            Phase::Hook(index) => Notice::HookCut(self.own.pre_stop[index]),
            Phase::Delay => Notice::DelayCut,
            _ => Notice::DrainCut(self.draining.holder.take()),
        };
        cx.out.push(Action::Say(notice));
        match self.phase {
            Phase::Hook(index)
                if self.own.pre_stop[index..].iter().any(|hook| self.required.contains(hook)) =>
            {
                self.fail(Failure::Refused, cx);
            }
            _ => self.enter(Phase::Survey, cx),
        }
    }

    /// In the reserve, a survey may cost the service a quarter of what is left at most. A caller's
    /// first list may cost more: a process that exits before it takes its children out of sight.
    pub(super) fn latest_signal(&self, cx: &Context) -> Option<Time> {
        let deadline = self.deadline.filter(|_| self.is_in_reserve(cx.now))?;
        let share = deadline.at.saturating_sub(cx.now) / 4;
        let is_unlisted = cx.service.side == Side::Caller && !self.has_listed;
        Some(
            cx.now + if is_unlisted { PATIENCE_IN_RESERVE } else { PATIENCE_IN_RESERVE.min(share) },
        )
    }

    pub(super) fn is_in_reserve(&self, now: Time) -> bool {
        self.deadline.is_some_and(|deadline| deadline.reserve_at <= now)
    }
}
