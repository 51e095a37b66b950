//! A sentinel: an idle child of ours in the service's process group.
//!
//! When a background process touches the terminal, the kernel suspends its whole group, but tells
//! only each member's parent. If the main process ignores that signal, as `timeout` does, the
//! sentinel is how we hear of it. Like a keeper, it has no exit signal and allocates nothing.

use nix::sys::prctl;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, pause, setpgid};

use super::{fd, kill, process, signals};
use crate::signal::{Signal, SignalSet};

pub struct Sentinel(Option<Pid>);

impl Sentinel {
    pub fn post(group: Pid) -> nix::Result<Self> {
        let parent = Pid::this();
        let pid = process::fork_helper(None, || {
            let _ = process::set_death_signal(Signal::KILL);
            let _ = prctl::set_name(c"lameduck-tty");
            let _ = nix::unistd::chdir(c"/");
            fd::close_range(0, u32::MAX);
            signals::reset(Signal::TTOU);
            signals::set_mask(SignalSet::ALL.without(Signal::TTIN).without(Signal::TTOU));
            while Pid::parent() == parent {
                pause();
            }
        })?;
        let sentinel = Self(Some(pid));
        setpgid(pid, group).map(|()| sentinel)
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

impl Drop for Sentinel {
    fn drop(&mut self) {
        if let Some(pid) = self.0.filter(|pid| kill::process(*pid, Signal::KILL, None).is_ok()) {
            let _ = waitpid(pid, Some(WaitPidFlag::__WCLONE));
        }
    }
}
