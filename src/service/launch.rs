//! Starting the main process.

use std::borrow::Cow;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::errno::Errno;
use nix::unistd::Pid;

use super::user::User;
use crate::error::{Error, Result};
use crate::executable::Executable;
use crate::signal::Signal;
use crate::sys::env;
use crate::sys::kill::PidFd;
use crate::sys::sentinel::Summons;
use crate::sys::spawn::{Environment, PidVariable, Program, Step};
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
}

impl Launch {
    pub fn executable(&self) -> Executable<'_> {
        let directory =
            self.directory.as_ref().map(|it| Path::new(OsStr::from_bytes(it.as_bytes())));
        Executable { name: &self.command[0], directory }
    }

    /// `called_as` is the pid that our caller knows us by.
    pub fn spawn(
        &self,
        death_signal: Signal,
        called_as: Pid,
        summons: Option<Summons>,
    ) -> Result<Pid> {
        let mut environment = (self.environment)();
        let mut pid_variables = Vec::new();
        environment.retain(|entry| {
            let (name, value) = env::split(entry);
            let ours = PID_VARIABLES.iter().find(|it| it.name.as_bytes() == name);
            let ours = ours.filter(|it| {
                (it.value)(called_as).is_some_and(|id| value == id.to_string().as_bytes())
            });
            pid_variables.extend(ours.copied());
            ours.is_none()
        });
        let directory =
            self.directory.iter().flat_map(|it| CString::new([b"PWD=", it.as_bytes()].concat()));
        for variable in self.user.iter().flat_map(|user| user.variables.clone()).chain(directory) {
            environment.retain(|entry| env::split(entry).0 != env::split(&variable).0);
            environment.push(Cow::Owned(variable));
        }
        let executable = self.executable();
        let program = Program {
            paths: &executable.candidates(),
            args: &self.command,
            env: &environment,
            pid_variables: &pid_variables,
            new_session: false,
            user: self.user.as_ref().and_then(|user| user.credentials.as_ref()),
            directory: self.directory.as_deref(),
            death_signal: Some(death_signal),
            summons: summons.as_ref(),
        };
        let mut result = program.prepare().spawn();
        if result == Err((Step::Exec, Errno::ENOEXEC))
            && let Some(script) = executable.as_plain_script()
        {
            let args = [&[c"/bin/sh".into(), script], &self.command[1..]].concat();
            result = Program { paths: &args[..1], args: &args, ..program }.prepare().spawn();
        }
        result.map_err(|(step, errno)| match step {
            Step::Exec => executable.explain(errno),
            Step::Fork if errno == Errno::EAGAIN => {
                Error::failed("cannot start a process: the limit on processes is reached")
            }
            Step::Fork => Error::os("cannot start a process", errno),
            Step::User => Error::os("cannot change to the --user", errno),
            Step::Directory => {
                let directory = text::show(executable.directory.unwrap_or(Path::new("")));
                Error::os(format!("cannot change to the directory {directory}"), errno)
            }
        })
    }
}

fn number(pid: Pid) -> Option<u64> {
    pid.as_raw().try_into().ok()
}
