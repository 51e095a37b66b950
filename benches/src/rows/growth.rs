//! Ten times the job may take ten times the time and memory, and lines must stay short.

use std::io::{self, Read};
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Via;
use crate::kernel::{self, ExitWatch};
use crate::sample::interleave_many;
use crate::service::{Service, Size};
use crate::table::{Line, Unit};
use crate::tools::{Tools, command};

/// Long enough for one progress line, which comes after a second.
const OPTIONS: &str = "--grace 1200ms";
const LONGEST_LINE: f64 = 200.0;

/// The service's size, and the number of processes that have nothing to do with it.
type Job = (Size, usize);

/// CPU seconds, peak kB, and the characters in the longest line of output.
type Cost = [f64; 3];

pub fn threads(tools: &Tools) -> Result<Vec<Line>> {
    compare(tools, "threads", 1_000, |n| (Size::threads(n), 1))
}

pub fn processes(tools: &Tools) -> Result<Vec<Line>> {
    compare(tools, "processes", 200, |n| (Size::processes(n), 1))
}

pub fn connections(tools: &Tools) -> Result<Vec<Line>> {
    compare(tools, "connections", 1_000, |n| (Size::connections(n), 1))
}

pub fn unrelated(tools: &Tools) -> Result<Vec<Line>> {
    compare(tools, "unrelated processes", 500, |n| (Size::threads(20), n))
}

fn compare(tools: &Tools, things: &str, usual: usize, job: fn(usize) -> Job) -> Result<Vec<Line>> {
    let large = usual * 10;
    let [before, after] = interleave_many::<_, 2, 9>(2, &mut [usual, large], |count, _| {
        Ok(costs(tools, job(*count))?.as_flattened().try_into()?)
    })?;

    let mut lines = Vec::new();
    let mut longest = 0.0_f64;
    let costs = before.as_chunks().0.iter().zip(after.as_chunks().0);
    for (name, (before, after)) in ["`status`", "`stop`", "`run`"].into_iter().zip(costs) {
        let (&[cpu_before, peak_before, _], &[cpu, peak, line]) = (before, after);
        let grown = |figure, unit, before, after| {
            let what = format!("{figure} of {name}, {large} {things}");
            Line::new(what, unit, after, 10.0).against(usual.to_string(), before)
        };
        lines.push(grown("CPU time", Unit::Seconds, cpu_before, cpu));
        lines.push(grown("Peak memory", Unit::Kilobytes, peak_before, peak));
        longest = longest.max(line);
    }
    let what = format!("Characters in the longest line, {large} {things}");
    lines.push(Line::new(what, Unit::Count, longest, LONGEST_LINE));
    Ok(lines)
}

/// Of `status`, then of a shutdown to SIGKILL through `stop` and through `run`.
fn costs(tools: &Tools, (size, unrelated): Job) -> Result<[Cost; 3]> {
    let _crowd = Service::loaded(tools, &[], Size::processes(unrelated))?;

    let bare = Via::Stop.start(tools, OPTIONS, size)?;
    let mut status = command(&tools.lameduck(&format!("status {}", bare.pid)));
    let status = cost(&mut status.stdout(Stdio::piped()).spawn()?, 0)?;
    let stop = Via::Stop.request(tools, OPTIONS, &bare)?;
    let stop = cost(&mut stop.context("stop is a process")?, 0)?;
    drop(bare);

    let mut wrapped = Via::Run.start(tools, OPTIONS, size)?;
    Via::Run.request(tools, OPTIONS, &wrapped)?;
    Ok([status, stop, cost(&mut wrapped.child, 137)?])
}

/// Follows lameduck to its exit. The peak is sampled each half millisecond, because the one
/// that wait4 gives would include the service that `run` has reaped.
fn cost(lameduck: &mut Child, expected_code: i32) -> Result<Cost> {
    let pid = kernel::pid_of(lameduck);
    let watch = ExitWatch::new(pid)?;
    let mut peak = 0.0;
    while !watch.gone_within(Duration::ZERO)? {
        peak = kernel::peak_memory(pid).unwrap_or(peak);
        std::thread::sleep(Duration::from_micros(500));
    }
    let cpu = kernel::cpu_time(pid)?;
    let status = lameduck.wait()?;
    ensure!(status.code() == Some(expected_code), "lameduck: {status}");

    let output: &mut dyn Read = match &mut lameduck.stderr {
        Some(stderr) => stderr,
        None => lameduck.stdout.as_mut().context("no output is piped")?,
    };
    let output = io::read_to_string(output)?;
    let longest = output.lines().map(|line| line.chars().count()).max();
    Ok([cpu, peak, longest.context("lameduck said nothing")? as f64])
}
