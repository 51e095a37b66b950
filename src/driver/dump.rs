//! Asking for stack traces just before the deadline.

use nix::unistd::Pid;

use super::lane::Lane;
use crate::inspect::procfs;
use crate::inspect::threads::dumps_on_quit;
use crate::report;
use crate::service::Service;
use crate::shutdown::{Member, Shutdown};
use crate::signal::Signal;

/// `--dump-signal`.
#[derive(Clone, Copy, Debug, Default)]
pub enum Dump {
    #[default]
    ForJvms,
    Never,
    With(Signal),
}

#[derive(Default)]
pub struct Dumper {
    jvms: Lane<Vec<Pid>>,
    /// A signal of the user's choice that was sent. Unlike a JVM's QUIT, it may end the service.
    pub sent: Option<Signal>,
}

impl Dumper {
    pub fn start(&mut self, dump: Dump, service: &mut dyn Service, machine: &Shutdown) {
        let members: Vec<Member> = service.doomed(false).into_iter().cloned().collect();
        match dump {
            Dump::Never => {}
            Dump::ForJvms => {
                self.jvms.start(move || pids(&members, |it| procfs::is_ours() && dumps_on_quit(it)))
            }
            Dump::With(signal) => {
                // A start script that does not catch it would only die of it.
                let mut chosen = pids(&members, |it| it.catches.contains(signal));
                if chosen.is_empty() {
                    chosen = pids(&members, |it| machine.has_signalled(it));
                }
                self.sent = (!chosen.is_empty()).then_some(signal);
                send(service, &chosen, signal);
            }
        }
    }

    /// Sends QUIT to the JVMs, once they have been found.
    pub fn advance(&mut self, service: &mut dyn Service) {
        if let Some(jvms) = self.jvms.collect() {
            send(service, &jvms, Signal::QUIT);
        }
    }
}

fn pids(members: &[Member], rule: impl Fn(&Member) -> bool) -> Vec<Pid> {
    members.iter().filter(|it| rule(it)).map(|it| it.pid).collect()
}

fn send(service: &mut dyn Service, pids: &[Pid], signal: Signal) {
    if !pids.is_empty() {
        report::note(&format!("time is nearly up, sending {signal} for a stack dump"));
    }
    pids.iter().for_each(|pid| service.members().signal(*pid, signal, None));
}
