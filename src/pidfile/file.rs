//! Reading one pid file, with nothing taken on trust.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::Pid;

use crate::error::{Error, Result};
use crate::inspect::proc_status::ProcStatus;
use crate::inspect::procfs;
use crate::sys::fd::lock_holder;
use crate::text;

/// PostgreSQL's, the longest in common use, has eight short lines.
const LARGEST: u64 = 64 * 1024;

/// A small regular file, as it was when it was read.
pub(super) struct Snapshot {
    pub path: PathBuf,
    pub content: Vec<u8>,
    pub metadata: Metadata,
    /// The holder of a POSIX lock.
    pub locked_by: Option<Pid>,
    /// With a lock of any kind.
    pub is_locked: bool,
    /// The owner of the name: of the link, if it is one.
    name_owner: u32,
}

/// Every pid of a file that holds nothing else. In any other file only the first line counts.
pub fn parse(content: &[u8]) -> Vec<Pid> {
    let content = String::from_utf8_lossy(content);
    let first_line = || content.trim_start_matches(is_padding).split(['\n', '\r']).next();
    let first_pid = || pids(first_line()?).filter(|pids| pids.len() == 1);
    let mut pids = pids(&content).or_else(first_pid).unwrap_or_default();
    pids.sort();
    pids.dedup();
    pids
}

/// `None` if the text has anything but pids.
fn pids(text: &str) -> Option<Vec<Pid>> {
    let pid = |word: &str| {
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        word.parse().ok().filter(|pid| is_number && *pid > 0).map(Pid::from_raw)
    };
    // A space that does not break, or a NUL, may stand inside one damaged number.
    let words = text.split_ascii_whitespace().map(|word| word.trim_matches(is_padding));
    words.filter(|word| !word.is_empty()).map(pid).collect()
}

/// The state file of a generation that has not taken over yet.
pub(super) fn next_state(pid_file: &Path) -> PathBuf {
    with_suffix(pid_file, ".next.state")
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Whether `path` still names the open `file`.
pub(super) fn is_at(file: &File, path: &Path) -> bool {
    let named = fs::symlink_metadata(path);
    file.metadata().is_ok_and(|open| named.is_ok_and(|named| is_same_file(&open, &named)))
}

pub(super) fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// White space, and what editors and C programs leave: a byte order mark, a NUL, DOS's end mark.
fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\0' | '\x1a')
}

impl Snapshot {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let name = text::show(path);
        let cannot_read = |error| Error::os(format!("cannot read the pid file {name}"), error);
        let refuse = |cause| Err(Error::failed(format!("refusing the pid file {name}: {cause}")));
        // Opening a device can have effects, and opening a FIFO wakes its writer.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return refuse("it is not a regular file");
        }
        let file = match File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
            .open(path)
        {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file.map_err(cannot_read)?,
        };
        let metadata = file.metadata().map_err(cannot_read)?;
        if metadata.mode() & 0o002 != 0 {
            return refuse("it is world-writable, so anybody could choose what is signalled");
        }
        let mut content = Vec::new();
        (&file).take(LARGEST + 1).read_to_end(&mut content).map_err(cannot_read)?;
        if content.len() as u64 > LARGEST {
            return refuse("it is too large (over 64 KiB)");
        }
        let name_owner = fs::symlink_metadata(path).map_or(metadata.uid(), |link| link.uid());
        let locked_by = lock_holder(&file);
        let is_locked = locked_by.is_some()
            || matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
        Ok(Some(Self { path: path.into(), content, metadata, locked_by, is_locked, name_owner }))
    }

    pub fn is_blank(&self) -> bool {
        String::from_utf8_lossy(&self.content).chars().all(is_padding)
    }

    pub fn has_only_pids(&self) -> bool {
        pids(&String::from_utf8_lossy(&self.content)).is_some()
    }

    pub fn check_owner(&self, pid: Pid) -> Result<()> {
        check_owner(&self.path, self.metadata.uid(), pid)?;
        check_owner(&self.path, self.name_owner, pid)
    }

    /// Removes the file, unless it is a link or has been written again since.
    pub fn remove(&self) -> io::Result<()> {
        let version = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        let same = fs::symlink_metadata(&self.path).is_ok_and(|now| {
            is_same_file(&now, &self.metadata) && version(&now) == version(&self.metadata)
        });
        if same && fs::read(&self.path).is_ok_and(|now| now == self.content) {
            fs::remove_file(&self.path)?;
        }
        Ok(())
    }
}

/// Whoever can write a file picks the target, so a user's file may name only that user's process.
pub(super) fn check_owner(path: &Path, owner: u32, pid: Pid) -> Result<()> {
    let is_its_user = |status: ProcStatus| [status.ruid, status.euid].contains(&owner);
    match owner == 0
        || procfs::status(pid).map_or_else(|error| procfs::is_gone(&error), is_its_user)
    {
        true => Ok(()),
        false => Err(Error::failed(format!(
            "refusing {}: its owner (uid {owner}) is neither root nor the user of pid {pid}",
            text::show(path)
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_is_the_pid_however_it_is_padded_or_ended() {
        for content in [
            "4711",
            "4711\n",
            "4711\r\n",
            "4711\r/var/lib\r",
            "      4711 \t\n",
            "0000004711\n",
            "\n\n4711\n",
            "\u{feff}4711\r\n\x1a",
            "4711\0\0\0",
            "4711\u{a0}\n",
            "4711\n/var/lib/postgresql\n1700000000\n",
        ] {
            assert_eq!(parse(content.as_bytes()), [Pid::from_raw(4711)], "{content:?}");
        }
    }

    #[test]
    fn garbage_is_never_read_as_a_pid() {
        for content in [
            "",
            "\n",
            "-1",
            "+7",
            "0",
            "47 11 x",
            "47\u{a0}11",
            "4711x",
            "pid=4711",
            "47.11",
            "4\x007",
            "4294967297",
        ] {
            assert_eq!(parse(content.as_bytes()), [], "{content:?}");
        }
    }

    #[test]
    fn a_file_of_nothing_but_pids_means_all_of_them() {
        for content in ["11\n47\n", "47 11\n", "\u{feff}11\r\n\r\n47\r\n11\r\n", "11\t47\0"] {
            assert_eq!(parse(content.as_bytes()), [11, 47].map(Pid::from_raw), "{content:?}");
        }
        assert_eq!(parse(b"11\n47\n/var/lib\n"), [Pid::from_raw(11)]);
    }
}
