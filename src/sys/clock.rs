//! Clocks.

use std::time::Duration;

use nix::time::{ClockId, clock_gettime};

/// The monotonic time, which a step of the wall clock does not move.
pub fn now() -> Duration {
    read(ClockId::CLOCK_MONOTONIC)
}

/// The time since boot, on the clock that start times use.
pub fn uptime() -> Duration {
    read(ClockId::CLOCK_BOOTTIME)
}

pub fn thread_cpu_time() -> Duration {
    read(ClockId::CLOCK_THREAD_CPUTIME_ID)
}

pub fn other_threads_cpu_time() -> Duration {
    read(ClockId::CLOCK_PROCESS_CPUTIME_ID).saturating_sub(thread_cpu_time())
}

fn read(clock: ClockId) -> Duration {
    clock_gettime(clock).map_or(Duration::ZERO, Duration::from)
}
