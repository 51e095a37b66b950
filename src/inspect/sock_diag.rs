//! Asking the kernel for sockets over netlink. The layouts are those of `linux/inet_diag.h`,
//! `linux/unix_diag.h` and `linux/tcp.h`, which only ever grow at the end.

use std::fs::File;
use std::io::{self, Read, Write};
use std::iter;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::AsRawFd;

use nix::sys::socket::{
    AddressFamily, NetlinkAddr, SockFlag, SockProtocol, SockType, bind, socket,
};

use super::socket::{OPEN, Socket, States, TcpInfo};

/// The largest batch that the kernel sends.
const BATCH_BYTES: usize = 32 * 1024;
const HEADER_BYTES: usize = 16;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const INET_DIAG_INFO: u16 = 2;
const INET_DIAG_SKV6ONLY: u16 = 11;
const UNIX_DIAG_PEER: u16 = 2;
const UDIAG_SHOW_PEER: u32 = 4;
/// The groups that announce each destroyed TCP socket, over IPv4 and IPv6.
const TCP_DESTROY_GROUPS: u32 = 0b101;
const NO_COOKIE: [u8; 8] = [0xff; 8];

pub struct SockDiag(File);

/// The kernel's announcements of TCP sockets that are gone. Anyone may listen to them.
pub struct Closings(File);

impl SockDiag {
    pub fn open() -> io::Result<Self> {
        open(SockFlag::empty()).map(Self)
    }

    pub fn dump(
        &mut self,
        states: States,
        port: Option<u16>,
        activity: bool,
    ) -> io::Result<Vec<Socket>> {
        let mut sockets = Vec::new();
        // An IPv4 client of an IPv6 listener shows only in the IPv6 dump.
        for any in [IpAddr::from([0; 4]), IpAddr::from([0; 16])] {
            let ends = [(any, port.unwrap_or(0)).into(), (any, 0).into()];
            let request = tcp_request(ends, states, activity);
            self.ask(&request, true, |answer| {
                sockets.extend(parse(answer).filter(|socket| socket.is_in(states)))
            })?;
        }
        Ok(sockets)
    }

    /// A fresh reading of one open connection, at a cost that does not grow with their number.
    pub fn reread(&mut self, socket: &Socket) -> Option<Socket> {
        let request = tcp_request([socket.local, socket.remote], OPEN, socket.activity.is_some());
        let mut found = None;
        self.ask(&request, false, |answer| found = parse(answer)).ok()?;
        // With no such connection, the kernel names the listener.
        found.filter(|socket| socket.is_in(OPEN))
    }

    /// The inode at the other end of a unix socket.
    pub fn unix_peer(&mut self, inode: u64) -> Option<u64> {
        let words = [u32::MAX, inode.try_into().ok()?, UDIAG_SHOW_PEER].map(u32::to_ne_bytes);
        let request = [&[libc::AF_UNIX as u8, 0, 0, 0], words.as_flattened(), &NO_COOKIE].concat();
        let mut peer = None;
        let read = |answer: &[u8]| number(attribute(answer.get(16..)?, UNIX_DIAG_PEER)?, 0);
        self.ask(&request, false, |answer| peer = read(answer)).ok()?;
        peer.map(u64::from)
    }

    fn ask(&mut self, body: &[u8], is_dump: bool, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        let length = (HEADER_BYTES + body.len()) as u32;
        let flags = (libc::NLM_F_REQUEST | if is_dump { libc::NLM_F_DUMP } else { 0 }) as u16;
        let kind = [SOCK_DIAG_BY_FAMILY, flags].map(u16::to_ne_bytes);
        self.0.write_all(&[&length.to_ne_bytes(), kind.as_flattened(), &[0; 8], body].concat())?;

        let mut buffer = vec![0; if is_dump { BATCH_BYTES } else { 2048 }];
        loop {
            let length = self.0.read(&mut buffer)?;
            for (kind, answer) in messages(&buffer[..length]) {
                if kind != SOCK_DIAG_BY_FAMILY {
                    // The end of a dump and an error both begin with a negated errno.
                    return match number(answer, 0).map(u32::cast_signed) {
                        Some(0) | None => Ok(()),
                        Some(code) => Err(io::Error::from_raw_os_error(-code)),
                    };
                }
                visit(answer);
            }
            if !is_dump {
                return Ok(());
            }
        }
    }
}

impl Closings {
    pub fn subscribe() -> io::Result<Self> {
        let file = open(SockFlag::SOCK_NONBLOCK)?;
        bind(file.as_raw_fd(), &NetlinkAddr::new(0, TCP_DESTROY_GROUPS))?;
        Ok(Self(file))
    }

    /// The sockets that have gone since the last call, as far as the kernel had room for them.
    pub fn take(&mut self) -> Vec<Socket> {
        const MOST: usize = 1024;
        let (mut sockets, mut buffer) = (Vec::new(), [0; 2048]);
        for _ in 0..MOST {
            match self.0.read(&mut buffer) {
                Ok(length) => {
                    sockets.extend(messages(&buffer[..length]).filter_map(|(_, body)| parse(body)))
                }
                Err(error) if error.raw_os_error() == Some(libc::ENOBUFS) => {}
                Err(_) => break,
            }
        }
        sockets
    }
}

