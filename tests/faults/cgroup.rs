//! A v1 control group of the test's own, below the one that the test runs in.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use nix::sys::signal::{Signal, kill};

use crate::support::wait::PATIENCE;
use crate::support::{Pid, files, ms};

pub struct Cgroup(PathBuf);

impl Cgroup {
    pub fn new(controller: &str) -> Self {
        let memberships = files::read("/proc/self/cgroup");
        let own = memberships
            .lines()
            .find_map(|line| Some(line.split_once(&format!(":{controller}:"))?.1))
            .unwrap_or_else(|| panic!("this test needs the v1 cgroup controller {controller}"));
        let name = format!("lameduck-test-{:016x}", fastrand::u64(..));
        let path = PathBuf::from(format!("/sys/fs/cgroup/{controller}{own}")).join(name);
        fs::create_dir(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        Self(path)
    }

    pub fn set(&self, file: &str, value: &str) {
        files::write(self.0.join(file), value);
    }

    pub fn get(&self, file: &str) -> String {
        files::read(self.0.join(file)).trim().to_owned()
    }

    pub fn add(&self, pid: Pid) {
        self.set("cgroup.procs", &pid.to_string());
    }

    /// The start of a shell line that runs the rest of it in this group.
    pub fn launcher(&self) -> String {
        let members = self.0.join("cgroup.procs");
        format!(r#"sh -c 'echo $$ > {members:?} && exec "$@"' sh"#)
    }
}

impl Drop for Cgroup {
    /// The group would outlive the sandbox, and so would a frozen process.
    fn drop(&mut self) {
        // Only a freezer has this file.
        let _ = fs::write(self.0.join("freezer.state"), "THAWED");
        let start = Instant::now();
        while let Err(error) = fs::remove_dir(&self.0) {
            assert!(start.elapsed() < PATIENCE, "{:?}: {error}", self.0);
            let members = self.get("cgroup.procs");
            for pid in members.lines().filter_map(|line| line.parse().ok()) {
                // It may have exited since.
                let _ = kill(nix::unistd::Pid::from_raw(pid), Signal::SIGKILL);
            }
            std::thread::sleep(ms(2));
        }
    }
}
