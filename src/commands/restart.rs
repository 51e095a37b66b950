//! `lameduck restart`: checks the new command, stops the old service, and starts the new one.

use super::{start, stop};
use crate::cli::{Start, StopOptions};
use crate::error::Result;
use crate::service::target::{Selection, Target};

pub fn main(settings: Start) -> Result<u8> {
    let pid_file = settings.pid_file.clone();
    let mut options = StopOptions {
        shutdown: settings.wrapper.shutdown.clone(),
        only_main: false,
        strict: settings.strict,
    };
    let prepared = start::prepare(settings)?;
    let old = Selection::by_pid_file(&pid_file, true)?;
    if old.targets.iter().any(Target::is_wrapper) {
        options.shutdown.leave_to_wrapper();
    }
    match stop::stop(old, &options)? {
        1 => Ok(1),
        stopped => Ok(prepared.go()?.max(stopped)),
    }
}
