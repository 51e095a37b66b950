//! Taking a pid file for a new wrapper, so that racing starts give one service.
//!
//! The lock that decides is the state file's: a service may write the pid file too, or replace it.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::unistd::{AccessFlags, Pid, access, geteuid};

use super::file::Snapshot;
use super::lookup::{Found, without_wrapper};
use super::record::{Ledger, RecordFile};
use crate::error::{Error, Result};
use crate::inspect::process::check_room_to_search;
use crate::sys::fd::{lock_holder, try_lock};
use crate::text;

const RETRY: Duration = Duration::from_millis(5);

/// The right to run the service, until this process ends.
pub struct Claim {
    path: PathBuf,
    pid_file: File,
    state: Arc<File>,
}

pub enum Claimed {
    Ours(Claim),
    /// The service already runs as this process.
    Running(Pid),
}

/// Finds what would keep `start` from writing the files, and touches nothing.
pub fn check_writable(path: &Path) -> Result<()> {
    for path in [path, &RecordFile::beside(path)] {
        let refuse =
            |cause| Err(Error::failed(format!("refusing to write {}: {cause}", text::show(path))));
        match fs::symlink_metadata(path) {
            Ok(it) if it.is_symlink() => return refuse("it is a symlink"),
            Ok(it) if !it.is_file() => return refuse("it is not a regular file"),
            Ok(_) | Err(_) => {}
        }
    }
    let directory = path.parent().unwrap_or(Path::new("/"));
    access(directory, AccessFlags::W_OK).map_err(|errno| cannot_write(path, errno.into()))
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
                let record =
                    state.read().filter(|it| it.ready && !it.stopping && it.verdict.is_none());
                let holder = lock_holder(&state.0);
                match record.zip(holder) {
                    Some((it, holder)) if it.wrapper == holder.as_raw() => {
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
        if !state.is_blank_or_ours() {
            let cause = "it is not a lameduck state file";
            return Err(Error::failed(format!(
                "refusing to overwrite {}: {cause}",
                text::show(state_path)
            )));
        }
        // An empty pid file was made ahead of time, or emptied by a daemon on its way out.
        let pid_file = Snapshot::read(path).map(|file| file.filter(|it| it.lines() > 0));
        let found =
            pid_file.and_then(|file| without_wrapper(file.as_ref(), Some(&state), state_path));
        if !matches!(found, Ok(Found::Stale(_) | Found::Absent(_))) && state.read().is_none() {
            let _ = fs::remove_file(state_path);
        }
        if let Found::Running(processes) = found? {
            return Ok(processes.first().map(|it| Claimed::Running(it.pid())));
        }
        // A file that somebody else can write, or that has another name, must not become ours.
        // Some file systems give every file the same owner, so an empty one passes.
        let is_strangers = |it: &fs::Metadata| it.uid() != geteuid().as_raw() && it.len() > 0;
        if state.0.metadata().is_ok_and(|it| is_strangers(&it) || it.nlink() > 1) {
            return fs::remove_file(state_path)
                .map(|()| None)
                .map_err(|error| cannot_write(state_path, error));
        }
        let _ = state.0.set_permissions(Permissions::from_mode(0o644));
        let pid_file = write_pid(path).map_err(|error| cannot_write(path, error))?;
        Ok(Some(Claimed::Ours(Self { path: path.into(), pid_file, state: Arc::new(state.0) })))
    }

    pub fn ledger(&self, grace: Option<Duration>) -> Ledger {
        Ledger::on_disk(self.state.clone(), grace)
    }

    /// Leaves no trace of a service that never started.
    pub fn abandon(&self) {
        self.remove_pid_file();
        let _ = fs::remove_file(RecordFile::beside(&self.path));
    }

    /// Call this once the service is gone. The state file stays, with the verdict.
    pub fn remove_pid_file(&self) {
        if is_at(&self.pid_file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Renames a new file into place: that follows no link, and no reader sees it half written.
fn write_pid(path: &Path) -> io::Result<File> {
    let mut draft = path.as_os_str().to_owned();
    draft.push(format!(".{}.new", Pid::this()));
    let _ = fs::remove_file(&draft);
    let mut file = File::create_new(&draft)?;
    let mut finish = || {
        file.set_permissions(Permissions::from_mode(0o644))?;
        file.write_all(format!("{}\n", Pid::this()).as_bytes())?;
        try_lock(&file)?;
        fs::rename(&draft, path)
    };
    finish().inspect_err(|_| drop(fs::remove_file(&draft)))?;
    Ok(file)
}

fn is_at(file: &File, path: &Path) -> bool {
    let id = |it: fs::Metadata| (it.dev(), it.ino());
    file.metadata()
        .is_ok_and(|open| fs::symlink_metadata(path).is_ok_and(|named| id(open) == id(named)))
}

fn cannot_write(path: &Path, error: io::Error) -> Error {
    Error::os(format!("cannot write {}", text::show(path)), error)
}
