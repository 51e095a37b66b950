//! From what the user named to the processes that `stop` and `status` act on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use nix::unistd::Pid;

use super::journal::Link;
use super::pipeline::check_not_a_filter;
use super::port_owner;
use crate::core::{Named, Role};
use crate::error::{Error, Result};
use crate::inspect::process::{PidOwner, Process, check_room_to_search};
use crate::inspect::procfs;
use crate::inspect::program::is_shell;
use crate::inspect::tree::{ancestors, children_of};
use crate::pidfile::{Files, Generation, Liveness, Lookup, RecordFile};
use crate::sys::kill;
use crate::text;

/// Further targets go by start time until a survey finds descriptors for them.
const MOST_PINNED: usize = 64;

pub struct Target {
    /// A wrapper, or the main process of a service that has none.
    pub process: Process,
    /// What to call the service: its main process.
    pub head: Named,
}

/// How `stop` or `status` was told the service.
pub enum Selector {
    Pids(Vec<Pid>),
    PidFile(PathBuf),
    Port(u16),
}

#[derive(Default)]
pub struct Selection {
    pub targets: Vec<Target>,
    /// A sentence for each thing that was named and is not running.
    pub absent: Vec<String>,
    pub pid_file: Option<Files>,
}

impl Selection {
    pub fn new(selector: &Selector) -> Result<Self> {
        check_room_to_search()?;
        let mut found = Vec::new();
        let mut absent = Vec::new();
        let has_room = |held| held < MOST_PINNED && check_room_to_search().is_ok();
        let mut note = |process: Option<Process>, why: String| match process {
            Some(process) if found.is_empty() || has_room(found.len()) => found.push(process),
            Some(process) => found.push(process.unpinned()),
            None => absent.push(format!("not running: {why}")),
        };
        match selector {
            Selector::PidFile(path) => return Self::by_pid_file(path, false),
            Selector::Port(port) => {
                let owner = port_owner::find(*port)?;
                let main = owner.as_ref().and_then(wrapped_start_script).or(owner);
                note(main, format!("nothing listens on port {port}"))
            }
            Selector::Pids(pids) => {
                for pid in pids {
                    note(by_pid(*pid)?, format!("there is no process {pid}"));
                }
            }
        }
        Ok(Self { targets: resolve(found), absent, pid_file: None })
    }

    pub fn by_pid_file(path: &Path, about_to_replace: bool) -> Result<Self> {
        let Lookup { found, files } = Lookup::new(path, about_to_replace)?;
        let name = text::show(path);
        let why = match found {
            Liveness::Running(processes) => {
                let mut targets = resolve(processes);
                targets.sort_by_key(|target| files.generation(target.process.pid()));
                let pids: Vec<_> = targets.iter().map(|target| target.process.pid()).collect();
                for target in targets.iter().filter(|target| !target.is_wrapper()) {
                    check_not_a_filter(&target.process, &pids)?;
                }
                return Ok(Self { targets, pid_file: Some(files), ..Self::default() });
            }
            Liveness::Stale(why) => format!("the pid file {name} is stale, as {why}"),
            Liveness::Absent(None) => format!("there is no pid file {name}"),
            Liveness::Absent(Some(verdict)) => {
                format!("there is no pid file {name} (last run: {verdict})")
            }
        };
        let absent = vec![format!("not running: {why}")];
        Ok(Self { absent, pid_file: Some(files), ..Self::default() })
    }

    /// The targets of one generation. Without a pid file there is only the current one.
    pub fn of(&self, generation: Generation) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(move |target| {
            let found = self.pid_file.as_ref().map(|files| files.generation(target.process.pid()));
            found.unwrap_or(Generation::Current) == generation
        })
    }
}

impl Target {
    pub fn is_wrapper(&self) -> bool {
        self.process.member.role == Role::Wrapper
    }

    /// Only a wrapper shows that.
    pub fn is_stopping(&self) -> bool {
        self.is_wrapper() && Link::open(self.process.pid()).wrapper.stage.is_some()
    }

    /// A wrapper that is exiting shows no stage any more, but has no children either.
    pub fn is_serving(&self) -> bool {
        let has_service = || !self.is_wrapper() || main_of(&self.process).is_some();
        !self.is_stopping() && has_service() && self.process.confirm().is_ok()
    }

    /// Whether `start` has made it and it is not ready yet.
    pub fn is_starting(&self) -> bool {
        let record = self.is_wrapper().then(|| RecordFile::of_wrapper(self.process.pid())?.read());
        record.flatten().is_some_and(|record| record.wrapper != 0 && !record.ready)
    }
}

