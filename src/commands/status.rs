//! `lameduck status`: what `stop` would act on.

use std::io::Write;
use std::time::Duration;

use crate::core::{Member, Role, Sample};
use crate::duration;
use crate::error::{Kind, Result};
use crate::inspect::census::{Census, Look};
use crate::inspect::jvm::AskJvm;
use crate::inspect::ports::Ports;
use crate::inspect::procfs;
use crate::inspect::sample;
use crate::inspect::tree::{self, Scope};
use crate::pidfile::Generation;
use crate::report::{self, Report, ServiceState, StatusReport};
use crate::service::target::{Selection, Selector, Target};
use crate::service::{Link, attach, jvm_tmp};
use crate::signal::SignalSet;
use crate::sys::{clock, signals};

/// How long `--threads` waits for a JVM.
const PATIENCE: Duration = Duration::from_secs(3);

#[inline(never)]
pub fn main(selector: &Selector, lists_threads: bool) -> Result<u8> {
    let not_running = |state, summary| StatusReport {
        state,
        summary,
        main: None,
        wrapper: None,
        uptime: None,
        sample: None,
    };
    let status = match Selection::new(selector) {
        Ok(selection) if !selection.targets.is_empty() => {
            let mut status = running(&selection.targets, lists_threads);
            status.summary += &other_generations(&selection);
            status
        }
        Ok(Selection { absent, pid_file, .. }) => {
            let is_left = pid_file.is_some_and(|files| files.has_pid_file());
            not_running(
                if is_left { ServiceState::Dead } else { ServiceState::Stopped },
                absent.concat(),
            )
        }
        Err(error) if error.kind == Kind::Usage => return Err(error),
        Err(error) => {
            report::emit(&Report::Error(&error.message));
            not_running(ServiceState::Unknown, "unknown".into())
        }
    };
    if !report::style().quiet {
        let mut stdout = std::io::stdout();
        let _ = stdout
            .write_all(report::line(&Report::Status(&status)).as_bytes())
            .and_then(|()| stdout.flush());
    }
    Ok(status.state as u8)
}

fn running(targets: &[Target], lists_threads: bool) -> StatusReport {
    let scope = Scope {
        known: targets.iter().map(|target| target.process.clone()).collect(),
        ..Scope::default()
    };
    let processes = tree::walk(&scope, &mut |_| {}).processes;
    let members = processes
        .iter()
        .map(|process| &process.member)
        .filter(|member| member.role != Role::Wrapper);
    let Target { process, head } = &targets[0];
    let wrapper = targets[0].is_wrapper().then(|| process.pid());
    // Under `restart` the wrapper is older than its service.
    let main = processes.iter().find(|process| process.pid().as_raw() == head.pid);
    let mut summary = format!("running: {}", head.label());
    if let Some(wrapper) = wrapper {
        summary = match head.pid == wrapper.as_raw() {
            true => format!("running: only wrapper {wrapper}, with no process of the service"),
            false => format!("{summary}, under wrapper {wrapper}"),
        };
        let wrapper = Link::open(wrapper).wrapper;
        if wrapper.stage.is_some() {
            let left = wrapper.deadline.map(|deadline| deadline.saturating_sub(clock::now()));
            let left = left.map(|left| format!(" with {} left", duration::rounded(left)));
            summary += &format!(", stopping{}", left.unwrap_or_default());
        }
    }
    StatusReport {
        state: ServiceState::Running,
        summary,
        main: Some(head.clone()),
        wrapper: wrapper.map(|pid| pid.as_raw()),
        uptime: main.unwrap_or(process).member.start.map(procfs::age),
        sample: Some(sample(&members.cloned().collect::<Vec<_>>(), lists_threads)),
    }
}

fn sample(members: &[Member], lists_threads: bool) -> Sample {
    let jvms = lists_threads.then_some((attach::ask as AskJvm, PATIENCE));
    // An interrupt waits until the files of attaching are gone.
    let mask = signals::set_mask(SignalSet::ALL);
    let census =
        Census::take(members, Look { most_threads: usize::MAX, jvms, lists: lists_threads });
    drop(jvm_tmp::clean_up());
    signals::set_mask(mask);
    census.warnings.iter().for_each(|warning| report::warn(warning));
    sample::take(members, census, &mut Ports::default())
}

/// What the summary adds while an `--overlap` is under way.
fn other_generations(selection: &Selection) -> String {
    let describe = |(generation, which, doing)| {
        let head = selection.of(generation).next()?.head.label();
        Some(format!("; the {which} generation, {head}, is {doing}"))
    };
    let others =
        [(Generation::Next, "new", "starting"), (Generation::Previous, "old", "finishing")];
    others.into_iter().filter_map(describe).collect()
}
