//! Driving one shutdown: feeding the state machine, and carrying out what it says.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::lane::Lane;
use super::progress::Progresses;
use super::surveys::Mode;
use super::{Driver, News, hook_failure, verdict};
use crate::hook::Hook;
use crate::inspect::drain::{self, Drain, Reading};
use crate::inspect::ports::Ports;
use crate::inspect::procfs::{self, Moment};
use crate::inspect::sweep;
use crate::inspect::threads::dumps_on_quit;
use crate::report::{self, Cause, Stage, Verdict};
use crate::service::{Demand, Life, Request, Service};
use crate::shutdown::{Action, Event, Member, Phase, Plan, Shutdown};
use crate::signal::Signal;

/// A sweep that reaches fewer processes than this in so long is stuck in `/proc`. What is known is
/// then killed without it.
const SWEEP_PACE: (usize, Duration) = (10, Duration::from_millis(200));

/// The settings of a shutdown.
#[derive(Clone, Default)]
pub struct Stop {
    pub plan: Plan,
    pub pre_stop: Vec<Hook>,
    pub drain: drain::Settings,
    pub dump: Dump,
    pub progress: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Dump {
    #[default]
    ForJvms,
    Never,
    With(Signal),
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
    drain_lane: Lane<(Drain, Reading)>,
    /// The drain between readings, and when the next is due.
    drain: Option<(Drain, Instant)>,
    dump_lane: Lane<Vec<Pid>>,
    scout_lane: Lane<Ports>,
    has_surveyed: bool,
    /// What held the drain at its last reading.
    holder: Option<String>,
    /// When to look at the sweep's pace, and its count at the last look.
    sweep_check: Option<(Instant, usize)>,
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
            drain_lane: Lane::default(),
            drain: None,
            dump_lane: Lane::default(),
            scout_lane: Lane::default(),
            has_surveyed: false,
            holder: None,
            sweep_check: None,
            evidence: verdict::Evidence::default(),
        };
        run.driver.surveys.want();
        run.act();
        announce(&run.driver.service);
        loop {
            if let Some(signal) = run.digest(news) {
                run.driver.hooks.cancel();
                return Conclusion::Abandoned(signal);
            }
            run.machine.tick(Instant::now());
            run.act();
            if let Phase::Done(outcome) = run.machine.phase() {
                run.progress.collect();
                let elapsed = run.machine.began().elapsed();
                let verdict = run.evidence.verdict(
                    outcome,
                    elapsed,
                    &run.driver.service,
                    run.progress.latest(),
                );
                return Conclusion::Verdict(verdict.into());
            }
            let wake = run.look_around(Instant::now());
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
            if !std::mem::replace(&mut self.has_surveyed, true) {
                let (mut ports, pids) = (Ports::new(&self.settings.drain.ports), self.pids());
                self.scout_lane.start(move || {
                    let _ = ports.find(&pids);
                    ports
                });
            }
        }
        if let Some(ports) = self.scout_lane.collect() {
            self.drain = Some((Drain::new(self.settings.drain.clone(), ports.clone()), now));
            self.progress.use_ports(ports);
            self.machine.handle(Event::Scouted, now);
        }
        if let Some((drain, reading)) = self.drain_lane.collect() {
            reading.warnings.iter().for_each(|warning| report::warn(warning));
            self.holder = reading.holder;
            self.drain = reading.again.map(|at| (drain, at));
            if self.drain.is_none() {
                self.machine.handle(Event::Drained, now);
            }
        }
        if let Some(jvms) =
            self.dump_lane.collect().filter(|_| self.machine.phase() == Phase::Countdown)
        {
            self.send_dump(&jvms, Signal::QUIT);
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
                Action::Signal(pid, signal) => service.members().signal(pid, signal),
                Action::OfferKill => report::note("already stopping (Ctrl+C again kills now)"),
                Action::Dump => self.dump(),
                Action::Kill => {
                    service.kill_at_once();
                    self.evidence = verdict::Evidence::gather(service, &self.machine);
                    self.sweep_check = Some((Instant::now() + SWEEP_PACE.1, sweep::visits()));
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
            if let Some((mut drain, _)) = self.drain.take_if(|(_, at)| *at <= now) {
                let pids = self.pids();
                self.drain_lane.start(move || {
                    let reading = drain.read(&pids);
                    (drain, reading)
                });
            }
            wakes.push(self.drain.as_ref().map(|(_, at)| *at));
        }
        wakes.push(self.check_sweep(now));
        wakes.into_iter().flatten().fold(now + Duration::from_secs(1), Instant::min)
    }

    fn check_sweep(&mut self, now: Instant) -> Option<Instant> {
        if let Some((_, before)) = self.sweep_check.take_if(|(at, _)| *at <= now) {
            if sweep::visits() >= before + SWEEP_PACE.0 {
                self.sweep_check = Some((now + SWEEP_PACE.1, sweep::visits()));
            } else {
                let service = &mut self.driver.service;
                let pids: Vec<_> = service.doomed(false).iter().map(|it| it.pid).collect();
                service.members().signal_held(&pids, Signal::KILL);
            }
        }
        self.sweep_check.map(|(at, _)| at)
    }

    fn pids(&mut self) -> Vec<Pid> {
        self.driver.service.members().workers().map(|it| it.pid).collect()
    }

    fn warn_of_cut(&self, phase: Phase) {
        let what = match (phase, &self.holder) {
            (Phase::Hook(index), _) => {
                format!("the pre-stop hook ({})", self.settings.pre_stop[index].label())
            }
            (Phase::Delay, _) => "the delay".into(),
            (_, Some(holder)) => format!("the drain, still waiting for {holder},"),
            (_, None) => "the drain".into(),
        };
        report::warn(&format!("{what} was cut short, as only the reserve is left"));
    }

    fn dump(&mut self) {
        let service = &mut self.driver.service;
        self.progress.sample(service);
        let members = service.doomed(false);
        let pids = |rule: &dyn Fn(&Member) -> bool| {
            members.iter().filter(|it| rule(it)).map(|it| it.pid).collect()
        };
        match self.settings.dump {
            Dump::Never => {}
            Dump::ForJvms => {
                let members: Vec<Member> = members.into_iter().cloned().collect();
                let is_jvm = |it: &&Member| procfs::is_ours() && dumps_on_quit(it);
                self.dump_lane
                    .start(move || members.iter().filter(is_jvm).map(|it| it.pid).collect());
            }
            // A start script that does not catch it would only die of it.
            Dump::With(signal) => {
                let mut pids: Vec<_> = pids(&|it| it.catches.contains(signal));
                if pids.is_empty() {
                    pids = members
                        .iter()
                        .filter(|it| self.machine.has_signalled(it))
                        .map(|it| it.pid)
                        .collect();
                }
                self.evidence.dump = (!pids.is_empty()).then_some(signal);
                self.send_dump(&pids, signal);
            }
        }
    }

    fn send_dump(&mut self, pids: &[Pid], signal: Signal) {
        pids.iter().for_each(|pid| self.driver.service.members().signal(*pid, signal));
        if !pids.is_empty() {
            report::note(&format!("time is nearly up, sent {signal} for a stack dump"));
        }
    }
}
