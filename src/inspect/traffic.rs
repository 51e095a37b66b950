//! Whether the service has a connection that may still cost somebody an answer.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{io, mem, thread};

use nix::unistd::Pid;

use super::idle::{Class, classify, first_busy};
use super::ports::{Ports, held_by};
use super::sock_diag::{Closings, SockDiag};
use super::socket::Socket;
use super::unix_sockets::UnixSockets;
use crate::error::describe;

/// The kernel keeps no trace of a closed unix connection, so a reading looks many times.
const UNIX_LOOKS: usize = 20;
const UNIX_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Traffic {
    ports: Ports,
    /// Let go of a keep-alive connection after so many milliseconds of silence.
    silence_ms: Option<u64>,
    /// Found at the first reading.
    unix: Option<UnixSockets>,
    /// One connection that was busy last time. While it still is, nothing else is read.
    witness: Option<Socket>,
    link: Option<SockDiag>,
    /// Their inodes. Once the client has closed too, the kernel lists one no more, though the service
    /// may have much left to read.
    half_closed: BTreeSet<u64>,
    /// What tells of a connection that came and went between two readings.
    trace: Option<Trace>,
    was_quiet: bool,
}

enum Trace {
    Closings(Closings),
    /// Without sock_diag there is only the count for the whole network namespace.
    Arrivals(Option<u64>),
}

impl Traffic {
    pub fn new(ports: Ports, silence_ms: Option<u64>) -> Self {
        Self { ports, silence_ms, ..Self::default() }
    }

    /// Names one thing that is busy. An error says what cannot be observed.
    pub fn busy(
        &mut self,
        pids: &[Pid],
        warnings: &mut Vec<String>,
    ) -> Result<Option<String>, String> {
        let was_quiet = mem::take(&mut self.was_quiet);
        self.witness = self.witness.take().filter(|witness| self.is_still_busy(witness));
        if let Some(witness) = &self.witness {
            return Ok(Some(label(witness)));
        }
        self.find(pids, warnings).map_err(|error| {
            let cause = describe(&error);
            format!("the service's ports are unknown ({cause}), so name them with --drain-port")
        })?;
        let unknown = |error| format!("the connections are unknown ({})", describe(&error));
        self.witness = self.busy_socket(warnings).map_err(unknown)?;
        let holder = match self.witness.as_ref().map(label).or_else(|| self.still_read(pids)) {
            None => self.busy_unix_socket().map_err(unknown)?,
            holder => holder,
        };
        // After a busy reading the quiet period begins only now, so the past does not matter.
        let passed = self.passed().filter(|_| was_quiet);
        self.was_quiet = holder.is_none();
        Ok(holder.or(passed))
    }

    /// Something else is busy, so a connection that closes before the next reading is no news.
    pub fn forget_the_past(&mut self) {
        self.was_quiet = false;
    }

    fn find(&mut self, pids: &[Pid], warnings: &mut Vec<String>) -> io::Result<()> {
        self.ports.find(pids)?;
        let has_ports = !self.ports.numbers().is_empty();
        if self.unix.is_none() && !self.ports.are_given() {
            self.unix = Some(match UnixSockets::find(self.ports.network, pids) {
                Err(_) if has_ports => UnixSockets::default(),
                found => found?,
            });
        }
        if !has_ports && self.unix.as_ref().is_none_or(UnixSockets::is_empty) {
            let nothing = "the service listens on no TCP port or unix socket";
            warnings.push(format!("{nothing}, so there are no connections to drain"));
        }
        Ok(())
    }

    fn is_still_busy(&mut self, then: &Socket) -> bool {
        self.link = self.link.take().or_else(|| self.ports.network.link());
        let now = self.link.as_mut().and_then(|link| link.reread(then));
        // One that has been half closed since must be noted by a full reading.
        now.filter(|now| now.is_half_closed() == then.is_half_closed()).is_some_and(|now| {
            let answers =
                |socket: &Socket| socket.activity.map(|activity| activity.data_segments_out);
            match self.classify(&now) {
                Class::Busy => true,
                Class::Idle => false,
                // Only an answer can set the bit that was found clear.
                Class::IdleIfPingpong => {
                    then.pingpong == Some(false) && answers(then) == answers(&now)
                }
            }
        })
    }

    fn busy_socket(&mut self, warnings: &mut Vec<String>) -> io::Result<Option<Socket>> {
        let sockets = self.ports.connections(self.silence_ms.is_some())?;
        if self.silence_ms.is_some() && sockets.iter().any(|socket| socket.pingpong.is_some()) {
            let warning = "--drain-idle needs sock_diag, which is missing; waiting as --drain does";
            warnings.push(warning.into());
        }
        let half_closed = sockets.iter().filter(|socket| socket.is_half_closed());
        self.half_closed.extend(half_closed.map(|socket| socket.inode));
        Ok(first_busy(sockets, self.ports.network, |socket| self.classify(socket)))
    }

    fn classify(&self, socket: &Socket) -> Class {
        self.silence_ms.map_or(Class::Busy, |silence| classify(socket, silence))
    }

    /// A connection that was half closed, and that the service has not let go of.
    fn still_read(&mut self, pids: &[Pid]) -> Option<String> {
        (self.half_closed, _) = held_by(pids, mem::take(&mut self.half_closed));
        self.half_closed.first().map(|_| "a half-closed connection".into())
    }

    fn busy_unix_socket(&self) -> io::Result<Option<String>> {
        let Some(unix) = self.unix.as_ref().filter(|unix| !unix.is_empty()) else {
            return Ok(None);
        };
        for _ in 0..UNIX_LOOKS {
            if let Some(name) = unix.busy(self.ports.network)? {
                return Ok(Some(format!("a connection on {}", crate::text::show(name))));
            }
            thread::sleep(UNIX_INTERVAL);
        }
        Ok(None)
    }

    /// A connection that has come and gone since the last call.
    fn passed(&mut self) -> Option<String> {
        let network = self.ports.network;
        let trace = self.trace.get_or_insert_with(|| {
            let closings = network.link().and_then(|_| Closings::subscribe().ok());
            closings.map_or(Trace::Arrivals(None), Trace::Closings)
        });
        match trace {
            Trace::Closings(closings) => {
                // The end of an idle keep-alive connection is no work.
                let was_idle = |socket: &Socket| {
                    let silent = socket
                        .activity
                        .map(|activity| activity.last_data_received.min(activity.last_data_sent));
                    silent.zip(self.silence_ms).is_some_and(|(ms, limit)| u64::from(ms) >= limit)
                };
                let closed = closings.take();
                closed
                    .iter()
                    .find(|socket| self.ports.serves(socket) && !was_idle(socket))
                    .map(label)
            }
            Trace::Arrivals(count) => {
                let has_risen = mem::replace(count, network.arrivals()) != *count;
                (has_risen && !self.ports.numbers().is_empty()).then(|| "new connections".into())
            }
        }
    }
}

pub fn label(socket: &Socket) -> String {
    format!("the connection from {} on :{}", socket.remote, socket.local.port())
}
