//! From the values given to settings that are known to be sound.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use log::LevelFilter;
use nix::unistd::Pid;

use super::given::{Parse, inherited_environment};
use super::options::{self as opt, Opt};
use super::{Given, Verb};
use crate::driver::{Dump, Startup, Stop};
use crate::error::{Error, Result, describe};
use crate::hook::{Hook, runner};
use crate::inspect::drain;
use crate::inspect::threads::Glob;
use crate::report::Style;
use crate::report::summary::Summary;
use crate::service::target::Selector;
use crate::service::user::User;
use crate::service::{ChildSettings, Launch, Relay};
use crate::shutdown::Plan;
use crate::signal::{Signal, SignalSet};
use crate::{duration, text};

const GRACE: Duration = Duration::from_secs(30);
const PROGRESS: Duration = Duration::from_secs(5);
const HOOK_TIMEOUT: Duration = Duration::from_secs(10);
const READY_TIMEOUT: Duration = Duration::from_secs(60);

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

pub struct Wrapper {
    pub shutdown: Shutdown,
    pub launch: Launch,
    pub child: ChildSettings,
    pub startup: Startup,
    pub remap_exit: Vec<u8>,
}

pub struct Start {
    pub wrapper: Wrapper,
    pub pid_file: PathBuf,
    pub log: PathBuf,
    pub strict: bool,
}

pub struct StopOptions {
    pub shutdown: Shutdown,
    pub only_main: bool,
    pub strict: bool,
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
    pub fn style(&self) -> Result<Style> {
        let json = self.one(opt::FORMAT, |text| match text.to_ascii_lowercase().as_str() {
            "text" => Ok(false),
            "json" => Ok(true),
            _ => Err("it must be text or json".into()),
        })?;
        let level = |text: &OsStr| {
            let levels = "it must be off, error, warn, info, debug or trace";
            let invalid = |_| {
                Error::usage(format!(
                    "invalid value {} for LAMEDUCK_LOG_LEVEL: {levels}",
                    text::quote(text)
                ))
            };
            text.to_string_lossy().trim().parse().map_err(invalid)
        };
        let log_level = match self.count(opt::VERBOSE)? {
            0 => self.log_level().map(level).transpose()?,
            1 => Some(LevelFilter::Info),
            2 => Some(LevelFilter::Debug),
            _ => Some(LevelFilter::Trace),
        };
        Ok(Style { json: json == Some(true), quiet: self.switch(opt::QUIET)?, log_level })
    }

    pub fn wrapper(&mut self) -> Result<Wrapper> {
        let shutdown = self.shutdown()?;
        if self.verb == Verb::Run && shutdown.stop.plan.holds_back() && !shutdown.grace_is_given {
            return Err(Error::usage(
                "--pre-stop, --delay, --drain and --wait-threads hold the stop signal back, so they need an \
                 explicit --grace that is shorter than the platform's own deadline (Docker's is 10s)",
            ));
        }
        let death_signal = self.one(opt::PARENT_DEATH_SIGNAL, str::parse)?;
        let mut relay = self.relay(&shutdown)?;
        relay.named = death_signal.into_iter().fold(relay.named, SignalSet::with);
        self.switch(opt::SUBREAPER)?;
        let directory = |text: &OsStr| match std::fs::canonicalize(text) {
            Ok(path) if path.is_dir() => Ok(c_string(path)),
            Ok(_) => Err(format!("{} is not a directory", text::show(text))),
            Err(error) => Err(format!("{}: {}", text::show(text), describe(&error))),
        };
        let check = |text: &OsStr| Hook::parse_check(text, &here());
        let exit_code = |text: &str| text.parse().map_err(|_| "an exit code is 0 to 255".into());
        let wrapper = Wrapper {
            child: ChildSettings {
                relay,
                follow: self.switch(opt::FOLLOW)? || self.verb != Verb::Run,
                defers: !shutdown.grace_is_given && !shutdown.stop.plan.holds_back(),
                warn_on_reap: self.switch(opt::WARN_ON_REAP)?,
                death_signal,
            },
            startup: Startup {
                ready: self.each(opt::READY, check)?.pop(),
                ready_timeout: self.one(opt::READY_TIMEOUT, timeout)?.unwrap_or(READY_TIMEOUT),
                post_start: self.hooks(opt::POST_START)?,
                ..Startup::default()
            },
            remap_exit: self.list(opt::REMAP_EXIT, true, exit_code)?,
            launch: Launch {
                user: self.one(opt::USER, User::find)?,
                directory: self.each(opt::CHDIR, directory)?.pop(),
                environment: inherited_environment,
                command: self.words.drain(..).map(c_string).collect(),
            },
            shutdown,
        };
        match wrapper.launch.command.is_empty() {
            true => Err(Error::usage("no COMMAND to run was given; see lameduck --help")),
            false => Ok(wrapper),
        }
    }

