//! What asking a JVM costs: the caller's time against jstack's, and the delay to the JVM's jobs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill};

use crate::kernel;
use crate::sample::interleave;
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

pub fn wait(tools: &Tools) -> Result<Vec<Line>> {
    let line = |threads| {
        let mut jvm = Jvm::start(threads)?;
        let stop = tools.lameduck(&format!("stop -t 1h --wait-threads * {}", jvm.child.id()));
        let [waited_for, alone] = interleave(11, &mut [Some(stop), None], |stop, _| {
            let stop = stop.as_ref().map(|words| command(words).spawn()).transpose()?;
            let taken = jvm.compute();
            if let Some(mut stop) = stop {
                kill(kernel::pid_of(&stop), Signal::SIGTERM)?;
                stop.wait()?;
            }
            taken
        })?;
        let what = format!("Jobs on every core under `--wait-threads`, among {threads} threads");
        Ok(Line::new(what, Unit::Seconds, waited_for, 1.03).against("alone", alone))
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

    fn compute(&mut self) -> Result<f64> {
        self.child.stdin.as_mut().context("stdin is closed")?.write_all(&[BILLIONS_OF_STEPS])?;
        self.seconds()
    }

    fn seconds(&mut self) -> Result<f64> {
        let mut line = String::new();
        self.times.read_line(&mut line)?;
        Ok(line.trim().parse::<f64>().context("the JVM ended")? / 1e9)
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
