//! What a process costs, as the kernel counts it.

use std::fs;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::process::Child;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::time::ClockId;
use nix::unistd::Pid;

pub fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

/// In kB.
pub fn private_memory(pid: Pid) -> Result<f64> {
    Ok(status_field(pid, "RssAnon:")?.parse()?)
}

/// In kB, the pages of the binary included. A process that has exited has none to show.
pub fn peak_memory(pid: Pid) -> Result<f64> {
    Ok(status_field(pid, "VmHWM:")?.parse()?)
}

/// The seconds that all threads have run, without children. It can be read until the reaping.
pub fn cpu_time(pid: Pid) -> Result<f64> {
    Ok(Duration::from(ClockId::pid_cpu_clock_id(pid)?.now()?).as_secs_f64())
}

/// How often any thread of the process has left a CPU.
pub fn context_switches(pid: Pid) -> Result<f64> {
    let mut total = 0.0;
    for task in fs::read_dir(format!("/proc/{pid}/task"))? {
        let thread = Pid::from_raw(task?.file_name().to_string_lossy().parse()?);
        for field in ["voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"] {
            total += status_field(thread, field)?.parse::<f64>()?;
        }
    }
    Ok(total)
}

pub fn wait_until_asleep(pid: Pid) -> Result<()> {
    loop {
        match status_field(pid, "State:")?.as_str() {
            "S" => return Ok(()),
            "Z" => bail!("process {pid} exited too soon"),
            _ => std::thread::sleep(Duration::from_micros(200)),
        }
    }
}

/// Tells when a process is gone, whoever its parent is.
pub struct ExitWatch(OwnedFd);

impl ExitWatch {
    pub fn new(pid: Pid) -> Result<Self> {
        // SAFETY: the call takes no pointers.
        let fd = Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_open, pid.as_raw(), 0) })?;
        // SAFETY: the descriptor is new and has no other owner.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(fd.try_into()?) }))
    }

    /// Whether the last thread exited within the time.
    pub fn gone_within(&self, time: Duration) -> Result<bool> {
        let watched = PollFd::new(self.0.as_fd(), PollFlags::POLLIN);
        Ok(poll(&mut [watched], PollTimeout::try_from(time)?)? > 0)
    }
}

fn status_field(pid: Pid, name: &str) -> Result<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    let value = value.with_context(|| format!("process {pid} has no {name}"))?;
    Ok(value.to_owned())
}
