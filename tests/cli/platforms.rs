//! Whose deadline applies when no grace is given.

use crate::common::*;

const IN_A_POD: &str = "env KUBERNETES_SERVICE_HOST=127.0.0.1";

fn first_line(wrapper: &Process, request: impl FnOnce()) -> String {
    Puppet::ready("app");
    request();
    let line = wrapper.await_saying("received");
    journal::clear();
    line
}

#[test]
fn a_term_from_outside_a_pod_leaves_the_deadline_to_kubernetes_unless_a_grace_is_given() {
    isolate!();
    let cases = [
        ("", "TERM", "Kubernetes's deadline applies, 30s"),
        ("--signal QUIT", "QUIT", "Kubernetes's deadline"),
        ("-- lameduck", "TERM", "Kubernetes's deadline"),
        ("", "INT", "SIGKILL in 45s"),
        ("-t 20", "TERM", "SIGKILL in 20s"),
    ];
    for (options, signal, words) in cases {
        let wrapper = spawn_as_pid_1(&format!("{IN_A_POD} lameduck {options} puppet app"));
        let line = first_line(&wrapper, || wrapper.signal(signal));
        assert!(line.contains(words), "{options} {signal}: {line}");
    }
}

#[test]
fn a_term_from_inside_the_pod_is_not_the_platforms() {
    isolate!();
    let wrapper = spawn(&format!("{IN_A_POD} lameduck puppet app"));
    assert!(first_line(&wrapper, || wrapper.signal("TERM")).contains("SIGKILL in 45s"));
}

#[test]
fn a_worker_that_systemd_has_told_with_the_whole_unit_is_not_told_again() {
    isolate!();
    files::write(
        "unit",
        "INVOCATION_ID=1 lameduck -- sh -c 'puppet app; true' & echo $! > wrapper; wait",
    );
    let stop = "read p < wrapper; read group < /proc/$p/task/$p/children; kill -STOP $p; kill $p -$group; kill -CONT $p";
    files::script("systemd", format!("#!/bin/bash\ntrap '{stop}' USR1; . ./unit; wait"));
    let (systemd, app) = launch("./systemd");
    systemd.signal("USR1");
    systemd.await_saying("systemd's deadline applies, 1m 30s");
    app.await_signal("TERM");
    pause();
    assert_eq!(journal::entries("app got TERM").len(), 1);
    app.exit(0);
    systemd.await_saying("stopped");
    assert!(!mentions(&systemd.stderr(), "before its stop signal"));
}
