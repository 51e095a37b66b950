//! Putting the end of a shutdown into words.

use std::time::Duration;

use nix::errno::Errno;
use nix::unistd::Pid;

use crate::inspect::process::Process;
use crate::inspect::sample::{Named, Sample};
use crate::report::{Ending, Killer, Verdict};
use crate::service::{Members, Service};
use crate::shutdown::{KillReason, Outcome, Shutdown};
use crate::signal::Signal;
use crate::sys::{fd, kill};
use crate::text;

/// Who was there when SIGKILL went out.
#[derive(Default)]
pub struct Evidence {
    killed: Vec<Named>,
    unsignalled: Vec<Named>,
    /// A `--dump-signal` that was sent, and may have ended the service.
    pub dump: Option<Signal>,
}

impl Evidence {
    pub fn gather(service: &dyn Service, machine: &Shutdown) -> Self {
        let unsignalled = service.doomed(true).into_iter().filter(|it| !machine.has_signalled(it));
        Self {
            killed: names(service),
            unsignalled: unsignalled.map(Named::from).collect(),
            dump: None,
        }
    }

    pub fn verdict(
        self,
        outcome: Outcome,
        elapsed: Duration,
        service: &mut dyn Service,
        sample: Option<&Sample>,
    ) -> Verdict {
        // A grace too short for a sample leaves only the names of the processes.
        let remaining = |processes: Vec<Named>| {
            let processes = if processes.is_empty() { service.heads() } else { processes };
            Some(sample.cloned().unwrap_or(Sample { processes, ..Sample::default() }))
        };
        let failed = |reason: &str| Verdict {
            reason: Some(reason.into()),
            ..Verdict::new(Ending::Failed, Some(elapsed))
        };
        match outcome {
            Outcome::Graceful => match self.dump {
                None => Verdict::new(Ending::Graceful, Some(elapsed)),
                Some(signal) => Verdict {
                    reason: Some(format!(
                        "it ran out of time, and ended on the dump signal {signal}"
                    )),
                    remaining: sample.cloned(),
                    ..Verdict::new(Ending::Killed, Some(elapsed))
                },
            },
            Outcome::Killed(reason) => Verdict {
                killer: Some(Killer::Lameduck),
                reason: match reason {
                    KillReason::Deadline => None,
                    KillReason::CtrlC => Some("Ctrl+C was pressed again".into()),
                    KillReason::Ordered => Some("`lameduck stop` gave a shorter grace".into()),
                },
                remaining: remaining(self.killed),
                unsignalled: self.unsignalled,
                ..Verdict::new(Ending::Killed, Some(elapsed))
            },
            Outcome::Unkillable => {
                let survivors = names(service);
                let members = service.members();
                let list = text::brief(survivors.iter().map(|it| why_unkillable(it, members)), 3);
                let list = if survivors.is_empty() {
                    "a process that cannot be seen".into()
                } else {
                    list
                };
                Verdict {
                    unkillable: survivors,
                    ..failed(&format!("SIGKILL could not kill {list}"))
                }
            }
            Outcome::Overdue => Verdict {
                remaining: remaining(names(service)),
                ..failed("the deadline has passed, and --no-kill leaves the service running")
            },
            Outcome::Refused => {
                failed("a pre-stop hook did not pass, so the service was left untouched")
            }
        }
    }
}

fn names(service: &dyn Service) -> Vec<Named> {
    service.doomed(false).into_iter().map(Named::from).collect()
}

fn why_unkillable(process: &Named, members: &Members) -> String {
    let pid = Pid::from_raw(process.pid);
    // A process that is not held is signalled only once its start time has been read.
    let is_held = members.get(pid).is_none_or(Process::is_held);
    let why = match kill::probe(pid).and_then(|()| fd::check_free(usize::from(!is_held))) {
        Ok(()) | Err(Errno::ESRCH) => "frozen or in uninterruptible sleep",
        Err(Errno::EPERM) => "no permission",
        Err(errno) => errno.desc(),
    };
    format!("{}: {why}", process.label())
}
