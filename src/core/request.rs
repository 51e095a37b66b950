//! A request to stop, and who it came from.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::signal::Signal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub cause: Cause,
    /// The stop signal.
    pub signal: Signal,
    /// An option chose the signal, so no server gets another in its place.
    pub is_chosen: bool,
    /// The platform that sent the request, and that will kill by itself.
    pub platform: Option<Platform>,
}

/// Why a shutdown began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Signal(Signal),
    CtrlC,
    /// `stop` or `restart`.
    Command,
    /// The main process exited with this code, and left others behind.
    Exit(u8),
    NotReady,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Platform {
    Docker,
    Podman,
    Kubernetes,
    Systemd,
}

impl Request {
    /// With no `chosen` signal it is TERM.
    pub fn new(cause: Cause, chosen: Option<Signal>) -> Self {
        let signal = chosen.unwrap_or(Signal::TERM);
        Self { cause, signal, is_chosen: chosen.is_some(), platform: None }
    }
}

impl Platform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Docker => "Docker",
            Self::Podman => "podman",
            Self::Kubernetes => "Kubernetes",
            Self::Systemd => "systemd",
        }
    }

    /// When it kills, unless its user has set another time. lameduck cannot learn that one.
    pub fn default_grace(self) -> Duration {
        Duration::from_secs(match self {
            Self::Docker | Self::Podman => 10,
            Self::Kubernetes => 30,
            Self::Systemd => 90,
        })
    }
}
