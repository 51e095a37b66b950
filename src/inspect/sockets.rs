//! TCP sockets, from sock_diag where it works and from `/proc/net/tcp` elsewhere.

use std::net::SocketAddr;
use std::{fs, io};

use nix::unistd::Pid;

use super::sock_diag::Link;
use super::{procfs, tcp_table};

pub const ESTABLISHED: u8 = 1;
const SYN_RECV: u8 = 3;
const FIN_WAIT1: u8 = 4;
const FIN_WAIT2: u8 = 5;
const CLOSE_WAIT: u8 = 8;
const LAST_ACK: u8 = 9;
const LISTEN: u8 = 10;
const CLOSING: u8 = 11;

/// A set of TCP states, one bit each.
#[derive(Clone, Copy, Debug)]
pub struct States(pub(super) u32);

/// The states in which a connection may still cost somebody an answer.
pub const OPEN: States = States(
    1 << ESTABLISHED
        | 1 << SYN_RECV
        | 1 << FIN_WAIT1
        | 1 << FIN_WAIT2
        | 1 << CLOSE_WAIT
        | 1 << LAST_ACK
        | 1 << CLOSING,
);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Socket {
    pub local: SocketAddr,
    pub remote: SocketAddr,
    pub state: u8,
    /// 0 until the connection is accepted, and again once it is closed.
    pub inode: u64,
    /// Bytes that are unread, unsent or unacknowledged.
    pub queued: u64,
    /// The first of these alone.
    pub unread: u64,
    /// From sock_diag only.
    pub activity: Option<Activity>,
    /// From `/proc/net/tcp` only: the kernel saw the server answer promptly last time.
    pub pingpong: Option<bool>,
}

/// The part of `tcp_info` that tells who spoke last. Times are milliseconds ago.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    pub last_data_received: u32,
    pub last_data_sent: u32,
    pub last_ack_received: u32,
    pub bytes_received: u64,
    pub segments_out: u32,
    pub data_segments_out: u32,
}

/// A network namespace.
#[derive(Clone, Copy, Debug, Default)]
pub enum Network {
    #[default]
    Ours,
    /// sock_diag answers only for our own.
    Of(Pid),
}

impl Socket {
    /// Whether the service has finished writing, and may still be reading.
    pub fn is_half_closed(&self) -> bool {
        matches!(self.state, FIN_WAIT1 | FIN_WAIT2) && self.inode != 0
    }

    /// One that the service has closed and flushed is over, and is in no set.
    pub fn is_in(&self, states: States) -> bool {
        let is_over = self.state == FIN_WAIT2 && self.inode == 0;
        !is_over && 1_u32.checked_shl(self.state.into()).is_some_and(|bit| states.0 & bit != 0)
    }
}

impl Network {
    pub fn of(pid: Pid) -> Self {
        let namespace = |pid| fs::read_link(format!("/proc/{pid}/ns/net"));
        match (namespace(Pid::this()), namespace(pid)) {
            (Ok(ours), Ok(theirs)) if ours != theirs => Self::Of(pid),
            _ => Self::Ours,
        }
    }

    pub fn listeners(self) -> io::Result<Vec<Socket>> {
        self.sockets(States(1 << LISTEN), None, false)
    }

    /// The sockets in `states`: all, or those on one local `port`.
    pub fn sockets(
        self,
        states: States,
        port: Option<u16>,
        activity: bool,
    ) -> io::Result<Vec<Socket>> {
        if let Some(mut link) = self.link() {
            match link.dump(states, port, activity) {
                Ok(sockets) => return Ok(sockets),
                Err(error) => log::debug!("sock_diag failed: {error}"),
            }
        }
        let mut sockets = self.table()?;
        sockets.retain(|it| it.is_in(states) && port.is_none_or(|port| it.local.port() == port));
        Ok(sockets)
    }

    pub(super) fn link(self) -> Option<Link> {
        match self {
            Self::Ours => Link::open().ok(),
            Self::Of(_) => None,
        }
    }

    /// Every socket, from `/proc/net`.
    pub fn table(self) -> io::Result<Vec<Socket>> {
        let mut text = self.read("tcp")?;
        match self.read("tcp6") {
            // The kernel has no IPv6.
            Err(error) if procfs::is_gone(&error) => {}
            more => text.extend(more?),
        }
        Ok(tcp_table::parse(&String::from_utf8_lossy(&text)))
    }

    /// How many connections have come in, on any port.
    pub fn arrivals(self) -> Option<u64> {
        let text = self.read("snmp").ok()?;
        let text = String::from_utf8_lossy(&text);
        let mut lines = text.lines().filter_map(|line| line.strip_prefix("Tcp:"));
        let mut counters = lines.next()?.split(' ').zip(lines.next()?.split(' '));
        counters.find(|(name, _)| *name == "PassiveOpens")?.1.parse().ok()
    }

    /// A file of `/proc/net`.
    pub(super) fn read(self, name: &str) -> io::Result<Vec<u8>> {
        procfs::read(match self {
            Self::Ours => format!("/proc/net/{name}"),
            Self::Of(pid) => format!("/proc/{pid}/net/{name}"),
        })
    }
}
