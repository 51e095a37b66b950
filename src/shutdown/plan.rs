//! The settings of one shutdown.

use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// From the request to the deadline. `None` has no deadline.
    pub grace: Option<Duration>,
    /// From the request to the start of the reserve. At most `grace`.
    pub hold_limit: Option<Duration>,
    /// How many pre-stop hooks there are.
    pub hooks: usize,
    /// A hook that fails ends the shutdown, with the service untouched.
    pub hooks_must_pass: bool,
    pub delay: Duration,
    pub drain: bool,
    /// Survey the service right before the stop signal.
    pub survey_first: bool,
    /// Signal every process, not the main one first.
    pub all: bool,
    /// Send SIGKILL at the deadline.
    pub kill: bool,
}

impl Plan {
    pub fn default_reserve(grace: Duration) -> Duration {
        grace / 3
    }

    /// Whether anything comes before the stop signal.
    pub fn holds_back(&self) -> bool {
        self.hooks > 0 || !self.delay.is_zero() || self.drain
    }

    /// The same plan with the stop signal going out at once.
    pub fn without_holds(self) -> Self {
        Self { hooks: 0, delay: Duration::ZERO, drain: false, ..self }
    }
}
