//! How promptly a shutdown ends.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lameduck_bench::now;
use nix::sys::signal::{Signal, kill};

use super::Via;
use crate::kernel::{self, ExitWatch};
use crate::sample::interleave;
use crate::service::{Service, Size};
use crate::table::{Line, Unit};
use crate::tools::{Tools, command, peer};

pub fn return_after_exit(tools: &Tools) -> Result<Vec<Line>> {
    let mut waiters = [
        (tools.lameduck("stop --pidfile"), false),
        (peer("start-stop-daemon --stop --retry 30 --pidfile")?, false),
        (peer("pidwait --pidfile")?, true),
    ];
    let [ours, daemon, pidwait] = interleave(40, &mut waiters, |(words, only_waits), round| {
        // The exits are spread evenly over the 20 ms for which start-stop-daemon sleeps.
        let work = 20_250 + round % 40 * 500;
        let mut service = Service::start(tools, &[], &format!("finish {work}"))?;
        let mut pidfile = tempfile::NamedTempFile::new()?;
        writeln!(pidfile, "{}", service.pid)?;
        let mut waiter = command(words).arg(pidfile.path()).spawn()?;
        if *only_waits {
            kernel::wait_until_asleep(kernel::pid_of(&waiter))?;
            kill(service.pid, Signal::SIGTERM)?;
        }
        // start-stop-daemon takes a zombie for alive, so the service is reaped at once.
        service.child.wait()?;
        let status = waiter.wait()?;
        let returned = now();
        ensure!(status.success(), "{words:?}: {status}");
        Ok((returned - service.time()?).as_secs_f64())
    })?;
    let what = "Service exit to the return of `stop`";
    let line = |must| Line::new(what, Unit::Seconds, ours, must);
    Ok(vec![
        line(0.1).against("start-stop-daemon", daemon).aim(0.05),
        line(1.25).against("pidwait", pidwait).aim(1.0),
    ])
}

/// The clock starts before the signal is sent or `stop` is spawned, so start-up counts as late.
pub fn past_the_deadline(tools: &Tools) -> Result<Vec<Line>> {
    const GRACE: Duration = Duration::from_millis(500);
    let options = format!("--grace {}ms", GRACE.as_millis());
    // A TERM sent to timeout is passed on, and starts the timer of -k.
    let timeout = peer(&format!("timeout -k {} 1h", GRACE.as_secs_f64()))?;
    let size = Size::threads(10_000);

    let mut contenders = [Some(Via::Run), Some(Via::Stop), None];
    let [run, stop, timeout] = interleave(5, &mut contenders, |via, _| {
        let service = match via {
            Some(via) => via.start(tools, &options, size)?,
            None => Service::loaded(tools, &timeout, size)?,
        };
        let watch = ExitWatch::new(service.pid)?;
        let deadline = now() + GRACE;
        let stopper = via.unwrap_or(Via::Run).request(tools, &options, &service)?;
        let gone = watch.gone_within(Duration::from_secs(30))?;
        let late = now().checked_sub(deadline);
        ensure!(gone, "the service was never killed");
        stopper.map(|mut stop| stop.wait()).transpose()?;
        Ok(late.context("the service was killed early")?.as_secs_f64())
    })?;
    let lines = [(Via::Run, run), (Via::Stop, stop)].map(|(via, late)| {
        let what = format!("Deadline to the end of 10,000 threads, {}", via.name());
        Line::new(what, Unit::Seconds, late, 1.2).against("`timeout -k`", timeout).aim(1.0)
    });
    Ok(lines.into())
}
