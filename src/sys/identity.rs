//! Acting as another user on one thread. libc's seteuid would change every thread.

use nix::errno::Errno;
use nix::sys::prctl;
use nix::unistd::{Gid, Uid, getegid, geteuid, getuid};

/// Runs `work` under these effective ids. The real and saved ids stay, so that user gains no
/// right to signal or trace us.
pub fn on_this_thread<T>((uid, gid): (Uid, Gid), work: impl FnOnce() -> T) -> nix::Result<T> {
    let (own_uid, own_gid) = (geteuid(), getegid());
    if (uid, gid) == (own_uid, own_gid) {
        return Ok(work());
    }
    set_effective(libc::SYS_setresgid, gid.as_raw())?;
    let result = set_effective(libc::SYS_setresuid, uid.as_raw()).map(|()| work());
    set_effective(libc::SYS_setresuid, own_uid.as_raw())?;
    set_effective(libc::SYS_setresgid, own_gid.as_raw())?;
    restore_dumpable();
    result
}

/// Any change of ids, by a thread or by a child that shares our memory, makes us not dumpable.
/// Root in a container, who lacks CAP_SYS_PTRACE, could then no longer open a wrapper's journal.
pub fn restore_dumpable() {
    if getuid().is_root() {
        let _ = prctl::set_dumpable(true);
    }
}

fn set_effective(call: libc::c_long, id: u32) -> nix::Result<()> {
    const UNCHANGED: u32 = u32::MAX;
    // SAFETY: the calls take no pointer.
    Errno::result(unsafe { libc::syscall(call, UNCHANGED, id, UNCHANGED) }).map(drop)
}
