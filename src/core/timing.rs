//! The deadline of a shutdown, and the moments that follow from it.

use std::time::Duration;

use super::plan::{Grace, Plan};
use super::request::Platform;

/// A reading of the monotonic clock, which every process shares.
pub type Time = Duration;

/// The last moment is an eighth of the grace before the deadline, and this long at most.
const LONGEST_LAST_MOMENT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadline {
    pub at: Time,
    pub grace: Duration,
    /// When the reserve begins, and whatever holds the stop signal back is cut short.
    pub reserve_at: Time,
    pub at_zero: AtZero,
}

/// What happens when the countdown ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtZero {
    Kill,
    /// `--no-kill`.
    Fail,
    /// The platform kills by itself, and may have been told to wait longer.
    WaitOn(Platform),
}

impl Deadline {
    /// The deadline of `plan`, for a request that came at `began`.
    pub fn of(plan: &Plan, platform: Option<Platform>, began: Time) -> Option<Self> {
        let (grace, at_zero) = match platform.filter(|_| plan.grace == Grace::Default) {
            Some(platform) => (platform.default_grace(), AtZero::WaitOn(platform)),
            None if plan.no_kill => (plan.grace.length()?, AtZero::Fail),
            None => (plan.grace.length()?, AtZero::Kill),
        };
        let reserve_at = began + grace.saturating_sub(plan.reserve_of(grace));
        Some(Self { at: began + grace, grace, reserve_at, at_zero })
    }

    /// The deadline of a caller's `plan`, if it binds a wrapper too.
    pub fn given(plan: &Plan, began: Time) -> Option<Self> {
        let binds = matches!(plan.grace, Grace::Given(_)) && !plan.no_kill;
        Self::of(plan, None, began).filter(|_| binds)
    }

    /// The one that kills first, with a reserve that begins no later than either's.
    pub fn sooner(ours: Option<Self>, theirs: Option<Self>) -> Option<Self> {
        let (Some(ours), Some(theirs)) = (ours, theirs) else {
            return ours.or(theirs);
        };
        let is_theirs = theirs.at < ours.at || matches!(ours.at_zero, AtZero::WaitOn(_));
        let reserve_at = ours.reserve_at.min(theirs.reserve_at);
        Some(Self { reserve_at, ..if is_theirs { theirs } else { ours } })
    }

    /// When what was left to finish is told after all. Only a kill of our own is worth that.
    pub fn last_moment(&self) -> Option<Time> {
        let lead = (self.grace / 8).min(LONGEST_LAST_MOMENT);
        (self.at_zero == AtZero::Kill).then(|| self.at.saturating_sub(lead))
    }
}

/// The earliest of some wake-ups.
pub fn earliest(times: impl IntoIterator<Item = Option<Time>>) -> Option<Time> {
    times.into_iter().flatten().min()
}

/// Whether a timer is due. It is cleared if so.
pub fn fires(timer: &mut Option<Time>, now: Time) -> bool {
    timer.take_if(|at| *at <= now).is_some()
}
