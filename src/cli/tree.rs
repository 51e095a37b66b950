//! The clap commands: the one source of parsing, help, man pages and completions.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ffi::OsString;

use clap::{Args, Command, ValueHint};

use super::commands::{RestartArgs, RunArgs, StartArgs, StatusArgs, StopArgs};
use super::options::ReportArgs;
use super::variables;
use crate::sys::env;
use crate::sys::spawn::Environment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Run,
    Stop,
    Start,
    Restart,
    Status,
}

impl Verb {
    pub const ALL: [Self; 5] = [Self::Run, Self::Stop, Self::Start, Self::Restart, Self::Status];

    /// The command that the first of `args` names.
    pub fn named(args: &[OsString]) -> Option<Self> {
        args.first().and_then(|word| Self::ALL.into_iter().find(|verb| word == verb.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Stop => "stop",
            Self::Start => "start",
            Self::Restart => "restart",
            Self::Status => "status",
        }
    }

    pub(super) fn command(self) -> Command {
        let add_options = match self {
            Self::Run => RunArgs::augment_args,
            Self::Stop => StopArgs::augment_args,
            Self::Start => StartArgs::augment_args,
            Self::Restart => RestartArgs::augment_args,
            Self::Status => StatusArgs::augment_args,
        };
        ReportArgs::augment_args(add_options(Command::new(self.name())))
            .version(env!("CARGO_PKG_VERSION"))
            .args_override_self(true)
            .max_term_width(100)
    }

    /// With what a shell needs to complete the values.
    fn documented(self) -> Command {
        self.command().mut_args(|arg| match arg.get_value_names().map(|names| names[0].as_str()) {
            Some("FILE") => arg.value_hint(ValueHint::FilePath),
            Some("DIR") => arg.value_hint(ValueHint::DirPath),
            Some("COMMAND") => arg,
            _ if arg.get_action().takes_values() => arg.value_hint(ValueHint::Other),
            _ => arg,
        })
    }
}

/// The whole tree. A start builds only the command that is named, to save time and memory.
pub fn documented() -> Command {
    let commands = Verb::ALL.map(Verb::documented);
    let usages = commands.iter().filter_map(Command::get_overridden_usage);
    let usage = usages.map(ToString::to_string).collect::<Vec<_>>().join("\n       ");
    commands[0]
        .clone()
        .name("lameduck")
        .about("Stop a service without losing its work")
        .override_usage(usage)
        .subcommands(commands)
        .args_conflicts_with_subcommands(true)
        .disable_help_subcommand(true)
        .arg_required_else_help(true)
}

/// The environment for the service and for hooks. It has no option of ours, so that nested
/// wrappers do not repeat each other, except the grace, which they should share.
pub fn inherited_environment() -> Environment {
    let commands = Verb::ALL.map(|verb| LazyCell::new(move || verb.command()));
    let is_option = |name: &[u8]| {
        let mut options = commands.iter().flat_map(|command| command.get_arguments());
        options.any(|option| variables::stands_for(name, option))
    };
    let is_withheld = |name: &[u8]| match name {
        b"LAMEDUCK_GRACE" => false,
        b"LAMEDUCK_LOG_LEVEL" => true,
        _ => variables::is_ours(name) && is_option(name),
    };
    env::entries().filter(|entry| !is_withheld(env::split(entry).0)).map(Cow::Borrowed).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tree_is_consistent() {
        super::documented().debug_assert();
    }
}
