//! Small signs of what a process has just done.

use nix::errno::Errno;
use nix::unistd::Pid;

use super::proc_status::ProcStatus;
use super::process::Process;
use super::{procfs, program};
use crate::signal::{Signal, SignalSet};
use crate::sys::kill;

/// Signals that say nothing about a stop.
const NOISE: SignalSet = SignalSet::of(&[Signal::CHLD, Signal::CONT, Signal::STOP, Signal::ALRM]);

const MOST_THREADS: i64 = 64;

#[derive(Clone, Copy)]
pub struct Pulse {
    pub is_suspended: bool,
    pub has_pending: bool,
    /// See `Member::naps`.
    pub naps: Option<u64>,
}

/// What a shell's trap would change, unless it only sets a variable or sends a signal.
#[derive(Default)]
pub struct Activity {
    pub naps: Option<u64>,
    /// The newest last.
    pub children: Vec<Pid>,
    /// It rises with each child that is reaped.
    children_faults: u64,
    writes: Option<u64>,
}

impl Activity {
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.children, self.children_faults, self.writes)
            == (&other.children, other.children_faults, other.writes)
    }
}

/// `None` once the process is gone.
pub fn pulse(process: &Process) -> Option<Pulse> {
    let stat = procfs::stat(process.pid()).ok().filter(|stat| process.is_shown_by(stat))?;
    let status = procfs::status(process.pid()).ok()?;
    let pulse = pulse_of(stat.state, &status);
    // If the first thread has ended or blocks the signal, any other may take it.
    let is_deaf = stat.state == 'Z' || status.blocked.is_some_and(|set| set.contains(Signal::TERM));
    if !is_deaf || pulse.has_pending || stat.num_threads > MOST_THREADS {
        return Some(pulse);
    }
    let naps_of =
        |thread| match (procfs::stat(thread).ok()?.state, procfs::status(thread).ok()?.switches) {
            ('S' | 'Z', naps) => naps,
            _ => None,
        };
    Some(Pulse { naps: procfs::thread_ids(process.pid()).ok()?.map(naps_of).sum(), ..pulse })
}

/// Read the `state` first: a process that sleeps has been through every signal sent before.
pub fn pulse_of(state: char, status: &ProcStatus) -> Pulse {
    let has_pending = status.pending.is_some_and(|pending| !NOISE.includes(pending));
    // A signal goes to the first thread, unless that blocks it.
    let would_wake = status.blocked.is_some_and(|blocked| !blocked.contains(Signal::TERM));
    let naps = status.switches.filter(|_| state == 'S' && would_wake && !has_pending);
    Pulse { is_suspended: state == 'T', has_pending, naps }
}

pub fn of(process: &Process) -> Activity {
    let pid = process.pid();
    let naps = || pulse(process).and_then(|pulse| pulse.naps);
    let earlier = naps();
    Activity {
        children: procfs::children(pid, pid).unwrap_or_default(),
        children_faults: procfs::stat(pid).map_or(0, |stat| stat.cminflt),
        writes: counter(pid, "io", "syscw"),
        // It counts as asleep only if it has slept through all these readings.
        naps: naps().filter(|naps| Some(*naps) == earlier),
    }
}

/// Whether a process has gone, or is about to die of a signal. That stays pending until the process
/// is reaped, which can take a while on a busy machine.
pub fn is_dying(pid: Pid) -> bool {
    // One that cannot be read may well be alive, as under `hidepid`.
    let Ok(status) = procfs::status(pid) else { return kill::probe(pid) == Err(Errno::ESRCH) };
    let harmless =
        [status.blocked, status.caught].into_iter().flatten().fold(NOISE, SignalSet::union);
    status.pending.is_some_and(|pending| !harmless.includes(pending))
}

/// Whether a shell waits for its `newest` child as a foreground command, and so runs no trap. It
/// does not in `read -t`, or in `wait`. Where the kernel does not say, it is taken to.
pub fn waits_in_foreground(shell: &Process, newest: Pid) -> bool {
    let place = sleeps_in(shell.pid());
    let reads = ["select", "poll", "nanosleep", "woken"].iter().any(|other| place.contains(other));
    // Of the shells, these sleep so only in `wait`.
    let is_almquist =
        || ["sh", "dash", "ash", "busybox"].contains(&&*program::command_name(shell.pid()));
    if reads || (place.contains("sigsuspend") && is_almquist()) {
        return false;
    }
    // A script starts a background command with these ignored. A program that waits for a command,
    // as `time` does, ignores them too.
    let keys = SignalSet::of(&[Signal::INT, Signal::QUIT]);
    let ignored = procfs::status(newest).ok().and_then(|status| status.ignored);
    let is_in_background = ignored.is_some_and(|ignored| ignored.includes(keys))
        && !shell.member.ignores.contains(Signal::INT)
        && procfs::children(newest, newest).is_ok_and(|children| children.is_empty());
    !is_in_background
}

/// The kernel function that a process sleeps in.
pub fn sleeps_in(pid: Pid) -> String {
    procfs::read(format!("/proc/{pid}/wchan")).unwrap_or_default()
}

/// The number on the line "`name`: N" of one of a process's files.
pub fn counter(pid: Pid, file: &str, name: &str) -> Option<u64> {
    let content = procfs::read_of(pid, file).ok()?;
    content.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.trim().parse().ok())
}
