//! Reports as sentences.

use std::fmt::Write;
use std::time::SystemTime;

use super::kinds::{Report, StatusReport};
use crate::core::{
    Announcement, AtZero, Cause, Ending, Group, KilledBy, Named, Port, Progress, Sample, Stage,
    Thread, Verdict,
};
use crate::duration;
use crate::signal::Signal;
use crate::text::{brief, count, one_line};

/// How many thread groups, and how many processes or ports, a line names.
const GROUPS: usize = 5;
const NAMES: usize = 3;
/// The same for each line of `status`.
const IN_STATUS: usize = 8;

pub fn severity(report: &Report) -> String {
    match report {
        Report::Warning(_) => "warning: ".into(),
        Report::Error(_) => "error: ".into(),
        Report::Log(level, _) => level.as_str().to_ascii_lowercase() + ": ",
        Report::Stopping(_)
        | Report::Progress(_)
        | Report::Verdict(_)
        | Report::Started { .. }
        | Report::Status(_)
        | Report::Dated(_)
        | Report::Note(_) => String::new(),
    }
}

pub fn message(report: &Report) -> String {
    match report {
        Report::Stopping(announcement) => stopping(announcement),
        Report::Progress(line) => progress(line),
        Report::Verdict(verdict) => verdict_message(verdict),
        Report::Started { wrapper, main, ready } => {
            let ready = if *ready { ", and it is ready" } else { "" };
            format!("started {} under wrapper {wrapper}{ready}", main.label())
        }
        Report::Status(answer) => status(answer),
        Report::Dated(message)
        | Report::Note(message)
        | Report::Warning(message)
        | Report::Error(message)
        | Report::Log(_, message) => (*message).into(),
    }
}

fn stopping(report: &Announcement) -> String {
    let targets = labels(&report.targets, NAMES);
    let mut line = match report.request.cause {
        Cause::Signal(signal) => format!("{signal} received, stopping {targets}"),
        Cause::CtrlC => format!("SIGINT received, stopping {targets}"),
        Cause::Command if report.is_delegated => format!("stopping {targets} through its wrapper"),
        Cause::Command if report.server.is_some() => format!("stopping {targets}"),
        Cause::Command => format!("stopping {targets} with {}", report.request.signal),
        Cause::Exit(code) => format!("{targets} exited with {code}, stopping what it left behind"),
        Cause::NotReady => format!("not ready in time, stopping {targets}"),
    };
    line += &match &report.server {
        Some((server, signal)) if report.targets == [server.clone()] => format!(" with {signal}"),
        Some((server, signal)) => format!(" and {} with {signal}", server.name),
        None => String::new(),
    };
    line += &match report.deadline.map(|(grace, at_zero)| (duration::exact(grace), at_zero)) {
        Some((grace, AtZero::Kill)) => format!(", SIGKILL in {grace}"),
        Some((grace, AtZero::Fail)) => format!(", giving up in {grace}"),
        Some((grace, AtZero::WaitOn(platform))) => {
            format!("; {}'s deadline applies, {grace} by default", platform.name())
        }
        None if report.is_delegated => ", whose deadline applies".into(),
        None => ", with no deadline".into(),
    };
    if report.request.cause == Cause::CtrlC {
        line += " (Ctrl+C again kills now)";
    }
    line
}

pub fn progress(report: &Progress) -> String {
    let time = match report.left {
        Some(left) => format!("{} left", duration::rounded(left)),
        None => format!("{} so far", duration::rounded(report.elapsed)),
    };
    let stage = match report.stage {
        Stage::Hook => "running a pre-stop hook, ",
        Stage::Delay => "delaying the stop signal, ",
        Stage::Drain => "draining, ",
        Stage::Countdown => "",
    };
    format!("{time}, {stage}{}", remaining(&report.sample))
}

pub fn verdict_message(verdict: &Verdict) -> String {
    let mut line = match (verdict.ending, verdict.killer, verdict.signal) {
        (Ending::Failed, ..) => "failed".into(),
        (_, Some(KilledBy::Oom), _) => "killed by the OOM killer (out of memory)".into(),
        (_, Some(KilledBy::Other), _) => "killed by somebody else's SIGKILL".into(),
        (Ending::Exited, Some(KilledBy::Lameduck), _) => {
            "what was left behind was killed with SIGKILL".into()
        }
        (_, Some(KilledBy::Lameduck), _) => "killed with SIGKILL".into(),
        (_, None, Some(Signal::KILL)) => "killed by a SIGKILL whose sender is unknown".into(),
        (_, None, Some(signal)) => format!("crashed with {signal}"),
        (Ending::Exited, None, None) if verdict.elapsed.is_none() => "exited".into(),
        (Ending::Graceful | Ending::Killed | Ending::Exited, None, None) => "stopped".into(),
    };
    let parts = [
        verdict.elapsed.map(|elapsed| format!(" after {}", duration::tenths(elapsed))),
        verdict.exit_code.map(|code| format!(", exit {code}")),
        verdict.reason.as_ref().map(|reason| format!("; {reason}")),
        verdict.remaining.as_ref().map(|sample| format!("; {}", holders(sample))),
    ];
    line.extend(parts.into_iter().flatten());
    if !verdict.unsignalled.is_empty() {
        let _ = write!(
            line,
            "; never got the stop signal: {}",
            labels(&verdict.unsignalled, if verdict.unsignalled.len() > NAMES { 1 } else { NAMES })
        );
    }
    one_line(&line)
}

