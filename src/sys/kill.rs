//! Sending signals. Nothing here can name pid 0 or -1, or the caller's own group.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::ptr;

use nix::errno::Errno;
use nix::unistd::{Pid, getpid, getuid};

use crate::signal::Signal;

/// What one lameduck tells another, in the value that a queued signal carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// This is a request to stop, whatever `--stop-on` says.
    Stop = 0x6c64_0001,
    /// The grace given to `lameduck stop` is over.
    KillNow = 0x6c64_0002,
    /// This SIGINT is a Ctrl+C.
    CtrlC = 0x6c64_0003,
    /// There is a request in the journal.
    Ask = 0x6c64_0004,
}

/// A descriptor that names one process for good, and is readable once that has ended.
#[derive(Debug)]
pub struct PidFd(OwnedFd);

impl Note {
    pub(super) fn from_value(value: usize) -> Option<Self> {
        let mut all = [Self::Stop, Self::KillNow, Self::CtrlC, Self::Ask].into_iter();
        all.find(|note| *note as usize == value)
    }
}

impl PidFd {
    pub fn open(pid: Pid) -> nix::Result<Self> {
        // SAFETY: the call takes no pointer.
        let fd = Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_open, pid.as_raw(), 0) })?;
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(fd as RawFd) }))
    }

    /// Since Linux 6.9, a number that no other process has until the next boot.
    pub fn inode(&self) -> Option<u64> {
        nix::sys::stat::fstat(&self.0).ok().map(|stat| stat.st_ino)
    }

    /// Since Linux 6.15, the wait status of a process that somebody has reaped.
    pub fn wait_status(&self) -> Option<i32> {
        /// The first version of the kernel's `struct pidfd_info`.
        #[repr(C)]
        #[derive(Default)]
        struct Info {
            mask: u64,
            unused: [u32; 13],
            exit_code: i32,
        }
        const GET_INFO: u32 = 0xc040_ff0b;
        const EXIT: u64 = 1 << 3;
        let mut info = Info { mask: EXIT, ..Info::default() };
        // SAFETY: `info` is live, and has the size that the request names.
        let result =
            unsafe { libc::syscall(libc::SYS_ioctl, self.0.as_raw_fd(), GET_INFO, &mut info) };
        (result == 0 && info.mask & EXIT != 0).then_some(info.exit_code)
    }

    pub fn send(&self, signal: Signal, note: Option<Note>) -> nix::Result<()> {
        let info = note.map(|note| Queued::new(signal, note));
        let info = info.as_ref().map_or(ptr::null(), ptr::from_ref);
        let (call, fd) = (libc::SYS_pidfd_send_signal, self.0.as_raw_fd());
        // SAFETY: `info` is null, or points to a live value at least as large as siginfo_t.
        Errno::result(unsafe { libc::syscall(call, fd, signal.number(), info, 0) }).map(drop)
    }
}

impl AsFd for PidFd {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Signals one process. The caller must know that `pid` is still the process that it means.
pub fn process(pid: Pid, signal: Signal, note: Option<Note>) -> nix::Result<()> {
    let (pid, number) = (above(0, pid)?, signal.number());
    let result = match note.map(|note| Queued::new(signal, note)) {
        // SAFETY: `info` is live, and at least as large as siginfo_t.
        Some(info) => unsafe { libc::syscall(libc::SYS_rt_sigqueueinfo, pid, number, &info) },
        // SAFETY: the call takes no pointer.
        None => unsafe { libc::kill(pid, number) }.into(),
    };
    Errno::result(result).map(drop)
}

/// Signals a group that we made, if a child of ours is still in it. An empty group's number can
/// pass to a stranger, and an unreaped child rules that out.
pub fn own_group(group: Pid, signal: Signal) -> nix::Result<()> {
    if !super::process::has_child_in(group) {
        return Err(Errno::ESRCH);
    }
    // SAFETY: the call takes no pointer.
    Errno::result(unsafe { libc::kill(-above(1, group)?, signal.number()) }).map(drop)
}

/// Whether the process exists and may be signalled. Nothing is sent.
pub fn probe(pid: Pid) -> nix::Result<()> {
    nix::sys::signal::kill(Pid::from_raw(above(0, pid)?), None)
}

fn above(floor: i32, pid: Pid) -> nix::Result<i32> {
    (pid.as_raw() > floor).then_some(pid.as_raw()).ok_or(Errno::EINVAL)
}

/// siginfo_t as sigqueue(3) fills it in; libc's type has no way to set these fields.
#[repr(C)]
struct Queued {
    signal: i32,
    errno: i32,
    code: i32,
    sender: Sender,
    padding: [u8; size_of::<libc::siginfo_t>()],
}

#[repr(C)]
struct Sender {
    pid: i32,
    uid: u32,
    value: usize,
}

impl Queued {
    fn new(signal: Signal, note: Note) -> Self {
        let (pid, uid) = (getpid().as_raw(), getuid().as_raw());
        Self {
            signal: signal.number(),
            errno: 0,
            code: libc::SI_QUEUE,
            sender: Sender { pid, uid, value: note as usize },
            padding: [0; _],
        }
    }
}
