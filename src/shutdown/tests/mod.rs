//! The state machine on a virtual clock.

mod phases;
mod properties;
mod routing;

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::{Action, Event, Member, Plan, Role, Shutdown};
use crate::signal::Signal;

const MAIN: i32 = 10;

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// The defaults: 30 s of grace, with the last 10 in reserve.
fn plan() -> Plan {
    Plan { grace: Some(ms(30_000)), hold_limit: Some(ms(20_000)), kill: true, ..Plan::default() }
}

/// A member of the main process's family and group. Lower pids are older.
fn member(pid: i32, parent: i32) -> Member {
    let role = if pid == MAIN { Role::Main } else { Role::Descendant };
    Member {
        start: Some(pid as u64),
        parent: Some(Pid::from_raw(parent)),
        group: Some(Pid::from_raw(MAIN)),
        ..Member::new(Pid::from_raw(pid), role, Pid::from_raw(MAIN))
    }
}

/// A shutdown, and its clock in milliseconds from the request.
struct Clocked {
    machine: Shutdown,
    origin: Instant,
}

impl Clocked {
    fn begin(plan: Plan, signal: Signal, by_ctrl_c: bool) -> Self {
        let origin = Instant::now();
        Self { machine: Shutdown::begin(plan, signal, by_ctrl_c, origin), origin }
    }

    fn actions(&mut self) -> Vec<Action> {
        std::iter::from_fn(|| self.machine.next_action()).collect()
    }

    fn tick(&mut self, at: u64) -> Vec<Action> {
        self.machine.tick(self.origin + ms(at));
        self.actions()
    }

    fn tell(&mut self, event: Event, at: u64) -> Vec<Action> {
        self.machine.handle(event, self.origin + ms(at));
        self.tick(at)
    }

    fn survey(&mut self, members: &[Member], at: u64) -> Vec<Action> {
        self.tell(Event::Surveyed(&members.iter().collect::<Vec<_>>()), at)
    }
}
