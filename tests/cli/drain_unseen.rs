//! `--drain` and work that a plain list of open TCP connections does not show.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::unix::net::UnixStream;
use std::thread::sleep;
use std::time::Instant;

use crate::common::*;

/// Makes a short connection every 20 ms for a second after the request. False if this machine
/// stalled for so long that the service really was quiet.
fn holds_for_short_connections(line: &str, visit: impl Fn() -> std::io::Result<()>) -> bool {
    let (wrapper, _) = launch(line);
    let mut last = Instant::now();
    wrapper.signal("TERM");
    for _ in 0..50 {
        let began = Instant::now();
        let result = visit();
        if last.elapsed() > ms(90) {
            wrapper.wait();
            return false;
        }
        result.expect("the service should still be there");
        last = began;
        sleep(ms(20));
    }
    wrapper.wait().exits(0);
    true
}

#[test]
fn connections_that_come_and_go_between_two_readings_hold_it() {
    isolate!();
    let visit = || {
        let mut client = TcpStream::connect(ADDRESS)?;
        client.write_all(b"GET /close HTTP/1.1\r\n\r\n")?;
        client.read_to_end(&mut Vec::new()).map(drop)
    };
    for (prefix, drain) in
        [("", "--drain"), ("", "--drain-idle 100ms"), ("deny netlink EPERM", "--drain")]
    {
        let line = format!("{prefix} lameduck -t 1h {drain} -- puppet app obey serve={ADDRESS}");
        await_that("a second without a stall", || holds_for_short_connections(&line, visit));
    }
}

#[test]
fn short_connections_to_another_port_do_not_hold_it() {
    isolate!();
    Puppet::start("other serve=127.0.0.1:9090");
    let (wrapper, app) = wrap("-t 1h --drain", &format!("serve={ADDRESS}"));
    wrapper.signal("TERM");
    await_that("the stop signal", || {
        drop(TcpStream::connect("127.0.0.1:9090"));
        !app.signals().is_empty()
    });
}

#[test]
fn a_half_closed_connection_holds_it_until_the_service_lets_go() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --drain", &format!("obey listen={ADDRESS}"));
    let mut client = TcpStream::connect(ADDRESS).unwrap();
    app.tell("accept-one");
    app.tell("half-close");
    assert_eq!(client.read(&mut [0]).unwrap(), 0);
    wrapper.signal("TERM");
    wrapper.await_saying("draining");
    app.gets_only(&[]);

    // The kernel now lists the connection no more, and the upload is still unread.
    client.write_all(b"the rest").unwrap();
    client.shutdown(Shutdown::Write).unwrap();
    pause();
    app.gets_only(&[]);
    app.order("hang-up");
    wrapper.wait().exits(0);
}

#[test]
fn a_connection_to_a_unix_socket_holds_it_queued_or_accepted() {
    isolate!();
    for prefix in ["", "deny netlink EPERM"] {
        let line =
            format!("{prefix} lameduck -t 1h --drain -- puppet app obey listen-unix=app.sock");
        let (wrapper, app) = launch(&line);
        let _client = UnixStream::connect("app.sock").unwrap();
        wrapper.signal("TERM");
        app.gets_only(&[]);
        app.tell("accept-unix");
        app.gets_only(&[]);
        app.order("hang-up");
        assert!(!wrapper.wait().exits(0).stderr.contains("warning"));
        std::fs::remove_file("app.sock").unwrap();
    }
}

#[test]
fn unix_connections_inside_the_service_or_of_others_do_not_hold_it() {
    isolate!();
    Puppet::start("other listen-unix=other.sock");
    let steps =
        "obey listen-unix=app.sock connect-unix=app.sock accept-unix connect-unix=other.sock";
    let (wrapper, _) = wrap("-t 1h --drain", steps);
    terminate(&wrapper).exits(0);
}
