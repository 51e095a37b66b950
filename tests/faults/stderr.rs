//! Reports that cannot be written.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::process::Command;

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::support::{files, procfs, run};
use crate::trial::{AMPLE, Fault, Trial, Via};

/// A pipe with no room for another byte, for as long as its reader is kept.
pub fn full_pipe(flags: OFlag) -> (PipeReader, PipeWriter) {
    let (reader, mut writer) = io::pipe().unwrap();
    fcntl(&writer, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    while writer.write(b"\n").is_ok() {}
    fcntl(&writer, FcntlArg::F_SETFL(flags)).unwrap();
    (reader, writer)
}

pub fn stderr_to(pipe: &PipeWriter) -> impl Fn(&mut Command) {
    |command| _ = command.stderr(pipe.try_clone().unwrap())
}

#[track_caller]
fn writing_to(pipe: &PipeWriter, options: &str) {
    let fault = Fault { options, adjust: Some(&stderr_to(pipe)), ..Fault::default() };
    fault.breaks_no_promise();
}

#[track_caller]
fn with_options(options: &str) {
    let fault = Fault { options, ..Fault::default() };
    fault.breaks_no_promise();
}

fn mount_a_full_disk() {
    run("sh -c 'mkdir disk && mount -t tmpfs -o size=4k tmpfs disk'").exits(0);
    files::write("disk/log", [b'\n'; 4096]);
    run("sh -c 'env echo more >> disk/log'").says("no space");
}

#[test]
fn a_full_pipe_delays_nothing() {
    isolate!();
    let (_reader, pipe) = full_pipe(OFlag::empty());
    writing_to(&pipe, "");
}

#[test]
fn diagnostics_into_a_full_pipe_delay_nothing() {
    isolate!();
    let (_reader, pipe) = full_pipe(OFlag::empty());
    writing_to(&pipe, "-vvv --format json");
}

#[test]
fn a_full_pipe_that_does_not_block_delays_nothing() {
    isolate!();
    let (_reader, pipe) = full_pipe(OFlag::O_NONBLOCK);
    writing_to(&pipe, "");
}

#[test]
fn a_full_pipe_stays_blocking_for_the_service() {
    isolate!();
    let (_reader, pipe) = full_pipe(OFlag::empty());
    let fault = Fault { adjust: Some(&stderr_to(&pipe)), ..Fault::default() };
    let trial = Trial::begin(fault, Via::Run, AMPLE);
    trial.main.gets_only(&["TERM"]);
    let flags = fcntl(&pipe, FcntlArg::F_GETFL).unwrap();
    assert_eq!(flags & libc::O_NONBLOCK, 0);
    trial.finish_in_time();
}

#[test]
fn a_pipe_without_a_reader_gives_the_service_no_sigpipe() {
    isolate!();
    let (_, pipe) = io::pipe().unwrap();
    writing_to(&pipe, "");
}

#[test]
fn a_closed_stderr_breaks_nothing() {
    isolate!();
    with_options("2>&-");
}

#[test]
fn three_closed_standard_descriptors_break_nothing() {
    isolate!();
    with_options("<&- >&- 2>&-");
}

#[test]
fn a_full_disk_under_the_log_and_the_summary_breaks_nothing() {
    isolate!();
    mount_a_full_disk();
    with_options("--summary disk/summary 2>>disk/log");
}

#[test]
fn start_leaves_nothing_running_when_the_disk_has_no_room_for_the_pid_file() {
    isolate!();
    mount_a_full_disk();
    let start = run("lameduck start --pidfile disk/pid --log disk/log puppet app obey");
    start.exits(1).says("disk/pid").says("no space");
    assert!(procfs::named("puppet").is_empty() && procfs::named("lameduck").is_empty());
}

#[test]
fn a_log_at_its_size_limit_gives_the_service_no_sigxfsz() {
    isolate!();
    files::write("log", [b'\n'; 65_536]);
    let fault = Fault { launcher: "prlimit --fsize=65536", options: "2>>log", ..Fault::default() };
    fault.breaks_no_promise();
}

#[test]
fn a_summary_that_blocks_on_opening_delays_nothing() {
    isolate!();
    run("mkfifo summary").exits(0);
    with_options("--summary summary");
}
