//! `stop --port`: the owner of a TCP listener.

use std::net::{TcpListener, UdpSocket};

use crate::common::*;

#[test]
fn the_listener_is_stopped_and_the_port_is_free_at_once() {
    isolate!();
    for address in [ADDRESS, "0.0.0.0:8080", "[::1]:8080", "[::]:8080"] {
        let app = unwrapped(&format!("obey listen={address}"));
        run("lameduck stop --port 8080").exits(0);
        TcpListener::bind(address).unwrap();
        assert_eq!(app.signals(), ["TERM"], "{address}");
    }
}

#[test]
fn past_the_grace_the_port_is_free_too() {
    isolate!();
    unwrapped(&format!("listen={ADDRESS}"));
    run("lameduck stop --port 8080 -t 100ms").exits(0).says("killed");
    TcpListener::bind(ADDRESS).unwrap();
}

#[test]
fn the_listener_is_found_without_netlink() {
    isolate!();
    let app = unwrapped("obey listen=[::]:8080");
    run("deny netlink EPERM lameduck stop --port 8080").exits(0);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_client_and_a_listener_on_another_port_are_left_alone() {
    isolate!();
    unwrapped(&format!("obey serve={ADDRESS}"));
    let client = Puppet::start(&format!("client connect={ADDRESS} listen=127.0.0.1:8081"));
    run("lameduck stop --port 8080").exits(0);
    run("lameduck stop --port 8080").exits(0);
    client.has_got(&[]);
}

#[test]
fn a_port_without_a_tcp_listener_is_already_stopped() {
    isolate!();
    let _udp = UdpSocket::bind(ADDRESS).unwrap();
    run("lameduck stop --port 8080").exits(0).says("8080");
}

#[test]
fn owners_that_are_one_family_are_stopped_from_the_top() {
    isolate!();
    let master = unwrapped(&format!("listen={ADDRESS}"));
    let worker = master.child("worker obey listen=[::1]:8080");
    let stop = spawn("lameduck stop --port 8080");
    master.await_signal("TERM");
    worker.gets_only(&[]);
    master.exit(0);
    stop.wait().exits(0);
    assert!(!worker.is_alive());
}

#[test]
fn unrelated_owners_are_listed_and_refused() {
    isolate!();
    let first = Puppet::start(&format!("first name=first listen={ADDRESS}"));
    let second = Puppet::start("second name=second listen=[::1]:8080");
    let finished = run("lameduck stop --port 8080").exits(1);
    finished.says(&first.pid().to_string()).says(&second.pid().to_string());
    first.has_got(&[]);
    second.has_got(&[]);
}

#[test]
fn a_wrapped_listener_is_stopped_through_its_wrapper() {
    isolate!();
    let (wrapper, app) = wrap("", &format!("obey listen={ADDRESS}"));
    run("lameduck stop --port 8080").exits(0);
    assert_eq!(app.await_signal("TERM"), wrapper.pid());
}

#[test]
fn a_number_that_is_no_port_is_a_usage_error() {
    isolate!();
    for port in ["0", "65536", "http"] {
        run(&format!("lameduck stop --port {port}")).exits(2).says(port);
    }
}

#[test]
fn a_listener_behind_a_wrapped_start_script_is_stopped_through_the_wrapper() {
    isolate!();
    let (wrapper, app) =
        launch(&format!("lameduck sh -c 'puppet app obey listen={ADDRESS}; true'"));
    run("lameduck stop --port 8080").exits(0);
    assert_eq!(app.await_signal("TERM"), wrapper.pid());
}
