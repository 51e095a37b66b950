//! Finding the processes of a service whose wrapper was killed.
//!
//! They have lost their parent, and may have left the group (`timeout`, a shell with job control)
//! and the session (`setsid`, a daemon). The environment is no mark either, since `env -i` and a
//! changed process title wipe it. So each inherits a tag as its soft RLIMIT_LOCKS, a limit that
//! Linux has not enforced since 2.4 and that anybody can read.

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::unistd::Pid;

use super::record::Record;
use crate::error::{Error, Result};
use crate::inspect::process::Process;
use crate::inspect::procfs;
use crate::inspect::tree::topmost;

/// Pids have at most this many bits.
const PID_BITS: u32 = 22;

/// A number that no other wrapper has during this boot, unless the hard limit leaves no room.
pub(super) fn new_tag() -> Option<u64> {
    let tag = 1 << 62 | procfs::ticks() << PID_BITS | u64::from(std::process::id());
    getrlimit(Resource::RLIMIT_LOCKS).is_ok_and(|(_, hard)| tag < hard).then_some(tag)
}

/// Tags what `spawn` starts, and not the hooks that this process starts later.
pub(super) fn with_tag<T>(tag: Option<u64>, spawn: impl FnOnce() -> T) -> T {
    let Some((tag, (soft, hard))) = tag.zip(getrlimit(Resource::RLIMIT_LOCKS).ok()) else {
        return spawn();
    };
    let _ = setrlimit(Resource::RLIMIT_LOCKS, tag, hard);
    let spawned = spawn();
    let _ = setrlimit(Resource::RLIMIT_LOCKS, soft, hard);
    spawned
}

/// The topmost processes that outlived the record's wrapper.
pub(super) fn find(record: &Record) -> Result<Vec<Process>> {
    let mut found: Vec<_> = record
        .processes
        .iter()
        .filter_map(|identity| identity.find())
        .map(Process::unpinned)
        .collect();
    let is_free = |pid| Process::find(Pid::from_raw(pid)).is_none();
    let has_lost_group = record.main.is_some_and(is_free);
    let is_left_behind = |pid: Pid| {
        let is_in_group = |stat: procfs_core::process::Stat| {
            (Some(stat.pgrp), stat.session) == (record.main, record.wrapper)
        };
        (record.tag.is_some() && tag_of(pid) == record.tag)
            || (has_lost_group && procfs::stat(pid).is_ok_and(is_in_group))
    };
    let pids = procfs::pids().unwrap_or_default();
    let new = |pid: &Pid| *pid != Pid::this() && found.iter().all(|process| process.pid() != *pid);
    let pinned = pids.iter().copied().filter(|pid| new(pid) && is_left_behind(*pid));
    // Looking again after pinning shows that the pid has not changed hands.
    let more = pinned.filter_map(Process::find).filter(|process| is_left_behind(process.pid()));
    let more: Vec<_> = more.map(Process::unpinned).collect();
    found.extend(more);

    // The session alone is no proof: its number is free again once it is empty.
    let is_in_session =
        |pid: &Pid| procfs::stat(*pid).is_ok_and(|stat| stat.session == record.wrapper);
    if found.is_empty()
        && record.tag.is_none()
        && is_free(record.wrapper)
        && let Some(process) = pids.into_iter().filter(is_in_session).find_map(Process::find)
    {
        return Err(Error::failed(format!(
            "the wrapper (pid {}) is gone, and {} may be left of its service; nothing was \
             signalled. If it is the service, give its pid; if not, remove the state file",
            record.wrapper,
            process.label()
        )));
    }
    Ok(topmost(found))
}

fn tag_of(pid: Pid) -> Option<u64> {
    let limits = procfs::read(format!("/proc/{pid}/limits")).ok()?;
    let (_, rest) = limits.split_once("Max file locks")?;
    rest.split_ascii_whitespace().next()?.parse().ok()
}
