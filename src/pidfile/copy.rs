//! Telling a copy of a service's files, as `cp -r blue green` makes, from the files themselves.
//! A copy names a service that is not its own. Each function gives the reason to call it stale.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::Pid;

use super::file::{Snapshot, is_same_file};
use super::record::Record;
use crate::core::Role;
use crate::inspect::process::Process;
use crate::inspect::procfs;
use crate::text;

/// For a state file that no wrapper has locked. Early records have no `inode`.
pub(super) fn of_record(record: &Record, file: &File, path: &Path) -> Option<String> {
    let inode = file.metadata().ok()?.ino();
    kept_elsewhere(Pid::from_raw(record.wrapper), path).or_else(|| {
        record
            .inode
            .filter(|recorded| *recorded != inode)
            .map(|_| "its state file is a copy".into())
    })
}

/// For a state file that `wrapper` has locked. `cp -l` makes copies that share the lock.
pub(super) fn of_locked(file: &File, wrapper: Pid, path: &Path) -> Option<String> {
    file.metadata()
        .ok()
        .filter(|metadata| metadata.nlink() > 1)
        .and_then(|_| kept_elsewhere(wrapper, path))
}

pub(super) fn of_pid_file(file: &Snapshot, process: &Process) -> Option<String> {
    match process.member.role {
        Role::Wrapper => kept_elsewhere(process.pid(), &file.path),
        Role::Main | Role::Descendant => in_sibling_directory(file, process.pid()),
    }
}

/// A wrapper keeps its state file open, in the directory of its own pid file.
fn kept_elsewhere(wrapper: Pid, path: &Path) -> Option<String> {
    let mut state = None;
    procfs::descriptors(wrapper, |number, target| {
        let is_state = Path::new(target).extension().is_some_and(|extension| extension == "state");
        state = (is_state && number != "1" && number != "2").then(|| PathBuf::from(target));
        state.is_none()
    })
    .ok()?;
    let (state, path) = (state?, fs::canonicalize(path).ok()?);
    let home = state.parent()?;
    let is_home = is_same_file(&fs::metadata(home).ok()?, &fs::metadata(path.parent()?).ok()?);
    (!is_home).then(|| copied_from(home))
}

/// Any other process is known by its working directory: one beside ours, with the same file in it.
fn in_sibling_directory(file: &Snapshot, pid: Pid) -> Option<String> {
    let home = fs::read_link(format!("/proc/{pid}/cwd")).ok()?;
    let path = fs::canonicalize(&file.path).ok()?;
    let within = path.strip_prefix(home.parent()?).ok()?.iter().skip(1);
    let twin = home.join(within.collect::<PathBuf>());
    let is_twin = |twin: Snapshot| {
        twin.content == file.content && !is_same_file(&twin.metadata, &file.metadata)
    };
    (twin != path && Snapshot::read(&twin).ok()?.is_some_and(is_twin)).then(|| copied_from(&home))
}

fn copied_from(directory: &Path) -> String {
    format!("it is a copy, and its service belongs to {}", text::show(directory))
}
