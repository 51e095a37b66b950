//! Sending signals from the loop, which must never wait for `/proc`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;

use crate::inspect::process::Process;
use crate::report;
use crate::signal::Signal;
use crate::sys::kill::Note;
use crate::worker::{Worker, is_loop_thread};

/// How often to try again, and after what pause, while other threads have the last descriptors.
const RETRIES: (usize, Duration) = (40, Duration::from_millis(5));
/// How long an exit waits for the signals that are still queued.
const PATIENCE: Duration = Duration::from_millis(200);

static HAS_WARNED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct Courier(Worker);

impl Courier {
    /// A process that is not held must show its start time first, and that read can hang. So its
    /// signals are sent from another thread, in order.
    pub fn send(&self, process: &Process, signal: Signal, note: Option<Note>) {
        let (is_direct, process) =
            (process.pidfd().is_some() || process.is_held(), process.clone());
        let send = move || log_sent(signal, || process.label(), persist(&process, signal, note));
        if is_direct { send() } else { self.0.run(send) }
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        self.0.finish(PATIENCE);
    }
}

fn persist(process: &Process, signal: Signal, note: Option<Note>) -> nix::Result<()> {
    for _ in 0..RETRIES.0 {
        match process.signal(signal, note) {
            Err(Errno::EMFILE | Errno::ENFILE) if !is_loop_thread() => thread::sleep(RETRIES.1),
            result => return result,
        }
    }
    process.signal(signal, note)
}

/// The first signal that fails gets a warning; a flood of them must not.
pub fn log_sent(signal: Signal, to: impl FnOnce() -> String, result: nix::Result<()>) {
    match result {
        Ok(()) => log::info!("sent {signal} to {}", to()),
        Err(Errno::ESRCH) => {}
        Err(errno) => {
            let message = format!("cannot send {signal} to {}: {}", to(), errno.desc());
            match HAS_WARNED.swap(true, Ordering::Relaxed) {
                false => report::warn(&message),
                true => log::info!("{message}"),
            }
        }
    }
}
