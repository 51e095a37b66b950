//! The settings of `stop` and `status`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, PathBuf};

use nix::unistd::Pid;

use super::shutdown::Shutdown;
use super::values::port;
use crate::cli::options::{self as opt, Opt};
use crate::cli::{Given, Verb};
use crate::error::{Error, Result, describe};
use crate::service::target::Selector;
use crate::text;

pub struct StopOptions {
    pub shutdown: Shutdown,
    pub only_main: bool,
    pub strict: bool,
}

impl Given {
    pub fn stop(&self) -> Result<StopOptions> {
        Ok(StopOptions {
            shutdown: self.shutdown()?,
            only_main: self.switch(opt::ONLY_MAIN)?,
            strict: self.switch(opt::STRICT)?,
        })
    }

    pub fn selector(&self) -> Result<Selector> {
        let pids: Vec<_> =
            self.words.iter().map(|word| pid(word, self.verb)).collect::<Result<_>>()?;
        // A service named on the command line wins over one named in the environment.
        let is_flag = |option| !self.flag_values(option).is_empty();
        let on_command_line = !pids.is_empty() || is_flag(opt::PIDFILE) || is_flag(opt::PORT);
        let counts = |option| is_flag(option) || !on_command_line;
        let pid_file = if counts(opt::PIDFILE) { self.path(opt::PIDFILE)? } else { None };
        let port = if counts(opt::PORT) { self.one(opt::PORT, port)? } else { None };
        let is_repeated = [opt::PIDFILE, opt::PORT].iter().any(|it| self.flag_values(it).len() > 1);
        match (pids.len(), pid_file, port) {
            (2.., ..) if self.verb == Verb::Status => Err(Error::usage("status takes one PID")),
            (1.., None, None) => Ok(Selector::Pids(pids)),
            (0, Some(path), None) if !is_repeated => Ok(Selector::PidFile(path)),
            (0, None, Some(port)) if !is_repeated => Ok(Selector::Port(port)),
            _ => Err(Error::usage(
                "name the service in exactly one way: by PID, --pidfile FILE or --port PORT",
            )),
        }
    }

    pub(super) fn path(&self, option: &Opt) -> Result<Option<PathBuf>> {
        Ok(self.each(option, |text| path::absolute(text).map_err(|error| describe(&error)))?.pop())
    }
}

fn pid(word: &OsStr, verb: Verb) -> Result<Pid> {
    let number = String::from_utf8_lossy(word.as_bytes().trim_ascii()).parse::<i32>();
    match number {
        Ok(1) if verb == Verb::Stop => Err(Error::usage("refusing to stop PID 1")),
        Ok(pid @ 1..) => Ok(Pid::from_raw(pid)),
        Ok(pid) => Err(Error::usage(format!(
            "refusing {pid}: 0 and negative numbers name whole groups of processes"
        ))),
        Err(_) => Err(Error::usage(format!("{} is not a pid", text::quote(word)))),
    }
}
