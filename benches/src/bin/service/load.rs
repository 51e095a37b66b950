//! A service of a given size that ignores TERM, and the clients that keep it connected.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::socket::{setsockopt, sockopt};
use nix::sys::wait::wait;

use crate::{asked, fork, say, say_ready};

/// The counts include the main thread and the main process. Says its port before it is ready.
pub fn serve(threads: usize, processes: usize, connections: usize) -> Result<()> {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { signal(Signal::SIGTERM, SigHandler::SigIgn) }?;
    for _ in 1..processes {
        fork(|| {
            while asked() {}
            Ok(())
        })?;
    }
    park_threads(threads - 1)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    say(listener.local_addr()?.port().into());
    let mut open = Vec::new();
    for stream in listener.incoming().take(connections) {
        let mut stream = stream?;
        stream.read_exact(&mut [0])?;
        stream.write_all(b"!")?;
        open.push(stream);
    }
    say_ready();
    while asked() {}
    while wait().is_ok() {}
    Ok(())
}

/// Opens keep-alive connections, each after one request and its answer.
pub fn connect(port: u16, count: usize) -> Result<()> {
    // Closing with a reset leaves no TIME_WAIT sockets to slow the next row down.
    let reset = libc::linger { l_onoff: 1, l_linger: 0 };
    let mut open = Vec::new();
    for _ in 0..count {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        setsockopt(&stream, sockopt::Linger, &reset)?;
        stream.write_all(b"?")?;
        stream.read_exact(&mut [0])?;
        open.push(stream);
    }
    say_ready();
    while asked() {}
    Ok(())
}

/// Starts pools of 50 threads each, and returns once every thread has its name.
fn park_threads(count: usize) -> Result<()> {
    let (started, all_started) = mpsc::channel::<()>();
    for index in 0..count {
        let started = started.clone();
        thread::Builder::new()
            .name(format!("pool-{}-job-{}", index / 50, index % 50))
            .stack_size(64 * 1024)
            .spawn(move || {
                drop(started);
                loop {
                    thread::park();
                }
            })?;
    }
    drop(started);
    while all_started.recv().is_ok() {}
    Ok(())
}
