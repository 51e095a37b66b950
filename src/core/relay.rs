//! What a wrapper makes of each signal that it receives.

use super::request::{Cause, Request};
use crate::signal::{Signal, SignalSet};
use crate::sys::kill::Note;
use crate::sys::signals::{Origin, Received};

#[derive(Clone, Debug, Default)]
pub struct Relay {
    /// `--signal`.
    pub stop_signal: Option<Signal>,
    /// The signals that are requests.
    pub stop_on: SignalSet,
    /// `None` drops the signal. The last entry for a signal wins.
    pub rewrites: Vec<(Signal, Option<Signal>)>,
    /// Relay to every process, not the main one alone.
    pub all: bool,
    /// The signals that an option names. They count even if we inherited them as ignored.
    pub named: SignalSet,
}

pub enum Meaning {
    Stop(Request),
    KillNow,
    /// A caller has written to the journal.
    ReadJournal,
    /// Pass this on, to the whole group if the terminal sent it.
    Relay(Signal),
    Nothing,
}

impl Relay {
    pub fn meaning(&self, Received { signal, origin }: Received, is_stopping: bool) -> Meaning {
        let from_terminal = origin == Origin::Terminal;
        let rewritten = match (origin, self.rewrite(signal)) {
            (Origin::Lameduck(Note::KillNow), _) => return Meaning::KillNow,
            (Origin::Lameduck(Note::Ask), _) => return Meaning::ReadJournal,
            (Origin::Lameduck(Note::Stop), _) => {
                return Meaning::Stop(self.request(Cause::Signal(signal), signal));
            }
            (_, None) => return Meaning::Nothing,
            (_, Some(rewritten)) => rewritten,
        };
        let is_request = self.stop_on.contains(signal) || self.stop_on.contains(rewritten);
        match signal {
            // A neighbour in our pipeline touched the terminal.
            Signal::TTIN | Signal::TTOU if from_terminal => Meaning::Nothing,
            // Ctrl+Z would cost the service its grace.
            Signal::TSTP if from_terminal && is_stopping && !is_request => Meaning::Nothing,
            // httpd stops on WINCH, and a resized window must not stop it.
            Signal::WINCH if from_terminal && is_request => Meaning::Nothing,
            _ if !is_request => Meaning::Relay(rewritten),
            Signal::INT if from_terminal || origin == Origin::Lameduck(Note::CtrlC) => {
                Meaning::Stop(self.request(Cause::CtrlC, signal))
            }
            _ => Meaning::Stop(self.request(Cause::Signal(signal), signal)),
        }
    }

    /// The request that `signal` makes, with the stop signal that the options put in its place.
    pub fn request(&self, cause: Cause, signal: Signal) -> Request {
        let rewrite = self.rewrites.iter().rfind(|(from, _)| *from == signal);
        let rewritten = rewrite.and_then(|(_, to)| *to).filter(|to| to.can_be_caught());
        let chosen = self.stop_signal.or(rewritten);
        Request { signal: chosen.unwrap_or(signal), ..Request::new(cause, chosen) }
    }

    /// The stop signal when none was received.
    pub fn default_stop_signal(&self) -> Signal {
        self.request(Cause::Command, Signal::TERM).signal
    }

    /// Whether a platform stops a service with `signal`.
    pub fn is_platforms(&self, signal: Signal) -> bool {
        signal == Signal::TERM || Some(signal) == self.stop_signal
    }

    fn rewrite(&self, signal: Signal) -> Option<Signal> {
        self.rewrites.iter().rfind(|(from, _)| *from == signal).map_or(Some(signal), |(_, to)| *to)
    }
}
