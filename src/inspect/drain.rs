//! One reading of a drain: whether the service has any work left.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use super::jobs::Jobs;
use super::jvm::{AskJvm, SpareAnswers};
use super::ports::Ports;
use super::threads::Glob;
use super::traffic::Traffic;
use crate::core::{self, Member, Reading};
use crate::{duration, worker};

/// The least silence of an idle connection. It covers the 40 ms that the kernel takes to clear the
/// pingpong bit.
const QUIET: Duration = Duration::from_millis(100);
const INTERVAL: Duration = Duration::from_millis(25);
/// A look at a job reads one small file.
const JOB_INTERVAL: Duration = Duration::from_millis(10);
const LOOKS_IN_A_ROW: usize = 40;

/// One thing that is busy, if any. An error says what cannot be observed.
type Holder = Result<Option<String>, String>;

pub struct DrainReader {
    traffic: Option<Traffic>,
    jobs: Option<Jobs>,
    /// While a connection is busy, the threads are not read.
    had_traffic: bool,
    holder: Option<String>,
    said: BTreeSet<String>,
}

impl DrainReader {
    pub fn new(plan: core::Drain, ports: Ports, ask: AskJvm, spare_answers: SpareAnswers) -> Self {
        let globs: Vec<_> = plan.threads.iter().filter_map(|glob| Glob::new(glob).ok()).collect();
        let silence_ms = plan.idle.map(|idle| duration::millis(idle.max(QUIET)));
        Self {
            traffic: plan.connections.then(|| Traffic::new(ports, silence_ms)),
            jobs: (!globs.is_empty()).then(|| Jobs::new(globs, ask, spare_answers)),
            had_traffic: true,
            holder: None,
            said: BTreeSet::new(),
        }
    }

    /// A worker stays for a while with a holder that it has reported, since going back and forth to
    /// the loop costs more than looking.
    pub fn read(&mut self, members: &[Member]) -> Reading {
        let mut looks_left = if worker::is_loop_thread() { 0 } else { LOOKS_IN_A_ROW };
        loop {
            let mut warnings = Vec::new();
            let found = self.look(members, &mut warnings);
            if let Err(cause) = &found {
                warnings.push(format!("{cause}; waiting for as long as the grace allows"));
            }
            warnings.retain(|warning| self.said.insert(warning.clone()));
            let reading =
                Reading { is_busy: found != Ok(None), holder: found.ok().flatten(), warnings };
            let is_old_news = reading.holder.is_some() && reading.holder == self.holder;
            if !is_old_news || !reading.warnings.is_empty() || looks_left == 0 {
                self.holder.clone_from(&reading.holder);
                return reading;
            }
            looks_left -= 1;
            thread::sleep(if self.had_traffic { INTERVAL } else { JOB_INTERVAL });
        }
    }

    /// The connections come last. A request that queued a job while the threads were being read is
    /// then seen.
    fn look(&mut self, members: &[Member], warnings: &mut Vec<String>) -> Holder {
        if self.had_traffic
            && self.jobs.is_some()
            && let Some(holder) = self.busy_connection(members, warnings)?
        {
            return Ok(Some(holder));
        }
        match self.jobs.as_mut().map_or(Ok(None), |jobs| jobs.busy(members, warnings))? {
            None => self.busy_connection(members, warnings),
            holder => {
                self.traffic.iter_mut().for_each(Traffic::forget_the_past);
                Ok(holder)
            }
        }
    }

    fn busy_connection(&mut self, members: &[Member], warnings: &mut Vec<String>) -> Holder {
        let pids = members.iter().map(|member| member.pid);
        let holder = self
            .traffic
            .as_mut()
            .map_or(Ok(None), |traffic| traffic.busy(&pids.collect::<Vec<_>>(), warnings));
        self.had_traffic = holder != Ok(None);
        holder
    }
}
