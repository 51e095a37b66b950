//! Finding the service's ports, then reading the drain again and again, off the loop's thread.

use std::time::Instant;

use nix::unistd::Pid;

use super::lane::Lane;
use crate::inspect::drain::{Drain, Reading, Settings};
use crate::inspect::ports::Ports;
use crate::report;
use crate::service::Members;

#[derive(Default)]
pub struct Draining {
    has_scouted: bool,
    scout: Lane<Ports>,
    lane: Lane<(Drain, Reading)>,
    /// The drain between readings, and when the next is due.
    resting: Option<(Drain, Instant)>,
    /// What was busy at the last reading.
    pub holder: Option<String>,
}

impl Draining {
    /// Looks for the ports, the first time that it is called.
    pub fn scout(&mut self, settings: &Settings, members: &Members) {
        if !std::mem::replace(&mut self.has_scouted, true) {
            let (mut ports, pids) = (Ports::new(&settings.ports), pids(members));
            self.scout.start(move || {
                // The drain meets the same error again, and reports it.
                let _ = ports.find(&pids);
                ports
            });
        }
    }

    /// The ports, at the moment that they are known.
    pub fn collect_ports(&mut self, settings: &Settings, now: Instant) -> Option<Ports> {
        let ports = self.scout.collect()?;
        self.resting = Some((Drain::new(settings.clone(), ports.clone()), now));
        Some(ports)
    }

    /// Starts a reading if one is due, and says when the next is.
    pub fn advance(&mut self, members: &Members, now: Instant) -> Option<Instant> {
        if let Some((mut drain, _)) = self.resting.take_if(|(_, at)| *at <= now) {
            let pids = pids(members);
            self.lane.start(move || {
                let reading = drain.read(&pids);
                (drain, reading)
            });
        }
        self.resting.as_ref().map(|(_, at)| *at)
    }

    /// Takes in a reading. True if it ends the drain.
    pub fn collect_reading(&mut self) -> bool {
        let Some((drain, reading)) = self.lane.collect() else {
            return false;
        };
        reading.warnings.iter().for_each(|warning| report::warn(warning));
        self.holder = reading.holder;
        self.resting = reading.again.map(|at| (drain, at));
        self.resting.is_none()
    }
}

fn pids(members: &Members) -> Vec<Pid> {
    members.workers().map(|it| it.pid).collect()
}
