//! Finding every process of the service.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::Pid;

use super::process::{Process, is_helper};
use super::{clean_up, pid_scan, procfs};
use crate::core::{Member, Role, Time};
use crate::sys::process::is_child;

/// Every pidfd is polled on every turn of the loop. Processes beyond these go by start time.
const MOST_PIDFDS: u64 = 512;
/// Descriptors left free for reading `/proc` and running hooks.
const SPARE_DESCRIPTORS: u64 = 32;

/// Where to look for the service.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Processes found earlier. They belong to the service wherever they have moved since.
    pub known: Vec<Process>,
    /// Set in a wrapper, whose children are all the service's: the main process's pid, and so the
    /// number of the group that we made.
    pub own: Option<Pid>,
    /// Leave out the descendants of main processes.
    pub only_main: bool,
    /// Scripts whose trap may have left a clean-up, each with the time of the stop signal.
    pub exited_scripts: Vec<(Member, Time)>,
}

#[derive(Default)]
pub struct Found {
    pub processes: Vec<Process>,
    /// Some of them were not known before.
    pub has_grown: bool,
    /// Why a part of `/proc` could not be read, so that there may be more.
    pub gap: Option<io::Error>,
}

/// Every live process of the service. `visit` sees each one before its children are listed.
pub fn walk(scope: &Scope, visit: &mut dyn FnMut(&mut Process)) -> Found {
    let limit = getrlimit(Resource::RLIMIT_NOFILE).map_or(0, |(soft, _)| soft);
    let held = scope.known.iter().filter(|process| process.pidfd().is_some()).count() as u64;
    // Surveys can overlap, so each takes at most half of what there is.
    let pidfds = (limit.saturating_sub(SPARE_DESCRIPTORS) / 2).min(MOST_PIDFDS);
    let mut walk = Walk::new(visit, pidfds.saturating_sub(held));
    let Err(error) = procfs::check().and_then(|()| walk.all(scope)) else {
        return walk.found;
    };
    let processes = pid_scan::find(&scope.known, scope.own, walk.pidfds_left > 0, walk.visit);
    Found { processes, has_grown: false, gap: Some(error) }
}

/// The live children of a process, not pinned by pidfd.
pub fn children_of(parent: &Process) -> Vec<Process> {
    Walk::new(&mut |_| {}, 0).pinned_children(parent)
}

struct Walk<'a> {
    visit: &'a mut dyn FnMut(&mut Process),
    found: Found,
    seen: BTreeSet<Pid>,
    pidfds_left: u64,
    /// In ticks, as start times are.
    began: u64,
    /// The children of every process on the machine, read at most once.
    by_parent: Option<BTreeMap<Pid, Vec<Pid>>>,
}

impl<'a> Walk<'a> {
    fn new(visit: &'a mut dyn FnMut(&mut Process), pidfds_left: u64) -> Self {
        let (found, seen, began) = (Found::default(), BTreeSet::new(), procfs::ticks());
        Self { visit, found, seen, pidfds_left, began, by_parent: None }
    }

    fn all(&mut self, scope: &Scope) -> io::Result<()> {
        for known in &scope.known {
            let mut process = known.clone();
            if self.pidfds_left > 0 && process.repin() {
                self.pidfds_left -= 1;
            }
            if process.refresh() {
                self.admit(process);
            }
        }
        let known = self.found.processes.len();
        if let Some(own) = scope.own {
            let mut us = Process::pin(Member::new(Pid::this(), Role::Wrapper, own), false);
            us.family_stdin = procfs::descriptor(us.pid(), 0);
            // The newest first: a process that forks and exits in a loop is not there for long.
            for pid in self.children(&us)?.into_iter().rev() {
                self.pin_child(pid, &us).into_iter().for_each(|child| self.admit(child));
            }
        }
        for (script, signalled) in &scope.exited_scripts {
            clean_up::of(script, *signalled, &self.seen)
                .into_iter()
                .for_each(|process| self.admit(process));
        }
        let mut next = 0;
        while let Some(parent) = self.found.processes.get(next) {
            let parent = parent.clone();
            next += 1;
            if scope.only_main && parent.member.role == Role::Main {
                continue;
            }
            self.pinned_children(&parent).into_iter().for_each(|child| self.admit(child));
        }
        self.found.has_grown = self.found.processes.len() > known;
        Ok(())
    }

    fn admit(&mut self, mut process: Process) {
        (self.visit)(&mut process);
        self.seen.insert(process.pid());
        self.found.processes.push(process);
    }

