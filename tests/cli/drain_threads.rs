//! `--wait-threads`: the stop signal waits for a pool that nothing else waits for.

use crate::common::*;

/// A wrapper whose stop signal has been held back for a while.
#[track_caller]
fn held(glob: &str, steps: &str) -> (Process, Puppet) {
    let (wrapper, app) = wrap(&format!("-t 1h --wait-threads '{glob}'"), &format!("obey {steps}"));
    wrapper.signal("TERM");
    app.gets_only(&[]);
    (wrapper, app)
}

#[test]
fn it_waits_until_each_matching_thread_has_ended_or_is_parked() {
    isolate!();
    let (wrapper, app) = held("pool-*", "thread=pool-1 thread=pool-2 thread=timer");
    app.tell("end=pool-1");
    app.gets_only(&[]);
    app.tell("park=pool-2");
    wrapper.wait().exits(0);
}

#[test]
fn a_thread_that_stays_busy_is_cut_when_only_the_reserve_is_left() {
    isolate!();
    let (wrapper, _) = wrap("-t 72s --reserve 70s --wait-threads job", "obey thread=job");
    takes(ms(2000), || terminate(&wrapper)).exits(0).says("cut short").says("job");
}

#[test]
fn a_pattern_that_matches_no_thread_holds_nothing() {
    isolate!();
    let (wrapper, _) = wrap("-t 1h --wait-threads 'pool-*'", "obey thread=other");
    terminate(&wrapper).exits(0);
}

#[test]
fn it_allows_for_names_that_the_kernel_cut_at_15_bytes() {
    isolate!();
    let name = "order-processor-thread-12";
    for glob in [name, "order-processor-thread-*", "order-*-thread-?2", "order-proc*"] {
        let (wrapper, app) = held(glob, &format!("thread={name}"));
        app.tell(&format!("end={name}"));
        wrapper.wait().exits(0);
    }
}

#[test]
fn a_short_name_is_not_taken_for_a_cut_one() {
    isolate!();
    let (wrapper, _) = wrap("-t 1h --wait-threads 'order-processor-*'", "obey thread=order");
    terminate(&wrapper).exits(0);
}

#[test]
fn it_is_repeatable_and_covers_every_process_of_the_service() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --wait-threads mail --wait-threads job", "obey");
    let worker = app.child("worker obey thread=mail");
    wrapper.signal("TERM");
    app.gets_only(&[]);
    worker.tell("end=mail");
    wrapper.wait().exits(0);
}

#[test]
fn a_job_that_the_last_request_queued_is_waited_for() {
    isolate!();
    let app = unwrapped(&format!("obey serve={ADDRESS}"));
    let client = Client::connect(ADDRESS);
    let stop = stop("--drain --wait-threads job", app.pid());
    app.gets_only(&[]);
    app.tell("thread=job");
    drop(client);
    app.gets_only(&[]);
    app.tell("park=job");
    stop.wait().exits(0);
}
