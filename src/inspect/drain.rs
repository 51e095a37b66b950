//! One reading of a drain: whether the service has any work left.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use nix::unistd::Pid;

use super::idle::{Class, classify};
use super::ports::Ports;
use super::procfs;
use super::sock_diag::Link;
use super::sockets::Socket;
use super::threads::{self, Glob, Thread};
use crate::core::{self, Reading};
use crate::error::describe;
use crate::{duration, text, worker};

/// The least silence of an idle connection. It covers the 40 ms that the kernel takes to clear the
/// pingpong bit.
const QUIET: Duration = Duration::from_millis(100);
const INTERVAL: Duration = Duration::from_millis(25);
const LOOKS_IN_A_ROW: usize = 40;

pub struct Drain {
    settings: core::Drain,
    globs: Vec<Glob>,
    ports: Ports,
    /// One connection or thread that was busy last time. While it still is, nothing else is read.
    witness: Option<Witness>,
    said: BTreeSet<String>,
    unsaid: Vec<String>,
}

enum Witness {
    Connection(Socket),
    Thread { pid: Pid, thread: Thread },
}

impl Drain {
    pub fn new(settings: core::Drain, ports: Ports) -> Self {
        let globs = settings.threads.iter().filter_map(|pattern| Glob::new(pattern).ok()).collect();
        let (said, unsaid) = Default::default();
        Self { settings, globs, ports, witness: None, said, unsaid }
    }

    /// One reading, and the warnings that have not been given yet.
    pub fn read(&mut self, pids: &[Pid]) -> (Reading, Vec<String>) {
        let is_busy = self.watch_witness() || self.is_busy(pids);
        let holder = self.witness.as_ref().map(|witness| match witness {
            Witness::Connection(it) => {
                format!("the connection from {} on :{}", it.remote, it.local.port())
            }
            Witness::Thread { thread, .. } => format!("the thread {}", text::escape(&thread.name)),
        });
        (Reading { is_busy, holder }, std::mem::take(&mut self.unsaid))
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
        let globs = &self.globs;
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
