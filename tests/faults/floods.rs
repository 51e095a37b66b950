//! Signals sent to lameduck as fast as a process can send them.

use crate::roles;
use crate::support::journal;
use crate::trial::{Fault, GRACE, Trial, Via};

/// The worker's child floods lameduck until it is killed with the rest.
#[track_caller]
fn keeps_the_deadline(via: Via, signal: &str, service_step: &str) {
    roles::install();
    let fault = Fault {
        // Queued signals count against the whole user, other tests included.
        launcher: "prlimit --sigpending=1000",
        service_step,
        ..Fault::default()
    };
    let trial = Trial::begin(fault, via, GRACE);
    let lameduck = trial.lameduck().pid();
    let flood = format!("spawn=flooder {signal} {lameduck}");
    trial.worker.order(&flood);
    trial.overrun();
    assert!(journal::has("flooding"));
    assert_eq!(journal::entries("main got").len(), 1);
}

#[test]
fn a_flood_to_be_relayed_does_not_delay_the_kill() {
    isolate!();
    keeps_the_deadline(Via::Run, "USR1", "ignore=USR1");
}

#[test]
fn a_flood_that_queues_does_not_delay_the_kill() {
    isolate!();
    keeps_the_deadline(Via::Run, "RTMIN+1", "ignore=RTMIN+1");
}

#[test]
fn a_flood_of_requests_is_not_passed_on_and_moves_nothing() {
    isolate!();
    keeps_the_deadline(Via::Run, "TERM", "");
    keeps_the_deadline(Via::Run, "INT", "");
}

#[test]
fn a_flood_of_false_sigchld_does_not_delay_the_kill() {
    isolate!();
    for via in Via::BOTH {
        keeps_the_deadline(via, "CHLD", "");
    }
}

#[test]
fn a_request_gets_through_a_flood() {
    isolate!();
    roles::install();
    let strike = |trial: &Trial| {
        let flood = format!("spawn=flooder HUP {}", trial.lameduck().pid());
        trial.worker.tell(&flood);
        journal::await_entry("flooding");
    };
    // The kernel delivers the lowest number first, so HUP could starve TERM.
    let fault = Fault { service_step: "ignore=HUP", strike: Some(&strike), ..Fault::default() };
    Trial::begin(fault, Via::Run, GRACE).overrun();
}
