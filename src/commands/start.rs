//! `lameduck start`: detaches a wrapper, and waits until its service is up.

use std::path::PathBuf;
use std::time::Instant;

use nix::unistd::Pid;

use super::detached;
use crate::cli::StartConfig;
use crate::core::Named;
use crate::error::{Error, Result};
use crate::pidfile::{self, TurnLock};
use crate::report::{self, Report};
use crate::service::detach::{self, Detached, StartNews};
use crate::service::log::Log;
use crate::service::overlap::{self, ListenerGroup, Previous};
use crate::text;

/// A wrapper that waits for the word to start its service.
pub struct WaitingWrapper {
    wrapper: Detached,
    log: PathBuf,
    has_check: bool,
    has_post_start: bool,
}

pub enum Outcome {
    Started(Started),
    AlreadyRunning(Pid),
    /// The error does not have the end of the log yet.
    Failed(Error, Log),
}

pub struct Started {
    pub wrapper: Pid,
    pub log: Log,
    pub uneven_groups: Vec<ListenerGroup>,
    failures: Vec<String>,
}

#[inline(never)]
pub fn main(settings: StartConfig) -> Result<u8> {
    check(&settings)?;
    let (wrapper, settings) = prepare(settings)?;
    let give_up = Instant::now() + settings.wrapper.startup.ready_timeout;
    let turn = TurnLock::to_start(&settings.pid_file, &mut || match Instant::now() < give_up {
        true => Ok(()),
        false => Err(Error::failed(format!(
            "another start, restart or stop of {} is still under way",
            text::show(&settings.pid_file)
        ))),
    })?;
    match wrapper.go(&Previous::default(), &turn) {
        Outcome::Started(started) => started.check_hooks()?,
        Outcome::AlreadyRunning(pid) => report::note(&format!("already running, as pid {pid}")),
        Outcome::Failed(error, log) => return Err(log.explain(error)),
    }
    Ok(0)
}

/// Finds what it can of the reasons why the service would not start.
pub fn check(settings: &StartConfig) -> Result<()> {
    if settings.overlap {
        overlap::check_kernel()?;
    }
    settings.wrapper.launch.rehearse()?;
    pidfile::check_writable(&settings.pid_file)
}

/// Forks the wrapper, and gives the settings back. No thread may have been started yet.
pub fn prepare(settings: StartConfig) -> Result<(WaitingWrapper, StartConfig)> {
    let (log, startup) = (settings.log.clone(), &settings.wrapper.startup);
    let (has_check, has_post_start) = (startup.ready.is_some(), !startup.post_start.is_empty());
    let (wrapper, settings) = detach::fork(&log, settings, detached::main)?;
    Ok((WaitingWrapper { wrapper, log, has_check, has_post_start }, settings))
}

impl WaitingWrapper {
    /// Has the wrapper start the service, beside the `previous` generation if there is one.
    pub fn go(mut self, previous: &Previous, turn: &TurnLock) -> Outcome {
        let (log, wrapper) = (Log::from_now(&self.log), self.wrapper.pid);
        self.wrapper.go(previous);
        loop {
            match self.wrapper.next_answer() {
                // These waits can be long, and a `stop` must be able to end them.
                StartNews::Spawned if self.has_check || self.has_post_start => turn.admit_stops(),
                StartNews::Spawned => {}
                StartNews::AlreadyRunning(pid) => {
                    return Outcome::AlreadyRunning(Pid::from_raw(pid));
                }
                StartNews::Started { pid, name, failures, uneven_groups } => {
                    let (main, ready) = (&Named { pid, name }, self.has_check);
                    report::emit(&Report::Started { wrapper: wrapper.as_raw(), main, ready });
                    return Outcome::Started(Started { wrapper, log, uneven_groups, failures });
                }
                StartNews::Failed(error) => return Outcome::Failed(error, log),
            }
        }
    }
}

impl Started {
    /// Fails if a post-start hook has.
    pub fn check_hooks(self) -> Result<()> {
        if self.failures.is_empty() {
            return Ok(());
        }
        let message = format!("the service is running, but its {}", self.failures.join("; "));
        Err(self.log.explain(Error::failed(message)))
    }
}
