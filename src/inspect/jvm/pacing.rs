//! When to ask a busy JVM again. Each answer pauses its jobs, and a late one prolongs the drain.
//!
//! A job cannot end without its thread going to sleep once more, and the kernel counts that. So
//! nothing is asked while the thread of some job keeps its count. Otherwise the JVM rests between
//! answers, but a question may come early when the kernel shows that the work has ended.

use std::time::Duration;

use nix::unistd::Pid;

use super::{JavaThread, JvmAnswer};
use crate::core::Time;
use crate::inspect::{procfs, threads};
use crate::sys::clock::cpu_time_of;

/// The rest, as a multiple of the last answer's pause, and of its whole cost.
const REST_PER_PAUSE: u32 = 50;
const REST_PER_COST: u32 = 10;
/// Jobs that compute lose a core for the whole answer, and progress lines ask too.
const REST_PER_COST_WHILE_COMPUTING: u32 = 100;
/// One slow answer may only have waited for a core, or loaded classes.
const MOST_GROWTH: u32 = 3;
/// What an answer is expected to cost before there has been one.
const COST_PER_THREAD: Duration = Duration::from_micros(20);
/// With fewer threads the first answer costs too little to wait for a good moment.
const MANY_THREADS: u32 = 500;
/// What computes may be no job, and then this wait is in vain.
const LONGEST_FIRST_REST: Duration = Duration::from_secs(2);
/// CPU time is counted in steps, so the load is measured over this long at least.
const LOAD_WINDOW: Duration = Duration::from_millis(20);
/// For each reading of that time the kernel visits every thread, so many threads get longer windows.
const LOAD_WINDOW_PER_THREAD: Duration = Duration::from_micros(50);
const MOST_JOBS_WATCHED: usize = 8;

pub struct Pace {
    jvm: Pid,
    answered: Time,
    cost: Duration,
    rest: Duration,
    watches: Vec<JobThreads>,
    /// The JVM's CPU time, and when that was read.
    cpu: (Duration, Time),
    load_window: Duration,
    is_computing: bool,
    /// The kernel has shown a job since the answer, so it will show when that may have ended.
    has_shown_work: bool,
    /// Whether the last question, and the coming one, cut a rest short.
    was_early: bool,
    is_early: bool,
}

/// The thread of a job, or every thread that a virtual job may run on.
struct JobThreads {
    threads: Vec<i32>,
    is_virtual: bool,
    count: Option<Count>,
    /// While `count` stays, the job has not ended.
    is_proof: bool,
}

/// How often the threads have gone to sleep. For a virtual job, also how many threads the JVM has,
/// since a new one may be a carrier.
type Count = (u64, Option<usize>);

impl Pace {
    /// For a JVM whose first answer is worth putting off while it computes.
    pub fn before_first_question(jvm: Pid, now: Time) -> Option<Self> {
        let pace = Self { is_computing: true, has_shown_work: true, ..Self::estimate(jvm, now) };
        let is_large = pace.cost >= COST_PER_THREAD * MANY_THREADS;
        let pace = Self {
            cost: pace.cost.min(LONGEST_FIRST_REST / REST_PER_COST_WHILE_COMPUTING),
            ..pace
        };
        (is_large && threads::is_hotspot(jvm).unwrap_or(false)).then_some(pace)
    }

    /// After an `answer` that showed these `jobs`.
    pub fn after(
        jvm: Pid,
        answer: &JvmAnswer,
        jobs: &[&JavaThread],
        earlier: Option<Self>,
        now: Time,
    ) -> Self {
        let earlier = earlier.unwrap_or_else(|| Self::estimate(jvm, now));
        let platform = jobs.iter().filter_map(|job| job.native_id).take(MOST_JOBS_WATCHED);
        let has_virtual = jobs.iter().any(|job| job.native_id.is_none());
        let watches: Vec<_> = platform
            .map(|thread| (vec![thread], false))
            .chain(has_virtual.then(|| (answer.carriers.clone(), true)))
            .map(|(threads, is_virtual)| {
                JobThreads::new(jvm, &threads, is_virtual, &earlier.watches)
            })
            .collect();
        let rest = (answer.pause * REST_PER_PAUSE).max(answer.cost * REST_PER_COST);
        Self {
            answered: answer.ended_at,
            cost: answer.cost.min(earlier.cost * MOST_GROWTH),
            rest: rest.min(earlier.rest * MOST_GROWTH),
            has_shown_work: watches.iter().any(|watch| watch.is_proof),
            watches,
            cpu: (cpu_time_of(jvm), now),
            was_early: earlier.is_early,
            is_early: false,
            ..earlier
        }
    }

