//! Telling an idle HTTP/1.1 keep-alive connection from a busy one, from outside.
//!
//! The server owes an answer if the client spoke last. The kernel's times have the grain of a
//! tick, so a quick answer and the request after it often tie.

use std::collections::BTreeSet;

use super::network::Network;
use super::socket::{ESTABLISHED, Socket, TcpInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Busy,
    Idle,
    /// Idle if the pingpong bit is set. The kernel sets it on a prompt answer, and clears it when
    /// the delayed-ACK timer fires on an unanswered request.
    IdleIfPingpong,
}

pub fn classify(socket: &Socket, silence_ms: u64) -> Class {
    let Some(activity) = socket.activity else {
        return Class::Busy;
    };
    let TcpInfo { last_data_received: received, last_data_sent: sent, .. } = activity;
    let in_hand = socket.state != ESTABLISHED || socket.inode == 0 || socket.queued > 0;
    if in_hand || u64::from(received.min(sent)) < silence_ms {
        return Class::Busy;
    }
    if activity.bytes_received == 0 {
        return Class::Idle;
    }
    if activity.data_segments_out == 0 || received < sent {
        return Class::Busy;
    }
    if sent < received {
        return Class::Idle;
    }
    // A request of several segments is acknowledged at once, so the timer never fires and the bit
    // stays set. It counts only if the client acknowledged later, or we sent no such bare ACK.
    let bare_acks = activity.segments_out.wrapping_sub(activity.data_segments_out);
    if activity.last_ack_received < received || bare_acks <= 1 {
        Class::IdleIfPingpong
    } else {
        Class::Busy
    }
}

/// One of the `sockets` that is busy. The table with the pingpong bits is read only for a tie.
pub fn first_busy(
    sockets: Vec<Socket>,
    network: Network,
    classify: impl Fn(&Socket) -> Class,
) -> Option<Socket> {
    let mut ties = Vec::new();
    for socket in sockets {
        match classify(&socket) {
            Class::Busy => return Some(socket),
            Class::IdleIfPingpong => ties.push(socket),
            Class::Idle => {}
        }
    }
    ties.first()?;
    let prompt = network.table().unwrap_or_default().into_iter();
    let prompt = prompt.filter(|socket| socket.pingpong == Some(true));
    let prompt: BTreeSet<_> = prompt.map(|socket| socket.inode).collect();
    let owing = ties.into_iter().find(|socket| !prompt.contains(&socket.inode));
    owing.map(|socket| Socket { pingpong: Some(false), ..socket })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A connection whose last request came and last answer went so many milliseconds ago.
    fn connection(
        received: u32,
        sent: u32,
        change: impl FnOnce(&mut Socket, &mut TcpInfo),
    ) -> Class {
        let address = "127.0.0.1:80".parse().unwrap();
        let mut activity = TcpInfo {
            last_data_received: received,
            last_data_sent: sent,
            last_ack_received: received,
            bytes_received: 80,
            segments_out: 2,
            data_segments_out: 1,
        };
        let mut socket = Socket {
            local: address,
            remote: address,
            state: ESTABLISHED,
            inode: 9,
            queued: 0,
            unread: 0,
            activity: None,
            only_v6: None,
            pingpong: None,
        };
        change(&mut socket, &mut activity);
        classify(&Socket { activity: Some(activity), ..socket }, 100)
    }

    #[test]
    fn whoever_spoke_last_decides() {
        assert_eq!(connection(900, 500, |_, _| {}), Class::Idle);
        assert_eq!(connection(500, 900, |_, _| {}), Class::Busy);
    }

    #[test]
    fn a_recent_word_queued_bytes_or_a_wait_to_be_accepted_is_busy() {
        assert_eq!(connection(900, 99, |_, _| {}), Class::Busy);
        assert_eq!(connection(900, 500, |socket, _| socket.queued = 1), Class::Busy);
        assert_eq!(connection(900, 500, |socket, _| socket.inode = 0), Class::Busy);
    }

    #[test]
    fn a_client_that_never_spoke_is_idle_and_an_unanswered_one_is_busy() {
        assert_eq!(connection(500, 500, |_, info| info.bytes_received = 0), Class::Idle);
        assert_eq!(connection(500, 500, |_, info| info.data_segments_out = 0), Class::Busy);
    }

    #[test]
    fn a_tie_in_doubt_is_busy() {
        assert_eq!(connection(500, 500, |_, _| {}), Class::IdleIfPingpong);
        assert_eq!(connection(500, 500, |_, info| info.segments_out = 3), Class::Busy);
    }
}
