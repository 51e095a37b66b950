//! A service's life under lameduck: start-up, serving, one shutdown, the verdict, post-stop hooks.

use std::time::Duration;

use nix::unistd::Pid;

use super::action::{Action, HookId, Notice};
use super::event::{Death, Event};
use super::journal::{Ask, Entry};
use super::member::{Member, Role, Tree};
use super::plan::Plan;
use super::progress::Reporter;
use super::relay::Relay;
use super::request::{Cause, Request};
use super::sample::Named;
use super::servers::Server;
use super::service::{Context, Service, Side};
use super::shutdown::{Phase, Shutdown};
use super::startup::{Starting, Startup};
use super::stopping::Stopping;
use super::timing::{Time, earliest};
use super::verdict::{self, Ending, Evidence, Failure, KillReason, Verdict};
use super::wrappers::Wrapper;
use crate::signal::{Signal, SignalSet};
use crate::sys::process::Status;

/// The settings that decisions follow.
#[derive(Clone, Default)]
pub struct Setup {
    pub plan: Plan,
    pub startup: Startup,
    pub relay: Relay,
    /// If the main process exits with 0, what it has forked is the service.
    pub follow: bool,
    /// `--progress`, and whether one line is redrawn instead.
    pub progress: Duration,
    pub redraws: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Concluded(Box<Verdict>),
    /// `stop` was interrupted by this signal, and has killed nothing.
    Interrupted(Signal),
}

pub struct Life {
    setup: Setup,
    service: Service,
    starting: Option<Starting>,
    state: State,
    /// The exit code of the last process that was followed.
    last_code: Option<u8>,
    has_told_of_crash: bool,
    out: Vec<Action>,
}

enum State {
    Serving,
    Stopping(Box<Stopping>),
    /// With the hooks that are left, the last first.
    PostStop(Box<Verdict>, Vec<u64>),
    Over(End),
}

impl Life {
    /// For the process that has just started `main`.
    pub fn of_wrapper(setup: Setup, main: Member, now: Time) -> Self {
        let heads = vec![Named::from(&main)];
        let service = Service::new(Side::Wrapper, [(main.pid, main)].into(), heads, Vec::new());
        Self { starting: Some(Starting::begin(setup.startup, now)), ..Self::new(setup, service) }
    }

    /// For `stop`. Each of `targets` is a main process, or one of the `wrappers`.
    pub fn of_caller(
        setup: Setup,
        targets: Tree,
        heads: Vec<Named>,
        wrappers: Vec<Wrapper>,
    ) -> Self {
        Self::new(setup, Service::new(Side::Caller, targets, heads, wrappers))
    }

    fn new(setup: Setup, service: Service) -> Self {
        let (starting, last_code, has_told_of_crash, out) = Default::default();
        Self { setup, service, starting, state: State::Serving, last_code, has_told_of_crash, out }
    }

