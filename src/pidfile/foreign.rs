//! What a pid file says when no wrapper vouches for it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use nix::unistd::Pid;

use super::copy;
use super::file::{self, Snapshot};
use crate::error::{Error, Result};
use crate::inspect::process::{PidOwner, Process};
use crate::inspect::procfs;
use crate::inspect::tree::ancestors;
use crate::sys::process::is_child;
use crate::{duration, text};

/// File times can be this coarse.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

pub enum Liveness {
    /// For each generation its wrapper, or its topmost processes if it has none.
    Running(Vec<Process>),
    /// The file names nothing that runs, for this reason.
    Stale(String),
    /// There is no pid file. If a wrapper left a verdict, this is it.
    Absent(Option<String>),
}

/// The service runs if any of the file's pids does.
pub(super) fn judge(file: &Snapshot) -> Result<Liveness> {
    let (mut running, mut reasons) = (Vec::new(), Vec::new());
    let pids = file::parse(&file.content);
    if pids.is_empty() {
        let cause =
            if file.is_blank() { "is empty" } else { "does not have a pid on its first line" };
        return Err(Error::failed(format!("the pid file {} {cause}", text::show(&file.path))));
    }
    for pid in pids {
        match judge_pid(file, pid)? {
            Ok(process) if running.is_empty() => running.push(process),
            Ok(process) => running.push(process.unpinned()),
            Err(reason) if !reasons.contains(&reason) => reasons.push(reason),
            Err(_) => {}
        }
    }
    Ok(match running.is_empty() {
        true => Liveness::Stale(text::brief(reasons.into_iter(), 3)),
        false => Liveness::Running(running),
    })
}

/// The process, or why the pid is stale. What may be either is an error.
fn judge_pid(file: &Snapshot, pid: Pid) -> Result<std::result::Result<Process, String>> {
    let name = text::show(&file.path);
    let is_vouched_for = file.locked_by == Some(pid);
    let file_age = file.metadata.modified().ok().and_then(|time| time.elapsed().ok());
    let file_age = file_age.filter(|_| !is_vouched_for).unwrap_or_default();
    if file_age > crate::sys::clock::uptime() + CLOCK_SLACK {
        return Ok(Err("it was written before this boot".into()));
    }
    if file.is_locked && !is_vouched_for && is_held_from_elsewhere(file, pid) {
        return Err(Error::failed(format!(
            "the pid file {name} is locked from another PID namespace, such as a container's, \
             so its {pid} means nothing here; nothing was signalled"
        )));
    }
    if is_this_command(pid) {
        return Ok(Err(format!("pid {pid} is this lameduck command")));
    }
    let identity = Process::identify(pid)
        .map_err(|error| Error::os(format!("cannot look at pid {pid} of {name}"), error))?;
    let process = match identity {
        PidOwner::Process(process) => *process,
        PidOwner::Nothing => return Ok(Err(format!("there is no process {pid}"))),
        PidOwner::Thread => return Ok(Err(format!("{pid} is a thread of another process"))),
        PidOwner::KernelThread => return Ok(Err(format!("{pid} is a kernel thread"))),
    };
    let Some(start) = process.member.start else {
        return Err(Error::failed(format!(
            "with no usable /proc, {name} cannot be told from a stale file"
        )));
    };
    let may_be_copy = !is_vouched_for || file.metadata.nlink() > 1;
    if let Some(why) = may_be_copy.then(|| copy::of_pid_file(file, &process)).flatten() {
        return Ok(Err(why));
    }
    let gap = file_age.saturating_sub(procfs::age(start));
    if gap > CLOCK_SLACK && ancestors(Pid::this()).any(|ancestor| ancestor == pid) {
        return Ok(Err(format!("pid {pid} now belongs to a caller of this command")));
    }
    if gap > CLOCK_SLACK {
        return Err(Error::failed(format!(
            "{} is {} newer than the pid file {name}, so the pid was reused or the clock was \
             stepped; nothing was signalled. If it is the service, give its pid; if not, remove \
             the file",
            process.label(),
            duration::rounded(gap)
        )));
    }
    file.check_owner(pid)?;
    Ok(Ok(process))
}

/// A restarted container deals the same pids again, so an old file can name the command that
/// reads it. `start` and `restart` read it from forks of that command.
fn is_this_command(pid: Pid) -> bool {
    let words = procfs::arguments(Pid::this());
    let is_same = |other: &Pid| !words.is_empty() && procfs::arguments(*other) == words;
    pid == Pid::this()
        || (is_child(pid) && is_same(&pid))
        || ancestors(Pid::this()).take_while(is_same).any(|ancestor| ancestor == pid)
}

/// Whether the lock on the file is held by no process of our own PID namespace.
fn is_held_from_elsewhere(file: &Snapshot, named: Pid) -> bool {
    let is_nested = |pid: Pid| procfs::status(pid).is_ok_and(|status| status.nspid.len() > 1);
    // A lock that belongs to an open file, as flock's does, names no process.
    match file.locked_by.map(Pid::as_raw) {
        Some(0) => true,
        Some(holder @ 1..) => {
            let holder = Pid::from_raw(holder);
            is_nested(holder) && !ancestors(named).any(|ancestor| ancestor == holder)
        }
        Some(_) | None => {
            let holds = |pid| has_open(pid, &file.metadata);
            let mut others = procfs::pids().unwrap_or_default().into_iter();
            holds(named).is_ok_and(|holds| !holds)
                && !others.any(|pid| holds(pid).unwrap_or(false) && !is_nested(pid))
        }
    }
}

fn has_open(pid: Pid, file: &Metadata) -> std::io::Result<bool> {
    let mut found = false;
    procfs::descriptors(pid, |number, target| {
        let open = || fs::metadata(format!("/proc/{pid}/fd/{}", number.display()));
        found = target.as_encoded_bytes().starts_with(b"/")
            && open().is_ok_and(|opened| file::is_same_file(&opened, file));
        !found
    })?;
    Ok(found)
}
