//! `lameduck stop`: instead of `kill -9`.

use std::path::Path;

use crate::cli::StopConfig;
use crate::core::{End, Ending, Grace, Plan, Verdict};
use crate::duration;
use crate::error::{Error, Result};
use crate::inspect::ports::listeners_on;
use crate::pidfile::TurnLock;
use crate::report;
use crate::runtime::{self, Milestone, Settings};
use crate::service::target::{self, Selection, Selector, Target};
use crate::service::{Link, Members, die_of};
use crate::signal::Signal;

/// What has come of a `stop`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stopped {
    /// The service is gone, or was not running.
    Cleanly,
    /// It is gone, but was killed or has crashed. With the exit code for `--strict`.
    Badly(u8),
    /// It still runs, and the verdict has said why.
    Not,
}

impl Stopped {
    pub fn exit_code(self, strict: bool) -> u8 {
        match self {
            Self::Badly(code) if strict => code,
            Self::Cleanly | Self::Badly(_) => 0,
            Self::Not => 1,
        }
    }

    fn of(verdict: &Verdict) -> Self {
        match (verdict.ending, verdict.is_bad_news()) {
            (Ending::Failed, _) => Self::Not,
            (_, true) => Self::Badly(verdict.signal.unwrap_or(Signal::KILL).exit_code()),
            (_, false) => Self::Cleanly,
        }
    }
}

#[inline(never)]
pub fn main(selector: Selector, options: StopConfig) -> Result<u8> {
    let turn = match &selector {
        Selector::PidFile(path) => Some(take_turn(path, &options.shutdown)?),
        Selector::Pids(_) | Selector::Port(_) => None,
    };
    let mut selection = Selection::new(&selector)?;
    // With no wrapper to join, the service would get a second signal, which aborts many a save.
    // A wrapper can be joined once the other command's own hooks have run.
    let can_join = || selection.targets.iter().any(Target::is_stopping);
    if let Some(turn) = turn.as_ref().filter(|turn| !turn.leads())
        && options.shutdown.plan.grace == Grace::Default
        && !can_join()
    {
        report::note("another command is stopping the service; waiting for it");
        turn.await_lead(can_join);
        selection = Selection::new(&selector)?;
    }
    let listeners = match selector {
        Selector::Port(port) => listeners_on(port).ok().map(|before| (port, before)),
        Selector::Pids(_) | Selector::PidFile(_) => None,
    };
    let stopped = stop(selection, &options.shutdown)?;
    if let Some((port, before)) = listeners.filter(|_| stopped != Stopped::Not)
        && listeners_on(port).is_ok_and(|now| !now.is_disjoint(&before))
    {
        return Err(Error::failed(format!(
            "port {port} is still held, by a process outside the service"
        )));
    }
    Ok(stopped.exit_code(options.strict))
}

/// Waits until a `restart` has spawned its service. A grace binds the old wrapper meanwhile.
fn take_turn(pid_file: &Path, settings: &Settings) -> Result<TurnLock> {
    let mut has_joined = !matches!(settings.plan.grace, Grace::Given(_));
    TurnLock::to_stop(pid_file, &mut || {
        let old = (!has_joined).then(|| Selection::by_pid_file(pid_file, true).ok()).flatten();
        if let Some(old) = old.filter(|old| old.targets.first().is_some_and(Target::is_stopping)) {
            has_joined = true;
            let plan = Plan { grace: settings.plan.grace, ..Plan::default() };
            stop(old, &Settings { plan, summary: None, ..settings.clone() })?;
        }
        Ok(())
    })
}

pub fn stop(selection: Selection, settings: &Settings) -> Result<Stopped> {
    let Selection { targets, absent, pid_file } = selection;
    target::check_stoppable(&targets)?;
    absent.iter().for_each(|why| report::note(why));
    if targets.is_empty() {
        pid_file.iter().for_each(|files| files.remove(true));
        return Ok(Stopped::Cleanly);
    }
    let wrappers = targets.iter().filter(|target| target.is_wrapper());
    let links: Vec<_> = wrappers.map(|target| Link::open(target.process.pid())).collect();
    if !links.is_empty() {
        check_against_wrappers(settings, &links)?;
    }
    let consequence = match links.is_empty() {
        true => "nothing was killed, and the service may still be running",
        false => "a wrapper that has been asked goes on with the shutdown, up to its SIGKILL",
    };
    let (processes, heads): (Vec<_>, _) =
        targets.into_iter().map(|target| (target.process, target.head)).unzip();
    let end = runtime::stop(Members::new(processes), heads, links, settings, &mut |milestone| {
        if matches!(milestone, Milestone::Concluded(verdict) if verdict.ending != Ending::Failed) {
            pid_file.iter().for_each(|files| files.remove(false));
        }
    });
    match end {
        End::Concluded(verdict) => Ok(Stopped::of(&verdict)),
        End::Interrupted(signal) => die_of(signal, consequence),
    }
}

/// The settings with which `restart` stops the `old` service. Its `--signal` is for the new one, and
/// a wrapper with no journal would run each of its steps a second time.
pub fn for_restart(mut settings: Settings, old: &Selection) -> Settings {
    for wrapper in old.targets.iter().filter(|target| target.is_wrapper()) {
        settings.signal = None;
        if !Link::open(wrapper.process.pid()).wrapper.has_journal {
            settings.plan = Plan { grace: settings.plan.grace, ..Plan::default() };
        }
    }
    settings
}

fn check_against_wrappers(settings: &Settings, links: &[Link]) -> Result<()> {
    if settings.only_main {
        return Err(Error::failed(
            "--only-main cannot be kept: the service's wrapper stops all its processes",
        ));
    }
    if settings.plan.no_kill {
        report::warn("--no-kill does not bind the wrapper, which still kills at its own deadline");
    }
    let own = links.iter().filter_map(|link| link.wrapper.plan.as_ref()?.grace.length()).min();
    if settings.plan.grace != Grace::Default && settings.plan.grace.length() != own {
        let own = own.map(|grace| format!(" of {}", duration::exact(grace))).unwrap_or_default();
        report::note(&format!("the wrapper's own grace{own} applies; --grace can only shorten it"));
    }
    Ok(())
}
