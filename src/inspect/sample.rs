//! Taking a sample of the service: its threads by name, and its connections.

use std::collections::BTreeMap;

use nix::unistd::Pid;

use super::census::Census;
use super::ports::Ports;
use crate::core::{Member, Named, Port, Sample};

pub fn take(members: &[Member], census: Census, ports: &mut Ports) -> Sample {
    let pids: Vec<_> = members.iter().map(|member| member.pid).collect();
    Sample {
        processes: members.iter().map(Named::from).collect(),
        threads: Some(census.groups()).filter(|groups| !groups.is_empty()),
        ports: connections(&pids, ports),
        held_up_by: census.holders,
        thread_list: census.list,
    }
}

fn connections(pids: &[Pid], ports: &mut Ports) -> Option<Vec<Port>> {
    let search = ports.find(pids);
    let mut counts: BTreeMap<_, _> = ports.numbers().into_iter().map(|port| (port, 0)).collect();
    if search.is_err() && counts.is_empty() {
        return None;
    }
    for socket in ports.connections(false).ok()? {
        *counts.entry(socket.local.port()).or_default() += 1;
    }
    Some(counts.into_iter().map(|(port, connections)| Port { port, connections }).collect())
}
