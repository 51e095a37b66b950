//! Descriptors that no Rust value owns, and locks.

use std::convert::Infallible;
use std::fs::File;
use std::io;
use std::os::fd::{IntoRawFd, RawFd};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl, open};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, dup};

/// Where closing one by one stops. The limit itself can be a billion.
const HIGHEST_TRIED: u32 = 65_535;

/// Opens whichever of stdin, stdout and stderr is closed, so that no later file takes its place.
pub fn fill_standard_descriptors() {
    for fd in 0..3 {
        // SAFETY: F_GETFD takes no pointer and changes nothing.
        if unsafe { libc::fcntl(fd, libc::F_GETFD) } == -1 {
            let _ = open("/dev/null", OFlag::O_RDWR, Mode::empty())
                .or_else(|_| open("/", OFlag::O_PATH, Mode::empty()))
                .map(IntoRawFd::into_raw_fd);
        }
    }
}

/// Fails unless `count` more descriptors can be opened.
pub fn check_free(count: usize) -> nix::Result<()> {
    (0..count).map(|_| dup(io::stderr())).collect::<nix::Result<Vec<_>>>().map(drop)
}

/// Closes every descriptor above 2 except `keep`, and lives the `rest` of the process's life.
pub fn keep_only(keep: Option<RawFd>, rest: impl FnOnce() -> Infallible) -> ! {
    // SAFETY: the frames that own the others are never returned to, or unwound.
    unsafe { close_inherited(keep) };
    match rest() {}
}

/// Closes every descriptor above 2, except `keep`. Allocates nothing.
///
/// # Safety
///
/// No value that owns one of the others may be used or dropped afterwards.
pub(super) unsafe fn close_inherited(keep: Option<RawFd>) {
    let keep = keep.map_or(2, RawFd::cast_unsigned);
    // SAFETY: passed on to the caller.
    unsafe {
        close_range(3, keep - 1);
        close_range(keep + 1, u32::MAX);
    }
}

/// # Safety
///
/// As for `close_inherited`.
pub(super) unsafe fn close_range(first: u32, last: u32) {
    // SAFETY: no pointers are passed, and the caller uses nothing in the range again.
    unsafe {
        if first <= last && libc::syscall(libc::SYS_close_range, first, last, 0) == -1 {
            close_one_by_one(first.cast_signed(), last.min(HIGHEST_TRIED).cast_signed());
        }
    }
}

/// For gVisor, and Linux before 5.9. Trying every number takes seconds there, so poll(2) says
/// which of a batch are not open. If it fails, it has marked none.
unsafe fn close_one_by_one(first: RawFd, last: RawFd) {
    const BATCH: usize = 256;
    for start in (first..=last).step_by(BATCH) {
        let mut batch: [_; BATCH] = std::array::from_fn(|index| libc::pollfd {
            fd: start + index as RawFd,
            events: 0,
            revents: 0,
        });
        // SAFETY: the array has the length given.
        unsafe { libc::poll(batch.as_mut_ptr(), BATCH as libc::nfds_t, 0) };
        for open in batch.iter().filter(|entry| entry.fd <= last && entry.revents != libc::POLLNVAL)
        {
            // SAFETY: the callers own nothing in the range.
            unsafe { libc::close(open.fd) };
        }
    }
}

/// Locks `file` until this process closes it or ends. False if another process has the lock.
///
/// It is a POSIX lock because children do not inherit one, and it can be tested without taking it.
pub fn try_lock(file: &File) -> nix::Result<bool> {
    set_lock(file, whole_file(libc::F_WRLCK))
}

fn set_lock(file: &File, lock: libc::flock) -> nix::Result<bool> {
    match fcntl(file, FcntlArg::F_SETLK(&lock)) {
        Ok(_) => Ok(true),
        Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
        Err(error) => Err(error),
    }
}

/// The other process that has `file` locked for writing: 0 if it is outside our PID namespace.
pub fn lock_holder(file: &File) -> Option<Pid> {
    holder(file, whole_file(libc::F_RDLCK))
}

fn holder(file: &File, mut lock: libc::flock) -> Option<Pid> {
    fcntl(file, FcntlArg::F_GETLK(&mut lock)).ok()?;
    (i32::from(lock.l_type) != libc::F_UNLCK).then(|| Pid::from_raw(lock.l_pid))
}

fn whole_file(kind: i32) -> libc::flock {
    libc::flock { l_type: kind as i16, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 }
}

/// How a process holds a lock.
#[derive(Clone, Copy)]
pub enum Hold {
    None,
    Shared,
    Alone,
}

/// As `try_lock`, for one byte.
pub fn lock_byte(file: &File, byte: i64, hold: Hold) -> nix::Result<bool> {
    let kind = match hold {
        Hold::None => libc::F_UNLCK,
        Hold::Shared => libc::F_RDLCK,
        Hold::Alone => libc::F_WRLCK,
    };
    set_lock(file, libc::flock { l_start: byte, l_len: 1, ..whole_file(kind) })
}

/// Another process with a lock of any kind on some of `count` bytes.
pub fn byte_holder(file: &File, first: i64, count: i64) -> Option<Pid> {
    holder(file, libc::flock { l_start: first, l_len: count, ..whole_file(libc::F_WRLCK) })
}
