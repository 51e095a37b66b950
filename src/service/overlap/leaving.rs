//! The drain of a generation that has been replaced. It shares its ports, so a count by port would
//! wait for its successor's clients.
//!
//! No new connection has come to it since the switch. So its own are among those of the first
//! reading: the ones that it holds, and the ones that nobody does, being queued or closing.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use crate::core::{Drain, Reading};
use crate::duration::millis;
use crate::error::describe;
use crate::inspect::idle::{Class, classify, first_busy};
use crate::inspect::ports::{Ports, held_by, socket_descriptors};
use crate::inspect::process::Process;
use crate::inspect::procfs;
use crate::inspect::socket::Socket;
use crate::inspect::traffic::label;
use crate::inspect::tree::family;
use crate::signal::Signal;
use crate::sys::kill::PidFd;
use crate::sys::socket::copy_from;

/// Without `--drain` or `--drain-idle`. It outlasts the pauses of most streamed answers.
const IDLE: Duration = Duration::from_secs(2);
/// After this much silence an answer to a busy client is taken to be whole.
const GAP_MS: u64 = 100;
/// Of the 200 ms for which the kernel holds an answer back.
const SURELY_HELD: Duration = Duration::from_millis(130);

type Ends = (SocketAddr, SocketAddr);

#[derive(Default)]
pub struct Leaving {
    ports: Ports,
    /// After so many milliseconds of silence a connection is idle. `None` waits for each to close.
    idle_ms: Option<u64>,
    /// What is left of the first reading, and those of them that the successor was seen to hold.
    first_seen: Option<BTreeSet<Ends>>,
    successors: BTreeSet<Ends>,
    /// The inodes that it is known to hold.
    own: BTreeSet<u64>,
    /// Those of clients that keep asking, and those of them that the stop signal will end in order.
    asking: BTreeSet<u64>,
    left_to_server: BTreeSet<u64>,
    /// When each unsent answer was first seen, by inode and the count of bytes received.
    answered: BTreeMap<(u64, u64), Instant>,
}

impl Leaving {
    pub fn new(plan: &Drain) -> Self {
        let idle = plan.idle.or((!plan.connections).then_some(IDLE));
        Self { idle_ms: idle.map(|idle| millis(idle).max(GAP_MS)), ..Self::default() }
    }

    /// If it `holds_answers`, a client that keeps asking is made to wait between two requests.
    pub fn read(&mut self, pids: &[Pid], holds_answers: bool) -> Reading {
        let holder = match self.busy(pids, holds_answers) {
            Ok(busy) => busy.as_ref().map(label),
            Err(error) => Some(format!("connections that are unknown ({})", describe(&error))),
        };
        Reading { is_busy: holder.is_some(), holder, warnings: Vec::new() }
    }

    /// One connection that the stop signal could cost an answer.
    fn busy(&mut self, pids: &[Pid], holds_answers: bool) -> io::Result<Option<Socket>> {
        let connections = self.connections(pids)?;
        let Some(idle_ms) = self.idle_ms else {
            return Ok(connections.into_iter().next());
        };
        // A JVM takes longer to close than an answer can be held, and Tomcat ends a busy connection
        // by itself, after 100 requests.
        let is_jvm = |pid: &Pid| procfs::name(*pid).is_some_and(|name| name == "java");
        let holds_answers = holds_answers && !pids.iter().any(is_jvm);
        let keeps_asking = |socket: &Socket| {
            let activity =
                socket.activity.filter(|activity| holds_answers && activity.data_segments_out > 0);
            activity.is_some_and(|activity| u64::from(activity.last_data_received) < idle_ms)
        };
        self.cork(
            pids,
            connections.iter().filter(|socket| keeps_asking(socket)).map(|socket| socket.inode),
        );
        let held_back = self.held_back(&connections);
        let can_end = |socket: &Socket| {
            held_back.contains(&socket.inode)
                || (self.left_to_server.contains(&socket.inode) && socket.unread == 0)
        };
        Ok(first_busy(connections, self.ports.network, |socket| {
            match classify(socket, if keeps_asking(socket) { GAP_MS } else { idle_ms }) {
                Class::Busy if keeps_asking(socket) && can_end(socket) => Class::Idle,
                class => class,
            }
        }))
    }

