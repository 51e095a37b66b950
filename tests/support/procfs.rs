//! What the kernel says about a process.

use std::fs;
use std::path::PathBuf;

use super::{Pid, await_that, files, signal};

/// A line of `/proc/PID/status`, if the process exists.
pub fn status(pid: Pid, field: &str) -> Option<String> {
    let text = files::read(format!("/proc/{pid}/status"));
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = fields.find(|(name, _)| *name == field)?;
    Some(value.trim().to_owned())
}

pub fn state(pid: Pid) -> Option<char> {
    status(pid, "State")?.chars().next()
}

/// False for a zombie too, unless it still has threads.
pub fn is_alive(pid: Pid) -> bool {
    match state(pid) {
        None | Some('X') => false,
        Some('Z') => threads(pid).len() > 1,
        Some(_) => true,
    }
}

#[track_caller]
pub fn await_gone(pid: Pid) {
    await_that(&format!("the end of {pid}"), || !is_alive(pid));
}

#[track_caller]
pub fn await_state(pid: Pid, wanted: char) {
    let what = format!("state {wanted} of {pid}");
    await_that(&what, || state(pid) == Some(wanted));
}

pub fn parent(pid: Pid) -> Option<Pid> {
    status(pid, "PPid")?.parse().ok()
}

pub fn group(pid: Pid) -> Pid {
    outermost_id(pid, "NSpgid")
}

pub fn session(pid: Pid) -> Pid {
    outermost_id(pid, "NSsid")
}

/// Every process in the sandbox.
pub fn processes() -> Vec<Pid> {
    numbered_entries("/proc")
}

pub fn children(pid: Pid) -> Vec<Pid> {
    let is_child = |other: &Pid| parent(*other) == Some(pid);
    processes().into_iter().filter(is_child).collect()
}

/// The living processes of the sandbox that have this name.
pub fn named(name: &str) -> Vec<Pid> {
    let matches = |pid: &Pid| status(*pid, "Name").as_deref() == Some(name) && is_alive(*pid);
    processes().into_iter().filter(matches).collect()
}

pub fn threads(pid: Pid) -> Vec<Pid> {
    numbered_entries(&format!("/proc/{pid}/task"))
}

/// The names in `SigIgn`, `SigBlk` or `SigCgt`.
pub fn signals(pid: Pid, field: &str) -> Vec<String> {
    signal::names_in_mask(&status(pid, field).unwrap())
}

/// What each open descriptor points to.
pub fn open_files(pid: Pid) -> Vec<PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).unwrap();
    let targets = entries.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    targets.collect()
}

pub fn working_directory(pid: Pid) -> PathBuf {
    fs::read_link(format!("/proc/{pid}/cwd")).unwrap()
}

/// A variable of the environment that the process was started with.
pub fn variable(pid: Pid, name: &str) -> Option<String> {
    let environment = files::read(format!("/proc/{pid}/environ"));
    let mut pairs = environment.split('\0').filter_map(|it| it.split_once('='));
    Some(pairs.find(|pair| pair.0 == name)?.1.to_owned())
}

fn outermost_id(pid: Pid, field: &str) -> Pid {
    let ids = status(pid, field).unwrap();
    ids.split_whitespace().next().unwrap().parse().unwrap()
}

fn numbered_entries(directory: &str) -> Vec<Pid> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    numbers.collect()
}