fn open(flags: SockFlag) -> io::Result<File> {
    let (flags, protocol) = (flags | SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkSockDiag);
    Ok(socket(AddressFamily::Netlink, SockType::Datagram, flags, protocol)?.into())
}

/// An `inet_diag_req_v2` for the local and remote `ends`.
fn tcp_request(ends: [SocketAddr; 2], states: States, activity: bool) -> Vec<u8> {
    let family = if ends[0].is_ipv4() { libc::AF_INET } else { libc::AF_INET6 };
    let extensions = u8::from(activity) << (INET_DIAG_INFO - 1);
    let mut request = vec![family as u8, libc::IPPROTO_TCP as u8, extensions, 0];
    request.extend(states.0.to_ne_bytes());
    request.extend(ends.iter().flat_map(|end| end.port().to_be_bytes()));
    for end in ends {
        match end.ip() {
            IpAddr::V4(ip) => request.extend(ip.octets().into_iter().chain([0; 12])),
            IpAddr::V6(ip) => request.extend(ip.octets()),
        }
    }
    let any_interface = [0; 4];
    [&request[..], &any_interface, &NO_COOKIE].concat()
}

/// Reads an `inet_diag_msg` and the attributes after it.
pub fn parse(answer: &[u8]) -> Option<Socket> {
    let attributes = answer.get(72..)?;
    let end = |port, address| {
        let ip = match i32::from(answer[0]) {
            libc::AF_INET => IpAddr::from(bytes::<4>(answer, address)?),
            _ => IpAddr::from(bytes::<16>(answer, address)?),
        };
        Some(SocketAddr::new(ip, u16::from_be_bytes(bytes(answer, port)?)))
    };
    Some(Socket {
        local: end(4, 8)?,
        remote: end(6, 24)?,
        state: answer[1],
        inode: number(answer, 68)?.into(),
        queued: u64::from(number(answer, 56)?) + u64::from(number(answer, 60)?),
        unread: number(answer, 56)?.into(),
        only_v6: attribute(attributes, INET_DIAG_SKV6ONLY).map(|flag| flag != [0]),
        activity: attribute(attributes, INET_DIAG_INFO).and_then(activity),
        pingpong: None,
    })
}

/// Reads a `tcp_info`. The last of these fields came with Linux 4.6.
fn activity(info: &[u8]) -> Option<TcpInfo> {
    Some(TcpInfo {
        last_data_sent: number(info, 44)?,
        last_data_received: number(info, 52)?,
        last_ack_received: number(info, 56)?,
        bytes_received: u64::from_ne_bytes(bytes(info, 128)?),
        segments_out: number(info, 136)?,
        data_segments_out: number(info, 156)?,
    })
}

/// The kind and the body of each message in a batch.
fn messages(mut batch: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    iter::from_fn(move || {
        let (length, kind) = (number(batch, 0)?, u16::from_ne_bytes(bytes(batch, 4)?));
        Some((kind, next_body(&mut batch, HEADER_BYTES, length as usize)?))
    })
}

fn attribute(mut attributes: &[u8], wanted: u16) -> Option<&[u8]> {
    loop {
        let [length, kind] = [0, 2].map(|at| bytes(attributes, at).map(u16::from_ne_bytes));
        let body = next_body(&mut attributes, 4, length?.into())?;
        if kind? == wanted {
            return Some(body);
        }
    }
}

/// Takes a record of `length` bytes, and its padding, off the front of `rest`.
fn next_body<'a>(rest: &mut &'a [u8], header: usize, length: usize) -> Option<&'a [u8]> {
    let body = rest.get(header..length)?;
    *rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
    Some(body)
}

fn number(record: &[u8], at: usize) -> Option<u32> {
    bytes(record, at).map(u32::from_ne_bytes)
}

fn bytes<const N: usize>(record: &[u8], at: usize) -> Option<[u8; N]> {
    record.get(at..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    /// The kernel's answer about a connection that has received 5 bytes, with its `tcp_info` cut.
    fn with_tcp_info_of(length: usize) -> Socket {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        client.write_all(b"hello").unwrap();
        let (mut server, remote) = listener.accept().unwrap();
        server.read_exact(&mut [0; 5]).unwrap();

        let request = tcp_request([server.local_addr().unwrap(), remote], OPEN, true);
        let mut answer = Vec::new();
        SockDiag::open().unwrap().ask(&request, false, |body| answer = body.to_vec()).unwrap();
        let info = &attribute(&answer[72..], INET_DIAG_INFO).unwrap()[..length];
        let header = [4 + length as u16, INET_DIAG_INFO].map(u16::to_ne_bytes);
        let socket = parse(&[&answer[..72], header.as_flattened(), info].concat()).unwrap();
        assert_eq!(socket.remote, remote);
        socket
    }

    #[test]
    fn the_tcp_info_of_linux_4_6_is_enough() {
        assert_eq!(with_tcp_info_of(160).activity.unwrap().bytes_received, 5);
    }

    #[test]
    fn a_tcp_info_without_the_fields_still_leaves_the_socket() {
        assert_eq!(with_tcp_info_of(144).activity, None);
    }
}
