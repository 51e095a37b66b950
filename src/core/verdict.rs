//! How the service ended. One function decides it, for a wrapper and for `stop`.

use std::time::Duration;

use nix::errno::Errno;
use serde::{Deserialize, Serialize};

use super::member::Member;
use super::request::Cause;
use super::sample::{Named, Sample};
use crate::signal::Signal;
use crate::text;

/// What a wrapper exits with when it has failed itself.
const OWN_FAILURE: u8 = 125;
/// The exit codes of a service that has stopped on request.
pub const OBEDIENT: [u8; 2] = [0, 143];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub ending: Ending,
    /// From the request. `None` if there was none.
    pub elapsed: Option<Duration>,
    /// What the wrapper exits with, before `--remap-exit`. Of a foreign process, only a crash's.
    pub exit_code: Option<u8>,
    /// The signal that the service died of, unless it is one that asks to stop.
    pub signal: Option<Signal>,
    pub killer: Option<KilledBy>,
    /// Why it failed, why it was killed early, or who crashed.
    pub reason: Option<String>,
    /// What was still running at the end of the grace.
    pub remaining: Option<Sample>,
    pub unsignalled: Vec<Named>,
    pub unkillable: Vec<Named>,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// It was asked, and then ended by itself.
    Graceful,
    /// It ended without having been asked.
    Exited,
    /// During a shutdown, it was killed or crashed.
    Killed,
    /// Something is still running, or may be.
    #[default]
    Failed,
}

/// Who sent SIGKILL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KilledBy {
    Lameduck,
    Oom,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KillReason {
    Deadline,
    CtrlC,
    /// A caller with no journal had a shorter grace.
    Ordered,
}

/// Why the service still runs at the end of a shutdown.
#[derive(Clone, Debug)]
pub enum Failure {
    /// A hook that had to pass did not. Nothing was signalled.
    Refused,
    /// The deadline passed, and the plan forbids killing.
    Overdue(Vec<Named>),
    Unkillable(Vec<Member>),
    /// A foreign process obeyed its signal before `/proc` had shown its children.
    Unlisted,
}

/// Our own SIGKILL, and who was there when it went out.
#[derive(Clone, Debug)]
pub struct Kill {
    pub reason: KillReason,
    pub victims: Vec<Named>,
    pub unsignalled: Vec<Named>,
}

/// A death by a signal that nobody meant as a request to stop.
#[derive(Clone, Debug)]
pub struct Crash {
    /// Set if it was not the main process, but one that stands in for it.
    pub stand_in: Option<Named>,
    pub signal: Signal,
    pub oom: Option<bool>,
}

/// All that the verdict follows from.
#[derive(Debug, Default)]
pub struct Evidence {
    /// Why a shutdown began, and how long it took.
    pub shutdown: Option<(Cause, Duration)>,
    /// The stop signal had gone out before the main process ended.
    pub was_asked: bool,
    /// A pre-stop hook has run, which may have been the request.
    pub has_run_hook: bool,
    pub failure: Option<Failure>,
    pub kill: Option<Kill>,
    pub crash: Option<Crash>,
    /// A `--dump-signal` that was sent, and may have ended the service.
    pub dump: Option<Signal>,
    /// Known to a wrapper only.
    pub exit_code: Option<u8>,
    pub sample: Option<Sample>,
    /// The worst verdict of the wrappers that the shutdown was handed to.
    pub wrappers: Option<Verdict>,
}

impl Ending {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Graceful => "graceful",
            Self::Killed => "killed",
            Self::Exited => "exited",
            Self::Failed => "failed",
        }
    }
}

impl Verdict {
    /// A service that just runs and exits causes no report.
    pub fn is_worth_telling(&self) -> bool {
        self.elapsed.is_some() || self.signal.is_some()
    }

    /// Whether work may have been lost.
    pub fn is_bad_news(&self) -> bool {
        self.signal.is_some() || self.ending >= Ending::Killed
    }

    /// A wrapper's verdict, for its caller. The wrapper is asked only after the caller's own hooks,
    /// so it knows of no request if the service ended during those.
    fn given_hook(self, has_run_hook: bool) -> Self {
        let ending = match (self.signal, self.exit_code) {
            _ if !has_run_hook || self.ending != Ending::Exited => self.ending,
            (Some(_), _) => Ending::Killed,
            (None, Some(code)) if OBEDIENT.contains(&code) => Ending::Graceful,
            (None, _) => Ending::Exited,
        };
        Self { ending, ..self }
    }
}

