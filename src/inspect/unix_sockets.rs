//! Connections to the unix sockets that the service listens on, from `/proc/net/unix`.

use std::collections::BTreeSet;
use std::io;

use nix::unistd::Pid;

use super::network::Network;
use super::ports::held_by;

#[derive(Debug, PartialEq, Eq)]
pub struct Row {
    is_listener: bool,
    /// 0 until the connection is accepted.
    inode: u64,
    /// An accepted socket has the name of its listener. An abstract name begins with `@`.
    name: String,
}

#[derive(Debug, Default)]
pub struct UnixSockets {
    names: BTreeSet<String>,
    /// Connections from one part of the service to another, which may last for its whole life.
    internal: BTreeSet<u64>,
}

impl UnixSockets {
    pub fn find(network: Network, pids: &[Pid]) -> io::Result<Self> {
        let mut rows = table(network)?;
        // An accepted socket names a listener that has been closed since. A client may have an
        // abstract name too, but hardly a path.
        rows.retain(|row| row.is_listener || !row.name.starts_with('@'));
        let (held, search) = held_by(pids, rows.iter().map(|row| row.inode).collect());
        rows.retain(|row| held.contains(&row.inode));
        if rows.is_empty() {
            return search.map(|()| Self::default());
        }
        let mut found =
            Self { names: rows.into_iter().map(|row| row.name).collect(), ..Self::default() };
        if let Some(mut link) = network.link() {
            let accepted = found.connections(network)?.into_iter();
            let ends: Vec<_> =
                accepted.filter_map(|row| Some((row.inode, link.unix_peer(row.inode)?))).collect();
            let (clients, _) = held_by(pids, ends.iter().map(|(_, client)| *client).collect());
            let internal = ends.into_iter().filter(|(_, client)| clients.contains(client));
            found.internal = internal.map(|(server, _)| server).collect();
        }
        Ok(found)
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The name of a socket that has a connection, accepted or queued.
    pub fn busy(&self, network: Network) -> io::Result<Option<String>> {
        Ok(self.connections(network)?.pop().map(|row| row.name))
    }

    fn connections(&self, network: Network) -> io::Result<Vec<Row>> {
        let mut rows = table(network)?;
        rows.retain(|row| {
            !row.is_listener
                && self.names.contains(&row.name)
                && !self.internal.contains(&row.inode)
        });
        Ok(rows)
    }
}

fn table(network: Network) -> io::Result<Vec<Row>> {
    let mut rows = parse(&network.read("unix")?);
    // lameduck itself connects to a JVM's attach socket.
    rows.retain(|row| !row.name.starts_with("/tmp/.java_pid"));
    Ok(rows)
}

/// The sockets that have a name and take connections. procfs-core drops the listeners' flag.
pub fn parse(text: &str) -> Vec<Row> {
    const LISTENS: &str = "00010000";
    const STREAM_OR_SEQPACKET: [&str; 2] = ["0001", "0005"];
    let row = |line: &str| {
        let columns: Vec<_> = line.splitn(7, ' ').collect();
        let [_, _, _, flags, kind, _, rest] = columns[..] else { return None };
        let (inode, name) = rest.trim_start().split_once(' ')?;
        let row =
            Row { is_listener: flags == LISTENS, inode: inode.parse().ok()?, name: name.into() };
        STREAM_OR_SEQPACKET.contains(&kind).then_some(row)
    };
    text.lines().filter_map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CAPTURED: &str = "\
Num       RefCount Protocol Flags    Type St Inode Path
00000000a1d0c2f4: 00000002 00000000 00010000 0001 01 912345 /run/my app.sock
000000006b1f09e2: 00000003 00000000 00000000 0001 02     0 /run/my app.sock
0000000039c7e5aa: 00000003 00000000 00000000 0001 03 912351
00000000c40b7d13: 00000002 00000000 00000000 0002 01  1207 /run/systemd/notify
";

    #[test]
    fn clients_and_datagram_sockets_are_left_out() {
        let row = |is_listener, inode| Row { is_listener, inode, name: "/run/my app.sock".into() };
        assert_eq!(parse(CAPTURED), [row(true, 912_345), row(false, 0)]);
    }
}
