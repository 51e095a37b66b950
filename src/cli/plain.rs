//! The line of most containers: a command, and no setting but a grace.
//!
//! Building clap's options takes as many page faults as all the rest of a start, and makes lameduck
//! slower than tini. So this line alone is read without them.

use std::ffi::{OsStr, OsString};

use super::commands::RunArgs;
use super::options::{HOOK_TIMEOUT, PROGRESS, READY_TIMEOUT};
use super::tree::Verb;
use super::{values, variables};
use crate::duration;

/// Gives what clap would give. Any other line, and any mistake, is left to clap.
pub fn run(args: &[OsString]) -> Option<RunArgs> {
    let mut words = match Verb::named(args) {
        None => args,
        Some(Verb::Run) => &args[1..],
        Some(_) => return None,
    };
    let mut grace = None;
    for (name, value) in variables::set() {
        grace = Some((name == b"LAMEDUCK_GRACE").then_some(value)?);
    }
    let (flag, rest) = words.split_first()?;
    if flag == "--grace" || flag == "-t" {
        (grace, words) = (Some(rest.first()?.as_os_str()), &rest[1..]);
    } else if let Some(value) = flag.to_str().and_then(|flag| flag.strip_prefix("--grace=")) {
        (grace, words) = (Some(value.as_ref()), rest);
    }
    let command = match words {
        [dashes, command @ ..] if dashes == "--" => command,
        [program, ..] if !program.as_encoded_bytes().starts_with(b"-") => words,
        _ => return None,
    };
    let mut run = RunArgs::default();
    run.wrapper.command = command.to_vec();
    run.wrapper.ready_timeout = duration::parse(READY_TIMEOUT).ok()?;
    let shutdown = &mut run.wrapper.shutdown;
    shutdown.hook_timeout = duration::parse(HOOK_TIMEOUT).ok()?;
    shutdown.progress = duration::parse(PROGRESS).ok()?;
    shutdown.grace =
        grace.map(OsStr::to_string_lossy).map(|text| values::grace(&text)).transpose().ok()?;
    Some(run)
}

#[cfg(test)]
mod tests {
    use clap::FromArgMatches;

    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn it_agrees_with_clap() {
        for line in
            ["a", "-- stop", "run a -t 1", "-t none a -- b", "run --grace 9s -- -a", "--grace=1 --"]
        {
            let named = words(&format!("run {}", line.trim_start_matches("run ")));
            let by_clap = RunArgs::from_arg_matches(&Verb::Run.command().get_matches_from(named));
            assert_eq!(format!("{:?}", run(&words(line))), format!("{:?}", by_clap.ok()), "{line}");
        }
    }

    #[test]
    fn every_other_line_is_left_to_clap() {
        for line in ["run", "stop 7", "-t", "-t 9", "-t soon a", "-t 9 -q a", "-t -- a", "--help"] {
            assert!(run(&words(line)).is_none(), "{line}");
        }
    }
}
