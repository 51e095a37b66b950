//! Leaving a shutdown to the service's wrappers, and taking it back from one that cannot finish.

use super::action::{Action, Notice};
use super::journal::Ask;
use super::plan::{Drain, Grace, Plan};
use super::request::Request;
use super::service::{Context, Service, Side};
use super::timing::{Deadline, Time, earliest, fires};
use super::wrappers::Wrapper;
use crate::signal::Signal;
use crate::sys::kill::Note;

pub struct Handover {
    /// The deadline that binds the wrappers too.
    pub given: Option<Deadline>,
    pub has_asked: bool,
    /// When to order the wrappers that have no journal to kill.
    order_at: Option<Time>,
}

/// The part of `plan` that is run here. A step that every target's wrapper has or can take on runs
/// there, once. A caller's other hooks run with the caller's user, directory and variables.
pub fn own_part(plan: &Plan, service: &Service) -> Plan {
    let mut own = plan.clone();
    if is_all_delegated(service) {
        (own.delay, own.drain) = (Time::ZERO, Drain::default());
        // A default must not cut a hook, or kill after a takeover, sooner than the wrapper would.
        let longest = service.wrappers.iter().max_by_key(|wrapper| wrapper.grace());
        if let Some(longest) = longest.filter(|wrapper| wrapper.grace() > plan.grace.length())
            && let Some(theirs) = longest.plan.as_ref().filter(|_| plan.grace == Grace::Default)
        {
            own.grace = theirs.grace;
            own.reserve = own.reserve.max(theirs.reserve);
        }
        let is_covered =
            |hook: &u64| service.wrappers.iter().all(|wrapper| wrapper.covers_pre_stop(*hook));
        own.pre_stop.retain(|hook| service.side == Side::Wrapper || !is_covered(hook));
    }
    own
}

fn is_all_delegated(service: &Service) -> bool {
    let wrappers = &service.wrappers;
    !wrappers.is_empty()
        && wrappers.iter().all(|wrapper| wrapper.has_journal)
        && service.own().next().is_none()
}

impl Handover {
    pub fn new(given: Option<Deadline>) -> Self {
        Self { given, has_asked: false, order_at: None }
    }

    /// Asks the wrappers that have a journal. `done` are the hooks that have run here.
    pub fn ask(
        &mut self,
        request: Request,
        plan: &Plan,
        done: &[u64],
        began: Time,
        cx: &mut Context,
    ) {
        self.has_asked = true;
        let mut plan = Plan { grace: Grace::Default, ..plan.clone() };
        let mut began = began;
        if let Some(given) = self.given {
            (plan.grace, began) = (Grace::Given(given.grace), given.at - given.grace);
        }
        let ask = Ask { request, age: cx.now.saturating_sub(began), plan, done: done.into() };
        let asked = cx.service.wrappers.iter().filter(|wrapper| wrapper.has_journal);
        cx.out.extend(asked.map(|wrapper| Action::Ask(wrapper.pid, ask.clone().into())));
    }

    /// A wrapper with no journal runs its own steps after ours.
    pub fn signal(&mut self, signal: Signal, note: Note, cx: &mut Context) {
        self.order_at = self.given.map(|given| given.at);
        self.note(signal, note, cx);
    }

    fn note(&self, signal: Signal, note: Note, cx: &mut Context) {
        let told = cx.service.wrappers.iter().filter(|wrapper| !wrapper.has_journal);
        cx.out.extend(told.map(|wrapper| Action::Note(wrapper.pid, signal, note)));
    }

    /// A suspended wrapper would keep no deadline.
    pub fn continue_suspended(&self, cx: &mut Context) {
        let wrappers =
            cx.service.wrappers.iter().filter_map(|wrapper| cx.service.tree.get(&wrapper.pid));
        let suspended = wrappers.filter(|wrapper| self.has_asked && wrapper.suspended);
        cx.out.extend(suspended.map(|wrapper| Action::Signal(wrapper.pid, Signal::CONT)));
    }

    /// Whether a wrapper is still at work, or has left something that may be ours now.
    pub fn is_waiting(&self, service: &Service) -> bool {
        service.wrappers.iter().any(|wrapper| {
            let has_family = !wrapper.is_taken_over && service.family(wrapper.pid).next().is_some();
            !wrapper.has_refused && (service.tree.contains_key(&wrapper.pid) || has_family)
        })
    }

    pub fn next_wake(&self, service: &Service) -> Option<Time> {
        let takeovers = service.wrappers.iter().map(|wrapper| self.takeover_time(wrapper, service));
        earliest(takeovers.chain([self.order_at]))
    }

    /// Returns the wrappers whose families are ours from now on.
    pub fn tick(&mut self, cx: &mut Context) -> Vec<Wrapper> {
        if fires(&mut self.order_at, cx.now) {
            self.note(Signal::TERM, Note::KillNow, cx);
        }
        let mut taken = Vec::new();
        for index in 0..cx.service.wrappers.len() {
            let (service, wrapper) = (&*cx.service, &cx.service.wrappers[index]);
            let is_late = self.takeover_time(wrapper, service).is_some_and(|at| at <= cx.now);
            // What it seems to have left may only be what the last survey saw.
            let has_died = !wrapper.is_taken_over
                && !service.tree.contains_key(&wrapper.pid)
                && service.surveys.is_fresh()
                && !service.is_listing
                && (service.has_children || service.family(wrapper.pid).next().is_some());
            if has_died && wrapper.verdict.is_none() {
                cx.out.push(Action::Say(Notice::WrapperDied));
            }
            if has_died || is_late {
                taken.push(wrapper.clone());
                cx.service.wrappers[index].is_taken_over = true;
            }
        }
        taken
    }

    fn takeover_time(&self, wrapper: &Wrapper, service: &Service) -> Option<Time> {
        service.family(wrapper.pid).next().filter(|_| self.has_asked)?;
        wrapper.takeover_time(&self.given?)
    }
}
