//! A wrapper's life before any shutdown: the readiness check, the post-start hooks, then sleep.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::surveys::Mode;
use super::{Driver, hook_failure};
use crate::duration;
use crate::hook::Hook;
use crate::hook::runner::Outcome;
use crate::inspect::ports::listeners_on;
use crate::report::{self, Cause};
use crate::service::{Demand, Life, Request, Service};
use crate::signal::Signal;

const BETWEEN_CONNECTS: Duration = Duration::from_millis(10);
const BETWEEN_CHECKS: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub struct Startup {
    pub ready: Option<Hook>,
    pub ready_timeout: Duration,
    /// With no check, the service is ready once it has lasted this long.
    pub settle: Duration,
    /// Listeners that passed a `tcp://` check before the service started, and so prove nothing.
    pub earlier_listeners: BTreeSet<u64>,
    pub post_start: Vec<Hook>,
}

pub enum Milestone<'a> {
    /// The service is ready and the post-start hooks have run, with these failures.
    Started(Vec<String>),
    NotReady(&'a str),
    /// The members are up to date.
    Surveyed,
}

enum Step {
    /// Check, or be ready, at this time.
    Waiting(Instant),
    Checking,
    PostStart(usize),
    Serving,
}

struct Starting<'a> {
    settings: &'a Startup,
    step: Step,
    give_up: Option<Instant>,
    last_failure: String,
    hook_failures: Vec<String>,
}

impl<S: Service> Driver<S> {
    /// Returns the reason to shut down, or `None` if the service is gone. `signal` is the stop
    /// signal when none was received.
    pub fn serve(
        &mut self,
        settings: &Startup,
        signal: Signal,
        tell: &mut dyn FnMut(Milestone, &mut dyn Service),
    ) -> Option<Request> {
        let now = Instant::now();
        let mut starting = Starting {
            settings,
            step: Step::Waiting(if settings.ready.is_some() { now } else { now + settings.settle }),
            give_up: settings.ready.as_ref().map(|_| now + settings.ready_timeout),
            last_failure: "no answer".into(),
            hook_failures: Vec::new(),
        };
        let mut outcome = None;
        let request = loop {
            let now = Instant::now();
            if starting.advance(self, outcome, now) {
                tell(
                    Milestone::Started(std::mem::take(&mut starting.hook_failures)),
                    &mut self.service,
                );
            }
            if let Some(failure) = starting.failure(now) {
                report::warn(&failure);
                tell(Milestone::NotReady(&failure), &mut self.service);
                break Some(Request { cause: Cause::NotReady, signal });
            }
            self.surveys.advance(&mut self.service, Mode::OnDemand, now);
            let news = self.turn(starting.next_wake(), false);
            outcome = news.hook;
            let request = news.demands.iter().find_map(|demand| match demand {
                Demand::Stop(request) => Some(*request),
                Demand::KillNow => Some(Request { cause: Cause::Command, signal }),
                Demand::Abandon(_) => None,
            });
            self.unanswered = news.demands;
            match (self.service.life(), request) {
                (Life::Gone | Life::NoneKnown, _) => break None,
                (_, Some(request)) => break Some(request),
                (Life::Leftovers(code), None) => {
                    break Some(Request { cause: Cause::Exit(code), signal });
                }
                (Life::Running, None) if news.surveyed => {
                    tell(Milestone::Surveyed, &mut self.service)
                }
                (Life::Running, None) => {}
            }
        };
        self.hooks.cancel();
        request
    }
}

impl Starting<'_> {
    /// Moves on, given the running hook's `outcome`. True at the moment that all is done.
    fn advance(
        &mut self,
        driver: &mut Driver<impl Service>,
        outcome: Option<Outcome>,
        now: Instant,
    ) -> bool {
        let Startup { ready, post_start, .. } = self.settings;
        let next_hook = match (&self.step, outcome, ready) {
            (Step::Waiting(at), _, Some(check)) if *at <= now => {
                driver.start_hook(check, &[], true);
                self.step = Step::Checking;
                return false;
            }
            (Step::Waiting(at), _, None) if *at <= now => 0,
            (Step::Checking, Some(outcome), Some(check)) => match outcome
                .and_then(|()| self.is_ours(check))
            {
                Ok(()) => {
                    report::systemd::ready();
                    0
                }
                Err(cause) => {
                    let pause =
                        if check.address().is_some() { BETWEEN_CONNECTS } else { BETWEEN_CHECKS };
                    (self.step, self.last_failure) = (Step::Waiting(now + pause), cause);
                    return false;
                }
            },
            (Step::PostStart(index), Some(outcome), _) => {
                if let Err(cause) = outcome {
                    let failure = hook_failure("post-start", &post_start[*index], &cause);
                    report::warn(&failure);
                    self.hook_failures.push(failure);
                }
                index + 1
            }
            (Step::Waiting(_) | Step::Checking | Step::PostStart(_) | Step::Serving, ..) => {
                return false;
            }
        };
        self.give_up = None;
        self.step = match post_start.get(next_hook) {
            Some(hook) => {
                driver.start_hook(hook, &[], false);
                Step::PostStart(next_hook)
            }
            None => Step::Serving,
        };
        matches!(self.step, Step::Serving)
    }

    fn is_ours(&self, check: &Hook) -> Outcome {
        let earlier = &self.settings.earlier_listeners;
        match check.address().filter(|_| !earlier.is_empty()) {
            Some((_, port)) if listeners_on(port).is_ok_and(|now| now.is_subset(earlier)) => {
                Err("another process was listening there before the service started".into())
            }
            Some(_) | None => Ok(()),
        }
    }

    fn failure(&self, now: Instant) -> Option<String> {
        let check =
            self.settings.ready.as_ref().filter(|_| self.give_up.is_some_and(|at| at <= now))?;
        let timeout = duration::exact(self.settings.ready_timeout);
        Some(format!(
            "the service was not ready within {timeout} ({}): {}",
            check.label(),
            self.last_failure
        ))
    }

    fn next_wake(&self) -> Option<Instant> {
        let step = match self.step {
            Step::Waiting(at) => Some(at),
            Step::Checking | Step::PostStart(_) | Step::Serving => None,
        };
        step.into_iter().chain(self.give_up).min()
    }
}
