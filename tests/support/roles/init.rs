//! `sandbox-init COMMAND...`: PID 1 of a sandbox. It runs the test in a known state and reaps.

use std::ffi::OsString;
use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};
use std::{io, mem};

use nix::sys::signal::SigSet;
use nix::sys::stat::{Mode, umask};
use nix::unistd::{alarm, setsid};

use crate::support::{Pid, signal};

/// Ends a test that blocks in something that has no time limit of its own.
const SECONDS_FOR_A_TEST: u32 = 180;

pub fn main(arguments: &[OsString]) -> ! {
    forget_the_caller();
    raise_loopback();

    let mut test = Command::new(&arguments[0]);
    let limit_time = || {
        alarm::set(SECONDS_FOR_A_TEST);
        Ok(())
    };
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { test.args(&arguments[1..]).pre_exec(limit_time) };
    let test = test.spawn().unwrap().id() as Pid;
    loop {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        if unsafe { libc::wait(&mut status) } == test {
            process::exit(ExitStatus::from_raw(status).code().unwrap_or(1));
        }
    }
}

/// `cargo test` may have been run at a terminal, under nohup, or with any umask or descriptors.
fn forget_the_caller() {
    // SAFETY: no pointers are passed, and nothing has been opened yet.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    setsid().unwrap();
    umask(Mode::from_bits_truncate(0o022));
    SigSet::empty().thread_set_mask().unwrap();
    for number in signal::catchable() {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(number, libc::SIG_DFL) };
    }
}

pub fn raise_loopback() {
    let socket = UdpSocket::bind("0.0.0.0:0").unwrap();
    // SAFETY: all zeroes are a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: SIOCSIFFLAGS reads an `ifreq`, which outlives the call.
    let result = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) };
    assert_eq!(result, 0, "loopback: {}", io::Error::last_os_error());
}
