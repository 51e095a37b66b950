//! What there is to report. `docs/reports.md` lists the JSON fields.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::inspect::sample::{Named, Sample};
use crate::signal::Signal;

pub enum Event<'a> {
    Stopping(&'a Stopping),
    Progress(&'a Progress<'a>),
    Verdict(&'a Verdict),
    Started { wrapper: i32, main: &'a Named, ready: bool },
    Status(&'a Status),
    Note(&'a str),
    Warning(&'a str),
    Error(&'a str),
    Log(log::Level, &'a str),
}

pub struct Stopping {
    pub request: Request,
    pub targets: Vec<Named>,
    pub grace: Option<Duration>,
    /// False if the deadline only makes `stop` fail.
    pub kills: bool,
    /// The targets are wrappers, whose own deadlines apply.
    pub delegated: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub cause: Cause,
    /// The stop signal.
    pub signal: Signal,
}

/// Why a shutdown began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Signal(Signal),
    CtrlC,
    /// `stop` or `restart`.
    Command,
    /// The main process exited with this code, and left others behind.
    Exit(u8),
    NotReady,
}

pub struct Progress<'a> {
    pub stage: Stage,
    pub elapsed: Duration,
    pub left: Option<Duration>,
    pub sample: &'a Sample,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Hook,
    Delay,
    Drain,
    Countdown,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub ending: Ending,
    /// From the request. `None` if there was none.
    pub elapsed: Option<Duration>,
    /// What the wrapper exits with, before `--remap-exit`. Unknown for a foreign process.
    pub exit_code: Option<u8>,
    pub killer: Option<Killer>,
    /// Why it failed, or why it was killed early.
    pub reason: Option<String>,
    /// What was still running at the end of the grace.
    pub remaining: Option<Sample>,
    pub unsignalled: Vec<Named>,
    pub unkillable: Vec<Named>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Graceful,
    Killed,
    /// The main process ended with no request.
    Exited,
    /// Something is still running.
    Failed,
}

/// Who sent SIGKILL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Killer {
    Lameduck,
    Oom,
    Other,
}

pub struct Status {
    pub state: State,
    /// One line that says it all.
    pub summary: String,
    pub main: Option<Named>,
    pub wrapper: Option<i32>,
    pub uptime: Option<Duration>,
    pub sample: Option<Sample>,
}

/// The values are LSB's exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running = 0,
    Dead = 1,
    Stopped = 3,
    Unknown = 4,
}

impl Event<'_> {
    pub(super) fn is_bad_news(&self) -> bool {
        match self {
            Self::Warning(_) | Self::Error(_) => true,
            Self::Verdict(verdict) => {
                verdict.killer.is_some()
                    || matches!(verdict.ending, Ending::Killed | Ending::Failed)
            }
            Self::Stopping(_) | Self::Progress(_) | Self::Started { .. } => false,
            Self::Status(_) | Self::Note(_) | Self::Log(..) => false,
        }
    }
}

impl Verdict {
    pub fn new(ending: Ending, elapsed: Option<Duration>) -> Self {
        let (exit_code, killer, reason, remaining, unsignalled, unkillable) = Default::default();
        Self { ending, elapsed, exit_code, killer, reason, remaining, unsignalled, unkillable }
    }
}

impl Ending {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Graceful => "graceful",
            Self::Killed => "killed",
            Self::Exited => "exited",
            Self::Failed => "failed",
        }
    }
}
