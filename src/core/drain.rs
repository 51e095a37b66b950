//! When to read the drain, and when it is over.

use std::time::Duration;

use super::event::Reading;
use super::timing::{Time, fires};

/// How long the service must show no work. It also covers the 40 ms that the kernel takes to
/// clear the pingpong bit.
const QUIET: Duration = Duration::from_millis(100);
/// With `QUIET`, this keeps the stop signal within 150 ms of the last connection.
const INTERVAL: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct Draining {
    /// `None` while a reading is under way.
    pub read_at: Option<Time>,
    quiet_since: Option<Time>,
    /// What was busy at the last reading.
    pub holder: Option<String>,
}

impl Draining {
    /// True if a reading must start now.
    pub fn starts_reading(&mut self, now: Time) -> bool {
        fires(&mut self.read_at, now)
    }

    /// True if the reading ends the drain.
    pub fn is_ended_by(&mut self, reading: Reading, now: Time) -> bool {
        self.holder = reading.holder;
        self.quiet_since = (!reading.is_busy).then(|| self.quiet_since.unwrap_or(now));
        let end = self.quiet_since.map_or(Time::MAX, |since| since + QUIET);
        self.read_at = (now < end).then(|| end.min(now + INTERVAL));
        now >= end
    }
}
