//! Relayed signals that wait for a survey to say whom they are for.

use std::collections::VecDeque;

use crate::signal::Signal;

const MOST_WAITING: usize = 64;
/// The loop sends them, so a flood for a large service must not all go out in one turn.
const SENDS_PER_TURN: usize = 1024;

#[derive(Default)]
pub struct Backlog(VecDeque<Signal>);

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As in the kernel, only a real-time signal can be pending twice.
    pub fn add(&mut self, signal: Signal) {
        if !signal.is_real_time() {
            self.0.retain(|it| *it != signal);
        }
        if self.0.len() < MOST_WAITING {
            self.0.push_back(signal);
        }
    }

    /// The signals to send now to each of so many processes: at least one, if any waits.
    pub fn take(&mut self, receivers: usize) -> impl Iterator<Item = Signal> {
        let share = (SENDS_PER_TURN / receivers.max(1)).max(1);
        self.0.drain(..share.min(self.0.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn backlog(signals: impl IntoIterator<Item = Signal>) -> Backlog {
        let mut backlog = Backlog::default();
        signals.into_iter().for_each(|it| backlog.add(it));
        backlog
    }

    #[test]
    fn a_flood_of_one_signal_crowds_out_no_other_and_the_last_word_stands() {
        let flood = [Signal::TSTP, Signal::CONT].repeat(100);
        let mut backlog = backlog(flood.into_iter().chain([Signal::HUP, Signal::TSTP]));
        assert_eq!(backlog.take(1).collect::<Vec<_>>(), [Signal::CONT, Signal::HUP, Signal::TSTP]);
    }

    #[test]
    fn the_more_receivers_there_are_the_fewer_signals_go_out_at_once() {
        let mut backlog = backlog(["RTMIN+3".parse().unwrap(); 100]);
        assert_eq!([5000, 100, 0].map(|receivers| backlog.take(receivers).count()), [1, 10, 53]);
        assert!(backlog.is_empty());
    }
}
