//! The `LAMEDUCK_*` variables.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use clap::{Arg, Command};

use crate::sys::env;

const PREFIX: &[u8] = b"LAMEDUCK_";

/// Has clap read the variable of each option. Only those that are set are named to it: clap takes
/// an empty variable for a value, and would search the environment once for every option.
pub fn attach(command: Command) -> Command {
    let names: Vec<_> = set().map(|(name, _)| name).collect();
    if names.is_empty() {
        return command;
    }
    command.mut_args(|arg| match names.iter().find(|name| stands_for(name, &arg)) {
        Some(name) => arg.env(OsStr::from_bytes(name)).hide_env(true),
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

/// Without the blanks that an env file leaves round a value, such as the CR of Windows.
pub fn unpadded(value: &OsStr) -> &OsStr {
    trim(value, is_padding)
}

/// Without quotes either, which `docker run --env-file` keeps.
pub fn unquoted(value: &OsStr) -> &OsStr {
    trim(value, |character| is_padding(character) || matches!(character, '"' | '\''))
}

/// The names and values of our variables that are not blank.
fn set() -> impl Iterator<Item = (&'static [u8], &'static OsStr)> {
    let ours = env::entries().filter(|entry| is_ours(entry.to_bytes())).map(env::split);
    let ours = ours.map(|(name, value)| (name, unquoted(OsStr::from_bytes(value))));
    ours.filter(|(_, value)| !value.is_empty())
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}')
}

fn trim(value: &OsStr, is_cut: fn(char) -> bool) -> &OsStr {
    let bytes = value.as_bytes();
    let head = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let bytes = &bytes[head.len() - head.trim_start_matches(is_cut).len()..];
    let tail = bytes.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    let tail = tail.map_or("", |chunk| chunk.valid());
    OsStr::from_bytes(&bytes[..bytes.len() - tail.len() + tail.trim_end_matches(is_cut).len()])
}