    pub fn start(&mut self) -> Result<Start> {
        let required = |option: &Opt| {
            self.path(option)?
                .ok_or_else(|| Error::usage(format!("--{} FILE is required", option.long)))
        };
        let (pid_file, log) = (required(opt::PIDFILE)?, required(opt::LOG)?);
        if pid_file == log {
            return Err(Error::usage("--pidfile and --log name the same file"));
        }
        Ok(Start { pid_file, log, strict: self.switch(opt::STRICT)?, wrapper: self.wrapper()? })
    }

    pub fn stop(&self) -> Result<StopOptions> {
        Ok(StopOptions {
            shutdown: self.shutdown()?,
            only_main: self.switch(opt::ONLY_MAIN)?,
            strict: self.switch(opt::STRICT)?,
        })
    }

    pub fn selector(&self) -> Result<Selector> {
        let pids: Vec<_> =
            self.words.iter().map(|word| pid(word, self.verb)).collect::<Result<_>>()?;
        // A service named on the command line wins over one named in the environment.
        let is_flag = |option| !self.flag_values(option).is_empty();
        let on_command_line = !pids.is_empty() || is_flag(opt::PIDFILE) || is_flag(opt::PORT);
        let counts = |option| is_flag(option) || !on_command_line;
        let pid_file = if counts(opt::PIDFILE) { self.path(opt::PIDFILE)? } else { None };
        let port = if counts(opt::PORT) { self.one(opt::PORT, port)? } else { None };
        let is_repeated = [opt::PIDFILE, opt::PORT].iter().any(|it| self.flag_values(it).len() > 1);
        match (pids.len(), pid_file, port) {
            (2.., ..) if self.verb == Verb::Status => Err(Error::usage("status takes one PID")),
            (1.., None, None) => Ok(Selector::Pids(pids)),
            (0, Some(path), None) if !is_repeated => Ok(Selector::PidFile(path)),
            (0, None, Some(port)) if !is_repeated => Ok(Selector::Port(port)),
            _ => Err(Error::usage(
                "name the service in exactly one way: by PID, --pidfile FILE or --port PORT",
            )),
        }
    }

