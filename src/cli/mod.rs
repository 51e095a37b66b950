//! The command line and the `LAMEDUCK_*` variables. clap reads both, and out comes one `Config`.

mod commands;
mod kill_syntax;
mod options;
mod plain;
mod settings;
mod target;
mod tree;
mod values;
mod variables;

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::parser::ValueSource;
use clap::{ArgMatches, FromArgMatches};
use log::LevelFilter;
pub(crate) use settings::{StartConfig, StopConfig, WrapperConfig};
pub(crate) use tree::Verb;
pub use tree::documented;

use crate::error::{Error, Result};
use crate::report::Style;
use crate::service::target::Selector;
use crate::{sys, text};

/// What lameduck was asked to do.
pub(crate) enum Config {
    Run(WrapperConfig),
    Stop(Selector, StopConfig),
    Start(StartConfig),
    Restart(StartConfig),
    Status {
        selector: Selector,
        threads: bool,
    },
    /// Help, the version, or a mistake in the shape of the line.
    Message(clap::Error),
}

/// Reads the words after the program's name. The style is also that of an error.
pub(crate) fn parse(args: Vec<OsString>) -> (Style, Result<Config>) {
    if let Some(run) = plain::run(&args) {
        return (Style::default(), settings::run(run).map(Config::Run));
    }
    let parsed = parse_with_clap(args);
    // The code that clap derives takes 50 kB of stack, and as much of the heap.
    sys::stack::release_unused();
    sys::heap::release_unused();
    parsed
}

#[inline(never)]
fn parse_with_clap(mut args: Vec<OsString>) -> (Style, Result<Config>) {
    let named = Verb::named(&args);
    let verb = named.unwrap_or(Verb::Run);
    let wants_overview = args.first().is_none_or(|word| word == "-h" || word == "--help");
    let command = if wants_overview { documented() } else { variables::attach(verb.command()) };
    args.drain(..usize::from(named.is_some()));
    if verb == Verb::Stop {
        kill_syntax::spell_out_signals(&command, &mut args);
    }
    let parsed = command.display_name("lameduck").no_binary_name(true).try_get_matches_from(&args);
    let fallback = || Style { json: asks_for_json(&args), ..Style::default() };
    match parsed {
        Ok(mut matches) => match style(&mut matches) {
            Ok(style) => (style, config(verb, &mut matches)),
            Err(error) => (fallback(), Err(error)),
        },
        Err(error) if error.kind() == ErrorKind::ValueValidation => (fallback(), Err(usage(error))),
        Err(error) => (fallback(), Ok(Config::Message(without_secrets(error)))),
    }
}

fn config(verb: Verb, matches: &mut ArgMatches) -> Result<Config> {
    let is_flag = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
    Ok(match verb {
        Verb::Run => {
            let all_is_flag = is_flag("all");
            let mut run: commands::RunArgs = take(matches)?;
            run.wrapper.shutdown.all &= all_is_flag || !run.single_child;
            Config::Run(settings::run(run)?)
        }
        Verb::Stop => {
            let flags = target::Flags { pidfile: is_flag("pidfile"), port: is_flag("port") };
            let stop: commands::StopArgs = take(matches)?;
            let selector = target::selector(&stop.target, flags, verb);
            let options = settings::stop(stop)?;
            Config::Stop(selector?, options)
        }
        Verb::Start => Config::Start(settings::start(take(matches)?)?),
        Verb::Restart => Config::Restart(settings::restart(take(matches)?)?),
        Verb::Status => {
            let flags = target::Flags { pidfile: is_flag("pidfile"), port: is_flag("port") };
            let status: commands::StatusArgs = take(matches)?;
            let selector = target::selector(&status.target, flags, verb)?;
            Config::Status { selector, threads: status.threads }
        }
    })
}

fn style(matches: &mut ArgMatches) -> Result<Style> {
    let options::ReportArgs { json, quiet, verbose } = take(matches)?;
    let log_level = match (verbose, variables::get("LAMEDUCK_LOG_LEVEL")) {
        (0, None) => None,
        (0, Some(level)) => Some(level.to_string_lossy().parse().map_err(|_| {
            Error::usage(format!(
                "invalid value {} for LAMEDUCK_LOG_LEVEL: it must be off, error, warn, info, debug or trace",
                text::quote(level)
            ))
        })?),
        (1, _) => Some(LevelFilter::Info),
        (2, _) => Some(LevelFilter::Debug),
        (3.., _) => Some(LevelFilter::Trace),
    };
    Ok(Style { json: json == Some(true), quiet, log_level })
}

fn take<T: FromArgMatches>(matches: &mut ArgMatches) -> Result<T> {
    T::from_arg_matches_mut(matches).map_err(usage)
}

fn usage(error: clap::Error) -> Error {
    Error::usage(error.to_string().trim_start_matches("error: "))
}

/// The format for an error in a value. clap stops at that value, and gives none of the others.
fn asks_for_json(args: &[OsString]) -> bool {
    let words = args.iter().map_while(|word| word.to_str().filter(|word| *word != "--"));
    let mut words = words.flat_map(|word| word.splitn(2, '='));
    let flag = words.find(|word| *word == "--format").and_then(|_| words.next());
    flag.or_else(|| variables::get("LAMEDUCK_FORMAT")?.to_str()).map(values::is_json)
        == Some(Ok(true))
}

/// What the user typed may hold control characters, or be the secret of a hook.
fn without_secrets(mut error: clap::Error) -> clap::Error {
    error.remove(ContextKind::Suggested);
    if error.remove(ContextKind::InvalidValue).is_some() {
        error.insert(ContextKind::InvalidValue, ContextValue::String(String::new()));
    }
    if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg) {
        let word = text::quote(word).trim_matches('\'').into();
        error.insert(ContextKind::InvalidArg, ContextValue::String(word));
    }
    error
}