    fn connections(&mut self, pids: &[Pid]) -> io::Result<Vec<Socket>> {
        self.ports.find(pids)?;
        let mut connections = self.ports.connections(self.idle_ms.is_some())?;
        let ends = |socket: &Socket| (socket.local, socket.remote);
        if let Some(seen) = &self.first_seen {
            connections.retain(|socket| seen.contains(&ends(socket)));
        }
        self.first_seen = Some(connections.iter().map(ends).collect());
        let is_unknown = |socket: &&Socket| socket.inode != 0 && !self.own.contains(&socket.inode);
        let unknown: Vec<_> = connections.iter().filter(is_unknown).collect();
        // A server that forks for each connection may have done so since the last survey.
        let has_news = unknown.iter().any(|socket| !self.successors.contains(&ends(socket)));
        let heads = pids.iter().filter_map(|pid| Some(Process::find(*pid)?.unpinned()));
        let now = if has_news { family(&heads.collect::<Vec<_>>()) } else { pids.into() };
        let (held, search) = held_by(&now, unknown.iter().map(|socket| socket.inode).collect());
        self.own.extend(held);
        connections.retain(|socket| match socket.inode {
            0 => !self.successors.contains(&ends(socket)),
            inode if self.own.contains(&inode) || search.is_err() => {
                self.successors.remove(&ends(socket));
                true
            }
            _ => {
                self.successors.insert(ends(socket));
                false
            }
        });
        Ok(connections)
    }

    /// TCP_CORK keeps the end of each answer in the kernel for 200 ms, or until the service closes
    /// the connection. Then the client gets both at once, and sends no request that would be lost.
    fn cork(&mut self, pids: &[Pid], inodes: impl Iterator<Item = u64>) {
        let mut wanted: BTreeSet<_> = inodes.filter(|inode| self.asking.insert(*inode)).collect();
        for pid in pids {
            let Some(process) = (!wanted.is_empty()).then(|| PidFd::open(*pid).ok()).flatten()
            else {
                continue;
            };
            let is_graceful = has_own_handler(*pid);
            for (descriptor, inode) in socket_descriptors(*pid).unwrap_or_default() {
                if wanted.remove(&inode) && !(is_graceful && self.left_to_server.insert(inode)) {
                    let _ = copy_from(&process, descriptor).map(|socket| socket.set_tcp_cork(true));
                }
            }
        }
    }

    /// The connections whose answer is held back, and will be for long enough to send a signal.
    fn held_back(&mut self, connections: &[Socket]) -> BTreeSet<u64> {
        let request = |socket: &Socket| {
            let activity = socket
                .activity
                .filter(|activity| activity.last_data_sent >= activity.last_data_received)?;
            let is_answered = socket.queued > 0 && socket.unread == 0;
            is_answered.then_some((socket.inode, activity.bytes_received))
        };
        let earlier = std::mem::take(&mut self.answered);
        let since =
            |request| (request, earlier.get(&request).copied().unwrap_or_else(Instant::now));
        self.answered = connections.iter().filter_map(request).map(since).collect();
        let fresh = self.answered.iter().filter(|(_, since)| since.elapsed() < SURELY_HELD);
        fresh.map(|((inode, _), _)| *inode).collect()
    }
}

/// A server that handles TERM ends a connection best with a request in flight, by answering
/// `Connection: close`. Go and node catch it either way, and are known by catching SEGV.
fn has_own_handler(pid: Pid) -> bool {
    let caught = procfs::status(pid).ok().and_then(|status| status.caught);
    caught.is_some_and(|caught| caught.contains(Signal::TERM) && !caught.contains(Signal::SEGV))
}
