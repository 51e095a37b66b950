//! What is measured. Each row returns its lines of the table, with their limits.

mod countdown;
mod deploy;
mod flat;
mod growth;
mod init;
mod jvm;
mod status;
mod stop;

use anyhow::Result;
use nix::sys::signal::{Signal, kill};
use std::process::{Child, Stdio};

use crate::service::{Service, Size};
use crate::table::Line;
use crate::tools::{Tools, command};

type Row = fn(&Tools) -> Result<Vec<Line>>;

pub const ROWS: &[(&str, Row)] = &[
    ("size", init::size),
    ("startup", init::startup),
    ("relay", init::relay),
    ("memory", init::memory),
    ("idle", init::idle),
    ("orphans", init::orphans),
    ("stop", stop::return_after_exit),
    ("deadline", stop::past_the_deadline),
    ("deploy", deploy::overhead),
    ("deploy-throughput", deploy::throughput),
    ("status-threads", status::threads),
    ("status-connections", status::connections),
    ("jvm-status", jvm::status),
    ("jvm-wait", jvm::wait),
    ("cpu-countdown", countdown::plain),
    ("cpu-drain", countdown::drain),
    ("cpu-idle-drain", countdown::idle_drain),
    ("growth-threads", growth::threads),
    ("growth-processes", growth::processes),
    ("growth-connections", growth::connections),
    ("growth-unrelated", growth::unrelated),
    ("flat-signals", flat::signals),
    ("flat-orphans", flat::orphans),
];

/// The two commands that carry out a shutdown.
#[derive(Clone, Copy)]
enum Via {
    Run,
    Stop,
}

impl Via {
    fn name(self) -> &'static str {
        match self {
            Self::Run => "`run`",
            Self::Stop => "`stop`",
        }
    }

    /// Starts a service that this command will shut down with those options.
    fn start(self, tools: &Tools, options: &str, size: Size) -> Result<Service> {
        match self {
            Self::Run => Service::loaded(tools, &tools.lameduck(&format!("{options} --")), size),
            Self::Stop => Service::loaded(tools, &[], size),
        }
    }

    /// Begins the shutdown. Returns the process of `stop`, whose stderr is a pipe.
    fn request(self, tools: &Tools, options: &str, service: &Service) -> Result<Option<Child>> {
        match self {
            Self::Run => {
                kill(service.wrapper(), Signal::SIGTERM)?;
                Ok(None)
            }
            Self::Stop => {
                let stop = tools.lameduck(&format!("stop {options} {}", service.pid));
                Ok(Some(command(&stop).stderr(Stdio::piped()).spawn()?))
            }
        }
    }
}
