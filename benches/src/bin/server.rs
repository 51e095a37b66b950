//! `server PORT`: the service that the deploy rows replace. It has no signal handler.
//!
//! A request is one byte: how many hundredths of a second it takes. The answer is one byte too.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};

const START: Duration = Duration::from_millis(200);

fn main() -> Result<()> {
    let port: u16 = std::env::args().nth(1).context("no port")?.parse()?;
    sleep(START);
    for stream in TcpListener::bind((Ipv4Addr::LOCALHOST, port))?.incoming() {
        let (mut stream, mut request) = (stream?, [0]);
        if stream.read_exact(&mut request).is_ok() {
            sleep(Duration::from_millis(10) * request[0].into());
            stream.write_all(b"!")?;
        }
    }
    Ok(())
}
