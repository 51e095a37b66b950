//! `--overlap`: two generations of an unmodified service on the same ports.
//!
//! The kernel lets listeners share an address if each has SO_REUSEPORT and all belong to one
//! user, and then lets a program choose among them. `docs/deploy.md` tells the steps.
//!
//! | Module | Job |
//! |---|---|
//! | `previous` | Finds the old generation's listeners, and opens them to sharing. |
//! | `sharing` | Sees each `bind` and `listen` of the new one, and lets it share with those alone. |
//! | `steering` | Chooses the generation that a connection goes to. |
//! | `leaving` | Finds the connections that the old one must finish. |

mod leaving;
mod previous;
mod sharing;
mod steering;

use std::io;

use nix::errno::Errno;

pub use leaving::Leaving;
pub use previous::{Previous, check_kernel, locks};
pub use sharing::Sharing;
pub use steering::{Group, mark_as_check};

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

fn cannot(cause: String) -> Error {
    Error::failed(format!("--overlap cannot work here: {cause}"))
}

/// Why a socket of `whose` is out of reach.
fn explain_no_copy(whose: &str, error: &io::Error) -> String {
    let has_yama = || {
        procfs::read("/proc/sys/kernel/yama/ptrace_scope").is_ok_and(|it| it.trim_ascii() != b"0")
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
