//! Readers for the values of options.

use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{self, PathBuf};
use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, Command};

use crate::duration;
use crate::error::describe;
use crate::hook::Hook;
use crate::signal::Signal;
use crate::text::{quote, show};

/// `Err` says what is wrong with a value.
pub type Parse<T> = Result<T, String>;

/// The signal that is received, and the one that it is taken for, if any.
pub type Rewrite = (Signal, Option<Signal>);

pub const SWITCH: Reader<bool> = text(|word| Ok(count(word)? > 0));
pub const HOOK: Reader<Hook> = Reader::Secret(|hook| Hook::parse(hook, &here()));
pub const CHECK: Reader<Hook> = Reader::Secret(|check| Hook::parse_check(check, &here()));
pub const PATH: Reader<PathBuf> =
    Reader::Path(|path| path::absolute(path).map_err(|error| describe(&error)));
pub const DIRECTORY: Reader<CString> = Reader::Path(|name| match std::fs::canonicalize(name) {
    Ok(path) if path.is_dir() => Ok(c_string(path)),
    Ok(_) => Err(format!("{} is not a directory", show(name))),
    Err(error) => Err(format!("{}: {}", show(name), describe(&error))),
});

/// Stands in for clap's own value parsers, whose errors repeat any value whole and unescaped, and
/// do not name the variable that it came from.
#[derive(Clone)]
pub enum Reader<T> {
    Text(fn(&str) -> Parse<T>),
    /// A flag's path is taken byte for byte.
    Path(fn(&OsStr) -> Parse<T>),
    /// Keeps its quotes, which may be a shell's.
    Secret(fn(&OsStr) -> Parse<T>),
}

pub const fn text<T>(parse: fn(&str) -> Parse<T>) -> Reader<T> {
    Reader::Text(parse)
}

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Reader<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        self.parse_ref_(command, arg, value, ValueSource::CommandLine)
    }

    fn parse_ref_(
        &self,
        _: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
        source: ValueSource,
    ) -> Result<T, clap::Error> {
        let variable = arg.and_then(Arg::get_env).filter(|_| source == ValueSource::EnvVariable);
        let bare = if variable.is_some() { unquoted(value) } else { value };
        let (parsed, shown) = match self {
            Self::Text(parse) => (parse(bare.to_string_lossy().trim()), Some(value)),
            Self::Path(parse) => (parse(bare), None),
            Self::Secret(parse) => (parse(unpadded(value)), None),
        };
        parsed.map_err(|why| invalid(arg, variable, shown, &why))
    }
}

fn invalid(
    arg: Option<&Arg>,
    variable: Option<&OsStr>,
    value: Option<&OsStr>,
    why: &str,
) -> clap::Error {
    let flag = arg.and_then(Arg::get_long).unwrap_or_default();
    let source = variable.map_or(format!("--{flag}"), |name| format!("{} (--{flag})", show(name)));
    let value = value.map(|value| format!(" {}", quote(value))).unwrap_or_default();
    let message = format!("invalid value{value} for {source}: {why}");
    clap::Error::raw(ErrorKind::ValueValidation, message)
}

/// Without the blanks that an env file leaves round a value, such as the CR of Windows.
fn unpadded(value: &OsStr) -> &OsStr {
    trim(value, is_padding)
}

/// Without quotes either, which `docker run --env-file` keeps.
pub fn unquoted(value: &OsStr) -> &OsStr {
    trim(value, |character| is_padding(character) || matches!(character, '"' | '\''))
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

/// The directory that lameduck was started in, unless that has been removed.
pub fn here() -> PathBuf {
    std::env::current_dir().unwrap_or_else(|_| "/".into())
}

/// Arguments and paths come from C strings, so they hold no NUL.
pub fn c_string(text: impl Into<OsString>) -> CString {
    CString::new(text.into().into_vec()).unwrap_or_default()
}

pub fn or_none<T>(text: &str, parse: fn(&str) -> Parse<T>) -> Parse<Option<T>> {
    if text.eq_ignore_ascii_case("none") { Ok(None) } else { parse(text).map(Some) }
}

pub fn grace(text: &str) -> Parse<Option<Duration>> {
    or_none(text, duration::parse)
}

pub fn count(text: &str) -> Parse<u8> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(1),
        "false" | "no" | "off" => Ok(0),
        number => number.parse().map_err(|_| "it must be 1 or 0".into()),
    }
}

pub fn is_json(format: &str) -> Parse<bool> {
    match format.to_ascii_lowercase().as_str() {
        "text" => Ok(false),
        "json" => Ok(true),
        _ => Err("it must be text or json".into()),
    }
}

pub fn timeout(text: &str) -> Parse<Duration> {
    match duration::parse(text)? {
        Duration::ZERO => Err("it must be more than 0".into()),
        timeout => Ok(timeout),
    }
}

pub fn port(text: &str) -> Parse<u16> {
    text.parse().ok().filter(|port| *port > 0).ok_or_else(|| "a port is 1 to 65535".into())
}

pub fn exit_code(text: &str) -> Parse<u8> {
    text.parse().map_err(|_| "an exit code is 0 to 255".into())
}

pub fn catchable(text: &str) -> Parse<Signal> {
    match text.parse::<Signal>()? {
        Signal::KILL => {
            Err("SIGKILL leaves a service no chance to finish its work. Just drop the -9: \
            lameduck sends SIGKILL itself once the grace is over"
                .into())
        }
        _ => receivable(text),
    }
}

pub fn receivable(text: &str) -> Parse<Signal> {
    match text.parse::<Signal>()? {
        Signal::CHLD => Err("lameduck keeps SIGCHLD for itself".into()),
        signal if !signal.can_be_caught() => Err(format!("{signal} cannot be caught")),
        signal => Ok(signal),
    }
}

pub fn rewrite(text: &str) -> Parse<Rewrite> {
    let (from, to) = text.split_once(':').ok_or("write it like TERM:QUIT or 15:3")?;
    Ok((receivable(from)?, if to == "0" { None } else { Some(to.parse()?) }))
}
