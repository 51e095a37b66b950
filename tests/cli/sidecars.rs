//! After `sidecar & exec lameduck ...` the sidecar is lameduck's child, but not the service.

use crate::common::*;

fn with_sidecar(options: &str, steps: &str) -> (Process, Puppet, Puppet) {
    let script =
        format!("puppet sidecar name=sidecar & exec lameduck {options} puppet app {steps}");
    let (wrapper, app) = launch(&format!("sh -c '{script}'"));
    (wrapper, app, Puppet::ready("sidecar"))
}

#[test]
fn a_shutdown_leaves_it_alone_inside_the_grace_and_past_it() {
    isolate!();
    for (options, steps, code) in [("--all", "obey", 0), ("--all -t 100ms", "", KILLED)] {
        let (wrapper, _, sidecar) = with_sidecar(options, steps);
        terminate(&wrapper).exits(code);
        sidecar.has_got(&[]);
    }
}

#[test]
fn stopping_the_wrapper_leaves_it_alone() {
    isolate!();
    let (wrapper, _, sidecar) = with_sidecar("", "obey");
    stop("", wrapper.pid()).wait().exits(0).omits("sidecar|died");
    sidecar.has_got(&[]);
}

#[test]
fn stopping_it_leaves_the_service_alone() {
    isolate!();
    let (_, app, sidecar) = with_sidecar("", "");
    sidecar.tell("obey");
    stop("-t 500ms", sidecar.pid()).wait().exits(0);
    app.has_got(&[]);
}

#[test]
fn if_the_wrapper_is_killed_the_service_still_gets_its_stop_signal() {
    isolate!();
    let (wrapper, app, _) = with_sidecar("", "");
    wrapper.signal("KILL");
    app.await_signal("TERM");
}
