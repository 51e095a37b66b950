//! Driving one shutdown: feeding the state machine, and carrying out what it says.

use std::time::{Duration, Instant};

use super::draining::Draining;
use super::dump::{Dump, Dumper};
use super::progress::Progresses;
use super::surveys::Mode;
use super::{Driver, News, hook_failure, verdict};
use crate::hook::Hook;
use crate::inspect::drain;
use crate::inspect::procfs::Moment;
use crate::report::{self, Cause, Stage, Verdict};
use crate::service::{Demand, Life, Request, Service};
use crate::shutdown::{Action, Event, Phase, Plan, Shutdown};
use crate::signal::Signal;

/// The settings of a shutdown.
#[derive(Clone, Default)]
pub struct Stop {
    pub plan: Plan,
    pub pre_stop: Vec<Hook>,
    pub drain: drain::Settings,
    pub dump: Dump,
    pub progress: Duration,
}

pub enum Conclusion {
    Verdict(Box<Verdict>),
    /// `stop` was interrupted by this signal.
    Abandoned(Signal),
}

struct Run<'a, S> {
    driver: &'a mut Driver<S>,
    settings: &'a Stop,
    machine: Shutdown,
    progress: Progresses,
    draining: Draining,
    dumper: Dumper,
    evidence: verdict::Evidence,
}

impl<S: Service> Driver<S> {
    /// Shuts the service down. `announce` is called once the first step has been taken.
    pub fn stop(
        &mut self,
        settings: &Stop,
        request: Request,
        announce: impl FnOnce(&dyn Service),
    ) -> Conclusion {
        let now = Instant::now();
        crate::worker::keep_threads();
        let is_wrapper = !settings.plan.survey_first;
        let mut news = News { demands: std::mem::take(&mut self.unanswered), ..News::default() };
        let mut run = Run {
            driver: self,
            settings,
            machine: Shutdown::begin(
                settings.plan,
                request.signal,
                request.cause == Cause::CtrlC,
                now,
            ),
            progress: Progresses::new(now, settings.progress, &settings.drain.ports, is_wrapper),
            draining: Draining::default(),
            dumper: Dumper::default(),
            evidence: verdict::Evidence::default(),
        };
        run.driver.surveys.want();
        run.act();
        announce(&run.driver.service);
        let mut known_at = now;
        loop {
            if let Some(signal) = run.digest(news) {
                run.driver.hooks.cancel();
                return Conclusion::Abandoned(signal);
            }
            // Timers go by when the last turn began, so the deadline fires only after a look at the
            // service from past it. What ended while we were suspended is not called killed.
            run.machine.tick(known_at);
            run.act();
            if let Phase::Done(outcome) = run.machine.phase() {
                run.progress.collect();
                run.evidence.dump = run.dumper.sent;
                let elapsed = run.machine.began().elapsed();
                let verdict = run.evidence.verdict(
                    outcome,
                    elapsed,
                    &mut run.driver.service,
                    run.progress.latest(),
                );
                return Conclusion::Verdict(verdict.into());
            }
            known_at = Instant::now();
            let due = run.machine.next_wake().filter(|wake| *wake <= known_at);
            let wake = due.unwrap_or_else(|| run.look_around(known_at));
            news = run.driver.turn(Some(wake), true);
        }
    }
}

