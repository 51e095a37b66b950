//! sd_notify(3), on a socket that never blocks.

use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::Duration;

use super::kinds::Report;
use super::text;

/// Time for SIGKILL to work and for the verdict, on top of the grace.
const MARGIN: Duration = Duration::from_secs(10);
/// With no deadline, the timeout is pushed this far ahead again and again.
const OPEN_ENDED: Duration = Duration::from_secs(3600);

pub fn ready() {
    send("READY=1\n");
}

/// Shows `report` as the unit's status.
pub fn status(report: &Report) {
    send(&format!("STATUS={}\n", text::message(report)));
}

/// The same, and asks systemd to wait for `needed` more.
pub fn extend(report: &Report, needed: Option<Duration>) {
    let extension = (needed.unwrap_or(OPEN_ENDED) + MARGIN).as_micros();
    send(&format!("STATUS={}\nEXTEND_TIMEOUT_USEC={extension}\n", text::message(report)));
}

fn send(message: &str) {
    let Some(name) = std::env::var_os("NOTIFY_SOCKET").filter(|name| !name.is_empty()) else {
        return;
    };
    let send = || -> io::Result<usize> {
        let address = match name.as_bytes().strip_prefix(b"@") {
            Some(name) => SocketAddr::from_abstract_name(name),
            None => SocketAddr::from_pathname(&name),
        };
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        socket.send_to_addr(message.as_bytes(), &address?)
    };
    if let Err(error) = send() {
        log::info!("cannot notify systemd: {error}");
    }
}
