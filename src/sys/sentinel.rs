//! A sentinel: an idle child of ours in the service's process group.
//!
//! When a background process touches the terminal, the kernel suspends its whole group, but tells
//! only each member's parent. If the main process ignores that signal, as `timeout` does, the
//! sentinel is how we hear of it. Like a keeper, it has no exit signal and allocates nothing.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use nix::sys::prctl;
use nix::sys::socket::{MsgFlags, send};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, pause, setpgid};

use super::{fd, kill, process, signals};
use crate::signal::{Signal, SignalSet};

pub struct Sentinel(Option<Pid>);

/// How the main process calls the sentinel into its group before exec. If it came any later, it
/// could miss the first touch of the terminal. Drop this once the program runs.
pub struct Summons(UnixStream);

impl Sentinel {
    pub fn post() -> io::Result<(Self, Summons)> {
        let parent = Pid::this();
        let (summons, mut link) = UnixStream::pair()?;
        let pid = process::fork_helper(None, || {
            let _ = process::set_death_signal(Signal::KILL);
            let _ = prctl::set_name(c"lameduck-tty");
            let _ = nix::unistd::chdir(c"/");
            fd::close_inherited(Some(link.as_raw_fd()));
            let mut group = [0; _];
            while link.read_exact(&mut group).is_ok() {
                let _ = setpgid(Pid::this(), Pid::from_raw(i32::from_ne_bytes(group)));
                let _ = link.write(&[0]);
            }
            fd::close_range(0, u32::MAX);
            signals::reset(Signal::TTOU);
            signals::set_mask(SignalSet::ALL.without(Signal::TTIN).without(Signal::TTOU));
            while Pid::parent() == parent {
                pause();
            }
        })?;
        Ok((Self(Some(pid)), Summons(summons)))
    }

    /// The signal that has suspended it since the last call.
    pub fn suspension(&mut self) -> Option<Signal> {
        let flags = WaitPidFlag::__WCLONE | WaitPidFlag::WUNTRACED | WaitPidFlag::WNOHANG;
        match waitpid(self.0?, Some(flags)) {
            Ok(WaitStatus::Stopped(_, signal)) => return Signal::new(signal as i32),
            Ok(WaitStatus::StillAlive) => {}
            Ok(_) | Err(_) => self.0 = None,
        }
        None
    }
}

impl Summons {
    /// Returns once the sentinel is in the group that the caller leads, or has died.
    pub(super) fn call(&self) {
        let group = Pid::this().as_raw().to_ne_bytes();
        if send(self.0.as_raw_fd(), &group, MsgFlags::MSG_NOSIGNAL).is_ok() {
            let _ = (&self.0).read_exact(&mut [0]);
        }
    }
}

impl Drop for Sentinel {
    fn drop(&mut self) {
        if let Some(pid) = self.0.filter(|pid| kill::process(*pid, Signal::KILL, None).is_ok()) {
            let _ = waitpid(pid, Some(WaitPidFlag::__WCLONE));
        }
    }
}
