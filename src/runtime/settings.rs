//! What a command gives the loop, and what it hears back.

use std::time::Duration;

use crate::core::{self, Cause, HookId, Member, Named, Plan, Request, Setup, Time, Verdict};
use crate::hook::Hook;
use crate::hook::runner::{HookResult, HookSettings};
use crate::report::LiveLine;
use crate::report::summary::Summary;
use crate::service::Child;
use crate::signal::Signal;

const BETWEEN_CONNECTS: Duration = Duration::from_millis(10);
const BETWEEN_CHECKS: Duration = Duration::from_millis(50);

/// What every command that stops a service has.
#[derive(Clone)]
pub struct Settings {
    pub plan: Plan,
    /// `--signal`.
    pub signal: Option<Signal>,
    /// The hooks that the plan names.
    pub stop_hooks: Vec<Hook>,
    pub hooks: HookSettings,
    pub progress: Duration,
    pub summary: Option<Summary>,
    pub only_main: bool,
}

#[derive(Clone, Default)]
pub struct StartupSettings {
    pub ready: Option<Hook>,
    pub ready_timeout: Duration,
    /// With no check, the service is ready once it has lasted this long.
    pub settle: Duration,
    /// An older generation serves the clients until this one is ready.
    pub is_beside: bool,
    pub post_start: Vec<Hook>,
}

pub enum Milestone<'a> {
    /// The readiness check has passed. Setting an error here makes it a failure after all.
    Passed(&'a mut HookResult),
    /// The service is ready and the post-start hooks have run, with these failures.
    Started(&'a Named, Vec<String>),
    NotReady(String),
    /// The topmost processes are now these.
    Following(&'a [Member]),
    /// A shutdown is under way, with this deadline.
    Stopping(Option<Time>),
    /// It was called off, and the service runs on.
    Refused,
    /// The post-stop hooks come after this.
    Concluded(&'a Verdict),
}

impl Settings {
    pub(super) fn setup(&self, startup: &StartupSettings, child: Option<&Child>) -> Setup {
        let pause = |check: &Hook| {
            if check.is_tcp() { BETWEEN_CONNECTS } else { BETWEEN_CHECKS }
        };
        Setup {
            plan: self.plan.clone(),
            startup: core::Startup {
                check_every: startup.ready.as_ref().map(pause),
                timeout: startup.ready_timeout,
                settle: startup.settle,
                post_start: startup.post_start.len(),
                is_beside: startup.is_beside,
            },
            relay: child.map(|child| child.settings.relay.clone()).unwrap_or_default(),
            follow: child.is_some_and(|child| child.settings.follow),
            progress: self.progress,
            redraws: child.is_none() && LiveLine::new().is_some(),
        }
    }

    pub(super) fn request(&self) -> Request {
        Request::new(Cause::Command, self.signal)
    }

    pub(super) fn hook<'a>(&'a self, id: HookId, startup: &'a StartupSettings) -> Option<&'a Hook> {
        match id {
            HookId::Ready => startup.ready.as_ref(),
            HookId::PostStart(index) => startup.post_start.get(index),
            HookId::PreStop(print) | HookId::PostStop(print) => {
                self.stop_hooks.iter().find(|hook| hook.fingerprint() == print)
            }
        }
    }
}
