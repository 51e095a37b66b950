//! What a wrapper and its callers tell each other. Other releases read these entries too, so they
//! may only grow.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::request::Request;
use super::timing::Time;
use super::verdict::Verdict;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Entry {
    /// The wrapper's own steps. This comes first.
    Plan(Box<Plan>),
    /// The only entry that a caller writes.
    Ask(Box<Ask>),
    Stopping {
        stage: Stage,
        deadline: Option<Time>,
    },
    /// These processes have had the stop signal.
    Told(Vec<i32>),
    Said {
        message: String,
        is_warning: bool,
    },
    /// A hook that a caller relies on has failed, and the service runs on.
    Refused,
    Verdict(Box<Verdict>),
}

/// A caller's request, with the steps that it wants.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ask {
    pub request: Request,
    /// How long ago the caller began.
    pub age: Duration,
    /// Its pre-stop hooks must pass.
    pub plan: Plan,
    /// The hooks that the caller has run itself.
    pub done: Vec<u64>,
}

/// How far a shutdown has come, as users are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Hook,
    Delay,
    Drain,
    Countdown,
}
