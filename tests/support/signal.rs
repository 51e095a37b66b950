//! Signals by their short names: `TERM`, `RTMIN+3`.

use std::io;

use nix::sys::signal::Signal;

use super::{Pid, sandbox};

pub fn number(name: &str) -> i32 {
    match name.strip_prefix("RTMIN+") {
        Some(offset) => libc::SIGRTMIN() + offset.parse::<i32>().unwrap(),
        None => format!("SIG{name}").parse::<Signal>().unwrap() as i32,
    }
}

pub fn name(number: i32) -> String {
    match Signal::try_from(number) {
        Ok(signal) => signal.as_str()["SIG".len()..].to_owned(),
        Err(_) => format!("RTMIN+{}", number - libc::SIGRTMIN()),
    }
}

/// Every signal that a program can catch. The C library keeps those between 31 and RTMIN.
pub fn catchable() -> impl Iterator<Item = i32> {
    (1..=31)
        .chain(libc::SIGRTMIN()..=libc::SIGRTMAX())
        .filter(|number| ![libc::SIGKILL, libc::SIGSTOP].contains(number))
}

/// The names in a mask of `/proc/PID/status`.
pub fn names_in_mask(hex: &str) -> Vec<String> {
    let mask = u64::from_str_radix(hex.trim(), 16).unwrap();
    let is_set = |number: &i32| mask >> (number - 1) & 1 == 1;
    catchable().filter(is_set).map(name).collect()
}

#[track_caller]
pub fn send(pid: Pid, name: &str) {
    assert!(sandbox::is_inside(), "the test must begin with isolate!()");
    // SAFETY: kill takes no pointers.
    let result = unsafe { libc::kill(pid, number(name)) };
    let error = io::Error::last_os_error();
    assert_eq!(result, 0, "cannot send {name} to {pid}: {error}");
}
