//! From the spawn until the service is up: the readiness check, then the post-start hooks.

use std::time::Duration;

use super::action::{Action, HookId};
use super::timing::{Time, earliest, fires};

#[derive(Clone, Copy, Debug, Default)]
pub struct Startup {
    /// The pause between two tries of the readiness check, if there is one.
    pub check_every: Option<Duration>,
    pub timeout: Duration,
    /// With no check, the service is ready once it has lasted this long.
    pub settle: Duration,
    /// How many post-start hooks there are.
    pub post_start: usize,
    /// An older generation serves the clients until this one is ready.
    pub is_beside: bool,
}

pub struct Starting {
    plan: Startup,
    step: Step,
    /// When to take `step`. `None` while its hook runs.
    step_at: Option<Time>,
    give_up_at: Option<Time>,
}

#[derive(Clone, Copy)]
enum Step {
    Check,
    PostStart(usize),
    Done,
}

impl Starting {
    pub fn begin(plan: Startup, now: Time) -> Self {
        let (step, step_at, give_up_at) = match plan.check_every {
            Some(_) => (Step::Check, now, Some(now + plan.timeout)),
            None => (Step::PostStart(0), now + plan.settle, None),
        };
        Self { plan, step, step_at: Some(step_at), give_up_at }
    }

    pub fn next_wake(&self) -> Option<Time> {
        earliest([self.step_at, self.give_up_at])
    }

    /// Whether it waits to take over from an older generation.
    pub fn has_no_clients(&self) -> bool {
        self.plan.is_beside && matches!(self.step, Step::Check)
    }

    /// Takes up again the step that a refused shutdown interrupted.
    pub fn resume(&mut self, now: Time) {
        self.step_at = Some(now);
    }

    pub fn hook_ended(&mut self, passed: bool, now: Time, out: &mut Vec<Action>) {
        self.step_at = Some(now);
        match self.step {
            Step::Check if passed => {
                out.push(Action::Ready);
                (self.step, self.give_up_at) = (Step::PostStart(0), None);
            }
            Step::Check => self.step_at = self.plan.check_every.map(|pause| now + pause),
            Step::PostStart(index) => self.step = Step::PostStart(index + 1),
            Step::Done => {}
        }
    }

    /// False if the service was not ready in time.
    pub fn tick(&mut self, now: Time, out: &mut Vec<Action>) -> bool {
        if fires(&mut self.give_up_at, now) {
            out.push(Action::NotReady);
            return false;
        }
        if fires(&mut self.step_at, now) {
            match self.step {
                Step::Check => out.push(Action::RunHook(HookId::Ready)),
                Step::PostStart(index) if index < self.plan.post_start => {
                    out.push(Action::RunHook(HookId::PostStart(index)));
                }
                Step::PostStart(_) => {
                    self.step = Step::Done;
                    out.push(Action::Started);
                }
                Step::Done => {}
            }
        }
        true
    }
}
