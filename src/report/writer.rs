//! Writes to stderr from a thread of its own, since stderr can be full for ever. O_NONBLOCK is no
//! way out: the service shares the flag.

use std::io::{self, Write, stderr};
use std::os::fd::AsFd;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::worker::{Worker, is_loop_thread};

/// Beyond this backlog, lines are dropped.
const MOST_QUEUED_BYTES: usize = 256 * 1024;
/// How long an exit waits for stderr to take the last lines.
const FLUSH_PATIENCE: Duration = Duration::from_millis(300);
const ERASE: &[u8] = b"\r\x1b[K";

static IS_LIVE: AtomicBool = AtomicBool::new(false);
static WORKER: LazyLock<Worker> = LazyLock::new(Worker::default);
static QUEUED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The same queue, for env_logger.
pub struct LogPipe;

/// It replaces a live line.
pub fn send_line(line: &[u8]) {
    let erase = if IS_LIVE.swap(false, Ordering::Relaxed) { ERASE } else { b"" };
    send([erase, line].concat());
}

/// A line that stays only until the next.
pub fn send_live(line: &[u8]) {
    IS_LIVE.store(true, Ordering::Relaxed);
    send([ERASE, line].concat());
}

fn send(bytes: Vec<u8>) {
    if QUEUED_BYTES.load(Ordering::Relaxed) < MOST_QUEUED_BYTES {
        QUEUED_BYTES.fetch_add(bytes.len(), Ordering::Relaxed);
        WORKER.run(move || {
            // With no thread to be had, write only what stderr has room for right now.
            write(&bytes, if is_loop_thread() { PollTimeout::ZERO } else { PollTimeout::NONE });
            QUEUED_BYTES.fetch_sub(bytes.len(), Ordering::Release);
        });
    }
}

/// Gives what is queued a short while to get out.
pub fn flush() {
    if QUEUED_BYTES.load(Ordering::Acquire) > 0 {
        WORKER.finish(FLUSH_PATIENCE);
    }
}

fn write(mut bytes: &[u8], patience: PollTimeout) {
    while !bytes.is_empty() {
        // Polling first also serves a stderr that somebody made non-blocking.
        if poll(&mut [PollFd::new(stderr().as_fd(), PollFlags::POLLOUT)], patience) == Ok(0) {
            return;
        }
        match nix::unistd::write(stderr(), &bytes[..bytes.len().min(libc::PIPE_BUF)]) {
            Err(Errno::EAGAIN | Errno::EINTR) => {}
            Ok(0) | Err(_) => return,
            Ok(written) => bytes = &bytes[written..],
        }
    }
}

impl Write for LogPipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        send_line(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
