//! Each command's texts, and the options that it alone has. A field's doc comment is its help.

use std::path::PathBuf;

use clap::Args;

use super::options::{PEERS, SERVICE, SHUTDOWN, ShutdownArgs, TargetArgs, WrapperArgs};
use super::values::{self, text};
use crate::signal::Signal;

const VALUES: &str = "\
A DUR is like 30, 30s, 500ms or 1m30s. A SIG is like TERM, SIGTERM, 15 or RTMIN+3.

A HOOK is '[METHOD] http://URL [-H HEADER]... [-d BODY]', a JSON array to run directly, or a line \
for sh -c.

";
const VARIABLES: &str = "\
Every option can also be set in the environment: --drain-idle is LAMEDUCK_DRAIN_IDLE, and a switch \
takes 1 or 0. The flag wins, and an empty variable is unset.";
const LSB: &str = "0 done, also if it already was; 1 failed; 2 usage; 4 no permission; \
    137 with --strict if SIGKILL was needed.";

fn notes(values: &str, exit_status: &str) -> String {
    [values, VARIABLES, "\n\nExit status: ", exit_status].concat()
}

#[derive(Args, Debug, Default)]
#[group(skip)]
#[command(
    about = "Run a command, and stop it gracefully on SIGTERM (the default)",
    long_about = "Runs COMMAND as an init would: reaps orphans and relays signals. On SIGTERM or \
        SIGINT it sends the stop signal, counts down the grace while reporting what still runs, and \
        sends SIGKILL only after the deadline. The service is COMMAND and all its descendants.",
    override_usage = "lameduck [run] [OPTIONS] [--] COMMAND [ARG]...",
    after_help = notes(VALUES, "The command's, or 128+N for signal N; 137 if a requested shutdown \
        needed SIGKILL; 126 or 127 if the command cannot be run or found; 125 if lameduck failed; \
        2 usage.")
)]
pub struct RunArgs {
    #[command(flatten)]
    pub wrapper: WrapperArgs,
    /// Exit with 0 instead of this code, such as a JVM's 143; repeatable
    #[arg(short = 'e', long, value_name = "CODE", value_delimiter = ',', help_heading = SHUTDOWN)]
    #[arg(value_parser = text(values::exit_code))]
    pub remap_exit: Vec<u8>,
    /// Receive this signal when lameduck's own parent dies
    #[arg(short, long, value_name = "SIG", value_parser = text(str::parse::<Signal>))]
    #[arg(help_heading = PEERS)]
    pub parent_death_signal: Option<Signal>,
    /// Warn about each orphan that is reaped
    #[arg(short, long, help_heading = PEERS)]
    pub warn_on_reap: bool,
    /// Signal the main process first; the default
    #[arg(short = 'c', long, help_heading = PEERS)]
    pub single_child: bool,
    /// Adopt orphans; always on
    #[arg(short, long, help_heading = PEERS)]
    subreaper: bool,
}

#[derive(Args)]
#[group(skip)]
#[command(
    about = "Stop a running service gracefully, instead of kill -9",
    long_about = "Sends the stop signal to any process, counts down the grace, sends SIGKILL after \
        the deadline, and returns when the process and its descendants are gone. A service under a \
        lameduck wrapper is stopped by that wrapper, whose deadline --grace can only shorten.",
    override_usage = "lameduck stop [OPTIONS] [-SIG] PID... | --pidfile FILE | --port PORT",
    after_help = notes(VALUES, LSB),
    mut_arg("signal", |signal| signal.short('s'))
)]
pub struct StopArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// Leave the process's descendants alone
    #[arg(long, help_heading = SERVICE)]
    pub only_main: bool,
    #[command(flatten)]
    pub shutdown: ShutdownArgs,
    /// Fail at the deadline instead of killing
    #[arg(long, help_heading = SHUTDOWN)]
    pub no_kill: bool,
    /// Exit with 137 if SIGKILL was needed
    #[arg(long, help_heading = SHUTDOWN)]
    pub strict: bool,
}

#[derive(Args)]
#[group(skip)]
#[command(
    about = "Start a service in the background, under a wrapper",
    long_about = "Detaches a wrapper that runs COMMAND and follows it if it forks. Returns once the \
        service has started or, with --ready, once the check passes. The options are the wrapper's, \
        and apply whenever it is stopped.",
    override_usage = "lameduck start [OPTIONS] --pidfile FILE --log FILE [--] COMMAND [ARG]...",
    after_help = notes(VALUES, "0 started, or already running; 1 failed; 2 usage; 4 no permission.")
)]
pub struct StartArgs {
    /// The file that names the service
    #[arg(long, value_name = "FILE", value_parser = values::PATH, help_heading = SERVICE)]
    pub pidfile: PathBuf,
    /// Append the service's output and the wrapper's reports to this file
    #[arg(long, value_name = "FILE", value_parser = values::PATH, help_heading = SERVICE)]
    pub log: PathBuf,
    /// Deploy with no gap: the new service starts beside the old one, on the same ports, and takes
    /// over once --ready passes
    #[arg(long, value_parser = values::SWITCH, help_heading = SERVICE)]
    pub overlap: bool,
    #[command(flatten)]
    pub wrapper: WrapperArgs,
}

#[derive(Args)]
#[group(skip)]
#[command(
    about = "Stop a service if it runs, then start it",
    long_about = "Checks the new command, stops the old service, and starts the new one. With \
        --overlap the new one starts first. Once begun, a restart finishes even if this command \
        is interrupted.",
    override_usage = "lameduck restart [OPTIONS] --pidfile FILE --log FILE [--] COMMAND [ARG]...",
    after_help = notes(VALUES, LSB)
)]
pub struct RestartArgs {
    #[command(flatten)]
    pub start: StartArgs,
    /// If the pid file names nothing that runs, replace what listens on this TCP port
    #[arg(long, value_name = "PORT", value_parser = values::text(values::port), help_heading = SERVICE)]
    pub port: Option<u16>,
    /// Exit with 137 if SIGKILL was needed
    #[arg(long, help_heading = SHUTDOWN)]
    pub strict: bool,
}

#[derive(Args)]
#[group(skip)]
#[command(
    about = "Show what stop would act on",
    long_about = "Prints the service's processes, uptime, threads, ports and connections on stdout.",
    override_usage = "lameduck status [OPTIONS] PID | --pidfile FILE | --port PORT",
    after_help = notes("", "0 running; 1 dead, with a pid file left; 2 usage; 3 stopped; 4 unknown.")
)]
pub struct StatusArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// List each thread, busy or idle; a JVM is asked for its stacks
    #[arg(long)]
    pub threads: bool,
}
