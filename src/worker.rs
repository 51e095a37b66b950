//! A thread for work that may block, started when there is some.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

const STACK_BYTES: usize = 256 * 1024;
const HEADROOM_BYTES: usize = 2 * 1024 * 1024;

static KEEP_THREADS: AtomicBool = AtomicBool::new(false);

type Job = Box<dyn FnOnce() + Send>;

/// A panic aborts, and as PID 1 that would kill the service. So one in a worker only stops that
/// thread: the loop keeps the deadline without it.
pub fn contain_panics(report: fn(&str)) {
    std::panic::set_hook(Box::new(move |panic| {
        report(&format!("internal error: {panic}"));
        while !is_loop_thread() {
            thread::park();
        }
    }));
}

/// A panic never unwinds, so no lock is ever poisoned.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn is_loop_thread() -> bool {
    nix::unistd::gettid() == nix::unistd::getpid()
}

/// Starts a thread, unless that would take the last of a limited address space. A failed
/// allocation aborts, and the deadline would be lost with it.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut probe = Vec::<u8>::new();
    probe
        .try_reserve_exact(STACK_BYTES + HEADROOM_BYTES)
        .map_err(|_| io::ErrorKind::OutOfMemory)?;
    drop(std::hint::black_box(probe));
    crate::sys::thread::spawn(thread::Builder::new().stack_size(STACK_BYTES), work)
}

/// From now on a worker's thread waits for its next job, instead of ending with its last.
///
/// A wrapper never calls this. The kernel sends the parent-death signal again for each thread that
/// outlasts the first, so a killed wrapper with idle threads would stop its service twice.
pub fn keep_threads() {
    KEEP_THREADS.store(true, Ordering::Relaxed);
}

/// Runs jobs in order, off the caller's thread.
#[derive(Clone, Default)]
pub struct Worker(Arc<(Mutex<Queue>, Condvar)>);

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    /// Queued or running.
    unfinished: usize,
    has_thread: bool,
}

impl Worker {
    /// Queues `job`. Without a thread it runs here and now, which beats not at all.
    pub fn run(&self, job: impl FnOnce() + Send + 'static) {
        if let Err(job) = self.queue(Box::new(job)) {
            job();
        }
    }

    /// Waits until the jobs are done, for `patience` at most.
    pub fn finish(&self, patience: Duration) {
        drop(self.0.1.wait_timeout_while(self.lock(), patience, |queue| queue.unfinished > 0));
    }

    fn queue(&self, job: Job) -> Result<(), Job> {
        let mut queue = self.lock();
        let worker = self.clone();
        queue.has_thread = queue.has_thread || spawn(move || worker.work()).is_ok();
        if !queue.has_thread {
            return Err(job);
        }
        queue.jobs.push_back(job);
        queue.unfinished += 1;
        drop(queue);
        self.0.1.notify_all();
        Ok(())
    }

    fn work(&self) {
        loop {
            let is_idle =
                |queue: &mut Queue| queue.jobs.is_empty() && KEEP_THREADS.load(Ordering::Relaxed);
            let mut queue =
                self.0.1.wait_while(self.lock(), is_idle).unwrap_or_else(PoisonError::into_inner);
            let Some(job) = queue.jobs.pop_front() else {
                queue.has_thread = false;
                return;
            };
            drop(queue);
            job();
            self.lock().unfinished -= 1;
            self.0.1.notify_all();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        lock(&self.0.0)
    }
}
