//! Receiving signals. They stay blocked and are taken from the queue, so that every one can be
//! relayed, SEGV included, and PID 1 gets those that it has no handler for.

use std::mem::MaybeUninit;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::ptr;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::time::TimeSpec;
use nix::unistd::{Pid, getpid};

use super::kill::{self, Note};
use crate::signal::{Signal, SignalSet};

/// The size of the kernel's signal set. The C library's calls would leave out signals 32 to 34.
const SET_BYTES: usize = size_of::<u64>();

/// The kernel's `struct sigaction`, which begins with the handler. All zeros is the default.
type RawAction = [libc::sighandler_t; 4];

#[derive(Clone, Copy, Debug)]
pub struct Received {
    pub signal: Signal,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The kernel sent it for a key, a resize or a hang-up.
    Terminal,
    Lameduck(Note),
    /// The sender is 0 if it is outside our PID namespace.
    Process(Pid),
}

/// Replaces the calling thread's mask, and returns the old one. Safe between clone and exec.
pub fn set_mask(set: SignalSet) -> SignalSet {
    change_mask(libc::SIG_SETMASK, set)
}

fn change_mask(how: i32, set: SignalSet) -> SignalSet {
    let mut old = SignalSet::EMPTY;
    // SAFETY: both sets are live and have the size given.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, how, &set.0, &mut old.0, SET_BYTES) };
    old
}

pub fn reset(signal: Signal) {
    swap_action(signal, Some(&RawAction::default()));
}

/// Catches a signal with a handler that does nothing. A child has the default again after exec.
pub fn catch(signal: Signal) {
    extern "C" fn nothing(_: i32) {}
    // musl unblocks 33 and 34 when it sets its first handler.
    let mask = set_mask(SignalSet::ALL);
    // SAFETY: an empty function is async-signal-safe.
    unsafe { libc::signal(signal.number(), nothing as *const () as libc::sighandler_t) };
    set_mask(mask);
}

/// glibc's posix_spawn leaves 32 and 33 ignored in every child, so of them it says nothing.
pub fn is_ignored(signal: Signal) -> bool {
    !matches!(signal.number(), 32 | 33) && swap_action(signal, None)[0] == libc::SIG_IGN
}

/// Returns the signal's action, and replaces it if there is a `new` one: the default, or one that
/// this function has returned.
pub(super) fn swap_action(signal: Signal, new: Option<&RawAction>) -> RawAction {
    let (new, mut old) = (new.map_or(ptr::null(), ptr::from_ref), RawAction::default());
    // SAFETY: both pointers are null or live, and as large as the kernel's struct.
    unsafe { libc::syscall(libc::SYS_rt_sigaction, signal.number(), new, &mut old, SET_BYTES) };
    old
}

/// Takes one pending signal of `set`, waiting up to `timeout` for it.
pub fn take(set: SignalSet, timeout: Option<Duration>) -> Option<Received> {
    let timeout = timeout.map(TimeSpec::from_duration);
    let timeout: *const libc::timespec = timeout.as_ref().map_or(ptr::null(), |time| time.as_ref());
    let mut info = MaybeUninit::<libc::siginfo_t>::zeroed();
    // SAFETY: the pointers are null or live. `info` starts as zeros, so reading a member of its
    // union that the kernel left alone gives a plain integer.
    unsafe {
        let call = libc::SYS_rt_sigtimedwait;
        let number = libc::syscall(call, &set.0, info.as_mut_ptr(), timeout, SET_BYTES);
        let signal = Signal::new(number as i32)?;
        let info = info.assume_init_ref();
        let origin = match (info.si_code, Note::from_value(info.si_value().sival_ptr as usize)) {
            (libc::SI_KERNEL, _) => Origin::Terminal,
            (libc::SI_QUEUE, Some(note)) => Origin::Lameduck(note),
            _ => Origin::Process(Pid::from_raw(info.si_pid())),
        };
        Some(Received { signal, origin })
    }
}

/// Waits up to `timeout` for a signal of `set`, then takes all that are pending. Each comes once
/// at most: the kernel gives the lowest number first, so a flood of one would starve the others.
pub fn pending(
    mut set: SignalSet,
    mut timeout: Option<Duration>,
) -> impl Iterator<Item = Received> {
    std::iter::from_fn(move || {
        let received = take(set, timeout)?;
        (set, timeout) = (set.without(received.signal), Some(Duration::ZERO));
        Some(received)
    })
}

/// A descriptor that is readable while a signal of `set` is pending.
pub fn descriptor(set: SignalSet) -> nix::Result<OwnedFd> {
    // SAFETY: `set` is live and has the size given.
    let fd = unsafe { libc::syscall(libc::SYS_signalfd4, -1, &set.0, SET_BYTES, libc::O_CLOEXEC) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    Errno::result(fd).map(|fd| unsafe { OwnedFd::from_raw_fd(fd as RawFd) })
}

/// Wakes the loop from another thread. It always listens for SIGCHLD, and a spare one is harmless.
pub fn wake() {
    let _ = kill::process(getpid(), Signal::CHLD, None);
}

/// Suspends this process with a job-control signal until it is continued. False if the kernel
/// declined, as it does for PID 1 and where no shell is left to continue us.
pub fn suspend(signal: Signal) -> bool {
    let only = SignalSet::of(&[signal]);
    let _ = kill::process(getpid(), signal, None);
    change_mask(libc::SIG_UNBLOCK, only);
    change_mask(libc::SIG_BLOCK, only);
    take(SignalSet::of(&[Signal::CONT]), Some(Duration::ZERO)).is_some()
}

/// Ends as the signal would have ended us, so that a calling script stops too.
pub fn die_of(signal: Signal) -> ! {
    let _ = signal_hook::low_level::emulate_default_handler(signal.number());
    std::process::exit(signal.exit_code().into())
}