/// The process with a pid that the user gave, or `None` if it has exited.
fn by_pid(pid: Pid) -> Result<Option<Process>> {
    let refuse = |what| Err(Error::failed(format!("refusing pid {pid}: it is {what}")));
    match Process::identify(pid)
        .map_err(|error| Error::os(format!("cannot look at pid {pid}"), error))?
    {
        PidOwner::Process(process) => Ok(Some(*process)),
        PidOwner::Nothing => Ok(None),
        PidOwner::Thread => {
            let owner = procfs::status(pid).map_or(0, |status| status.tgid);
            refuse(format!("a thread of process {owner}"))
        }
        PidOwner::KernelThread => refuse("a kernel thread".into()),
    }
}

/// Picks what to act on for each process: its wrapper, if it is a wrapper's main process.
fn resolve(processes: Vec<Process>) -> Vec<Target> {
    let mut targets = BTreeMap::new();
    for process in processes {
        let process = behind_shield(&process).unwrap_or(process);
        let target = match process.member.role {
            Role::Wrapper => {
                let head = main_of(&process).unwrap_or_else(|| Named::from(&process.member));
                Target { process, head }
            }
            Role::Main | Role::Descendant => Target {
                head: Named::from(&process.member),
                process: wrapper_of(&process).unwrap_or(process),
            },
        };
        targets.insert(target.process.pid(), target);
    }
    // A target under a wrapper that is a target too is left to that wrapper.
    let wrappers: BTreeSet<_> =
        targets.iter().filter(|(_, target)| target.is_wrapper()).map(|(pid, _)| *pid).collect();
    if targets.len() > 1 && !wrappers.is_empty() {
        targets.retain(|pid, _| !ancestors(*pid).any(|ancestor| wrappers.contains(&ancestor)));
    }
    targets.into_values().collect()
}

/// Refuses what `stop` must not, or may not, signal.
pub fn check_stoppable(targets: &[Target]) -> Result<()> {
    let protected = protected();
    for Target { process, .. } in targets {
        let label = process.label();
        if process.pid().as_raw() == 1 {
            return Err(Error::failed(format!("refusing to stop {label}: it is PID 1")));
        }
        if protected.contains(&process.pid()) {
            return Err(Error::failed(format!(
                "refusing to stop {label}: it is this lameduck, or an ancestor of it"
            )));
        }
        if let Err(errno @ nix::errno::Errno::EPERM) = kill::probe(process.pid()) {
            return Err(Error::os(format!("no permission to stop {label}"), errno));
        }
    }
    Ok(())
}

/// PID 1, this process and its ancestors.
fn protected() -> BTreeSet<Pid> {
    let further = procfs::is_ours().then(|| ancestors(Pid::this())).into_iter().flatten();
    [Pid::from_raw(1), Pid::this(), Pid::parent()].into_iter().chain(further).collect()
}

/// A shield's newest child that is a wrapper. The others are what it keeps out of the service.
fn behind_shield(process: &Process) -> Option<Process> {
    let children = process.is_shield().then(|| children_of(process))?;
    let pinned = children.iter().filter_map(|child| Process::find(child.pid()));
    let wrappers = pinned.filter(|child| {
        child.member.role == Role::Wrapper && child.member.parent == Some(process.pid())
    });
    wrappers.max_by_key(|wrapper| (wrapper.member.start, wrapper.pid()))
}

fn wrapper_of(process: &Process) -> Option<Process> {
    let parent = Process::find(process.member.parent?)
        .filter(|parent| parent.member.role == Role::Wrapper)?;
    let is_main = main_of(&parent)?.pid == process.pid().as_raw();
    (is_main && !protected().contains(&parent.pid())).then_some(parent)
}

/// A wrapper's oldest child: its main process, or the daemon that it follows.
fn main_of(wrapper: &Process) -> Option<Named> {
    let children = children_of(wrapper);
    children
        .iter()
        .map(|child| &child.member)
        .min_by_key(|member| (member.start, member.pid))
        .map(Named::from)
}

/// The wrapper's main process, if nothing but start scripts lies between it and `process`.
fn wrapped_start_script(process: &Process) -> Option<Process> {
    let parent = Process::find(process.member.parent?)?.unpinned();
    let words = procfs::arguments(parent.pid());
    let runs_script =
        words.len() > 1 && is_shell(&words[0]) && words[1..].iter().any(|word| word[0] != b'-');
    if !runs_script || children_of(&parent).len() != 1 {
        return None;
    }
    if wrapper_of(&parent).is_some() { Some(parent) } else { wrapped_start_script(&parent) }
}
