//! Reads the service off the loop's thread. Each kind of reading has a thread of its own, so one that hangs
//! holds up no other. The core asks for one of a kind at a time.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nix::unistd::Pid;

use crate::core::{Drain, DumpTarget, Event, Member, Role, Tree};
use crate::inspect::census::{Census, Look};
use crate::inspect::jvm::{AskJvm, SpareAnswers};
use crate::inspect::ports::Ports;
use crate::inspect::process::Process;
use crate::inspect::tree::{self, Found, Scope};
use crate::inspect::{clean_up, describe, drain, procfs, sample, threads};
use crate::service::attach;
use crate::service::overlap::Leaving;
use crate::sys::clock::Stopwatch;
use crate::sys::signals::wake;
use crate::text;
use crate::worker::{Worker, lock};

/// A thread whose name was read must flush its `/proc` entries when it exits. Reading 10,000 makes
/// their kill a quarter slower.
const MOST_THREADS: usize = 1000;

pub enum Finding {
    Event(Event),
    /// What has become of the processes `asked` about, and the event that says so.
    Processes {
        asked: Vec<Pid>,
        found: Found,
        event: Box<dyn FnOnce(Tree) -> Event + Send>,
    },
}

/// The way from another thread to the loop.
#[derive(Clone)]
pub struct Findings(Sender<Finding>);

pub struct Observer {
    findings: Findings,
    inbox: Receiver<Finding>,
    surveys: Worker,
    drains: Worker,
    samples: Worker,
    dumps: Worker,
    /// The ports as they were at the request, since the service closes its listeners early.
    ports: Arc<Mutex<Ports>>,
    given_ports: Vec<u16>,
    drain: Option<(Drain, Arc<Mutex<drain::DrainReader>>)>,
    spare_answers: SpareAnswers,
    /// Reads the connections instead, once the service has been replaced.
    leaving: Option<Arc<Mutex<Leaving>>>,
    pub holds_answers: bool,
}

impl Findings {
    pub fn event(&self, event: Event) {
        self.send(Finding::Event(event));
    }

    pub fn processes(
        &self,
        scope: &Scope,
        found: Found,
        event: impl FnOnce(Tree) -> Event + Send + 'static,
    ) {
        let asked = scope.known.iter().map(Process::pid).collect();
        self.send(Finding::Processes { asked, found, event: Box::new(event) });
    }

    fn send(&self, finding: Finding) {
        if self.0.send(finding).is_ok() {
            wake();
        }
    }
}

impl Observer {
    pub fn new() -> Self {
        let (sender, inbox) = mpsc::channel();
        Self {
            findings: Findings(sender),
            inbox,
            surveys: Worker::default(),
            drains: Worker::default(),
            samples: Worker::default(),
            dumps: Worker::default(),
            ports: Arc::default(),
            given_ports: Vec::new(),
            drain: None,
            spare_answers: Arc::default(),
            leaving: None,
            holds_answers: false,
        }
    }

    pub fn findings(&self) -> Findings {
        self.findings.clone()
    }

    pub fn next(&self) -> Option<Finding> {
        self.inbox.try_recv().ok()
    }

    /// The list goes out first: a command line can hang where the rest of `/proc` answers.
    pub fn survey(&self, scope: Scope) {
        self.run(&self.surveys, move |findings| {
            let began = Stopwatch::start();
            let found = tree::walk(&scope, &mut |_| {});
            let listed = Scope { known: found.processes.clone(), ..Scope::default() };
            findings.processes(&scope, found, Event::Listed);
            let mut processes = listed.known.clone();
            describe::all(&mut processes);
            let is_wrapper = |process: &Process| process.member.role == Role::Wrapper;
            if scope.own.is_none() && !processes.iter().any(is_wrapper) {
                clean_up::note_shared_groups(&mut processes);
            }
            let cost = began.cost();
            findings.processes(&listed, Found { processes, ..Found::default() }, move |tree| {
                Event::Surveyed { tree, cost }
            });
        });
    }

    pub fn find_ports(&mut self, given: Vec<u16>, processes: Vec<Member>) {
        let (shared, mut ports) = (self.ports.clone(), Ports::new(&given));
        self.given_ports = given;
        self.run(&self.drains, move |findings| {
            // A drain meets the same error again, and reports it.
            let _ = ports.find(&pids(&processes));
            *lock(&shared) = ports;
            findings.event(Event::PortsFound);
        });
    }

    pub fn read_drain(&mut self, plan: Drain, processes: Vec<Member>) {
        let new = || Arc::new(Mutex::new(Leaving::new(&plan)));
        let leaving = plan.is_replaced.then(|| self.leaving.get_or_insert_with(new).clone());
        let plan = Drain { connections: plan.connections && leaving.is_none(), ..plan };
        let holds_answers = self.holds_answers;
        self.drain.take_if(|(earlier, _)| *earlier != plan);
        let (_, reader) = self.drain.get_or_insert_with(|| {
            let is_known = self.given_ports == plan.ports;
            let ports = if is_known { lock(&self.ports).clone() } else { Ports::new(&plan.ports) };
            let spare_answers = self.spare_answers.clone();
            let reader = drain::DrainReader::new(plan.clone(), ports, attach::ask, spare_answers);
            (plan, Arc::new(Mutex::new(reader)))
        });
        let reader = reader.clone();
        self.run(&self.drains, move |findings| {
            let own = leaving.map(|leaving| lock(&leaving).read(&pids(&processes), holds_answers));
            if let Some(reading) = own.filter(|reading| reading.is_busy) {
                return findings.event(Event::DrainRead(reading));
            }
            findings.event(Event::DrainRead(lock(&reader).read(&processes)));
        });
    }

    pub fn sample(&self, processes: Vec<Member>, patience: Option<Duration>) {
        let jvms = patience.map(|patience| (attach::ask as AskJvm, patience));
        let look = Look { most_threads: MOST_THREADS, jvms, lists: false };
        let (shared, spare_answers) = (self.ports.clone(), self.spare_answers.clone());
        self.run(&self.samples, move |findings| {
            let (began, mut ports) = (Stopwatch::start(), lock(&shared).clone());
            let mut census = Census::take(&processes, look);
            *lock(&spare_answers) = std::mem::take(&mut census.answers);
            let waited = census.waited;
            let sample = sample::take(&processes, census, &mut ports);
            *lock(&shared) = ports;
            findings.event(Event::Sampled { sample, cost: began.cost() + waited });
        });
    }

    pub fn find_dump_targets(&self, processes: Vec<Process>) {
        self.run(&self.dumps, move |findings| {
            let is_visible = procfs::is_ours();
            let target = |Process { member, .. }: &Process| {
                let output = is_visible.then(|| procfs::descriptor(member.pid, 1)).flatten();
                let dumps_on_quit = is_visible && threads::dumps_on_quit(member);
                if dumps_on_quit {
                    attach::settle(member);
                }
                DumpTarget {
                    pid: member.pid,
                    dumps_on_quit,
                    output: output.filter(|path| path.is_absolute()).map(text::show),
                }
            };
            findings.event(Event::DumpTargets(processes.iter().map(target).collect()));
        });
    }

    fn run(&self, worker: &Worker, job: impl FnOnce(&Findings) + Send + 'static) {
        let findings = self.findings();
        worker.run(move || job(&findings));
    }
}

fn pids(processes: &[Member]) -> Vec<Pid> {
    processes.iter().map(|process| process.pid).collect()
}
