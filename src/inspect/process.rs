//! A process, pinned so that a signal for it can never reach a later owner of its pid.

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd::Pid;
use procfs_core::process::{Stat, StatFlags};

use super::procfs;
use crate::core::{Member, Named, PipeId, Role};
use crate::error::{Error, Result};
use crate::signal::{Signal, SignalSet};
use crate::sys::fd;
use crate::sys::kill::{self, Note, PidFd};
use crate::sys::process::{Status, is_child};

/// A wrapper takes this name, and catches this signal and no other. That is how `stop` and an
/// outer wrapper know one, whatever its file is called and whoever owns it.
pub const WRAPPER_NAME: &std::ffi::CStr = c"lameduck";
pub const WRAPPER_MARK: Signal = Signal::TTOU;
/// A process with the mark and this name only passes signals on to a wrapper that is its child.
pub const SHIELD_NAME: &std::ffi::CStr = c"lameduck-shield";

/// The memfd that a wrapper holds. It is the mark where the kernel shows no signal masks.
pub const JOURNAL_NAME: &str = "lameduck.journal";

/// The most that a search has open at once.
const SEARCH_DESCRIPTORS: usize = 5;

#[derive(Clone, Debug)]
pub struct Process {
    pub member: Member,
    pub threads: u64,
    /// The stdin that its family was given. Any other pipe was made inside the service.
    pub family_stdin: Option<PipeId>,
    /// As in ps: S is asleep.
    pub state: char,
    /// It has been seen inside sigwait.
    pub(super) waits_for_signals: bool,
    /// The signals that it has a handler for.
    catches: SignalSet,
    pidfd: Option<Arc<PidFd>>,
}

/// What a pid names.
pub enum PidOwner {
    Process(Box<Process>),
    Thread,
    KernelThread,
    Nothing,
}

impl Process {
    /// Takes hold of whatever has `pid` now. Read its `stat` afterwards to learn what that is.
    pub fn pin(member: Member, with_pidfd: bool) -> Self {
        let pidfd = with_pidfd.then(|| PidFd::open(member.pid).ok()).flatten();
        Self {
            member,
            threads: 1,
            family_stdin: None,
            state: '?',
            waits_for_signals: false,
            catches: SignalSet::EMPTY,
            pidfd: pidfd.map(Arc::new),
        }
    }

    /// Pins a pid that came from outside, as the head of its own family.
    pub fn identify(pid: Pid) -> io::Result<PidOwner> {
        let mut process = Self::pin(Member::new(pid, Role::Main, pid), true);
        if kill::probe(pid) == Err(Errno::ESRCH) || process.has_exited() {
            return Ok(PidOwner::Nothing);
        }
        if !procfs::is_ours() {
            return match process.pidfd {
                Some(_) => Ok(PidOwner::Process(process.into())),
                None => Err(io::Error::other("there is no pidfd for it, and no usable /proc")),
            };
        }
        let stat = match procfs::stat(pid) {
            Err(_) if kill::probe(pid) == Err(Errno::ESRCH) => return Ok(PidOwner::Nothing),
            // It exists, so /proc is hiding it.
            Err(error) if procfs::is_gone(&error) => return Err(Errno::EPERM.into()),
            stat => stat?,
        };
        if stat.flags & StatFlags::PF_KTHREAD.bits() != 0 {
            return Ok(PidOwner::KernelThread);
        }
        if stat.exit_signal == Some(-1) {
            return Ok(PidOwner::Thread);
        }
        if procfs::is_dead(&stat) {
            return Ok(PidOwner::Nothing);
        }
        process.update(stat);
        if process.is_marked(WRAPPER_NAME) {
            process.member.role = Role::Wrapper;
        }
        process.family_stdin = procfs::descriptor(pid, 0);
        Ok(PidOwner::Process(process.into()))
    }

    /// The live process with this pid, if there is one that we can see.
    pub fn find(pid: Pid) -> Option<Self> {
        match Self::identify(pid).ok()? {
            PidOwner::Process(process) => Some(*process),
            PidOwner::Thread | PidOwner::KernelThread | PidOwner::Nothing => None,
        }
    }

    /// Gives up the pidfd, for lists that could outgrow the limit on descriptors.
    pub fn unpinned(self) -> Self {
        Self { pidfd: self.pidfd.filter(|_| self.member.start.is_none()), ..self }
    }

    /// Takes a pidfd if it has none. True if it got one.
    pub fn repin(&mut self) -> bool {
        let pidfd = self.pidfd.is_none().then(|| PidFd::open(self.pid()).ok()).flatten();
        let pidfd = pidfd.filter(|_| self.confirm().is_ok());
        pidfd.map(|pidfd| self.pidfd = Some(Arc::new(pidfd))).is_some()
    }

    pub fn pid(&self) -> Pid {
        self.member.pid
    }

    pub fn label(&self) -> String {
        Named::from(&self.member).label()
    }

    pub fn pidfd(&self) -> Option<&PidFd> {
        self.pidfd.as_deref()
    }

    pub fn to_member(&self) -> Member {
        Member { has_pidfd: self.pidfd.is_some(), ..self.member.clone() }
    }

