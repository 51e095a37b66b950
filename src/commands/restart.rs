//! `lameduck restart`: checks the new command, stops the old service, and starts the new one.

use super::start;
use super::stop::{self, Stopped};
use crate::cli::Start;
use crate::error::Result;
use crate::service::target::Selection;

pub fn main(settings: Start) -> Result<u8> {
    let (pid_file, strict) = (settings.pid_file.clone(), settings.strict);
    let shutdown = settings.wrapper.shutdown.clone();
    let prepared = start::prepare(settings)?;
    let old = Selection::by_pid_file(&pid_file, true)?;
    let shutdown = stop::for_restart(shutdown, &old);
    match stop::stop(old, &shutdown)? {
        Stopped::Not => Ok(1),
        stopped => Ok(prepared.go()?.max(stopped.exit_code(strict))),
    }
}
