//! Sharing the terminal with the service.
//!
//! The service starts in the background, so Ctrl+C reaches lameduck and begins the countdown. If
//! it touches the terminal the kernel suspends it. Then it is handed the terminal, and the keys.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use nix::unistd::{Pid, getpgrp, tcgetpgrp, tcsetpgrp};

use crate::signal::Signal;
use crate::sys::process::group_exists;
use crate::sys::terminal_probe::{ProbeLink, TerminalProbe};
use crate::sys::{kill, signals};

pub struct Terminal {
    /// The service's process group.
    group: Pid,
    /// Who last sent the service a signal that suspends.
    cause: Suspender,
    /// Only where there is a terminal.
    probe: Option<TerminalProbe>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Suspender {
    Kernel,
    /// We passed on a Ctrl+Z.
    Key,
    /// We relayed another process's signal, which is no job control (Sidekiq, gunicorn).
    Relay(Signal),
}

impl Terminal {
    /// Call this before the spawn. Without a terminal there is no need for one.
    pub fn start_probe() -> Option<(TerminalProbe, ProbeLink)> {
        foreground().and_then(|_| TerminalProbe::start().ok())
    }

    pub fn new(group: Pid, probe: Option<TerminalProbe>) -> Self {
        Self { group, cause: Suspender::Kernel, probe }
    }

    /// Call this after every SIGCHLD.
    pub fn check_probe(&mut self, stopping: bool) {
        if let Some(signal @ (Signal::TTIN | Signal::TTOU)) =
            self.probe.as_mut().and_then(TerminalProbe::suspension)
        {
            self.suspended(signal, stopping);
        }
    }

    pub fn note_relayed(&mut self, signal: Signal, from_terminal: bool) {
        match signal {
            Signal::TSTP if from_terminal => self.cause = Suspender::Key,
            Signal::TSTP | Signal::TTIN | Signal::TTOU | Signal::STOP => {
                self.cause = Suspender::Relay(signal)
            }
            _ => {}
        }
    }

    /// A child of ours was suspended by `signal`. True if it has been continued. While `stopping`,
    /// lameduck never suspends itself, or it would miss the deadline.
    pub fn suspended(&mut self, signal: Signal, stopping: bool) -> bool {
        let cause = std::mem::replace(&mut self.cause, Suspender::Kernel);
        let Some(foreground) = foreground().filter(|_| cause != Suspender::Relay(signal)) else {
            return false;
        };
        let wants_terminal = matches!(signal, Signal::TTIN | Signal::TTOU);
        let had_terminal = foreground == self.group;
        let resume = if wants_terminal && (foreground == getpgrp() || had_terminal) {
            self.lend()
        } else if wants_terminal {
            // We are a background job: wait for `fg`, and let the service ask again.
            !stopping && signals::suspend(Signal::TTIN)
        } else if cause == Suspender::Key || had_terminal {
            if !stopping {
                self.take_back();
                signals::suspend(Signal::TSTP);
            }
            if had_terminal && self::foreground() == Some(getpgrp()) {
                self.lend();
            }
            true
        } else {
            false
        };
        resume && kill::own_group(self.group, Signal::CONT).is_ok()
    }

    /// Gives the caller the terminal back, also if the service took it unasked.
    pub fn take_back(&self) {
        let is_services =
            |group| group == self.group || (group != getpgrp() && !group_exists(group));
        if foreground().is_some_and(is_services) {
            with_terminal(|terminal| tcsetpgrp(terminal, getpgrp()));
        }
    }

    fn lend(&self) -> bool {
        with_terminal(|terminal| tcsetpgrp(terminal, self.group)).is_some()
    }
}

fn foreground() -> Option<Pid> {
    with_terminal(|terminal| tcgetpgrp(terminal))
}

/// These calls succeed only on the controlling terminal, so each candidate is simply tried.
fn with_terminal<T>(call: impl Fn(BorrowedFd) -> nix::Result<T>) -> Option<T> {
    let by_name = || call(File::open("/dev/tty").ok()?.as_fd()).ok();
    call(io::stderr().as_fd()).ok().or_else(by_name)
}
