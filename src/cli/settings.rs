//! From parsed options to the settings that the commands run on, with the checks that span options.

use std::path::PathBuf;

use super::tree::inherited_environment;
use super::values::{Rewrite, c_string, here};
use super::{commands, options};
use crate::core::{Drain, Dump, Grace, Plan, Relay};
use crate::error::{Error, Result, describe};
use crate::hook::Hook;
use crate::hook::runner::HookSettings;
use crate::report::summary::Summary;
use crate::runtime::{Settings, StartupSettings};
use crate::service::{ChildSettings, Launch};
use crate::signal::{Signal, SignalSet};
use crate::{duration, text};

pub struct WrapperConfig {
    pub shutdown: Settings,
    pub launch: Launch,
    pub child: ChildSettings,
    pub startup: StartupSettings,
    pub remap_exit: Vec<u8>,
}

pub struct StartConfig {
    pub wrapper: WrapperConfig,
    pub pid_file: PathBuf,
    pub log: PathBuf,
    pub overlap: bool,
    pub port: Option<u16>,
    pub strict: bool,
}

pub struct StopConfig {
    pub shutdown: Settings,
    pub strict: bool,
}

pub fn run(options: commands::RunArgs) -> Result<WrapperConfig> {
    let mut wrapper = wrapper(options.wrapper, true)?;
    if wrapper.shutdown.plan.holds_back() && wrapper.shutdown.plan.grace == Grace::Default {
        return Err(Error::usage(
            "--pre-stop, --delay, --drain and --wait-threads hold the stop signal back, so they need an \
             explicit --grace that is shorter than the platform's own deadline (Docker's is 10s)",
        ));
    }
    let child = &mut wrapper.child;
    child.warn_on_reap = options.warn_on_reap;
    child.death_signal = options.parent_death_signal;
    child.relay.named = child.death_signal.into_iter().fold(child.relay.named, SignalSet::with);
    Ok(WrapperConfig { remap_exit: options.remap_exit, ..wrapper })
}

pub fn start(options: commands::StartArgs) -> Result<StartConfig> {
    if options.pidfile == options.log {
        return Err(Error::usage("--pidfile and --log name the same file"));
    }
    let mut wrapper = wrapper(options.wrapper, false)?;
    wrapper.child.follow = true;
    let overlap = options.overlap;
    if overlap && wrapper.startup.ready.as_ref().and_then(Hook::address).is_none() {
        return Err(Error::usage(
            "--overlap needs a --ready of http:// or tcp://, since only that can be sent to the \
             new service while clients still reach the old one",
        ));
    }
    wrapper.launch.sharing = overlap.then(Default::default);
    Ok(StartConfig {
        wrapper,
        pid_file: options.pidfile,
        log: options.log,
        overlap,
        port: None,
        strict: false,
    })
}

pub fn restart(options: commands::RestartArgs) -> Result<StartConfig> {
    Ok(StartConfig { strict: options.strict, port: options.port, ..start(options.start)? })
}

pub fn stop(options: commands::StopArgs) -> Result<StopConfig> {
    let mut shutdown = shutdown(options.shutdown, true)?;
    (shutdown.plan.no_kill, shutdown.only_main) = (options.no_kill, options.only_main);
    Ok(StopConfig { shutdown, strict: options.strict })
}

fn wrapper(options: options::WrapperArgs, summary_follows_links: bool) -> Result<WrapperConfig> {
    if options.command.is_empty() {
        return Err(Error::usage("no COMMAND to run was given; see lameduck --help"));
    }
    let mut shutdown = shutdown(options.shutdown, summary_follows_links)?;
    let hooks = shutdown.stop_hooks.len() + options.post_start.len();
    // A wrapper leaves the directory that it was started in.
    shutdown.hooks.directory = (hooks > 0 || options.ready.is_some()).then(|| c_string(here()));
    Ok(WrapperConfig {
        child: ChildSettings {
            relay: relay(&options.stop_on, options.rewrite, &shutdown)?,
            follow: options.follow,
            warn_on_reap: false,
            death_signal: None,
        },
        startup: StartupSettings {
            ready: options.ready,
            ready_timeout: options.ready_timeout,
            post_start: options.post_start,
            ..StartupSettings::default()
        },
        launch: Launch {
            user: options.user,
            directory: options.chdir,
            environment: inherited_environment,
            sharing: None,
            command: options.command.into_iter().map(c_string).collect(),
        },
        remap_exit: Vec::new(),
        shutdown,
    })
}

