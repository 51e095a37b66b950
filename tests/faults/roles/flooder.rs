//! `flooder SIGNAL PID`: sends the signal without a pause, for as long as the process is there.

use std::time::Instant;

use super::{STAMINA, exit};
use crate::support::{journal, signal};

pub fn main(arguments: &[String]) -> ! {
    let (number, pid) = (signal::number(&arguments[0]), arguments[1].parse().unwrap());
    journal::append("flooding");
    let start = Instant::now();
    // SAFETY: kill takes no pointers.
    while start.elapsed() < STAMINA && unsafe { libc::kill(pid, number) } == 0 {}
    exit(0)
}
