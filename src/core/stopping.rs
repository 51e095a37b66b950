//! A shutdown together with its reports.

use std::time::Duration;

use super::action::{Action, Notice};
use super::journal::Stage;
use super::progress::Reporter;
use super::sample::Sample;
use super::service::{Context, Service, Side};
use super::shutdown::{Phase, Shutdown};
use super::timing::{AtZero, Time, earliest};
use super::verdict::{Evidence, Failure};

pub struct Stopping {
    pub shutdown: Shutdown,
    reporter: Reporter,
    /// The next sample says what a platform is about to kill.
    warns_of_platform: bool,
}

impl Stopping {
    pub fn new(shutdown: Shutdown, reporter: Reporter) -> Self {
        Self { shutdown, reporter, warns_of_platform: false }
    }

    pub fn next_wake(&self, service: &Service, now: Time) -> Option<Time> {
        let survey = service.surveys.due(self.shutdown.rest(service, now));
        earliest([
            self.shutdown.next_wake(service),
            survey.filter(|_| self.shutdown.is_looking(service)),
            self.reporter.next_wake().filter(|_| self.reports(service)),
        ])
    }

    /// True once the verdict is due.
    pub fn tick(&mut self, cx: &mut Context) -> bool {
        if self.shutdown.tick(cx) {
            // The verdict names the threads of this last sample.
            self.reporter.hurry(cx.now);
            self.warns_of_platform = true;
            cx.out.push(Action::FindDumpTargets(cx.service.own_pids()));
        }
        if self.shutdown.is_over(cx.service) {
            return true;
        }
        if self.shutdown.is_looking(cx.service) {
            cx.service.survey_if_due(self.shutdown.rest(cx.service, cx.now), cx.now, cx.out);
        }
        if self.reports(cx.service) {
            let (stage, deadline) = self.countdown(cx);
            self.reporter.tick(stage, deadline, cx.now, cx.out);
        }
        false
    }

    /// An inner wrapper reports on the same stderr.
    fn reports(&self, service: &Service) -> bool {
        let has_inner = service.side == Side::Wrapper && self.shutdown.phase == Phase::Done;
        self.shutdown.phase != Phase::Killing && !has_inner
    }

    /// The stage and the deadline to show: a wrapper's, once our own part is over.
    fn countdown(&self, cx: &Context) -> (Stage, Option<Time>) {
        let (shutdown, wrappers) = (&self.shutdown, &cx.service.wrappers);
        if shutdown.phase == Phase::Done {
            let stage =
                wrappers.iter().find_map(|wrapper| wrapper.stage).unwrap_or(Stage::Countdown);
            let latest = wrappers.iter().filter_map(|wrapper| wrapper.deadline).max();
            return (stage, earliest([latest, shutdown.handover.given.map(|given| given.at)]));
        }
        (shutdown.stage(), shutdown.deadline.map(|deadline| deadline.at).filter(|at| *at >= cx.now))
    }

    pub fn sampled(&mut self, sample: Sample, cost: Duration, cx: &mut Context) {
        self.shutdown.estimate_dump(&sample, cost, cx.now);
        let (stage, deadline) = self.countdown(cx);
        let line = self.reporter.sampled(sample, cost, stage, deadline, cx.now);
        if let Some(AtZero::WaitOn(platform)) =
            self.shutdown.deadline.map(|deadline| deadline.at_zero)
            && std::mem::take(&mut self.warns_of_platform)
        {
            let sample = self.reporter.latest.clone().unwrap_or_default();
            cx.out.push(Action::Say(Notice::PlatformMayKill(platform, sample)));
        }
        cx.out.extend(line.filter(|_| self.reports(cx.service)));
    }

    pub fn evidence(self, service: &Service, now: Time) -> Evidence {
        let Self { shutdown, reporter, .. } = self;
        let verdicts = service.wrappers.iter().filter_map(|wrapper| wrapper.last_word());
        let mut wrappers = verdicts.max_by_key(|verdict| verdict.ending);
        wrappers.iter_mut().for_each(|verdict| {
            verdict.exit_code = verdict.exit_code.filter(|_| service.heads.len() == 1)
        });
        let was_asked = shutdown.was_asked() || wrappers.is_some();
        let is_refused = service.wrappers.iter().any(|wrapper| wrapper.has_refused);
        let (cause, elapsed) = (shutdown.request.cause, now.saturating_sub(shutdown.began));
        Evidence {
            shutdown: Some((cause, elapsed)),
            was_asked,
            failure: shutdown.evidence.failure.or(is_refused.then_some(Failure::Refused)),
            sample: reporter.latest,
            wrappers,
            ..shutdown.evidence
        }
    }
}
