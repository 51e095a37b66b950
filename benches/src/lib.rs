//! What the benchmark and the service that it drives agree on.
//!
//! The service talks in 8-byte words on stdout, which a signal handler can write. Its last
//! word at start-up is its pid. It ends when its stdin closes.

use std::time::Duration;

use nix::time::ClockId;

/// The service answers once for this many real-time signals.
pub const SIGNALS_PER_ANSWER: u64 = 1_000;

/// A time that can be compared between processes.
pub fn now() -> Duration {
    let time = ClockId::CLOCK_MONOTONIC.now();
    time.expect("the monotonic clock is readable").into()
}
