//! When to sample the service during a shutdown, and when to say what was found.

use std::time::Duration;

use super::action::{Action, Progress};
use super::journal::Stage;
use super::sample::{Sample, Thread};
use super::timing::{Time, earliest, fires};

/// The first line comes this long after the request, and lines about a change this far apart.
const SECOND: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);
/// Sampling thousands of processes every second would take a noticeable share of a core.
const REST_FACTOR: u32 = 100;

pub struct Reporter {
    began: Time,
    /// `--progress`. Zero repeats nothing.
    every: Duration,
    /// Samples are taken on a grid from the request, so that the seconds count down evenly.
    /// `None` while one is under way.
    sample_at: Option<Time>,
    /// The grid time of the sample under way.
    sampling_for: Time,
    /// Only `stop` at its own terminal redraws.
    redraw_at: Option<Time>,
    last_line: Option<(Time, Stage, Sample)>,
    /// The time is nearly up.
    is_hurried: bool,
    pub latest: Option<Sample>,
}

impl Reporter {
    pub fn new(began: Time, every: Duration, redraws: bool) -> Self {
        Self {
            began,
            every,
            sample_at: Some(began + if redraws { REDRAW } else { SECOND }),
            sampling_for: began,
            redraw_at: redraws.then_some(began + REDRAW),
            last_line: None,
            is_hurried: false,
            latest: None,
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        earliest([self.sample_at, self.redraw_at])
    }

    /// Takes a sample now, unless one is under way.
    pub fn hurry(&mut self, now: Time) {
        self.is_hurried = true;
        self.sample_at = self.sample_at.map(|at| at.min(now));
    }

    pub fn tick(&mut self, stage: Stage, deadline: Option<Time>, now: Time, out: &mut Vec<Action>) {
        if let Some(at) = self.sample_at.take_if(|at| *at <= now) {
            self.sampling_for = at;
            out.push(Action::Sample(self.patience_with_jvms(deadline, now)));
        }
        if fires(&mut self.redraw_at, now) {
            self.redraw_at = Some(now + REDRAW);
            let progress = self.progress(stage, deadline, now).filter(|_| self.draws_in(stage));
            out.extend(progress.map(Action::Redraw));
        }
    }

    /// Takes in a sample, and returns it as a progress line if it is worth one.
    pub fn sampled(
        &mut self,
        mut sample: Sample,
        cost: Duration,
        stage: Stage,
        deadline: Option<Time>,
        now: Time,
    ) -> Option<Action> {
        let step =
            if self.every.is_zero() { SECOND } else { self.every.clamp(SECOND / 10, SECOND) };
        let rested = now + (cost * REST_FACTOR).min(self.every.max(SECOND));
        let steps = (rested - self.began).div_duration_f64(step) as u32 + 1;
        self.sample_at = Some(self.began + step * steps);
        // A service that has only its wrapper left has nothing to show.
        sample.processes.first()?;
        if stage != Stage::Countdown {
            // Nothing holds up a JVM that has not been asked to stop.
            sample.held_up_by.clear();
        } else if let Some(earlier) = self.latest.take().filter(|_| sample.held_up_by.is_empty()) {
            // A JVM gives no answer while it writes its dump, so its last one stands.
            let runs =
                |thread: &Thread| sample.processes.iter().any(|process| process.pid == thread.pid);
            sample.held_up_by = earlier.held_up_by.into_iter().filter(runs).collect();
        }
        self.latest = Some(sample);
        let progress = self.progress(stage, deadline, now)?;
        if self.draws_in(stage) {
            return Some(Action::Redraw(progress));
        }
        self.is_worth_a_line(&progress).then(|| {
            self.last_line = Some((self.sampling_for, stage, progress.sample.clone()));
            Action::Progress(progress)
        })
    }

    /// A stop that ends within a second asks nothing. An answer must leave time for the kernel's
    /// view to take its place before the deadline.
    fn patience_with_jvms(&self, deadline: Option<Time>, now: Time) -> Option<Duration> {
        let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_sub(now));
        (self.is_hurried || now >= self.began + SECOND).then(|| SECOND.min(left / 4 * 3))
    }

    /// A hook may be writing to the terminal.
    fn draws_in(&self, stage: Stage) -> bool {
        self.redraw_at.is_some() && stage != Stage::Hook
    }

    fn progress(&self, stage: Stage, deadline: Option<Time>, now: Time) -> Option<Progress> {
        let left = deadline.map(|deadline| deadline.saturating_sub(now));
        Some(Progress { stage, elapsed: now - self.began, left, sample: self.latest.clone()? })
    }

    fn is_worth_a_line(&self, progress: &Progress) -> bool {
        let at = self.sampling_for;
        match &self.last_line {
            _ if progress.left.is_some_and(|left| left < SECOND / 2) => false,
            None => at >= self.began + SECOND,
            Some((then, stage, sample)) => {
                let has_changed = *stage != progress.stage || !sample.is_like(&progress.sample);
                (has_changed && at >= *then + SECOND)
                    || (!self.every.is_zero() && at >= *then + self.every)
            }
        }
    }
}
