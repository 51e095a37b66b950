//! Watching for the moment when the service has no work left.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::idle::{Class, classify};
use super::ports::Ports;
use super::procfs;
use super::sock_diag::Link;
use super::sockets::Socket;
use super::threads::{self, Glob, Thread};
use crate::error::describe;
use crate::{duration, text, worker};

/// How long the service must show no work. It also covers the 40 ms that the kernel takes to
/// clear the pingpong bit.
const QUIET: Duration = Duration::from_millis(100);
/// With `QUIET`, this keeps the stop signal within 150 ms of the last connection.
const INTERVAL: Duration = Duration::from_millis(25);
const LOOKS_IN_A_ROW: usize = 40;

/// What to wait for.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub connections: bool,
    pub ports: Vec<u16>,
    /// Let go of a keep-alive connection after this much silence.
    pub idle: Option<Duration>,
    pub threads: Vec<Glob>,
}

pub struct Drain {
    settings: Settings,
    ports: Ports,
    /// One connection or thread that was busy last time. While it still is, nothing else is read.
    witness: Option<Witness>,
    quiet_since: Option<Instant>,
    said: BTreeSet<String>,
    unsaid: Vec<String>,
}

enum Witness {
    Connection(Socket),
    Thread { pid: Pid, thread: Thread },
}

pub struct Reading {
    /// When to look again, or `None` if the drain is over.
    pub again: Option<Instant>,
    /// One thing that is still busy.
    pub holder: Option<String>,
    pub warnings: Vec<String>,
}

impl Drain {
    pub fn new(settings: Settings, ports: Ports) -> Self {
        let (said, unsaid) = Default::default();
        Self { settings, ports, witness: None, quiet_since: None, said, unsaid }
    }

    pub fn read(&mut self, pids: &[Pid]) -> Reading {
        let still_busy = self.watch_witness();
        let now = Instant::now();
        let again = if still_busy || self.is_busy(pids) {
            self.quiet_since = None;
            Some(now + INTERVAL)
        } else {
            let end = *self.quiet_since.get_or_insert(now) + QUIET;
            (now < end).then(|| end.min(now + INTERVAL))
        };
        let holder = self.witness.as_ref().map(|witness| match witness {
            Witness::Connection(it) => {
                format!("the connection from {} on :{}", it.remote, it.local.port())
            }
            Witness::Thread { thread, .. } => format!("the thread {}", text::escape(&thread.name)),
        });
        Reading { again, holder, warnings: std::mem::take(&mut self.unsaid) }
    }

    /// Whether the witness is still busy. A worker stays with it for a while, since going back and
    /// forth to the loop costs more than looking.
    fn watch_witness(&self) -> bool {
        let Some(witness) = &self.witness else {
            return false;
        };
        let mut link = self.ports.network.link();
        let looks = if worker::is_loop_thread() { 1 } else { LOOKS_IN_A_ROW };
        (0..looks).all(|look| {
            std::thread::sleep(if look == 0 { Duration::ZERO } else { INTERVAL });
            self.is_still_busy(witness, link.as_mut())
        })
    }

    /// What cannot be observed is busy.
    fn is_busy(&mut self, pids: &[Pid]) -> bool {
        let found = self.busy_connection(pids).and_then(|found| match found {
            None => self.busy_thread(pids),
            found => Ok(found),
        });
        self.witness = None;
        match found {
            Ok(witness) => self.witness = witness,
            Err(cause) => {
                self.say(format!("{cause}; waiting for as long as the grace allows"));
                return true;
            }
        }
        self.witness.is_some()
    }

    fn is_still_busy(&self, witness: &Witness, link: Option<&mut Link>) -> bool {
        match witness {
            Witness::Thread { pid, thread } => {
                matches!(threads::is_at_rest(*pid, thread.id), Ok(false))
            }
            Witness::Connection(then) => {
                link.and_then(|link| link.reread(then)).is_some_and(|now| {
                    let answers = |it: &Socket| it.activity.map(|it| it.data_segments_out);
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
        }
    }

    fn busy_connection(&mut self, pids: &[Pid]) -> Result<Option<Witness>, String> {
        if !self.settings.connections {
            return Ok(None);
        }
        self.ports.find(pids).map_err(|error| {
            let cause = describe(&error);
            format!("the service's ports are unknown ({cause}), so name them with --drain-port")
        })?;
        if self.ports.numbers().is_empty() {
            self.say(
                "the service listens on no TCP port, so there are no connections to drain".into(),
            );
        }
        let unknown =
            |error: io::Error| format!("the connections are unknown ({})", describe(&error));
        let sockets = self.ports.connections(self.settings.idle.is_some()).map_err(unknown)?;
        if self.settings.idle.is_some() && sockets.iter().any(|it| it.pingpong.is_some()) {
            self.say(
                "--drain-idle needs sock_diag, which is missing; waiting as --drain does".into(),
            );
        }
        let mut ties = Vec::new();
        for socket in sockets {
            match self.classify(&socket) {
                Class::Busy => return Ok(Some(Witness::Connection(socket))),
                Class::IdleIfPingpong => ties.push(socket),
                Class::Idle => {}
            }
        }
        if ties.is_empty() {
            return Ok(None);
        }
        let prompt = self.ports.network.table().unwrap_or_default().into_iter();
        let prompt = prompt.filter(|it| it.pingpong == Some(true));
        let prompt: BTreeSet<_> = prompt.map(|it| it.inode).collect();
        let owing = ties.into_iter().find(|it| !prompt.contains(&it.inode));
        Ok(owing.map(|it| Witness::Connection(Socket { pingpong: Some(false), ..it })))
    }

    fn classify(&self, socket: &Socket) -> Class {
        let silence = self.settings.idle.map(|idle| duration::millis(idle.max(QUIET)));
        silence.map_or(Class::Busy, |silence| classify(socket, silence))
    }

    fn busy_thread(&mut self, pids: &[Pid]) -> Result<Option<Witness>, String> {
        let globs = &self.settings.threads;
        if globs.is_empty() {
            return Ok(None);
        }
        let unknown = |error: io::Error| {
            format!("what the threads are doing is unknown ({})", describe(&error))
        };
        procfs::check().map_err(unknown)?;
        let mut matched = false;
        for &pid in pids {
            let list = match threads::list(pid) {
                Err(error) if procfs::is_gone(&error) && crate::sys::kill::probe(pid).is_err() => {
                    continue;
                }
                list => list.map_err(unknown)?,
            };
            for thread in list.filter(|it| globs.iter().any(|glob| glob.matches(&it.name))) {
                matched = true;
                match threads::is_at_rest(pid, thread.id) {
                    Ok(true) => {}
                    Ok(false) => return Ok(Some(Witness::Thread { pid, thread })),
                    Err(error) => return Err(unknown(error)),
                }
            }
        }
        let patterns = text::brief(globs.iter().map(|it| text::quote(it.as_str())), 3);
        let warning = format!("no thread matches --wait-threads {patterns}");
        match matched || matches!(self.witness, Some(Witness::Thread { .. })) {
            true => drop(self.said.insert(warning)),
            false => self.say(warning),
        }
        Ok(None)
    }

    fn say(&mut self, warning: String) {
        if self.said.insert(warning.clone()) {
            self.unsaid.push(warning);
        }
    }
}
