//! What `--overlap` adds to a deploy, and what it costs the service afterwards.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use anyhow::Result;
use lameduck_bench::now;
use nix::sys::socket::{setsockopt, sockopt};
use tempfile::TempDir;

use crate::sample::interleave;
use crate::table::{Line, Unit};
use crate::tools::{Tools, Words, command, time};

/// A deployed `bin/server`, which is stopped when this is dropped.
struct Node {
    port: u16,
    restart: Words,
    stop: Words,
    _directory: TempDir,
}

pub fn overhead(tools: &Tools) -> Result<Vec<Line>> {
    let node = Node::deploy(tools, "--overlap")?;
    let [bare, quiet, after_request] = interleave(9, &mut [0, 1, 2], |case, _| match case {
        0 => bare_start(tools),
        1 => time(&node.restart),
        _ => {
            // It outlasts the new service's start.
            let mut stream = ask(node.port, 60)?;
            let mut restart = command(&node.restart).spawn()?;
            stream.read_exact(&mut [0])?;
            let answered = now();
            anyhow::ensure!(restart.wait()?.success(), "the restart failed");
            Ok((now() - answered).as_secs_f64())
        }
    })?;
    let line = |what, value| Line::new(what, Unit::Seconds, value, 0.3);
    Ok(vec![
        line("`restart --overlap`, less the new service's start", quiet - bare)
            .beside("the start", bare),
        line("The old service's last answer to the return of `restart --overlap`", after_request),
    ])
}

pub fn throughput(tools: &Tools) -> Result<Vec<Line>> {
    const REQUESTS: u32 = 200;
    let mut nodes = [Node::deploy(tools, "--overlap")?, Node::deploy(tools, "")?];
    let [overlap, plain] = interleave(151, &mut nodes, |node, _| {
        let began = now();
        (0..REQUESTS).try_for_each(|_| anyhow::Ok(ask(node.port, 0)?.read_exact(&mut [0])?))?;
        Ok(((now() - began) / REQUESTS).as_secs_f64())
    })?;
    let what = "A request on a new connection, after a deploy with `--overlap`";
    Ok(vec![Line::new(what, Unit::Seconds, overlap, 1.03).against("without", plain)])
}

impl Node {
    /// Deploys twice, so that the service has replaced another.
    fn deploy(tools: &Tools, options: &str) -> Result<Self> {
        let (directory, port) = (TempDir::new()?, free_port()?);
        let pid_file = format!("--pidfile {}/pid", directory.path().display());
        let restart = format!("restart {pid_file} --log /dev/null --ready tcp://127.0.0.1:{port}");
        let restart = tools.lameduck(&format!("{restart} {options} --"));
        let restart = [restart, tools.own("server", &port.to_string())].concat();
        let stop = tools.lameduck(&format!("stop {pid_file}"));
        let node = Self { port, restart, stop, _directory: directory };
        time(&node.restart).and_then(|_| time(&node.restart))?;
        Ok(node)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = time(&self.stop);
    }
}

/// The seconds from the spawn of a server until it accepts.
fn bare_start(tools: &Tools) -> Result<f64> {
    let (port, began) = (free_port()?, now());
    let mut server = command(&tools.own("server", &port.to_string())).spawn()?;
    while ask(port, 0).is_err() && server.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    let taken = now() - began;
    server.kill()?;
    server.wait()?;
    Ok(taken.as_secs_f64())
}

fn ask(port: u16, hundredths: u8) -> Result<TcpStream> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    // Closing with a reset leaves no TIME_WAIT sockets to slow the next round down.
    setsockopt(&stream, sockopt::Linger, &libc::linger { l_onoff: 1, l_linger: 0 })?;
    stream.write_all(&[hundredths])?;
    Ok(stream)
}

fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}
