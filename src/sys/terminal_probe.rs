//! A terminal probe: an idle child of ours in the service's process group.
//!
//! When a background process touches the terminal, the kernel suspends its whole group, but tells
//! only each member's parent. If the main process ignores that signal, as `timeout` does, the
//! probe is how we hear of it. Like a reaper, it has no exit signal and allocates nothing.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use nix::sys::prctl;
use nix::sys::socket::{MsgFlags, send};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, pause, setpgid};

use super::{fd, kill, process, signals};
use crate::signal::{Signal, SignalSet};

pub struct TerminalProbe(Option<Pid>);

/// How the main process calls the probe into its group before exec. If it came any later, it
/// could miss the first touch of the terminal. Drop this once the program runs.
pub struct ProbeLink(UnixStream);

impl TerminalProbe {
    pub fn start() -> io::Result<(Self, ProbeLink)> {
        let parent = Pid::this();
        let (probe_link, mut link) = UnixStream::pair()?;
        let life = || {
            let _ = process::set_death_signal(Signal::KILL);
            let _ = prctl::set_name(c"lameduck-tty");
            let _ = nix::unistd::chdir(c"/");
            // SAFETY: this copy of the process ends with `_exit`, and uses only `link`.
            unsafe { fd::close_inherited(Some(link.as_raw_fd())) };
            let mut group = [0; _];
            while link.read_exact(&mut group).is_ok() {
                let _ = setpgid(Pid::this(), Pid::from_raw(i32::from_ne_bytes(group)));
                let _ = link.write(&[0]);
            }
            // SAFETY: it is done with `link` too.
            unsafe { fd::close_range(0, u32::MAX) };
            signals::reset(Signal::TTOU);
            signals::set_mask(SignalSet::ALL.without(Signal::TTIN).without(Signal::TTOU));
            while Pid::parent() == parent {
                pause();
            }
        };
        // SAFETY: `life` makes only system calls.
        let pid = unsafe { process::fork_helper(None, life) }?;
        Ok((Self(Some(pid)), ProbeLink(probe_link)))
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

impl ProbeLink {
    /// Returns once the probe is in the group that the caller leads, or has died.
    pub(super) fn call(&self) {
        let group = Pid::this().as_raw().to_ne_bytes();
        if send(self.0.as_raw_fd(), &group, MsgFlags::MSG_NOSIGNAL).is_ok() {
            let _ = (&self.0).read_exact(&mut [0]);
        }
    }
}

impl Drop for TerminalProbe {
    fn drop(&mut self) {
        if let Some(pid) = self.0.filter(|pid| kill::process(*pid, Signal::KILL, None).is_ok()) {
            let _ = waitpid(pid, Some(WaitPidFlag::__WCLONE));
        }
    }
}
