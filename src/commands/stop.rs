//! `lameduck stop`: instead of `kill -9`.

use std::time::{Duration, Instant};

use crate::cli::{Given, StopOptions};
use crate::driver::{Conclusion, Driver, Stop};
use crate::duration;
use crate::error::{Error, Result};
use crate::inspect::ports::listeners_on;
use crate::report::{self, Cause, Ending, Event, Stopping, Verdict};
use crate::service::target::{self, Selection, Selector, Target};
use crate::service::{Foreign, Request, Service};
use crate::shutdown::Plan;
use crate::signal::Signal;

pub fn main(given: &Given) -> Result<u8> {
    let options = given.stop()?;
    let selector = given.selector()?;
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
    let verdict = rounds(&mut driver, options);
    report::emit(&Event::Verdict(&verdict));
    shutdown.summary.iter().for_each(|summary| summary.write(&verdict));
    if verdict.ending == Ending::Failed {
        return Ok(1);
    }
    pid_file.iter().for_each(|files| files.remove(false));
    driver.post_stop(&shutdown.post_stop, &verdict);
    Ok(if options.strict && verdict.ending == Ending::Killed { 137 } else { 0 })
}

fn rounds(driver: &mut Driver<Foreign>, options: &StopOptions) -> Verdict {
    let given = &options.shutdown.stop;
    let request =
        Request { cause: Cause::Command, signal: options.shutdown.signal.unwrap_or(Signal::TERM) };
    let mut plan = Plan { hooks_must_pass: true, survey_first: true, ..given.plan };
    let mut so_far: Option<Verdict> = None;
    let all_wrapped = driver.service().doomed(true).is_empty();
    let began = Instant::now();
    loop {
        let round = Plan { grace: plan.grace.filter(|_| !driver.service().only_waits()), ..plan };
        let conclusion = driver.stop(&Stop { plan: round, ..given.clone() }, request, |service| {
            let Request { cause, signal } = request;
            let (targets, grace, kills) = (service.heads(), round.grace, round.kill);
            let delegated = all_wrapped;
            if so_far.is_none() {
                report::emit(&Event::Stopping(&Stopping {
                    cause,
                    signal,
                    targets,
                    grace,
                    kills,
                    delegated,
                }));
            }
        });
        let verdict = match conclusion {
            Conclusion::Verdict(verdict) => *verdict,
            Conclusion::Abandoned(signal) => die_of(signal),
        };
        let verdict = so_far
            .filter(|it| it.ending == Ending::Killed && verdict.ending != Ending::Failed)
            .unwrap_or(verdict);
        let service = driver.service_mut();
        if verdict.ending == Ending::Failed || !service.next_round() {
            return with_wrappers_verdict(
                Verdict { elapsed: Some(began.elapsed()), ..verdict },
                service,
            );
        }
        // A wrapper has died. Its service keeps the time that it was promised.
        if !service.only_waits() {
            let promised =
                service.delegated_time_left().filter(|_| !options.shutdown.grace_is_given);
            plan.grace = promised.or(given.plan.grace.map(|it| {
                if options.shutdown.grace_is_given {
                    it.saturating_sub(began.elapsed())
                } else {
                    it
                }
            }));
            plan.hold_limit = plan.grace.map(|grace| grace - grace / 3);
            report::warn("the wrapper has died, so its service is stopped from here");
        }
        plan = plan.without_holds();
        so_far = Some(verdict);
    }
}

/// A wrapper knows its service's exit code, and whether it had to kill.
fn with_wrappers_verdict(mut verdict: Verdict, service: &Foreign) -> Verdict {
    for outcome in service.records().filter_map(|record| record.verdict) {
        verdict.exit_code = outcome.exit_code.filter(|_| service.heads().len() == 1);
        if verdict.ending == Ending::Graceful
            && matches!(outcome.outcome, Ending::Killed | Ending::Failed)
        {
            verdict.ending = outcome.outcome;
            verdict.killer = outcome.killed_by;
            let details = outcome.message.split_once("; ").map(|(_, details)| details);
            verdict.reason = details.map(|it| crate::text::escape(it.as_bytes()));
        }
    }
    verdict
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
