//! Acting on a service: starting it, finding it, signalling it, and talking to its wrapper.

pub mod attach;
pub mod background;
mod broadcast;
mod child;
pub mod detach;
mod exit;
mod interrupts;
mod journal;
pub mod jvm_tmp;
mod launch;
pub mod log;
mod members;
pub mod overlap;
mod pipeline;
mod port_owner;
pub mod proof;
pub mod send;
mod sidecars;
pub mod sweep;
pub mod target;
mod terminal;
pub mod user;
pub mod watch;

pub use child::{Child, ChildSettings, Glance};
pub use exit::{die_of, exit};
pub use interrupts::Interrupts;
pub use journal::Link;
pub use launch::Launch;
pub use members::Members;
