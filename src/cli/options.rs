//! The groups of options that several commands share. A field's doc comment is its help.

use std::ffi::{CString, OsString};
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, Args, ValueHint};

use super::values::{self, Rewrite, text};
use crate::duration;
use crate::hook::Hook;
use crate::inspect::threads::Glob;
use crate::service::user::User;
use crate::signal::Signal;

pub const SERVICE: &str = "Service";
pub const SHUTDOWN: &str = "Shutdown";
const HOLD: &str = "Before the stop signal";
const HOOKS: &str = "Hooks and readiness";
const REPORTS: &str = "Reports";
pub const PEERS: &str = "As in tini and dumb-init";

pub const READY_TIMEOUT: &str = "60s";
pub const HOOK_TIMEOUT: &str = "10s";
pub const PROGRESS: &str = "5s";

/// A value that may be the word `none`. The alias keeps clap from making the value optional.
type OrNone<T> = Option<T>;

#[derive(Args)]
#[group(skip)]
pub struct TargetArgs {
    /// The service's main process
    #[arg(value_name = "PID", allow_negative_numbers = true)]
    pub pids: Vec<OsString>,
    /// The file that names the service
    #[arg(long, value_name = "FILE", value_parser = values::PATH, help_heading = SERVICE)]
    pub pidfile: Vec<PathBuf>,
    /// The service is whatever listens on this TCP port
    // A bad variable is an error only if nothing else names the service.
    #[arg(long, value_parser = text(|port| Ok(port.to_owned())), help_heading = SERVICE)]
    pub port: Vec<String>,
}

#[derive(Args, Debug, Default)]
#[group(skip)]
pub struct WrapperArgs {
    /// The service's command. Options end here, and the rest is passed on untouched
    #[arg(trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
    /// Run the service as this user and group, by name or number
    #[arg(long, value_name = "USER[:GROUP]", value_parser = text(User::find), help_heading = SERVICE)]
    pub user: Option<User>,
    /// Run the service in this directory
    #[arg(long, value_name = "DIR", value_parser = values::DIRECTORY, help_heading = SERVICE)]
    pub chdir: Option<CString>,
    /// If the command exits with 0, stay until what it forked is gone too (always on in start)
    #[arg(long, help_heading = SERVICE)]
    pub follow: bool,
    #[command(flatten)]
    pub shutdown: ShutdownArgs,
    /// The signals that request a shutdown, or none to relay them all [default: TERM,INT]
    #[arg(long, value_name = "SIG,...", value_delimiter = ',', help_heading = SHUTDOWN)]
    #[arg(value_parser = text(|name| values::or_none(name, values::receivable)))]
    pub stop_on: Vec<OrNone<Signal>>,
    /// The service is ready once this hook passes, or tcp://HOST:PORT accepts
    #[arg(long, value_name = "CHECK", value_parser = values::CHECK, help_heading = HOOKS)]
    pub ready: Option<Hook>,
    /// Shut the service down and fail if it is not ready by then
    #[arg(long, value_name = "DUR", value_parser = text(values::timeout), help_heading = HOOKS)]
    #[arg(default_value = READY_TIMEOUT)]
    pub ready_timeout: Duration,
    /// Run this once the service is ready; repeatable
    #[arg(long, value_name = "HOOK", value_parser = values::HOOK, help_heading = HOOKS)]
    pub post_start: Vec<Hook>,
    /// Treat signal FROM as signal TO; 0 drops it; repeatable
    #[arg(short, long, value_name = "FROM:TO", value_delimiter = ',', help_heading = PEERS)]
    #[arg(value_parser = text(values::rewrite))]
    pub rewrite: Vec<Rewrite>,
}

