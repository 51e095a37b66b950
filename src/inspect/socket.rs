//! One TCP socket, as the kernel shows it.

use std::net::SocketAddr;

pub const ESTABLISHED: u8 = 1;
const SYN_RECV: u8 = 3;
const FIN_WAIT1: u8 = 4;
const FIN_WAIT2: u8 = 5;
const CLOSE_WAIT: u8 = 8;
const LAST_ACK: u8 = 9;
pub(super) const LISTEN: u8 = 10;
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
    /// Of an IPv6 listener, from sock_diag only.
    pub only_v6: Option<bool>,
    /// From sock_diag only.
    pub activity: Option<TcpInfo>,
    /// From `/proc/net/tcp` only: the kernel saw the server answer promptly last time.
    pub pingpong: Option<bool>,
}

/// The part of `tcp_info` that tells who spoke last. Times are milliseconds ago.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TcpInfo {
    pub last_data_received: u32,
    pub last_data_sent: u32,
    pub last_ack_received: u32,
    pub bytes_received: u64,
    pub segments_out: u32,
    pub data_segments_out: u32,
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