pub fn decide(evidence: Evidence) -> Verdict {
    let Evidence { shutdown, was_asked, failure, kill, crash, dump, exit_code, sample, .. } =
        evidence;
    let (cause, elapsed) = shutdown.unzip();
    // A grace too short for a sample leaves only the names of the processes.
    let remaining = |processes| sample.clone().or(Some(Sample { processes, ..Sample::default() }));
    let mut verdict = Verdict { ending: Ending::Failed, elapsed, ..Verdict::default() };
    if let Some(failure) = failure {
        verdict.reason = Some(failure.reason());
        match failure {
            Failure::Refused | Failure::Unlisted => {}
            Failure::Overdue(processes) => verdict.remaining = remaining(processes),
            Failure::Unkillable(left) => {
                verdict.unkillable = left.iter().map(Named::from).collect()
            }
        }
        return verdict;
    }

    let is_requested = !matches!(cause, None | Some(Cause::Exit(_)));
    let bad_ending = if is_requested { Ending::Killed } else { Ending::Exited };
    verdict.ending = if is_requested && was_asked { Ending::Graceful } else { Ending::Exited };
    verdict.exit_code = exit_code;
    verdict.reason = (is_requested && !was_asked).then(|| "it ended before its stop signal".into());
    if let Some(kill) = kill {
        verdict.ending = bad_ending;
        (verdict.signal, verdict.killer) = (Some(Signal::KILL), Some(KilledBy::Lameduck));
        verdict.exit_code =
            exit_code.map(|code| if is_requested { Signal::KILL.exit_code() } else { code });
        verdict.reason = kill.reason.words().map(String::from);
        (verdict.remaining, verdict.unsignalled) = (remaining(kill.victims), kill.unsignalled);
    }
    // A crash came before any kill of ours, so it is the first thing that went wrong.
    match (crash, dump) {
        (Some(crash), _) if Some(crash.signal) != dump => {
            verdict.ending = bad_ending;
            (verdict.signal, verdict.killer) = (Some(crash.signal), crash.killer());
            verdict.exit_code = Some(crash.signal.exit_code());
            verdict.reason = crash.stand_in.map(|process| format!("that was {}", process.label()));
        }
        // An exit code that a request would give shows that it lived through the dump signal.
        (_, Some(signal))
            if verdict.killer.is_none()
                && exit_code.is_none_or(|code| !OBEDIENT.contains(&code)) =>
        {
            verdict.ending = bad_ending;
            verdict.reason =
                Some(format!("it ran out of time, and ended on the dump signal {signal}"));
            verdict.remaining = sample;
        }
        _ => {}
    }
    let wrappers = evidence.wrappers.map(|theirs| theirs.given_hook(evidence.has_run_hook));
    if let Some(theirs) = wrappers.filter(|theirs| theirs.ending >= verdict.ending) {
        verdict = Verdict { elapsed, exit_code: exit_code.or(theirs.exit_code), ..theirs };
    }
    if cause == Some(Cause::NotReady) {
        verdict.exit_code = Some(OWN_FAILURE);
    }
    verdict
}

impl Crash {
    fn killer(&self) -> Option<KilledBy> {
        let by_oom = self.oom.filter(|_| self.signal == Signal::KILL)?;
        Some(if by_oom { KilledBy::Oom } else { KilledBy::Other })
    }
}

impl KillReason {
    fn words(self) -> Option<&'static str> {
        match self {
            Self::Deadline => None,
            Self::CtrlC => Some("Ctrl+C was pressed again"),
            Self::Ordered => Some("`lameduck stop` gave a shorter grace"),
        }
    }
}

impl Failure {
    fn reason(&self) -> String {
        let why = |member: &Member| {
            let why = match member.obstacle {
                None => "frozen or in uninterruptible sleep",
                Some(Errno::EPERM) => "no permission",
                Some(errno) => errno.desc(),
            };
            format!("{}: {why}", Named::from(member).label())
        };
        match self {
            Self::Refused => {
                "a pre-stop hook did not pass, so the service was left untouched".into()
            }
            Self::Unlisted => {
                "it ended before its children could be listed, so they may still run".into()
            }
            Self::Overdue(_) => {
                "the deadline has passed, and --no-kill leaves the service running".into()
            }
            Self::Unkillable(left) if left.is_empty() => {
                "SIGKILL could not kill a process that cannot be seen".into()
            }
            Self::Unkillable(left) => {
                format!("SIGKILL could not kill {}", text::brief(left.iter().map(why), 3))
            }
        }
    }
}
