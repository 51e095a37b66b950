//! The settings of a shutdown, which four commands share.

use std::ffi::OsStr;
use std::path;
use std::time::Duration;

use super::values::{c_string, catchable, here, or_none, port, timeout};
use crate::cli::given::inherited_environment;
use crate::cli::options::{self as opt, Opt};
use crate::cli::{Given, Verb};
use crate::driver::{Dump, Stop};
use crate::error::{Error, Result, describe};
use crate::hook::{Hook, runner};
use crate::inspect::drain;
use crate::inspect::threads::Glob;
use crate::report::summary::Summary;
use crate::shutdown::Plan;
use crate::signal::Signal;
use crate::{duration, text};

const GRACE: Duration = Duration::from_secs(30);
const PROGRESS: Duration = Duration::from_secs(5);
const HOOK_TIMEOUT: Duration = Duration::from_secs(10);

/// What every command that stops a service needs.
#[derive(Clone)]
pub struct Shutdown {
    pub stop: Stop,
    pub signal: Option<Signal>,
    pub grace_is_given: bool,
    pub post_stop: Vec<Hook>,
    pub hooks: runner::Settings,
    pub summary: Option<Summary>,
}

impl Shutdown {
    /// Keeps only the reports: an old wrapper stops by its own settings.
    pub fn leave_to_wrapper(&mut self) {
        self.stop.plan =
            Plan { grace: Some(GRACE), hold_limit: Some(GRACE), ..self.stop.plan.without_holds() };
        (self.signal, self.grace_is_given, self.post_stop, self.summary) = Default::default();
    }
}

impl Given {
    pub(super) fn shutdown(&self) -> Result<Shutdown> {
        let grace = self.one(opt::GRACE, |text| or_none(text, duration::parse))?;
        let (pre_stop, post_stop) = (self.hooks(opt::PRE_STOP)?, self.hooks(opt::POST_STOP)?);
        let ports = self.list(opt::DRAIN_PORT, true, port)?;
        let idle = self.one(opt::DRAIN_IDLE, duration::parse)?;
        let drain = drain::Settings {
            connections: self.switch(opt::DRAIN)? || idle.is_some() || !ports.is_empty(),
            ports,
            idle,
            threads: self.list(opt::WAIT_THREADS, false, Glob::new)?,
        };
        let delay = self.one(opt::DELAY, duration::parse)?.unwrap_or_default();
        let plan = Plan {
            grace: grace.unwrap_or(Some(GRACE)),
            hold_limit: self.hold_limit(grace.unwrap_or(Some(GRACE)), delay)?,
            hooks: pre_stop.len(),
            delay,
            drain: drain.connections || !drain.threads.is_empty(),
            all: self.switch(opt::ALL_PROCESSES)? & !self.is_single_child()?,
            kill: !self.switch(opt::NO_KILL)?,
            ..Plan::default()
        };
        let dump = match self.one(opt::DUMP_SIGNAL, |text| or_none(text, catchable))? {
            None => Dump::ForJvms,
            Some(None) => Dump::Never,
            Some(Some(signal)) => Dump::With(signal),
        };
        let progress = self.one(opt::PROGRESS, duration::parse)?.unwrap_or(PROGRESS);
        let has_hooks = plan.hooks + post_stop.len() > 0
            || self.is_given(opt::POST_START)
            || self.is_given(opt::READY);
        let summary = |text: &OsStr| {
            let follow_links = matches!(self.verb, Verb::Run | Verb::Stop);
            let summary = path::absolute(text).and_then(|path| Summary::new(path, follow_links));
            summary
                .map_err(|error| format!("cannot write {}: {}", text::show(text), describe(&error)))
        };
        Ok(Shutdown {
            stop: Stop { plan, pre_stop, drain, dump, progress },
            signal: self.one(opt::SIGNAL, catchable)?,
            grace_is_given: grace.is_some(),
            post_stop,
            hooks: runner::Settings {
                timeout: self.one(opt::HOOK_TIMEOUT, timeout)?.unwrap_or(HOOK_TIMEOUT),
                // Only a wrapper leaves the directory that it was started in.
                directory: (has_hooks && self.verb != Verb::Stop).then(|| c_string(here())),
                environment: inherited_environment,
            },
            summary: self.each(opt::SUMMARY, summary)?.pop(),
        })
    }

    pub(super) fn hooks(&self, option: &Opt) -> Result<Vec<Hook>> {
        self.each(option, |text| Hook::parse(text, &here()))
    }

    fn is_single_child(&self) -> Result<bool> {
        Ok(self.switch(opt::SINGLE_CHILD)? && self.flag_values(opt::ALL_PROCESSES).is_empty())
    }

    fn hold_limit(&self, grace: Option<Duration>, delay: Duration) -> Result<Option<Duration>> {
        let reserve = self.one(opt::RESERVE, duration::parse)?;
        let Some(grace) = grace else {
            return Ok(None);
        };
        let reserve = reserve.unwrap_or(Plan::default_reserve(grace));
        let [grace_text, reserve_text] = [grace, reserve].map(duration::exact);
        match grace.checked_sub(reserve) {
            None => Err(Error::usage(format!(
                "--reserve {reserve_text} is longer than the --grace of {grace_text}"
            ))),
            Some(limit) if delay > limit => Err(Error::usage(format!(
                "--delay {} would eat into the reserve: the service keeps the last {reserve_text} of the \
                 {grace_text} grace. Raise --grace, or lower --delay or --reserve",
                duration::exact(delay)
            ))),
            limit => Ok(limit),
        }
    }

    fn is_given(&self, option: &Opt) -> bool {
        self.each(option, |_| Ok(())).is_ok_and(|it| !it.is_empty())
    }
}