    pub fn take_actions(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.out)
    }

    pub fn heads(&self) -> &[Named] {
        &self.service.heads
    }

    /// Whether the first thing that `request` does is to send its signal to a plain main process.
    pub fn tells_main_at_once(&self, request: Request) -> bool {
        let plan = &self.setup.plan;
        !self.is_stopping() && !plan.holds_back() && !plan.all && request.cause != Cause::CtrlC
    }

    pub fn is_stopping(&self) -> bool {
        !matches!(self.state, State::Serving)
    }

    pub fn end(&self) -> Option<End> {
        if let State::Over(end) = &self.state { Some(end.clone()) } else { None }
    }

    /// For the post-stop hooks.
    pub fn verdict(&self) -> Option<&Verdict> {
        if let State::PostStop(verdict, _) = &self.state { Some(verdict) } else { None }
    }

    /// When `tick` must be called next.
    pub fn next_wake(&self, now: Time) -> Option<Time> {
        let service = &self.service;
        match &self.state {
            State::Serving => earliest([
                self.starting.as_ref().and_then(Starting::next_wake),
                service.surveys.due(None),
            ]),
            State::Stopping(stopping) => stopping.next_wake(service, now),
            State::PostStop(..) | State::Over(_) => None,
        }
    }

    pub fn handle(&mut self, event: Event, now: Time) {
        match event {
            Event::Asked(request) => self.asked(request, now),
            Event::Joined(ask) => self.joined(&ask, now),
            Event::KillNow => {
                self.asked(self.request(Cause::Command), now);
                self.stopping(now, |it, cx| it.shutdown.kill_now(KillReason::Ordered, cx));
            }
            Event::Interrupted(signal) => self.interrupted(signal),
            Event::HookEnded { passed } => match (&self.state, &mut self.starting) {
                (State::Serving, Some(starting)) => starting.hook_ended(passed, now, &mut self.out),
                (State::PostStop(..), _) => self.next_post_stop(),
                _ => self.stopping(now, |it, cx| it.shutdown.hook_ended(passed, cx)),
            },
            Event::Glanced { name, is_plain } => {
                let is_known = is_plain && Server::named(&name).is_none();
                self.service.rename_main(name);
                if is_known {
                    self.stopping(now, |it, cx| it.shutdown.surveyed(cx));
                }
            }
            Event::MainIsWrapper(wrapper) => {
                self.service.fates.trust_exit_code();
                self.service.wrappers.push(*wrapper);
                self.stopping(now, |it, cx| it.shutdown.delegate(cx));
            }
            Event::Listed(tree) => {
                (self.service.tree, self.service.is_listing) = (tree, false);
                self.stopping(now, |it, cx| it.shutdown.listed(cx));
            }
            Event::Surveyed { tree, cost } => self.surveyed(tree, cost, now),
            Event::Swept { tree, cost } => {
                self.service.tree = tree;
                self.stopping(now, |it, _| {
                    it.shutdown.killing.iter_mut().for_each(|it| it.sweeps.ended(cost, now))
                });
            }
            Event::Headway => self.stopping(now, |it, cx| {
                it.shutdown.killing.iter_mut().for_each(|killing| killing.headway(cx.service, now));
            }),
            Event::Watched(reaction) => {
                self.stopping(now, |it, cx| it.shutdown.watched(reaction, cx))
            }
            Event::PortsFound => self.stopping(now, |it, cx| it.shutdown.ports_found(cx)),
            Event::DrainRead(reading) => {
                self.stopping(now, |it, cx| it.shutdown.drain_read(reading, cx))
            }
            Event::Sampled { sample, cost } => {
                self.stopping(now, |it, cx| it.sampled(sample, cost, cx))
            }
            Event::DumpTargets(targets) => {
                self.stopping(now, |it, cx| it.shutdown.dump(targets, cx))
            }
            Event::Ended(death) => self.ended(death),
            Event::NoChildren => self.service.has_children = false,
            Event::Heard(pid, entry) => self.heard(pid, entry),
        }
    }

    /// Does what is due. Call it once all that has happened by `now` has been handled, so that a
    /// service which ended in time is never called killed.
    pub fn tick(&mut self, now: Time) {
        if matches!(self.state, State::Serving) {
            self.serve(now);
        }
        let mut is_over = false;
        self.stopping(now, |it, cx| is_over = it.tick(cx));
        if is_over {
            self.conclude(now);
        }
    }

    fn serve(&mut self, now: Time) {
        let fates = &self.service.fates;
        match fates.main {
            _ if self.service.side == Side::Caller => {}
            _ if !self.service.has_children => self.conclude(now),
            Some(status) if !self.is_following() => {
                self.asked(self.request(Cause::Exit(status.code())), now)
            }
            Some(_) | None => {
                if let Some(crash) = fates.crash.as_ref().filter(|_| !self.has_told_of_crash) {
                    self.has_told_of_crash = true;
                    let daemon = crash.stand_in.clone();
                    self.out.extend(daemon.map(|it| Action::Say(Notice::Crash(it, crash.signal))));
                }
                match self.starting.as_mut().is_none_or(|it| it.tick(now, &mut self.out)) {
                    true => self.service.survey_if_due(None, now, &mut self.out),
                    false => self.asked(self.request(Cause::NotReady), now),
                }
            }
        }
    }

    fn is_following(&self) -> bool {
        self.setup.follow && self.service.fates.main == Some(Status::Exited(0))
    }

    fn request(&self, cause: Cause) -> Request {
        self.setup.relay.request(cause, Signal::TERM)
    }

    fn stopping(&mut self, now: Time, step: impl FnOnce(&mut Stopping, &mut Context)) {
        if let State::Stopping(stopping) = &mut self.state {
            step(stopping, &mut Context { service: &mut self.service, out: &mut self.out, now });
        }
    }

    fn asked(&mut self, request: Request, now: Time) {
        match self.state {
            State::Serving => self.begin(request, now, now),
            _ => self.stopping(now, |it, cx| it.shutdown.insist(request, cx)),
        }
    }

    fn joined(&mut self, ask: &Ask, now: Time) {
        let is_first = matches!(self.state, State::Serving);
        if is_first {
            let Request { cause, signal, is_chosen, platform } = ask.request;
            let cause = if cause == Cause::CtrlC { cause } else { Cause::Signal(signal) };
            let own = self.setup.relay.request(cause, signal);
            let request = Request { is_chosen: own.is_chosen || is_chosen, platform, ..own };
            self.begin(request, now.saturating_sub(ask.age), now);
        }
        self.stopping(now, |it, cx| it.shutdown.join(ask, is_first, cx));
    }

    fn begin(&mut self, request: Request, began: Time, now: Time) {
        let mut plan = self.setup.plan.clone();
        // Hooks and drain spare a node's clients, and what a dead main process left has none.
        // Nor has a generation that never took over, whose hooks would take the serving one out.
        if matches!(request.cause, Cause::Exit(_))
            || self.starting.as_ref().is_some_and(Starting::has_no_clients)
        {
            plan = plan.without_holds();
        } else if self.is_following() {
            // That crash has had its warning, and the rest of the service has run on.
            self.service.fates.crash.take_if(|_| self.has_told_of_crash);
        }
        let cx = &mut Context { service: &mut self.service, out: &mut self.out, now };
        cx.out.push(Action::CancelHook);
        let mut shutdown = Shutdown::new(plan, request, began, cx);
        shutdown.look(cx);
        let reporter = Reporter::new(began, self.setup.progress, self.setup.redraws);
        self.state = State::Stopping(Stopping::new(shutdown, reporter).into());
    }

    fn interrupted(&mut self, signal: Signal) {
        let end = match &self.state {
            // Leaving in the middle of a sweep would leave processes suspended.
            State::Stopping(it) if it.shutdown.phase == Phase::Killing => return,
            State::Serving | State::Stopping(_) => End::Interrupted(signal),
            State::PostStop(verdict, _) => {
                self.out.push(Action::Say(Notice::PostStopInterrupted));
                End::Concluded(verdict.clone())
            }
            State::Over(_) => return,
        };
        self.out.push(Action::CancelHook);
        self.state = State::Over(end);
    }

    fn surveyed(&mut self, tree: Tree, cost: Duration, now: Time) {
        let is_following = self.is_following();
        let service = &mut self.service;
        service.tree = tree;
        let topmost: Vec<_> = service.topmost().filter(|_| is_following).cloned().collect();
        if !topmost.is_empty() {
            service.heads = topmost.iter().map(Named::from).collect();
            self.out.push(Action::Follow(topmost));
        }
        service.surveys.ended(cost, now);
        self.stopping(now, |it, cx| it.shutdown.surveyed(cx));
        let routing =
            if let State::Stopping(it) = &self.state { Some(&it.shutdown.routing) } else { None };
        let predates =
            |member: &Member| routing.is_none_or(|routing| routing.predates_signal(member));
        self.service.fates.survey(&self.service.tree, predates);
    }

    fn ended(&mut self, death: Death) {
        let (was_following, service) = (self.is_following(), &mut self.service);
        let member = service.tree.remove(&death.pid);
        if let Some(wrapper) = service.wrappers.iter_mut().find(|it| it.pid == death.pid) {
            wrapper.status = death.status;
        }
        let mut stopping = if let State::Stopping(it) = &mut self.state { Some(it) } else { None };
        let asked = stopping.as_ref().map_or(SignalSet::EMPTY, |it| it.shutdown.signals_sent());
        let is_requested = stopping
            .as_ref()
            .is_some_and(|it| !matches!(it.shutdown.request.cause, Cause::Exit(_)));
        let is_orphan = member
            .as_ref()
            .and_then(|it| it.parent)
            .is_none_or(|it| !service.tree.contains_key(&it));
        match &member {
            Some(main) if main.role == Role::Main => {
                let is_followed = self.setup.follow && death.status == Some(Status::Exited(0));
                service.fates.main_ended(main, death, asked, is_followed);
                if let Some(stopping) = stopping.as_mut().filter(|_| !is_followed) {
                    stopping.shutdown.main_ended(death.status);
                }
            }
            _ if is_requested || was_following => {
                service.fates.other_ended(member.as_ref(), death, asked)
            }
            Some(_) | None => {}
        }
        if was_following && is_orphan {
            self.last_code = death.status.map(Status::code);
        }
        match (stopping, member) {
            (Some(it), member) => it.shutdown.noticed_exit(member, service),
            (None, Some(_)) if self.setup.follow => service.surveys.want(),
            (None, _) => {}
        }
    }

    fn heard(&mut self, pid: Pid, entry: Entry) {
        if let Entry::Said { message, is_warning } = &entry {
            self.out.push(match self.service.side {
                Side::Caller => Action::Say(Notice::Heard(message.clone(), *is_warning)),
                // An inner wrapper has said it on our stderr, and our own callers should hear it.
                Side::Wrapper => Action::Publish(entry.clone()),
            });
        }
        if let Some(wrapper) = self.service.wrappers.iter_mut().find(|wrapper| wrapper.pid == pid) {
            wrapper.hear(entry);
        }
    }

    fn conclude(&mut self, now: Time) {
        let service = &self.service;
        let mut evidence = match std::mem::replace(&mut self.state, State::Serving) {
            State::Stopping(stopping) => stopping.evidence(service, now),
            State::Serving | State::PostStop(..) | State::Over(_) => Evidence::default(),
        };
        if matches!(evidence.failure, Some(Failure::Refused)) && service.side == Side::Wrapper {
            self.starting.iter_mut().for_each(|starting| starting.resume(now));
            self.service.wrappers.clear();
            return self.out.push(Action::Publish(Entry::Refused));
        }
        evidence.crash = service.fates.crash.clone();
        if service.side == Side::Wrapper {
            let followed = self.last_code.filter(|_| evidence.shutdown.is_none());
            evidence.exit_code = followed.or(service.fates.main.map(Status::code));
        }
        let is_repeat = service.side == Side::Wrapper && evidence.wrappers.is_some();
        let verdict = verdict::decide(evidence);

        let is_covered = |hook: &u64| {
            let has_wrappers =
                service.side == Side::Caller && service.wrappers.len() >= service.heads.len();
            has_wrappers && service.wrappers.iter().all(|wrapper| wrapper.covers_post_stop(*hook))
        };
        let mut hooks: Vec<_> =
            self.setup.plan.post_stop.iter().copied().filter(|it| !is_covered(it)).rev().collect();
        if verdict.ending == Ending::Failed && service.side == Side::Caller {
            hooks.clear();
        }
        let is_news = !is_repeat && verdict.is_worth_telling();
        self.out.extend([
            Action::CancelHook,
            Action::Conclude { verdict: verdict.clone().into(), is_news },
        ]);
        self.state = State::PostStop(verdict.into(), hooks);
        self.next_post_stop();
    }

    fn next_post_stop(&mut self) {
        if let State::PostStop(verdict, hooks) = &mut self.state {
            match hooks.pop() {
                Some(hook) => self.out.push(Action::RunHook(HookId::PostStop(hook))),
                None => self.state = State::Over(End::Concluded(verdict.clone())),
            }
        }
    }
}
