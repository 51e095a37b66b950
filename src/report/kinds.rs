//! What there is to report. `docs/reports.md` lists the JSON fields.

use std::time::Duration;

use serde::Serialize;

use crate::core::{Announcement, Named, Progress, Sample, Verdict};

pub enum Report<'a> {
    Stopping(&'a Announcement),
    Progress(&'a Progress),
    Verdict(&'a Verdict),
    Started {
        wrapper: i32,
        main: &'a Named,
        ready: bool,
    },
    Status(&'a StatusReport),
    /// A start or an end with its time, for the log of a detached wrapper.
    Dated(&'a str),
    Note(&'a str),
    Warning(&'a str),
    Error(&'a str),
    Log(log::Level, &'a str),
}

pub struct StatusReport {
    pub state: ServiceState,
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
pub enum ServiceState {
    Running = 0,
    Dead = 1,
    Stopped = 3,
    Unknown = 4,
}

impl Report<'_> {
    pub(super) fn outlives_quiet(&self) -> bool {
        match self {
            Self::Warning(_) | Self::Error(_) | Self::Dated(_) => true,
            Self::Verdict(verdict) => verdict.is_bad_news(),
            Self::Stopping(_) | Self::Progress(_) | Self::Started { .. } => false,
            Self::Status(_) | Self::Note(_) | Self::Log(..) => false,
        }
    }
}
