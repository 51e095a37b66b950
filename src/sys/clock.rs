//! Clocks.

use std::time::Duration;

use nix::time::{ClockId, clock_getcpuclockid, clock_gettime};
use nix::unistd::Pid;

/// Measures the CPU time of the calling thread.
pub struct Stopwatch {
    cpu: Duration,
    wall: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { cpu: thread_cpu_time(), wall: now() }
    }

    /// gVisor counts CPU time in steps of 10 ms, so the time that has passed is a limit.
    pub fn cost(&self) -> Duration {
        thread_cpu_time().saturating_sub(self.cpu).min(now() - self.wall)
    }
}

/// The monotonic time, which a step of the wall clock does not move.
pub fn now() -> Duration {
    read(ClockId::CLOCK_MONOTONIC)
}

/// The time since boot, on the clock that start times use.
pub fn uptime() -> Duration {
    read(ClockId::CLOCK_BOOTTIME)
}

fn thread_cpu_time() -> Duration {
    read(ClockId::CLOCK_THREAD_CPUTIME_ID)
}

pub fn other_threads_cpu_time() -> Duration {
    read(ClockId::CLOCK_PROCESS_CPUTIME_ID).saturating_sub(thread_cpu_time())
}

/// Of all its threads. It moves in steps of up to 10 ms.
pub fn cpu_time_of(process: Pid) -> Duration {
    clock_getcpuclockid(process).map_or(Duration::ZERO, read)
}

fn read(clock: ClockId) -> Duration {
    clock_gettime(clock).map_or(Duration::ZERO, Duration::from)
}
