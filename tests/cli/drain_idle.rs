//! `--drain-idle`: keep-alive connections on which nothing is owed do not hold the stop signal.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::common::*;

fn serving(idle: &str) -> (Process, Puppet) {
    wrap(&format!("-t 1h --drain-idle {idle}"), &format!("default=TERM serve={ADDRESS}"))
}

fn after_one_request() -> Client {
    let mut client = Client::connect(ADDRESS);
    client.ask("/quick");
    client.await_answer();
    client
}

#[track_caller]
fn is_held_only_until_answered(wrapper: &Process, app: &Puppet, mut client: Client) {
    wrapper.signal("TERM");
    pause();
    app.gets_only(&[]);
    app.tell("answer");
    client.await_answer();
    wrapper.wait().exits(143);
}

#[test]
fn many_idle_connections_do_not_hold_it() {
    isolate!();
    let (_, limit) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, limit, limit).unwrap();
    let (wrapper, _) = serving("100ms");
    let _used: Vec<_> = (0..500).map(|_| after_one_request()).collect();
    let _never_used = Client::connect(ADDRESS);
    terminate(&wrapper).exits(143);
}

#[test]
fn a_connection_must_have_been_silent_for_the_time() {
    isolate!();
    let (wrapper, _) = serving("600ms");
    // The kernel counts a connection's silence in ticks of up to 10 ms.
    let _client = takes(ms(580), || {
        let client = after_one_request();
        terminate(&wrapper).exits(143);
        client
    });
}

#[test]
fn a_slow_request_holds_it_and_its_idle_connection_then_does_not() {
    isolate!();
    let (wrapper, app) = serving("50ms");
    is_held_only_until_answered(&wrapper, &app, request_in_flight(ADDRESS));
}

#[test]
fn a_slow_request_that_directly_follows_a_quick_one_holds_it() {
    isolate!();
    for round in 0..3 {
        let (wrapper, app) = serving("100ms");
        let mut client = after_one_request();
        for _ in 0..round {
            client.ask("/quick");
            client.await_answer();
        }
        client.ask("/slow");
        is_held_only_until_answered(&wrapper, &app, client);
    }
}

#[test]
fn a_request_that_is_never_answered_is_cut_when_only_the_reserve_is_left() {
    isolate!();
    let options = "-t 70400ms --reserve 70s --drain-idle 50ms";
    let (wrapper, _) = wrap(options, &format!("obey serve={ADDRESS}"));
    let _client = request_in_flight(ADDRESS);
    takes(ms(400), || terminate(&wrapper)).exits(0);
}

#[test]
fn a_connection_in_the_accept_queue_is_never_idle() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --drain-idle 50ms", &format!("listen={ADDRESS}"));
    let _client = Client::connect(ADDRESS);
    wrapper.signal("TERM");
    pause();
    app.gets_only(&[]);
}

#[test]
fn without_sock_diag_it_says_so_and_waits_as_drain_does() {
    isolate!();
    let wrapper = "deny netlink EPERM lameduck -t 1h --drain-idle 50ms";
    let (wrapper, app) = launch(&format!("{wrapper} puppet app obey serve={ADDRESS}"));
    let client = after_one_request();
    wrapper.signal("TERM");
    wrapper.await_saying("sock_diag");
    app.gets_only(&[]);
    drop(client);
    wrapper.wait().exits(0);
}
