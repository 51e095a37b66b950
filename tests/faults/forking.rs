//! A service that forks faster than a list of its processes can be read.

use crate::roles;
use crate::support::journal;
use crate::trial::{Fault, GRACE, Trial, Via};

/// A listing of `/proc` could miss a survivor, so a lock that they all inherit is the witness.
#[track_caller]
fn is_wiped_out(role: &str, fault: Fault, via: Via) {
    roles::install();
    let mut trial = Trial::ready(fault, via, GRACE);
    trial.worker.tell(&format!("spawn={role}"));
    journal::await_entry("forking");
    assert!(roles::forker::any_is_alive());
    trial.request();
    trial.overrun();
    assert!(!roles::forker::any_is_alive(), "it left a survivor");
    assert!(!journal::has("tired"), "the service stopped by itself");
}

#[test]
fn a_tree_that_keeps_growing_is_killed_whole() {
    isolate!();
    for via in Via::BOTH {
        is_wiped_out("breeder 50", Fault::default(), via);
    }
}

#[test]
fn a_tree_that_keeps_growing_is_killed_whole_without_pidfd() {
    isolate!();
    let fault = Fault { launcher: "deny pidfd ENOSYS", ..Fault::default() };
    for via in Via::BOTH {
        is_wiped_out("breeder 50", fault, via);
    }
}

/// One pass over so many takes long enough for the first to have forked again.
#[test]
#[ignore = "starts 3,000 processes"]
fn three_thousand_processes_that_keep_forking_are_killed_whole() {
    isolate!();
    for via in Via::BOTH {
        is_wiped_out("breeder 750", Fault::default(), via);
    }
}

/// Only a wrapper can know such a process.
#[test]
fn a_process_that_keeps_changing_its_pid_and_session_is_killed() {
    isolate!();
    is_wiped_out("hopper", Fault::default(), Via::Run);
}
