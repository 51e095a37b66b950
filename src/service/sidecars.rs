//! Keeping inherited children out of the service.
//!
//! After `sidecar & exec lameduck -- app`, the sidecar is our child and its orphans could become
//! so, with nothing to tell them from the service's. So this process keeps them and only passes
//! signals on, and a fresh child with no children of its own becomes the wrapper.

use std::os::fd::RawFd;

use nix::unistd::Pid;

use crate::error::{Error, Result};
use crate::inspect::process::SHIELD_NAME;
use crate::signal::{Signal, SignalSet};
use crate::sys::process::{self, Reaped, Status};
use crate::sys::signals::{self, Origin, Received};
use crate::sys::{fd, kill};

/// Returns in the process that must go on as the wrapper. All signals must be blocked.
/// Both keep the `journal`, since an outer wrapper sees only the first.
pub fn leave_behind(journal: Option<RawFd>) -> Result<()> {
    if !process::has_children() {
        return Ok(());
    }
    let shield = Pid::this();
    let _ = nix::sys::prctl::set_name(SHIELD_NAME);
    let Some(wrapper) =
        process::fork().map_err(|errno| Error::os("cannot start a process", errno))?
    else {
        let _ = process::set_death_signal(Signal::KILL);
        return if Pid::parent() == shield {
            Ok(())
        } else {
            Err(Error::failed("lameduck was killed"))
        };
    };
    fd::keep_only(journal, || pass_signals_to(wrapper))
}

fn pass_signals_to(wrapper: Pid) -> ! {
    let _ = std::env::set_current_dir("/");
    let leads_session = nix::unistd::getsid(None) == Ok(Pid::this());
    loop {
        for Received { signal, origin } in signals::pending(SignalSet::ALL, None) {
            let _ = match origin {
                _ if signal == Signal::CHLD => Ok(()),
                // The terminal signals our whole group, except that a hang-up is for the leader.
                Origin::Terminal if !(leads_session && signal == Signal::HUP) => Ok(()),
                Origin::Lameduck(note) => kill::process(wrapper, signal, Some(note)),
                Origin::Terminal | Origin::Process(_) => kill::process(wrapper, signal, None),
            };
        }
        while let Reaped::Child(pid, status) = process::reap() {
            match status {
                _ if pid != wrapper => {}
                Status::Suspended(Signal::STOP) => {}
                Status::Suspended(_) => {
                    signals::suspend(Signal::TSTP);
                    let _ = kill::process(wrapper, Signal::CONT, None);
                }
                Status::Exited(_) | Status::Killed(_) => std::process::exit(status.code().into()),
            }
        }
    }
}
