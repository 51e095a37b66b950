//! What asking a JVM costs: the caller's time against jstack's, and the delay to the JVM's jobs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill};

use crate::kernel;
use crate::sample::{interleave, interleave_many};
use crate::table::{Line, Unit};
use crate::tools::{Tools, command, peer, time};

const SIZES: [usize; 2] = [200, 2000];
/// Jobs of about 3 s, so that the question of the first progress line counts too.
const BILLIONS_OF_STEPS: u8 = 3;

pub fn status(tools: &Tools) -> Result<Vec<Line>> {
    let line = |threads| {
        let jvm = Jvm::start(threads)?;
        let pid = jvm.child.id();
        let mut commands =
            [tools.lameduck(&format!("status --threads {pid}")), peer(&format!("jstack {pid}"))?];
        let [ours, jstack] = interleave(9, &mut commands, |words, _| time(words))?;
        let what = format!("`status --threads` on a JVM of {threads} threads");
        Ok(Line::new(what, Unit::Seconds, ours, 0.25).against("`jstack`", jstack))
    };
    SIZES.into_iter().map(line).collect()
}

/// A shared host's cores change speed by more than the limit, so a job's own CPU time is the unit.
pub fn wait(tools: &Tools) -> Result<Vec<Line>> {
    let line = |threads| {
        let mut jvm = Jvm::start(threads)?;
        let stop = tools.lameduck(&format!("stop -t 1h --wait-threads * {}", jvm.child.id()));
        let [[whole, waited_for], [whole_alone, alone]] =
            interleave_many(9, &mut [Some(stop), None], |stop, _| {
                let stop = stop.as_ref().map(|words| command(words).spawn()).transpose()?;
                let taken = jvm.compute();
                if let Some(mut stop) = stop {
                    kill(kernel::pid_of(&stop), Signal::SIGTERM)?;
                    stop.wait()?;
                }
                taken
            })?;
        let what = format!("A job's second of CPU time under `--wait-threads`, {threads} threads");
        let line = Line::new(what, Unit::Seconds, waited_for, 1.03).against("alone", alone);
        Ok(line.beside("the whole job", whole).beside("alone", whole_alone))
    };
    SIZES.into_iter().map(line).collect()
}

/// A running `Jobs.java`. Dropping it closes its stdin, and waits for the exit that follows.
struct Jvm {
    child: Child,
    times: BufReader<ChildStdout>,
}

impl Jvm {
    fn start(threads: usize) -> Result<Self> {
        let mut child = command(&peer("java")?)
            // It would warn on stdout if a JVM in another namespace has the same pid.
            .arg("-Xlog:disable")
            .args([concat!(env!("CARGO_MANIFEST_DIR"), "/Jobs.java"), &threads.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let times = BufReader::new(child.stdout.take().context("stdout is closed")?);
        let mut jvm = Self { child, times };
        jvm.seconds()?;
        Ok(jvm)
    }

    fn compute(&mut self) -> Result<[f64; 2]> {
        self.child.stdin.as_mut().context("stdin is closed")?.write_all(&[BILLIONS_OF_STEPS])?;
        self.seconds()
    }

    fn seconds(&mut self) -> Result<[f64; 2]> {
        let mut line = String::new();
        self.times.read_line(&mut line)?;
        let (whole, per_second) = line.trim().split_once(' ').context("the JVM ended")?;
        Ok([whole.parse()?, per_second.parse()?])
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
