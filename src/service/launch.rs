//! Starting the main process.

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use nix::errno::Errno;
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use super::overlap::{Sharing, cannot_filter};
use super::user::User;
use crate::error::{Error, Result};
use crate::executable::Executable;
use crate::signal::{Signal, SignalSet};
use crate::sys::kill::PidFd;
use crate::sys::seccomp::PausedCalls;
use crate::sys::spawn::{Environment, Invocation, PidVariable, SpawnStep};
use crate::sys::terminal_probe::ProbeLink;
use crate::sys::{env, signals};
use crate::text;

/// systemd names the process that these are meant for, and any other ignores them.
const PID_VARIABLES: [PidVariable; 3] = [
    PidVariable { name: "LISTEN_PID", value: number },
    PidVariable { name: "WATCHDOG_PID", value: number },
    PidVariable { name: "LISTEN_PIDFDID", value: |pid| PidFd::open(pid).ok()?.inode() },
];

pub struct Launch {
    /// Never empty.
    pub command: Vec<CString>,
    pub user: Option<User>,
    /// Absolute.
    pub directory: Option<CString>,
    pub environment: fn() -> Environment,
    /// Under `--overlap`, what is to see the service's `bind` and `listen`.
    pub sharing: Option<Arc<Sharing>>,
}

impl Launch {
    pub fn executable(&self) -> Executable<'_> {
        let directory = self
            .directory
            .as_ref()
            .map(|directory| Path::new(OsStr::from_bytes(directory.as_bytes())));
        Executable { name: &self.command[0], directory }
    }

    /// Finds what would keep the command from running, as its user and in its directory.
    pub fn rehearse(&self) -> Result<()> {
        self.executable().check()?;
        let (paths, paused) = (self.executable().candidates(), Cell::new(None));
        let program = Invocation { is_rehearsal: true, ..self.program(&paths, &paused) };
        let mask = signals::set_mask(SignalSet::ALL);
        let result = program.prepare().spawn().map(|pid| waitpid(pid, None));
        signals::set_mask(mask);
        result.map(drop).map_err(|failure| self.explain(failure))
    }

    /// `called_as` is the pid that our caller knows us by.
    pub fn spawn(
        &self,
        death_signal: Signal,
        called_as: Pid,
        probe_link: Option<ProbeLink>,
    ) -> Result<Pid> {
        let mut environment = (self.environment)();
        let mut pid_variables = Vec::new();
        environment.retain(|entry| {
            let (name, value) = env::split(entry);
            let ours = PID_VARIABLES.iter().find(|variable| variable.name.as_bytes() == name);
            let ours = ours.filter(|variable| {
                (variable.value)(called_as).is_some_and(|id| value == id.to_string().as_bytes())
            });
            pid_variables.extend(ours.copied());
            ours.is_none()
        });
        let directory = self
            .directory
            .iter()
            .flat_map(|directory| CString::new([b"PWD=", directory.as_bytes()].concat()));
        for variable in self.user.iter().flat_map(|user| user.variables.clone()).chain(directory) {
            environment.retain(|entry| env::split(entry).0 != env::split(&variable).0);
            environment.push(Cow::Owned(variable));
        }
        let executable = self.executable();
        let (paths, paused) = (executable.candidates(), Cell::new(None));
        let program = Invocation {
            env: &environment,
            pid_variables: &pid_variables,
            death_signal: Some(death_signal),
            probe_link: probe_link.as_ref(),
            ..self.program(&paths, &paused)
        };
        let mut result = program.prepare().spawn();
        if result == Err((SpawnStep::Exec, Errno::ENOEXEC))
            && let Some(script) = executable.as_plain_script()
        {
            let args = [&[c"/bin/sh".into(), script], &self.command[1..]].concat();
            result = Invocation { paths: &args[..1], args: &args, ..program }.prepare().spawn();
        }
        if let Some((sharing, paused)) = self.sharing.as_ref().zip(paused.take()) {
            sharing.attend(paused);
        }
        result.map_err(|failure| self.explain(failure))
    }

    fn program<'a>(
        &'a self,
        paths: &'a [CString],
        paused: &'a Cell<Option<PausedCalls>>,
    ) -> Invocation<'a> {
        Invocation {
            paths,
            args: &self.command,
            user: self.user.as_ref().and_then(|user| user.credentials.as_ref()),
            directory: self.directory.as_deref(),
            pause_calls: self.sharing.as_ref().map(|_| paused),
            ..Invocation::default()
        }
    }

    fn explain(&self, (step, errno): (SpawnStep, Errno)) -> Error {
        let executable = self.executable();
        match step {
            SpawnStep::Filter => cannot_filter(errno),
            SpawnStep::Exec => executable.explain(errno),
            SpawnStep::Fork if errno == Errno::EAGAIN => {
                Error::failed("cannot start a process: the limit on processes is reached")
            }
            SpawnStep::Fork => Error::os("cannot start a process", errno),
            SpawnStep::User => Error::os("cannot change to the --user", errno),
            SpawnStep::Directory => {
                let directory = text::show(executable.directory.unwrap_or(Path::new("")));
                Error::os(format!("cannot change to the directory {directory}"), errno)
            }
        }
    }
}

fn number(pid: Pid) -> Option<u64> {
    pid.as_raw().try_into().ok()
}
