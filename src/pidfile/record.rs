//! The state file of a detached wrapper: one JSON object. `docs/scripts.md` has the format.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::file::with_suffix;
use crate::core::{Ending, Entry, KilledBy, Stage, Time, Verdict};
use crate::duration::millis;
use crate::inspect::process::Process;
use crate::inspect::procfs;
use crate::signal::Signal;

pub(super) const VERSION: u32 = 1;
const SUFFIX: &str = ".state";
pub(super) const LARGEST: usize = 16 * 1024;
/// Keeps the record within `LARGEST`.
const MOST_PROCESSES: usize = 100;

/// Later releases may add fields, and must read every earlier record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub(crate) lameduck_state: u32,
    /// The boot and the PID namespace in which the pids hold. A memfd has neither this nor pids.
    pub(crate) epoch: String,
    pub(crate) wrapper: i32,
    /// The main process's pid, and so its process group.
    pub(crate) main: Option<i32>,
    /// The main process, or the topmost survivors once that has exited.
    pub(crate) processes: Vec<Identity>,
    /// The generation that this one was started beside, under `--overlap`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) replaces: Vec<Identity>,
    /// The state file's own inode number, which a copy does not have.
    pub(crate) inode: Option<u64>,
    /// What every process of the service inherits. See `survivors.rs`.
    pub(crate) tag: Option<u64>,
    pub(crate) ready: bool,
    pub(crate) stopping: bool,
    pub(crate) grace_ms: Option<u64>,
    /// On CLOCK_MONOTONIC.
    pub(crate) deadline_ms: Option<u64>,
    pub(crate) verdict: Option<LastRun>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub pid: i32,
    /// In clock ticks since boot.
    pub start: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastRun {
    pub outcome: Ending,
    pub exit_code: Option<u8>,
    pub killed_by: Option<KilledBy>,
    pub message: String,
}

/// A record to read. It stays readable after its wrapper has gone.
pub struct RecordFile(pub(super) File);

impl Record {
    pub fn parse(content: &[u8]) -> Option<Self> {
        let mut record: Self = serde_json::from_slice(content).ok()?;
        // The message is shown again, and the file may be somebody else's.
        record
            .verdict
            .iter_mut()
            .for_each(|verdict| verdict.message.retain(|character| !character.is_control()));
        Some(record)
    }

    /// With `None`, the shutdown has been called off.
    pub(crate) fn set_stopping(&mut self, deadline: Option<Option<Time>>) {
        (self.stopping, self.deadline_ms) = (deadline.is_some(), deadline.flatten().map(millis));
    }

    pub(crate) fn set_processes(&mut self, processes: impl Iterator<Item = Identity>) {
        self.processes = processes.take(MOST_PROCESSES).collect();
    }
}

impl Identity {
    /// The process, if it is still the same one.
    pub fn find(self) -> Option<Process> {
        Process::find(Pid::from_raw(self.pid))
            .filter(|process| process.member.start == Some(self.start))
    }
}

impl LastRun {
    pub fn new(verdict: &Verdict, message: String) -> Self {
        Self {
            outcome: verdict.ending,
            exit_code: verdict.exit_code,
            killed_by: verdict.killer,
            message,
        }
    }
}

impl RecordFile {
    pub(super) fn beside(pid_file: &Path) -> PathBuf {
        with_suffix(pid_file, SUFFIX)
    }

    pub(super) fn open(path: &Path, writable: bool, flags: i32) -> io::Result<Self> {
        let flags = flags | libc::O_NONBLOCK | libc::O_NOCTTY;
        let file = File::options()
            .read(true)
            .write(writable)
            .mode(0o644)
            .custom_flags(flags)
            .open(path)?;
        match file.metadata()?.is_file() {
            true => Ok(Self(file)),
            false => Err(io::Error::other("it is not a regular file")),
        }
    }

    /// Looks among a live wrapper's descriptors. Under `run`, version 0.1 kept its record in a memfd.
    pub fn of_wrapper(wrapper: Pid) -> Option<Self> {
        let mut found = None;
        let _ = procfs::descriptors(wrapper, |number, target| {
            let target = target.to_string_lossy();
            if number != "1"
                && number != "2"
                && target.trim_end_matches(" (deleted)").ends_with(SUFFIX)
            {
                let path = Path::new(&format!("/proc/{wrapper}/fd")).join(number);
                found = Self::open(&path, false, 0).ok().filter(Self::is_blank_or_ours);
            }
            found.is_none()
        });
        found
    }

    pub fn read(&self) -> Option<Record> {
        // The second try is for a read that met a write.
        (0..2).find_map(|_| Record::parse(&self.content()))
    }

    /// What it says of a shutdown, as a journal would.
    pub fn entries(&self) -> impl Iterator<Item = Entry> + use<> {
        let record = self.read().unwrap_or_default();
        let deadline = record.deadline_ms.map(Time::from_millis);
        let stopping =
            record.stopping.then_some(Entry::Stopping { stage: Stage::Countdown, deadline });
        let verdict = record.verdict.map(|theirs| Verdict {
            ending: theirs.outcome,
            exit_code: theirs.exit_code,
            signal: theirs.killed_by.map(|_| Signal::KILL),
            killer: theirs.killed_by,
            // Format 1 has the details only in words.
            reason: theirs.message.split_once("; ").map(|(_, details)| details.into()),
            ..Verdict::default()
        });
        stopping.into_iter().chain(verdict.map(|verdict| Entry::Verdict(verdict.into())))
    }

    /// Whether it holds nothing that overwriting would lose. A power cut can leave NULs.
    pub(super) fn is_blank_or_ours(&self) -> bool {
        self.content().iter().all(|byte| *byte == 0) || self.read().is_some()
    }

    fn content(&self) -> Vec<u8> {
        let mut content = Vec::new();
        let _ = io::Seek::rewind(&mut &self.0);
        let _ = (&self.0).take(LARGEST as u64).read_to_end(&mut content);
        content
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every later release must go on reading this text.
    const VERSION_1: &str = r#"{"lameduck_state":1,"epoch":"b pid:[4]","wrapper":40,"main":41,
        "processes":[{"pid":41,"start":900}],"ready":true,"stopping":true,"grace_ms":30000,
        "deadline_ms":99000,"verdict":{"outcome":"killed","exit_code":137,"killed_by":"lameduck",
        "message":"killed"},"added_later":0}   "#;

    #[test]
    fn a_version_1_record_opens_whole() {
        let verdict = LastRun {
            outcome: Ending::Killed,
            exit_code: Some(137),
            killed_by: Some(KilledBy::Lameduck),
            message: "killed".into(),
        };
        let expected = Record {
            lameduck_state: 1,
            epoch: "b pid:[4]".into(),
            wrapper: 40,
            main: Some(41),
            processes: vec![Identity { pid: 41, start: 900 }],
            ready: true,
            stopping: true,
            grace_ms: Some(30_000),
            deadline_ms: Some(99_000),
            verdict: Some(verdict),
            ..Record::default()
        };
        assert_eq!(Record::parse(VERSION_1.as_bytes()), Some(expected));
    }

    #[test]
    fn another_programs_json_is_no_record() {
        assert_eq!(Record::parse(br#"{"wrapper":40}"#), None);
    }
}
