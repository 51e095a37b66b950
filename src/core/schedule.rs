//! When to read the service again. One reading of a kind runs at a time.

use std::time::Duration;

use super::timing::Time;

/// A pause of `factor` times the last reading's CPU time, within bounds.
#[derive(Clone, Copy)]
pub struct Rest {
    factor: u32,
    least: Duration,
    most: Duration,
}

impl Rest {
    /// Something has changed.
    const WANTED: Self = Self::new(2, 0, 100);
    /// A service forks its clean-up, and its start script exits, right after the signal.
    pub const AFTER_SIGNAL: Self = Self::new(10, 5, 2000);
    /// Only a survey notices the exit of a process that has no pidfd.
    pub const POLLING: Self = Self::new(100, 5, 1000);
    pub const COUNTDOWN: Self = Self::new(600, 100, 2000);
    pub const KILLING: Self = Self::new(20, 10, 100);

    const fn new(factor: u32, least_ms: u64, most_ms: u64) -> Self {
        Self {
            factor,
            least: Duration::from_millis(least_ms),
            most: Duration::from_millis(most_ms),
        }
    }
}

#[derive(Default)]
pub struct Schedule {
    is_running: bool,
    is_wanted: bool,
    /// When the last reading ended, and its cost.
    last: Option<(Time, Duration)>,
}

impl Schedule {
    /// Asks for a reading that starts after now.
    pub fn want(&mut self) {
        self.is_wanted = true;
    }

    pub fn is_running(&self) -> bool {
        self.is_running
    }

    /// Whether a reading has begun since the last `want`.
    pub fn is_fresh(&self) -> bool {
        !self.is_wanted
    }

    /// When the next reading is due. With no `rest` there is one only on demand.
    pub fn due(&self, rest: Option<Rest>) -> Option<Time> {
        let rest = if self.is_wanted { Rest::WANTED } else { rest? };
        let after =
            |(end, cost): (Time, Duration)| end + (cost * rest.factor).clamp(rest.least, rest.most);
        (!self.is_running).then(|| self.last.map_or(Time::ZERO, after))
    }

    /// True if a reading must start now.
    pub fn starts(&mut self, rest: Option<Rest>, now: Time) -> bool {
        let is_due = self.due(rest).is_some_and(|at| at <= now);
        if is_due {
            (self.is_running, self.is_wanted) = (true, false);
        }
        is_due
    }

    pub fn ended(&mut self, cost: Duration, now: Time) {
        (self.is_running, self.last) = (false, Some((now, cost)));
    }
}
