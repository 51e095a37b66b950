//! From SIGKILL until the service is gone, or lameduck gives up.

use std::time::Duration;

use super::action::Action;
use super::schedule::{Rest, Schedule};
use super::service::{Context, Service};
use super::timing::{Time, earliest, fires};

/// How long SIGKILL gets to work. With the last report, lameduck has failed within 5 s.
const PATIENCE: Duration = Duration::from_millis(4500);
/// Giving up while the first sweep is on its way round a very large service would leave processes
/// suspended, and only the second shows who has died. So until then each sign of headway earns this
/// much more, up to `MOST_PATIENCE`.
const AFTER_HEADWAY: Duration = Duration::from_secs(2);
const MOST_PATIENCE: Duration = Duration::from_secs(60);
/// A first sweep that makes no headway for so long is stuck in `/proc`.
const STUCK: Duration = Duration::from_millis(500);

pub struct Killing {
    began: Time,
    pub sweeps: Schedule,
    sweeps_ended: u32,
    stuck_at: Option<Time>,
    give_up_at: Time,
}

impl Killing {
    pub fn begin(now: Time) -> Self {
        Self {
            began: now,
            sweeps: Schedule::default(),
            sweeps_ended: 0,
            stuck_at: Some(now + STUCK),
            give_up_at: now + PATIENCE,
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        earliest([self.stuck_at, Some(self.give_up_at), self.sweeps.due(Some(Rest::KILLING))])
    }

    pub fn swept(&mut self, cost: Duration, now: Time) {
        self.sweeps.ended(cost, now);
        self.sweeps_ended += 1;
        self.stuck_at = None;
    }

    pub fn headway(&mut self, service: &Service, now: Time) {
        if self.sweeps_ended < 2 || service.is_listing {
            self.stuck_at = self.stuck_at.map(|_| now + STUCK);
            self.give_up_at =
                (now + AFTER_HEADWAY).clamp(self.give_up_at, self.began + MOST_PATIENCE);
        }
    }

    /// False once it is time to give up.
    pub fn tick(&mut self, cx: &mut Context) -> bool {
        if fires(&mut self.stuck_at, cx.now) {
            cx.out.push(Action::KillKnown(cx.service.own_pids()));
        }
        let goes_on = cx.now < self.give_up_at;
        if goes_on && self.sweeps.starts(Some(Rest::KILLING), cx.now) {
            cx.out.push(Action::Sweep(cx.service.own_pids()));
        }
        goes_on
    }
}
