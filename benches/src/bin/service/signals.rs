//! Services that tell when a signal reached them.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use lameduck_bench::{SIGNALS_PER_ANSWER, now};
use nix::sys::signal::{SigSet, Signal};

use crate::{asked, say, say_ready, say_time};

/// Answers TERM and USR1 with the time, and each batch of RTMIN with the count so far.
pub fn echo() -> Result<()> {
    extern "C" fn stamp(_: c_int) {
        say_time(now());
    }
    extern "C" fn count(_: c_int) {
        static SEEN: AtomicU64 = AtomicU64::new(0);
        let seen = SEEN.fetch_add(1, Ordering::Relaxed) + 1;
        if seen.is_multiple_of(SIGNALS_PER_ANSWER) {
            say(seen);
        }
    }
    // SAFETY: both handlers make only async-signal-safe calls.
    unsafe {
        libc::signal(libc::SIGTERM, stamp as *const () as usize);
        libc::signal(libc::SIGUSR1, stamp as *const () as usize);
        libc::signal(libc::SIGRTMIN(), count as *const () as usize);
    }
    say_ready();
    while asked() {}
    Ok(())
}

/// After TERM, works for a while, says the time and exits.
pub fn finish(work: Duration) -> Result<()> {
    let term = SigSet::from(Signal::SIGTERM);
    term.thread_block()?;
    say_ready();
    term.wait()?;
    std::thread::sleep(work);
    say_time(now());
    Ok(())
}
