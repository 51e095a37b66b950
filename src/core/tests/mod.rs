//! The core on a virtual clock, where a 45 s grace costs nothing and every time is exact.

mod at_once;
mod jvms;
mod properties;
mod replacement;
mod routing;
mod shutdowns;
mod unlisted;
mod verdicts;
mod world;

use std::time::Duration;

use nix::unistd::Pid;

use super::{Grace, Member, Plan, Role};

const WRAPPER: Pid = Pid::from_raw(5);
const MAIN: Pid = Pid::from_raw(10);

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn with_grace(grace: u64) -> Plan {
    Plan { grace: Grace::Given(ms(grace)), ..Plan::default() }
}

/// A member of the main process's family and group. Lower pids are older.
fn member(pid: i32, parent: i32) -> Member {
    let role = if pid == MAIN.as_raw() { Role::Main } else { Role::Descendant };
    Member {
        start: Some(pid as u64),
        parent: Some(Pid::from_raw(parent)),
        group: Some(MAIN),
        has_pidfd: true,
        ..Member::new(Pid::from_raw(pid), role, MAIN)
    }
}