    fn shutdown(&self) -> Result<Shutdown> {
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

    fn is_single_child(&self) -> Result<bool> {
        Ok(self.switch(opt::SINGLE_CHILD)? && self.flag_values(opt::ALL_PROCESSES).is_empty())
    }

    fn hold_limit(&self, grace: Option<Duration>, delay: Duration) -> Result<Option<Duration>> {
        let reserve = self.one(opt::RESERVE, duration::parse)?;
        let Some(grace) = grace else {
            return Ok(None);
        };
        let reserve = reserve.unwrap_or(grace / 3);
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

    fn relay(&self, shutdown: &Shutdown) -> Result<Relay> {
        let stop_on = self.list(opt::STOP_ON, true, |text| or_none(text, receivable))?;
        let rewrites = self.list(opt::REWRITE, true, |text| {
            let (from, to) = text.split_once(':').ok_or("write it like TERM:QUIT or 15:3")?;
            Ok((receivable(from)?, if to == "0" { None } else { Some(to.parse::<Signal>()?) }))
        })?;
        let named = stop_on.iter().flatten().copied().chain(shutdown.signal);
        let requests = match stop_on[..] {
            [] => named.clone().chain([Signal::TERM, Signal::INT]).collect(),
            [None] => SignalSet::EMPTY,
            _ if stop_on.contains(&None) => {
                return Err(Error::usage("--stop-on takes signals or none, not both"));
            }
            _ => named.clone().collect(),
        };
        let is_deadly = |(from, to): &(Signal, Option<Signal>)| {
            requests.contains(*from) && to.is_some_and(|it| !it.can_be_caught())
        };
        if rewrites.iter().any(is_deadly) {
            return Err(Error::usage(
                "--rewrite cannot make KILL or STOP the stop signal; use --grace 0 to kill at once",
            ));
        }
        let rewritten = rewrites.iter().flat_map(|(from, to)| [Some(*from), *to]).flatten();
        let dump = if let Dump::With(signal) = shutdown.stop.dump { Some(signal) } else { None };
        Ok(Relay {
            stop_signal: shutdown.signal,
            stop_on: requests,
            named: named.chain(rewritten).chain(dump).collect(),
            all: shutdown.stop.plan.all,
            rewrites,
        })
    }

    fn hooks(&self, option: &Opt) -> Result<Vec<Hook>> {
        self.each(option, |text| Hook::parse(text, &here()))
    }

    fn is_given(&self, option: &Opt) -> bool {
        self.each(option, |_| Ok(())).is_ok_and(|it| !it.is_empty())
    }

    fn path(&self, option: &Opt) -> Result<Option<PathBuf>> {
        Ok(self.each(option, |text| path::absolute(text).map_err(|error| describe(&error)))?.pop())
    }
}

/// The directory that lameduck was started in, unless that has been removed.
fn here() -> PathBuf {
    std::env::current_dir().unwrap_or_else(|_| Path::new("/").into())
}

/// Arguments and paths come from C strings, so they hold no NUL.
fn c_string(text: impl Into<std::ffi::OsString>) -> CString {
    CString::new(text.into().into_vec()).unwrap_or_default()
}

fn or_none<T>(text: &str, parse: impl Fn(&str) -> Parse<T>) -> Parse<Option<T>> {
    if text.eq_ignore_ascii_case("none") { Ok(None) } else { parse(text).map(Some) }
}

fn timeout(text: &str) -> Parse<Duration> {
    duration::parse(text)
        .and_then(|it| if it.is_zero() { Err("it must be more than 0".into()) } else { Ok(it) })
}

fn port(text: &str) -> Parse<u16> {
    text.parse().ok().filter(|port| *port > 0).ok_or_else(|| "a port is 1 to 65535".into())
}

fn catchable(text: &str) -> Parse<Signal> {
    match text.parse::<Signal>()? {
        Signal::KILL => {
            Err("SIGKILL leaves a service no chance to finish its work. Just drop the -9: \
            lameduck sends SIGKILL itself once the grace is over"
                .into())
        }
        _ => receivable(text),
    }
}

fn receivable(text: &str) -> Parse<Signal> {
    match text.parse::<Signal>()? {
        Signal::CHLD => Err("lameduck keeps SIGCHLD for itself".into()),
        signal if !signal.can_be_caught() => Err(format!("{signal} cannot be caught")),
        signal => Ok(signal),
    }
}

fn pid(word: &OsStr, verb: Verb) -> Result<Pid> {
    let number = String::from_utf8_lossy(word.as_bytes().trim_ascii()).parse::<i32>();
    match number {
        Ok(1) if verb == Verb::Stop => Err(Error::usage("refusing to stop PID 1")),
        Ok(pid @ 1..) => Ok(Pid::from_raw(pid)),
        Ok(pid) => Err(Error::usage(format!(
            "refusing {pid}: 0 and negative numbers name whole groups of processes"
        ))),
        Err(_) => Err(Error::usage(format!("{} is not a pid", text::quote(word)))),
    }
}