    fn estimate(jvm: Pid, now: Time) -> Self {
        let cost = COST_PER_THREAD * procfs::thread_count(jvm).max(1) as u32;
        Self {
            jvm,
            answered: now,
            cost,
            rest: cost * REST_PER_PAUSE,
            watches: Vec::new(),
            cpu: (cpu_time_of(jvm), now),
            load_window: LOAD_WINDOW,
            is_computing: false,
            has_shown_work: false,
            was_early: false,
            is_early: false,
        }
    }

    /// Call this at every look, since it follows the JVM's load.
    pub fn is_due(&mut self, now: Time) -> bool {
        if self.watches.iter_mut().any(|watch| watch.still_proves(self.jvm)) {
            return false;
        }
        self.measure_load(now);
        let rest = match self.is_computing {
            true => self.cost * REST_PER_COST_WHILE_COMPUTING,
            false => self.rest,
        };
        // The rest that an early question has cut is made up for.
        let has_rested = now >= self.answered + rest * (1 + u32::from(self.was_early));
        self.is_early = !has_rested && !self.was_early && self.has_shown_work && !self.is_computing;
        let is_due = has_rested || self.is_early;
        if is_due {
            self.watches.iter_mut().for_each(|watch| watch.count = watch.read(self.jvm));
        }
        is_due
    }

    pub fn is_computing(&self) -> bool {
        self.is_computing
    }

    /// It computes if it uses half a core.
    fn measure_load(&mut self, now: Time) {
        let (used, since) = self.cpu;
        if now >= since + self.load_window {
            let threads = procfs::thread_count(self.jvm) as u32;
            self.load_window = LOAD_WINDOW.max(LOAD_WINDOW_PER_THREAD * threads);
            self.cpu = (cpu_time_of(self.jvm), now);
            self.is_computing = self.cpu.0.saturating_sub(used) * 2 >= now - since;
            self.has_shown_work |= self.is_computing;
        }
    }
}

impl JobThreads {
    /// The job may have ended since the JVM saw it. It has not if its thread has kept its count from
    /// `before` the question, and a thread that still runs has yet to go to sleep.
    fn new(jvm: Pid, threads: &[i32], is_virtual: bool, before: &[Self]) -> Self {
        let mut watch = Self { threads: threads.into(), is_virtual, count: None, is_proof: false };
        watch.count = watch.read(jvm);
        let is_same = |other: &Self| (&other.threads, other.count) == (&watch.threads, watch.count);
        let runs =
            |thread: &i32| procfs::stat(Pid::from_raw(*thread)).is_ok_and(|stat| stat.state == 'R');
        // A carrier that runs may go on to another virtual thread.
        let is_proof = match watch.threads.iter().any(runs) {
            true => !is_virtual,
            false => before.iter().any(is_same),
        };
        Self { is_proof: is_proof && watch.count.is_some(), ..watch }
    }

    fn still_proves(&mut self, jvm: Pid) -> bool {
        self.is_proof = self.is_proof && self.read(jvm) == self.count;
        self.is_proof
    }

    fn read(&self, jvm: Pid) -> Option<Count> {
        Some((naps(jvm, &self.threads)?, self.is_virtual.then(|| procfs::thread_count(jvm))))
    }
}

/// How often these threads of a JVM have gone to sleep.
pub fn naps(jvm: Pid, threads: &[i32]) -> Option<u64> {
    // From another PID namespace, the JVM's numbers name other threads.
    let naps_of = |thread: &i32| {
        let status = procfs::status(Pid::from_raw(*thread)).ok()?;
        let is_its =
            status.tgid == jvm.as_raw() && status.nspid.last().is_none_or(|own| own == thread);
        status.switches.filter(|_| is_its)
    };
    threads.first()?;
    threads.iter().map(naps_of).sum()
}

