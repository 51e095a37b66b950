//! When to ask a busy JVM again. Each answer pauses its jobs, and a late one prolongs the drain.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::{Answer, JavaThread};
use crate::inspect::procfs;

/// A JVM is left alone for so many times as long as its answer paused it.
const REST_FACTOR: u32 = 50;
/// The same for the rest of the answer's cost, which takes one core and pauses nothing.
const REST_FACTOR_BESIDE: u32 = 20;
/// The longest rest after the first answer, which loads classes. Virtual threads that only wait
/// lose little by a pause, so their rest is cut to this too, or to a tenth.
const SHORT_REST: Duration = Duration::from_millis(150);
/// The job may have ended just before its thread was first looked at, so it is asked about again
/// after so many rests, until an answer has confirmed it.
const MOST_RESTS: u32 = 4;

/// A JVM that had a job at its last answer.
pub struct BusyJvm {
    pub pid: Pid,
    pub holder: String,
    answered: Instant,
    rest: Duration,
    /// The rest that the last answer called for.
    owed: Duration,
    /// The job's thread, and how often it had gone to sleep. It cannot become idle without
    /// doing so once more.
    sleeper: Option<(Pid, u64)>,
    /// That count was the same before the answer, so the job cannot have ended unseen.
    is_confirmed: bool,
}

impl BusyJvm {
    pub fn new(
        pid: Pid,
        holder: String,
        job: Option<&JavaThread>,
        answer: &Answer,
        earlier: Option<Self>,
    ) -> Self {
        let owed = answer.pause * REST_FACTOR + (answer.cost - answer.pause) * REST_FACTOR_BESIDE;
        // One slow answer may only have waited for a core.
        let mut rest = owed.min(earlier.as_ref().map_or(SHORT_REST, |earlier| earlier.owed));
        let sleeper = job.and_then(|job| {
            let thread = Pid::from_raw(job.native_id?);
            let status =
                procfs::status(thread).ok().filter(|status| status.tgid == pid.as_raw())?;
            Some((thread, status.switches?))
        });
        if sleeper.is_none() && !answer.threads.iter().any(|thread| thread.is_computing) {
            rest = SHORT_REST.clamp(rest / 10, rest);
        }
        let is_confirmed =
            sleeper.is_some() && earlier.is_some_and(|earlier| earlier.sleeper == sleeper);
        Self { pid, holder, answered: Instant::now(), rest, owed, sleeper, is_confirmed }
    }

    pub fn is_due(&self, now: Instant) -> bool {
        let is_unchanged = |(thread, switches)| {
            procfs::status(thread).is_ok_and(|status| status.switches == Some(switches))
        };
        let since = now.saturating_duration_since(self.answered);
        since >= self.rest * MOST_RESTS && !self.is_confirmed
            || since >= self.rest && !self.sleeper.is_some_and(is_unchanged)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_job_that_has_slept_through_an_answer_is_not_asked_about_until_it_stirs() {
        let ((tell, told), (wake, woken)) = (mpsc::channel(), mpsc::channel::<()>());
        let thread = std::thread::spawn(move || {
            tell.send(nix::unistd::gettid()).unwrap();
            woken.recv()
        });
        let id = told.recv().unwrap();
        while procfs::stat(id).unwrap().state != 'S' {
            std::thread::yield_now();
        }
        let job = JavaThread {
            name: "job".into(),
            frame: None,
            native_id: Some(id.as_raw()),
            is_worker: true,
            is_busy: true,
            is_computing: false,
            is_deadlocked: false,
            holds_up: None,
        };
        let cost = Duration::from_millis(1);
        let answer = Answer { threads: Vec::new(), gap: None, cost, pause: cost };
        let after = |earlier| BusyJvm::new(Pid::this(), "job".into(), Some(&job), &answer, earlier);
        let much_later = Instant::now() + Duration::from_secs(3600);

        let mut jvm = after(None);
        assert!(jvm.is_due(much_later));
        // The thread may not yet be in its last sleep.
        for _ in 0..100 {
            std::thread::sleep(cost);
            jvm = after(Some(jvm));
        }
        assert!(!jvm.is_due(much_later));
        drop(wake);
        thread.join().unwrap().unwrap_err();
        while procfs::stat(id).is_ok() {
            std::thread::yield_now();
        }
        assert!(jvm.is_due(much_later));
    }
}
