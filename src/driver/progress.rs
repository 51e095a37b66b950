//! When to sample the service during a shutdown, and when to say what was found.

use std::time::{Duration, Instant};

use super::lane::Lane;
use crate::inspect::ports::Ports;
use crate::inspect::sample::{Named, Sample};
use crate::report::{self, Event, LiveLine, Progress, Stage, systemd};
use crate::service::Service;

/// The first line comes this long after the request, and lines about a change this far apart.
const SECOND: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);
/// A thread whose name was read must flush its `/proc` entries when it exits. Reading 10,000 makes
/// their kill a quarter slower.
const MOST_THREADS: usize = 1000;

pub struct Progresses {
    began: Instant,
    /// `--progress`. Zero repeats nothing.
    every: Duration,
    live: Option<LiveLine>,
    tells_systemd: bool,
    lane: Lane<(Sample, Ports)>,
    /// Lent to the lane while it samples.
    ports: Option<Ports>,
    latest: Option<Sample>,
    /// Samples are taken on a grid from the request, so that the seconds count down evenly.
    next_sample: Instant,
    /// The grid time of the sample under way. One taken for the verdict has none.
    sampling_for: Option<Instant>,
    next_redraw: Instant,
    last_line: Option<(Instant, Stage, String)>,
}

impl Progresses {
    pub fn new(began: Instant, every: Duration, ports: &[u16], is_wrapper: bool) -> Self {
        let live = if is_wrapper { None } else { LiveLine::new() };
        Self {
            began,
            every,
            next_sample: began + if live.is_some() { REDRAW } else { SECOND },
            live,
            tells_systemd: is_wrapper,
            lane: Lane::default(),
            ports: Some(Ports::new(ports)),
            latest: None,
            sampling_for: None,
            next_redraw: began + REDRAW,
            last_line: None,
        }
    }

    /// Starts from the ports that were found at the request.
    pub fn use_ports(&mut self, ports: Ports) {
        if let Some(own) = &mut self.ports {
            *own = ports;
        }
    }

    pub fn latest(&self) -> Option<&Sample> {
        self.latest.as_ref()
    }

    pub fn next_wake(&self) -> Option<Instant> {
        let sample = self.ports.as_ref().map(|_| self.next_sample);
        sample.into_iter().chain(self.live.as_ref().map(|_| self.next_redraw)).min()
    }

    /// Takes a sample now, unless one is under way.
    pub fn sample(&mut self, service: &mut dyn Service) {
        if let Some(mut ports) = self.ports.take() {
            let processes = service.members().workers().map(Named::from).collect();
            self.lane.start(move || (Sample::take(processes, &mut ports, MOST_THREADS), ports));
        }
    }

    /// Takes in a finished sample. True if there was one.
    pub fn collect(&mut self) -> bool {
        let Some((sample, ports)) = self.lane.collect() else {
            return false;
        };
        self.ports = Some(ports);
        // A service that has only its wrapper left has nothing to show.
        let has_news = !sample.processes.is_empty();
        self.latest = has_news.then_some(sample).or(self.latest.take());
        has_news
    }

    pub fn advance(
        &mut self,
        service: &mut dyn Service,
        stage: Stage,
        deadline: Option<Instant>,
        now: Instant,
    ) {
        let sampled_for = if self.collect() { self.sampling_for.take() } else { None };
        let redraw = self.live.is_some() && now >= self.next_redraw;
        if redraw {
            self.next_redraw = now + REDRAW;
        }
        if let Some(sample) = self.latest.as_ref().filter(|_| redraw || sampled_for.is_some()) {
            let own = deadline.map(|deadline| deadline.saturating_duration_since(now));
            let left = own.into_iter().chain(service.delegated_time_left()).min();
            let progress = Progress { stage, elapsed: now - self.began, left, sample };
            match (&self.live, sampled_for) {
                // A hook may be writing to the terminal.
                (Some(live), _) if stage != Stage::Hook => live.draw(&progress),
                (_, Some(at)) => {
                    if self.tells_systemd {
                        systemd::status(&Event::Progress(&progress), left);
                    }
                    if self.is_worth_a_line(at, &progress) {
                        report::emit(&Event::Progress(&progress));
                        self.last_line = Some((at, stage, report::remaining(sample)));
                    }
                }
                (_, None) => {}
            }
        }
        if self.ports.is_some() && now >= self.next_sample {
            self.sampling_for = Some(self.next_sample);
            self.sample(service);
            self.schedule(now);
        }
    }

    fn is_worth_a_line(&self, at: Instant, progress: &Progress) -> bool {
        let is_pointless = progress.left.is_some_and(|left| left < SECOND / 2);
        match &self.last_line {
            _ if is_pointless => false,
            None => at >= self.began + SECOND,
            Some((then, stage, remaining)) => {
                let changed =
                    *stage != progress.stage || *remaining != report::remaining(progress.sample);
                (changed && at >= *then + SECOND)
                    || (!self.every.is_zero() && at >= *then + self.every)
            }
        }
    }

    /// Sampling thousands of processes every second would take a noticeable share of a core.
    fn schedule(&mut self, now: Instant) {
        let step =
            if self.every.is_zero() { SECOND } else { self.every.clamp(SECOND / 10, SECOND) };
        let rested = self.lane.rested(100, (Duration::ZERO, self.every.max(SECOND))).unwrap_or(now);
        let steps = (rested.max(now) - self.began).div_duration_f64(step) as u32 + 1;
        self.next_sample = self.began + step * steps;
    }
}
