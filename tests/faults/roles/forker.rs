//! Services that block every signal and keep forking, within fixed bounds.

use std::collections::VecDeque;
use std::fs::File;
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::setsid;

use super::{STAMINA, exit, fork};
use crate::support::{journal, ms};

const LOCK: &str = "forkers.lock";

pub fn any_is_alive() -> bool {
    File::open(LOCK).unwrap().try_lock().is_err()
}

/// `breeder COUNT`: four processes with COUNT children each, of which they keep replacing one.
/// Every process has a session of its own, and no parent exits before its children.
pub fn breed(arguments: &[String]) -> ! {
    let count: usize = arguments[0].parse().unwrap();
    let (_lock, start) = begin();
    for _ in 0..3 {
        if fork().is_some() {
            break;
        }
        setsid().unwrap();
    }
    let mut is_full = false;
    let mut brood = VecDeque::new();
    while start.elapsed() < STAMINA {
        match fork() {
            Some(child) => brood.push_back(child),
            None => {
                setsid().unwrap();
                sleep(STAMINA);
                exit(0);
            }
        }
        if brood.len() > count {
            if !std::mem::replace(&mut is_full, true) {
                journal::append("forking");
            }
            let oldest = brood.pop_front().unwrap();
            kill(oldest, Signal::SIGKILL).unwrap();
            waitpid(oldest, None).unwrap();
            sleep(ms(2));
        }
    }
    tire()
}

/// `hopper`: one process at a time, which forks, exits, and goes on as its child in a new session.
pub fn hop(_: &[String]) -> ! {
    let (_lock, start) = begin();
    journal::append("forking");
    while start.elapsed() < STAMINA {
        if fork().is_some() {
            exit(0);
        }
        setsid().unwrap();
        sleep(Duration::from_micros(200));
    }
    tire()
}

fn begin() -> (File, Instant) {
    SigSet::all().thread_block().unwrap();
    let lock = File::create(LOCK).unwrap();
    lock.lock().unwrap();
    (lock, Instant::now())
}

fn tire() -> ! {
    journal::append("tired");
    exit(0)
}
