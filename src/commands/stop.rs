//! `lameduck stop`: instead of `kill -9`.

use std::time::Duration;

use crate::cli::StopOptions;
use crate::driver::{Conclusion, Driver};
use crate::duration;
use crate::error::{Error, Result};
use crate::inspect::ports::listeners_on;
use crate::report::{self, Ending, Event};
use crate::service::Foreign;
use crate::service::target::{self, Selection, Selector, Target};
use crate::signal::Signal;

pub fn main(selector: Selector, options: StopOptions) -> Result<u8> {
    let selection = Selection::new(&selector)?;
    let listeners = match selector {
        Selector::Port(port) => listeners_on(port).ok().map(|before| (port, before)),
        Selector::Pids(_) | Selector::PidFile(_) => None,
    };
    let code = stop(selection, &options)?;
    match listeners {
        Some((port, before))
            if code != 1 && listeners_on(port).is_ok_and(|now| !now.is_disjoint(&before)) =>
        {
            Err(Error::failed(format!(
                "port {port} is still held, by a process outside the service"
            )))
        }
        Some(_) | None => Ok(code),
    }
}

/// Stops what was selected, and returns the exit code.
pub fn stop(selection: Selection, options: &StopOptions) -> Result<u8> {
    let Selection { targets, absent, pid_file } = selection;
    target::check_stoppable(&targets)?;
    absent.iter().for_each(|why| report::note(why));
    if targets.is_empty() {
        pid_file.iter().for_each(|files| files.remove(true));
        return Ok(0);
    }
    let shutdown = &options.shutdown;
    let overrules = shutdown.grace_is_given && shutdown.stop.plan.grace.is_some();
    let has_wrapper = targets.iter().any(Target::is_wrapper);
    if has_wrapper && options.only_main {
        return Err(Error::failed(
            "--only-main cannot be kept: the service's wrapper stops all its processes",
        ));
    }
    if has_wrapper && !shutdown.stop.plan.kill {
        report::warn("--no-kill does not bind the wrapper, which still kills at its own deadline");
    }
    let foreign = Foreign::new(targets, options.only_main, overrules);
    if shutdown.grace_is_given && has_wrapper {
        let graces = foreign.records().filter_map(|it| it.grace_ms).map(Duration::from_millis);
        let own =
            graces.min().map(|grace| format!(" of {}", duration::exact(grace))).unwrap_or_default();
        report::note(&format!("the wrapper's own grace{own} applies; --grace can only shorten it"));
    }
    let mut driver = Driver::new(foreign, shutdown.hooks.clone());
    let signal = shutdown.signal.unwrap_or(Signal::TERM);
    let verdict = match driver.stop_all(&shutdown.stop, signal, shutdown.grace_is_given) {
        Conclusion::Verdict(verdict) => verdict,
        Conclusion::Abandoned(signal) => die_of(signal),
    };
    report::emit(&Event::Verdict(&verdict));
    shutdown.summary.iter().for_each(|summary| summary.write(&verdict));
    if verdict.ending == Ending::Failed {
        return Ok(1);
    }
    pid_file.iter().for_each(|files| files.remove(false));
    driver.post_stop(&shutdown.post_stop, &verdict);
    Ok(if options.strict && verdict.ending == Ending::Killed { 137 } else { 0 })
}

/// Ends as the signal would have ended us, so that a calling script stops too.
fn die_of(signal: Signal) -> ! {
    report::warn(&format!(
        "interrupted by {signal}; nothing was killed, and the service may still be running"
    ));
    report::flush();
    let _ = signal_hook::low_level::emulate_default_handler(signal.number());
    std::process::exit(128 + signal.number())
}
