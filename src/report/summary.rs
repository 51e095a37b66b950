//! The `--summary` file, such as Kubernetes' `/dev/termination-log`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::stat::fstat;
use nix::unistd::{AccessFlags, access};

use super::{Report, line, warn};
use crate::core::Verdict;
use crate::error::Error;
use crate::text;

#[derive(Clone, Debug)]
pub struct Summary {
    path: PathBuf,
    follow_links: bool,
}

impl Summary {
    /// Checks that the file could be written, and leaves it as it is.
    pub fn new(path: PathBuf, follow_links: bool) -> io::Result<Self> {
        if path.is_dir() {
            return Err(Errno::EISDIR.into());
        }
        if !follow_links && path.is_symlink() {
            return Err(io::Error::other("it is a symlink"));
        }
        let directory = path.parent().unwrap_or(Path::new("/"));
        access(if path.exists() { path.as_path() } else { directory }, AccessFlags::W_OK)?;
        Ok(Self { path, follow_links })
    }

    pub fn write(&self, verdict: &Verdict) {
        if let Err(error) = self.replace(&line(&Report::Verdict(verdict))) {
            warn(
                &Error::os(
                    format!("cannot write the summary to {}", text::show(&self.path)),
                    error,
                )
                .message,
            );
        }
    }

    /// Writes in place: the kubelet mounts the file by itself, so nothing can be renamed onto it.
    fn replace(&self, content: &str) -> io::Result<()> {
        let flags = libc::O_NONBLOCK
            | libc::O_NOCTTY
            | if self.follow_links { 0 } else { libc::O_NOFOLLOW };
        let mut file =
            File::options().append(true).create(true).custom_flags(flags).open(&self.path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && !is_our_output(&metadata) {
            file.set_len(0)?;
        }
        file.write_all(content.as_bytes())
    }
}

/// `--summary /dev/stdout` must not empty the service's log.
fn is_our_output(file: &fs::Metadata) -> bool {
    let outputs = [fstat(io::stdout()), fstat(io::stderr())];
    outputs
        .iter()
        .flatten()
        .any(|output| (output.st_dev, output.st_ino) == (file.dev(), file.ino()))
}
