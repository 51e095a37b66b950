//! The settings of `run`, `start` and `restart`.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use super::shutdown::Shutdown;
use super::values::{c_string, here, or_none, receivable, timeout};
use crate::cli::given::inherited_environment;
use crate::cli::options::{self as opt, Opt};
use crate::cli::{Given, Verb};
use crate::driver::{Dump, Startup};
use crate::error::{Error, Result, describe};
use crate::hook::Hook;
use crate::service::user::User;
use crate::service::{ChildSettings, Launch, Relay};
use crate::signal::{Signal, SignalSet};
use crate::text;

const READY_TIMEOUT: Duration = Duration::from_secs(60);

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

impl Given {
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
}
