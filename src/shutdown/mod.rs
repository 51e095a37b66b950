//! One shutdown, as a state machine with no I/O. The caller passes in the time and what happened,
//! then takes out the actions and the next wake-up.
//!
//! ```text
//! Scout -> Hook(0..) -> Delay -> Drain -> Aim -> Countdown -> Killing -> Done
//! ```

mod member;
mod plan;
mod routing;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

pub use member::{Member, PipeId, Role};
pub use plan::Plan;
use routing::Routing;

use crate::signal::Signal;

/// A dump into a full pipe freezes a JVM, so it comes as late as leaves time to write it.
const DUMP_LEAD: Duration = Duration::from_millis(250);
/// How long SIGKILL gets to work. With the last report, lameduck has failed within 5 s.
const KILL_PATIENCE: Duration = Duration::from_millis(4500);
/// How often that starts again while SIGKILL is still on its way round a very large service.
const KILL_RENEWALS: u8 = 12;
/// How long the stop signal waits for a survey once the reserve has begun.
const AIM_PATIENCE: Duration = Duration::from_millis(100);
/// How long the first step waits to learn the service's ports: for a drain, and for reports only.
const SCOUT_PATIENCE: Duration = Duration::from_millis(250);
const SCOUT_FOR_REPORTS: Duration = Duration::from_millis(5);
/// A Ctrl+C this soon after the first is a bounce or a held key.
const SECOND_CTRL_C: Duration = Duration::from_secs(1);

