//! Starting a program. The child borrows our memory until exec, as with vfork, so it allocates
//! nothing and takes no lock.

use std::borrow::Cow;
use std::cell::Cell;
use std::convert::Infallible;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io::Write;
use std::ptr;

use nix::errno::Errno;
use nix::unistd::{self, Pid};

use super::seccomp::PausedCalls;
use super::terminal_probe::ProbeLink;
use super::{process, signals};
use crate::signal::{Signal, SignalSet};

const STACK_BYTES: usize = 32 * 1024;
const PID_ENTRY_BYTES: usize = 48;

pub type Environment = Vec<Cow<'static, CStr>>;

/// A program and the state that it starts in. It leads a new process group.
#[derive(Default)]
pub struct Invocation<'a> {
    /// Where the program may be, tried in order as a shell would.
    pub paths: &'a [CString],
    pub args: &'a [CString],
    pub env: &'a [Cow<'static, CStr>],
    /// More variables, which name the child itself.
    pub pid_variables: &'a [PidVariable],
    pub new_session: bool,
    pub user: Option<&'a Credentials>,
    pub directory: Option<&'a CStr>,
    pub death_signal: Option<Signal>,
    pub probe_link: Option<&'a ProbeLink>,
    /// Pauses its `bind` and `listen`, and leaves here what lets them go on.
    pub pause_calls: Option<&'a Cell<Option<PausedCalls>>>,
    /// Take every step, but exit with 0 instead of running the program.
    pub is_rehearsal: bool,
}

/// A variable that names a process. The child calls `value`, so that must not allocate.
#[derive(Clone, Copy)]
pub struct PidVariable {
    pub name: &'static str,
    pub value: fn(Pid) -> Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Credentials {
    pub uid: u32,
    pub gid: u32,
    pub groups: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpawnStep {
    Fork,
    Filter,
    User,
    Directory,
    Exec,
}

/// A program with everything allocated that starting it needs.
pub struct Prepared<'a> {
    program: &'a Invocation<'a>,
    argv: Vec<*const c_char>,
    envp: Vec<*const c_char>,
    pid_entries: Vec<[u8; PID_ENTRY_BYTES]>,
    stack: Vec<u128>,
    parent: Pid,
    failure: Option<(SpawnStep, Errno)>,
}

impl Invocation<'_> {
    pub fn prepare(&self) -> Prepared<'_> {
        let args = self.args.iter().map(|arg| arg.as_ptr());
        let mut envp = vec![ptr::null(); self.env.len() + self.pid_variables.len() + 1];
        for (slot, entry) in envp.iter_mut().zip(self.env) {
            *slot = entry.as_ptr();
        }
        Prepared {
            program: self,
            argv: args.chain([ptr::null()]).collect(),
            envp,
            pid_entries: vec![[0; _]; self.pid_variables.len()],
            stack: Vec::with_capacity(STACK_BYTES / size_of::<u128>()),
            parent: Pid::this(),
            failure: None,
        }
    }
}

impl Prepared<'_> {
    /// Returns once the program runs, or has failed to. All signals must be blocked.
    pub fn spawn(&mut self) -> Result<Pid, (SpawnStep, Errno)> {
        extern "C" fn child(this: *mut c_void) -> c_int {
            // SAFETY: `spawn` passed itself, and is suspended until we exec or return.
            let this = unsafe { &mut *this.cast::<Prepared>() };
            this.failure = this.exec().err();
            // Only an emulator, whose child has memory of its own, lets these codes be seen.
            match this.failure {
                Some((SpawnStep::Exec, Errno::ENOENT)) => 127,
                Some((SpawnStep::Exec, _)) => 126,
                Some(_) | None => 125,
            }
        }
        let top = self.stack.spare_capacity_mut().as_mut_ptr_range().end;
        // With one table of descriptors until exec, the one that the child opens is ours too.
        let files = self.program.pause_calls.map_or(0, |_| libc::CLONE_FILES);
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD | files;
        // SAFETY: the stack is aligned and ours, and CLONE_VFORK keeps `self` to the child.
        let pid = unsafe { libc::clone(child, top.cast(), flags, ptr::from_mut(self).cast()) };
        let pid = Pid::from_raw(Errno::result(pid).map_err(|errno| (SpawnStep::Fork, errno))?);
        let Some(failure) = self.failure.take() else {
            return Ok(pid);
        };
        let _ = nix::sys::wait::waitpid(pid, None);
        Err(failure)
    }

    fn exec(&mut self) -> Result<Infallible, (SpawnStep, Errno)> {
        let program = self.program;
        let at = |step| move |errno| (step, errno);
        match program.new_session {
            true => unistd::setsid().map(drop),
            false => unistd::setpgid(Pid::from_raw(0), Pid::from_raw(0)),
        }
        .map_err(at(SpawnStep::Fork))?;
        if let Some(probe_link) = program.probe_link {
            probe_link.call();
        }
        // Before the change of user, root needs no `no_new_privs` for it.
        if let Some(slot) = program.pause_calls {
            slot.set(Some(PausedCalls::install().map_err(at(SpawnStep::Filter))?));
        }
        if let Some(user) = program.user {
            become_user(user).map_err(at(SpawnStep::User))?;
        }
        if let Some(directory) = program.directory {
            unistd::chdir(directory).map_err(at(SpawnStep::Directory))?;
        }
        // A change of user clears the death signal, and none is sent for a parent already dead.
        if let Some(signal) = program.death_signal {
            let _ = process::set_death_signal(signal);
            if Pid::parent() != self.parent {
                return Err((SpawnStep::Fork, Errno::ESRCH));
            }
        }
        let slots = self.envp.iter_mut().skip(program.env.len());
        let variables = program
            .pid_variables
            .iter()
            .filter_map(|variable| Some((variable.name, (variable.value)(Pid::this())?)));
        for (((name, value), entry), slot) in variables.zip(&mut self.pid_entries).zip(slots) {
            let _ = write!(&mut entry[..PID_ENTRY_BYTES - 1], "{name}={value}");
            *slot = entry.as_ptr().cast();
        }
        signals::set_mask(SignalSet::EMPTY);
        let mut cause = Errno::ENOENT;
        for path in program.paths {
            // SAFETY: both arrays end in null, and point to C strings that `self` keeps alive.
            unsafe {
                if !program.is_rehearsal {
                    libc::execve(path.as_ptr(), self.argv.as_ptr(), self.envp.as_ptr());
                } else if libc::access(path.as_ptr(), libc::X_OK) == 0 {
                    libc::_exit(0);
                }
            }
            match Errno::last() {
                Errno::ENOENT | Errno::ENOTDIR => {}
                Errno::EACCES => cause = Errno::EACCES,
                other => return Err((SpawnStep::Exec, other)),
            }
        }
        Err((SpawnStep::Exec, cause))
    }
}

/// The C library's wrappers would try to change the user of the parent's threads too.
fn become_user(user: &Credentials) -> nix::Result<()> {
    let Credentials { uid, gid, groups } = user;
    // SAFETY: the only pointer is to `groups`, with its length.
    unsafe {
        Errno::result(libc::syscall(libc::SYS_setgroups, groups.len(), groups.as_ptr()))?;
        Errno::result(libc::syscall(libc::SYS_setresgid, *gid, *gid, *gid))?;
        Errno::result(libc::syscall(libc::SYS_setresuid, *uid, *uid, *uid)).map(drop)
    }
}
