//! A detached wrapper's own record, kept up to date in its state file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::Duration;

use nix::unistd::Pid;

use super::record::{LARGEST, Record, VERSION};
use crate::duration::millis;
use crate::error::Error;
use crate::inspect::procfs;
use crate::report;
use crate::worker::Worker;

pub struct Recorder {
    record: Record,
    file: Arc<File>,
    /// A disk can hang, so the file is written off the loop's thread.
    worker: Worker,
}

impl Recorder {
    pub(super) fn new(file: Arc<File>, grace: Option<Duration>) -> Self {
        let record = Record {
            lameduck_state: VERSION,
            epoch: procfs::epoch(),
            wrapper: Pid::this().as_raw(),
            grace_ms: grace.map(millis),
            ..Record::default()
        };
        Self { record, file, worker: Worker::default() }
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Record)) {
        change(&mut self.record);
        let (file, record) = (self.file.clone(), self.record.clone());
        self.worker.run(move || {
            if let Err(error) = write(&file, &record) {
                report::warn(&Error::os("cannot write the state file", error).message);
            }
        });
    }

    /// Waits a short while for the updates to be written.
    pub fn flush(&self) {
        self.worker.finish(Duration::from_secs(1));
    }
}

/// One write that covers the old content, so a crash never leaves half a record.
fn write(file: &File, record: &Record) -> io::Result<()> {
    let mut content = serde_json::to_vec(record)?;
    let old_length = (file.metadata()?.len() as usize).min(LARGEST);
    content.resize(content.len().max(old_length.saturating_sub(1)), b' ');
    content.push(b'\n');
    file.write_all_at(&content, 0)
}
