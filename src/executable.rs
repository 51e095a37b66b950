//! Where a program is, and the true reason why it will not run. The kernel says "no such file"
//! for a missing interpreter or loader too.

use std::ffi::{CStr, CString, OsStr};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use elf::abi::PT_INTERP;
use elf::endian::AnyEndian;
use elf::file::{FileHeader, parse_ident};
use elf::segment::SegmentTable;
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use crate::error::{Error, Kind, Result};
use crate::text;

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// Linkers put the loader's name within the first page.
const HEAD_BYTES: u64 = 4096;

/// What the start of a file says about running it.
#[derive(Debug, PartialEq, Eq)]
pub enum Format<'a> {
    Script {
        interpreter: &'a [u8],
        has_crlf: bool,
    },
    ScriptAfterByteOrderMark,
    /// A shell runs this with `sh`.
    Text,
    Elf {
        loader: Option<&'a [u8]>,
    },
    Unknown,
}

/// A command's first word, and the directory that it is looked for from.
pub(crate) struct Executable<'a> {
    pub name: &'a CStr,
    pub directory: Option<&'a Path>,
}

impl<'a> Format<'a> {
    pub fn of(head: &'a [u8]) -> Self {
        let line = head.split(|byte| *byte == b'\n').next().unwrap_or_default();
        if let Some(rest) = line.strip_prefix(b"#!") {
            let mut words = rest.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            let interpreter = words.next().unwrap_or_default();
            Self::Script { interpreter, has_crlf: line.ends_with(b"\r") }
        } else if line.starts_with("\u{feff}#!".as_bytes()) {
            Self::ScriptAfterByteOrderMark
        } else if head.starts_with(b"\x7fELF") {
            Self::Elf { loader: loader(head) }
        } else if line.contains(&0) {
            Self::Unknown
        } else {
            Self::Text
        }
    }
}

fn loader(head: &[u8]) -> Option<&[u8]> {
    let ident = parse_ident::<AnyEndian>(head.get(..16)?).ok()?;
    let header = FileHeader::parse_tail(ident, &head[16..]).ok()?;
    let table = head.get(usize::try_from(header.e_phoff).ok()?..)?;
    let segments = SegmentTable::new(header.endianness, header.class, table);
    let segment =
        segments.iter().take(header.e_phnum.into()).find(|segment| segment.p_type == PT_INTERP)?;
    let name = head.get(usize::try_from(segment.p_offset).ok()?..)?;
    Some(CStr::from_bytes_until_nul(name).ok()?.to_bytes())
}

impl Executable<'_> {
    /// The paths to try, in order.
    pub fn candidates(&self) -> Vec<CString> {
        let name = OsStr::from_bytes(self.name.to_bytes());
        if name.is_empty() || name.as_bytes().contains(&b'/') {
            return vec![self.name.into()];
        }
        let search = std::env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        let paths = std::env::split_paths(&search).map(|directory| directory.join(name));
        paths.filter_map(|path| CString::new(path.into_os_string().into_vec()).ok()).collect()
    }

    /// Finds what it can without running anything.
    pub fn check(&self) -> Result<()> {
        let Some((_, path)) = self.find() else {
            return Err(self.error(Kind::CommandNotFound, self.not_found()));
        };
        let cannot_run = |cause: &str| Err(self.error(Kind::CommandNotRunnable, cause));
        if path.is_dir() {
            return cannot_run("it is a directory");
        }
        if access(&path, AccessFlags::X_OK).is_err() {
            return cannot_run("permission denied, as it is not executable (try chmod +x)");
        }
        let needs = |role: &str, file: &[u8]| match self.resolve(file).exists() {
            true => Ok(()),
            false => {
                let cause = format!("its {role} {} is not found", text::escape(file));
                Err(self.error(Kind::CommandNotFound, &cause))
            }
        };
        match Format::of(&head(&path)) {
            Format::Script { has_crlf: true, .. } => Err(self.error(
                Kind::CommandNotFound,
                "its #! line ends in a carriage return; convert its Windows (CRLF) line endings to LF",
            )),
            Format::Script { interpreter, .. } => needs("interpreter", interpreter),
            Format::Elf { loader: Some(loader) } => needs("dynamic loader", loader),
            Format::ScriptAfterByteOrderMark => {
                cannot_run("a byte order mark (BOM) hides its #! line; save it without one")
            }
            Format::Elf { loader: None } | Format::Text | Format::Unknown => Ok(()),
        }
    }

    /// Why exec failed with `errno`.
    pub fn explain(&self, errno: Errno) -> Error {
        match (self.check(), errno) {
            (Err(error), Errno::EACCES)
                if error.kind == Kind::CommandNotFound && self.has_slash() =>
            {
                self.error(Kind::CommandNotRunnable, "permission denied")
            }
            (Err(error), _) => error,
            (Ok(()), Errno::ENOEXEC) => self.error(
                Kind::CommandNotRunnable,
                "exec format error: it is not a program for this machine",
            ),
            (Ok(()), Errno::ENOENT) => {
                self.error(Kind::CommandNotFound, "something that it needs is not found")
            }
            (Ok(()), errno) => self.error(Kind::CommandNotRunnable, errno.desc()),
        }
    }

    /// Its path, if it is a script with no `#!` line.
    pub fn as_plain_script(&self) -> Option<CString> {
        let (candidate, path) = self.find()?;
        (Format::of(&head(&path)) == Format::Text).then_some(candidate)
    }

    /// The first candidate that can be run, or else the first that exists, and its path from here.
    fn find(&self) -> Option<(CString, PathBuf)> {
        let paths = self
            .candidates()
            .into_iter()
            .map(|candidate| (self.resolve(candidate.to_bytes()), candidate));
        let there = |path: &Path| path.is_file() || (self.has_slash() && path.exists());
        let existing =
            paths.filter(|(path, _)| there(path)).map(|(path, candidate)| (candidate, path));
        existing.min_by_key(|(_, path)| access(path, AccessFlags::X_OK).is_err())
    }

    fn not_found(&self) -> &'static str {
        if self.has_slash() { "not found: no such file" } else { "command not found in PATH" }
    }

    fn has_slash(&self) -> bool {
        self.name.to_bytes().contains(&b'/')
    }

    fn resolve(&self, path: &[u8]) -> PathBuf {
        self.directory.unwrap_or(Path::new("")).join(OsStr::from_bytes(path))
    }

    fn error(&self, kind: Kind, cause: &str) -> Error {
        let name = text::quote(OsStr::from_bytes(self.name.to_bytes()));
        Error::new(kind, format!("cannot run {name}: {cause}"))
    }
}

fn head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    // Opening a FIFO would block.
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    }
    head
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_names_its_interpreter_and_its_line_endings() {
        let script = |interpreter, has_crlf| Format::Script { interpreter, has_crlf };
        assert_eq!(Format::of(b"#! /bin/sh -e\nrm\r\n"), script(b"/bin/sh", false));
        assert_eq!(Format::of(b"#!/usr/bin/env bash\r\n"), script(b"/usr/bin/env", true));
        assert_eq!(Format::of(b"\xef\xbb\xbf#!/bin/sh\n"), Format::ScriptAfterByteOrderMark);
        assert_eq!(Format::of(b"echo hello\n"), Format::Text);
    }

    #[test]
    fn a_cut_elf_file_has_no_loader() {
        assert_eq!(Format::of(b"\x7fELF\x02\x01\x01"), Format::Elf { loader: None });
    }
}
