//! Runs one hook at a time, without ever blocking the loop.

use std::borrow::Cow;
use std::ffi::CString;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::{Hook, HookKind, net};
use crate::core::Time;
use crate::error::describe;
use crate::executable::Executable;
use crate::sys::clock::now;
use crate::sys::hook_reaper::{HookReaper, News};
use crate::sys::process::Status;
use crate::sys::signals::wake;
use crate::sys::spawn::{Environment, Invocation};
use crate::{duration, worker};

/// `Err` says why the hook failed.
pub type HookResult = Result<(), String>;

#[derive(Clone)]
pub struct HookSettings {
    pub timeout: Duration,
    /// Where lameduck was started.
    pub directory: Option<CString>,
    pub environment: fn() -> Environment,
}

pub struct Runner {
    settings: HookSettings,
    running: Option<(Running, Time)>,
    /// Reapers whose hook is over, and that may hold its orphans.
    retired: Vec<HookReaper>,
}

enum Running {
    Program(HookReaper),
    /// A thread cannot be ended, so a cancelled call is left to its own timeout.
    Call(Receiver<HookResult>),
    Failed(String),
}

impl Runner {
    pub fn new(settings: HookSettings) -> Self {
        Self { settings, running: None, retired: Vec::new() }
    }

    /// Starts `hook` with more `variables`, as NAME=value. A `silent` one's output is dropped.
    pub fn start(&mut self, hook: &Hook, variables: &[String], silent: bool) {
        self.cancel();
        log::debug!("running hook {}", hook.label());
        let timeout = self.settings.timeout;
        // The runner's own timeout is the one that counts.
        let patience = timeout + Duration::from_secs(1);
        let gate = hook.gate.clone();
        let started = match hook.action.clone() {
            HookKind::Program(args) => self.spawn(&args, variables, silent),
            HookKind::Http(request) => call(move || request.send(patience, gate.as_deref())),
            HookKind::Connect { host, port } => call(move || {
                net::connect(&host, port, patience, gate.as_deref())
                    .map(drop)
                    .map_err(|error| describe(&error))
            }),
        };
        self.running = Some(match started {
            Ok(running) => (running, now() + timeout),
            Err(error) => (Running::Failed(describe(&error)), now()),
        });
    }

    pub fn cancel(&mut self) {
        if let Some((Running::Program(reaper), _)) = self.running.take() {
            reaper.cancel();
            self.retired.push(reaper);
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.running.as_ref().map(|(_, deadline)| *deadline)
    }

    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let running = match &self.running {
            Some((Running::Program(reaper), _)) => Some(reaper),
            Some((Running::Call(_) | Running::Failed(_), _)) | None => None,
        };
        self.retired.iter().chain(running).map(AsFd::as_fd)
    }

    /// The running hook's outcome, once it has one. `readable` says which descriptors are.
    pub fn poll(&mut self, readable: &[RawFd]) -> Option<HookResult> {
        let news = |reaper: &mut HookReaper| {
            readable.contains(&reaper.as_fd().as_raw_fd()).then(|| reaper.read())
        };
        self.retired.retain_mut(|reaper| !matches!(news(reaper), Some(News::ReaperEnded)));
        let (running, deadline) = self.running.as_mut()?;
        let outcome = match running {
            Running::Program(reaper) => news(reaper).map(|news| match news {
                News::HookEnded(Ok(Status::Exited(0))) => Ok(()),
                News::HookEnded(Ok(status)) => Err(format!("exit {}", status.code())),
                News::HookEnded(Err(errno)) => Err(format!("cannot be run: {}", errno.desc())),
                News::ReaperEnded => Err("its reaper process was killed".into()),
            }),
            Running::Call(answer) => answer.try_recv().ok(),
            Running::Failed(cause) => Some(Err(format!("cannot be started: {cause}"))),
        };
        let timeout = self.settings.timeout;
        let late = || {
            (now() >= *deadline)
                .then(|| Err(format!("timed out after {}", duration::exact(timeout))))
        };
        let outcome = outcome.or_else(late)?;
        self.cancel();
        Some(outcome)
    }

    fn spawn(
        &self,
        args: &[CString],
        variables: &[String],
        silent: bool,
    ) -> std::io::Result<Running> {
        let mut env = (self.settings.environment)();
        for variable in variables {
            let name = variable.split_inclusive('=').next().unwrap_or_default();
            env.retain(|entry| !entry.to_bytes().starts_with(name.as_bytes()));
            env.push(Cow::Owned(CString::new(variable.as_str())?));
        }
        let program = Invocation {
            paths: &Executable { name: &args[0], directory: None }.candidates(),
            args,
            env: &env,
            new_session: true,
            directory: self.settings.directory.as_deref(),
            ..Invocation::default()
        };
        HookReaper::start(&program, silent).map(Running::Program)
    }
}

fn call(job: impl FnOnce() -> HookResult + Send + 'static) -> std::io::Result<Running> {
    let (answer, receiver) = mpsc::channel();
    worker::spawn(move || {
        if answer.send(job()).is_ok() {
            wake();
        }
    })?;
    Ok(Running::Call(receiver))
}
