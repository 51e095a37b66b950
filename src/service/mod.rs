//! What is being stopped: our own child, or a foreign process. The driver knows only the trait.

mod backlog;
mod child;
mod courier;
pub mod detach;
mod foreign;
mod launch;
pub mod log;
mod members;
mod pipeline;
mod relay;
mod shield;
pub mod target;
mod terminal;
pub mod user;

use std::io;
use std::time::Duration;

pub use child::{Child, Settings as ChildSettings};
pub use foreign::Foreign;
pub use launch::Launch;
pub use members::Members;
pub use relay::Relay;

use crate::inspect::sample::Named;
use crate::inspect::tree::Scope;
pub use crate::report::Request;
use crate::shutdown::Member;
use crate::signal::{Signal, SignalSet};
use crate::sys::process::Reaped;
use crate::sys::signals::Received;

pub trait Service {
    /// The signals that the loop takes. They are blocked already.
    fn listens_for(&self) -> SignalSet;

    /// Deals with a signal, or says what it asks of the driver.
    fn receive(&mut self, received: Received, stopping: bool) -> Option<Demand>;

    /// Takes in each answer of wait(2).
    fn reaped(&mut self, answer: Reaped, stopping: bool);

    fn members(&mut self) -> &mut Members;

    /// Where a survey must look. A `sweep` covers only what may be killed.
    fn scope(&self, sweep: bool) -> Scope;

    /// Whether it needs a survey for a purpose of its own.
    fn wants_survey(&self) -> bool;

    /// The members are up to date, but for a `gap` in what could be read.
    fn surveyed(&mut self, gap: Option<io::Error>);

    /// Whether it has a process whose exit would wake nobody.
    fn has_unwatched(&self) -> bool;

    /// The processes that the deadline applies to. With `to_signal`, only those of them whose
    /// stop signal is ours to send.
    fn doomed(&self, to_signal: bool) -> Vec<&Member>;

    /// What to call the service, and its pid for hooks.
    fn heads(&self) -> Vec<Named>;

    fn signal_main(&mut self, signal: Signal);

    /// Kills, or suspends for the sweep that follows, whatever takes no look at `/proc`.
    fn kill_at_once(&mut self);

    fn life(&self) -> Life;

    /// The time to a deadline that another lameduck keeps.
    fn delegated_time_left(&self) -> Option<Duration>;
}

#[derive(Clone, Copy, Debug)]
pub enum Demand {
    Stop(Request),
    KillNow,
    /// `stop` itself was interrupted.
    Abandon(Signal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Running,
    /// The main process has exited with this code, and others must be stopped.
    Leftovers(u8),
    /// All that is known has gone, but a survey under way may know more.
    NoneKnown,
    Gone,
}
