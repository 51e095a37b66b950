//! What a HotSpot JVM's threads are doing, from its own dumps. `service::attach` fetches those.

mod activity;
mod dump;
mod holders;
pub(crate) mod pacing;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use activity::Doing;
use dump::{Stack, ThreadDump};
use nix::unistd::Pid;

use super::threads::is_jvm_housekeeping;
use crate::core::{Member, Named, Thread, Time};
use crate::error::describe;
use crate::text;

/// How many characters of a name or a frame are kept.
const LONGEST: usize = 200;

/// Puts a question to a process. `None` if it is no HotSpot JVM.
pub(crate) type AskJvm = fn(&Member, &Question) -> Option<io::Result<JvmAnswer>>;

/// What each JVM last answered for a progress line. That can spare it a question of the drain.
pub(crate) type SpareAnswers = Arc<Mutex<Vec<(Pid, JvmAnswer)>>>;

pub(crate) struct Question<'a> {
    pub patience: Duration,
    /// Whether to ask for the virtual threads too, which costs several times as much.
    pub wants_virtual: &'a dyn Fn(&PlatformThreads) -> bool,
}

pub(crate) struct JvmAnswer {
    pub threads: Vec<JavaThread>,
    /// The kernel's numbers for the threads that virtual ones run on.
    pub carriers: Vec<i32>,
    /// Why the virtual threads that it seems to have are missing.
    pub gap: Option<io::Error>,
    /// Virtual threads ran during a slow answer, which may lack those.
    pub is_blurred: bool,
    /// How long the answer took, and the part of that for which the JVM may have stood still.
    pub cost: Duration,
    pub pause: Duration,
    pub ended_at: Time,
}

/// A thread of the application.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JavaThread {
    /// Escaped for display.
    pub name: String,
    /// The innermost frame of the application, escaped too.
    pub frame: Option<String>,
    /// The kernel's number for a platform thread, in the JVM's PID namespace.
    pub native_id: Option<i32>,
    /// A pool's worker, or a virtual thread.
    pub is_worker: bool,
    pub is_busy: bool,
    pub is_deadlocked: bool,
    /// Its rank among the threads that keep the JVM from exiting, if it is one.
    pub holds_up: Option<usize>,
}

impl JavaThread {
    pub(crate) fn shown(&self, jvm: &Member) -> Thread {
        Thread {
            pid: jvm.pid.as_raw(),
            name: self.name.clone(),
            busy: Some(self.is_busy),
            frame: self.frame.clone(),
            deadlocked: self.is_deadlocked,
        }
    }
}

/// The warning for a JVM that could not be asked.
pub(crate) fn unknown(jvm: &Member, error: &io::Error) -> String {
    format!(
        "cannot ask {} for its threads ({}), so a job that waits on a future or runs on a virtual \
         thread is unknown",
        Named::from(jvm).label(),
        describe(error)
    )
}

/// The answer to `threaddump`, which has no virtual threads.
pub struct PlatformThreads<'a>(ThreadDump<'a>);

impl<'a> PlatformThreads<'a> {
    /// `None` unless the text is a whole dump.
    pub fn parse(text: &'a str) -> Option<Self> {
        ThreadDump::parse(text).map(Self)
    }

    pub fn may_lack_virtual_threads(&self) -> bool {
        self.0.knows_virtual_threads
    }

    /// Whether a thread that serves virtual threads is there. On JDK 21 all of those can time out
    /// while a virtual thread is parked.
    pub fn hints_at_virtual_threads(&self) -> bool {
        let serves = |name: &str| {
            ["ForkJoinPool-", "VirtualThread-", "Read-Poller"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        self.0.knows_virtual_threads && self.0.stacks.iter().any(|stack| serves(stack.name))
    }

    /// The kernel's numbers for the threads that virtual ones run on.
    pub fn carriers(&self) -> Vec<i32> {
        let carriers = self
            .0
            .stacks
            .iter()
            .filter(|stack| stack.is_carrier || stack.name.starts_with("ForkJoinPool-"));
        carriers.filter_map(|stack| stack.native_id).collect()
    }

    /// The application's threads, with the virtual ones from the text of `Thread.dump_to_file`.
    pub fn threads(&self, all_threads: &'a str) -> Vec<JavaThread> {
        let virtual_threads = dump::virtual_threads(all_threads);
        let stacks: Vec<_> = self.0.stacks.iter().chain(&virtual_threads).collect();
        let doing = activity::of_each(&stacks);
        let holders = holders::find(&stacks, &doing);
        let mut threads: Vec<_> =
            stacks.into_iter().zip(doing).map(|(stack, doing)| summarise(stack, doing)).collect();
        for (rank, at) in holders.into_iter().enumerate() {
            threads[at].iter_mut().for_each(|thread| thread.holds_up = Some(rank));
        }
        threads.into_iter().flatten().collect()
    }
}

/// `None` for one of the JVM's own threads.
fn summarise(stack: &Stack, doing: Doing) -> Option<JavaThread> {
    let Doing { is_worker, is_busy, frame, .. } = doing;
    let is_housekeeping = frame.is_none() && is_jvm_housekeeping(stack.name.as_bytes());
    if stack.is_carrier || is_housekeeping {
        return None;
    }
    let shown =
        |text: &str| text::escape(text.chars().take(LONGEST).collect::<String>().as_bytes());
    Some(JavaThread {
        name: if stack.name.is_empty() { format!("#{}", stack.id) } else { shown(stack.name) },
        frame: frame.map(shown),
        native_id: stack.native_id,
        is_worker,
        is_busy,
        is_deadlocked: stack.is_deadlocked,
        holds_up: None,
    })
}
