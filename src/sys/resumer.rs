//! A helper process that continues what lameduck has suspended, should lameduck not live to do it.

use std::time::Duration;

use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, setpgid};

use super::kill::{self, PidFd};
use super::{process, signals};
use crate::signal::{Signal, SignalSet};

/// It acts after this long too, in case lameduck is itself suspended or stuck.
const PATIENCE: Duration = Duration::from_secs(1);

/// Dropping it ends the helper, which then continues nothing.
pub struct Resumer(Pid);

impl Resumer {
    pub fn start<'a>(processes: impl Iterator<Item = &'a PidFd>) -> nix::Result<Self> {
        let processes: Vec<_> = processes.collect();
        let life = || {
            let _ = process::set_death_signal(Signal::XFSZ);
            signals::take(SignalSet::of(&[Signal::XFSZ]), Some(PATIENCE));
            for process in &processes {
                let _ = process.send(Signal::CONT, None);
            }
        };
        // SAFETY: `life` makes only system calls.
        unsafe { process::fork_helper(None, life) }.map(Self)
    }

    /// Moves it into a process group. False if that is in another session.
    pub fn join(&self, group: Pid) -> bool {
        setpgid(self.0, group).is_ok()
    }
}

impl Drop for Resumer {
    fn drop(&mut self) {
        let _ = kill::process(self.0, Signal::KILL, None);
        let _ = waitpid(self.0, Some(WaitPidFlag::__WCLONE));
    }
}
