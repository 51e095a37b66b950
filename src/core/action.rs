//! What the core wants done.

use std::time::Duration;

use nix::unistd::Pid;

use super::journal::{Ask, Entry, Stage};
use super::member::Member;
use super::plan::Drain;
use super::request::{Platform, Request};
use super::sample::{Named, Sample};
use super::timing::{AtZero, Time};
use super::verdict::Verdict;
use crate::signal::Signal;
use crate::sys::kill::Note;

#[derive(Debug)]
pub enum Action {
    RunHook(HookId),
    CancelHook,
    /// Look at the main process in ways that cannot block, and answer at once.
    Glance,
    /// List the service, with what each of these scripts started between that time and its exit.
    Survey {
        exited_scripts: Vec<(Member, Time)>,
    },
    FindPorts(Vec<u16>),
    ReadDrain(Drain),
    /// From the next reading on, make the busy keep-alive clients of a replaced service wait.
    HoldAnswers,
    /// With how long to wait for a JVM's own account of its threads, if it is to be asked.
    Sample(Option<Duration>),
    FindDumpTargets(Vec<Pid>),

    Signal(Pid, Signal),
    Watch(Watch),
    /// Send the signal of each watch that has not begun.
    StopWatching,
    /// Write to a wrapper's journal.
    Ask(Pid, Box<Ask>),
    /// The same for a wrapper deeper in the service, if it is holding its own stop signal back.
    Hurry(Pid, Box<Ask>),
    /// For a wrapper that has no journal.
    Note(Pid, Signal, Note),
    /// Kill these, or suspend them for the sweep that follows, with no look at `/proc`.
    KillAtOnce(Vec<Pid>),
    /// Kill these and all their descendants.
    Sweep(Vec<Pid>),
    /// The sweep is stuck: kill these, though their children may be lost.
    KillKnown(Vec<Pid>),

    Announce(Announcement),
    Progress(Progress),
    /// For the line that `stop` redraws.
    Redraw(Progress),
    Say(Notice),
    /// Write to our own journal.
    Publish(Entry),
    Ready,
    /// The service is ready and the post-start hooks have run.
    Started,
    NotReady,
    /// The topmost processes are now these.
    Follow(Vec<Member>),
    /// `is_news` is false if nothing needs saying, or an inner wrapper has said it.
    Conclude {
        verdict: Box<Verdict>,
        is_news: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookId {
    Ready,
    PostStart(usize),
    /// By fingerprint.
    PreStop(u64),
    PostStop(u64),
}

/// Signal `target`, and see what `parent` then does to the processes below it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watch {
    /// The parent itself, or the child that its trap waits for.
    pub target: Pid,
    pub signal: Signal,
    pub parent: Pid,
    /// The processes that would live through a signal, the oldest first.
    pub children: Vec<Pid>,
}

/// The first line of a shutdown.
#[derive(Debug)]
pub struct Announcement {
    pub request: Request,
    pub targets: Vec<Named>,
    /// A well-known server, and the signal that it gets instead.
    pub server: Option<(Named, Signal)>,
    pub deadline: Option<(Duration, AtZero)>,
    /// The targets have wrappers, whose deadlines apply.
    pub is_delegated: bool,
}

#[derive(Debug)]
pub struct Progress {
    pub stage: Stage,
    pub elapsed: Duration,
    pub left: Option<Duration>,
    pub sample: Sample,
}

#[derive(Debug, PartialEq)]
pub enum Notice {
    /// Another Ctrl+C kills.
    OfferKill,
    /// The reserve began during this hook.
    HookCut(u64),
    DelayCut,
    /// With what the drain still waited for.
    DrainCut(Option<String>),
    /// With the files that the dumps go to.
    Dump(Signal, Vec<String>),
    /// The platform's default is nearly up, and this still runs.
    PlatformMayKill(Platform, Sample),
    /// A followed process died of this signal, and others run on.
    Crash(Named, Signal),
    WrapperDied,
    /// From a reading of the drain.
    DrainWarning(String),
    /// What a wrapper said. True for a warning.
    Heard(String, bool),
    PostStopInterrupted,
}
