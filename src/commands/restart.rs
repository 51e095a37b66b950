//! `lameduck restart`: checks the new command, and replaces the old service with it.

use super::start::{self, Outcome, Started, WaitingWrapper};
use super::stop::{self, Stopped};
use crate::cli::StartConfig;
use crate::error::{Error, Result};
use crate::inspect::process::Process;
use crate::inspect::tree::family;
use crate::pidfile::{self, Generation, TurnLock};
use crate::service::background::{self, Fork};
use crate::service::overlap::{Previous, locks};
use crate::service::target::{self, Selection, Selector, Target};
use crate::service::{Link, log, proof};
use crate::text;

#[inline(never)]
pub fn main(settings: StartConfig) -> Result<u8> {
    start::check(&settings)?;
    let log = log::open(&settings.log)?;
    let watcher = match background::fork(&settings.log)? {
        Fork::Watcher(code) => return Ok(code),
        Fork::Worker(watcher) => watcher,
    };
    let (new, settings) = start::prepare(settings)?;
    let turn = TurnLock::to_start(&settings.pid_file, &mut || watcher.check())?;
    let old = find_old(&settings)?;
    target::check_stoppable(&old.targets)?;
    let pids = family(old.targets.iter().map(|target| &target.process));
    if let Some(check) = &settings.wrapper.startup.ready {
        proof::check_can_pass(check, &pids, settings.overlap)?;
    }
    let previous = settings.overlap.then(|| Previous::prepare(&old.targets)).transpose()?;
    // One that has yet to listen has no clients to spare, and would race the new one for its ports.
    let has_no_clients = |previous: &Previous| {
        previous.listeners.is_empty() && old.targets.iter().all(Target::is_starting)
    };
    let previous = previous.filter(|previous| !has_no_clients(previous));
    watcher.commit(log);
    let stopped = match previous {
        Some(previous) => start_then_stop(old, previous, new, &turn, &settings)?,
        None => stop_then_start(old, new, &turn, &settings)?,
    };
    Ok(stopped.exit_code(settings.strict))
}

/// What the pid file names, or else what listens on the `--port`.
fn find_old(settings: &StartConfig) -> Result<Selection> {
    let by_file = Selection::by_pid_file(&settings.pid_file, true)?;
    match settings.port.filter(|_| by_file.targets.is_empty()) {
        Some(port) => Selection::new(&Selector::Port(port)),
        None => Ok(by_file),
    }
}

fn stop_then_start(
    old: Selection,
    new: WaitingWrapper,
    turn: &TurnLock,
    settings: &StartConfig,
) -> Result<Stopped> {
    let shutdown = stop::for_restart(settings.wrapper.shutdown.clone(), &old);
    let stopped = stop::stop(old, &shutdown)?;
    if stopped != Stopped::Not {
        started(new.go(&Previous::default(), turn), &[])?.check_hooks()?;
    }
    Ok(stopped)
}

/// `--overlap`.
fn start_then_stop(
    mut old: Selection,
    mut previous: Previous,
    new: WaitingWrapper,
    turn: &TurnLock,
    settings: &StartConfig,
) -> Result<Stopped> {
    // A restart that was itself killed has left two generations, and there is no room for three.
    let current = old.of(Generation::Current).count();
    if (1..old.targets.len()).contains(&current) {
        if stop_replaced(old.targets.split_off(current), settings)? == Stopped::Not {
            return Ok(Stopped::Not);
        }
        old = find_old(settings)?;
        previous = Previous::prepare(&old.targets)?;
    }
    let started = started(new.go(&previous, turn), &old.targets).inspect_err(|_| {
        let is_serving = || old.targets.iter().any(Target::is_serving);
        old.pid_file.iter().for_each(|files| files.put_back(is_serving));
    })?;
    let stopped = stop_replaced(old.targets, settings)?;
    started.uneven_groups.iter().for_each(|group| drop(group.end_steering()));
    let is_stopping = Link::open(started.wrapper).wrapper.stage.is_some();
    if is_stopping || Process::find(started.wrapper).is_none() {
        let cause = "the new service took over, but was stopped or died while the old one \
                     finished, so neither serves now";
        return Err(started.log.explain(Error::failed(cause)));
    }
    pidfile::restore(&settings.pid_file, started.wrapper);
    started.check_hooks().map(|()| stopped)
}

/// The pid file is not theirs any more, and stays.
fn stop_replaced(targets: Vec<Target>, settings: &StartConfig) -> Result<Stopped> {
    let old = Selection { targets, ..Selection::default() };
    let mut shutdown = stop::for_restart(settings.wrapper.shutdown.clone(), &old);
    shutdown.plan.replace();
    stop::stop(old, &shutdown)
}

/// Exit 0 must mean that this restart's own command runs. `old` is what ran beside it.
fn started(outcome: Outcome, old: &[Target]) -> Result<Started> {
    let (mut error, log) = match outcome {
        Outcome::Started(started) => return Ok(started),
        Outcome::AlreadyRunning(pid) => {
            return Err(Error::failed(format!("the command was not run, as pid {pid} came first")));
        }
        Outcome::Failed(error, log) => (error, log),
    };
    if let Some(target) = old.iter().find(|target| target.is_serving()) {
        error.message += &format!(". The old service, {}, runs on", target.head.label());
        let locks = locks(old);
        if !locks.is_empty() {
            let locks = text::brief(locks.into_iter(), 3);
            error.message += &format!(", and holds a lock on {locks}, which the new one may need");
        }
    } else if !old.is_empty() {
        error.message += ". The old service has ended too or is stopping, so nothing serves now";
    }
    Err(log.explain(error))
}
