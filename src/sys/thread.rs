//! Starting a thread that takes no signal.
//!
//! Signals are the loop's. A thread that was open to one would swallow a wake-up, or let an
//! interrupt end `stop` in the middle of a sweep.

use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::{io, ptr, thread};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet};

use super::signals::{is_ignored, set_mask, swap_action};
use crate::signal::{Signal, SignalSet};

/// The C library takes 32 to 34 for its own, and unblocks some of them while it starts a thread.
/// To a service they are ordinary signals: 34 is its SIGRTMIN.
const RESERVED: SignalSet = SignalSet(0b111 << 31);

static GUARD: Once = Once::new();

pub(super) fn has_been_started() -> bool {
    GUARD.is_completed()
}

pub fn spawn(builder: thread::Builder, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // The thread inherits the mask, so for every other signal there is no gap.
    let mask = set_mask(SignalSet::ALL);
    GUARD.call_once(guard_reserved_signals);
    let started = builder.spawn(|| {
        set_mask(SignalSet::ALL);
        work();
    });
    set_mask(mask);
    started.map(drop)
}

/// Keeps a reserved signal that arrives in the gap from ending lameduck, and from getting lost.
///
/// The C library refuses a handler for them, and only it can supply the code that returns from
/// one. So it sets the handler on another signal, from which the kernel's record is copied.
fn guard_reserved_signals() {
    let flags = SaFlags::SA_RESTART;
    let action = SigAction::new(SigHandler::SigAction(put_back), flags, SigSet::all());
    let lender = Signal::RTMAX;
    let original = swap_action(lender, None);
    // SAFETY: the action is live, and its handler is async-signal-safe.
    unsafe { libc::sigaction(lender.number(), &action.into(), ptr::null_mut()) };
    let guard = swap_action(lender, Some(&original));
    for signal in RESERVED.iter().filter(|signal| !is_ignored(*signal)) {
        swap_action(signal, Some(&guard));
    }
}

/// Blocks every signal in the interrupted thread, and queues this one again for the loop.
extern "C" fn put_back(signal: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a context, whose mask it installs when the handler returns.
    unsafe {
        let mask = &raw mut (*context.cast::<libc::ucontext_t>()).uc_sigmask;
        mask.cast::<u64>().write(SignalSet::ALL.0);
        libc::kill(libc::getpid(), signal);
    }
}
