//! What a pid file says is running.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::file::{self, Snapshot, check_owner, next_state};
use super::foreign::Liveness;
use super::record::{Record, RecordFile};
use super::write::write_whole;
use super::{copy, foreign, survivors};
use crate::core::{Ending, Role};
use crate::error::{Error, Result};
use crate::inspect::process::{Process, check_room_to_search};
use crate::inspect::procfs;
use crate::inspect::tree::topmost;
use crate::report;
use crate::sys::fd::{lock_holder, try_lock};
use crate::text;

/// How long a `start` may hold the lock before it is a wrapper or lets go.
const START_PATIENCE: Duration = Duration::from_secs(2);

pub struct Lookup {
    pub found: Liveness,
    pub files: Files,
}

/// Under `--overlap` a service has two of these for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    /// The one that the pid file names.
    Current,
    /// It is to take over once it is ready.
    Next,
    /// It has been replaced, and finishes its work.
    Previous,
}

/// The files as they were found.
pub struct Files {
    pid_file: Option<Snapshot>,
    state_paths: [PathBuf; 2],
    generations: BTreeMap<Pid, Generation>,
}

/// A state file, if there is one.
pub(super) struct StateFile<'a> {
    pub file: Option<&'a RecordFile>,
    pub path: &'a Path,
}

impl Lookup {
    /// An empty pid file is an error, unless a start is `about_to_replace` it.
    pub fn new(path: &Path, about_to_replace: bool) -> Result<Self> {
        check_room_to_search()?;
        let state_path = RecordFile::beside(path);
        // The switch renames the first file to the second, so in this order it cannot be missed.
        let (next, beside_next) = next_generation(path)?;
        let file = RecordFile::open(&state_path, false, libc::O_NOFOLLOW).ok();
        let state = StateFile { file: file.as_ref(), path: &state_path };
        let wrapper = state.wrapper()?;
        let pid_file = Snapshot::read(path)?.filter(|file| !file.is_blank() || !about_to_replace);
        let current = match wrapper {
            Some(wrapper) => {
                // The service may have put a pid file of its own there, as its own user.
                let names_wrapper =
                    |file: &&Snapshot| file::parse(&file.content) == [wrapper.pid()];
                pid_file
                    .iter()
                    .filter(names_wrapper)
                    .try_for_each(|file| file.check_owner(wrapper.pid()))?;
                Liveness::Running(vec![wrapper])
            }
            None => state.without_wrapper(pid_file.as_ref())?,
        };
        let (mut running, otherwise) = match current {
            Liveness::Running(processes) => (processes, None),
            found => (Vec::new(), Some(found)),
        };
        let mut generations = BTreeMap::new();
        let previous = state.previous_generation()?;
        // What `restart --port` is replacing has no other record.
        let current = if running.is_empty() { beside_next } else { Vec::new() };
        for (others, generation) in [
            (next, Generation::Next),
            (previous, Generation::Previous),
            (current, Generation::Current),
        ] {
            for process in others {
                if running.iter().all(|other| other.pid() != process.pid()) {
                    generations.insert(process.pid(), generation);
                    running.push(process);
                }
            }
        }
        let found = otherwise.filter(|_| running.is_empty()).unwrap_or(Liveness::Running(running));
        let state_paths = [state_path, next_state(path)];
        Ok(Self { found, files: Files { pid_file, state_paths, generations } })
    }
}

impl Files {
    pub fn has_pid_file(&self) -> bool {
        self.pid_file.is_some()
    }

    /// The generation of a process that was found.
    pub fn generation(&self, pid: Pid) -> Generation {
        self.generations.get(&pid).copied().unwrap_or(Generation::Current)
    }

    /// Undoes what a generation that failed has done to the pid file: overwritten it, or removed it.
    pub fn put_back(&self, is_serving: impl Fn() -> bool) {
        let has_changed =
            |file: &&Snapshot| !fs::read(&file.path).is_ok_and(|now| now == file.content);
        if let Some(file) = self.pid_file.as_ref().filter(|file| has_changed(file) && is_serving())
        {
            let (uid, gid) = (file.metadata.uid(), file.metadata.gid());
            let written = write_whole(&file.path, &file.content);
            let _ = written.and_then(|written| fchown(written, Some(uid), Some(gid)));
            // A stop that has come in between may be past removing the file.
            if !is_serving() {
                let _ = fs::remove_file(&file.path);
            }
        }
    }

