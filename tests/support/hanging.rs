//! Files of `/proc` that do not answer.
//!
//! A read of `cmdline` waits for the process's memory lock, and one of `stat` for its exec to end.
//! Opening a FIFO that has no writer hangs as those do.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use super::{Pid, Process, await_value, files, pause, run, spawn};

/// Puts a FIFO, named `FILE.PID`, in the file's place.
pub fn hang(pid: Pid, file: &str) {
    let fifo = format!("{file}.{pid}");
    run(&format!("sh -c 'mkfifo {fifo} && mount --bind {fifo} /proc/{pid}/{file}'")).exits(0);
}

/// Starts the line, and holds it in its first read of the process's `stat` during `action`.
pub fn while_stat_hangs<T>(pid: Pid, line: &str, action: impl FnOnce() -> T) -> (Process, T) {
    // Start times count in steps of 10 ms, and what runs now must be seen to be older.
    pause();
    let path = format!("/proc/{pid}/stat");
    let (content, fifo) = (files::read(&path), format!("stat.{pid}"));
    hang(pid, "stat");
    let command = spawn(line);
    let open = || File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&fifo).ok();
    let mut answer = await_value("a read of stat", open);
    run(&format!("umount --lazy {path}")).exits(0);
    let result = action();
    answer.write_all(content.as_bytes()).unwrap();
    (command, result)
}