fn shutdown(options: options::ShutdownArgs, summary_follows_links: bool) -> Result<Settings> {
    let fingerprints = |hooks: &[Hook]| hooks.iter().map(Hook::fingerprint).collect();
    let plan = Plan {
        grace: options
            .grace
            .map_or(Grace::Default, |grace| grace.map_or(Grace::Endless, Grace::Given)),
        reserve: options.reserve,
        pre_stop: fingerprints(&options.pre_stop),
        post_stop: fingerprints(&options.post_stop),
        delay: options.delay.unwrap_or_default(),
        drain: Drain {
            is_replaced: false,
            connections: options.drain
                || options.drain_idle.is_some()
                || !options.drain_port.is_empty(),
            ports: options.drain_port,
            idle: options.drain_idle,
            threads: options.wait_threads.iter().map(|glob| glob.as_str().into()).collect(),
        },
        all: options.all,
        dump: options
            .dump_signal
            .map_or(Dump::ForJvms, |signal| signal.map_or(Dump::Never, Dump::With)),
        no_kill: false,
    };
    check_reserve(&plan)?;
    let summary = |path: PathBuf| {
        let problem = format!("cannot write the --summary {}", text::show(&path));
        Summary::new(path, summary_follows_links)
            .map_err(|error| Error::usage(format!("{problem}: {}", describe(&error))))
    };
    Ok(Settings {
        plan,
        signal: options.signal,
        stop_hooks: [options.pre_stop, options.post_stop].concat(),
        progress: options.progress,
        only_main: false,
        hooks: HookSettings {
            timeout: options.hook_timeout,
            directory: None,
            environment: inherited_environment,
        },
        summary: options.summary.map(summary).transpose()?,
    })
}

fn check_reserve(plan: &Plan) -> Result<()> {
    let Some(grace) = plan.grace.length() else { return Ok(()) };
    let (reserve, delay) = (plan.reserve_of(grace), plan.delay);
    let limit = grace.checked_sub(reserve);
    limit.filter(|limit| delay <= *limit).map(drop).ok_or_else(|| {
        let [grace, reserve, delay] = [grace, reserve, delay].map(duration::exact);
        Error::usage(match limit {
            None => format!("--reserve {reserve} is longer than the --grace of {grace}"),
            Some(_) => format!(
                "--delay {delay} would eat into the reserve: the service keeps the last {reserve} of \
                 the {grace} grace. Raise --grace, or lower --delay or --reserve"
            ),
        })
    })
}

fn relay(stop_on: &[Option<Signal>], rewrites: Vec<Rewrite>, shutdown: &Settings) -> Result<Relay> {
    let named = stop_on.iter().flatten().copied().chain(shutdown.signal);
    let requests = match stop_on {
        [] => named.clone().chain([Signal::TERM, Signal::INT]).collect(),
        [None] => SignalSet::EMPTY,
        _ if stop_on.contains(&None) => {
            return Err(Error::usage("--stop-on takes signals or none, not both"));
        }
        _ => named.clone().collect(),
    };
    let is_deadly =
        |(from, to): &Rewrite| requests.contains(*from) && to.is_some_and(|to| !to.can_be_caught());
    if rewrites.iter().any(is_deadly) {
        return Err(Error::usage(
            "--rewrite cannot make KILL or STOP the stop signal; use --grace 0 to kill at once",
        ));
    }
    let rewritten = rewrites.iter().flat_map(|(from, to)| [Some(*from), *to]).flatten();
    let dump = if let Dump::With(signal) = shutdown.plan.dump { Some(signal) } else { None };
    Ok(Relay {
        stop_signal: shutdown.signal,
        stop_on: requests,
        named: named.chain(rewritten).chain(dump).collect(),
        all: shutdown.plan.all,
        rewrites,
    })
}
