//! Our own process and its children.

use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;

use nix::errno::Errno;
use nix::unistd::{ForkResult, Pid};

use crate::signal::Signal;

/// What wait(2) says of a child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(u8),
    Killed(Signal),
    Suspended(Signal),
}

#[derive(Clone, Copy)]
pub enum Reaped {
    Child(Pid, Status),
    NothingNew,
    NoChildren,
}

impl Status {
    pub fn decode(raw: c_int) -> Self {
        let signal = |number| Signal::new(number).unwrap_or(Signal::KILL);
        if libc::WIFSTOPPED(raw) {
            Self::Suspended(signal(libc::WSTOPSIG(raw)))
        } else if libc::WIFSIGNALED(raw) {
            Self::Killed(signal(libc::WTERMSIG(raw)))
        } else {
            Self::Exited(libc::WEXITSTATUS(raw) as u8)
        }
    }

    /// The code that a shell would give.
    pub fn code(self) -> u8 {
        match self {
            Self::Exited(code) => code,
            Self::Killed(signal) | Self::Suspended(signal) => signal.exit_code(),
        }
    }
}

/// Takes the next change of any child, without blocking. Hook reapers do not count as children.
pub fn reap() -> Reaped {
    let mut raw = 0;
    // SAFETY: `raw` is a live integer.
    match unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG | libc::WUNTRACED) } {
        0 => Reaped::NothingNew,
        -1 => Reaped::NoChildren,
        pid => Reaped::Child(Pid::from_raw(pid), Status::decode(raw)),
    }
}

/// Whether `pid` is an unreaped child of ours. Needs no `/proc` and no descriptor.
pub fn is_child(pid: Pid) -> bool {
    can_wait_for(libc::P_PID, pid)
}

pub fn has_children() -> bool {
    can_wait_for(libc::P_ALL, Pid::from_raw(0))
}

pub fn has_child_in(group: Pid) -> bool {
    can_wait_for(libc::P_PGID, group)
}

fn can_wait_for(kind: libc::idtype_t, id: Pid) -> bool {
    let mut info = MaybeUninit::<libc::siginfo_t>::zeroed();
    let peek = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: `info` has room for what the kernel writes.
    unsafe { libc::waitid(kind, id.as_raw().cast_unsigned(), info.as_mut_ptr(), peek) == 0 }
}

/// Whether any process is in `group`. Asks for a priority, so that nothing is signalled.
pub fn group_exists(group: Pid) -> bool {
    // SAFETY: the call takes no pointer.
    unsafe { libc::syscall(libc::SYS_getpriority, libc::PRIO_PGRP, group.as_raw()) != -1 }
}

/// Asks for `signal` when our parent dies. Safe between clone and exec.
pub fn set_death_signal(signal: Signal) -> nix::Result<()> {
    // SAFETY: the call takes no pointer.
    let result = unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, signal.number() as libc::c_ulong) };
    Errno::result(result).map(drop)
}

/// Forks, and returns the child's pid to the parent. It refuses once a thread has been started,
/// which could leave the child a lock that nobody frees.
pub fn fork() -> nix::Result<Option<Pid>> {
    if super::thread::has_been_started() {
        return Err(Errno::EDEADLK);
    }
    // SAFETY: with one thread, the child finds no lock held.
    Ok(match unsafe { nix::unistd::fork() }? {
        ForkResult::Parent { child } => Some(child),
        ForkResult::Child => None,
    })
}

/// Runs `life` in a copy of this process. One with no `exit_signal` is hidden from `reap` and
/// `has_children`.
///
/// # Safety
///
/// Other threads may hold locks, so `life` must keep to system calls, and allocate nothing.
pub(super) unsafe fn fork_helper(
    exit_signal: Option<Signal>,
    life: impl FnOnce(),
) -> nix::Result<Pid> {
    let flags = libc::c_long::from(exit_signal.map_or(0, Signal::number));
    // SAFETY: a plain fork, whose child never returns from here.
    let pid = Errno::result(unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) })?;
    if pid == 0 {
        life();
        // SAFETY: `_exit` runs none of the parent's destructors or exit handlers.
        unsafe { libc::_exit(0) };
    }
    Ok(Pid::from_raw(pid as i32))
}

/// The groups of an account, `own` among them. nix's call gives up past `NGROUPS_MAX`, which musl
/// puts at 32 although the kernel takes 65,536.
pub fn groups_of(account: &CStr, own: u32) -> Vec<u32> {
    let mut groups = vec![own; 32];
    loop {
        let mut count = groups.len() as c_int;
        // SAFETY: `groups` has room for `count` ids.
        let result =
            unsafe { libc::getgrouplist(account.as_ptr(), own, groups.as_mut_ptr(), &mut count) };
        let needs_room = count as usize > groups.len();
        groups.resize(count as usize, own);
        if result != -1 || !needs_room {
            return groups;
        }
    }
}
