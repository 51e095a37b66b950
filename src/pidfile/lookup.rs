//! What a pid file says is running.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::file::{self, Snapshot, check_owner};
use super::record::{Record, RecordFile};
use crate::error::{Error, Result};
use crate::inspect::process::{Identity, Process, check_room_to_search};
use crate::inspect::procfs;
use crate::report::{self, Ending};
use crate::shutdown::Role;
use crate::sys::fd::{lock_holder, try_lock};
use crate::{duration, text};

/// File times can be this coarse.
const CLOCK_SLACK: Duration = Duration::from_secs(2);
/// How long a `start` may hold the lock before it is a wrapper or lets go.
const START_PATIENCE: Duration = Duration::from_secs(2);

pub struct Lookup {
    pub found: Found,
    pub files: Files,
}

pub enum Found {
    /// A wrapper, or the topmost processes of a service that has none.
    Running(Vec<Process>),
    /// The file names nothing that runs, for this reason.
    Stale(String),
    /// There is no pid file. If a wrapper left a verdict, this is it.
    Absent(Option<String>),
}

/// The files as they were found.
pub struct Files {
    pid_file: Option<Snapshot>,
    state_path: PathBuf,
}

impl Lookup {
    /// An empty pid file is an error, unless a start is `about_to_replace` it.
    pub fn new(path: &Path, about_to_replace: bool) -> Result<Self> {
        check_room_to_search()?;
        let state_path = RecordFile::beside(path);
        let state = RecordFile::open(&state_path, false, libc::O_NOFOLLOW).ok();
        let wrapper =
            state.as_ref().map(|state| live_wrapper(state, &state_path)).transpose()?.flatten();
        let pid_file = Snapshot::read(path)?.filter(|it| it.lines() > 0 || !about_to_replace);
        let found = match wrapper {
            Some(wrapper) => {
                // The service may have put a pid file of its own there, as its own user.
                let names_wrapper =
                    |it: &&Snapshot| file::parse(&it.content) == Some(wrapper.pid());
                pid_file
                    .iter()
                    .filter(names_wrapper)
                    .try_for_each(|it| it.check_owner(wrapper.pid()))?;
                Found::Running(vec![wrapper])
            }
            None => without_wrapper(pid_file.as_ref(), state.as_ref(), &state_path)?,
        };
        Ok(Self { found, files: Files { pid_file, state_path } })
    }
}

impl Files {
    pub fn has_pid_file(&self) -> bool {
        self.pid_file.is_some()
    }

    /// Removes the files of a service that has exited, unless a new one has taken them over.
    pub fn remove(&self, was_stale: bool) {
        let state = RecordFile::open(&self.state_path, true, libc::O_NOFOLLOW).ok();
        if state.as_ref().is_some_and(|state| try_lock(&state.0) != Ok(true)) {
            return;
        }
        // More lines are their owner's business: PostgreSQL's guard its shared memory.
        if let Some(file) = self.pid_file.as_ref().filter(|it| !was_stale || it.lines() == 1)
            && let Err(error) = file.remove()
        {
            report::warn(
                &Error::os(format!("cannot remove {}", text::show(&file.path)), error).message,
            );
        }
        if state.as_ref().is_some_and(|state| state.read().is_some()) {
            let _ = fs::remove_file(&self.state_path);
        }
    }
}