    pub fn update(&mut self, stat: Stat) {
        (self.threads, self.state) = (stat.num_threads.cast_unsigned(), stat.state);
        self.catches = SignalSet(stat.sigcatch);
        let has_own_image = stat.flags & StatFlags::PF_FORKNOEXEC.bits() == 0;
        let member = &mut self.member;
        (member.start, member.born) = (Some(stat.starttime), procfs::birth(stat.starttime));
        member.parent = Some(Pid::from_raw(stat.ppid));
        member.group = Some(Pid::from_raw(stat.pgrp));
        member.terminal = stat.tty_nr;
        member.stack = Some(stat.startstack).filter(|stack| has_own_image && *stack != 0);
        member.suspended = stat.state == 'T';
        (member.ignores, member.handles) = (SignalSet(stat.sigignore), self.catches);
        member.name = stat.comm;
    }

    /// Whether `stat` is this very process's, and shows it alive.
    pub fn is_shown_by(&self, stat: &Stat) -> bool {
        self.member.start == Some(stat.starttime) && !procfs::is_dead(stat)
    }

    /// How a process that is not our child has ended. Call this once its pidfd is readable.
    pub fn exit_status(&self) -> Option<Status> {
        let of_zombie = || {
            let stat = procfs::stat_of_zombie(self.pid())?;
            stat.exit_code.filter(|_| self.member.start == Some(stat.starttime))
        };
        // Its parent may reap it between the two looks.
        let of_reaped = || self.pidfd()?.wait_status();
        of_reaped().or_else(of_zombie).or_else(of_reaped).map(Status::decode)
    }

    /// Reads its state again. False once it is gone; one that cannot be read is not gone.
    pub fn refresh(&mut self) -> bool {
        match procfs::stat(self.pid()) {
            Ok(stat) if procfs::is_dead(&stat) || self.has_exited() => false,
            Ok(stat)
                if self
                    .member
                    .start
                    .map_or_else(|| self.is_held(), |start| start == stat.starttime) =>
            {
                self.update(stat);
                true
            }
            Ok(_) => false,
            Err(_) if self.member.start.is_none() => self.is_held(),
            Err(_) => !self.has_exited() && kill::probe(self.pid()) != Err(Errno::ESRCH),
        }
    }

    /// Whether it is known to be alive without a look at `/proc`.
    pub fn is_held(&self) -> bool {
        match self.pidfd {
            Some(_) => !self.has_exited(),
            None => is_child(self.pid()),
        }
    }

    pub fn signal(&self, signal: Signal, note: Option<Note>) -> nix::Result<()> {
        // Pinning before the check below leaves no gap between the check and the signal.
        let mut brief = None;
        if self.pidfd.is_none() {
            brief = PidFd::open(self.pid()).ok();
            match self.confirm() {
                // The pin took the last descriptor, and the check matters more.
                Err(Errno::EMFILE | Errno::ENFILE) if brief.take().is_some() => self.confirm()?,
                confirmed => confirmed?,
            }
        }
        match self.pidfd.as_deref().or(brief.as_ref()).map(|pidfd| pidfd.send(signal, note)) {
            // A seccomp filter may deny pidfd_send_signal with either error.
            Some(Err(Errno::EPERM | Errno::ENOSYS)) => {
                self.confirm().and_then(|()| kill::process(self.pid(), signal, note))
            }
            None => kill::process(self.pid(), signal, note),
            Some(result) => result,
        }
    }

    /// Checks that it still has its pid. `ESRCH` says no, and any other error why that is unknown.
    pub fn confirm(&self) -> nix::Result<()> {
        if self.is_held() {
            return Ok(());
        }
        let start = self.member.start.filter(|_| self.pidfd.is_none()).ok_or(Errno::ESRCH)?;
        match procfs::stat(self.pid()) {
            Ok(stat) if stat.starttime == start => Ok(()),
            Err(error) if !procfs::is_gone(&error) => Err(error.try_into().unwrap_or(Errno::EIO)),
            Ok(_) | Err(_) => Err(Errno::ESRCH),
        }
    }

    pub fn has_exited(&self) -> bool {
        self.pidfd().is_some_and(|pidfd| {
            poll(&mut [PollFd::new(pidfd.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) == Ok(1)
        })
    }

    pub fn is_shield(&self) -> bool {
        self.is_marked(SHIELD_NAME)
    }

    fn is_marked(&self, name: &std::ffi::CStr) -> bool {
        self.member.name.as_bytes() == name.to_bytes()
            && (self.catches == SignalSet::of(&[WRAPPER_MARK])
                || (procfs::status(self.pid()).is_ok_and(|status| status.caught.is_none())
                    && (name == SHIELD_NAME || procfs::memfd(self.pid(), JOURNAL_NAME).is_some())))
    }
}

/// Call this before a search for the service. Short of descriptors, a search would take what it
/// cannot open for absent: a wrapper, a listener, a survivor, or an ancestor of ours.
pub fn check_room_to_search() -> Result<()> {
    fd::check_free(SEARCH_DESCRIPTORS)
        .map_err(|errno| Error::os("cannot look for the service", errno))
}

/// A wrapper makes its own helpers (reapers, the probe) with no exit signal.
pub fn is_helper(stat: &Stat) -> bool {
    stat.exit_signal == Some(0)
}
