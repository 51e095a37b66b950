//! A service's life under lameduck: start-up, serving, one shutdown, the verdict, post-stop hooks.

mod ending;
mod news;

use std::time::Duration;

use super::action::{Action, Notice};
use super::event::Event;
use super::journal::Ask;
use super::killing::Killing;
use super::member::{Member, Tree};
use super::plan::Plan;
use super::progress::Reporter;
use super::relay::Relay;
use super::request::{Cause, Request};
use super::sample::Named;
use super::servers::Server;
use super::service::{Context, Service, Side};
use super::shutdown::Shutdown;
use super::startup::{Starting, Startup};
use super::stopping::Stopping;
use super::timing::{Time, earliest};
use super::verdict::{KillReason, Verdict};
use super::wrappers::Wrapper;
use crate::signal::Signal;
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

impl State {
    fn shutdown(&mut self) -> Option<&mut Shutdown> {
        if let Self::Stopping(stopping) = self { Some(&mut stopping.shutdown) } else { None }
    }

    fn killing(&mut self) -> Option<&mut Killing> {
        self.shutdown()?.killing.as_mut()
    }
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
        Self {
            setup,
            service,
            starting: None,
            state: State::Serving,
            last_code: None,
            has_told_of_crash: false,
            out: Vec::new(),
        }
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
                self.in_shutdown(now, |shutdown, cx| shutdown.kill_now(KillReason::Ordered, cx));
            }
            Event::Interrupted(signal) => self.interrupted(signal),
            Event::HookEnded { passed } => match (&self.state, &mut self.starting) {
                (State::Serving, Some(starting)) => starting.hook_ended(passed, now, &mut self.out),
                (State::PostStop(..), _) => self.next_post_stop(),
                _ => self.in_shutdown(now, |shutdown, cx| shutdown.hook_ended(passed, cx)),
            },
            Event::Glanced { name, is_plain } => {
                let is_known = is_plain && Server::named(&name).is_none();
                self.service.rename_main(name);
                if is_known {
                    self.in_shutdown(now, |shutdown, cx| shutdown.surveyed(cx));
                }
            }
            Event::MainIsWrapper(wrapper) => {
                self.service.fates.trust_exit_code();
                self.service.wrappers.push(*wrapper);
                self.in_shutdown(now, |shutdown, cx| shutdown.delegate(cx));
            }
            Event::Listed(tree) => {
                (self.service.tree, self.service.is_listing) = (tree, false);
                self.in_shutdown(now, |shutdown, cx| shutdown.listed(cx));
            }
            Event::Surveyed { tree, cost } => self.surveyed(tree, cost, now),
            Event::Swept { tree, cost } => {
                self.service.tree = tree;
                if let Some(killing) = self.state.killing() {
                    killing.swept(cost, now);
                }
            }
            Event::Headway => {
                if let Some(killing) = self.state.killing() {
                    killing.headway(&self.service, now);
                }
            }
            Event::Watched(reaction) => {
                self.in_shutdown(now, |shutdown, cx| shutdown.watched(reaction, cx))
            }
            Event::PortsFound => self.in_shutdown(now, |shutdown, cx| shutdown.ports_found(cx)),
            Event::DrainRead(reading) => {
                self.in_shutdown(now, |shutdown, cx| shutdown.drain_read(reading, cx))
            }
            Event::Sampled { sample, cost } => {
                self.stopping(now, |stopping, cx| stopping.sampled(sample, cost, cx))
            }
            Event::DumpTargets(targets) => {
                self.in_shutdown(now, |shutdown, cx| shutdown.dump(targets, cx))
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
        self.stopping(now, |stopping, cx| is_over = stopping.tick(cx));
        if is_over {
            self.conclude(now);
        }
    }

    fn serve(&mut self, now: Time) {
        match self.service.fates.main {
            _ if self.service.side == Side::Caller => {}
            _ if !self.service.has_children => self.conclude(now),
            Some(status) if !self.is_following() => {
                self.asked(self.request(Cause::Exit(status.code())), now)
            }
            Some(_) | None => {
                self.tell_of_crash();
                let starting = self.starting.as_mut();
                if starting.is_none_or(|starting| starting.tick(now, &mut self.out)) {
                    self.service.survey_if_due(None, now, &mut self.out);
                } else {
                    self.asked(self.request(Cause::NotReady), now);
                }
            }
        }
    }

    /// One of several followed daemons may crash while the others run on.
    fn tell_of_crash(&mut self) {
        let Some(crash) = &self.service.fates.crash else { return };
        if !std::mem::replace(&mut self.has_told_of_crash, true)
            && let Some(daemon) = crash.stand_in.clone()
        {
            self.out.push(Action::Say(Notice::Crash(daemon, crash.signal)));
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

    fn in_shutdown(&mut self, now: Time, step: impl FnOnce(&mut Shutdown, &mut Context)) {
        self.stopping(now, |stopping, cx| step(&mut stopping.shutdown, cx));
    }

    fn asked(&mut self, request: Request, now: Time) {
        match self.state {
            State::Serving => self.begin(request, now, now),
            _ => self.in_shutdown(now, |shutdown, cx| shutdown.insist(request, cx)),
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
        self.in_shutdown(now, |shutdown, cx| shutdown.join(ask, is_first, cx));
    }

    fn begin(&mut self, request: Request, began: Time, now: Time) {
        self.last_code = None;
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
}
