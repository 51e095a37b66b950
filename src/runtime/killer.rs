//! Sends signals. Whatever needs a look at `/proc` first is done in order on one other thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::unistd::Pid;

use super::observer::Findings;
use crate::core::{Event, Watch};
use crate::inspect::process::Process;
use crate::inspect::tree::Scope;
use crate::service::{Child, Members, send, sweep, watch};
use crate::signal::Signal;
use crate::sys::clock::{Stopwatch, other_threads_cpu_time};
use crate::sys::kill::Note;
use crate::worker::Worker;

/// How long an exit waits for the signals that are still queued.
const PATIENCE: Duration = Duration::from_millis(200);
/// Less CPU time than this is no headway: it is what reading the clocks takes.
const HEADWAY: Duration = Duration::from_micros(500);

pub struct Killer {
    worker: Worker,
    findings: Findings,
    /// The signal of each watch, and whether somebody has taken it on.
    watches: Vec<(Pid, Signal, Arc<AtomicBool>)>,
    /// Once the kill has begun: the other threads' CPU time at the last headway.
    cpu_time: Option<Duration>,
    kills_children: bool,
}

impl Killer {
    pub fn new(findings: Findings) -> Self {
        Self {
            worker: Worker::default(),
            findings,
            watches: Vec::new(),
            cpu_time: None,
            kills_children: false,
        }
    }

    /// A process that is not held must show its start time first, and that read can hang.
    pub fn signal(&self, process: &Process, signal: Signal, note: Option<Note>) {
        if process.pidfd().is_some() || process.is_held() {
            return send::logged(process, signal, note);
        }
        let process = process.clone();
        self.worker.run(move || send::logged(&process, signal, note));
    }

    pub fn watch(&mut self, plan: Watch, members: &Members) {
        let (is_taken, findings) = (Arc::new(AtomicBool::new(false)), self.findings.clone());
        self.watches.push((plan.target, plan.signal, is_taken.clone()));
        let [target, parent] = [plan.target, plan.parent].map(|pid| members.get(pid).cloned());
        let children = members.select(&plan.children);
        self.worker.run(move || {
            let send = || {
                let target = target.filter(|_| !is_taken.swap(true, Ordering::Relaxed));
                target.inspect(|target| send::logged(target, plan.signal, None)).is_some()
            };
            findings.event(Event::Watched(watch::reaction(parent.as_ref(), &children, send)));
        });
    }

    /// Takes on the signals that no watch has sent yet.
    pub fn unsent_watches(&mut self) -> Vec<(Pid, Signal)> {
        let unsent =
            self.watches.drain(..).filter(|(.., is_taken)| !is_taken.swap(true, Ordering::Relaxed));
        unsent.map(|(pid, signal, _)| (pid, signal)).collect()
    }

    /// Killing a foreign process would lose its children to init, so it is only suspended here.
    pub fn kill_at_once(&mut self, child: Option<&Child>, processes: &[Process]) {
        match child {
            Some(child) => {
                child.kill_group();
                self.kill_held(processes);
                self.kills_children = true;
            }
            None => sweep::send_held(
                processes.iter().filter(|process| sweep::is_worth_suspending(process)),
                Signal::STOP,
            ),
        }
        self.cpu_time = Some(other_threads_cpu_time());
    }

    pub fn kill_held(&self, processes: &[Process]) {
        sweep::send_held(processes.iter(), Signal::KILL);
    }

    /// What a wrapper kills leaves its children to the wrapper. Killing those needs nothing that
    /// can hang, so the kill goes on even if the sweep is stuck.
    pub fn kill_new_children(&self) {
        if self.kills_children {
            sweep::kill_own_children();
        }
    }

    pub fn sweep(&self, scope: Scope) {
        let findings = self.findings.clone();
        self.worker.run(move || {
            let began = Stopwatch::start();
            let found = sweep::kill(scope.clone());
            let cost = began.cost();
            findings.processes(&scope, found, move |tree| Event::Swept { tree, cost });
        });
    }

    pub fn has_made_headway(&mut self) -> bool {
        let Some(earlier) = &mut self.cpu_time else { return false };
        let now = other_threads_cpu_time();
        (now >= *earlier + HEADWAY).then(|| *earlier = now).is_some()
    }
}

impl Drop for Killer {
    fn drop(&mut self) {
        if self.cpu_time.is_none() {
            self.worker.finish(PATIENCE);
        }
    }
}
