//! A lane runs one job at a time off the loop's thread, and wakes the loop with the result.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use nix::time::{ClockId, clock_gettime};

use crate::inspect::pace::Pace;
use crate::sys::signals::wake;
use crate::worker::Worker;

pub struct Lane<T> {
    worker: Worker,
    running: Option<(Receiver<(T, Duration)>, Pace)>,
    /// When the last job ended, and the CPU time that it took.
    last: Option<(Instant, Duration)>,
}

impl<T: Send + 'static> Lane<T> {
    pub fn start(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        let (sender, result) = mpsc::sync_channel(1);
        let pace = Pace::begin();
        self.running = Some((result, pace.clone()));
        self.worker.run(move || {
            let cpu = || {
                clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID)
                    .map_or(Duration::ZERO, Duration::from)
            };
            let before = cpu();
            let value = pace.follow(job);
            let _ = sender.send((value, cpu().saturating_sub(before)));
            wake();
        });
    }

    pub fn collect(&mut self) -> Option<T> {
        let result = self.running.as_ref()?.0.try_recv();
        if !matches!(result, Err(TryRecvError::Empty)) {
            self.running = None;
            self.last = Some((Instant::now(), result.as_ref().map_or(Duration::ZERO, |it| it.1)));
        }
        result.ok().map(|(value, _)| value)
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    /// When the job that is running last made headway.
    pub fn headway(&self) -> Option<Instant> {
        self.running.as_ref().map(|(_, pace)| pace.headway())
    }

    pub fn has_finished_a_job(&self) -> bool {
        self.last.is_some()
    }

    /// The end of a rest of `factor` times the last job's CPU time, within `bounds`. So a big
    /// service is read less often. `None` before the first job.
    pub fn rested(&self, factor: u32, (least, most): (Duration, Duration)) -> Option<Instant> {
        self.last.map(|(ended, cost)| ended + (cost * factor).clamp(least, most))
    }
}

impl<T> Default for Lane<T> {
    fn default() -> Self {
        Self { worker: Worker::default(), running: None, last: None }
    }
}
