//! `--drain`: the stop signal waits for the last connection.

use crate::common::*;

/// A wrapper that has been asked to stop while a request is in flight.
fn draining(options: &str, listen: &str, connect: &str) -> (Process, Puppet, Client) {
    let (wrapper, app) = wrap(options, &format!("default=TERM serve={listen}"));
    let client = request_in_flight(connect);
    wrapper.signal("TERM");
    (wrapper, app, client)
}

/// Asserts that the request is answered, and that the command ends once its connection has.
#[track_caller]
fn loses_nothing(command: &Process, app: &Puppet, mut client: Client) -> Finished {
    pause();
    app.tell("answer");
    client.await_answer();
    drop(client);
    command.wait()
}

#[test]
fn a_service_without_shutdown_code_finishes_its_request_over_ipv4_and_ipv6() {
    isolate!();
    let cases = [(ADDRESS, ADDRESS), ("[::1]:8080", "[::1]:8080"), ("[::]:8080", ADDRESS)];
    for (listen, connect) in cases {
        let (wrapper, app, client) = draining("-t 1h --drain", listen, connect);
        loses_nothing(&wrapper, &app, client).exits(143);
    }
}

#[test]
fn a_connection_that_stays_open_is_cut_when_only_the_reserve_is_left() {
    isolate!();
    let (wrapper, _) = wrap("-t 72s --reserve 70s --drain", &format!("obey serve={ADDRESS}"));
    let _client = Client::connect(ADDRESS);
    takes(ms(2000), || terminate(&wrapper)).exits(0).says("cut short").says(":8080");
}

#[test]
fn a_drain_does_not_move_the_deadline() {
    isolate!();
    let (wrapper, app) = wrap("-t 900ms --reserve 500ms --drain", &format!("serve={ADDRESS}"));
    let _client = Client::connect(ADDRESS);
    takes(ms(900), || terminate(&wrapper)).exits(KILLED);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_port_must_be_quiet_for_100_ms() {
    isolate!();
    let (wrapper, _) = wrap("-t 1h --drain", &format!("obey serve={ADDRESS}"));
    takes(ms(100), || terminate(&wrapper)).exits(0);
}

#[test]
fn a_service_without_ports_is_not_held() {
    isolate!();
    let (wrapper, _) = wrap("-t 1h --drain", "obey");
    terminate(&wrapper).exits(0);
}

#[test]
fn an_idle_keep_alive_connection_holds_it() {
    isolate!();
    let (wrapper, app, mut client) = draining("-t 1h --drain", ADDRESS, ADDRESS);
    app.tell("answer");
    client.await_answer();
    pause();
    app.gets_only(&[]);
    drop(client);
    wrapper.wait().exits(143);
}

#[test]
fn a_connection_in_the_accept_queue_holds_it() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --drain", &format!("default=TERM listen={ADDRESS}"));
    let mut client = Client::connect(ADDRESS);
    client.ask("/slow");
    wrapper.signal("TERM");
    app.gets_only(&[]);
    app.tell("accept");
    loses_nothing(&wrapper, &app, client).exits(143);
}

#[test]
fn a_request_that_arrives_during_the_drain_holds_it_too() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --drain", &format!("default=TERM serve={ADDRESS}"));
    let first = Client::connect(ADDRESS);
    wrapper.signal("TERM");
    pause();
    let second = request_in_flight(ADDRESS);
    drop(first);
    loses_nothing(&wrapper, &app, second).exits(143);
}

#[test]
fn a_request_whose_client_has_hung_up_holds_it_until_the_service_is_done() {
    isolate!();
    let (wrapper, app, client) = draining("-t 1h --drain", ADDRESS, ADDRESS);
    drop(client);
    app.gets_only(&[]);
    app.order("answer");
    wrapper.wait().exits(143);
}

#[test]
fn a_connection_that_the_service_has_closed_and_flushed_is_over() {
    isolate!();
    let (wrapper, _) = wrap("-t 1h --drain", &format!("obey serve={ADDRESS}"));
    let [in_time_wait, _in_fin_wait_2] = [(); 2].map(|()| {
        let mut client = Client::connect(ADDRESS);
        client.ask("/close");
        client.await_answer();
        client
    });
    drop(in_time_wait);
    terminate(&wrapper).exits(0);
}

