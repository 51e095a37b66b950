//! When to read the drain, and when it is over.

use std::time::Duration;

use super::event::Reading;
use super::plan::Drain;
use super::timing::{Time, fires};

/// How long the service must show no work. It also covers the 40 ms that the kernel takes to
/// clear the pingpong bit.
const QUIET: Duration = Duration::from_millis(100);
/// With `QUIET`, this keeps the stop signal within 150 ms of the last connection.
const INTERVAL: Duration = Duration::from_millis(25);
/// How long a replaced service has to close its busy keep-alive connections by itself. No way of
/// ending them from outside is as safe.
const KEEP_ALIVE_PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Draining {
    /// `None` while a reading is under way.
    pub read_at: Option<Time>,
    quiet_since: Option<Time>,
    /// Answers are held back for a moment only, so the first reading with no work ends the drain.
    is_fleeting: bool,
    /// What was busy at the last reading.
    pub holder: Option<String>,
}

impl Draining {
    /// True if a reading must start now.
    pub fn starts_reading(&mut self, now: Time) -> bool {
        fires(&mut self.read_at, now)
    }

    /// Whether the drain that `began` then has waited long enough for busy keep-alive clients.
    /// That leaves at least as long again until the reserve.
    pub fn holds_answers(
        &mut self,
        plan: &Drain,
        began: Time,
        reserve_at: Option<Time>,
        now: Time,
    ) -> bool {
        let half = reserve_at.map_or(Duration::MAX, |at| at.saturating_sub(began) / 2);
        let holds = plan.is_replaced && now >= began + KEEP_ALIVE_PATIENCE.min(half);
        self.is_fleeting = holds && plan.threads.is_empty();
        holds
    }

    /// True if the reading ends the drain.
    pub fn is_ended_by(&mut self, reading: Reading, now: Time) -> bool {
        self.holder = reading.holder;
        self.quiet_since = (!reading.is_busy).then(|| self.quiet_since.unwrap_or(now));
        let quiet = if self.is_fleeting { Duration::ZERO } else { QUIET };
        let end = self.quiet_since.map_or(Time::MAX, |since| since + quiet);
        self.read_at = (now < end).then(|| end.min(now + INTERVAL));
        now >= end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUIET_READING: Reading = Reading { is_busy: false, holder: None, warnings: Vec::new() };

    fn replaced() -> Drain {
        Drain { is_replaced: true, ..Drain::default() }
    }

    #[test]
    fn answers_are_held_after_4s_or_half_way_to_the_reserve_and_only_once_replaced() {
        let holds = |plan: &Drain, reserve_at: u64, now| {
            let [began, reserve_at, now] = [1000, reserve_at, now].map(Time::from_millis);
            Draining::default().holds_answers(plan, began, Some(reserve_at), now)
        };
        assert!(!holds(&replaced(), 31_000, 4999) && holds(&replaced(), 31_000, 5000));
        assert!(!holds(&replaced(), 3000, 1999) && holds(&replaced(), 3000, 2000));
        assert!(!holds(&Drain { connections: true, ..Drain::default() }, 31_000, 30_000));
    }

    #[test]
    fn with_answers_held_one_quiet_reading_ends_the_drain_unless_threads_are_waited_for() {
        let with_threads = Drain { threads: vec!["job-*".into()], ..replaced() };
        for (plan, seconds, ends) in
            [(replaced(), 1, false), (replaced(), 5, true), (with_threads, 5, false)]
        {
            let (mut draining, now) = (Draining::default(), Time::from_secs(seconds));
            draining.holds_answers(&plan, Time::ZERO, None, now);
            assert_eq!(draining.is_ended_by(QUIET_READING, now), ends);
        }
    }
}
