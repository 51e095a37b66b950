//! TCP sockets, from sock_diag where it works and from `/proc/net/tcp` elsewhere.

use std::{fs, io};

use nix::unistd::Pid;

use super::sock_diag::SockDiag;
use super::socket::{LISTEN, Socket, States};
use super::{procfs, tcp_table};

/// A network namespace.
#[derive(Clone, Copy, Debug, Default)]
pub enum Network {
    #[default]
    Ours,
    /// sock_diag answers only for our own.
    Of(Pid),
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
        sockets.retain(|socket| {
            socket.is_in(states) && port.is_none_or(|port| socket.local.port() == port)
        });
        Ok(sockets)
    }

    pub(super) fn link(self) -> Option<SockDiag> {
        match self {
            Self::Ours => SockDiag::open().ok(),
            Self::Of(_) => None,
        }
    }

    /// Every socket, from `/proc/net`.
    pub fn table(self) -> io::Result<Vec<Socket>> {
        let mut text = self.read("tcp")?;
        match self.read("tcp6") {
            // The kernel has no IPv6.
            Err(error) if procfs::is_gone(&error) => {}
            more => text += &more?,
        }
        Ok(tcp_table::parse(&text))
    }

    /// How many connections have come in, on any port.
    pub fn arrivals(self) -> Option<u64> {
        let text = self.read("snmp").ok()?;
        let mut lines = text.lines().filter_map(|line| line.strip_prefix("Tcp:"));
        let mut counters = lines.next()?.split(' ').zip(lines.next()?.split(' '));
        counters.find(|(name, _)| *name == "PassiveOpens")?.1.parse().ok()
    }

    /// A file of `/proc/net`.
    pub(super) fn read(self, name: &str) -> io::Result<String> {
        procfs::read(match self {
            Self::Ours => format!("/proc/net/{name}"),
            Self::Of(pid) => format!("/proc/{pid}/net/{name}"),
        })
    }
}