#[cfg(test)]
mod tests {
    use std::process::{Child, Command, Stdio};

    use super::*;

    const PAUSE: Duration = Duration::from_millis(20);
    const SECOND: Duration = Duration::from_secs(1);

    /// One thread that sleeps, and goes to sleep once more for each byte that it is given.
    struct Job(Child);

    impl Job {
        fn start() -> Self {
            let mut cat = Command::new("cat");
            let mut job = Self(cat.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
            job.stir();
            job
        }

        fn pid(&self) -> Pid {
            Pid::from_raw(self.0.id() as i32)
        }

        fn stir(&mut self) {
            std::io::Write::write_all(self.0.stdin.as_mut().unwrap(), b"x").unwrap();
            std::io::Read::read_exact(self.0.stdout.as_mut().unwrap(), &mut [0]).unwrap();
            // The kernel shows this call only once the thread is off the processor.
            let call = || procfs::read(format!("/proc/{}/syscall", self.pid())).unwrap();
            while !call().starts_with(&format!("{} ", libc::SYS_read)) {
                std::thread::yield_now();
            }
        }

        fn answer(&self, is_virtual: bool, earlier: Option<Pace>, now: Time) -> Pace {
            let id = self.pid().as_raw();
            let job =
                JavaThread { native_id: (!is_virtual).then_some(id), ..JavaThread::default() };
            let (threads, carriers) = (Vec::new(), vec![id]);
            let answer = JvmAnswer {
                threads,
                carriers,
                gap: None,
                is_blurred: false,
                cost: PAUSE,
                pause: PAUSE,
                ended_at: now,
            };
            // As if the answers so far had cost the same.
            let earlier = earlier.unwrap_or_else(|| Pace::estimate(self.pid(), now));
            let earlier = Pace { cost: PAUSE, rest: SECOND, ..earlier };
            Pace::after(self.pid(), &answer, &[&job], Some(earlier), now)
        }

        /// The pace once a second answer, at 1 s, has found the job unchanged.
        fn proved(&self, is_virtual: bool) -> Pace {
            let mut pace = self.answer(is_virtual, None, Time::ZERO);
            assert!(!pace.is_due(SECOND - PAUSE) && pace.is_due(SECOND));
            self.answer(is_virtual, Some(pace), SECOND)
        }
    }

    impl Drop for Job {
        fn drop(&mut self) {
            let _ = self.0.wait();
        }
    }

    #[test]
    fn a_job_that_has_slept_through_an_answer_is_not_asked_about_until_it_stirs() {
        for is_virtual in [false, true] {
            let mut job = Job::start();
            let mut pace = job.proved(is_virtual);
            assert!(!pace.is_due(SECOND * 3600));
            job.stir();
            assert!(pace.is_due(SECOND * 3600));
        }
    }

    #[test]
    fn a_job_that_stirs_cuts_one_rest_short_and_the_next_is_twice_as_long() {
        let mut job = Job::start();
        let mut pace = job.proved(false);
        job.stir();
        assert!(pace.is_due(SECOND));
        let mut pace = job.answer(false, Some(pace), SECOND);
        job.stir();
        assert!(!pace.is_due(SECOND * 3 - PAUSE) && pace.is_due(SECOND * 3));
    }

    #[test]
    fn a_jvm_that_computes_rests_twice_as_long_and_is_asked_once_it_stops() {
        let job = Job::start();
        let computing = || Pace {
            is_computing: true,
            has_shown_work: true,
            ..job.answer(false, None, Time::ZERO)
        };
        // With its load just measured, it still counts as computing.
        let is_due = |now| Pace { cpu: (Duration::ZERO, now), ..computing() }.is_due(now);
        assert!(!is_due(SECOND * 2 - PAUSE) && is_due(SECOND * 2));
        assert!(computing().is_due(LOAD_WINDOW));
    }

    #[test]
    fn a_number_that_is_no_thread_of_the_jvm_proves_nothing() {
        let job = Job::start();
        let watch = |before: &[JobThreads]| {
            JobThreads::new(Pid::this(), &[job.pid().as_raw()], false, before)
        };
        assert!(!watch(&[watch(&[])]).is_proof);
    }
}
