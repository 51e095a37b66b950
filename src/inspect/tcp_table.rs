//! The text of `/proc/net/tcp` and `tcp6`. procfs-core drops the column with the pingpong bit.

use std::net::{IpAddr, SocketAddr};

pub use super::socket::Socket;

/// Headings, and any other line that is no socket, are passed over.
pub fn parse(text: &str) -> Vec<Socket> {
    text.lines().filter_map(row).collect()
}

fn row(line: &str) -> Option<Socket> {
    let mut columns = line.split_ascii_whitespace();
    let local = address(columns.nth(1)?)?;
    let remote = address(columns.next()?)?;
    let state = u8::from_str_radix(columns.next()?, 16).ok()?;
    let (unsent, unread) = columns.next()?.split_once(':')?;
    let queue = |hex| u32::from_str_radix(hex, 16).ok().map(u64::from);
    Some(Socket {
        local,
        remote,
        state,
        queued: queue(unsent)? + queue(unread)?,
        unread: queue(unread)?,
        inode: columns.nth(4)?.parse().ok()?,
        only_v6: None,
        activity: None,
        pingpong: columns
            .nth(4)
            .and_then(|column| column.parse::<u32>().ok())
            .map(|flags| flags & 1 == 1),
    })
}

/// The kernel prints an address as 32-bit words in the machine's byte order.
fn address(column: &str) -> Option<SocketAddr> {
    let (words, port) = column.split_once(':')?;
    let mut bytes = [0; 16];
    for (index, word) in bytes.chunks_mut(4).enumerate().take(words.len() / 8) {
        let hex = words.get(index * 8..index * 8 + 8)?;
        word.copy_from_slice(&u32::from_str_radix(hex, 16).ok()?.to_ne_bytes());
    }
    let ip = match words.len() {
        8 => IpAddr::from(*bytes.first_chunk::<4>()?),
        32 => IpAddr::from(bytes),
        _ => return None,
    };
    Some(SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CAPTURED: &str = "\
  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F90 0100007F:D2F0 01 00000002:00000010 00:00000000 00000000     0        0 52113 1 0000000000000000 20 4 31 10 -1
   1: 0100007F:1F90 0100007F:D2F2 06 00000000:00000000 03:00001524 00000000     0        0 0 3 0000000000000000
   0: 0000000000000000FFFF00000100007F:1F91 00000000000000000000000001000000:9C40 01 00000000:00000000 00:00000000 00000000  1000        0 7 1 0000000000000000 20 4 30 10 -1
";

    #[test]
    fn rows_of_both_families_are_read() {
        let [open, closed, six] = &parse(CAPTURED)[..] else { panic!("three rows") };
        assert_eq!(open.local.to_string(), "127.0.0.1:8080");
        assert_eq!((open.queued, open.inode, open.pingpong), (18, 52113, Some(true)));
        assert_eq!((closed.state, closed.pingpong), (6, None));
        assert_eq!(six.local.to_string(), "[::ffff:127.0.0.1]:8081");
        assert_eq!((six.remote.to_string().as_str(), six.pingpong), ("[::1]:40000", Some(false)));
    }
}
