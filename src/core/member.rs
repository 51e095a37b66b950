//! The processes of the service, as a survey found them.

use std::collections::BTreeMap;

use nix::errno::Errno;
use nix::unistd::Pid;

use super::timing::Time;
use crate::signal::{Signal, SignalSet};

pub type Tree = BTreeMap<Pid, Member>;

/// What `/proc/PID/fd` calls an open file: "pipe:[1234]", or the path of a FIFO.
pub type PipeId = std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Member {
    pub pid: Pid,
    /// In clock ticks since boot, if `/proc` showed it. With the pid, it identifies the process.
    pub start: Option<u64>,
    /// The end of the clock tick in which it started.
    pub born: Time,
    /// Escaped for display.
    pub name: String,
    pub program: Program,
    pub role: Role,
    /// The main process or wrapper that it descends from. `stop` can have several.
    pub family: Pid,
    /// `None` if it could not be read.
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    /// For a foreign script: whether its group had a process outside the service when first seen.
    pub shares_group: Option<bool>,
    /// The device number of its controlling terminal, or 0.
    pub terminal: i32,
    /// Where its stack begins, unless it shares that with its parent. Its subshells have the same.
    pub stack: Option<u64>,
    pub suspended: bool,
    /// Its exit wakes the loop.
    pub has_pidfd: bool,
    /// gVisor does not show what a process ignores or handles.
    pub has_masks: bool,
    pub ignores: SignalSet,
    /// The signals that it has a handler for, or blocks in order to wait for them.
    pub handles: SignalSet,
    /// How often it has gone to sleep, if it sleeps now. A signal would change that.
    pub naps: Option<u64>,
    /// Its stdin, if that is a pipe made inside the service, or else the FIFO that it has opened.
    pub reads: Option<PipeId>,
    /// It holds that pipe open for writing too, so its input never ends.
    pub feeds_itself: bool,
    /// Its stdout and stderr. Filled in only while some member `reads`.
    pub writes: Vec<PipeId>,
    /// For a reader: a number that changes while it works through its input. `None` while there is
    /// input that it has yet to read.
    pub work_done: Option<u64>,
    pub listens: bool,
    /// The members that have a connection to it.
    pub clients: Vec<Pid>,
    /// Why SIGKILL could not be sent to it.
    pub obstacle: Option<Errno>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Main,
    Descendant,
    /// Another lameduck, which stops its own family.
    Wrapper,
}

/// The kinds of program that the routing rules tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// A shell that runs a script or a `-c` line.
    Script,
    InteractiveShell,
    /// `su` or `runuser`, which answer a stop signal by killing their child 2 s later.
    UserSwitch,
    /// A program that runs a command and waits for it, such as `timeout`, `flock` or tini.
    Runner,
    /// `sleep`, and when it ends.
    Sleep(Time),
    /// `tail -f`.
    Follower,
    Other,
}

impl Member {
    /// A process of which nothing more is known yet.
    pub fn new(pid: Pid, role: Role, family: Pid) -> Self {
        Self {
            pid,
            start: None,
            born: Time::ZERO,
            name: "process".into(),
            program: Program::Other,
            role,
            family,
            parent: None,
            group: None,
            shares_group: None,
            terminal: 0,
            stack: None,
            suspended: false,
            has_pidfd: false,
            has_masks: true,
            ignores: SignalSet::EMPTY,
            handles: SignalSet::EMPTY,
            naps: None,
            reads: None,
            feeds_itself: false,
            writes: Vec::new(),
            work_done: Some(0),
            listens: false,
            clients: Vec::new(),
            obstacle: None,
        }
    }

    pub fn handles(&self, signal: Signal) -> bool {
        self.handles.contains(signal)
    }

    /// Whether it is only there to run other programs.
    pub fn is_launcher(&self) -> bool {
        matches!(self.program, Program::Script | Program::InteractiveShell | Program::UserSwitch)
    }

    /// Whether what it runs counts in its place. A runner may still pass the signal on.
    pub fn runs_others(&self) -> bool {
        self.is_launcher() || self.program == Program::Runner
    }

    /// Every wrapper takes this name. One that a script runs is told like any other program.
    pub fn is_lameduck(&self) -> bool {
        self.name == "lameduck"
    }

    /// Whether it may have work of its own to lose.
    pub fn is_worker(&self) -> bool {
        self.program == Program::Other && self.role != Role::Wrapper
    }
}
