//! Writing a pid file.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::unistd::Pid;

use super::file::with_suffix;
use crate::sys::fd::try_lock;

/// Writes the pid file again if it is missing: an old generation may remove it on its way out.
pub fn restore(path: &Path, wrapper: Pid) {
    if fs::symlink_metadata(path).is_err() {
        let _ = write_whole(path, &pid_line(wrapper));
    }
}

pub(super) fn pid_line(pid: Pid) -> Vec<u8> {
    format!("{pid}\n").into_bytes()
}

/// Renames a new file into place: that follows no link, and no reader sees it half written.
pub(super) fn write_whole(path: &Path, content: &[u8]) -> io::Result<File> {
    let (file, draft) = draft(path, content)?;
    fs::rename(&draft, path).inspect_err(|_| drop(fs::remove_file(&draft)))?;
    Ok(file)
}

/// A locked file with the content, beside `path`.
pub(super) fn draft(path: &Path, content: &[u8]) -> io::Result<(File, PathBuf)> {
    let draft = with_suffix(path, &format!(".{}.new", Pid::this()));
    let _ = fs::remove_file(&draft);
    let mut file = File::create_new(&draft)?;
    let mut finish = || -> io::Result<bool> {
        file.set_permissions(Permissions::from_mode(0o644))?;
        file.write_all(content)?;
        Ok(try_lock(&file)?)
    };
    finish().inspect_err(|_| drop(fs::remove_file(&draft)))?;
    Ok((file, draft))
}
