//! Whether the OOM killer is to blame for a death. A wait status shows only SIGKILL, and the kernel
//! only counts its kills. So a kill that no process of ours dies of is written off when it happens.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags};
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::unistd::Pid;

use super::procfs;
use crate::core::Time;
use crate::signal::Signal;
use crate::sys::clock::now;
use crate::sys::process::Status;

/// Time for the victim to begin its exit, and for a start script to pass its fate on.
const WRITE_OFF: Duration = Duration::from_millis(100);

pub struct Oom {
    /// The file that has the count, and the count that has been written off.
    count: Option<(String, u64)>,
    /// It wakes the loop at each kill, where the cgroup allows that.
    alarm: Option<(File, PollFlags)>,
    write_off_at: Option<Time>,
}

impl Oom {
    /// Counts in our memory cgroup if that can be read, else on the whole machine.
    pub fn in_our_group() -> Self {
        let groups = procfs::read_now("/proc/self/cgroup").unwrap_or_default();
        let path_in = |controller: &str| {
            let mut rows =
                groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
            rows.find_map(|(names, path)| {
                names.split(',').any(|name| name == controller).then_some(path)
            })
        };
        let (root, path, file) = match path_in("memory") {
            Some(path) => ("/sys/fs/cgroup/memory", path, "memory.oom_control"),
            None => ("/sys/fs/cgroup", path_in("").unwrap_or_default(), "memory.events"),
        };
        // A container may have its own group mounted as the root, under the host's name for it.
        let mut places = [path, ""].into_iter().map(|path| format!("{root}{path}/{file}"));
        match places.find_map(|path| Some((count_in(&path)?, path))) {
            Some((count, path)) => {
                Self { alarm: alarm(&path), count: Some((path, count)), write_off_at: None }
            }
            None => Self::on_machine(),
        }
    }

    pub fn on_machine() -> Self {
        let count = count_in("/proc/vmstat").map(|count| ("/proc/vmstat".into(), count));
        Self { count, alarm: None, write_off_at: None }
    }

    pub fn alarm(&self) -> Option<PollFd<'_>> {
        let armed = self.alarm.as_ref().filter(|_| self.write_off_at.is_none());
        armed.map(|(file, flags)| PollFd::new(file.as_fd(), *flags))
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.write_off_at
    }

    /// Call this after each sleep, with the service's processes.
    pub fn advance(&mut self, readable: &[RawFd], mut pids: impl Iterator<Item = Pid>) {
        if let Some((file, _)) =
            self.alarm.as_mut().filter(|(file, _)| readable.contains(&file.as_raw_fd()))
        {
            let _ = file.read_at(&mut [0; 8], 0).or_else(|_| file.read(&mut [0; 8]));
            self.write_off_at = Some(now() + WRITE_OFF);
        }
        // A large victim takes seconds to exit, and loses its executable first.
        let is_exiting = |pid| {
            fs::read_link(format!("/proc/{pid}/exe")).is_err_and(|error| procfs::is_gone(&error))
        };
        if self.write_off_at.take_if(|at| *at <= now()).is_some() {
            match (pids.any(is_exiting), &mut self.count) {
                (true, _) => self.write_off_at = Some(now() + WRITE_OFF),
                (false, Some((path, count))) => *count = count_in(path).unwrap_or(*count),
                (false, None) => {}
            }
        }
    }

    /// `None` if the kernel does not count, as before Linux 4.13.
    pub fn is_to_blame(&self, status: Option<Status>) -> Option<bool> {
        let (path, written_off) = self.count.as_ref()?;
        // With no alarm, an exit code says too little about a kill that may be long past.
        let may_be = status == Some(Status::Killed(Signal::KILL))
            || (status == Some(Status::Exited(137)) && self.alarm.is_some());
        Some(may_be && count_in(path) > Some(*written_off))
    }
}

/// Version 2 of cgroups flags its file when it changes. Version 1 wants an eventfd.
fn alarm(path: &str) -> Option<(File, PollFlags)> {
    let mut counter = File::open(path).ok()?;
    let Some(group) = path.strip_suffix("memory.oom_control") else {
        counter.read_exact(&mut [0]).ok()?;
        return Some((counter, PollFlags::POLLPRI));
    };
    let event =
        OwnedFd::from(EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK).ok()?);
    let order = format!("{} {}", event.as_raw_fd(), counter.as_raw_fd());
    fs::write(format!("{group}cgroup.event_control"), order).ok()?;
    Some((event.into(), PollFlags::POLLIN))
}

fn count_in(path: &str) -> Option<u64> {
    let content = procfs::read_now(path).ok()?;
    content.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}
