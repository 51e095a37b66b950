//! The connection of a hook or a check. Connecting blocks, so it has a thread of its own.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use socket2::{Domain, Socket, Type};

/// How long an address may stay silent before the next is tried beside it, as in curl.
const HEAD_START: Duration = Duration::from_millis(200);

/// What a readiness check asks before it believes that an address leads to the service.
pub trait Gate: Send + Sync {
    /// Called before each socket connects. It may set options.
    fn prepare(&self, socket: &Socket, address: SocketAddr) -> io::Result<()>;
    /// Called once it has connected.
    fn confirm(&self, address: SocketAddr) -> io::Result<()>;
}

/// Makes every connection of a hook or a check: to the first of the host's addresses that accepts.
pub fn connect(
    host: &str,
    port: u16,
    timeout: Duration,
    gate: Option<&dyn Gate>,
) -> io::Result<TcpStream> {
    let deadline = Instant::now() + timeout;
    let mut untried = resolve(host, port).into_iter();
    let mut pending = Vec::new();
    let mut causes = Vec::new();
    while untried.len() + pending.len() > 0 {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(Errno::ETIMEDOUT)?;
        match untried.next().map(|address| begin(address, gate)) {
            Some(Ok(socket)) => pending.push(socket),
            Some(Err(error)) => {
                causes.push(error);
                continue;
            }
            None => {}
        }
        if let Some(index) = first_answered(&pending, left.min(HEAD_START))? {
            match finish(pending.remove(index), gate) {
                Ok(stream) => return Ok(stream),
                Err(error) => causes.push(error),
            }
        }
    }
    // That one address of several is refused says less than any other failure.
    let cause =
        causes.into_iter().min_by_key(|error| error.kind() == io::ErrorKind::ConnectionRefused);
    Err(cause.unwrap_or_else(|| io::Error::other("host not found")))
}

/// `localhost` and the names below it are loopback by RFC 6761, and an image may have no hosts file.
pub fn resolve(host: &str, port: u16) -> Vec<SocketAddr> {
    let domain = host.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
    if domain.eq_ignore_ascii_case("localhost") {
        let loopback: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        return loopback.map(|ip| (ip, port).into()).into();
    }
    (host.trim_matches(['[', ']']), port).to_socket_addrs().into_iter().flatten().collect()
}

/// Opens a socket, and starts to connect it.
fn begin(address: SocketAddr, gate: Option<&dyn Gate>) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    gate.map_or(Ok(()), |gate| gate.prepare(&socket, address))?;
    socket.set_nonblocking(true)?;
    match socket.connect(&address.into()) {
        Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => Err(error),
        Ok(()) | Err(_) => Ok(socket),
    }
}

fn first_answered(pending: &[Socket], wait: Duration) -> io::Result<Option<usize>> {
    let mut watched: Vec<_> =
        pending.iter().map(|socket| PollFd::new(socket.as_fd(), PollFlags::POLLOUT)).collect();
    match poll(&mut watched, PollTimeout::try_from(wait).unwrap_or(PollTimeout::MAX)) {
        Ok(_) | Err(Errno::EINTR) => Ok(watched.iter().position(|fd| fd.any() == Some(true))),
        Err(errno) => Err(errno.into()),
    }
}

fn finish(socket: Socket, gate: Option<&dyn Gate>) -> io::Result<TcpStream> {
    let stream = TcpStream::from(socket);
    if let Some(error) = stream.take_error()? {
        return Err(error);
    }
    // With nothing listening, a local port can be dealt to the caller and answer itself.
    if stream.local_addr()? == stream.peer_addr()? {
        return Err(Errno::ECONNREFUSED.into());
    }
    if let Some(gate) = gate {
        gate.confirm(stream.peer_addr()?)?;
    }
    stream.set_nonblocking(false)?;
    Ok(stream)
}
