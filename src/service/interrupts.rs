//! The signals that interrupt a command that waits, such as Ctrl+C.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::signal::{Signal, SignalSet};
use crate::sys::signals;

/// While this lives, an interrupt only ends the loop's sleep. Afterwards it ends the process again.
pub struct Interrupts {
    caught: Vec<Signal>,
    last: Arc<AtomicUsize>,
    earlier_mask: SignalSet,
}

impl Interrupts {
    /// One that is inherited as ignored, as under nohup, stays so.
    pub fn signals() -> SignalSet {
        let all = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT].into_iter();
        all.filter(|signal| !signals::is_ignored(*signal)).collect()
    }

    pub fn catch() -> Self {
        let last = Arc::default();
        let register = |signal: &Signal| {
            let number = signal.number();
            signal_hook::flag::register_usize(number, Arc::clone(&last), number as usize).is_ok()
        };
        let caught = Self::signals().iter().filter(register).collect();
        // The loop is woken by SIGCHLD.
        signals::reset(Signal::CHLD);
        let earlier_mask = signals::set_mask(SignalSet::FROM_WRITES.with(Signal::CHLD));
        Self { caught, last, earlier_mask }
    }

    pub fn take(&self) -> Option<Signal> {
        Signal::new(self.last.swap(0, Ordering::Relaxed) as i32)
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        signals::set_mask(self.earlier_mask);
        self.caught.iter().copied().for_each(signals::reset);
    }
}
