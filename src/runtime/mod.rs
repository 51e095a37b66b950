//! The one loop. It sleeps, tells the core what has happened, and does what the core says.
//!
//! Its thread reads nothing that can block. The observer and the killer go through `/proc` on
//! other threads, hooks are other processes or threads, and reports are queued.

mod act;
mod killer;
mod observer;
mod settings;
mod wait;

use std::os::fd::RawFd;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags};
use nix::unistd::Pid;

use self::killer::Killer;
use self::observer::{Finding, Observer};
pub use self::settings::{Milestone, Settings, StartupSettings};
use self::wait::Waiter;
use crate::core::{Death, End, Event, HookId, Life, Meaning, Named, Time, Verdict};
use crate::hook::runner::Runner;
use crate::inspect::oom::Oom;
use crate::service::{Child, Interrupts, Link, Members};
use crate::signal::{Signal, SignalSet};
use crate::sys::clock::now;
use crate::sys::process::{Reaped, Status, reap};
use crate::sys::signals::Received;
use crate::worker;

/// Children reaped in one turn. An endless supply must not keep the loop from its timers.
const MOST_REAPED: usize = 512;
/// How often to read a wrapper's journal, which wakes nobody.
const JOURNAL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Runtime<'a> {
    settings: &'a Settings,
    startup: &'a StartupSettings,
    life: Life,
    members: Members,
    /// A wrapper has a child. `stop` has interrupts instead.
    child: Option<Child>,
    interrupts: Option<Interrupts>,
    /// The wrappers that the shutdown is handed to.
    links: Vec<Link>,
    waiter: Waiter,
    observer: Observer,
    killer: Killer,
    hooks: Runner,
    running_hook: Option<HookId>,
    /// Why the readiness check last failed, or why each post-start hook did.
    startup_failures: Vec<String>,
    oom: Oom,
    may_have_zombies: bool,
    is_platforms_deadline: bool,
    tell: &'a mut dyn FnMut(Milestone),
}

/// Stays with our own service until it is gone and the post-stop hooks have run.
pub fn supervise(
    mut child: Child,
    settings: &Settings,
    startup: &StartupSettings,
    tell: &mut dyn FnMut(Milestone),
) -> Verdict {
    // A child that took on `--user` shared our memory until its exec.
    crate::sys::identity::restore_dumpable();
    child.prepare_glance();
    let main = child.process();
    let life = Life::of_wrapper(settings.setup(startup, Some(&child)), main.member.clone(), now());
    let (members, waiter) = (Members::new([main]), Waiter::new(SignalSet::ALL));
    let runtime = Runtime::new(settings, startup, life, members, waiter, Oom::in_our_group(), tell);
    match (Runtime { child: Some(child), ..runtime }).run() {
        End::Concluded(verdict) => *verdict,
        End::Interrupted(_) => unreachable!("a wrapper relays what would interrupt `stop`"),
    }
}

/// Stops processes that somebody else started. Each target is a main process or a wrapper.
pub fn stop(
    members: Members,
    heads: Vec<Named>,
    links: Vec<Link>,
    settings: &Settings,
    tell: &mut dyn FnMut(Milestone),
) -> End {
    worker::keep_threads();
    let (startup, interrupts) = (StartupSettings::default(), Interrupts::catch());
    let wrappers = links.iter().map(|link| link.wrapper.clone()).collect();
    let mut life = Life::of_caller(settings.setup(&startup, None), members.tree(), heads, wrappers);
    life.handle(Event::Asked(settings.request()), now());
    if settings.only_main {
        life.handle(Event::Listed(members.tree()), now());
    }
    let waiter = Waiter::new(SignalSet::of(&[Signal::CHLD]));
    let runtime = Runtime::new(settings, &startup, life, members, waiter, Oom::on_machine(), tell);
    Runtime { interrupts: Some(interrupts), links, ..runtime }.run()
}

impl<'a> Runtime<'a> {
    fn new(
        settings: &'a Settings,
        startup: &'a StartupSettings,
        life: Life,
        members: Members,
        waiter: Waiter,
        oom: Oom,
        tell: &'a mut dyn FnMut(Milestone),
    ) -> Self {
        let observer = Observer::new();
        Self {
            settings,
            startup,
            life,
            members,
            child: None,
            interrupts: None,
            links: Vec::new(),
            waiter,
            killer: Killer::new(observer.findings()),
            observer,
            hooks: Runner::new(settings.hooks.clone()),
            running_hook: None,
            startup_failures: Vec::new(),
            oom,
            may_have_zombies: false,
            is_platforms_deadline: false,
            tell,
        }
    }

    fn run(mut self) -> End {
        let mut known_at = now();
        loop {
            self.life.tick(known_at);
            self.act();
            if let Some(end) = self.life.end() {
                return end;
            }
            let wake = self.life.next_wake(known_at);
            self.turn(wake);
            known_at = now();
            // lameduck may have been suspended since it looked, and a timer must not fire on old news.
            if wake.is_some_and(|wake| wake <= known_at) {
                self.turn(wake);
            }
        }
    }

