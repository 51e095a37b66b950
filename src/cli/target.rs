//! Which service `stop` and `status` are about.

use std::ffi::OsStr;

use nix::unistd::Pid;

use super::options::TargetArgs;
use super::tree::Verb;
use super::values;
use crate::error::{Error, Result};
use crate::service::target::Selector;
use crate::text;

/// Which of the options were on the command line.
pub struct Flags {
    pub pidfile: bool,
    pub port: bool,
}

/// A service named on the command line wins over one named in the environment.
pub fn selector(target: &TargetArgs, flags: Flags, verb: Verb) -> Result<Selector> {
    let pids: Vec<_> = target.pids.iter().map(|word| pid(word, verb)).collect::<Result<_>>()?;
    let variables_count = pids.is_empty() && !flags.pidfile && !flags.port;
    let files = if flags.pidfile || variables_count { &target.pidfile[..] } else { &[] };
    let ports = if flags.port || variables_count { &target.port[..] } else { &[] };
    match (pids.len(), files, ports) {
        (2.., ..) if verb == Verb::Status => Err(Error::usage("status takes one PID")),
        (1.., [], []) => Ok(Selector::Pids(pids)),
        (0, [path], []) => Ok(Selector::PidFile(path.clone())),
        (0, [], [port]) => values::port(port).map(Selector::Port).map_err(|why| {
            let source = if flags.port { "--port" } else { "LAMEDUCK_PORT (--port)" };
            Error::usage(format!("invalid value {} for {source}: {why}", text::quote(port)))
        }),
        _ => Err(Error::usage(
            "name the service in exactly one way: by PID, --pidfile FILE or --port PORT",
        )),
    }
}

fn pid(word: &OsStr, verb: Verb) -> Result<Pid> {
    match word.to_string_lossy().trim().parse::<i32>() {
        Ok(1) if verb == Verb::Stop => Err(Error::usage("refusing to stop PID 1")),
        Ok(pid @ 1..) => Ok(Pid::from_raw(pid)),
        Ok(pid) => Err(Error::usage(format!(
            "refusing {pid}: 0 and negative numbers name whole groups of processes"
        ))),
        Err(_) => Err(Error::usage(format!("{} is not a pid", text::quote(word)))),
    }
}
