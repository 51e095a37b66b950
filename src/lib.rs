//! lameduck stops a service without losing its work. This library is the inside of the binary,
//! with no stable interface of its own.
//!
//! Each module uses only those below it:
//!
//! | Module | Job |
//! |---|---|
//! | `commands` | One file a command. |
//! | [`cli`] | The options: the one source of parsing, help, man pages and completions. |
//! | `runtime` | The one loop, with its observer and its killer. |
//! | `service` | Acting on a service: starting it, finding it, signalling it. |
//! | [`hook`], `report`, [`pidfile`] | Hooks, output, and files that name a service. |
//! | [`executable`] | Where a program is, and why it will not run. |
//! | [`inspect`] | Processes, threads and sockets as the kernel shows them. |
//! | `core` | Every decision. Pure: time and events in, actions out. |
//! | `worker` | Threads for work that may block. |
//! | `sys` | System calls, and the only unsafe code. |
//! | [`signal`], [`duration`], [`text`], `error` | Plain values. |

#![deny(unsafe_code)]

pub mod cli;
mod commands;
mod core;
pub mod duration;
mod error;
pub mod executable;
pub mod hook;
pub mod inspect;
pub mod pidfile;
mod report;
mod runtime;
mod service;
pub mod signal;
#[allow(unsafe_code)]
mod sys;
pub mod text;
mod worker;

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

/// Runs the command line of this process.
pub fn main(arguments: impl Iterator<Item = &'static CStr>) -> ! {
    // First of all: PID 1 loses a signal that is neither blocked nor caught.
    sys::signals::set_mask(signal::SignalSet::ALL);
    sys::fd::fill_standard_descriptors();
    worker::contain_panics(|message| {
        report::warn(message);
        report::flush();
    });
    let words = arguments.skip(1).map(|word| OsStr::from_bytes(word.to_bytes()).into());
    service::exit(commands::dispatch(words.collect()))
}
