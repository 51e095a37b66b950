//! Reading one pid file, with nothing taken on trust.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::Pid;

use crate::error::{Error, Result};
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
    pub locked_by: Option<Pid>,
    /// The owner of the name: of the link, if it is one.
    name_owner: u32,
}

/// The pid on the first line, however that is padded or ended.
pub fn parse(content: &[u8]) -> Option<Pid> {
    let content = String::from_utf8_lossy(content);
    let line = content.trim_start_matches(is_padding).split(['\n', '\r']).next()?;
    let digits = line.trim_end_matches(is_padding);
    let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|_| is_number).map(Pid::from_raw)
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
        if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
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
        let name_owner = fs::symlink_metadata(path).map_or(metadata.uid(), |it| it.uid());
        Ok(Some(Self {
            path: path.into(),
            content,
            metadata,
            locked_by: lock_holder(&file),
            name_owner,
        }))
    }

    pub fn lines(&self) -> usize {
        let content = String::from_utf8_lossy(&self.content);
        content.split(['\n', '\r']).filter(|line| !line.chars().all(is_padding)).count()
    }

    pub fn check_owner(&self, pid: Pid) -> Result<()> {
        check_owner(&self.path, self.metadata.uid(), pid)?;
        check_owner(&self.path, self.name_owner, pid)
    }

    /// Removes the file, unless it is a link or has been written again since.
    pub fn remove(&self) -> io::Result<()> {
        let version = |it: &Metadata| (it.dev(), it.ino(), it.len(), it.mtime(), it.mtime_nsec());
        let same = fs::symlink_metadata(&self.path)
            .is_ok_and(|now| version(&now) == version(&self.metadata));
        if same && fs::read(&self.path).is_ok_and(|now| now == self.content) {
            fs::remove_file(&self.path)?;
        }
        Ok(())
    }
}

/// Whoever can write a file picks the target, so a user's file may name only that user's process.
pub(super) fn check_owner(path: &Path, owner: u32, pid: Pid) -> Result<()> {
    let is_its_user = |status: procfs::Status| [status.ruid, status.euid].contains(&owner);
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
            assert_eq!(parse(content.as_bytes()), Some(Pid::from_raw(4711)), "{content:?}");
        }
    }

    #[test]
    fn garbage_is_never_read_as_a_pid() {
        for content in
            ["", "\n", "-1", "+7", "47 11", "4711x", "pid=4711", "47.11", "4\x007", "4294967297"]
        {
            assert_eq!(parse(content.as_bytes()), None, "{content:?}");
        }
    }
}
