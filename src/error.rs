//! The error that ends a command. Its kind picks the exit code.

use std::fmt::Display;
use std::io;

use nix::errno::Errno;
use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Usage,
    Failed,
    Permission,
    CommandNotFound,
    CommandNotRunnable,
}

impl Kind {
    /// What `run` exits with, as the shell and Docker do.
    pub fn wrapper_code(self) -> u8 {
        match self {
            Self::Usage => 2,
            Self::Failed | Self::Permission => 125,
            Self::CommandNotRunnable => 126,
            Self::CommandNotFound => 127,
        }
    }
}

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Kind::Usage, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Kind::Failed, message)
    }

    /// A failed system call, as "`attempt`: cause".
    pub fn os(attempt: impl Display, cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        let kind = match cause.kind() {
            io::ErrorKind::PermissionDenied => Kind::Permission,
            _ => Kind::Failed,
        };
        Self::new(kind, format!("{attempt}: {}", describe(&cause)))
    }
}

/// The cause alone, without the "(os error 2)" that `io::Error` appends.
pub fn describe(error: &io::Error) -> String {
    match error.raw_os_error() {
        Some(code) => Errno::from_raw(code).desc().to_owned(),
        None => error.to_string(),
    }
}
