//! Whether a thread that `--wait-threads` names is running a job.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use nix::errno::Errno;
use nix::unistd::Pid;

use super::jvm::pacing::Pace;
use super::jvm::{self, AskJvm, JavaThread, JvmAnswer, Question, SpareAnswers};
use super::procfs;
use super::threads::{self, Glob, KernelThread};
use crate::core::{Member, Time};
use crate::error::describe;
use crate::sys::clock::now;
use crate::sys::kill;
use crate::text;
use crate::worker::lock;

/// Long enough for a collection or a loaded machine, since the kernel's view can miss a job. A JVM
/// that did not answer is then left alone for as long.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Jobs {
    globs: Vec<Glob>,
    /// Those that have matched no thread. They are reported after the first reading.
    unmatched: Vec<Glob>,
    ask: AskJvm,
    spare_answers: SpareAnswers,
    /// One thread that the kernel showed busy last time. While it still is, nothing else is read.
    witness: Option<(Pid, KernelThread)>,
    /// The JVMs that had a job at their last answer. That stands until they answer again.
    busy_jvms: Vec<BusyJvm>,
    has_looked: bool,
    /// The JVMs that did not answer, and when to try them again.
    silent_jvms: BTreeSet<Pid>,
    retry_at: Option<Time>,
}

struct BusyJvm {
    pid: Pid,
    /// The job's thread. `None` for a large JVM that is computing, and has not been asked yet.
    holder: Option<String>,
    pace: Pace,
}

impl Jobs {
    pub fn new(globs: Vec<Glob>, ask: AskJvm, spare_answers: SpareAnswers) -> Self {
        Self {
            unmatched: globs.iter().filter(|glob| !glob.is_all()).cloned().collect(),
            globs,
            ask,
            spare_answers,
            witness: None,
            busy_jvms: Vec::new(),
            has_looked: false,
            silent_jvms: BTreeSet::new(),
            retry_at: None,
        }
    }

    /// Names one thread that is busy. An error says what cannot be observed.
    pub fn busy(
        &mut self,
        members: &[Member],
        warnings: &mut Vec<String>,
    ) -> Result<Option<String>, String> {
        if !std::mem::replace(&mut self.has_looked, true) {
            self.busy_jvms = members.iter().filter_map(unasked).collect();
        }
        if self.retry_at.take_if(|at| *at <= now()).is_some() {
            self.silent_jvms.clear();
            self.witness = None;
        }
        self.witness.take_if(|(pid, thread)| threads::is_at_rest(*pid, thread.id).unwrap_or(true));
        self.busy_jvms.retain(|jvm| members.iter().any(|member| member.pid == jvm.pid));
        if self.witness.is_none() && self.busy_jvms.iter_mut().all(|jvm| jvm.pace.is_due(now())) {
            self.read(members, warnings).map_err(|error| {
                format!("what the threads are doing is unknown ({})", describe(&error))
            })?;
        }
        let thread = self.witness.as_ref().map(|(_, thread)| text::escape(&thread.name));
        let thread = thread.map(|name| format!("the thread {name}"));
        let jvm = self.busy_jvms.first().map(|jvm| jvm.holder.as_deref().unwrap_or("a busy JVM"));
        Ok(thread.or(jvm.map(String::from)))
    }

    fn read(&mut self, members: &[Member], warnings: &mut Vec<String>) -> io::Result<()> {
        procfs::check()?;
        let others: Vec<_> =
            members.iter().filter(|member| !self.read_jvm(member, warnings)).collect();
        let has_jvm = others.len() < members.len();
        for pid in self.silent_jvms.clone() {
            self.read_kernel(pid, |_, name| !threads::is_jvm_housekeeping(name))?;
        }
        for member in others {
            // Beside a JVM, `*` means its workers, and not the script that started it.
            self.read_kernel(member.pid, |glob, _| !(has_jvm && glob.is_all()))?;
        }
        for glob in self.unmatched.drain(..) {
            let glob = text::quote(glob.as_str());
            warnings.push(format!("no thread matches --wait-threads {glob}"));
        }
        Ok(())
    }

