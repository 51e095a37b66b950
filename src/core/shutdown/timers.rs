//! When a shutdown must wake, and what is then due.

use std::time::Duration;

use super::{Phase, Shutdown};
use crate::core::action::Action;
use crate::core::dump;
use crate::core::killing::Killing;
use crate::core::plan::Grace;
use crate::core::sample::Sample;
use crate::core::schedule::Rest;
use crate::core::service::{Context, Service, Side};
use crate::core::timing::{Time, earliest, fires};
use crate::core::verdict::Failure;

/// How long after the stop signal surveys come briskly.
const BRISK: Duration = Duration::from_millis(50);

impl Shutdown {
    /// Whether surveys are of use. During the kill, the sweeps do the looking.
    pub fn is_looking(&self, service: &Service) -> bool {
        let is_out_of_sight = service.tree.is_empty() && service.exited_scripts.is_empty();
        self.phase != Phase::Killing && (service.side == Side::Wrapper || !is_out_of_sight)
    }

    /// How long to rest between surveys. `None` takes them on demand only.
    pub fn rest(&self, service: &Service, now: Time) -> Option<Rest> {
        let is_unwatched =
            service.side == Side::Caller && !service.tree.values().any(|member| member.has_pidfd);
        match self.routing.opened_at {
            _ if is_unwatched || self.routing.awaits_reader => Some(Rest::POLLING),
            Some(at) if now < at + BRISK => Some(Rest::AFTER_SIGNAL),
            Some(_) | None => Some(Rest::COUNTDOWN),
        }
    }

    pub fn next_wake(&self, service: &Service) -> Option<Time> {
        let own = match self.phase {
            Phase::Killing => self.killing.as_ref().and_then(Killing::next_wake),
            Phase::Done => self.give_up_time(),
            Phase::Look | Phase::Survey => self.impatient_at,
            Phase::Hook(_) => None,
            Phase::Delay => Some(self.entered + self.own.delay),
            Phase::Drain => self.draining.read_at,
            Phase::Countdown => self.stop_watching_at,
        };
        let moments =
            self.moments().into_iter().flatten().filter(|at| Some(*at) > self.handled_until);
        let moment = moments.min().filter(|_| !matches!(self.phase, Phase::Killing | Phase::Done));
        earliest([own, moment, self.handover.next_wake(service)])
    }

    /// Does what is due. True if the time for the stack dump has come.
    pub fn tick(&mut self, cx: &mut Context) -> bool {
        for wrapper in self.handover.tick(cx) {
            self.take_over(&wrapper, cx);
        }
        let is_sweeping = self.killing.as_ref().is_some_and(|killing| killing.sweeps.is_running());
        let is_gone = match cx.service.side {
            // A sweep may have suspended processes that only it knows.
            Side::Caller => !is_sweeping && (self.has_signalled() || cx.service.tree.is_empty()),
            Side::Wrapper => self.has_signalled() || !cx.service.has_children,
        };
        if is_gone && cx.service.is_own_part_gone() {
            self.enter(Phase::Done, cx);
        }
        let [reserve, last_moment, dump, deadline] = self
            .moments()
            .map(|at| at.is_some_and(|at| at <= cx.now && Some(at) > self.handled_until));
        self.handled_until = Some(cx.now);
        match self.phase {
            Phase::Done
                if self.give_up_time().is_some_and(|at| at <= cx.now)
                    && !self.is_over(cx.service) =>
            {
                self.fail(Failure::Overdue(cx.service.heads.clone()), cx);
            }
            Phase::Done => {}
            Phase::Killing => self.go_on_killing(cx),
            _ if deadline => self.reach_deadline(cx),
            Phase::Countdown => {
                if reserve || last_moment {
                    cx.service.surveys.want();
                }
                if fires(&mut self.stop_watching_at, cx.now) && self.routing.is_watching() {
                    cx.out.push(Action::StopWatching);
                }
                self.has_dumped |= dump;
                return dump;
            }
            Phase::Look | Phase::Hook(_) | Phase::Delay | Phase::Drain | Phase::Survey => {
                self.hold(cx)
            }
        }
        false
    }

    pub fn estimate_dump(&mut self, sample: &Sample, cost: Duration, now: Time) {
        self.dump_estimate = dump::Estimate::new(self.own.dump, sample, cost, now);
    }

    /// With `--no-kill`, a caller's own grace bounds only its wait for the wrappers.
    fn give_up_time(&self) -> Option<Time> {
        let waits_in_vain = self.plan.no_kill && self.plan.grace != Grace::Default;
        self.deadline.filter(|_| waits_in_vain).map(|deadline| deadline.at)
    }

    /// The start of the reserve, the last moment, the dump and the deadline.
    fn moments(&self) -> [Option<Time>; 4] {
        let Some(deadline) = self.deadline else { return [None; 4] };
        let dump =
            self.routing.opened_at.and_then(|at| dump::time(&deadline, at, self.dump_estimate));
        let dump = dump.filter(|_| !self.has_dumped);
        [Some(deadline.reserve_at), deadline.last_moment(), dump, Some(deadline.at)]
    }
}
