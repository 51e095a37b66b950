//! `stop -TERM` and `stop -15`, as kill(1) takes them.

use std::ffi::OsString;

use clap::{Arg, Command};

use crate::signal::Signal;

/// Turns them into `--signal=`. A negative number after a pid or a signal is left, to be refused
/// as a process group; -9 is always known for what it is.
pub fn spell_out_signals(stop: &Command, args: &mut [OsString]) {
    let (mut takes_number, mut is_value) = (true, false);
    for arg in args.iter_mut().take_while(|arg| *arg != "--") {
        let word = arg.to_string_lossy().into_owned();
        if std::mem::take(&mut is_value) {
            continue;
        }
        let is_named = |option: &&Arg| {
            option.get_long().is_some_and(|long| word.strip_prefix("--") == Some(long))
                || option.get_short().is_some_and(|short| word.chars().eq(['-', short]))
        };
        match word.strip_prefix('-').filter(|name| name.parse::<Signal>().is_ok()) {
            Some(name) if takes_number || name == "9" || name.parse::<i32>().is_err() => {
                *arg = format!("--signal={name}").into();
                takes_number = false;
            }
            Some(_) => {}
            None => {
                let option = stop.get_arguments().find(is_named);
                is_value = option.is_some_and(|option| option.get_action().takes_values());
                takes_number &= word.starts_with('-')
                    && option.is_none_or(|option| option.get_id() != "signal");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::tree::Verb;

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
            spell_out_signals(&Verb::Stop.command(), &mut args);
            assert_eq!(args.join(" ".as_ref()), meant);
        }
    }
}
