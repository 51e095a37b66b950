//! `lameduck start`: detaches a wrapper, and waits until its service is up.

use std::time::{Duration, SystemTime};

use nix::unistd::Pid;

use super::run;
use crate::cli::Start;
use crate::core::{Ending, Named};
use crate::duration;
use crate::error::{Error, Result};
use crate::hook::net::connect;
use crate::inspect::ports::listeners_on;
use crate::inspect::procfs;
use crate::pidfile::{self, Claim, Claimed, Identity, Outcome};
use crate::report::{self, Event};
use crate::runtime::Milestone;
use crate::service::detach::{self, Answer, Caller, Detached, Side};
use crate::service::log::Log;

/// With no `--ready`, a service that dies this soon has failed to start.
const SETTLE: Duration = Duration::from_millis(100);

/// A wrapper that waits for the word to start its service.
pub struct Prepared {
    wrapper: Detached,
    log: Log,
    has_check: bool,
}

pub fn main(settings: Start) -> Result<u8> {
    prepare(settings)?.go()
}

/// Checks what can be checked, and forks the wrapper. No thread may have been started yet.
pub fn prepare(settings: Start) -> Result<Prepared> {
    settings.wrapper.launch.executable().check()?;
    pidfile::check_writable(&settings.pid_file)?;
    let (log, output) = Log::open(&settings.log)?;
    match detach::fork(output)? {
        Side::Caller(wrapper) => {
            Ok(Prepared { wrapper, log, has_check: settings.wrapper.startup.ready.is_some() })
        }
        Side::Wrapper(caller) => {
            let mut caller = Some(caller);
            let answer = wrap(settings, &mut caller).unwrap_or_else(Answer::Failed);
            report::flush();
            caller.into_iter().for_each(|caller| caller.answer(&answer));
            std::process::exit(0)
        }
    }
}

impl Prepared {
    pub fn go(mut self) -> Result<u8> {
        self.log.mark();
        let wrapper = self.wrapper.pid.as_raw();
        match self.wrapper.go() {
            Answer::AlreadyRunning(pid) => report::note(&format!("already running, as pid {pid}")),
            Answer::Started { pid, name, failures } => {
                report::emit(&Event::Started {
                    wrapper,
                    main: &Named { pid, name },
                    ready: self.has_check,
                });
                if !failures.is_empty() {
                    let message =
                        format!("the service is running, but its {}", failures.join("; "));
                    return Err(self.log.explain(Error::failed(message)));
                }
            }
            Answer::Failed(error) => return Err(self.log.explain(error)),
        }
        Ok(0)
    }
}

/// The wrapper's whole life. It answers the `caller` once the service is up, and otherwise
/// returns what the caller must be told.
fn wrap(mut settings: Start, caller: &mut Option<Caller>) -> Result<Answer> {
    let startup = &mut settings.wrapper.startup;
    let claim = match Claim::take(&settings.pid_file, startup.ready_timeout)? {
        Claimed::Ours(claim) => claim,
        Claimed::Running(pid) => return Ok(Answer::AlreadyRunning(pid.as_raw())),
    };
    startup.settle = SETTLE;
    if let Some((host, port)) = startup.ready.as_ref().and_then(|check| check.address()) {
        let listeners = listeners_on(port).unwrap_or_default();
        if !listeners.is_empty() && connect(host, port, SETTLE).is_ok() {
            startup.earlier_listeners = listeners;
        }
    }
    let settings = settings.wrapper;
    let mut recorder = claim.recorder(settings.shutdown.plan.grace.length(), Vec::new());
    let child = claim.spawn(|| run::spawn(&settings))?;
    let main = child.process();
    report::emit(&Event::Dated(&format!(
        "started {} at {}",
        main.label(),
        duration::date(SystemTime::now())
    )));
    let identity = |pid: Pid, start| Identity { pid: pid.as_raw(), start };
    recorder.update(|record| {
        record.main = Some(main.pid().as_raw());
        record.set_processes(
            procfs::stat(main.pid()).iter().map(|stat| identity(main.pid(), stat.starttime)),
        );
    });
    let mut not_ready = None;
    let verdict = run::supervise(child, &settings, &mut |milestone| match milestone {
        Milestone::Started(Named { pid, name }, failures) => {
            recorder.update(|record| record.ready = true);
            recorder.flush();
            if let Some(caller) = caller.take() {
                caller.answer(&Answer::Started { pid: *pid, name: name.clone(), failures });
            }
        }
        Milestone::NotReady(why) => not_ready = Some(why),
        Milestone::Following(topmost) => recorder.update(|record| {
            record.set_processes(topmost.iter().filter_map(|it| Some(identity(it.pid, it.start?))));
        }),
        Milestone::Stopping(deadline) => {
            recorder.update(|record| record.set_stopping(Some(deadline)))
        }
        Milestone::Refused => recorder.update(|record| record.set_stopping(None)),
        Milestone::Concluded(verdict) => {
            let (words, date) =
                (report::verdict_message(verdict), duration::date(SystemTime::now()));
            let news =
                if verdict.is_worth_telling() { String::new() } else { format!(": {words}") };
            report::emit(&Event::Dated(&format!("ended at {date}{news}")));
            recorder.update(|record| {
                record.verdict = Some(Outcome::new(verdict, format!("{words}; ended at {date}")))
            });
        }
    });
    recorder.flush();
    if verdict.ending != Ending::Failed {
        claim.release();
    }
    let died = || {
        format!("the service ended while it was starting: {}", report::verdict_message(&verdict))
    };
    Err(Error::failed(not_ready.unwrap_or_else(died)))
}