/// Why the service had not ended. A JVM tells that more exactly than a list of its threads does.
pub fn holders(sample: &Sample) -> String {
    if sample.held_up_by.is_empty() {
        return remaining(sample);
    }
    let mut labels = sample.held_up_by.iter().map(Thread::label);
    let threads = match labels.len() < Sample::MOST_HOLDERS {
        true => brief(labels, NAMES),
        false => brief(labels.by_ref().take(NAMES), NAMES) + " and many more",
    };
    let others = match sample.processes.len() {
        ..=1 => String::new(),
        many => format!("; {}: {}", count(many, "process"), processes(sample, NAMES)),
    };
    format!("held up by {threads}{others}{}", busy_ports(sample))
}

/// What a progress line or a verdict says is still running.
pub fn remaining(sample: &Sample) -> String {
    let processes = processes(sample, NAMES);
    let process_count = count(sample.processes.len(), "process");
    let line = match sample.threads.as_ref().zip(sample.thread_count()) {
        Some((groups, total)) => {
            let mut line =
                format!("{} still running: {}", count(total, "thread"), grouped(groups, GROUPS));
            let _ = match sample.processes.len() {
                ..=1 => Ok(()),
                // Each has one thread, of its own name.
                many if many > NAMES && many == total => write!(line, "; {process_count}"),
                _ => write!(line, "; {process_count}: {processes}"),
            };
            line
        }
        None if sample.processes.is_empty() => "what is still running is unknown".into(),
        None => format!("{process_count} still running: {processes}; threads unknown"),
    };
    line + &busy_ports(sample)
}

fn busy_ports(sample: &Sample) -> String {
    let busy: Vec<_> = sample.ports.iter().flatten().filter(|port| port.connections > 0).collect();
    match busy.is_empty() {
        true => String::new(),
        false => format!("; {}", brief(busy.into_iter().map(connections), NAMES)),
    }
}

fn status(status: &StatusReport) -> String {
    let mut lines = status.summary.clone();
    if let Some(sample) = &status.sample {
        let threads = sample.threads.as_ref().zip(sample.thread_count());
        let threads =
            threads.map(|(groups, total)| format!("{total}: {}", grouped(groups, IN_STATUS)));
        let ports = sample.ports.as_ref().map(|ports| match ports.len() {
            0 => "none".into(),
            _ => brief(ports.iter().map(connections), IN_STATUS),
        });
        let processes = format!("{}: {}", sample.processes.len(), processes(sample, IN_STATUS));
        let since = |uptime| duration::date(SystemTime::now() - uptime);
        let uptime = status
            .uptime
            .map(|uptime| format!("{}, since {}", duration::rounded(uptime), since(uptime)));
        let rows = [
            ("uptime", uptime),
            ("processes", Some(processes)),
            ("threads", threads),
            ("ports", ports),
        ];
        for (name, value) in rows {
            let _ = write!(lines, "\n  {name:<10} {}", value.as_deref().unwrap_or("unknown"));
        }
        for thread in &sample.thread_list {
            let state = thread.busy.map_or("unknown", |busy| if busy { "busy" } else { "idle" });
            let _ = write!(lines, "\n  {state:<10} {}", thread.label());
        }
    }
    lines
}

/// A few are named with their pids, and more are grouped by name.
fn processes(sample: &Sample, few: usize) -> String {
    match sample.processes.len() <= few {
        true => labels(&sample.processes, few),
        false => grouped(&sample.process_groups(), few),
    }
}

fn grouped(groups: &[Group], most: usize) -> String {
    let group = |group: &Group| {
        let count = if group.count == 1 { String::new() } else { format!(" x{}", group.count) };
        format!("{}{count}{}", group.name, if group.busy == Some(true) { " (busy)" } else { "" })
    };
    brief(groups.iter().map(group), most)
}

fn connections(port: &Port) -> String {
    format!("{} on :{}", count(port.connections, "connection"), port.port)
}

fn labels(processes: &[Named], most: usize) -> String {
    brief(processes.iter().map(Named::label), most)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn line(sample: &Sample) -> String {
        let (elapsed, left) = (Duration::from_millis(1002), Some(Duration::from_millis(28_998)));
        progress(&Progress { stage: Stage::Countdown, elapsed, left, sample: sample.clone() })
    }

    #[test]
    fn a_progress_line_names_threads_and_connections() {
        let group = |name: &str, count| Group { name: name.into(), count, busy: None };
        let sample = Sample {
            processes: vec![Named { pid: 7, name: "java".into() }],
            threads: Some(vec![group("pool-1-thread-*", 2), group("Thread-0", 1)]),
            ports: Some(vec![
                Port { port: 8080, connections: 4 },
                Port { port: 8081, connections: 0 },
            ]),
            ..Sample::default()
        };
        let expected = "29s left, 3 threads still running: pool-1-thread-* x2, Thread-0; 4 connections on :8080";
        assert_eq!(line(&sample), expected);
    }

    #[test]
    fn a_line_stays_short_at_any_size() {
        let name = || "x".repeat(15);
        let sample = Sample {
            processes: (1..9999).map(|pid| Named { pid, name: name() }).collect(),
            threads: Some(
                (1..9999).map(|count| Group { name: name(), count, busy: None }).collect(),
            ),
            ports: Some((1..9999).map(|port| Port { port, connections: 5 }).collect()),
            ..Sample::default()
        };
        assert!(line(&sample).len() < 350, "{}", line(&sample));
    }
}
