//! A service that hands its wrapper orphans in batches, and says how long each took to go.

use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::{Result, ensure};
use lameduck_bench::now;
use nix::sys::signal::kill;
use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};
use nix::unistd::{Pid, close};
use std::os::fd::AsRawFd;

use crate::{asked, fork, say_ready, say_time};

pub fn serve(count: usize, dead: bool) -> Result<()> {
    say_ready();
    while asked() {
        say_time(batch(count, dead)?);
    }
    Ok(())
}

/// Closing one pipe starts the clock. Running orphans exit on it. Dead ones are zombies whose
/// parent exits on it, which leaves nothing but the reaping to be timed.
fn batch(count: usize, dead: bool) -> Result<Duration> {
    let (gate, keeper) = io::pipe()?;
    let (mut pid_reader, mut pid_writer) = io::pipe()?;
    let wait_if = |wanted: bool| {
        if wanted {
            ensure!((&gate).read(&mut [0])? == 0, "the gate only ever closes");
        }
        Ok(())
    };
    let parent = fork(|| {
        close(keeper.as_raw_fd())?;
        let orphans = (0..count).map(|_| fork(|| wait_if(!dead)));
        for orphan in orphans.collect::<Result<Vec<_>>>()? {
            if dead {
                waitid(Id::Pid(orphan), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT)?;
            }
            pid_writer.write_all(&orphan.as_raw().to_ne_bytes())?;
        }
        wait_if(dead)
    })?;
    drop(pid_writer);
    let mut pids = vec![[0; 4]; count];
    pid_reader.read_exact(pids.as_flattened_mut())?;
    if !dead {
        waitpid(parent, None)?;
    }

    let start = now();
    drop(keeper);
    for pid in pids {
        // A zombie still takes signal 0. A reaped process does not.
        while kill(Pid::from_raw(i32::from_ne_bytes(pid)), None).is_ok() {
            std::thread::sleep(Duration::from_micros(100));
        }
    }
    let taken = now() - start;
    if dead {
        waitpid(parent, None)?;
    }
    Ok(taken)
}
