//! What the processes of a tree wrote to the journal.

use std::time::Duration;

use nix::time::ClockId;

use crate::support::journal;

/// A time that can be compared between processes.
pub fn now() -> Duration {
    ClockId::CLOCK_MONOTONIC.now().unwrap().into()
}

pub fn note(number: usize, event: &str) {
    journal::append(&format!("{number} {event} {}", now().as_micros()));
}

#[derive(Debug, Default)]
pub struct Life {
    pub born: bool,
    pub signals: Vec<(String, Duration)>,
    /// Written just before the exit, so it is never later than the real one.
    pub exit: Option<Duration>,
}

impl Life {
    pub fn of(number: usize) -> Self {
        let mut life = Self::default();
        for entry in journal::entries(&number.to_string()) {
            let (event, time) = entry.split_once(' ').unwrap();
            let time = Duration::from_micros(time.parse().unwrap());
            match event {
                "born" => life.born = true,
                "exits" => life.exit = Some(time),
                signal => life.signals.push((signal.to_owned(), time)),
            }
        }
        life
    }

    pub fn was_killed(&self) -> bool {
        self.born && self.exit.is_none()
    }
}
