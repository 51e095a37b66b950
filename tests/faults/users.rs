//! A service that changes its user.

use crate::support::Puppet;
use crate::support::sandbox::open_to_all_users;
use crate::trial::{Fault, GRACE, Trial, Via};

const AS_NOBODY: &str = "setpriv --reuid 65534 --regid 65534 --clear-groups";
const WITHOUT_CAP_KILL: &str = "setpriv --bounding-set=-kill --inh-caps=-kill";

#[test]
#[ignore = "needs root"]
fn a_service_that_drops_root_breaks_nothing() {
    isolate!();
    open_to_all_users();
    let fault = Fault { service_launcher: AS_NOBODY, ..Fault::default() };
    fault.breaks_no_promise();
}

fn out_of_reach() -> Fault<'static> {
    open_to_all_users();
    Fault { launcher: WITHOUT_CAP_KILL, service_launcher: AS_NOBODY, ..Fault::default() }
}

#[test]
#[ignore = "needs root"]
fn a_wrapper_names_a_main_process_that_it_may_not_signal_and_fails() {
    isolate!();
    let mut trial = Trial::ready(out_of_reach(), Via::Run, GRACE);
    trial.request();
    let finished = trial.end().exits(125);
    assert!(trial.since_request() >= GRACE, "it gave up early");
    finished.says(&format!("pid {}", trial.main.pid()));
    trial.main.has_got(&[]);
}

#[test]
#[ignore = "needs root"]
fn stop_exits_4_on_a_main_process_that_it_may_not_signal() {
    isolate!();
    let mut trial = Trial::ready(out_of_reach(), Via::Stop, GRACE);
    trial.request();
    trial.refusal().exits(4);
}

#[test]
#[ignore = "needs root"]
fn a_descendant_out_of_reach_is_named_and_the_rest_is_killed() {
    isolate!();
    let fault = Fault { service_launcher: "", ..out_of_reach() };
    for via in Via::BOTH {
        let mut trial = Trial::ready(fault, via, GRACE);
        let name = format!("rogue{via:?}");
        trial.main.tell(&format!("spawn={AS_NOBODY} puppet {name}"));
        let rogue = Puppet::ready(&name);
        trial.request();
        trial.await_kill(&[trial.main.pid(), trial.worker.pid()]);
        let finished = trial.end().says(&format!("pid {}", rogue.pid()));
        assert!(!finished.status.success(), "{finished:?}");
        rogue.has_got(&[]);
    }
}
