//! Readers for the kinds of value that several options take.

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::cli::given::Parse;
use crate::duration;
use crate::signal::Signal;

/// The directory that lameduck was started in, unless that has been removed.
pub fn here() -> PathBuf {
    std::env::current_dir().unwrap_or_else(|_| Path::new("/").into())
}

/// Arguments and paths come from C strings, so they hold no NUL.
pub fn c_string(text: impl Into<std::ffi::OsString>) -> CString {
    CString::new(text.into().into_vec()).unwrap_or_default()
}

pub fn or_none<T>(text: &str, parse: impl Fn(&str) -> Parse<T>) -> Parse<Option<T>> {
    if text.eq_ignore_ascii_case("none") { Ok(None) } else { parse(text).map(Some) }
}

pub fn timeout(text: &str) -> Parse<Duration> {
    duration::parse(text)
        .and_then(|it| if it.is_zero() { Err("it must be more than 0".into()) } else { Ok(it) })
}

pub fn port(text: &str) -> Parse<u16> {
    text.parse().ok().filter(|port| *port > 0).ok_or_else(|| "a port is 1 to 65535".into())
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
