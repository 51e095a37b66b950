//! One file a command, and the exit codes of their errors.

mod detached;
mod restart;
mod run;
mod start;
mod status;
mod stop;

use std::ffi::OsString;
use std::io::Write;

use crate::cli::{self, Config, Verb};
use crate::error::{Kind, Result};
use crate::report::{self, Report};
use crate::signal::SignalSet;
use crate::sys::signals;

/// Takes the words after the program's name.
pub fn dispatch(args: Vec<OsString>) -> u8 {
    let verb = Verb::named(&args).unwrap_or(Verb::Run);
    if verb != Verb::Run {
        signals::set_mask(SignalSet::FROM_WRITES);
    }
    let (style, config) = cli::parse(args);
    report::configure(style);
    config.and_then(execute).unwrap_or_else(|error| {
        report::emit(&Report::Error(&error.message));
        exit_code(verb, error.kind)
    })
}

/// The other commands are `#[inline(never)]`, or their locals would stay on an idle wrapper's stack.
fn execute(config: Config) -> Result<u8> {
    match config {
        Config::Run(settings) => run::main(settings),
        Config::Stop(selector, options) => stop::main(selector, options),
        Config::Start(settings) => start::main(settings),
        Config::Restart(settings) => restart::main(settings),
        Config::Status { selector, threads } => status::main(&selector, threads),
        Config::Message(message) => {
            signals::set_mask(SignalSet::FROM_WRITES);
            let _ = message.print().and_then(|()| std::io::stdout().flush());
            Ok(if message.use_stderr() { 2 } else { 0 })
        }
    }
}

/// The commands other than `run` follow LSB.
fn exit_code(verb: Verb, kind: Kind) -> u8 {
    match (verb, kind) {
        (_, Kind::Usage) => 2,
        (Verb::Run, _) => kind.wrapper_code(),
        (Verb::Status, _) | (_, Kind::Permission) => 4,
        (_, Kind::Failed | Kind::CommandNotRunnable | Kind::CommandNotFound) => 1,
    }
}
