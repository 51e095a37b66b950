//! What the core is told.

use std::time::Duration;

use nix::unistd::Pid;

use super::journal::{Ask, Entry};
use super::member::Tree;
use super::request::Request;
use super::sample::Sample;
use super::wrappers::Wrapper;
use crate::signal::Signal;
use crate::sys::process::Status;

/// A `cost` is the CPU time that a reading took, and a JVM's time to answer. A big service is read less often.
#[derive(Debug)]
pub enum Event {
    Asked(Request),
    /// A caller has written to our journal.
    Joined(Box<Ask>),
    /// A caller with no journal says that its grace is over.
    KillNow,
    /// `stop` itself got this signal.
    Interrupted(Signal),
    HookEnded {
        passed: bool,
    },

    /// The answers to `Action::Glance`. A plain main process is no shell, and the whole service.
    Glanced {
        name: String,
        is_plain: bool,
    },
    MainIsWrapper(Box<Wrapper>),
    /// The first half of a survey: who is there.
    Listed(Tree),
    /// The second half: all that the routing rules ask.
    Surveyed {
        tree: Tree,
        cost: Duration,
    },
    /// SIGKILL has been round the service, and found these.
    Swept {
        tree: Tree,
        cost: Duration,
    },
    /// The other threads have used CPU time, so what they are on is slow rather than stuck.
    Headway,
    Watched(Reaction),
    PortsFound,
    DrainRead(Reading),
    Sampled {
        sample: Sample,
        cost: Duration,
    },
    DumpTargets(Vec<DumpTarget>),

    Ended(Death),
    /// A wrapper has reaped its last child.
    NoChildren,
    /// From the journal of the wrapper with this pid.
    Heard(Pid, Entry),
}

#[derive(Clone, Copy, Debug)]
pub struct Death {
    pub pid: Pid,
    /// Before Linux 6.15, only a parent can be sure to learn it.
    pub status: Option<Status>,
    /// Whether the OOM killer struck at that moment, if the kernel counts its kills.
    pub oom: Option<bool>,
}

/// What came of an `Action::Watch`.
#[derive(Clone, Debug, Default)]
pub struct Reaction {
    /// The watched parent first, then each script that the signal was passed on to.
    pub answers: Vec<(Pid, Answer)>,
    /// The children that were seen to get a signal.
    pub passed: Vec<Pid>,
    /// The children that may have got one.
    pub woken: Vec<Pid>,
    /// The children that got none, with their `Member::naps` at the end.
    pub untouched: Vec<(Pid, Option<u64>)>,
}

/// What a parent did with the signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Exited,
    /// It is at work on it, or that could not be seen.
    Handling,
    /// It is a shell that runs no trap until this child has ended.
    Deferred(Pid),
}

/// One look at what a drain waits for.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// What cannot be observed is busy.
    pub is_busy: bool,
    /// One thing that is busy.
    pub holder: Option<String>,
    /// Those that have not been given yet.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct DumpTarget {
    pub pid: Pid,
    /// It is a JVM, which prints its stacks on QUIT and goes on.
    pub dumps_on_quit: bool,
    /// Where its stdout leads, if that is a file.
    pub output: Option<String>,
}
