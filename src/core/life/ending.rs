//! The end of a life: its verdict, and the post-stop hooks.

use super::{End, Life, State};
use crate::core::action::{Action, HookId, Notice};
use crate::core::journal::Entry;
use crate::core::service::{Service, Side};
use crate::core::shutdown::Phase;
use crate::core::timing::Time;
use crate::core::verdict::{self, Ending, Evidence, Failure, Verdict};
use crate::signal::Signal;
use crate::sys::process::Status;

impl Life {
    pub(super) fn conclude(&mut self, now: Time) {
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
            evidence.exit_code = self.last_code.or(service.fates.main.map(Status::code));
        }
        let is_repeat =
            service.side == Side::Wrapper && evidence.wrappers.is_some() && evidence.kill.is_none();
        let verdict = verdict::decide(evidence);

        let hooks = self.post_stop_hooks(&verdict);
        let is_news = !is_repeat && verdict.is_worth_telling();
        self.out.extend([
            Action::CancelHook,
            Action::Conclude { verdict: verdict.clone().into(), is_news },
        ]);
        self.state = State::PostStop(verdict.into(), hooks);
        self.next_post_stop();
    }

    /// The hooks to run here, the last first. A caller leaves out those that every wrapper has run.
    fn post_stop_hooks(&self, verdict: &Verdict) -> Vec<u64> {
        let Service { side, wrappers, heads, .. } = &self.service;
        if *side == Side::Caller && verdict.ending == Ending::Failed {
            return Vec::new();
        }
        let has_wrappers = *side == Side::Caller && wrappers.len() >= heads.len();
        let is_covered =
            |hook| has_wrappers && wrappers.iter().all(|wrapper| wrapper.covers_post_stop(hook));
        self.setup.plan.post_stop.iter().copied().filter(|hook| !is_covered(*hook)).rev().collect()
    }

    pub(super) fn next_post_stop(&mut self) {
        if let State::PostStop(verdict, hooks) = &mut self.state {
            match hooks.pop() {
                Some(hook) => self.out.push(Action::RunHook(HookId::PostStop(hook))),
                None => self.state = State::Over(End::Concluded(verdict.clone())),
            }
        }
    }

    pub(super) fn interrupted(&mut self, signal: Signal) {
        let end = match &self.state {
            // Leaving in the middle of a sweep would leave processes suspended.
            State::Stopping(stopping) if stopping.shutdown.phase == Phase::Killing => return,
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
}
