//! Taking a pid file for a new wrapper, so that racing starts give one service.
//!
//! The lock that decides is the state file's: a service may write the pid file too, or replace it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::unistd::{Pid, geteuid};

use super::file::{Snapshot, is_at, next_state, parse};
use super::foreign::Liveness;
use super::lookup::{StateFile, next_generation};
use super::record::{Identity, RecordFile};
use super::recorder::Recorder;
use super::write::{draft, pid_line, write_whole};
use super::{copy, survivors};
use crate::error::{Error, Result};
use crate::inspect::process::check_room_to_search;
use crate::sys::fd::{lock_holder, try_lock};
use crate::text;

const RETRY: Duration = Duration::from_millis(5);

/// The right to run the service, until this process ends.
pub struct Claim {
    path: PathBuf,
    /// `None` while this is the next generation.
    pid_file: Option<File>,
    state: Arc<File>,
    tag: Option<u64>,
}

pub enum Claimed {
    Ours(Claim),
    /// The service already runs as this process.
    Running(Pid),
}

/// Finds what would keep `start` from writing the files, and leaves them as they are.
pub fn check_writable(path: &Path) -> Result<()> {
    let state_path = RecordFile::beside(path);
    let directory = path.parent().and_then(|parent| fs::metadata(parent).ok());
    let is_strangers = |metadata: &fs::Metadata| ![0, metadata.uid()].contains(&geteuid().as_raw());
    // In a directory such as /tmp, only its owner can replace a file.
    let is_sticky = directory
        .is_some_and(|directory| directory.mode() & 0o1000 != 0 && is_strangers(&directory));
    for path in [path, &state_path, &next_state(path)] {
        let refuse =
            |cause| Err(Error::failed(format!("refusing to write {}: {cause}", text::show(path))));
        match fs::symlink_metadata(path) {
            Ok(file) if file.is_symlink() => return refuse("it is a symlink"),
            Ok(file) if !file.is_file() => return refuse("it is not a regular file"),
            Ok(file) if is_sticky && is_strangers(&file) => {
                return Err(cannot_write(path, io::Error::from_raw_os_error(libc::EPERM)));
            }
            Ok(_) | Err(_) => {}
        }
    }
    match RecordFile::open(&state_path, true, libc::O_NOFOLLOW) {
        Ok(state) => check_is_ours(&state, &state_path)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(cannot_write(&state_path, error)),
    }
    // Only writing shows that the disk has room.
    let drafted = draft(path, &pid_line(Pid::this())).and_then(|(_, draft)| fs::remove_file(draft));
    drafted.map_err(|error| cannot_write(path, error))
}

fn check_is_ours(state: &RecordFile, path: &Path) -> Result<()> {
    let cause = "it is damaged, or is not a lameduck state file. If it is of no use, remove it";
    match state.is_blank_or_ours() {
        true => Ok(()),
        false => Err(Error::failed(format!("refusing to overwrite {}: {cause}", text::show(path)))),
    }
}

impl Claim {
    /// Waits up to `patience` for a wrapper that is still starting, or already stopping.
    pub fn take(path: &Path, patience: Duration) -> Result<Claimed> {
        check_room_to_search()?;
        let state_path = RecordFile::beside(path);
        let cannot_lock = |error| cannot_write(&state_path, error);
        let began = Instant::now();
        loop {
            let state = RecordFile::open(&state_path, true, libc::O_CREAT | libc::O_NOFOLLOW)
                .map_err(cannot_lock)?;
            if !try_lock(&state.0).map_err(|errno| cannot_lock(errno.into()))? {
                let record = state
                    .read()
                    .filter(|record| record.ready && !record.stopping && record.verdict.is_none());
                let holder = lock_holder(&state.0);
                if holder
                    .and_then(|holder| copy::of_locked(&state.0, holder, &state_path))
                    .is_some()
                {
                    fs::remove_file(&state_path).map_err(cannot_lock)?;
                    continue;
                }
                match record.zip(holder) {
                    Some((record, holder)) if record.wrapper == holder.as_raw() => {
                        return Ok(Claimed::Running(holder));
                    }
                    _ if began.elapsed() <= patience => std::thread::sleep(RETRY),
                    _ => {
                        let cause = "is held by a wrapper that is still starting or stopping";
                        return Err(Error::failed(format!("{} {cause}", text::show(path))));
                    }
                }
            } else if is_at(&state.0, &state_path)
                && let Some(claimed) = Self::with_lock(path, state, &state_path)?
            {
                return Ok(claimed);
            }
        }
    }

