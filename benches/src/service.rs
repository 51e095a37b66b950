//! A running `bin/service`, bare or behind a wrapper.

use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::unistd::Pid;

use crate::kernel;
use crate::tools::{Tools, command};

/// Dropping it closes the service's stdin, and waits for the exit that follows.
pub struct Service {
    /// The main process, as its own PID namespace numbers it.
    pub pid: Pid,
    /// The wrapper, or the service itself if it is bare. Its stderr is a pipe.
    pub child: Child,
    pub port: u16,
    clients: Option<Box<Service>>,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub threads: usize,
    pub processes: usize,
    pub connections: usize,
}

impl Size {
    pub const SMALLEST: Self = Self { threads: 1, processes: 1, connections: 0 };

    pub fn threads(threads: usize) -> Self {
        Self { threads, ..Self::SMALLEST }
    }

    pub fn processes(processes: usize) -> Self {
        Self { processes, ..Self::SMALLEST }
    }

    pub fn connections(connections: usize) -> Self {
        Self { connections, ..Self::SMALLEST }
    }
}

impl Service {
    /// Returns once the service is ready and its wrapper has gone to sleep.
    pub fn start(tools: &Tools, wrapper: &[String], mode: &str) -> Result<Self> {
        Self::spawn(tools, wrapper, mode)?.ready()
    }

    /// Starts a service of that size, which ignores TERM.
    pub fn loaded(tools: &Tools, wrapper: &[String], size: Size) -> Result<Self> {
        let Size { threads, processes, connections } = size;
        let mode = format!("load {threads} {processes} {connections}");
        let mut service = Self::spawn(tools, wrapper, &mode)?;
        service.port = service.word()?.try_into()?;
        if connections > 0 {
            let mode = format!("clients {} {connections}", service.port);
            service.clients = Some(Box::new(Self::start(tools, &[], &mode)?));
        }
        service.ready()
    }

    pub fn wrapper(&self) -> Pid {
        kernel::pid_of(&self.child)
    }

    /// Asks for one round of whatever the service does.
    pub fn ask(&mut self) -> Result<()> {
        let stdin = self.child.stdin.as_mut().context("stdin is closed")?;
        Ok(stdin.write_all(b"\n")?)
    }

    pub fn word(&mut self) -> Result<u64> {
        let mut word = [0; 8];
        let stdout = self.child.stdout.as_mut().context("stdout is closed")?;
        stdout.read_exact(&mut word).context("the service ended")?;
        Ok(u64::from_ne_bytes(word))
    }

    pub fn time(&mut self) -> Result<Duration> {
        self.word().map(Duration::from_nanos)
    }

    fn spawn(tools: &Tools, wrapper: &[String], mode: &str) -> Result<Self> {
        let child = command(&[wrapper, &tools.own("service", mode)].concat())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        Ok(Self { pid: kernel::pid_of(&child), child, port: 0, clients: None })
    }

    fn ready(mut self) -> Result<Self> {
        self.pid = Pid::from_raw(self.word()?.try_into()?);
        kernel::wait_until_asleep(self.wrapper())?;
        Ok(self)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.clients = None;
        // `wait` closes stdin first. It fails only if a row has reaped the child already.
        let _ = self.child.wait();
    }
}
