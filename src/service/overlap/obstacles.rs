//! Why two generations cannot share their ports.

use std::io;

use nix::errno::Errno;

use crate::error::{Error, describe};
use crate::inspect::procfs;

/// Why the filter could not be installed.
pub fn cannot_filter(errno: Errno) -> Error {
    cannot(match errno {
        Errno::EBUSY => "another program supervises this one through seccomp already".into(),
        Errno::ENOSYS | Errno::EINVAL => {
            "there is no seccomp notifier; it takes Linux 5.6, and no filter against it".into()
        }
        errno => format!("a seccomp filter cannot be installed ({})", errno.desc()),
    })
}

pub fn cannot(cause: String) -> Error {
    Error::failed(format!("--overlap cannot work here: {cause}"))
}

/// Why a socket of `whose` is out of reach.
pub fn explain_no_copy(whose: &str, error: &io::Error) -> String {
    let has_yama = || {
        procfs::read("/proc/sys/kernel/yama/ptrace_scope").is_ok_and(|scope| scope.trim() != "0")
    };
    let cause = match error.raw_os_error() {
        Some(libc::ENOSYS) => "pidfd_getfd is missing; it takes Linux 5.6".into(),
        Some(libc::EPERM | libc::EACCES) if has_yama() => {
            "Yama (kernel.yama.ptrace_scope) or a seccomp filter denies pidfd_getfd".into()
        }
        Some(libc::EPERM | libc::EACCES) => "a seccomp filter denies pidfd_getfd, or the process \
            is another user's or not dumpable, which takes CAP_SYS_PTRACE"
            .into(),
        _ => describe(error),
    };
    format!("the sockets of {whose} are out of reach ({cause})")
}