#[test]
fn an_answer_that_a_slow_reader_has_not_taken_holds_it() {
    isolate!();
    files::write("/proc/sys/net/ipv4/tcp_rmem", "4096 4096 4096");
    let (wrapper, app) = wrap("-t 1h --drain", &format!("obey serve={ADDRESS}"));
    let mut client = Client::connect(ADDRESS);
    client.ask("/large");
    journal::await_entry("app asked /large");
    wrapper.signal("TERM");
    app.gets_only(&[]);
    assert_eq!(client.await_answer().body.len(), 100_000);
    wrapper.wait().exits(0);
}

#[test]
fn outgoing_connections_and_other_peoples_ports_do_not_hold_it() {
    isolate!();
    let database = "127.0.0.1:5432";
    Puppet::start(&format!("database serve={database}"));
    let (wrapper, _) = wrap("-t 1h --drain", &format!("obey serve={ADDRESS} connect={database}"));
    terminate(&wrapper).exits(0);
}

#[test]
fn the_ports_of_every_process_of_the_service_are_found() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --drain", &format!("obey serve={ADDRESS}"));
    app.child("worker obey serve=127.0.0.1:9090");
    let client = Client::connect("127.0.0.1:9090");
    wrapper.signal("TERM");
    app.gets_only(&[]);
    drop(client);
    wrapper.wait().exits(0);
}

#[test]
fn drain_port_leaves_the_other_ports_out() {
    isolate!();
    let (wrapper, app) =
        wrap("-t 1h --drain-port 8080", &format!("obey serve={ADDRESS} serve=127.0.0.1:9090"));
    let _metrics = Client::connect("127.0.0.1:9090");
    let client = request_in_flight(ADDRESS);
    wrapper.signal("TERM");
    loses_nothing(&wrapper, &app, client).exits(0);
}

#[test]
fn the_drain_begins_after_the_hooks_and_the_delay() {
    isolate!();
    let options = "-t 1h --drain --delay 50ms --pre-stop 'puppet hook'";
    let (wrapper, app) = wrap(options, &format!("obey serve={ADDRESS}"));
    wrapper.signal("TERM");
    let hook = Puppet::ready("hook");
    pause();
    let client = request_in_flight(ADDRESS);
    hook.exit(0);
    pause();
    loses_nothing(&wrapper, &app, client).exits(0);
}

#[test]
fn it_ends_the_moment_the_service_is_gone() {
    isolate!();
    let (wrapper, app, _client) = draining("-t 1h --drain", ADDRESS, ADDRESS);
    wrapper.await_saying("received");
    app.exit(3);
    wrapper.wait().exits(3);
}

#[test]
fn it_works_without_netlink_in_stop_and_in_a_started_service() {
    isolate!();
    let steps = format!("default=TERM serve={ADDRESS}");
    for prefix in ["", "deny netlink EPERM"] {
        let app = unwrapped(&steps);
        let client = request_in_flight(ADDRESS);
        let stop = spawn(&format!("{prefix} lameduck stop --drain {}", app.pid()));
        loses_nothing(&stop, &app, client).exits(0);
    }
    let (_, app) = start("--drain", &steps);
    let client = request_in_flight(ADDRESS);
    let restart = spawn(&format!("lameduck restart {FILES} sleep 600"));
    loses_nothing(&restart, &app, client).exits(0);
}

#[test]
fn a_drain_given_to_stop_protects_a_service_whose_wrapper_has_none() {
    isolate!();
    let (_, app) = start("", &format!("default=TERM serve={ADDRESS}"));
    let client = request_in_flight(ADDRESS);
    let stop = spawn("lameduck stop --drain --pidfile app.pid");
    loses_nothing(&stop, &app, client).exits(0);
}

#[test]
fn stop_does_not_take_another_network_namespace_for_an_idle_one() {
    isolate!();
    let (_, app) = launch("unshare --net puppet app obey loopback serve=127.0.0.1:8080");
    app.tell(&format!("connect={ADDRESS}"));
    let stop = stop("-t 72s --reserve 70s --drain", app.pid());
    app.gets_only(&[]);
    stop.wait().exits(0);
}

#[test]
fn a_connection_holds_it_after_a_hook_has_made_the_service_close_its_listener() {
    isolate!();
    let (wrapper, app) =
        wrap("-t 1h --drain --pre-stop 'puppet hook'", &format!("listen={ADDRESS}"));
    let _client = Client::connect(ADDRESS);
    app.tell("accept-one");
    wrapper.signal("TERM");
    let hook = Puppet::ready("hook");
    app.tell("stop-listening");
    hook.exit(0);
    pause();
    app.gets_only(&[]);
}
