//! The service that the rows wrap, stop and inspect.

mod load;
mod orphans;
mod signals;

use std::io::{self, Read};
use std::time::Duration;

use anyhow::{Result, bail};
use nix::unistd::{ForkResult, Pid};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    match args[..] {
        ["echo"] => signals::echo(),
        ["finish", micros] => signals::finish(Duration::from_micros(micros.parse()?)),
        ["orphans", count, "running"] => orphans::serve(count.parse()?, false),
        ["orphans", count, "dead"] => orphans::serve(count.parse()?, true),
        ["load", threads, processes, connections] => {
            load::serve(threads.parse()?, processes.parse()?, connections.parse()?)
        }
        ["clients", port, count] => load::connect(port.parse()?, count.parse()?),
        _ => bail!("unknown mode {args:?}"),
    }
}

/// Safe to call from a signal handler.
fn say(word: u64) {
    // SAFETY: the buffer outlives the call and holds the 8 bytes named.
    unsafe { libc::write(libc::STDOUT_FILENO, word.to_ne_bytes().as_ptr().cast(), 8) };
}

fn say_time(time: Duration) {
    say(time.as_nanos() as u64);
}

fn say_ready() {
    say(std::process::id().into());
}

/// Blocks until the benchmark asks for a round. False means that it is done.
fn asked() -> bool {
    io::stdin().read_exact(&mut [0]).is_ok()
}

/// Runs `work` in a child process. Call it only while there is one thread.
fn fork(work: impl FnOnce() -> Result<()>) -> Result<Pid> {
    // SAFETY: with one thread, no lock is held in the child.
    match unsafe { nix::unistd::fork() }? {
        ForkResult::Parent { child } => Ok(child),
        ForkResult::Child => {
            let failed = work().inspect_err(|error| eprintln!("{error}")).is_err();
            // SAFETY: leaves without running the parent's destructors.
            unsafe { libc::_exit(failed.into()) }
        }
    }
}
