//! The clap commands that the options make up.

use std::ffi::OsString;

use clap::builder::ValueParser;
use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, Command, ValueHint};

use super::Given;
use super::options::{self, Opt};
use crate::signal::Signal;
use crate::text;

/// The id of the positional arguments: the command to run, or pids.
pub const WORDS: &str = "words";

const SYNTAX: &str = "\
A DUR is like 30, 30s, 500ms or 1m30s. A SIG is like TERM, SIGTERM, 15 or RTMIN+3.

A HOOK is '[METHOD] http://URL [-H HEADER]... [-d BODY]', a JSON array to run directly, or a line \
for sh -c.

Every option can also be set in the environment: --drain-idle is LAMEDUCK_DRAIN_IDLE, and a switch \
takes 1 or 0. The flag wins, and an empty variable is unset.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Run,
    Stop,
    Start,
    Restart,
    Status,
}

pub enum Parsed {
    Given(Given),
    /// Help, the version, or a usage error.
    Message(clap::Error),
}

impl Verb {
    pub const ALL: [Self; 5] = [Self::Run, Self::Stop, Self::Start, Self::Restart, Self::Status];

    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Stop => "stop",
            Self::Start => "start",
            Self::Restart => "restart",
            Self::Status => "status",
        }
    }

    fn runs_command(self) -> bool {
        matches!(self, Self::Run | Self::Start | Self::Restart)
    }

    /// Its summary, usage, description and exit codes.
    fn texts(self) -> [&'static str; 4] {
        const LSB: &str = "0 done, also if it already was; 1 failed; 2 usage; 4 no permission; \
            137 with --strict if SIGKILL was needed.";
        match self {
            Self::Run => [
                "Run a command, and stop it gracefully on SIGTERM (the default)",
                "lameduck [run] [OPTIONS] [--] COMMAND [ARG]...",
                "Runs COMMAND as an init would: reaps orphans and relays signals. On SIGTERM or SIGINT it \
                 sends the stop signal, counts down the grace while reporting what still runs, and sends \
                 SIGKILL only after the deadline. The service is COMMAND and all its descendants.",
                "The command's, or 128+N for signal N; 137 if a requested shutdown needed SIGKILL; 126 or \
                 127 if the command cannot be run or found; 125 if lameduck failed; 2 usage.",
            ],
            Self::Stop => [
                "Stop a running service gracefully, instead of kill -9",
                "lameduck stop [OPTIONS] [-SIG] PID... | --pidfile FILE | --port PORT",
                "Sends the stop signal to any process, counts down the grace, sends SIGKILL after the \
                 deadline, and returns when the process and its descendants are gone. A service under a \
                 lameduck wrapper is stopped by that wrapper, whose deadline --grace can only shorten.",
                LSB,
            ],
            Self::Start => [
                "Start a service in the background, under a wrapper",
                "lameduck start [OPTIONS] --pidfile FILE --log FILE [--] COMMAND [ARG]...",
                "Detaches a wrapper that runs COMMAND and follows it if it forks. Returns once the service \
                 has started or, with --ready, once the check passes. The options are the wrapper's, and \
                 apply whenever it is stopped.",
                "0 started, or already running; 1 failed; 2 usage; 4 no permission.",
            ],
            Self::Restart => [
                "Stop a service if it runs, then start it",
                "lameduck restart [OPTIONS] --pidfile FILE --log FILE [--] COMMAND [ARG]...",
                "Checks the new command, stops the old service, and starts the new one. An old wrapper \
                 stops by its own settings, and a process that has none by these.",
                LSB,
            ],
            Self::Status => [
                "Show what stop would act on",
                "lameduck status [OPTIONS] PID | --pidfile FILE | --port PORT",
                "Prints the service's processes, uptime, threads, ports and connections on stdout.",
                "0 running; 1 dead, with a pid file left; 2 usage; 3 stopped; 4 unknown.",
            ],
        }
    }

    /// Its command with the options that are `wanted`, and none of the texts.
    fn bare(self, wanted: impl Fn(&Opt) -> bool, dress: impl Fn(&Opt, Arg) -> Arg) -> Command {
        let options = options::ALL.iter().filter(|it| it.verbs.contains(&self) && wanted(it));
        let words = Arg::new(WORDS)
            .value_parser(ValueParser::os_string())
            .action(ArgAction::Append)
            .num_args(1..);
        let words = if self.runs_command() {
            words.trailing_var_arg(true)
        } else {
            words.allow_negative_numbers(true)
        };
        Command::new(self.name())
            .args_override_self(true)
            .args(options.map(|option| dress(option, self.arg(option))))
            .arg(words)
    }

    fn arg(self, option: &Opt) -> Arg {
        let arg = Arg::new(option.long).long(option.long).short(option.letter(self));
        match option.value {
            Some(_) => arg
                .action(ArgAction::Append)
                .value_parser(ValueParser::os_string())
                .allow_negative_numbers(true),
            None if option.long == options::VERBOSE.long => arg.action(ArgAction::Count),
            None => arg.action(ArgAction::SetTrue),
        }
    }

    fn documented(self) -> Command {
        let [about, usage, description, exit_codes] = self.texts();
        let dress = |option: &Opt, arg: Arg| {
            let arg = arg.help(option.help).help_heading(option.heading);
            match option.value {
                Some(name @ "FILE") => arg.value_name(name).value_hint(ValueHint::FilePath),
                Some(name @ "DIR") => arg.value_name(name).value_hint(ValueHint::DirPath),
                Some(name) => arg.value_name(name).value_hint(ValueHint::Other),
                None => arg,
            }
        };
        let syntax = if self == Self::Status {
            SYNTAX.rsplit("\n\n").next().unwrap_or(SYNTAX)
        } else {
            SYNTAX
        };
        let command = self.bare(|_| true, dress).mut_arg(WORDS, |words| match self.runs_command() {
            true => words
                .value_name("COMMAND")
                .value_hint(ValueHint::CommandWithArguments)
                .help("The service's command. Options end here, and the rest is passed on untouched"),
            false => words.value_name("PID").value_hint(ValueHint::Other).help("The service's main process"),
        });
        command
            .about(about)
            .long_about(description)
            .override_usage(usage)
            .version(env!("CARGO_PKG_VERSION"))
            .max_term_width(100)
            .after_help(format!("{syntax}\n\nExit status: {exit_codes}"))
    }
}

