//! Waiting for a condition instead of a time.

use std::thread;
use std::time::{Duration, Instant};

/// How long a test waits for something that must happen. Only a failing test uses it up.
pub const PATIENCE: Duration = Duration::from_secs(15);

pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

#[track_caller]
pub fn await_value<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    await_value_for(PATIENCE, what, probe)
}

#[track_caller]
pub fn await_value_for<T>(limit: Duration, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < limit, "waited in vain for {what}");
        thread::sleep(ms(2));
    }
}

#[track_caller]
pub fn await_that(what: &str, mut holds: impl FnMut() -> bool) {
    await_value(what, || holds().then_some(()));
}

/// Gives something that must *not* happen the time to. A slow machine cannot make that fail.
pub fn pause() {
    thread::sleep(ms(200));
}
