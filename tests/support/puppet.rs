//! The test's handle on a running `puppet`. `roles/puppet.rs` lists the steps that one can take.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use super::roles::control_path;
use super::{Pid, await_that, journal, pause, procfs, signal};

pub struct Puppet {
    name: String,
    pid: Pid,
}

impl Puppet {
    /// Waits until the puppet of this name has taken the steps on its command line.
    #[track_caller]
    pub fn ready(name: &str) -> Self {
        let pid = journal::await_entry(&format!("{name} ready"));
        Self { name: name.to_owned(), pid: pid.parse().unwrap() }
    }

    /// Starts `puppet NAME STEP...` as a child of the test, and waits until it is ready.
    #[track_caller]
    pub fn start(name_and_steps: &str) -> Self {
        super::spawn(&format!("puppet {name_and_steps}"));
        Self::ready(name_and_steps.split(' ').next().unwrap())
    }

    /// Starts `puppet NAME STEP...` as a child of this one, and waits until it is ready.
    #[track_caller]
    pub fn child(&self, name_and_steps: &str) -> Self {
        self.tell(&format!("spawn=puppet {name_and_steps}"));
        Self::ready(name_and_steps.split(' ').next().unwrap())
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    /// Has it take one step, and waits until it has.
    #[track_caller]
    pub fn tell(&self, step: &str) {
        let done = format!("{} did", self.name);
        let before = journal::entries(&done).len();
        self.order(step);
        let what = format!("{} to do `{step}`", self.name);
        await_that(&what, || journal::entries(&done).len() > before);
    }

    /// Has it take one step, without waiting.
    #[track_caller]
    pub fn order(&self, step: &str) {
        let control = OpenOptions::new()
            .write(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(control_path(&self.name));
        let Ok(mut control) = control else {
            panic!("{} is no longer running", self.name);
        };
        control.write_all(format!("{step}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn exit(&self, code: i32) {
        // If it left while lameduck still watched it, a child that the test has woken with an order
        // would seem to have been passed the signal.
        if !self.signals().is_empty() {
            pause();
        }
        self.order(&format!("exit={code}"));
    }

    #[track_caller]
    pub fn signal(&self, name: &str) {
        signal::send(self.pid, name);
    }

    /// Waits until it has caught the signal, and returns the pid of the first sender.
    #[track_caller]
    pub fn await_signal(&self, name: &str) -> Pid {
        let sender = journal::await_entry(&format!("{} got {name} from", self.name));
        sender.parse().unwrap()
    }

    /// The signals that it has recorded, in order.
    pub fn signals(&self) -> Vec<String> {
        let entries = journal::entries(&format!("{} got", self.name));
        let name = |entry: &String| entry.split(' ').next().unwrap().to_owned();
        entries.iter().map(name).collect()
    }

    /// Asserts that it still runs, and that these are all the signals sent to it until now.
    #[track_caller]
    pub fn has_got(&self, names: &[&str]) {
        self.tell("nothing");
        assert_eq!(self.signals(), names, "the signals of {}", self.name);
    }

    /// As `has_got`, after a pause in which a wrong signal could arrive.
    #[track_caller]
    pub fn gets_only(&self, names: &[&str]) {
        pause();
        self.has_got(names);
    }

    pub fn is_alive(&self) -> bool {
        procfs::is_alive(self.pid)
    }

    #[track_caller]
    pub fn await_gone(&self) {
        procfs::await_gone(self.pid);
    }
}
