//! One process of the service, as a survey found it.

use nix::unistd::Pid;

use crate::signal::SignalSet;

#[derive(Clone, Debug)]
pub struct Member {
    pub pid: Pid,
    /// In clock ticks since boot, if `/proc` showed it. With the pid, it identifies the process.
    pub start: Option<u64>,
    /// Escaped for display.
    pub name: String,
    pub role: Role,
    /// The main process or wrapper that it descends from. `stop` can have several.
    pub family: Pid,
    /// `None` if it could not be read.
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    pub suspended: bool,
    pub is_shell: bool,
    /// It was there before the stop signal, so it is no part of anyone's clean-up.
    pub is_elder: bool,
    pub ignores: SignalSet,
    pub catches: SignalSet,
    /// Its stdin, if that is a pipe made inside the service.
    pub reads: Option<PipeId>,
    /// Its stdout and stderr. Filled in only while some member `reads`.
    pub writes: Vec<PipeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Main,
    Descendant,
    /// Another lameduck, which stops its own family.
    Wrapper,
}

/// What `/proc/PID/fd` calls an open file: "pipe:[1234]", or the path of a FIFO.
pub type PipeId = std::path::PathBuf;

impl Member {
    /// A process of which nothing more is known yet.
    pub fn new(pid: Pid, role: Role, family: Pid) -> Self {
        Self {
            pid,
            start: None,
            name: "process".into(),
            role,
            family,
            parent: None,
            group: None,
            suspended: false,
            is_shell: false,
            is_elder: true,
            ignores: SignalSet::EMPTY,
            catches: SignalSet::EMPTY,
            reads: None,
            writes: Vec::new(),
        }
    }
}