/// The whole command line, with every text.
pub fn documented() -> Command {
    Verb::Run
        .documented()
        .name("lameduck")
        .about("Stop a service without losing its work")
        .override_usage(Verb::ALL.map(|verb| verb.texts()[1]).join("\n       "))
        .subcommands(Verb::ALL.map(Verb::documented))
        .args_conflicts_with_subcommands(true)
        .disable_help_subcommand(true)
        .arg_required_else_help(true)
}

/// Building every option and its help would double the start-up time of a wrapper. So clap gets
/// only the options that `args` could name, and the whole tree when it has something to say.
pub fn parse(named: Option<Verb>, mut args: Vec<OsString>) -> Parsed {
    let verb = named.unwrap_or(Verb::Run);
    let end_of_options = args.iter().position(|arg| arg == "--");
    let rest = match end_of_options {
        Some(at) if verb.runs_command() => args.split_off((at + 2).min(args.len())),
        Some(_) | None => Vec::new(),
    };
    if verb == Verb::Stop {
        spell_out_signals(&mut args);
    }
    let could_name = |option: &Opt, arg: &OsString| match arg.as_encoded_bytes() {
        [b'-', b'-', long @ ..] => long.starts_with(option.long.as_bytes()),
        [b'-', letters @ ..] => option.letter(verb).is_some_and(|it| letters.contains(&(it as u8))),
        _ => false,
    };
    let lean = verb.bare(|option| args.iter().any(|arg| could_name(option, arg)), |_, arg| arg);
    let error = match lean.no_binary_name(true).disable_help_flag(true).try_get_matches_from(&args)
    {
        Ok(matches) if !args.is_empty() || named.is_some() => {
            return Parsed::Given(Given::new(verb, matches, rest));
        }
        result => result.err(),
    };
    let full = named.map_or_else(documented, |verb| verb.documented().display_name("lameduck"));
    let error = full.no_binary_name(true).try_get_matches_from(&args).err().or(error);
    let mut error =
        error.unwrap_or_else(|| clap::Error::new(clap::error::ErrorKind::MissingRequiredArgument));
    // What the user typed may hold control characters, or be the secret of a hook.
    error.remove(ContextKind::Suggested);
    if error.remove(ContextKind::InvalidValue).is_some() {
        error.insert(ContextKind::InvalidValue, ContextValue::String(String::new()));
    }
    if let Some(ContextValue::String(arg)) = error.remove(ContextKind::InvalidArg) {
        error.insert(
            ContextKind::InvalidArg,
            ContextValue::String(text::quote(arg).trim_matches('\'').into()),
        );
    }
    Parsed::Message(error)
}

/// Turns kill(1)'s `-TERM` and `-15` into `--signal=`. A negative number after a pid or a signal
/// is left, to be refused as a process group; -9 is always known for what it is.
fn spell_out_signals(args: &mut [OsString]) {
    let (mut takes_number, mut is_value) = (true, false);
    for arg in args.iter_mut().take_while(|arg| *arg != "--") {
        let word = arg.to_string_lossy().into_owned();
        if std::mem::take(&mut is_value) {
            continue;
        }
        let named = |option: &&&Opt| {
            word.strip_prefix("--") == Some(option.long)
                || option.letter(Verb::Stop).is_some_and(|it| word == format!("-{it}"))
        };
        match word.strip_prefix('-').filter(|name| name.parse::<Signal>().is_ok()) {
            Some(name) if takes_number || name == "9" || name.parse::<i32>().is_err() => {
                *arg = format!("--signal={name}").into();
                takes_number = false;
            }
            Some(_) => {}
            None => {
                let option = options::ALL.iter().find(named);
                is_value = option.is_some_and(|it| it.value.is_some());
                takes_number &= word.starts_with('-')
                    && option.is_none_or(|it| it.long != options::SIGNAL.long);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_is_consistent() {
        documented().debug_assert();
    }

    #[test]
    fn signals_are_written_as_for_kill() {
        for (given, meant) in [
            ("-TERM 7", "--signal=TERM 7"),
            ("-q -t 5 -15 7", "-q -t 5 --signal=15 7"),
            ("7 -9", "7 --signal=9"),
            ("-15 -1", "--signal=15 -1"),
            ("-s TERM -1", "-s TERM -1"),
            ("7 -1", "7 -1"),
            ("-t -1 7", "-t -1 7"),
            ("-- -1", "-- -1"),
        ] {
            let mut args: Vec<_> = given.split(' ').map(OsString::from).collect();
            spell_out_signals(&mut args);
            assert_eq!(args.join(" ".as_ref()), meant);
        }
    }
}