    fn pinned_children(&mut self, parent: &Process) -> Vec<Process> {
        let mut pids = self.children(parent).unwrap_or_else(|error| self.note(error));
        pids.retain(|pid| !self.seen.contains(pid));
        // If the parent's pid changed hands meanwhile, these are a stranger's children.
        if pids.is_empty() || !self.has_its_pid(parent) {
            return Vec::new();
        }
        let mut children: Vec<_> =
            pids.into_iter().filter_map(|pid| self.pin_child(pid, parent)).collect();
        let is_old = |child: &Process, walk: &Self| walk.predates(child.member.start, parent);
        if !children.iter().all(|child| is_old(child, self)) && !self.has_its_pid(parent) {
            children.retain(|child| is_old(child, self));
        }
        children
    }

    fn has_its_pid(&mut self, process: &Process) -> bool {
        process.confirm().map(|()| true).unwrap_or_else(|errno| self.note(errno.into()))
    }

    /// Whether a process and its listed parent both had their pids before the walk began. Then it
    /// is the child that the list named, even if the parent has exited since.
    fn predates(&self, start: Option<u64>, parent: &Process) -> bool {
        start
            .zip(parent.member.start)
            .is_some_and(|(start, first)| (first..self.began).contains(&start))
    }

    /// Notes a failed read, unless it only says that a process has gone, and stands in with nothing.
    fn note<T: Default>(&mut self, error: io::Error) -> T {
        if !procfs::is_gone(&error) {
            self.found.gap = Some(error);
        }
        T::default()
    }

    /// Pins `pid` if it is new to us, alive, and truly a child of `parent`.
    fn pin_child(&mut self, pid: Pid, parent: &Process) -> Option<Process> {
        if self.seen.contains(&pid) {
            return None;
        }
        let member = Member::new(pid, Role::Descendant, parent.member.family);
        let mut child = Process::pin(member, self.pidfds_left > 0);
        match procfs::stat(pid) {
            Ok(stat) if procfs::is_dead(&stat) => return None,
            Ok(stat) if is_helper(&stat) && parent.member.role == Role::Wrapper => return None,
            Ok(stat) if stat.ppid == parent.pid().as_raw() => child.update(stat),
            Ok(stat) if self.predates(Some(stat.starttime), parent) => child.update(stat),
            // `hidepid` hides even our own child once it has changed user.
            Err(_) if parent.pid() == Pid::this() && is_child(pid) => {
                child.member.parent = Some(parent.pid());
            }
            Ok(_) => return None,
            Err(error) => return self.note(error),
        }
        self.pidfds_left = self.pidfds_left.saturating_sub(1);
        child.family_stdin.clone_from(&parent.family_stdin);
        Some(child)
    }

    /// Reads a file for each of the parent's threads, or one for each process on the machine,
    /// whichever is fewer.
    fn children(&mut self, parent: &Process) -> io::Result<Vec<Pid>> {
        let pid = parent.pid();
        let has_few_threads = parent.threads == 1 || parent.threads < procfs::process_count();
        if has_few_threads && procfs::lists_children() {
            let threads =
                if parent.threads == 1 { vec![pid] } else { procfs::thread_ids(pid)?.collect() };
            let lists = threads.into_iter().map(|thread| procfs::children(pid, thread));
            let lists = lists.filter(|list| !list.as_ref().is_err_and(procfs::is_gone));
            return Ok(lists.collect::<io::Result<Vec<_>>>()?.concat());
        }
        let by_parent = match &mut self.by_parent {
            Some(by_parent) => by_parent,
            unread => unread.insert(children_by_parent()?),
        };
        Ok(by_parent.remove(&pid).unwrap_or_default())
    }
}

fn children_by_parent() -> io::Result<BTreeMap<Pid, Vec<Pid>>> {
    let mut by_parent = BTreeMap::<_, Vec<_>>::new();
    for pid in procfs::pids()? {
        match procfs::stat(pid) {
            Ok(stat) => by_parent.entry(Pid::from_raw(stat.ppid)).or_default().push(pid),
            Err(error)
                if procfs::is_gone(&error) || error.kind() == io::ErrorKind::PermissionDenied => {}
            Err(error) => return Err(error),
        }
    }
    Ok(by_parent)
}

/// Leaves out each process that descends from another in the list.
pub fn topmost(mut processes: Vec<Process>) -> Vec<Process> {
    let pids: BTreeSet<_> = processes.iter().map(Process::pid).collect();
    processes.retain(|process| !ancestors(process.pid()).any(|pid| pids.contains(&pid)));
    processes
}

/// The parent, its parent, and so on.
pub fn ancestors(pid: Pid) -> impl Iterator<Item = Pid> {
    let parent = |pid: &Pid| {
        procfs::stat(*pid).ok().filter(|stat| stat.ppid > 0).map(|stat| Pid::from_raw(stat.ppid))
    };
    std::iter::successors(parent(&pid), parent)
}

/// These processes and all their descendants.
pub fn family<'a>(heads: impl IntoIterator<Item = &'a Process>) -> Vec<Pid> {
    let scope = Scope { known: heads.into_iter().cloned().collect(), ..Scope::default() };
    walk(&scope, &mut |_| {}).processes.iter().map(Process::pid).collect()
}
