//! The one loop. Every command that waits for a service does so in `Driver::turn`.
//!
//! What may block stays off its thread: surveys and samples run in lanes, hooks in other processes
//! or threads, and reports are queued. Of `/proc` it reads only what no stuck process can hold
//! up, such as a name. In `stop` it also reads the record of a wrapper, which has its own deadline.

mod draining;
mod dump;
mod lane;
mod progress;
mod rounds;
mod serve;
mod stop;
mod surveys;
mod verdict;
mod wait;

use std::time::{Duration, Instant};

pub use dump::Dump;
pub use serve::{Milestone, Startup};
pub use stop::{Conclusion, Stop};
use surveys::Surveys;
use wait::Waiter;

use crate::hook::Hook;
use crate::hook::runner::{self, Outcome, Runner};
use crate::report::{self, Verdict};
use crate::service::{Demand, Service};
use crate::signal::Signal;
use crate::sys::process::{Reaped, reap};

/// Children reaped in one turn. An endless supply must not keep the loop from its timers.
const MOST_REAPED: usize = 512;

pub struct Driver<S> {
    service: S,
    waiter: Waiter,
    hooks: Runner,
    surveys: Surveys,
    may_have_zombies: bool,
    /// The demands that ended `serve`, for the shutdown to see too.
    unanswered: Vec<Demand>,
}

/// What one turn brought.
#[derive(Default)]
struct News {
    demands: Vec<Demand>,
    hook: Option<Outcome>,
    /// A process of the service has exited or was suspended.
    changed: bool,
    surveyed: bool,
}

impl<S: Service> Driver<S> {
    pub fn new(service: S, hooks: runner::Settings) -> Self {
        let waiter = Waiter::new(service.listens_for());
        Self {
            service,
            waiter,
            hooks: Runner::new(hooks),
            surveys: Surveys::default(),
            may_have_zombies: false,
            unanswered: Vec::new(),
        }
    }

    pub fn service(&self) -> &S {
        &self.service
    }

    /// Runs the post-stop hooks, one after another.
    pub fn post_stop(&mut self, hooks: &[Hook], verdict: &Verdict) {
        let outcome = format!("LAMEDUCK_OUTCOME={}", verdict.ending.as_str());
        let code = verdict.exit_code.map(|code| code.to_string()).unwrap_or_default();
        for hook in hooks {
            self.start_hook(hook, &[outcome.clone(), format!("LAMEDUCK_EXIT_CODE={code}")], false);
            let outcome = loop {
                let news = self.turn(None, true);
                if news.demands.iter().any(|it| matches!(it, Demand::Abandon(_))) {
                    return report::warn("interrupted, so the post-stop hooks did not finish");
                }
                if let Some(outcome) = news.hook {
                    break outcome;
                }
            };
            if let Err(cause) = outcome {
                report::warn(&hook_failure("post-stop", hook, &cause));
            }
        }
    }

    fn start_hook(&mut self, hook: &Hook, variables: &[String], silent: bool) {
        let pid = self.service.heads().first().map(|head| format!("LAMEDUCK_PID={}", head.pid));
        self.hooks.start(hook, &[pid.as_slice(), variables].concat(), silent);
    }

    /// Sleeps until something happens or `until`, and deals with what needs no decision.
    fn turn(&mut self, until: Option<Instant>, stopping: bool) -> News {
        let wake =
            [until, self.hooks.next_wake(), self.surveys.next_wake()].into_iter().flatten().min();
        let timeout = match self.may_have_zombies {
            true => Some(Duration::ZERO),
            false => wake.map(|wake| wake.saturating_duration_since(Instant::now())),
        };
        let descriptors = self.service.members().descriptors().chain(self.hooks.descriptors());
        let (readable, signals) = self.waiter.wait(&descriptors.collect::<Vec<_>>(), timeout);

        let mut news = News::default();
        for received in signals {
            match received.signal {
                Signal::CHLD => self.may_have_zombies = true,
                _ => news.demands.extend(self.service.receive(received, stopping)),
            }
        }
        // Before anything can close a descriptor, and its number be used again.
        news.changed = self.service.members().remove_exited(&readable);
        news.hook = self.hooks.poll(&readable, Instant::now());
        news.surveyed = self.surveys.collect(&mut self.service);
        if self.may_have_zombies {
            news.changed |= self.reap(stopping);
        }
        news
    }

    fn reap(&mut self, stopping: bool) -> bool {
        for reaped in 0..MOST_REAPED {
            let answer = reap();
            self.service.reaped(answer, stopping);
            if !matches!(answer, Reaped::Child(..)) {
                self.may_have_zombies = false;
                return reaped > 0;
            }
        }
        true
    }
}

fn hook_failure(kind: &str, hook: &Hook, cause: &str) -> String {
    format!("{kind} hook failed ({}): {cause}", hook.label())
}