#[derive(Args, Debug, Default)]
#[group(skip)]
pub struct ShutdownArgs {
    /// Time from the request to SIGKILL, or none to never kill [default: 45s, or the platform's own
    /// deadline under Docker, Kubernetes and systemd]
    #[arg(short = 't', long, value_name = "DUR", help_heading = SHUTDOWN)]
    #[arg(value_parser = text(values::grace))]
    pub grace: Option<OrNone<Duration>>,
    /// The stop signal; a wrapper also takes it as a request [default: the one received, or TERM]
    #[arg(long, value_name = "SIG", value_parser = text(values::catchable), help_heading = SHUTDOWN)]
    pub signal: Option<Signal>,
    /// Signal every process of the service, not the main one first
    #[arg(short = 'g', long, help_heading = SHUTDOWN)]
    pub all: bool,
    /// Sent just before the deadline, to get stack traces [default: QUIT for a JVM, else none]
    #[arg(long, value_name = "SIG", help_heading = SHUTDOWN)]
    #[arg(value_parser = text(|name| values::or_none(name, values::catchable)))]
    pub dump_signal: Option<OrNone<Signal>>,

    /// Run this first, to take the node out of service; repeatable
    #[arg(long, value_name = "HOOK", value_parser = values::HOOK, help_heading = HOLD)]
    pub pre_stop: Vec<Hook>,
    /// Keep serving for this long while the load balancer catches up
    #[arg(long, value_name = "DUR", value_parser = text(duration::parse), help_heading = HOLD)]
    pub delay: Option<Duration>,
    /// Wait until the service's listening TCP ports have no connection
    #[arg(long, help_heading = HOLD)]
    pub drain: bool,
    /// Drain, but let go of HTTP/1.1 keep-alive connections that have been idle this long
    #[arg(long, value_name = "DUR", value_parser = text(duration::parse), help_heading = HOLD)]
    pub drain_idle: Option<Duration>,
    /// Drain this port instead of the ones found; repeatable
    #[arg(long, value_name = "PORT", value_delimiter = ',', help_heading = HOLD)]
    #[arg(value_parser = text(values::port))]
    pub drain_port: Vec<u16>,
    /// Wait for the jobs on threads with these names; '*' means a JVM's pool workers; repeatable
    #[arg(long, value_name = "GLOB,...", value_delimiter = ',', value_parser = text(Glob::new), help_heading = HOLD)]
    pub wait_threads: Vec<Glob>,
    /// Cut hooks and drain short to leave the service this long [default: a third of the grace]
    #[arg(long, value_name = "DUR", value_parser = text(duration::parse), help_heading = HOLD)]
    pub reserve: Option<Duration>,

    /// Run this after every end of the service, a crash too; repeatable
    #[arg(long, value_name = "HOOK", value_parser = values::HOOK, help_heading = HOOKS)]
    pub post_stop: Vec<Hook>,
    /// How long each hook may run
    #[arg(long, value_name = "DUR", value_parser = text(values::timeout), help_heading = HOOKS)]
    #[arg(default_value = HOOK_TIMEOUT)]
    pub hook_timeout: Duration,

    /// Repeat the progress line this often when nothing changes; 0 never does
    #[arg(long, value_name = "DUR", value_parser = text(duration::parse), help_heading = REPORTS)]
    #[arg(default_value = PROGRESS)]
    pub progress: Duration,
    /// Also write the verdict to this file, such as /dev/termination-log
    #[arg(long, value_name = "FILE", value_parser = values::PATH, help_heading = REPORTS)]
    pub summary: Option<PathBuf>,
}

#[derive(Args)]
#[group(skip)]
pub struct ReportArgs {
    /// text, or json for one object a line [default: text]
    #[arg(long = "format", value_name = "FORMAT", help_heading = REPORTS)]
    #[arg(value_parser = text(values::is_json))]
    pub json: Option<bool>,
    /// Report only warnings, errors and kills
    #[arg(short, long, help_heading = REPORTS)]
    pub quiet: bool,
    /// Add diagnostics; repeat for more
    #[arg(short, long, action = ArgAction::Count, help_heading = REPORTS)]
    #[arg(value_parser = text(values::count))]
    pub verbose: u8,
}
