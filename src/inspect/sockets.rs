//! TCP sockets, from sock_diag where it works and from `/proc/net/tcp` elsewhere.

use std::net::SocketAddr;
use std::{fs, io};

use netlink_packet_sock_diag::inet::StateFlags;
use nix::unistd::Pid;

use super::sock_diag::Link;
use super::{procfs, tcp_table};

/// The states in which a connection may still cost somebody an answer. One that the service has
/// closed and flushed (FIN_WAIT2, TIME_WAIT) is over.
pub const OPEN: StateFlags = StateFlags::SYN_RECV
    .union(StateFlags::ESTABLISHED)
    .union(StateFlags::CLOSE_WAIT)
    .union(StateFlags::FIN_WAIT1)
    .union(StateFlags::CLOSING)
    .union(StateFlags::LAST_ACK);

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
    pub fn is_in(&self, states: &StateFlags) -> bool {
        1_u32.checked_shl(self.state.into()).is_some_and(|bit| states.bits() & bit != 0)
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
        self.sockets(StateFlags::LISTEN, None, false)
    }

    /// The sockets in `states`: all, or those on one local `port`.
    pub fn sockets(
        self,
        states: StateFlags,
        port: Option<u16>,
        activity: bool,
    ) -> io::Result<Vec<Socket>> {
        if let Some(mut link) = self.link() {
            match link.dump(&states, port, activity) {
                Ok(sockets) => return Ok(sockets),
                Err(error) => log::debug!("sock_diag failed: {error}"),
            }
        }
        let mut sockets = self.table()?;
        sockets.retain(|it| it.is_in(&states) && port.is_none_or(|port| it.local.port() == port));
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
        let directory = match self {
            Self::Ours => "/proc/net".into(),
            Self::Of(pid) => format!("/proc/{pid}/net"),
        };
        let mut text = procfs::read(format!("{directory}/tcp"))?;
        match procfs::read(format!("{directory}/tcp6")) {
            // The kernel has no IPv6.
            Err(error) if procfs::is_gone(&error) => {}
            more => text.extend(more?),
        }
        Ok(tcp_table::parse(&String::from_utf8_lossy(&text)))
    }
}
