//! The `LAMEDUCK_*` variables.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use clap::{Arg, ArgAction, Command};

use super::values::{SWITCH, unquoted};
use crate::sys::env;

const PREFIX: &[u8] = b"LAMEDUCK_";

/// Has clap read the variable of each option. Only those that are set are named to it: clap takes
/// an empty variable for a value, and would search the environment once for every option.
/// A switch that has a variable also takes words such as 1 and yes.
pub fn attach(command: Command) -> Command {
    let names: Vec<_> = set().map(|(name, _)| name).collect();
    if names.is_empty() {
        return command;
    }
    command.mut_args(|arg| match names.iter().find(|name| stands_for(name, &arg)) {
        Some(name) => {
            let is_switch = matches!(arg.get_action(), ArgAction::SetTrue);
            let arg = if is_switch { arg.value_parser(SWITCH) } else { arg };
            arg.env(OsStr::from_bytes(name)).hide_env(true)
        }
        None => arg,
    })
}

pub fn get(name: &str) -> Option<&'static OsStr> {
    set().find(|(found, _)| *found == name.as_bytes()).map(|(_, value)| value)
}

pub fn is_ours(name: &[u8]) -> bool {
    name.starts_with(PREFIX)
}

/// Whether `name` is the variable of this option, as LAMEDUCK_DRAIN_IDLE is of `--drain-idle`.
pub fn stands_for(name: &[u8], arg: &Arg) -> bool {
    let spell = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_uppercase() };
    let names = arg.get_long().zip(name.strip_prefix(PREFIX));
    names.is_some_and(|(long, name)| long.bytes().map(spell).eq(name.iter().copied()))
}

/// The names and values of our variables that are not blank.
pub fn set() -> impl Iterator<Item = (&'static [u8], &'static OsStr)> {
    let ours = env::entries().filter(|entry| is_ours(entry.to_bytes())).map(env::split);
    let ours = ours.map(|(name, value)| (name, unquoted(OsStr::from_bytes(value))));
    ours.filter(|(_, value)| !value.is_empty())
}
