//! Turning a copy of `start` into a wrapper that outlives it.
//!
//! The copy is forked first, while there is one thread, and waits for the word to go. `restart`
//! stops the old service in between. Each message is one line of JSON.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use nix::sys::wait::waitpid;
use nix::unistd::{self, Pid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::log;
use super::overlap::{ListenerGroup, Previous};
use crate::error::{Error, Result};
use crate::sys::{fd, process};

/// The wrapper, as `start` sees it. Dropped before `go`, it ends without having done anything.
pub struct Detached {
    pub pid: Pid,
    link: BufReader<UnixStream>,
}

/// The `start` command, as the wrapper sees it.
pub struct Caller(UnixStream);

/// What a wrapper says. Only `Spawned` is followed by more.
#[derive(Serialize, Deserialize)]
pub enum StartNews {
    /// `stop` and `status` find the service from now on.
    Spawned,
    Started {
        pid: i32,
        name: String,
        /// Of post-start hooks.
        failures: Vec<String>,
        /// Their steering must end once the old generation has gone.
        uneven_groups: Vec<ListenerGroup>,
    },
    AlreadyRunning(i32),
    /// The service did not start, or has died. Its log may say why.
    Failed(Error),
}

/// Returns only in the caller. The copy goes on to `wrap` with the `settings`, and with the generation
/// to run beside, which is empty but for `restart --overlap`. It has its output in the log, and holds
/// none of the caller's descriptors: ssh waits for those to close.
pub fn fork<T>(
    log_path: &Path,
    settings: T,
    wrap: fn(T, Previous, Caller) -> !,
) -> Result<(Detached, T)> {
    let cannot = |error: io::Error| Error::os("cannot detach", error);
    let log = log::open(log_path)?;
    let (link, wrapper_link) = UnixStream::pair().map_err(cannot)?;
    let null = File::open("/dev/null").map_err(cannot)?;
    if let Some(pid) = process::fork().map_err(|errno| cannot(errno.into()))? {
        return Ok((Detached { pid, link: BufReader::new(link) }, settings));
    }
    let moved =
        unistd::setsid().and_then(|_| unistd::dup2_stdin(&null)).and_then(|()| log::write_to(&log));
    drop((link, null, log));
    fd::keep_only(Some(wrapper_link.as_raw_fd()), || {
        let Some(previous) = moved.ok().and_then(|()| receive(&mut BufReader::new(&wrapper_link)))
        else {
            std::process::exit(1);
        };
        // A post-stop hook of the old service may have moved the log away.
        let _ = log::open(log_path).map(|log| log::write_to(&log));
        wrap(settings, previous, Caller(wrapper_link))
    })
}

impl Detached {
    /// Lets the wrapper start the service.
    pub fn go(&self, previous: &Previous) {
        send(self.link.get_ref(), previous);
    }

    pub fn next_answer(&mut self) -> StartNews {
        let died = || Error::failed("the wrapper died while the service was starting");
        let answer = receive(&mut self.link).unwrap_or_else(|| StartNews::Failed(died()));
        if matches!(answer, StartNews::AlreadyRunning(_) | StartNews::Failed(_)) {
            // Once it has exited, its lock is free and its log is complete.
            let _ = waitpid(self.pid, None);
        }
        answer
    }
}

impl Caller {
    /// The caller may have been interrupted, and the service runs on without it.
    pub fn answer(&self, answer: &StartNews) {
        send(&self.0, answer);
    }
}

fn send(mut link: &UnixStream, message: &impl Serialize) {
    let _ = serde_json::to_string(message).map(|line| link.write_all((line + "\n").as_bytes()));
}

fn receive<T: DeserializeOwned>(link: &mut impl BufRead) -> Option<T> {
    let mut line = String::new();
    link.read_line(&mut line).ok()?;
    serde_json::from_slice(line.as_bytes()).ok()
}
