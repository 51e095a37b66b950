//! Telling a long job in `/proc` from one that is stuck there.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

/// The reads and signals that about ten processes take. Fewer are no headway, so that a `/proc`
/// which answers very slowly counts as stuck too.
const STRIDE: usize = 30;

thread_local! {
    /// The job that this thread is on, and its steps so far.
    static CURRENT: RefCell<Option<(Pace, usize)>> = const { RefCell::new(None) };
}

#[derive(Clone)]
pub struct Pace(Arc<Mutex<Instant>>);

impl Pace {
    pub fn begin() -> Self {
        Self(Arc::new(Mutex::new(Instant::now())))
    }

    /// Counts the steps that this thread takes in `job`.
    pub fn follow<T>(self, job: impl FnOnce() -> T) -> T {
        CURRENT.set(Some((self, 0)));
        let result = job();
        CURRENT.set(None);
        result
    }

    /// When the job last made headway, or began.
    pub fn headway(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn step() {
    CURRENT.with_borrow_mut(|current| {
        if let Some((pace, steps)) = current {
            *steps += 1;
            if steps.is_multiple_of(STRIDE) {
                *pace.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
            }
        }
    });
}
