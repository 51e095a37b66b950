//! `lameduck run`: the wrapper. `start` detaches one too.

use std::path::Path;
use std::time::{Duration, Instant};

use super::exit_code;
use crate::cli::{Verb, Wrapper};
use crate::driver::{Conclusion, Driver, Milestone, Stop};
use crate::error::{Kind, Result};
use crate::pidfile::Ledger;
use crate::report::{self, Cause, Ending, Event, Stopping, Verdict, systemd};
use crate::service::{Child, Launch, Request, Service};
use crate::sys;

/// A command that fails this soon may never have run at all.
const FALSE_START: Duration = Duration::from_secs(3);

pub fn main(settings: Wrapper) -> Result<u8> {
    // A `stop` looks for it once, and that may be during the spawn.
    let mut ledger = Ledger::in_memory(settings.shutdown.stop.plan.grace);
    let code = match Child::spawn(&settings.launch, settings.child.clone()) {
        Ok(child) => {
            sys::fd::close_inherited(ledger.descriptor());
            let verdict = supervise(child, &settings, &mut ledger, &mut |_, _, _| {});
            match verdict.exit_code {
                Some(code) => code,
                None => return Ok(exit_code(Verb::Run, Kind::Failed)),
            }
        }
        // As in tini, `-e 127` covers a command that is not found.
        Err(error) if matches!(error.kind, Kind::CommandNotFound | Kind::CommandNotRunnable) => {
            report::emit(&Event::Error(&error.message));
            if Verb::ALL
                .iter()
                .any(|verb| settings.launch.command[0].as_bytes() == verb.name().as_bytes())
            {
                report::note(
                    "a subcommand comes before its options, as in `lameduck stop -t 5 PID`",
                );
            }
            exit_code(Verb::Run, error.kind)
        }
        Err(error) => return Err(error),
    };
    Ok(if settings.remap_exit.contains(&code) { 0 } else { code })
}

/// Stays with the service until it is gone and the post-stop hooks have run. The verdict has no
/// exit code if lameduck itself has failed.
pub fn supervise(
    mut child: Child,
    settings: &Wrapper,
    ledger: &mut Ledger,
    tell: &mut dyn FnMut(Milestone, &mut dyn Service, &mut Ledger),
) -> Verdict {
    let (began, origin) = (Instant::now(), std::env::current_dir().ok());
    // A directory that we held could not be unmounted.
    let _ = std::env::set_current_dir("/");
    child.watch_for_oom();

    let shutdown = &settings.shutdown;
    let signal = child.default_stop_signal();
    let mut driver = Driver::new(child, shutdown.hooks.clone());
    let request =
        driver.serve(&settings.startup, signal, &mut |it, service| tell(it, service, ledger));
    let mut verdict = match request {
        Some(request) => stop(&mut driver, request, settings, ledger),
        None => Verdict::new(Ending::Exited, None),
    };
    let child = driver.service();
    child.give_terminal_back();
    let inner = child.inner_verdict().filter(|_| request.is_none());
    let is_repeat = inner.is_some();
    match inner {
        Some(inner) => verdict = inner,
        None => add_fate_of_main(&mut verdict, request, child),
    }

    if verdict.ending == Ending::Exited && began.elapsed() < FALSE_START {
        explain_false_start(&settings.launch, origin.as_deref(), verdict.exit_code);
    }
    if verdict.elapsed.is_some() || verdict.killer.is_some() {
        let event = Event::Verdict(&verdict);
        if !is_repeat {
            report::emit(&event);
        }
        systemd::status(&event, Some(shutdown.hooks.timeout * shutdown.post_stop.len() as u32));
        shutdown.summary.iter().for_each(|summary| summary.write(&verdict));
    }
    if verdict.elapsed.is_some() || ledger.is_on_disk() {
        ledger.update(|record| record.verdict = Some((&verdict).into()));
    }
    driver.post_stop(&shutdown.post_stop, &verdict);
    ledger.flush();
    verdict
}

fn stop(
    driver: &mut Driver<Child>,
    request: Request,
    settings: &Wrapper,
    ledger: &mut Ledger,
) -> Verdict {
    let given = &settings.shutdown.stop;
    // Hooks and drain spare a node's clients, and what a dead main process left has none.
    let plan =
        if let Cause::Exit(_) = request.cause { given.plan.without_holds() } else { given.plan };
    let conclusion = driver.stop(&Stop { plan, ..given.clone() }, request, |service| {
        let stopping = Stopping {
            request,
            targets: service.heads(),
            grace: plan.grace,
            kills: true,
            delegated: false,
        };
        report::emit(&Event::Stopping(&stopping));
        systemd::status(&Event::Stopping(&stopping), plan.grace);
        ledger.update(|record| record.begin_shutdown(plan.grace));
    });
    match conclusion {
        Conclusion::Verdict(verdict) => *verdict,
        Conclusion::Abandoned(_) => unreachable!("a wrapper relays what would interrupt `stop`"),
    }
}

/// `#!/usr/bin/env bash` and `#!/bin/sh -e` get past exec with a CRLF, and fail right after. Under
/// qemu-user every failed exec looks like that.
fn explain_false_start(launch: &Launch, origin: Option<&Path>, code: Option<u8>) {
    let mut executable = launch.executable();
    executable.directory = executable.directory.or(origin);
    if matches!(code, Some(2 | 126 | 127))
        && let Err(error) = executable.check()
    {
        report::emit(&Event::Error(&error.message));
    }
}

fn add_fate_of_main(verdict: &mut Verdict, request: Option<Request>, child: &Child) {
    let other_killer = child.other_killer();
    let clean_codes = [Some(0), request.map(|it| 128 + it.signal.number() as u8)];
    if verdict.ending == Ending::Killed
        && verdict.killer.is_none()
        && clean_codes.contains(&child.exit_code())
    {
        // It lived through the dump signal, and finished just in time.
        *verdict = Verdict::new(Ending::Graceful, verdict.elapsed);
    }
    verdict.exit_code = match (verdict.ending, request.map(|it| it.cause)) {
        (Ending::Failed, _) => None,
        (_, Some(Cause::NotReady)) => Some(exit_code(Verb::Run, Kind::Failed)),
        (_, None | Some(Cause::Exit(_))) => {
            verdict.ending = Ending::Exited;
            child.exit_code()
        }
        (Ending::Killed, _) if verdict.killer.is_some() => Some(137),
        (Ending::Graceful | Ending::Killed | Ending::Exited, _) => child.exit_code(),
    };
    if verdict.ending == Ending::Graceful && other_killer.is_some() {
        verdict.ending = Ending::Killed;
    }
    verdict.killer = other_killer.or(verdict.killer);
}
