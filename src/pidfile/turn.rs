//! Starts, restarts and stops of one service take turns, by locks on `PIDFILE.turn`.
//!
//! | Lock | `start` and `restart` | `stop` |
//! |---|---|---|
//! | `Queue` | Alone, to the end | |
//! | `Change` | Alone, until the new service is spawned | Shared, to the end |
//! | `Lead` | | Alone, if it is the first |
//!
//! So a second `stop` joins the first, and a `stop` can end a start that waits to be ready.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::file::{is_at, with_suffix};
use crate::error::{Error, Result};
use crate::inspect::tree::ancestors;
use crate::sys::fd::{Hold, byte_holder, lock_byte, try_lock};
use crate::{report, text};

const RETRY: Duration = Duration::from_millis(5);
/// A shorter wait is not worth a line.
const QUIET_WAIT: Duration = Duration::from_millis(500);
const QUEUE: i64 = 0;
const CHANGE: i64 = 1;
const LEAD: i64 = 2;

/// Held until it is dropped, or this process ends.
pub struct TurnLock {
    path: PathBuf,
    /// `None` for a command that goes without a turn.
    file: Option<File>,
}

impl TurnLock {
    /// The turn of a `start` or `restart`. `wait` is asked between tries, and ends the waiting
    /// with its error.
    pub fn to_start(pid_file: &Path, wait: &mut dyn FnMut() -> Result<()>) -> Result<Self> {
        Self::take(pid_file, &[(QUEUE, Hold::Alone), (CHANGE, Hold::Alone)], wait)
    }

    /// A `stop` that cannot make the file goes without: it could not start the service either.
    pub fn to_stop(pid_file: &Path, wait: &mut dyn FnMut() -> Result<()>) -> Result<Self> {
        Self::take(pid_file, &[(CHANGE, Hold::Shared)], wait)
    }

    /// Whether this `stop` is the first of those under way.
    pub fn leads(&self) -> bool {
        self.file.as_ref().is_none_or(|file| lock_byte(file, LEAD, Hold::Alone) != Ok(false))
    }

    /// Waits for the `stop` that leads, or until it `can_join` that one. A hook of it does not wait.
    pub fn await_lead(&self, can_join: impl Fn() -> bool) {
        let leader = self.file.as_ref().and_then(|file| byte_holder(file, LEAD, 1));
        while !self.leads() && !leader.is_some_and(runs_us) && !can_join() {
            std::thread::sleep(RETRY);
        }
    }

    /// From now on a `stop` need not wait.
    pub fn admit_stops(&self) {
        let _ = self.file.as_ref().map(|file| lock_byte(file, CHANGE, Hold::None));
    }

    fn take(
        pid_file: &Path,
        locks: &[(i64, Hold)],
        wait: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Self> {
        let path = with_suffix(pid_file, ".turn");
        let is_stop = locks.len() == 1;
        let mut announce_at = Some(Instant::now() + QUIET_WAIT);
        let mut kept = None;
        loop {
            let (file, is_writable) = match kept.take().map_or_else(|| open(&path), Ok) {
                Ok(opened) => opened,
                Err(_) if is_stop => return Ok(Self { path, file: None }),
                Err(error) => return Err(cannot_lock(&path, error)),
            };
            let mut holder = None;
            for &(byte, hold) in locks {
                match lock_byte(&file, byte, hold) {
                    Ok(true) => continue,
                    Ok(false) => {}
                    Err(_) if is_stop => return Ok(Self { path, file: None }),
                    // Another user's. If nobody holds it, a killed command left it.
                    Err(_) if !is_writable && byte_holder(&file, QUEUE, 2).is_none() => {
                        fs::remove_file(&path).map_err(|error| cannot_lock(&path, error))?;
                    }
                    Err(_) if !is_writable => {}
                    Err(errno) => return Err(cannot_lock(&path, errno.into())),
                }
                holder = Some(byte_holder(&file, byte, 2 - byte));
                break;
            }
            match holder {
                _ if !is_at(&file, &path) => continue,
                None => return Ok(Self { path, file: Some(file) }),
                Some(Some(pid)) if runs_us(pid) => return Ok(Self { path, file: None }),
                Some(Some(pid)) if announce_at.take_if(|at| *at <= Instant::now()).is_some() => {
                    report::note(&format!(
                        "waiting for another start, restart or stop of this service (pid {pid})"
                    ));
                }
                Some(_) => {}
            }
            kept = Some((file, is_writable));
            wait()?;
            std::thread::sleep(RETRY);
        }
    }
}

/// The last one out removes the file. Whoever has opened it meanwhile finds that, and starts over.
impl Drop for TurnLock {
    fn drop(&mut self) {
        let Some(file) = &self.file else {
            return;
        };
        // Of two commands that leave together, each would otherwise see the other's lock.
        for byte in [LEAD, CHANGE, QUEUE] {
            let _ = lock_byte(file, byte, Hold::None);
        }
        if try_lock(file) == Ok(true) && is_at(file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// A hook acts within the turn of the command that runs it.
fn runs_us(holder: Pid) -> bool {
    ancestors(Pid::this()).any(|ancestor| ancestor == holder)
}

/// The file, and whether it is open for writing.
fn open(path: &Path) -> io::Result<(File, bool)> {
    let open = |is_writable| {
        let mut options = File::options();
        options.read(true).write(is_writable).create(is_writable).truncate(false).mode(0o644);
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
        let file = options.custom_flags(flags).open(path)?;
        match file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
            true => Ok((file, is_writable)),
            false => Err(io::Error::other("something else has that name")),
        }
    };
    open(true).or_else(|error| open(false).map_err(|_| error))
}

fn cannot_lock(path: &Path, error: io::Error) -> Error {
    Error::os(format!("cannot lock {}", text::show(path)), error)
}
