//! Sending one signal, and saying what came of it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;

use crate::inspect::process::Process;
use crate::report;
use crate::signal::Signal;
use crate::sys::kill::Note;
use crate::worker::is_loop_thread;

/// How often to try again, and after what pause, while other threads have the last descriptors.
const RETRIES: usize = 40;
const RETRY_PAUSE: Duration = Duration::from_millis(5);

static HAS_WARNED: AtomicBool = AtomicBool::new(false);

pub fn logged(process: &Process, signal: Signal, note: Option<Note>) {
    let mut result = process.signal(signal, note);
    for _ in 0..RETRIES {
        if !matches!(result, Err(Errno::EMFILE | Errno::ENFILE)) || is_loop_thread() {
            break;
        }
        thread::sleep(RETRY_PAUSE);
        result = process.signal(signal, note);
    }
    log(signal, || process.label(), result);
}

/// The first signal that fails gets a warning; a flood of them must not.
pub fn log(signal: Signal, to: impl FnOnce() -> String, result: nix::Result<()>) {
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
