//! After `server | sed … & echo $! >pid`, the pid file names the filter and not the server.

use std::path::Path;

use nix::unistd::Pid;

use crate::error::{Error, Result};
use crate::inspect::ports::Ports;
use crate::inspect::process::Process;
use crate::inspect::procfs;
use crate::inspect::program::is_shell;
use crate::inspect::tree::{self, ancestors, family};

/// Programs that only pass lines on, or feed a server its input.
const PLUMBING: &str = "awk cat cronolog cut echo egrep gawk grep gzip jq logger mawk multilog \
    rotatelogs s6-log sed sleep split svlogd systemd-cat tail tee tr ts yes";

/// Refuses a target that only reads the output of a server which is no target.
pub fn check_not_a_filter(target: &Process, targets: &[Pid]) -> Result<()> {
    let mut server = None;
    let mut stages = vec![target.pid()];
    while let Some(writer) = writer_to(&stages) {
        stages.push(writer.pid());
        server = Some(writer).filter(|writer| !is_plumbing(writer)).or(server);
    }
    let is_target = |process: &Process| targets.contains(&process.pid());
    let Some(server) = server.filter(|server| !is_target(server)) else {
        return Ok(());
    };
    if listens(target) || !(is_plumbing(target) || listens(&server)) {
        return Ok(());
    }
    Err(Error::failed(format!(
        "the pid file names {}, which only reads the output of {}; nothing was signalled. \
         In a pipeline, $! is the last command. Put {} in the file, or give that pid",
        target.label(),
        server.label(),
        server.pid()
    )))
}

/// The stage of a pipeline before the last of `stages`. One shell started them all, so they have
/// one parent, also after that shell has gone.
fn writer_to(stages: &[Pid]) -> Option<Process> {
    let reader = *stages.last()?;
    let is_pipe = |path: &Path| path.as_os_str().as_encoded_bytes().starts_with(b"pipe:");
    let pipe = procfs::descriptor(reader, 0).filter(|path| is_pipe(path))?;
    let parent = ancestors(reader).next();
    let writes = |pid: &Pid| {
        !stages.contains(pid)
            && procfs::descriptor(*pid, 1).as_ref() == Some(&pipe)
            && ancestors(*pid).next() == parent
    };
    procfs::pids().ok()?.into_iter().filter(writes).find_map(Process::find)
}

fn is_plumbing(process: &Process) -> bool {
    let is_listed = |name: &str| PLUMBING.split_ascii_whitespace().any(|listed| listed == name);
    let is_idle_shell = |process: &Process| {
        procfs::arguments(process.pid()).first().is_some_and(|word| is_shell(word))
            && tree::children_of(process).iter().all(|child| is_listed(&child.member.name))
    };
    is_listed(&process.member.name) || is_idle_shell(process)
}

fn listens(process: &Process) -> bool {
    let mut ports = Ports::default();
    let _ = ports.find(&family([process]));
    !ports.numbers().is_empty()
}
