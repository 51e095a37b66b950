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
        Report::Stopping(it) => {
            let cause = match it.request.cause {
                Cause::Signal(_) => "signal",
                Cause::CtrlC => "ctrl-c",
                Cause::Command => "command",
                Cause::Exit(_) => "exit",
                Cause::NotReady => "not-ready",
            };
            let fields = json!({
                "cause": cause,
                "signal": it.server.as_ref().map_or(it.request.signal, |(_, signal)| *signal).to_string(),
                "processes": cut(&it.targets),
                "grace_ms": it.deadline.map(|(grace, _)| millis(grace)),
                "platform": match it.deadline {
                    Some((_, AtZero::WaitOn(platform))) => Some(platform.name().to_ascii_lowercase()),
                    Some(_) | None => None,
                },
            });
            ("stopping", fields, None)
        }
        Report::Progress(it) => {
            let (elapsed, left) = (millis(it.elapsed), it.left.map(millis));
            let fields = json!({"phase": it.stage, "elapsed_ms": elapsed, "left_ms": left});
            ("progress", fields, Some(&it.sample))
        }
        Report::Verdict(it) => {
            let fields = json!({
                "outcome": it.ending,
                "elapsed_ms": it.elapsed.map(millis),
                "exit_code": it.exit_code,
                "signal": it.signal.map(|signal| signal.to_string()),
                "killed_by": it.killer,
                "held_up_by": it.remaining.as_ref().map_or(&[][..], |sample| cut(&sample.held_up_by)),
                "unsignalled": cut(&it.unsignalled),
                "unkillable": cut(&it.unkillable),
            });
            ("verdict", fields, it.remaining.as_ref())
        }
        Report::Started { wrapper, main, ready } => {
            let fields =
                json!({"pid": main.pid, "name": main.name, "wrapper_pid": wrapper, "ready": ready});
            ("started", fields, None)
        }
        Report::Status(it) => {
            let fields = json!({
                "state": it.state,
                "pid": it.main.as_ref().map(|main| main.pid),
                "name": it.main.as_ref().map(|main| &main.name),
                "wrapper_pid": it.wrapper,
                "uptime_ms": it.uptime.map(millis),
            });
            ("status", fields, it.sample.as_ref())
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
