//! How a wrapper and its callers talk, with no control socket: lines of JSON, appended to a memfd
//! that the wrapper holds. Whoever may look into its descriptors may read and write.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::unistd::Pid;

use crate::core::{Ask, Entry, Wrapper};
use crate::inspect::process::JOURNAL_NAME;
use crate::inspect::procfs;
use crate::pidfile::RecordFile;

/// The most that is read at once, and so the longest entry.
const MOST_READ: u64 = 4 << 20;
/// Past this length only what a shutdown depends on is added, since it is all kept in memory.
const MOST_DETAILS: u64 = 1 << 20;

#[derive(Clone)]
pub struct Journal {
    file: Arc<File>,
    /// How much of it has been read.
    read: u64,
}

/// A caller's line to a wrapper.
pub struct Link {
    /// What was known of it at first.
    pub wrapper: Wrapper,
    journal: Option<Journal>,
    /// With no journal, its state file or memfd has the deadline and the verdict.
    record: Option<RecordFile>,
}

impl Journal {
    /// The `first` entry counts as read.
    pub fn create(first: &Entry) -> Option<Self> {
        let file = File::from(memfd_create(JOURNAL_NAME, MFdFlags::MFD_CLOEXEC).ok()?);
        fcntl(&file, FcntlArg::F_SETFL(OFlag::O_APPEND)).ok()?;
        let journal = Self { file: file.into(), read: 0 };
        journal.append(first);
        Some(Self { read: journal.length(), ..journal })
    }

    fn of_wrapper(wrapper: Pid) -> Option<Self> {
        let path = procfs::memfd(wrapper, JOURNAL_NAME)?;
        let file =
            procfs::as_its_user(wrapper, || File::options().read(true).append(true).open(&path));
        Some(Self { file: file.ok()?.into(), read: 0 })
    }

    pub fn descriptor(&self) -> RawFd {
        self.file.as_raw_fd()
    }

    /// One write, so that no other entry can come between. True if it has been written.
    pub fn append(&self, entry: &Entry) -> bool {
        let is_detail = matches!(entry, Entry::Said { .. } | Entry::Told(_));
        if is_detail && self.length() > MOST_DETAILS {
            return false;
        }
        serde_json::to_string(entry)
            .is_ok_and(|line| (&*self.file).write_all((line + "\n").as_bytes()).is_ok())
    }

    fn length(&self) -> u64 {
        self.file.metadata().map_or(0, |file| file.len())
    }

    /// The entries since the last call. One that a later release has added is passed over.
    pub fn news(&mut self) -> Vec<Entry> {
        let mut content = vec![0; self.length().saturating_sub(self.read).min(MOST_READ) as usize];
        let _ = self.file.read_exact_at(&mut content, self.read);
        let lines =
            content.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let counted = lines.inspect(|line| self.read += line.len() as u64);
        counted.filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }
}

impl Link {
    pub fn open(pid: Pid) -> Self {
        let mut journal = Journal::of_wrapper(pid);
        let record = journal.is_none().then(|| RecordFile::of_wrapper(pid)).flatten();
        let mut wrapper = Wrapper::new(pid, journal.is_some(), journal.is_none() && has_holds(pid));
        let past = journal.iter_mut().flat_map(Journal::news);
        past.chain(record.iter().flat_map(RecordFile::entries))
            .for_each(|entry| wrapper.recall(entry));
        Self { wrapper, journal, record }
    }

    /// True if the request is in the wrapper's journal.
    pub fn ask(&self, ask: Box<Ask>) -> bool {
        self.journal.as_ref().is_some_and(|journal| journal.append(&Entry::Ask(ask)))
    }

    pub fn news(&mut self) -> impl Iterator<Item = (Pid, Entry)> {
        let entries = self.journal.iter_mut().flat_map(Journal::news);
        entries
            .chain(self.record.iter().flat_map(RecordFile::entries))
            .map(|entry| (self.wrapper.pid, entry))
    }
}

/// Whether a wrapper's options, or its variables, hold the stop signal back.
fn has_holds(wrapper: Pid) -> bool {
    let read = |file| procfs::read_of(wrapper, file).unwrap_or_default();
    let (line, variables) = (read("cmdline"), read("environ"));
    let options = line.split("\0--\0").next().unwrap_or_default();
    ["pre-stop", "delay", "drain", "wait-threads"].iter().any(|name| {
        let variable = format!("LAMEDUCK_{}", name.to_ascii_uppercase().replace('-', "_"));
        options.contains(&format!("\0--{name}")) || variables.contains(&variable)
    })
}
