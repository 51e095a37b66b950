//! Stopping foreign processes, of which some may have a wrapper that keeps its own deadline.

use std::time::Instant;

use super::{Conclusion, Driver, Stop};
use crate::report::{self, Cause, Ending, Event, Stopping, Verdict};
use crate::service::{Foreign, Request, Service};
use crate::shutdown::Plan;
use crate::signal::Signal;

impl Driver<Foreign> {
    /// Runs one shutdown for each of the service's rounds, and gives one verdict for them all.
    pub fn stop_all(&mut self, given: &Stop, signal: Signal, grace_is_given: bool) -> Conclusion {
        let request = Request { cause: Cause::Command, signal };
        let delegated = self.service.doomed(true).is_empty();
        let mut plan = Plan { hooks_must_pass: true, survey_first: true, ..given.plan };
        let mut earlier: Option<Box<Verdict>> = None;
        let began = Instant::now();
        loop {
            let round = Plan { grace: plan.grace.filter(|_| !self.service.only_waits()), ..plan };
            let announce = |service: &dyn Service| {
                if earlier.is_none() {
                    let (targets, grace, kills) = (service.heads(), round.grace, round.kill);
                    report::emit(&Event::Stopping(&Stopping {
                        request,
                        targets,
                        grace,
                        kills,
                        delegated,
                    }));
                }
            };
            let mut verdict =
                match self.stop(&Stop { plan: round, ..given.clone() }, request, announce) {
                    Conclusion::Verdict(verdict) => verdict,
                    abandoned @ Conclusion::Abandoned(_) => return abandoned,
                };
            if verdict.ending == Ending::Graceful {
                verdict = earlier.unwrap_or(verdict);
            }
            if verdict.ending == Ending::Failed || !self.service.next_round() {
                verdict.elapsed = Some(began.elapsed());
                add_wrappers_verdicts(&mut verdict, &self.service);
                return Conclusion::Verdict(verdict);
            }
            if !self.service.only_waits() {
                report::warn("the wrapper has died, so its service is stopped from here");
                // The service keeps the time that it was promised.
                plan.grace = match grace_is_given {
                    true => given.plan.grace.map(|grace| grace.saturating_sub(began.elapsed())),
                    false => self.service.delegated_time_left().or(given.plan.grace),
                };
                plan.hold_limit = plan.grace.map(|grace| grace - Plan::default_reserve(grace));
            }
            plan = plan.without_holds();
            earlier = Some(verdict);
        }
    }
}

/// A wrapper knows its service's exit code, and whether it had to kill.
fn add_wrappers_verdicts(verdict: &mut Verdict, service: &Foreign) {
    for theirs in service.records().filter_map(|record| record.verdict) {
        verdict.exit_code = theirs.exit_code.filter(|_| service.heads().len() == 1);
        if verdict.ending == Ending::Graceful
            && matches!(theirs.outcome, Ending::Killed | Ending::Failed)
        {
            verdict.ending = theirs.outcome;
            verdict.killer = theirs.killed_by;
            verdict.reason = theirs.message.split_once("; ").map(|(_, details)| details.into());
        }
    }
}
