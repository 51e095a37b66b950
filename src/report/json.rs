//! Reports as JSON objects. Users rely on these fields: `docs/reports.md` lists them.

use serde_json::{Value, json};

use super::kinds::Report;
use super::text;
use crate::core::{AtZero, Cause, Sample};
use crate::duration::millis;

/// How long a list may be. The counts beside the lists are complete.
const LONGEST_LIST: usize = 20;

pub fn object(report: &Report) -> Value {
    let (name, mut fields, sample) = match report {
        Report::Stopping(first) => {
            let cause = match first.request.cause {
                Cause::Signal(_) => "signal",
                Cause::CtrlC => "ctrl-c",
                Cause::Command => "command",
                Cause::Exit(_) => "exit",
                Cause::NotReady => "not-ready",
            };
            let fields = json!({
                "cause": cause,
                "signal": first.server.as_ref().map_or(first.request.signal, |(_, signal)| *signal).to_string(),
                "processes": cut(&first.targets),
                "grace_ms": first.deadline.map(|(grace, _)| millis(grace)),
                "platform": match first.deadline {
                    Some((_, AtZero::WaitOn(platform))) => Some(platform.name().to_ascii_lowercase()),
                    Some(_) | None => None,
                },
            });
            ("stopping", fields, None)
        }
        Report::Progress(progress) => {
            let (elapsed, left) = (millis(progress.elapsed), progress.left.map(millis));
            let fields = json!({"phase": progress.stage, "elapsed_ms": elapsed, "left_ms": left});
            ("progress", fields, Some(&progress.sample))
        }
        Report::Verdict(verdict) => {
            let fields = json!({
                "outcome": verdict.ending,
                "elapsed_ms": verdict.elapsed.map(millis),
                "exit_code": verdict.exit_code,
                "signal": verdict.signal.map(|signal| signal.to_string()),
                "killed_by": verdict.killer,
                "held_up_by": verdict.remaining.as_ref().map_or(&[][..], |sample| cut(&sample.held_up_by)),
                "unsignalled": cut(&verdict.unsignalled),
                "unkillable": cut(&verdict.unkillable),
            });
            ("verdict", fields, verdict.remaining.as_ref())
        }
        Report::Started { wrapper, main, ready } => {
            let fields =
                json!({"pid": main.pid, "name": main.name, "wrapper_pid": wrapper, "ready": ready});
            ("started", fields, None)
        }
        Report::Status(status) => {
            let fields = json!({
                "state": status.state,
                "pid": status.main.as_ref().map(|main| main.pid),
                "name": status.main.as_ref().map(|main| &main.name),
                "wrapper_pid": status.wrapper,
                "uptime_ms": status.uptime.map(millis),
            });
            ("status", fields, status.sample.as_ref())
        }
        Report::Note(_) | Report::Dated(_) => ("note", json!({}), None),
        Report::Warning(_) => ("warning", json!({}), None),
        Report::Error(_) => ("error", json!({}), None),
        Report::Log(level, _) => {
            ("log", json!({"level": level.as_str().to_ascii_lowercase()}), None)
        }
    };
    fields["event"] = name.into();
    fields["message"] = match report {
        Report::Status(status) => status.summary.clone().into(),
        report => text::message(report).into(),
    };
    if let Some(sample) = sample {
        add_sample(&mut fields, sample);
    }
    fields
}

fn add_sample(fields: &mut Value, sample: &Sample) {
    let ports = sample.ports.as_deref();
    fields["process_count"] = json!(sample.processes.len());
    fields["processes"] = json!(cut(&sample.processes));
    fields["thread_count"] = json!(sample.thread_count());
    fields["threads"] = json!(sample.threads.as_deref().map(cut));
    fields["connection_count"] =
        json!(ports.map(|ports| ports.iter().map(|port| port.connections).sum::<usize>()));
    fields["ports"] = json!(ports.map(cut));
    if !sample.thread_list.is_empty() {
        fields["thread_list"] = json!(sample.thread_list);
    }
}

fn cut<T>(list: &[T]) -> &[T] {
    &list[..list.len().min(LONGEST_LIST)]
}
