//! What a wrapper makes of each signal that it receives.

use crate::report::Cause;
use crate::signal::{Signal, SignalSet};
use crate::sys::kill::Note;
use crate::sys::signals::{Origin, Received};

use super::{Demand, Request};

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
    Demand(Demand),
    /// Pass this on, to the whole group if the terminal sent it.
    Relay(Signal),
    Nothing,
}

impl Relay {
    pub fn meaning(&self, Received { signal, origin }: Received) -> Meaning {
        let from_terminal = origin == Origin::Terminal;
        let stop = |cause, signal| {
            Meaning::Demand(Demand::Stop(Request {
                cause,
                signal: self.stop_signal.unwrap_or(signal),
            }))
        };
        let rewritten = match (origin, self.rewrite(signal)) {
            (Origin::Lameduck(Note::KillNow), _) => return Meaning::Demand(Demand::KillNow),
            (Origin::Lameduck(Note::Stop), to) => {
                return stop(
                    Cause::Signal(signal),
                    to.filter(|it| it.can_be_caught()).unwrap_or(signal),
                );
            }
            (_, None) => return Meaning::Nothing,
            (_, Some(rewritten)) => rewritten,
        };
        let is_request = self.stop_on.contains(signal) || self.stop_on.contains(rewritten);
        match signal {
            // A neighbour in our pipeline touched the terminal.
            Signal::TTIN | Signal::TTOU if from_terminal => Meaning::Nothing,
            // httpd stops on WINCH, and a resized window must not stop it.
            Signal::WINCH if from_terminal && is_request => Meaning::Nothing,
            _ if !is_request => Meaning::Relay(rewritten),
            Signal::INT if from_terminal || origin == Origin::Lameduck(Note::CtrlC) => {
                stop(Cause::CtrlC, rewritten)
            }
            _ => stop(Cause::Signal(signal), rewritten),
        }
    }

    /// The stop signal when none was received.
    pub fn default_stop_signal(&self) -> Signal {
        let rewritten = self.rewrite(Signal::TERM).filter(|it| it.can_be_caught());
        self.stop_signal.or(rewritten).unwrap_or(Signal::TERM)
    }

    fn rewrite(&self, signal: Signal) -> Option<Signal> {
        self.rewrites.iter().rfind(|(from, _)| *from == signal).map_or(Some(signal), |(_, to)| *to)
    }
}
