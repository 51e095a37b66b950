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

/// What waits for the service's exit.
#[derive(Clone, Copy, PartialEq)]
enum Waiter {
    /// `stop`, of a service that has no wrapper.
    Stop,
    /// `stop`, of a service under `lameduck run`.
    StopOfWrapper,
    StartStopDaemon,
    Pidwait,
}

pub fn return_after_exit(tools: &Tools) -> Result<Vec<Line>> {
    let mut waiters =
        [Waiter::Stop, Waiter::StopOfWrapper, Waiter::StartStopDaemon, Waiter::Pidwait];
    let [ours, wrapped, daemon, pidwait] = interleave(80, &mut waiters, |waiter, round| {
        // The exits are spread evenly over the 20 ms for which start-stop-daemon sleeps.
        exit_to_return(tools, *waiter, 20_250 + round % 40 * 500)
    })?;
    let what = "Service exit to the return of `stop`";
    let line = |must| Line::new(what, Unit::Seconds, ours, must);
    Ok(vec![
        line(0.1).against("start-stop-daemon", daemon).aim(0.05),
        line(1.25).against("pidwait", pidwait).aim(1.0).beside("through a wrapper", wrapped),
    ])
}

fn exit_to_return(tools: &Tools, waiter: Waiter, work_micros: usize) -> Result<f64> {
    let words = match waiter {
        Waiter::Stop | Waiter::StopOfWrapper => tools.lameduck("stop --pidfile"),
        Waiter::StartStopDaemon => peer("start-stop-daemon --stop --retry 30 --pidfile")?,
        Waiter::Pidwait => peer("pidwait --pidfile")?,
    };
    let wrapper = if waiter == Waiter::StopOfWrapper { tools.wrapper() } else { Vec::new() };
    let mut service = Service::start(tools, &wrapper, &format!("finish {work_micros}"))?;
    // `stop` removes the file, and its peers do not. So that this is timed as it is for a file
    // in /run, the file is in memory and nothing holds it open.
    let mut pidfile = tempfile::NamedTempFile::new_in("/dev/shm")?;
    writeln!(pidfile, "{}", service.wrapper())?;
    let pidfile = pidfile.into_temp_path();
    let mut child = command(&words).arg(&pidfile).spawn()?;
    if waiter == Waiter::Pidwait {
        kernel::wait_until_asleep(kernel::pid_of(&child))?;
        kill(service.pid, Signal::SIGTERM)?;
    }
    // start-stop-daemon takes a zombie for alive, so the service is reaped at once.
    service.child.wait()?;
    let status = child.wait()?;
    let returned = now();
    ensure!(status.success(), "{words:?}: {status}");
    Ok((returned - service.time()?).as_secs_f64())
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
