//! Every decision, with no I/O. The caller passes in the time and what happened, then takes out
//! the actions and the next wake-up. [`Life`] is the way in.

mod action;
mod drain;
mod dump;
mod event;
mod fates;
mod handover;
mod journal;
mod killing;
mod life;
mod member;
mod plan;
mod progress;
mod relay;
mod request;
mod routing;
mod sample;
mod schedule;
mod servers;
mod service;
mod shutdown;
mod startup;
mod stopping;
#[cfg(test)]
mod tests;
mod timing;
mod verdict;
mod wrappers;

pub use action::{Action, Announcement, HookId, Notice, Progress, Watch};
pub use event::{Answer, Death, DumpTarget, Event, Reaction, Reading};
pub use journal::{Ask, Entry, Stage};
pub use life::{End, Life, Setup};
pub use member::{Member, PipeId, Program, Role, Tree};
pub use plan::{Drain, Dump, Grace, Plan};
pub use relay::{Meaning, Relay};
pub use request::{Cause, Platform, Request};
pub use sample::{Group, Named, Port, Sample, Thread};
pub use servers::Server;
pub use startup::Startup;
pub use timing::{AtZero, Time};
pub use verdict::{Ending, KilledBy, Verdict};
pub use wrappers::Wrapper;
