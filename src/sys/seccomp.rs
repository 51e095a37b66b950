//! A seccomp filter that pauses a service's `bind` and `listen` until its wrapper lets them go on.
//! It confines nothing.

use std::mem::{self, offset_of};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd::Pid;

use super::socket::{instruction, jump};

/// AUDIT_ARCH_X86_64 or AUDIT_ARCH_AARCH64. A program of any other kind is not paused.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
/// SECCOMP_IOCTL_NOTIF_RECV and SECCOMP_IOCTL_NOTIF_SEND.
const RECEIVE: u32 = 0xc050_2100;
const SEND: u32 = 0xc018_2101;

const FILTER: [sock_filter; 7] = [
    instruction(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, arch) as u32),
    jump(BPF_JMP | BPF_JEQ, ARCHITECTURE, 0, 3),
    instruction(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, nr) as u32),
    jump(BPF_JMP | BPF_JEQ, libc::SYS_bind as u32, 2, 0),
    jump(BPF_JMP | BPF_JEQ, libc::SYS_listen as u32, 1, 0),
    instruction(BPF_RET, libc::SECCOMP_RET_ALLOW),
    instruction(BPF_RET, libc::SECCOMP_RET_USER_NOTIF),
];

/// Readable while a call is paused. Once it is closed, the calls fail with ENOSYS.
pub struct PausedCalls(OwnedFd);

pub struct Call {
    id: u64,
    pub thread: Pid,
    pub descriptor: RawFd,
    /// `None` for `bind`.
    pub backlog: Option<i32>,
}

impl PausedCalls {
    /// Puts the calling process under the filter. Safe between clone and exec.
    pub(super) fn install() -> nix::Result<Self> {
        let program =
            libc::sock_fprog { len: FILTER.len() as u16, filter: FILTER.as_ptr().cast_mut() };
        // Without SPEC_ALLOW, older kernels turn on mitigations that slow the service down.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        let install = |flags: libc::c_ulong| {
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            // SAFETY: `program` and the filter that it points to are live, and are only read.
            Errno::result(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) })
        };
        // From Linux 5.19, a signal cannot interrupt a call that the wrapper has begun to look at.
        let install = || match install(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV) {
            Err(Errno::EINVAL) => install(flags),
            result => result,
        };
        // It takes CAP_SYS_ADMIN, or else giving up setuid programs.
        let fd = match install() {
            Err(Errno::EACCES) => nix::sys::prctl::set_no_new_privs().and_then(|()| install()),
            result => result,
        }?;
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(fd as RawFd) }))
    }

    /// The next call, without waiting. `EPIPE` says that no process is left to make one.
    pub fn next(&self) -> nix::Result<Call> {
        let mut watched = [PollFd::new(self.as_fd(), PollFlags::POLLIN)];
        poll(&mut watched, PollTimeout::ZERO)?;
        match watched[0].revents().unwrap_or(PollFlags::empty()) {
            events if events.contains(PollFlags::POLLIN) => {}
            events if events.contains(PollFlags::POLLHUP) => return Err(Errno::EPIPE),
            _ => return Err(Errno::EAGAIN),
        }
        // SAFETY: it holds only integers.
        let mut paused: libc::seccomp_notif = unsafe { mem::zeroed() };
        // SAFETY: `paused` has the size that the request encodes.
        Errno::result(unsafe { libc::ioctl(self.0.as_raw_fd(), RECEIVE as _, &mut paused) })?;
        let is_listen = i64::from(paused.data.nr) == libc::SYS_listen;
        Ok(Call {
            id: paused.id,
            thread: Pid::from_raw(paused.pid.cast_signed()),
            descriptor: paused.data.args[0] as RawFd,
            backlog: is_listen.then_some(paused.data.args[1] as i32),
        })
    }

    /// Lets the kernel carry the call out. Its caller may have died meanwhile.
    pub fn resume(&self, call: &Call) {
        let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
        // SAFETY: `answer` has the size that the request encodes.
        unsafe { libc::ioctl(self.0.as_raw_fd(), SEND as _, &answer) };
    }
}

impl AsFd for PausedCalls {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
