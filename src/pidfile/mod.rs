//! Pid files, ours and other tools', and the state file that `start` keeps beside its own.

mod claim;
mod copy;
mod file;
mod foreign;
mod lookup;
mod record;
mod recorder;
mod survivors;
mod turn;
mod write;

pub(crate) use claim::{Claim, Claimed, check_writable};
pub use file::parse;
pub(crate) use foreign::Liveness;
pub(crate) use lookup::{Files, Generation, Lookup};
pub use record::Record;
pub(crate) use record::{Identity, LastRun, RecordFile};
pub(crate) use turn::TurnLock;
pub(crate) use write::restore;