pub struct Shutdown {
    plan: Plan,
    began: Instant,
    phase: Phase,
    timers: [Option<Instant>; Timer::ALL.len()],
    routing: Routing,
    first_ctrl_c: Option<Instant>,
    renewals_left: u8,
    actions: VecDeque<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Waiting to learn the service's ports, since a hook or the signal may close its listeners.
    Scout,
    Hook(usize),
    Delay,
    Drain,
    /// Waiting for a fresh survey: a foreign process's children are lost once it has exited.
    Aim,
    Countdown,
    Killing(KillReason),
    Done(Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KillReason {
    Deadline,
    CtrlC,
    /// `lameduck stop` was given a shorter grace.
    Ordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Graceful,
    Killed(KillReason),
    /// Something outlived SIGKILL.
    Unkillable,
    /// The deadline passed, and the plan forbids killing.
    Overdue,
    /// A hook that had to pass did not. Nothing was signalled.
    Refused,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    CtrlC,
    KillNow,
    Scouted,
    HookEnded {
        passed: bool,
    },
    Drained,
    /// The live processes that this shutdown answers for.
    Surveyed(&'a [&'a Member]),
    /// SIGKILL has not reached every process yet, and is getting there.
    Sweeping,
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    RunHook(usize),
    /// The reserve began in this phase, so its hook or drain must end.
    CutShort(Phase),
    Survey,
    SignalMain(Signal),
    Signal(Pid, Signal),
    /// Tell the user that another Ctrl+C kills.
    OfferKill,
    Dump,
    Kill,
}

/// In the order in which they fire when they are due together.
#[derive(Clone, Copy)]
enum Timer {
    /// The end of the delay, or of a wait for `/proc`.
    Step,
    Reserve,
    Dump,
    Deadline,
    GiveUp,
}

impl Timer {
    const ALL: [Self; 5] = [Self::Step, Self::Reserve, Self::Dump, Self::Deadline, Self::GiveUp];
}

impl Shutdown {
    pub fn begin(plan: Plan, signal: Signal, by_ctrl_c: bool, now: Instant) -> Self {
        let mut this = Self {
            plan,
            began: now,
            phase: Phase::Scout,
            timers: [None; _],
            routing: Routing::new(signal, plan.all, by_ctrl_c),
            first_ctrl_c: by_ctrl_c.then_some(now),
            renewals_left: KILL_RENEWALS,
            actions: VecDeque::new(),
        };
        this.set(Timer::Reserve, plan.hold_limit.map(|limit| now + limit));
        this.set(Timer::Deadline, this.deadline());
        this.enter(Phase::Scout, now);
        this
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn began(&self) -> Instant {
        self.began
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.plan.grace.map(|grace| self.began + grace)
    }

    /// Whether lameduck has sent `member` the stop signal.
    pub fn has_signalled(&self, member: &Member) -> bool {
        self.routing.has_signalled(member)
    }

    pub fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// When `tick` must be called next.
    pub fn next_wake(&self) -> Option<Instant> {
        self.next_timer().map(|(at, _)| at)
    }

    pub fn handle(&mut self, event: Event, now: Instant) {
        use Phase::{Aim, Countdown, Delay, Done, Drain, Hook, Killing, Scout};
        match (event, self.phase) {
            (_, Done(_)) => {}
            (Event::Gone, Killing(reason)) => self.enter(Done(Outcome::Killed(reason)), now),
            (Event::Gone, Scout | Hook(_) | Delay | Drain | Aim | Countdown) => {
                self.enter(Done(Outcome::Graceful), now);
            }
            (Event::Sweeping, _) => self.renew_patience(now),
            (_, Killing(_)) => {}
            (Event::KillNow, _) => self.enter(Killing(KillReason::Ordered), now),
            (Event::CtrlC, _) => self.ctrl_c(now),
            (Event::Scouted, Scout) => self.enter(Hook(0), now),
            (Event::Scouted, Hook(_) | Delay | Drain | Aim | Countdown) => {}
            (Event::HookEnded { passed: false }, Hook(_)) if self.plan.hooks_must_pass => {
                self.enter(Done(Outcome::Refused), now);
            }
            (Event::HookEnded { .. }, Hook(index)) => self.enter(Hook(index + 1), now),
            (Event::HookEnded { .. }, Scout | Delay | Drain | Aim | Countdown) => {}
            (Event::Drained, Drain) => self.enter(Aim, now),
            (Event::Drained, Scout | Hook(_) | Delay | Aim | Countdown) => {}
            (Event::Surveyed(members), Aim) => {
                self.enter(Countdown, now);
                self.route(members, now);
            }
            (Event::Surveyed(members), Countdown) => self.route(members, now),
            (Event::Surveyed(_), Scout | Hook(_) | Delay | Drain) => {}
        }
    }

    /// Fires the timers that are due.
    pub fn tick(&mut self, now: Instant) {
        use Phase::{Aim, Countdown, Delay, Done, Drain, Hook, Killing, Scout};
        while let Some((_, timer)) = self.next_timer().filter(|(at, _)| *at <= now) {
            self.set(timer, None);
            match (timer, self.phase) {
                (Timer::Step, Scout) => self.enter(Hook(0), now),
                // Whatever comes next is cut short in its turn.
                (Timer::Reserve, Scout) => {
                    self.enter(Hook(0), now);
                    self.set(Timer::Reserve, self.plan.hold_limit.map(|limit| self.began + limit));
                }
                (Timer::Step, Delay) => self.enter(Drain, now),
                (Timer::Step, Aim) => self.enter(Countdown, now),
                (Timer::Step, Hook(_) | Drain | Countdown | Killing(_) | Done(_)) => {}
                (Timer::Reserve, cut @ (Hook(_) | Delay | Drain)) => {
                    self.actions.push_back(Action::CutShort(cut));
                    let refused = matches!(cut, Hook(_)) && self.plan.hooks_must_pass;
                    self.enter(if refused { Done(Outcome::Refused) } else { Aim }, now);
                }
                (Timer::Reserve, Aim) => self.set(Timer::Step, Some(now + AIM_PATIENCE)),
                (Timer::Reserve, Countdown) => self.actions.push_back(Action::Survey),
                (Timer::Reserve, Killing(_) | Done(_)) => {}
                (Timer::Dump, _) => self.actions.push_back(Action::Dump),
                (Timer::Deadline, _) if self.plan.kill => {
                    self.enter(Killing(KillReason::Deadline), now);
                }
                (Timer::Deadline, phase) => {
                    if phase != Countdown {
                        self.enter(Countdown, now);
                    }
                    self.enter(Done(Outcome::Overdue), now);
                }
                (Timer::GiveUp, _) => self.enter(Done(Outcome::Unkillable), now),
            }
        }
    }

    /// Enters `phase`, or the first one after it that has something to do.
    fn enter(&mut self, phase: Phase, now: Instant) {
        self.phase = phase;
        self.set(Timer::Step, None);
        match phase {
            Phase::Scout if self.plan.drain => self.set(Timer::Step, Some(now + SCOUT_PATIENCE)),
            Phase::Scout if self.plan.survey_first => {
                self.set(Timer::Step, Some(now + SCOUT_FOR_REPORTS))
            }
            Phase::Scout => self.enter(Phase::Hook(0), now),
            Phase::Hook(index) if index >= self.plan.hooks => self.enter(Phase::Delay, now),
            Phase::Hook(index) => self.actions.push_back(Action::RunHook(index)),
            Phase::Delay if self.plan.delay.is_zero() => self.enter(Phase::Drain, now),
            Phase::Delay => self.set(Timer::Step, Some(now + self.plan.delay)),
            Phase::Drain if !self.plan.drain => self.enter(Phase::Aim, now),
            Phase::Drain => {}
            Phase::Aim if !self.plan.survey_first => self.enter(Phase::Countdown, now),
            Phase::Aim => {
                self.actions.push_back(Action::Survey);
                self.set(Timer::Step, self.in_reserve(now).then(|| now + AIM_PATIENCE));
            }
            Phase::Countdown => {
                let signal = self.routing.open();
                self.actions.extend([Action::SignalMain(signal), Action::Survey]);
                let deadline = self.deadline().filter(|deadline| *deadline > now);
                self.set(Timer::Dump, deadline.map(|at| at - DUMP_LEAD.min((at - now) / 2)));
            }
            Phase::Killing(_) => {
                self.timers = [None; _];
                self.set(Timer::GiveUp, Some(now + KILL_PATIENCE));
                // Whatever a late wake-up queued first would only delay the kill.
                self.actions.retain(|action| matches!(action, Action::SignalMain(_)));
                self.actions.push_back(Action::Kill);
            }
            Phase::Done(outcome) => {
                self.timers = [None; _];
                if matches!(outcome, Outcome::Graceful | Outcome::Killed(_)) {
                    self.actions.clear();
                }
            }
        }
    }

    fn ctrl_c(&mut self, now: Instant) {
        match self.first_ctrl_c {
            Some(first) if now >= first + SECOND_CTRL_C => {
                self.enter(Phase::Killing(KillReason::CtrlC), now);
            }
            Some(_) => {}
            None => {
                self.first_ctrl_c = Some(now);
                self.actions.push_back(Action::OfferKill);
            }
        }
    }

    /// Giving up in the middle of a sweep would leave processes suspended that can be killed.
    fn renew_patience(&mut self, now: Instant) {
        let is_due = self.timers[Timer::GiveUp as usize].is_some_and(|at| at <= now);
        if is_due && self.renewals_left > 0 {
            self.renewals_left -= 1;
            self.set(Timer::GiveUp, Some(now + KILL_PATIENCE));
        }
    }

    fn route(&mut self, members: &[&Member], now: Instant) {
        let signals = self.routing.route(members, self.in_reserve(now));
        self.actions.extend(signals.into_iter().map(|(pid, signal)| Action::Signal(pid, signal)));
    }

    fn in_reserve(&self, now: Instant) -> bool {
        self.plan.hold_limit.is_some_and(|limit| now >= self.began + limit)
    }

    fn set(&mut self, timer: Timer, at: Option<Instant>) {
        self.timers[timer as usize] = at;
    }

    fn next_timer(&self) -> Option<(Instant, Timer)> {
        let set = self.timers.into_iter().zip(Timer::ALL);
        set.filter_map(|(at, timer)| Some((at?, timer))).min_by_key(|(at, _)| *at)
    }
}