impl<S: Service> Run<'_, S> {
    /// Tells the machine what has happened. Returns a signal that interrupts us.
    fn digest(&mut self, news: News) -> Option<Signal> {
        let now = Instant::now();
        let is_gone = match self.driver.service.life() {
            Life::Gone => true,
            Life::NoneKnown => !self.driver.surveys.may_find_more(now),
            Life::Running | Life::Leftovers(_) => false,
        };
        if is_gone {
            self.machine.handle(Event::Gone, now);
        }
        if self.driver.surveys.is_on_first_sweep(now) {
            self.machine.handle(Event::Sweeping, now);
        }
        for demand in news.demands {
            match demand {
                Demand::Stop(request) if request.cause == Cause::CtrlC => {
                    self.machine.handle(Event::CtrlC, now)
                }
                Demand::Stop(_) => log::debug!("already stopping"),
                Demand::KillNow => self.machine.handle(Event::KillNow, now),
                // Leaving in the middle of a sweep would leave processes suspended.
                Demand::Abandon(_)
                    if matches!(self.machine.phase(), Phase::Killing(_) | Phase::Done(_)) => {}
                Demand::Abandon(signal) => return Some(signal),
            }
        }
        if let (Some(outcome), Phase::Hook(index)) = (news.hook, self.machine.phase()) {
            if let Err(cause) = &outcome {
                report::warn(&hook_failure("pre-stop", &self.settings.pre_stop[index], cause));
            }
            self.machine.handle(Event::HookEnded { passed: outcome.is_ok() }, now);
        }
        if news.changed {
            self.driver.surveys.want();
        }
        if news.surveyed {
            self.machine.handle(Event::Surveyed(&self.driver.service.doomed(true)), now);
            self.draining.scout(&self.settings.drain, self.driver.service.members());
        }
        if let Some(ports) = self.draining.collect_ports(&self.settings.drain, now) {
            self.progress.use_ports(ports);
            self.machine.handle(Event::Scouted, now);
        }
        if self.draining.collect_reading() {
            self.machine.handle(Event::Drained, now);
        }
        if self.machine.phase() == Phase::Countdown {
            self.dumper.advance(&mut self.driver.service);
        }
        None
    }

    fn act(&mut self) {
        while let Some(action) = self.machine.next_action() {
            log::trace!("{action:?}");
            let service = &mut self.driver.service;
            match action {
                Action::RunHook(index) => {
                    self.driver.start_hook(&self.settings.pre_stop[index], &[], false)
                }
                Action::CutShort(phase) => self.warn_of_cut(phase),
                Action::Survey => self.driver.surveys.want(),
                Action::SignalMain(signal) => {
                    self.driver.surveys.signalled = Some(Moment::now());
                    service.signal_main(signal);
                }
                Action::Signal(pid, signal) => service.members().signal(pid, signal, None),
                Action::OfferKill => report::note("already stopping (Ctrl+C again kills now)"),
                Action::Dump => {
                    // The verdict names the threads of this last sample.
                    self.progress.sample(service);
                    self.dumper.start(self.settings.dump, service, &self.machine);
                }
                Action::Kill => {
                    service.kill_at_once();
                    self.evidence = verdict::Evidence::gather(service, &self.machine);
                    self.driver.surveys.want();
                }
            }
        }
        if !matches!(self.machine.phase(), Phase::Hook(_)) {
            self.driver.hooks.cancel();
        }
    }

    /// Starts the readings that are due, and says when to wake up.
    fn look_around(&mut self, now: Instant) -> Instant {
        let service = &mut self.driver.service;
        let mut wakes = vec![self.machine.next_wake()];
        let stage = match self.machine.phase() {
            Phase::Scout | Phase::Hook(_) => Some(Stage::Hook),
            Phase::Delay => Some(Stage::Delay),
            Phase::Drain => Some(Stage::Drain),
            Phase::Aim | Phase::Countdown => Some(Stage::Countdown),
            Phase::Killing(_) | Phase::Done(_) => None,
        };
        if service.life() != Life::NoneKnown {
            self.driver.surveys.advance(
                service,
                stage.map_or(Mode::Killing, |_| Mode::Watching),
                now,
            );
        }
        if let Some(stage) = stage {
            self.progress.advance(service, stage, self.machine.deadline(), now);
            wakes.push(self.progress.next_wake());
        }
        if stage == Some(Stage::Drain) {
            wakes.push(self.draining.advance(service.members(), now));
        }
        wakes.into_iter().flatten().fold(now + Duration::from_secs(1), Instant::min)
    }

    fn warn_of_cut(&self, phase: Phase) {
        let what = match (phase, &self.draining.holder) {
            (Phase::Hook(index), _) => {
                format!("the pre-stop hook ({})", self.settings.pre_stop[index].label())
            }
            (Phase::Delay, _) => "the delay".into(),
            (_, Some(holder)) => format!("the drain, still waiting for {holder},"),
            (_, None) => "the drain".into(),
        };
        report::warn(&format!("{what} was cut short, as only the reserve is left"));
    }
}
