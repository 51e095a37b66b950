//! The values that were given, by flag or else by variable.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::ArgMatches;

use super::Verb;
use super::command::WORDS;
use super::options::{self, Opt};
use crate::error::{Error, Result};
use crate::sys::env;
use crate::sys::spawn::Environment;
use crate::text;

const PREFIX: &[u8] = b"LAMEDUCK_";
const LOG_LEVEL: &[u8] = b"LOG_LEVEL";

pub struct Given {
    pub(super) verb: Verb,
    pub(super) words: Vec<OsString>,
    /// The options that were given as flags, with their values. A switch has an empty one for
    /// each time that it was given.
    flags: Vec<(&'static str, Vec<OsString>)>,
    /// Our variables that are not empty, less their prefix.
    variables: Vec<(&'static [u8], &'static OsStr)>,
}

/// The environment for the service and for hooks. It has no option of ours, so that nested
/// wrappers do not repeat each other, except the grace, which they should share.
pub fn inherited_environment() -> Environment {
    let is_withheld = |name: &[u8]| {
        let is_option = options::ALL.iter().any(|option| option.has_variable(name));
        name == LOG_LEVEL || (is_option && !options::GRACE.has_variable(name))
    };
    let kept =
        env::entries().filter(|it| !env::split(it).0.strip_prefix(PREFIX).is_some_and(is_withheld));
    kept.map(Cow::Borrowed).collect()
}

impl Given {
    pub(super) fn new(verb: Verb, mut matches: ArgMatches, rest: Vec<OsString>) -> Self {
        let words = matches.remove_many(WORDS).into_iter().flatten().chain(rest).collect();
        let ids: Vec<_> = matches.ids().cloned().collect();
        let flags = options::ALL
            .iter()
            .filter(|option| ids.iter().any(|id| id == option.long))
            .map(|option| {
                let values = match option.value {
                    Some(_) => matches.remove_many(option.long).into_iter().flatten().collect(),
                    None if option.long == options::VERBOSE.long => {
                        vec![OsString::new(); matches.get_count(option.long).into()]
                    }
                    None => vec![OsString::new(); matches.get_flag(option.long).into()],
                };
                (option.long, values)
            });
        let variables =
            env::entries().filter(|entry| entry.to_bytes().starts_with(PREFIX)).map(env::split);
        let variables = variables.filter(|(_, value)| !value.trim_ascii().is_empty());
        let variables =
            variables.map(|(name, value)| (&name[PREFIX.len()..], OsStr::from_bytes(value)));
        Self {
            verb,
            words,
            flags: flags.filter(|it| !it.1.is_empty()).collect(),
            variables: variables.collect(),
        }
    }

    pub(super) fn flag_values(&self, option: &Opt) -> &[OsString] {
        self.flags.iter().find(|(long, _)| *long == option.long).map_or(&[], |(_, values)| values)
    }

    pub(super) fn log_level(&self) -> Option<&OsStr> {
        self.variables.iter().find(|(name, _)| *name == LOG_LEVEL).map(|(_, value)| *value)
    }

    /// Every value of an option, as bytes. An error does not repeat the value.
    pub(super) fn each<T>(
        &self,
        option: &Opt,
        parse: impl Fn(&OsStr) -> Parse<T>,
    ) -> Result<Vec<T>> {
        self.values(option)
            .into_iter()
            .map(|it| parse(it).map_err(|why| self.invalid(option, "", &why)))
            .collect()
    }

    /// Every value of an option. With `commas`, one value can hold several.
    pub(super) fn list<T>(
        &self,
        option: &Opt,
        commas: bool,
        parse: impl Fn(&str) -> Parse<T>,
    ) -> Result<Vec<T>> {
        let mut list = Vec::new();
        for value in self.values(option) {
            let invalid =
                |why: String| self.invalid(option, &format!(" {}", text::quote(value)), &why);
            for item in value.to_string_lossy().split(|it| commas && it == ',') {
                list.push(parse(item.trim()).map_err(invalid)?);
            }
        }
        Ok(list)
    }

    /// The last value of an option.
    pub(super) fn one<T>(
        &self,
        option: &Opt,
        parse: impl Fn(&str) -> Parse<T>,
    ) -> Result<Option<T>> {
        Ok(self.list(option, false, parse)?.pop())
    }

    pub(super) fn switch(&self, option: &Opt) -> Result<bool> {
        Ok(self.count(option)? > 0)
    }

    pub(super) fn count(&self, option: &Opt) -> Result<usize> {
        let counts = self.list(option, false, |text| match text.to_ascii_lowercase().as_str() {
            "" | "true" | "yes" | "on" => Ok(1),
            "false" | "no" | "off" => Ok(0),
            number => number.parse::<u8>().map(usize::from).map_err(|_| "it must be 1 or 0".into()),
        });
        Ok(counts?.into_iter().sum())
    }

    fn values(&self, option: &Opt) -> Vec<&OsStr> {
        let variable = || self.variables.iter().find(|(name, _)| option.has_variable(name));
        match self.flag_values(option) {
            [] if option.verbs.contains(&self.verb) => {
                variable().map(|it| it.1).into_iter().collect()
            }
            values => values.iter().map(OsString::as_os_str).collect(),
        }
    }

    fn invalid(&self, option: &Opt, value: &str, why: &str) -> Error {
        let source = match self.flag_values(option) {
            [] => format!("{} (--{})", option.variable(), option.long),
            _ => format!("--{}", option.long),
        };
        Error::usage(format!("invalid value{value} for {source}: {why}"))
    }
}

/// `Err` says what is wrong with a value.
pub type Parse<T> = std::result::Result<T, String>;
