//! Turning a copy of `start` into a wrapper that outlives it.
//!
//! The copy is forked first, while there is one thread, and waits for the word to go. `restart`
//! stops the old service in between.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use nix::sys::wait::waitpid;
use nix::unistd::{self, Pid};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::sys::{fd, process};

pub enum Side {
    Caller(Detached),
    Wrapper(Caller),
}

/// The wrapper, as `start` sees it. Dropped before `go`, it ends without having done anything.
pub struct Detached {
    pub pid: Pid,
    link: UnixStream,
}

/// The `start` command, as the wrapper sees it.
pub struct Caller(UnixStream);

/// The one message that a wrapper sends.
#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// With the failures of post-start hooks.
    Started {
        pid: i32,
        name: String,
        failures: Vec<String>,
    },
    AlreadyRunning(i32),
    /// The service did not start, or has died. Its log may say why.
    Failed(Error),
}

/// The wrapper has its output in `log`, and holds none of the caller's descriptors: ssh waits for
/// those to close.
pub fn fork(log: File) -> Result<Side> {
    let cannot = |error: io::Error| Error::os("cannot detach", error);
    let (link, mut wrapper_link) = UnixStream::pair().map_err(cannot)?;
    let null = File::open("/dev/null").map_err(cannot)?;
    if let Some(pid) = process::fork().map_err(|errno| cannot(errno.into()))? {
        return Ok(Side::Caller(Detached { pid, link }));
    }
    let moved = unistd::setsid()
        .and_then(|_| unistd::dup2_stdin(&null))
        .and_then(|()| unistd::dup2_stdout(&log))
        .and_then(|()| unistd::dup2_stderr(&log));
    drop((link, null, log));
    fd::close_inherited(Some(wrapper_link.as_raw_fd()));
    if moved.is_err() || wrapper_link.read_exact(&mut [0]).is_err() {
        std::process::exit(1);
    }
    Ok(Side::Wrapper(Caller(wrapper_link)))
}

impl Detached {
    /// Lets the wrapper start the service, and waits for its answer.
    pub fn go(mut self) -> Answer {
        let mut line = String::new();
        let _ = self
            .link
            .write_all(&[0])
            .and_then(|()| BufReader::new(&self.link).read_line(&mut line));
        let died =
            |_| Answer::Failed(Error::failed("the wrapper died while the service was starting"));
        let answer = serde_json::from_str(&line).unwrap_or_else(died);
        if !matches!(answer, Answer::Started { .. }) {
            // Once it has exited, its lock is free and its log is complete.
            let _ = waitpid(self.pid, None);
        }
        answer
    }
}

impl Caller {
    pub fn answer(mut self, answer: &Answer) {
        // The caller may have been interrupted, and the service runs on without it.
        let _ =
            serde_json::to_string(answer).map(|line| self.0.write_all((line + "\n").as_bytes()));
    }
}
