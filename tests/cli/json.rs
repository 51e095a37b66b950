//! `--format json`: the fields that `docs/reports.md` promises.

use serde_json::{Value, json};

use crate::common::*;

/// Asserts that the first event of this kind has a message and the fields, and returns it.
#[track_caller]
fn event(events: &[Value], kind: &str, fields: Value) -> Value {
    let found = events.iter().find(|event| event["event"] == kind);
    let found = found.unwrap_or_else(|| panic!("no {kind} in {events:?}"));
    assert!(found["message"].is_string(), "{found}");
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(found.get(name), Some(value), "{name} of {found}");
    }
    found.clone()
}

fn process(name: &str, puppet: &Puppet) -> Value {
    json!({"pid": puppet.pid(), "name": name})
}

#[test]
fn a_shutdown_inside_the_grace_is_stopping_progress_and_verdict() {
    isolate!();
    let steps = format!("name=server thread=job-1 thread=job-2 listen={ADDRESS}");
    let (wrapper, app) = wrap("--format json -t 1m -e 3", &steps);
    let _client = Client::connect(ADDRESS);
    wrapper.signal("TERM");
    wrapper.await_saying("progress");
    app.exit(3);
    let events = wrapper.wait().exits(0).events();

    let processes = [process("server", &app)];
    let stopping =
        json!({"cause": "signal", "signal": "SIGTERM", "grace_ms": 60_000, "processes": processes});
    event(&events[..1], "stopping", stopping);
    let sample = json!({
        "phase": "countdown",
        "process_count": 1,
        "processes": processes,
        "thread_count": 3,
        "threads": [{"name": "job-*", "count": 2}, {"name": "server", "count": 1}],
        "connection_count": 1,
        "ports": [{"port": 8080, "connections": 1}],
    });
    let progress = event(&events, "progress", sample);
    let [elapsed, left] = ["elapsed_ms", "left_ms"].map(|it| progress[it].as_u64().unwrap());
    assert!(elapsed >= 1000 && (elapsed + left).abs_diff(60_000) < 100, "{progress}");
    let verdict = json!({"outcome": "graceful", "exit_code": 3, "killed_by": null});
    event(&events[events.len() - 1..], "verdict", verdict);
}

#[test]
fn the_verdict_of_a_kill_has_the_evidence_and_is_the_summary() {
    isolate!();
    let (wrapper, app) = wrap("--format json -t 400ms --summary verdict", "");
    let worker = app.child("worker name=worker");
    let events = terminate(&wrapper).exits(KILLED).events();
    let fields = json!({
        "outcome": "killed",
        "exit_code": 137,
        "killed_by": "lameduck",
        "unsignalled": [process("worker", &worker)],
        "unkillable": [],
        "process_count": 2,
    });
    let verdict = event(&events, "verdict", fields);
    assert!(verdict["elapsed_ms"].as_u64().unwrap() >= 400);
    assert_eq!(serde_json::from_str::<Value>(&files::read("verdict")).unwrap(), verdict);
}

#[test]
fn a_strangers_kill_and_leftovers_have_their_own_values() {
    isolate!();
    let (wrapper, app) = wrap("--format json -t none", "");
    app.child("child obey");
    app.signal("KILL");
    let events = wrapper.wait().exits(KILLED).events();
    event(&events, "stopping", json!({"cause": "exit", "grace_ms": null}));
    event(&events, "verdict", json!({"outcome": "exited", "killed_by": "other"}));
}

#[test]
fn progress_names_the_phase() {
    isolate!();
    let phases = [
        ("hook", "--pre-stop 'sleep 600'"),
        ("delay", "--delay 1m"),
        ("drain", "--wait-threads job"),
    ];
    let wrappers = phases.map(|(phase, option)| {
        let (wrapper, _) = wrap(&format!("--format json -t 1h {option}"), "thread=job");
        wrapper.signal("TERM");
        (phase, wrapper)
    });
    for (phase, wrapper) in wrappers {
        let line = serde_json::from_str(&wrapper.await_saying("progress")).unwrap();
        event(&[line], "progress", json!({"phase": phase}));
    }
}

#[test]
fn warnings_errors_and_diagnostics_are_objects_too() {
    isolate!();
    let events = run("lameduck --format json -v --post-stop false true").exits(0).events();
    event(&events, "warning", json!({}));
    event(&events, "log", json!({"level": "info"}));
    for (rest, code) in [("no-such-command", 127), ("--grace soon true", 2)] {
        let events = run(&format!("lameduck --format json {rest}")).exits(code).events();
        event(&events, "error", json!({}));
    }
}

#[test]
fn a_name_that_is_not_utf_8_is_escaped() {
    isolate!();
    let (wrapper, app) = wrap("--format json", r#"obey name="$(printf 'a"\n\345')""#);
    let events = terminate(&wrapper).events();
    event(&events, "stopping", json!({"processes": [process(r#"a"\n\xe5"#, &app)]}));
}

#[test]
fn start_status_and_stop_speak_it() {
    isolate!();
    let command = |words: &str| run(&format!("env LAMEDUCK_FORMAT=json lameduck {words}"));
    let status = |code| {
        let stdout = command("status --pidfile app.pid").exits(code).stdout;
        [serde_json::from_str::<Value>(&stdout).unwrap()]
    };
    let started = command(&format!("start {FILES} puppet app on=TERM:exit=3")).exits(0).events();
    let (pid, wrapper) = (Puppet::ready("app").pid(), pid_in_file());
    event(&started, "started", json!({"pid": pid, "wrapper_pid": wrapper, "ready": false}));

    let fields = json!({"state": "running", "pid": pid, "wrapper_pid": wrapper, "ports": []});
    assert!(event(&status(0), "status", fields)["uptime_ms"].is_u64());

    let stopped = command("stop --pidfile app.pid").exits(0).events();
    event(&stopped, "stopping", json!({"cause": "command"}));
    event(&stopped, "verdict", json!({"outcome": "graceful", "exit_code": 3}));

    event(&status(3), "status", json!({"state": "stopped", "pid": null}));
    write_pid_file(UNUSED_PID);
    event(&status(1), "status", json!({"state": "dead"}));
    files::write("app.pid", "garbage");
    event(&status(4), "status", json!({"state": "unknown"}));
}
