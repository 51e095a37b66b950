//! A hook's reaper: the process between lameduck and a hook.
//!
//! It adopts the hook's orphans, which would otherwise fall to lameduck and pass for the service.
//! It is cloned with no exit signal, which hides it from `waitpid(-1)`, so "no children" still
//! means "no service". It is a copy of a threaded process, so it allocates nothing.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::stat::Mode;
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{self, Pid};

use super::process::{Reaped, Status, fork_helper, is_child, reap};
use super::spawn::{Invocation, Prepared};
use super::{fd, kill, signals};
use crate::signal::{Signal, SignalSet};

/// Dropping it kills a hook that still runs, and lets go of the hook's orphans.
pub struct HookReaper {
    pid: Pid,
    link: UnixStream,
}

pub enum News {
    HookEnded(Result<Status, Errno>),
    ReaperEnded,
}

impl HookReaper {
    /// Starts `hook` with its output on our stderr, or nowhere if `silent`.
    pub fn start(hook: &Invocation, silent: bool) -> io::Result<Self> {
        let (link, reaper_link) = UnixStream::pair()?;
        let mut hook = hook.prepare();
        let mut life = || {
            if let Err(errno) = keep(&mut hook, &reaper_link, silent) {
                let _ = (&reaper_link).write(&[0, errno as u8]);
            }
        };
        // SAFETY: `life` has all that it needs prepared.
        let mut fork = |exit_signal| unsafe { fork_helper(exit_signal, &mut life) };
        let pid = match fork(None) {
            // qemu-user makes only ordinary children. It also lets the reaper adopt nothing, so
            // the reaper ends with its hook and does not hold up the end of the service.
            Err(Errno::EINVAL) => fork(Some(Signal::CHLD)),
            forked => forked,
        }?;
        Ok(Self { pid, link })
    }

    /// Kills the hook and its process group.
    pub fn cancel(&self) {
        let _ = (&self.link).write(&[0]);
    }

    /// Call this when the descriptor is readable.
    pub fn read(&mut self) -> News {
        let mut message = [0; 2];
        if self.link.read_exact(&mut message).is_err() {
            let _ = waitpid(self.pid, Some(WaitPidFlag::__WCLONE));
            return News::ReaperEnded;
        }
        News::HookEnded(match message {
            [0, errno] => Err(Errno::from_raw(errno.into())),
            [1, code] => Ok(Status::Exited(code)),
            [_, signal] => Ok(Status::decode(signal.into())),
        })
    }
}

impl AsFd for HookReaper {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.link.as_fd()
    }
}

fn keep(hook: &mut Prepared, mut link: &UnixStream, silent: bool) -> nix::Result<()> {
    let children = SignalSet::of(&[Signal::CHLD]);
    signals::set_mask(SignalSet::ALL);
    // SAFETY: this copy of the process ends with `_exit`, and uses only `link`.
    unsafe { fd::close_inherited(Some(link.as_raw_fd())) };
    let _ = prctl::set_name(c"lameduck-hook");
    let _ = prctl::set_child_subreaper(true);
    unistd::setsid()?;
    unistd::dup2_stdout(io::stderr())?;
    if let Ok(null) = open(c"/dev/null", OFlag::O_RDWR | OFlag::O_CLOEXEC, Mode::empty()) {
        unistd::dup2_stdin(&null)?;
        if silent {
            unistd::dup2_stdout(&null)?;
            unistd::dup2_stderr(&null)?;
        }
    }
    let exits = signals::descriptor(children)?;
    let pid = hook.spawn().map_err(|(_, errno)| errno)?;
    // SAFETY: nothing is read or written there any more.
    unsafe { fd::close_range(0, 2) };
    loop {
        let mut fds = [link.as_fd(), exits.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        let _ = poll(&mut fds, PollTimeout::NONE);
        if fds[0].any() == Some(true) {
            if is_child(pid) {
                let _ = kill::own_group(pid, Signal::KILL);
            }
            if !matches!(link.read(&mut [0]), Ok(1)) {
                return Ok(());
            }
        }
        signals::take(children, Some(Duration::ZERO));
        loop {
            let message = match reap() {
                Reaped::Child(child, Status::Exited(code)) if child == pid => [1, code],
                Reaped::Child(child, Status::Killed(by)) if child == pid => [2, by.number() as u8],
                Reaped::Child(..) => continue,
                Reaped::NothingNew => break,
                Reaped::NoChildren => return Ok(()),
            };
            let _ = link.write(&message);
        }
    }
}
