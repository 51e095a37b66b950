//! The one place where the loop sleeps.

use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::time::TimeSpec;

use crate::signal::SignalSet;
use crate::sys::signals::{self, Received};

/// The kernel lets a poll run late by up to 0.5% of its timeout, and does not count time spent
/// frozen. Short sleeps keep both errors small.
const LONGEST_TIMED_SLEEP: Duration = Duration::from_millis(250);
/// How often to look at descriptors when no more can be opened, or polled.
const WITHOUT_DESCRIPTORS: Duration = Duration::from_millis(10);

pub struct Waiter {
    signals: SignalSet,
    /// Opened when there first is something to poll beside it.
    signalfd: Option<OwnedFd>,
}

impl Waiter {
    pub fn new(signals: SignalSet) -> Self {
        Self { signals, signalfd: None }
    }

    /// Sleeps, then gives the readable descriptors and the pending signals.
    pub fn wait(
        &mut self,
        descriptors: Vec<PollFd>,
        timeout: Option<Duration>,
    ) -> (Vec<RawFd>, impl Iterator<Item = Received> + use<>) {
        let mut timeout = timeout.map(|time| time.min(LONGEST_TIMED_SLEEP));
        let mut polled = descriptors;
        let mut readable = Vec::new();
        if !polled.is_empty() {
            if self.signalfd.is_none() {
                self.signalfd = signals::descriptor(self.signals).ok();
            }
            let brief = Some(timeout.unwrap_or(Duration::MAX).min(WITHOUT_DESCRIPTORS));
            let sleep = if self.signalfd.is_some() { timeout } else { brief };
            polled
                .extend(self.signalfd.iter().map(|fd| PollFd::new(fd.as_fd(), PollFlags::POLLIN)));
            let result = ppoll(&mut polled, sleep.map(TimeSpec::from_duration), None);
            timeout = if result.is_ok() { Some(Duration::ZERO) } else { brief };
            readable.extend(
                polled.iter().filter(|fd| fd.any() == Some(true)).map(|fd| fd.as_fd().as_raw_fd()),
            );
        }
        (readable, signals::pending(self.signals, timeout))
    }
}