    /// Removes the files of a service that has exited, unless a new one has taken them over.
    pub fn remove(&self, was_stale: bool) {
        let open = |path| Some((RecordFile::open(path, true, libc::O_NOFOLLOW).ok()?, path));
        let states: Vec<_> =
            self.state_paths.iter().map(PathBuf::as_path).filter_map(open).collect();
        if states.iter().any(|(state, _)| try_lock(&state.0) != Ok(true)) {
            return;
        }
        // Other lines are their owner's business: PostgreSQL's guard its shared memory.
        if let Some(file) = self.pid_file.as_ref().filter(|file| !was_stale || file.has_only_pids())
            && let Err(error) = file.remove()
        {
            report::warn(
                &Error::os(format!("cannot remove {}", text::show(&file.path)), error).message,
            );
        }
        for (_, path) in states.iter().filter(|(state, _)| state.read().is_some()) {
            let _ = fs::remove_file(path);
        }
    }
}

/// What runs of a generation that has not taken over yet, and of the one that it is to replace.
pub(super) fn next_generation(pid_file: &Path) -> Result<(Vec<Process>, Vec<Process>)> {
    let path = next_state(pid_file);
    let file = RecordFile::open(&path, false, libc::O_NOFOLLOW).ok();
    let state = StateFile { file: file.as_ref(), path: &path };
    Ok(match (state.wrapper()?, state.own_record()) {
        (Some(wrapper), _) => (vec![wrapper], state.previous_generation()?),
        (None, Some(record)) => (state.vouch_for(survivors::find(&record)?)?, Vec::new()),
        (None, None) => Default::default(),
    })
}

impl StateFile<'_> {
    /// The verdict on a pid file whose state file, if it has one, no wrapper holds.
    pub fn without_wrapper(&self, pid_file: Option<&Snapshot>) -> Result<Liveness> {
        let record = self.file.and_then(RecordFile::read);
        let ended_well = |record: &Record| {
            record.verdict.as_ref().is_some_and(|verdict| verdict.outcome != Ending::Failed)
        };
        if let Some((file, record)) =
            self.file.zip(record.as_ref().filter(|record| !ended_well(record)))
        {
            if let Some(record) = self.own_record() {
                let survivors = self.vouch_for(survivors::find(&record)?)?;
                if !survivors.is_empty() {
                    return Ok(Liveness::Running(survivors));
                }
            }
            let wrapper = Pid::from_raw(record.wrapper);
            if pid_file.is_some_and(|file| file::parse(&file.content) == [wrapper]) {
                let gone = || format!("its wrapper (pid {wrapper}) is gone");
                let why = copy::of_record(record, &file.0, self.path).unwrap_or_else(gone);
                return Ok(Liveness::Stale(why));
            }
        }
        match pid_file {
            Some(pid_file) => foreign::judge(pid_file),
            None => Ok(Liveness::Absent(
                record.and_then(|record| record.verdict).map(|verdict| verdict.message),
            )),
        }
    }

    /// What still runs of the generation that this file's wrapper replaced.
    pub fn previous_generation(&self) -> Result<Vec<Process>> {
        let replaced = self.own_record().map(|record| record.replaces).unwrap_or_default();
        self.vouch_for(topmost(
            replaced.into_iter().filter_map(|identity| identity.find()).collect(),
        ))
    }

    /// The lock proves that a wrapper lives, whatever the clock or the pid file says.
    fn wrapper(&self) -> Result<Option<Process>> {
        let Some(RecordFile(file)) = self.file else {
            return Ok(None);
        };
        let began = Instant::now();
        while let Some(holder) = lock_holder(file) {
            let process =
                Process::find(holder).filter(|process| process.member.role == Role::Wrapper);
            if process.is_some() && lock_holder(file) == Some(holder) {
                return Ok(process.filter(|_| copy::of_locked(file, holder, self.path).is_none()));
            }
            if holder.as_raw() <= 0 || began.elapsed() > START_PATIENCE {
                let cause =
                    "by a process that is out of sight from here, or is no lameduck wrapper";
                return Err(Error::failed(format!("{} is locked {cause}", text::show(self.path))));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(None)
    }

    /// The record, if its pids hold here and it is not a copy of another service's.
    fn own_record(&self) -> Option<Record> {
        let file = self.file?;
        file.read().filter(|record| {
            record.epoch == procfs::epoch()
                && procfs::is_ours()
                && copy::of_record(record, &file.0, self.path).is_none()
        })
    }

    /// Whoever can write the file picks these processes, so it must be their user's or root's.
    fn vouch_for(&self, processes: Vec<Process>) -> Result<Vec<Process>> {
        for process in &processes {
            let metadata = self.file.and_then(|file| file.0.metadata().ok());
            let Some(metadata) = metadata.filter(|metadata| metadata.mode() & 0o002 == 0) else {
                let name = text::show(self.path);
                return Err(Error::failed(format!("refusing {name}: it is world-writable")));
            };
            check_owner(self.path, metadata.uid(), process.pid())?;
        }
        Ok(processes)
    }
}
