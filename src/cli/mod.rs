//! The command line. `options` is the one source of parsing, help, man pages and completions.

mod command;
mod given;
mod options;
mod settings;

use std::ffi::OsString;

pub use command::documented;
pub(crate) use command::{Parsed, Verb};
pub(crate) use given::Given;
pub(crate) use settings::{Start, StopOptions, Wrapper};

/// Picks the command, and parses the rest of `args` for it.
pub(crate) fn parse(mut args: Vec<OsString>) -> (Verb, Parsed) {
    let named = args.get(1).and_then(|word| Verb::ALL.into_iter().find(|verb| word == verb.name()));
    args.drain(..args.len().min(1 + usize::from(named.is_some())));
    (named.unwrap_or(Verb::Run), command::parse(named, args))
}
