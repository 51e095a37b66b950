//! `restart` works in a detached process, so that a lost terminal cannot leave the service down.
//! The process that was called only watches.
//!
//! One byte lies in a socket that both can read. Whoever takes it decides: the worker that the
//! restart goes through to its end, or an interrupted watcher that it never begins.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{MsgFlags, recv};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{self, Pid};

use super::exit::die_of;
use super::interrupts::Interrupts;
use crate::error::{Error, Result};
use crate::signal::{Signal, SignalSet};
use crate::sys::{process, signals};
use crate::{text, worker};

pub enum Fork {
    /// The worker has ended with this code.
    Watcher(u8),
    Worker(Watcher),
}

/// The watcher, as the worker sees it.
pub struct Watcher(UnixStream);

/// Forks the worker. No thread may have been started yet.
pub fn fork(log: &Path) -> Result<Fork> {
    let cannot = |error: io::Error| Error::os("cannot detach", error);
    let (mut lifeline, link) = UnixStream::pair().map_err(cannot)?;
    lifeline.write_all(&[0]).map_err(cannot)?;
    let interrupts = Interrupts::signals();
    signals::reset(Signal::CHLD);
    signals::set_mask(interrupts.union(SignalSet::FROM_WRITES).with(Signal::CHLD));
    if let Some(worker) = process::fork().map_err(|errno| cannot(errno.into()))? {
        return watch(worker, &link, interrupts, log).map(Fork::Watcher);
    }
    unistd::setsid().map_err(|errno| cannot(errno.into()))?;
    // What came before that was for the watcher's whole group.
    signals::pending(interrupts, Some(std::time::Duration::ZERO)).for_each(drop);
    signals::set_mask(SignalSet::FROM_WRITES);
    let _ = File::open("/dev/null").map(unistd::dup2_stdin);
    Ok(Fork::Worker(Watcher(link)))
}

fn watch(worker: Pid, link: &UnixStream, interrupts: SignalSet, log: &Path) -> Result<u8> {
    loop {
        let received = signals::take(interrupts.with(Signal::CHLD), None);
        match waitpid(worker, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::Exited(_, code)) => return Ok(code as u8),
            Ok(WaitStatus::StillAlive) => {}
            Ok(_) | Err(_) => return Err(Error::failed("the restart was killed before its end")),
        }
        let Some(signal) =
            received.map(|received| received.signal).filter(|signal| *signal != Signal::CHLD)
        else {
            continue;
        };
        if take_decision(link) {
            die_of(signal, "nothing was changed");
        }
        let log = text::show(log);
        die_of(signal, &format!("the restart goes on as pid {worker}, and reports to {log}"));
    }
}

impl Watcher {
    /// Ends this process if nobody waits for the restart any more.
    pub fn check(&self) -> Result<()> {
        match has_gone(&self.0, PollTimeout::ZERO) {
            true => std::process::exit(1),
            false => Ok(()),
        }
    }

    /// From here on the restart goes through. When the watcher goes, its output moves to `log`:
    /// ssh and a script's `$(…)` wait for the caller's descriptors to close.
    pub fn commit(self, log: File) {
        if has_gone(&self.0, PollTimeout::ZERO) || !take_decision(&self.0) {
            std::process::exit(1);
        }
        let _ = worker::spawn(move || {
            while !has_gone(&self.0, PollTimeout::NONE) {}
            let _ = super::log::write_to(&log);
        });
    }
}

fn take_decision(link: &UnixStream) -> bool {
    recv(link.as_raw_fd(), &mut [0], MsgFlags::MSG_DONTWAIT) == Ok(1)
}

fn has_gone(link: &UnixStream, patience: PollTimeout) -> bool {
    poll(&mut [PollFd::new(link.as_fd(), PollFlags::empty())], patience) == Ok(1)
}
