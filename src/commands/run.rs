//! `lameduck run`: the wrapper. `start` detaches one too.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::cli::{Verb, WrapperConfig};
use crate::core::{Ending, Verdict};
use crate::error::{Error, Kind, Result};
use crate::report::{self, Report};
use crate::runtime::{self, Milestone};
use crate::service::{self, Child, Launch};
use crate::sys::fd;

/// A command that fails this soon may never have run at all.
const FALSE_START: Duration = Duration::from_secs(3);

pub fn main(settings: WrapperConfig) -> Result<u8> {
    let remap = |code| if settings.remap_exit.contains(&code) { 0 } else { code };
    match spawn(&settings) {
        Ok(child) => fd::keep_only(child.descriptor(), || {
            let code = supervise(child, &settings, &mut |_| {}).exit_code;
            service::exit(code.map_or(Kind::Failed.wrapper_code(), remap))
        }),
        // As in tini, `-e 127` covers a command that is not found.
        Err(error) if matches!(error.kind, Kind::CommandNotFound | Kind::CommandNotRunnable) => {
            explain(&error, &settings.launch);
            Ok(remap(error.kind.wrapper_code()))
        }
        Err(error) => Err(error),
    }
}

/// Inlined, it would leave its locals on the stack for as long as the wrapper lives.
#[inline(never)]
pub fn spawn(settings: &WrapperConfig) -> Result<Child> {
    Child::spawn(&settings.launch, settings.child.clone(), &settings.shutdown.plan)
}

/// Stays with the service until it is gone and the post-stop hooks have run. The verdict has no
/// exit code if lameduck itself has failed.
pub fn supervise(
    child: Child,
    settings: &WrapperConfig,
    tell: &mut dyn FnMut(Milestone),
) -> Verdict {
    let (began, origin) = (Instant::now(), std::env::current_dir().ok());
    // A directory that we held could not be unmounted.
    let _ = std::env::set_current_dir("/");
    runtime::supervise(child, &settings.shutdown, &settings.startup, &mut |milestone| {
        if let Milestone::Concluded(Verdict { ending: Ending::Exited, exit_code, .. }) = milestone
            && began.elapsed() < FALSE_START
        {
            explain_false_start(&settings.launch, origin.as_deref(), *exit_code);
        }
        tell(milestone);
    })
}

fn explain(error: &Error, launch: &Launch) {
    report::emit(&Report::Error(&error.message));
    if Verb::ALL.iter().any(|verb| launch.command[0].as_bytes() == verb.name().as_bytes()) {
        report::note("a subcommand comes before its options, as in `lameduck stop -t 5 PID`");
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
        report::emit(&Report::Error(&error.message));
    }
}
