//! That a readiness check is answered by the new service, and not by whatever else has the port.

use std::collections::BTreeSet;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use nix::unistd::Pid;
use socket2::Socket;

use super::overlap::{Sharing, mark_as_check};
use crate::error::{Error, Result};
use crate::hook::Hook;
use crate::hook::net::{Gate, resolve};
use crate::inspect::network::Network;
use crate::inspect::ports::held_by;
use crate::inspect::process::Process;
use crate::inspect::tree::family;

const REMEDY: &str = "To check through a proxy, give a command such as 'curl -fs URL'";

pub struct Proof {
    /// The listeners that were there before the service.
    earlier: BTreeSet<u64>,
    sharing: Option<Arc<Sharing>>,
}

impl Proof {
    /// Call this in the wrapper, before it starts the service.
    pub fn new(sharing: Option<Arc<Sharing>>) -> Self {
        let earlier = Network::Ours.listeners().unwrap_or_default();
        Self { earlier: earlier.iter().map(|socket| socket.inode).collect(), sharing }
    }
}

impl Gate for Proof {
    fn prepare(&self, socket: &Socket, address: SocketAddr) -> io::Result<()> {
        self.confirm(address)?;
        self.sharing.as_ref().map_or(Ok(()), |_| mark_as_check(socket, address))
    }

    fn confirm(&self, address: SocketAddr) -> io::Result<()> {
        let mut listeners = listeners_for(address);
        if listeners.is_empty() {
            return Ok(());
        }
        let passed_over = self
            .sharing
            .as_ref()
            .map(|sharing| sharing.passed_over(&listeners))
            .unwrap_or_default();
        listeners.retain(|inode| !passed_over.contains(inode));
        let is_ours = || {
            let (held, search) = held_by(&family(&Process::find(Pid::this())), listeners.clone());
            let is_unknown = search.is_err() || !crate::inspect::procfs::is_ours();
            held == listeners || is_unknown
        };
        match !listeners.is_empty() && listeners.is_disjoint(&self.earlier) && is_ours() {
            true => Ok(()),
            false if self.sharing.is_some() => {
                Err(io::Error::other("it does not listen there yet"))
            }
            false => Err(io::Error::other(format!("another process listens there. {REMEDY}"))),
        }
    }
}

/// Refuses a check that could never pass, since its port is held by none of `old`, the processes
/// that are about to go. Under `overlap` the check must also be one of this machine.
pub fn check_can_pass(check: &Hook, old: &[Pid], overlap: bool) -> Result<()> {
    let Some((host, port)) = check.address() else {
        return Ok(());
    };
    let addresses = resolve(host, port);
    let refuse = |cause: &str| Err(Error::failed(format!("--ready {}: {cause}", check.label())));
    if overlap && !addresses.iter().any(|address| is_local(*address)) {
        return refuse("--overlap needs an address of this machine, which the service listens on");
    }
    let is_taken = |address: &SocketAddr| {
        let listeners = listeners_for(*address);
        let (held, search) = held_by(old, listeners.clone());
        search.is_ok() && held != listeners && listeners_for(*address) == listeners
    };
    match addresses.first().is_some_and(is_taken) {
        true => refuse(&format!("another process listens there, outside the service. {REMEDY}")),
        false => Ok(()),
    }
}

/// The inodes of the listeners that may get a connection to `address`.
fn listeners_for(address: SocketAddr) -> BTreeSet<u64> {
    let mut listeners = Network::Ours.listeners().unwrap_or_default();
    listeners.retain(|socket| socket.local.port() == address.port() && is_local(address));
    let ip = match address.ip().to_canonical() {
        ip if !ip.is_unspecified() => ip,
        ip if ip.is_ipv4() => std::net::Ipv4Addr::LOCALHOST.into(),
        _ => std::net::Ipv6Addr::LOCALHOST.into(),
    };
    // The kernel prefers the exact address, then its own family's wildcard, then IPv6's.
    let rank = |bound: &SocketAddr| match bound.ip().to_canonical() {
        bound if bound == ip => Some(0),
        bound if bound.is_unspecified() && bound.is_ipv4() == ip.is_ipv4() => Some(1),
        bound => (bound.is_unspecified() && bound.is_ipv6()).then_some(2),
    };
    let best = listeners.iter().filter_map(|socket| rank(&socket.local)).min();
    listeners
        .iter()
        .filter(|socket| best.is_some() && rank(&socket.local) == best)
        .map(|socket| socket.inode)
        .collect()
}

/// Only an address of this machine can be bound.
fn is_local(mut address: SocketAddr) -> bool {
    address.set_port(0);
    UdpSocket::bind(address).is_ok()
}