    /// Sleeps until something happens or `until`, and tells the core all that has happened.
    fn turn(&mut self, until: Option<Time>) {
        let journal = self.links.first().map(|_| now() + JOURNAL_INTERVAL);
        let zombies = self.may_have_zombies.then_some(Time::ZERO);
        let wakes = [until, self.hooks.next_wake(), self.oom.next_wake(), journal, zombies];
        let timeout = wakes.into_iter().flatten().min().map(|wake| wake.saturating_sub(now()));
        let descriptors = self.members.descriptors().chain(self.hooks.descriptors());
        let sharing = self.child.as_ref().and_then(|child| child.sharing.clone());
        let descriptors =
            descriptors.chain(sharing.as_ref().and_then(|sharing| sharing.descriptor()));
        let polled =
            descriptors.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).chain(self.oom.alarm());
        let (readable, signals) = self.waiter.wait(polled.collect(), timeout);

        // Before anything can close a descriptor, and its number be used again.
        let deaths = self.members.remove_exited(&readable);
        self.poll_hooks(&readable);
        if let Some(sharing) = sharing {
            sharing.serve(&readable);
        }
        self.oom.advance(&readable, self.members.pids());
        // A wrapper's last words come before its death.
        for (pid, entry) in self.links.iter_mut().flat_map(Link::news).collect::<Vec<_>>() {
            self.handle(Event::Heard(pid, entry));
        }
        for (pid, status) in deaths {
            self.ended(pid, status);
        }
        // All are taken first: the C library may swallow one of its own while it starts a thread.
        signals.collect::<Vec<_>>().into_iter().for_each(|received| self.receive(received));
        if let Some(signal) = self.interrupts.as_ref().and_then(Interrupts::take) {
            self.handle(Event::Interrupted(signal));
        }
        if self.may_have_zombies {
            self.reap();
        }
        while let Some(finding) = self.observer.next() {
            self.take_in(finding);
        }
        if self.killer.has_made_headway() {
            self.handle(Event::Headway);
        }
    }

    fn handle(&mut self, event: Event) {
        self.life.handle(event, now());
    }

    fn ended(&mut self, pid: Pid, status: Option<Status>) {
        self.handle(Event::Ended(Death { pid, status, oom: self.oom.is_to_blame(status) }));
    }

    fn receive(&mut self, received: Received) {
        self.may_have_zombies |= received.signal == Signal::CHLD;
        let Some(child) = self.child.as_mut().filter(|_| received.signal != Signal::CHLD) else {
            return;
        };
        let event = match child.meaning(received, self.life.is_stopping()) {
            Meaning::Nothing => return,
            Meaning::Relay(signal) => return child.relay(signal, received.origin),
            Meaning::KillNow => Some(Event::KillNow),
            Meaning::Stop(request) => Some(Event::Asked(request)),
            Meaning::ReadJournal => None,
        };
        // Two pending signals merge, so any request may hide a caller's. It comes first, or the
        // stop signal could go out before its steps.
        let asks = child.asks();
        // Setting up a shutdown takes as long as tini's whole relay, so the usual signal goes first.
        if let Some(Event::Asked(request)) = event
            && asks.is_empty()
            && self.life.tells_main_at_once(request)
        {
            child.send_ahead(request.signal);
        }
        let asks = asks.into_iter().map(|ask| Event::Joined(ask.into()));
        asks.chain(event).for_each(|event| self.handle(event));
        self.act();
    }

    fn reap(&mut self) {
        for _ in 0..MOST_REAPED {
            let answer = reap();
            self.may_have_zombies = matches!(answer, Reaped::Child(..));
            let Some(child) = &mut self.child else { return };
            child.reaped(answer, self.life.is_stopping());
            match answer {
                Reaped::Child(_, Status::Suspended(_)) => {}
                Reaped::Child(pid, status) => {
                    self.members.remove(pid);
                    self.ended(pid, Some(status));
                }
                Reaped::NothingNew => return self.killer.kill_new_children(),
                Reaped::NoChildren => {
                    // A server and its script may both have died since the poll, and the verdict
                    // needs the server's fate.
                    for (pid, status) in self.members.remove_exited_since() {
                        self.ended(pid, status);
                    }
                    return self.handle(Event::NoChildren);
                }
            }
        }
    }

    fn poll_hooks(&mut self, readable: &[RawFd]) {
        if let Some(outcome) = self.hooks.poll(readable)
            && let Some(id) = self.running_hook.take()
        {
            let passed = self.hook_ended(id, outcome);
            self.handle(Event::HookEnded { passed });
        }
    }

    /// Inlined, its locals would be on the stack while the loop sleeps.
    #[inline(never)]
    fn take_in(&mut self, finding: Finding) {
        let event = match finding {
            Finding::Event(event) => event,
            Finding::Processes { asked, found, event } => {
                if self.child.is_none() && !self.settings.only_main {
                    self.members.warn_of_gap(found.gap.as_ref());
                }
                self.members.merge(&asked, found.processes);
                event(self.members.tree())
            }
        };
        self.handle(event);
    }
}
