//! One file that everything in the sandbox appends lines to, which gives events an order.
//!
//! A script writes to it with `echo hook ran >> journal`.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use super::{await_value, files, sandbox};

pub fn append(line: &str) {
    let mut file = OpenOptions::new().append(true).open(path()).unwrap();
    file.write_all(format!("{line}\n").as_bytes()).unwrap();
}

pub fn lines() -> Vec<String> {
    files::read(path()).lines().map(str::to_owned).collect()
}

/// What follows the words `start` in each line that begins with them.
pub fn entries(start: &str) -> Vec<String> {
    let lines = lines();
    let rests = lines.iter().filter_map(|line| after(line, start));
    rests.map(str::to_owned).collect()
}

pub fn has(start: &str) -> bool {
    !entries(start).is_empty()
}

/// Waits for a line that begins with the words `start`, and returns the rest of it.
#[track_caller]
pub fn await_entry(start: &str) -> String {
    let what = format!("`{start}` in the journal");
    await_value(&what, || entries(start).into_iter().next())
}

/// Asserts that lines with these beginnings are all there, and first appear in this order.
#[track_caller]
pub fn assert_order(starts: &[&str]) {
    let lines = lines();
    let place = |start: &&str| lines.iter().position(|line| after(line, start).is_some());
    let places: Vec<_> = starts.iter().map(place).collect();
    let in_order = places.iter().all(Option::is_some) && places.is_sorted();
    assert!(in_order, "{starts:?} are at lines {places:?}");
}

/// Forgets everything, so that the next case of a table can use the same names.
pub fn clear() {
    fs::write(path(), "").unwrap();
}

fn after<'a>(line: &'a str, words: &str) -> Option<&'a str> {
    match line.strip_prefix(words)? {
        "" => Some(""),
        rest => rest.strip_prefix(' '),
    }
}

fn path() -> PathBuf {
    sandbox::root().join("journal")
}