/// The lock proves that a wrapper lives, whatever the clock or the pid file says.
fn live_wrapper(state: &RecordFile, path: &Path) -> Result<Option<Process>> {
    let began = Instant::now();
    while let Some(holder) = lock_holder(&state.0) {
        let process = Process::find(holder).filter(|it| it.member.role == Role::Wrapper);
        if process.is_some() && lock_holder(&state.0) == Some(holder) {
            return Ok(process);
        }
        if holder.as_raw() <= 0 || began.elapsed() > START_PATIENCE {
            let cause = "by a process that is out of sight from here, or is no lameduck wrapper";
            return Err(Error::failed(format!("{} is locked {cause}", text::show(path))));
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(None)
}

/// The verdict on a pid file whose state file, if it has one, no wrapper holds.
pub(super) fn without_wrapper(
    pid_file: Option<&Snapshot>,
    state: Option<&RecordFile>,
    state_path: &Path,
) -> Result<Found> {
    let record = state.and_then(RecordFile::read);
    let ended_well =
        |it: &Record| it.verdict.as_ref().is_some_and(|it| it.outcome != Ending::Failed);
    if let Some((state, record)) = state.zip(record.as_ref().filter(|it| !ended_well(it))) {
        let survivors = survivors(record);
        if !survivors.is_empty() {
            let metadata = state.0.metadata().ok().filter(|it| it.mode() & 0o002 == 0);
            let unsafe_file = || {
                Error::failed(format!("refusing {}: it is world-writable", text::show(state_path)))
            };
            let owner = metadata.ok_or_else(unsafe_file)?.uid();
            survivors.iter().try_for_each(|it| check_owner(state_path, owner, it.pid()))?;
            return Ok(Found::Running(survivors));
        }
        if pid_file
            .is_some_and(|it| file::parse(&it.content) == Some(Pid::from_raw(record.wrapper)))
        {
            return Ok(Found::Stale(format!("its wrapper (pid {}) is gone", record.wrapper)));
        }
    }
    match pid_file {
        Some(pid_file) => foreign(pid_file),
        None => Ok(Found::Absent(record.and_then(|it| it.verdict).map(|it| it.message))),
    }
}

/// The processes that outlived the record's wrapper.
fn survivors(record: &Record) -> Vec<Process> {
    if record.epoch != procfs::epoch() || !procfs::is_ours() {
        return Vec::new();
    }
    let mut found: Vec<_> =
        record.processes.iter().filter_map(|it| it.find()).map(Process::unpinned).collect();
    // The wrapper's death ends a start script, whose children keep its group and session.
    let is_left_behind = |pid: Pid| {
        let stat = procfs::stat(pid).ok();
        stat.is_some_and(|it| (Some(it.pgrp), it.session) == (record.main, record.wrapper))
    };
    if found.is_empty()
        && record.main.is_some_and(|main| Process::find(Pid::from_raw(main)).is_none())
    {
        let pids =
            procfs::pids().unwrap_or_default().into_iter().filter(|pid| is_left_behind(*pid));
        let pinned = pids.filter_map(Process::find).filter(|it| is_left_behind(it.pid()));
        found = pinned.map(Process::unpinned).collect();
    }
    crate::inspect::tree::topmost(found)
}

fn foreign(file: &Snapshot) -> Result<Found> {
    let name = text::show(&file.path);
    let Some(pid) = file::parse(&file.content).filter(|pid| pid.as_raw() > 0) else {
        let cause =
            if file.lines() == 0 { "is empty" } else { "does not have a pid on its first line" };
        return Err(Error::failed(format!("the pid file {name} {cause}")));
    };
    let is_vouched_for = file.locked_by == Some(pid);
    let file_age = file.metadata.modified().ok().and_then(|time| time.elapsed().ok());
    let file_age = file_age.filter(|_| !is_vouched_for).unwrap_or_default();
    if file_age > procfs::uptime() + CLOCK_SLACK {
        return Ok(Found::Stale("it was written before this boot".into()));
    }
    let identity = Process::identify(pid);
    let process = match identity
        .map_err(|error| Error::os(format!("cannot look at pid {pid} of {name}"), error))?
    {
        Identity::Process(process) => *process,
        Identity::Nothing => return Ok(Found::Stale(format!("there is no process {pid}"))),
        Identity::Thread => {
            return Ok(Found::Stale(format!("{pid} is a thread of another process")));
        }
        Identity::KernelThread => return Ok(Found::Stale(format!("{pid} is a kernel thread"))),
    };
    let Some(start) = process.member.start else {
        return Err(Error::failed(format!(
            "with no usable /proc, {name} cannot be told from a stale file"
        )));
    };
    let gap = file_age.saturating_sub(procfs::age(start));
    if gap > CLOCK_SLACK {
        return Err(Error::failed(format!(
            "{} is {} newer than the pid file {name}, so the pid was reused or the clock was stepped; \
             nothing was signalled. If it is the service, give its pid; if not, remove the file",
            process.label(),
            duration::rounded(gap)
        )));
    }
    file.check_owner(pid)?;
    Ok(Found::Running(vec![process]))
}
