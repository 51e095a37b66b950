//! The CPU that lameduck takes from a service that is finishing its work.

use std::time::Duration;

use anyhow::{Result, ensure};
use lameduck_bench::now;

use super::Via;
use crate::kernel::{self, ExitWatch};
use crate::sample::interleave;
use crate::service::Size;
use crate::table::{Line, Unit};
use crate::tools::Tools;

/// From the request on, so the one-off search for processes and ports is part of the figure.
const WINDOW: Duration = Duration::from_secs(4);

const SIZE: Size = Size { threads: 200, processes: 1, connections: 1_000 };

pub fn plain(tools: &Tools) -> Result<Vec<Line>> {
    measure(tools, "a countdown", "--grace 60s")
}

pub fn drain(tools: &Tools) -> Result<Vec<Line>> {
    measure(tools, "`--drain`", "--grace 60s --drain")
}

pub fn idle_drain(tools: &Tools) -> Result<Vec<Line>> {
    measure(tools, "`--drain-idle`", "--grace 60s --drain-idle 30s")
}

fn measure(tools: &Tools, phase: &str, options: &str) -> Result<Vec<Line>> {
    let mut commands = [Via::Run, Via::Stop];
    let shares = interleave(1, &mut commands, |via, _| {
        let service = via.start(tools, options, SIZE)?;
        let start = now();
        let stopper = via.request(tools, options, &service)?;
        let lameduck = kernel::pid_of(stopper.as_ref().unwrap_or(&service.child));
        let ended = ExitWatch::new(lameduck)?.gone_within(WINDOW)?;
        ensure!(!ended, "{} ended before the service did", via.name());
        let share = kernel::cpu_time(lameduck)? / (now() - start).as_secs_f64();
        drop(service);
        stopper.map(|mut stop| stop.wait()).transpose()?;
        Ok(share * 100.0)
    })?;
    let lines = commands.iter().zip(shares).map(|(via, share)| {
        let via = via.name();
        let what = format!("CPU in {phase}, 200 threads and 1,000 connections, {via}");
        Line::new(what, Unit::PercentOfCore, share, 2.0).aim(0.5)
    });
    Ok(lines.collect())
}
