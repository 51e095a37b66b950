//! Catches a puppet's signals with real handlers, so that `/proc` shows them as caught.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{mem, ptr};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::support::{Pid, signal};

const JOB_CONTROL: [i32; 3] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];

static WRITE_END: AtomicI32 = AtomicI32::new(-1);

pub struct Recorder(PipeReader);

impl Recorder {
    /// Catches all but job control and, as a JVM does, leaves ignored what was ignored.
    pub fn install() -> Self {
        let (reader, writer) = io::pipe().unwrap();
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
        WRITE_END.store(writer.into_raw_fd(), Ordering::Relaxed);
        signal::catchable()
            .filter(|number| !JOB_CONTROL.contains(number) && !is_ignored(*number))
            .for_each(catch);
        Self(reader)
    }

    /// The oldest signal that was not yet taken, and its sender.
    pub fn take(&mut self) -> Option<(i32, Pid)> {
        let mut record = [[0; 4]; 2];
        self.0.read_exact(record.as_flattened_mut()).ok()?;
        Some(record.map(i32::from_ne_bytes).into())
    }
}

impl AsFd for Recorder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

pub fn catch(number: i32) {
    set_action(number, record as *const () as libc::sighandler_t);
}

pub fn set_action(number: i32, handler: libc::sighandler_t) {
    // SAFETY: all zeroes are a valid `sigaction`, and `record` is async-signal-safe.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        // Nested handlers would record signals in reverse.
        libc::sigfillset(&mut action.sa_mask);
        assert_eq!(libc::sigaction(number, &action, ptr::null_mut()), 0);
    }
}

fn is_ignored(number: i32) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and the call only fills it.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(number, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

extern "C" fn record(number: i32, info: *const libc::siginfo_t, _: *const libc::c_void) {
    let errno = Errno::last_raw();
    // SAFETY: the kernel passes a valid `info`, and `record` outlives the write.
    unsafe {
        let record = [number, (*info).si_pid()];
        let pipe = WRITE_END.load(Ordering::Relaxed);
        libc::write(pipe, record.as_ptr().cast(), size_of_val(&record));
    }
    Errno::set_raw(errno);
}
