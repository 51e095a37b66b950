//! What a wrapper reads of its main process before the stop signal. The files are open from the
//! start, since opening them takes longer than the rest of a relay.

use std::fs::File;
use std::os::unix::fs::FileExt;

use nix::unistd::Pid;

use super::procfs;
use crate::text;

pub struct MainFiles {
    name: File,
    /// Its list of children, and ours. Not every kernel has them.
    children: Option<(File, File)>,
}

impl MainFiles {
    pub fn open(main: Pid) -> Option<Self> {
        let name = procfs::names_us().then(|| File::open(format!("/proc/{main}/comm")).ok())??;
        let children = |pid| File::open(format!("/proc/{pid}/task/{pid}/children")).ok();
        Some(Self { name, children: children(main).zip(children(Pid::this())) })
    }

    /// Escaped.
    pub fn name(&self) -> Option<String> {
        Some(text::escape(start_of(&self.name, &mut [0; 32])?.strip_suffix(b"\n")?))
    }

    /// Whether it has no child, and we have no other.
    pub fn is_alone(&self) -> bool {
        // A space follows each pid.
        let count =
            |list| Some(start_of(list, &mut [0; 32])?.iter().filter(|byte| **byte == b' ').count());
        self.children
            .as_ref()
            .is_some_and(|(its, ours)| count(its) == Some(0) && count(ours) == Some(1))
    }
}

fn start_of<'a>(file: &File, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    file.read_at(buffer, 0).ok().map(|length| &buffer[..length])
}
