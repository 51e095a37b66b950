//! One file a command, and the exit codes of their errors.

mod restart;
mod run;
mod start;
mod status;
mod stop;

use std::ffi::OsString;
use std::io::Write;

use crate::cli::{self, Given, Parsed, Verb};
use crate::error::{Kind, Result};
use crate::report::{self, Event};
use crate::signal::SignalSet;
use crate::sys::signals;

pub fn dispatch(args: Vec<OsString>) -> u8 {
    let (verb, parsed) = cli::parse(args);
    if verb != Verb::Run || matches!(parsed, Parsed::Message(_)) {
        signals::set_mask(SignalSet::FROM_WRITES);
    }
    let given = match parsed {
        Parsed::Given(given) => given,
        Parsed::Message(message) => {
            let _ = message.print().and_then(|()| std::io::stdout().flush());
            return if message.use_stderr() { 2 } else { 0 };
        }
    };
    execute(verb, given).unwrap_or_else(|error| {
        report::emit(&Event::Error(&error.message));
        exit_code(verb, error.kind)
    })
}

fn execute(verb: Verb, given: Given) -> Result<u8> {
    report::configure(given.style()?);
    match verb {
        Verb::Run => run::main(given),
        Verb::Stop => stop::main(&given),
        Verb::Start => start::main(given),
        Verb::Restart => restart::main(given),
        Verb::Status => status::main(&given),
    }
}

/// `run` follows the shell and Docker. The others follow LSB.
fn exit_code(verb: Verb, kind: Kind) -> u8 {
    match (verb, kind) {
        (_, Kind::Usage) => 2,
        (Verb::Run, Kind::Failed | Kind::Permission) => 125,
        (Verb::Run, Kind::CommandNotRunnable) => 126,
        (Verb::Run, Kind::CommandNotFound) => 127,
        (Verb::Status, _) | (_, Kind::Permission) => 4,
        (_, Kind::Failed | Kind::CommandNotRunnable | Kind::CommandNotFound) => 1,
    }
}
