//! The last line of a shutdown, and `--summary`.

use crate::common::*;

#[test]
fn the_verdict_replaces_the_summary_file() {
    isolate!();
    for (grace, steps, word) in [("1m", "obey", "stopped"), ("100ms", "", "killed")] {
        files::write("verdict", "an older and much longer text\n".repeat(20));
        let (wrapper, _) = wrap(&format!("-t {grace} --summary verdict"), steps);
        let stderr = terminate(&wrapper).stderr;
        let summary = files::read("verdict");
        assert!(summary.contains(word) && stderr.ends_with(&summary), "{summary}");
    }
}

#[test]
fn stop_writes_the_summary_too() {
    isolate!();
    stop("--summary verdict", unwrapped("obey").pid()).wait().exits(0);
    assert!(files::read("verdict").contains("stopped"));
}

#[test]
fn a_summary_that_cannot_be_written_at_the_end_is_only_a_warning() {
    isolate!();
    let (wrapper, _) = wrap("--summary /dev/full", "on=TERM:exit=3");
    terminate(&wrapper).exits(3).says("warning").says("/dev/full");
}

#[test]
fn after_a_kill_it_names_what_was_running_and_who_never_got_the_signal() {
    isolate!();
    let (wrapper, app) = wrap("-t 1600ms --summary verdict", "name=master thread=exporter");
    app.child("worker name=worker");
    terminate(&wrapper).exits(KILLED);
    let verdict = files::read("verdict");
    assert!(verdict.contains("master") && verdict.contains("exporter"), "{verdict}");
    let clause = verdict.split(';').find(|clause| clause.contains("never"));
    let blames_worker = |it: &str| it.contains("worker") && !it.contains("master");
    assert!(clause.is_some_and(blames_worker), "{verdict}");
}

#[test]
fn a_strangers_sigkill_is_told_from_our_own() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --summary verdict", "");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    app.signal("KILL");
    wrapper.wait().exits(KILLED);
    let verdict = files::read("verdict");
    assert!(mentions(&verdict, "somebody else"), "{verdict}");
}

#[test]
fn quiet_silences_a_clean_shutdown_but_not_its_summary() {
    isolate!();
    let (wrapper, _) = wrap("-q --summary verdict", "obey");
    terminate(&wrapper).exits(0).says_nothing();
    assert!(files::read("verdict").contains("stopped"));
    stop("-q", unwrapped("obey").pid()).wait().exits(0).says_nothing();
}

#[test]
fn quiet_keeps_warnings_and_the_verdict_of_a_kill() {
    isolate!();
    let (wrapper, _) = wrap("-q -t 1200ms --pre-stop false", "");
    let finished = terminate(&wrapper).exits(KILLED);
    let stderr = finished.says("warning").says("killed").stderr;
    assert_eq!(stderr.lines().count(), 2, "{stderr}");
}