    /// `None` asks for another try.
    fn with_lock(path: &Path, state: RecordFile, state_path: &Path) -> Result<Option<Claimed>> {
        check_is_ours(&state, state_path)?;
        let find_running = || {
            // An empty pid file was made ahead of time, or emptied by a daemon on its way out.
            let pid_file = Snapshot::read(path)?.filter(|file| !file.is_blank());
            let state = StateFile { file: Some(&state), path: state_path };
            let running = match state.without_wrapper(pid_file.as_ref())? {
                Liveness::Running(processes) => processes,
                Liveness::Stale(_) | Liveness::Absent(_) => {
                    [next_generation(path)?.0, state.previous_generation()?].concat()
                }
            };
            Ok(running.first().map(|process| process.pid()))
        };
        let running: Result<_> = find_running();
        if !matches!(running, Ok(None)) && state.read().is_none() {
            let _ = fs::remove_file(state_path);
        }
        if let Some(pid) = running? {
            return Ok(Some(Claimed::Running(pid)));
        }
        // A file that somebody else can write, or that has another name, must not become ours.
        // Some file systems give every file the same owner, so an empty one passes.
        let is_strangers =
            |metadata: &fs::Metadata| metadata.uid() != geteuid().as_raw() && metadata.len() > 0;
        if state.0.metadata().is_ok_and(|metadata| is_strangers(&metadata) || metadata.nlink() > 1)
        {
            return fs::remove_file(state_path)
                .map(|()| None)
                .map_err(|error| cannot_write(state_path, error));
        }
        let pid_file =
            write_whole(path, &pid_line(Pid::this())).map_err(|error| cannot_write(path, error))?;
        Ok(Some(Claimed::Ours(Self::new(path, Some(pid_file), state.0))))
    }

    /// A claim as the next generation, which leaves the pid file to the current one. The caller
    /// has the turn, and has found no such generation running.
    pub fn beside(path: &Path) -> Result<Self> {
        let state_path = next_state(path);
        let create = || {
            let _ = fs::remove_file(&state_path);
            let state = RecordFile::open(&state_path, true, libc::O_CREAT | libc::O_EXCL)?.0;
            try_lock(&state)?;
            Ok(state)
        };
        Ok(Self::new(path, None, create().map_err(|error| cannot_write(&state_path, error))?))
    }

    /// Makes the next generation the current one.
    pub fn take_over(&mut self) -> io::Result<()> {
        if self.pid_file.is_none() {
            let (pid_file, draft) = draft(&self.path, &pid_line(Pid::this()))?;
            fs::rename(next_state(&self.path), RecordFile::beside(&self.path))
                .inspect_err(|_| drop(fs::remove_file(&draft)))?;
            // The state file alone decides, so there is no way back from here.
            let _ = fs::rename(&draft, &self.path).or_else(|_| fs::remove_file(&draft));
            self.pid_file = Some(pid_file);
        }
        Ok(())
    }

    fn new(path: &Path, pid_file: Option<File>, state: File) -> Self {
        let _ = state.set_permissions(Permissions::from_mode(0o644));
        Self { path: path.into(), pid_file, state: Arc::new(state), tag: survivors::new_tag() }
    }

    /// The first record is on disk when this returns, so no process of the service is without one.
    pub fn recorder(&self, grace: Option<Duration>, replaces: Vec<Identity>) -> Recorder {
        let mut recorder = Recorder::new(self.state.clone(), grace);
        let inode = self.state.metadata().ok().map(|metadata| metadata.ino());
        recorder.update(|record| {
            (record.inode, record.tag, record.replaces) = (inode, self.tag, replaces)
        });
        recorder.flush();
        recorder
    }

    /// Has `spawn` start the service so that it can be found without its wrapper. One that never
    /// started leaves no trace.
    pub fn spawn<T>(&self, spawn: impl FnOnce() -> Result<T>) -> Result<T> {
        survivors::with_tag(self.tag, spawn).inspect_err(|_| {
            self.release();
            remove_if_at(&self.state, &RecordFile::beside(&self.path));
        })
    }

    /// Call this once the service is gone. The state file stays with the verdict, unless the
    /// service never took over.
    pub fn release(&self) {
        match &self.pid_file {
            Some(pid_file) if is_at(pid_file, &self.path) => drop(fs::remove_file(&self.path)),
            Some(_) => {
                let restored = Snapshot::read(&self.path).ok().flatten();
                restored
                    .filter(|file| parse(&file.content) == [Pid::this()])
                    .map(|file| file.remove());
            }
            None => remove_if_at(&self.state, &next_state(&self.path)),
        }
    }
}

fn remove_if_at(file: &File, path: &Path) {
    if is_at(file, path) {
        let _ = fs::remove_file(path);
    }
}

fn cannot_write(path: &Path, error: io::Error) -> Error {
    Error::os(format!("cannot write {}", text::show(path)), error)
}
