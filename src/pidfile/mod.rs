//! Pid files, ours and other tools', and the state file that `start` keeps beside its own.

mod claim;
mod file;
mod lookup;
mod record;

pub(crate) use claim::{Claim, Claimed, check_writable};
pub use file::parse;
pub(crate) use lookup::{Files, Found, Lookup};
pub use record::Record;
pub(crate) use record::{Identity, Ledger, RecordFile};
