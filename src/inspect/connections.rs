//! Which processes of the service listen, and which are connected to each other.

use std::collections::BTreeMap;

use nix::unistd::Pid;

use super::network::Network;
use super::ports::sockets_of;
use super::socket::OPEN;
use crate::core::Member;

/// Fills in `listens` and `clients`.
pub fn describe(members: &mut [&mut Member]) {
    let Some(network) = members.last().map(|member| Network::of(member.pid)) else { return };
    let mut owners = BTreeMap::<u64, Vec<Pid>>::new();
    for member in members.iter().filter(|member| member.is_worker()) {
        let _ = sockets_of(member.pid, |inode| {
            owners.entry(inode).or_default().push(member.pid);
            true
        });
    }
    let owners_of = |inode| owners.get(&inode).into_iter().flatten().copied();
    let listeners =
        if owners.is_empty() { Vec::new() } else { network.listeners().unwrap_or_default() };
    let ports: Vec<_> = listeners
        .iter()
        .flat_map(|socket| owners_of(socket.inode).map(|pid| (pid, socket.local.port())))
        .collect();
    let open = if ports.is_empty() {
        Vec::new()
    } else {
        network.sockets(OPEN, None, false).unwrap_or_default()
    };
    let is_local = |socket: &&super::socket::Socket| {
        let peer = socket.remote.ip().to_canonical();
        peer.is_loopback() || peer == socket.local.ip().to_canonical()
    };
    for member in members {
        let is_its = |port| ports.contains(&(member.pid, port));
        member.listens = ports.iter().any(|(pid, _)| *pid == member.pid);
        let incoming = open.iter().filter(|socket| is_its(socket.remote.port())).filter(is_local);
        member.clients = incoming.flat_map(|socket| owners_of(socket.inode)).collect();
        member.clients.dedup();
    }
}
