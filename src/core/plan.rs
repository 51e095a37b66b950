//! The steps of a shutdown, as the options give them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::signal::Signal;

/// It outlasts the 30 s that Spring Boot, gunicorn and Puma wait by themselves.
const DEFAULT_GRACE: Duration = Duration::from_secs(45);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub grace: Grace,
    /// `--reserve`. Without it, the reserve is a third of the grace.
    pub reserve: Option<Duration>,
    /// The fingerprint of each hook. Equal hooks are one step, whoever has them.
    pub pre_stop: Vec<u64>,
    pub post_stop: Vec<u64>,
    pub delay: Duration,
    pub drain: Drain,
    /// Signal every process, not the main one first.
    pub all: bool,
    pub dump: Dump,
    /// Fail at the deadline instead of killing.
    pub no_kill: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grace {
    #[default]
    Default,
    Given(Duration),
    /// `--grace none`.
    Endless,
}

/// What a drain waits for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Drain {
    pub connections: bool,
    /// With none, the ports are found.
    pub ports: Vec<u16>,
    /// Let go of a keep-alive connection after this much silence.
    pub idle: Option<Duration>,
    /// Patterns of thread names.
    pub threads: Vec<String>,
    /// A new generation has taken the ports over. The service's own connections are waited for.
    pub is_replaced: bool,
}

/// `--dump-signal`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dump {
    #[default]
    ForJvms,
    Never,
    With(Signal),
}

impl Grace {
    /// Its length when the request does not come from a platform.
    pub fn length(self) -> Option<Duration> {
        match self {
            Self::Default => Some(DEFAULT_GRACE),
            Self::Given(grace) => Some(grace),
            Self::Endless => None,
        }
    }
}

impl Plan {
    /// How much of `grace` is kept for the service, after its stop signal.
    pub fn reserve_of(&self, grace: Duration) -> Duration {
        self.reserve.unwrap_or(grace / 3)
    }

    /// Whether anything comes before the stop signal.
    pub fn holds_back(&self) -> bool {
        !self.pre_stop.is_empty() || !self.delay.is_zero() || self.drain.is_on()
    }

    /// The same plan with the stop signal going out at once.
    pub fn without_holds(self) -> Self {
        Self { pre_stop: Vec::new(), delay: Duration::ZERO, drain: Drain::default(), ..self }
    }

    /// Makes it the plan of a service that has been replaced. Its node never leaves service.
    pub fn replace(&mut self) {
        (self.pre_stop, self.delay, self.drain.is_replaced) = (Vec::new(), Duration::ZERO, true);
    }

    /// Takes in a caller's steps. Of a step that both have, the one that waits longer remains.
    pub(super) fn add(&mut self, other: &Self) {
        self.reserve = self.reserve.max(other.reserve);
        self.delay = self.delay.max(other.delay);
        self.drain.add(&other.drain);
        self.all |= other.all;
        if other.dump != Dump::ForJvms {
            self.dump = other.dump;
        }
    }
}

impl Drain {
    pub fn is_on(&self) -> bool {
        self.connections || self.is_replaced || !self.threads.is_empty()
    }

    fn add(&mut self, other: &Self) {
        if other.connections && !self.connections {
            (self.connections, self.ports, self.idle) = (true, other.ports.clone(), other.idle);
        } else if other.connections {
            let names_ports = !self.ports.is_empty() && !other.ports.is_empty();
            self.ports = if names_ports { union(&self.ports, &other.ports) } else { Vec::new() };
            self.idle = self.idle.zip(other.idle).map(|(ours, theirs)| ours.max(theirs));
        }
        self.is_replaced |= other.is_replaced;
        self.threads = union(&self.threads, &other.threads);
    }
}

fn union<T: Clone + PartialEq>(first: &[T], second: &[T]) -> Vec<T> {
    first.iter().chain(second.iter().filter(|item| !first.contains(item))).cloned().collect()
}
