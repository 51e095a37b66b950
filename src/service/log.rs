//! The log of a detached service.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::unistd::{dup2_stderr, dup2_stdout};

use crate::error::{Error, Result};
use crate::text;

/// How much of the log a failed start shows.
const TAIL_BYTES: u64 = 8 * 1024;
const TAIL_LINES: usize = 20;
/// Without O_NONBLOCK, opening a FIFO that nobody reads would hang.
const FLAGS: i32 = libc::O_NOFOLLOW | libc::O_NOCTTY | libc::O_NONBLOCK;

pub struct Log {
    path: PathBuf,
    /// Where this start's output begins.
    start: u64,
}

/// Opens the log for appending.
pub fn open(path: &Path) -> Result<File> {
    let open = || -> io::Result<File> {
        if path.is_symlink() {
            return Err(io::Error::other("it is a symlink; give the path that it leads to"));
        }
        let file =
            File::options().append(true).create(true).mode(0o644).custom_flags(FLAGS).open(path)?;
        fcntl(&file, FcntlArg::F_SETFL(OFlag::O_APPEND))?;
        Ok(file)
    };
    open().map_err(|error| Error::os(format!("cannot open the log {}", text::show(path)), error))
}

/// Makes `log` this process's stdout and stderr.
pub fn write_to(log: &File) -> nix::Result<()> {
    dup2_stdout(log).and_then(|()| dup2_stderr(log))
}

impl Log {
    /// What is in the log by now is an earlier run's.
    pub fn from_now(path: &Path) -> Self {
        let log = Self { path: path.into(), start: 0 };
        Self { start: log.length(), ..log }
    }

    /// Adds the end of the log to an error.
    pub fn explain(&self, mut error: Error) -> Error {
        let tail = self.tail().unwrap_or_default();
        let lines: Vec<_> = tail
            .split(|byte| *byte == b'\n')
            .filter(|line| !line.trim_ascii().is_empty())
            .collect();
        if !lines.is_empty() {
            error.message += &format!(". The end of {}:", text::show(&self.path));
        }
        for line in &lines[lines.len().saturating_sub(TAIL_LINES)..] {
            error.message +=
                &format!("\n  | {}", text::escape(line.trim_ascii_end()).replace("\\t", "    "));
        }
        error
    }

    fn tail(&self) -> io::Result<Vec<u8>> {
        let end = self.length();
        let start =
            if self.start <= end { self.start } else { 0 }.max(end.saturating_sub(TAIL_BYTES));
        let mut tail = vec![0; (end - start) as usize];
        if !tail.is_empty() {
            File::options()
                .read(true)
                .custom_flags(FLAGS)
                .open(&self.path)?
                .read_exact_at(&mut tail, start)?;
        }
        Ok(tail)
    }

    fn length(&self) -> u64 {
        self.path
            .symlink_metadata()
            .ok()
            .filter(|metadata| metadata.is_file())
            .map_or(0, |metadata| metadata.len())
    }
}