    /// False if the process is no JVM.
    fn read_jvm(&mut self, member: &Member, warnings: &mut Vec<String>) -> bool {
        if self.silent_jvms.contains(&member.pid) {
            return true;
        }
        let needs_more = |threads: &[JavaThread]| {
            self.jobs(threads).is_empty()
                || self.unmatched.iter().any(|glob| !names_any(glob, threads))
        };
        let question = Question {
            patience: PATIENCE,
            wants_virtual: &|dump| dump.may_lack_virtual_threads() && needs_more(&dump.threads("")),
        };
        // An older answer can only prolong the wait, and the end of the computing cuts that short.
        let spare = lock(&self.spare_answers).extract_if(.., |(pid, _)| *pid == member.pid).next();
        let is_computing =
            self.busy_jvms.iter().any(|jvm| jvm.pid == member.pid && jvm.pace.is_computing());
        let spare = spare.map(|(_, answer)| answer);
        let spare = spare.filter(|answer| is_computing && !needs_more(&answer.threads));
        match spare.map(Ok).or_else(|| (self.ask)(member, &question)) {
            Some(Ok(answer)) => {
                warnings.extend(answer.gap.as_ref().map(|error| jvm::unknown(member, error)));
                self.take_in(member, &answer);
            }
            Some(Err(error)) if !has_ended(member.pid) => {
                warnings.push(jvm::unknown(member, &error) + "; going by the kernel's view");
                self.busy_jvms.retain(|jvm| jvm.pid != member.pid || jvm.holder.is_some());
                self.silent_jvms.insert(member.pid);
                self.retry_at = Some(now() + PATIENCE);
            }
            Some(Err(_)) | None => {
                self.busy_jvms.retain(|jvm| jvm.pid != member.pid);
                return false;
            }
        }
        true
    }

    fn take_in(&mut self, member: &Member, answer: &JvmAnswer) {
        self.unmatched.retain(|glob| !names_any(glob, &answer.threads));
        let earlier = self.busy_jvms.extract_if(.., |jvm| jvm.pid == member.pid).next();
        let jobs = self.jobs(&answer.threads);
        let holder = match jobs.first() {
            Some(job) => format!("the thread {}", job.shown(member).label()),
            None if answer.gap.is_some() || answer.is_blurred => {
                "virtual threads that cannot be seen".into()
            }
            None => return,
        };
        let pace = Pace::after(member.pid, answer, &jobs, earlier.map(|jvm| jvm.pace), now());
        self.busy_jvms.push(BusyJvm { pid: member.pid, holder: Some(holder), pace });
    }

    fn jobs<'a>(&self, threads: &'a [JavaThread]) -> Vec<&'a JavaThread> {
        let is_named = |thread| self.globs.iter().any(|glob| names(glob, thread));
        threads.iter().filter(|thread| thread.is_busy && is_named(thread)).collect()
    }

    fn read_kernel(&mut self, pid: Pid, applies: impl Fn(&Glob, &[u8]) -> bool) -> io::Result<()> {
        let list = match threads::list(pid) {
            Err(_) if has_ended(pid) => return Ok(()),
            list => list?,
        };
        for thread in list {
            if self.witness.is_some() && self.unmatched.is_empty() {
                break;
            }
            let matches = |glob: &Glob| applies(glob, &thread.name) && glob.matches(&thread.name);
            self.unmatched.retain(|glob| !matches(glob));
            if self.witness.is_none()
                && self.globs.iter().any(matches)
                && !threads::is_at_rest(pid, thread.id)?
            {
                self.witness = Some((pid, thread));
            }
        }
        Ok(())
    }
}

fn unasked(&Member { pid, .. }: &Member) -> Option<BusyJvm> {
    Some(BusyJvm { pid, holder: None, pace: Pace::before_first_question(pid, now())? })
}

fn has_ended(pid: Pid) -> bool {
    kill::probe(pid) == Err(Errno::ESRCH)
        || procfs::stat(pid).is_ok_and(|stat| procfs::is_dead(&stat))
}

fn names(glob: &Glob, thread: &JavaThread) -> bool {
    if glob.is_all() { thread.is_worker } else { glob.matches_whole(&thread.name) }
}

fn names_any(glob: &Glob, threads: &[JavaThread]) -> bool {
    threads.iter().any(|thread| names(glob, thread))
}
