//! A thread for work that may block, started on first use.

use std::sync::mpsc::{self, SendError, Sender};
use std::{io, thread};

const STACK_BYTES: usize = 256 * 1024;
const HEADROOM_BYTES: usize = 2 * 1024 * 1024;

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

pub fn is_loop_thread() -> bool {
    nix::unistd::gettid() == nix::unistd::getpid()
}

/// Starts a thread, unless that would take the last of a limited address space. A failed
/// allocation aborts, and the deadline would be lost with it.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    crate::sys::process::share_one_heap();
    let mut probe = Vec::<u8>::new();
    probe
        .try_reserve_exact(STACK_BYTES + HEADROOM_BYTES)
        .map_err(|_| io::ErrorKind::OutOfMemory)?;
    drop(std::hint::black_box(probe));
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(drop)
}

/// Runs jobs in order, off the caller's thread.
#[derive(Default)]
pub struct Worker {
    jobs: Option<Sender<Job>>,
}

impl Worker {
    /// Starts the thread if need be. False under a limit that allows no new thread.
    pub fn start(&mut self) -> bool {
        if self.jobs.is_none() {
            let (jobs, queue) = mpsc::channel::<Job>();
            let work = move || queue.into_iter().for_each(|job| job());
            self.jobs = spawn(work).ok().map(|()| jobs);
        }
        self.jobs.is_some()
    }

    /// Queues `job`. Without a thread it runs here and now, which beats not at all.
    pub fn run(&mut self, job: impl FnOnce() + Send + 'static) {
        self.start();
        let Some(jobs) = &self.jobs else {
            return job();
        };
        if let Err(SendError(job)) = jobs.send(Box::new(job)) {
            self.jobs = None;
            job();
        }
    }

    /// Waits until the jobs queued so far are done, for `patience` at most.
    pub fn finish(&mut self, patience: std::time::Duration) {
        if self.jobs.is_some() {
            let (done, wait) = mpsc::channel::<()>();
            self.run(move || drop(done));
            let _ = wait.recv_timeout(patience);
        }
    }
}
