//! The harness for tests that run the real binary.
//!
//! ```ignore
//! #[macro_use]
//! #[path = "../support/mod.rs"]
//! mod support;
//!
//! #[test]
//! fn a_request_reaches_the_service() {
//!     isolate!();
//!     let wrapper = spawn("lameduck --grace 1m -- puppet app");
//!     let app = Puppet::ready("app");
//!     wrapper.signal("TERM");
//!     app.await_signal("TERM");
//!     app.exit(0);
//!     wrapper.wait().exits(0).says("stopped");
//! }
//! ```
//!
//! `isolate!()` runs the test again in PID, mount and network namespaces of its own, in an empty
//! directory. So it may use fixed ports and file names, can signal no outsider, and leaves nothing
//! running. Commands are shell lines, whose `PATH` has `lameduck` and the programs of `roles`.
//!
//! | Module | Job |
//! |---|---|
//! | `sandbox` | the namespaces and the directory |
//! | `roles` | what the test binary does when it is run as `puppet`, `deny` or the sandbox's init |
//! | `puppet` | the test's handle on a scripted service |
//! | `journal` | the one ordered record that puppets, hooks and scripts append to |
//! | `process`, `terminal` | commands with captured output, and on a pseudo-terminal |
//! | `http` | a server for hooks to call, and a client for puppets |
//! | `files`, `procfs`, `hanging`, `signal`, `wait` | small tools |

// Each test binary uses a part of the harness.
#![allow(dead_code, unused_imports)]

#[macro_use]
pub mod sandbox;

pub mod files;
pub mod hanging;
pub mod http;
pub mod journal;
pub mod process;
pub mod procfs;
pub mod puppet;
mod roles;
pub mod signal;
pub mod terminal;
pub mod wait;

pub use process::{Finished, Process, run, spawn, spawn_as_pid_1};
pub use puppet::Puppet;
pub use terminal::Terminal;
pub use wait::{await_that, await_value, ms, pause};

/// A process id, as the test's own PID namespace numbers it.
pub type Pid = libc::pid_t;
