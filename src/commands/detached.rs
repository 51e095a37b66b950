//! The wrapper that `start` and `restart` leave behind.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use nix::unistd::Pid;

use super::run;
use crate::cli::StartConfig;
use crate::core::{Ending, Named};
use crate::duration;
use crate::error::{Error, Result, describe};
use crate::inspect::procfs;
use crate::pidfile::{Claim, Claimed, Identity, LastRun};
use crate::report::{self, Report};
use crate::runtime::Milestone;
use crate::service::detach::{Caller, StartNews};
use crate::service::overlap::Previous;
use crate::service::proof::Proof;

/// With no `--ready`, a service that dies this soon has failed to start.
const SETTLE: Duration = Duration::from_millis(100);

pub fn main(settings: StartConfig, previous: Previous, caller: Caller) -> ! {
    let mut caller = Some(caller);
    let answer = wrap(settings, previous, &mut caller).unwrap_or_else(StartNews::Failed);
    report::flush();
    if let Some(caller) = caller {
        caller.answer(&answer);
    }
    crate::service::exit(0)
}

/// The wrapper's whole life. It answers the `caller` once the service is up, and otherwise
/// returns what the caller must be told.
fn wrap(
    settings: StartConfig,
    previous: Previous,
    caller: &mut Option<Caller>,
) -> Result<StartNews> {
    let StartConfig { wrapper: mut settings, pid_file, .. } = settings;
    let startup = &mut settings.startup;
    (startup.settle, startup.is_beside) = (SETTLE, !previous.heads.is_empty());
    let mut claim = match startup.is_beside {
        true => Claim::beside(&pid_file)?,
        false => match Claim::take(&pid_file, startup.ready_timeout)? {
            Claimed::Ours(claim) => claim,
            Claimed::Running(pid) => return Ok(StartNews::AlreadyRunning(pid.as_raw())),
        },
    };
    let sharing = settings.launch.sharing.clone();
    sharing.iter().for_each(|sharing| sharing.share_with(&previous));
    if let Some(check) = startup.ready.as_mut().filter(|check| check.address().is_some()) {
        check.guard(Arc::new(Proof::new(sharing.clone())));
    }
    let mut recorder = claim.recorder(settings.shutdown.plan.grace.length(), previous.heads);
    let child = claim.spawn(|| run::spawn(&settings))?;
    caller.iter().for_each(|caller| caller.answer(&StartNews::Spawned));
    let main = child.process();
    report::emit(&Report::Dated(&format!(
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
        Milestone::Passed(outcome) => {
            if let Some(Err(error)) =
                sharing.as_ref().map(|sharing| sharing.switch(|| claim.take_over()))
            {
                *outcome = Err(format!("it passed, but cannot take over: {}", describe(&error)));
            }
        }
        Milestone::Started(Named { pid, name }, failures) => {
            recorder.update(|record| record.ready = true);
            recorder.flush();
            if let Some(caller) = caller.take() {
                let uneven_groups =
                    sharing.iter().flat_map(|sharing| sharing.uneven_groups()).collect();
                let (pid, name) = (*pid, name.clone());
                caller.answer(&StartNews::Started { pid, name, failures, uneven_groups });
            }
        }
        Milestone::NotReady(why) => not_ready = Some(why),
        Milestone::Following(topmost) => recorder.update(|record| {
            record.set_processes(
                topmost.iter().filter_map(|member| Some(identity(member.pid, member.start?))),
            );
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
            report::emit(&Report::Dated(&format!("ended at {date}{news}")));
            recorder.update(|record| {
                record.verdict = Some(LastRun::new(verdict, format!("{words}; ended at {date}")))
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
    let obstacle =
        sharing.and_then(|sharing| sharing.obstacle()).map(|obstacle| format!("; {obstacle}"));
    Err(Error::failed(not_ready.unwrap_or_else(died) + &obstacle.unwrap_or_default()))
}
