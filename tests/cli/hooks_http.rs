//! Hooks that are HTTP requests.

use std::io::{BufReader, Write};
use std::net::{TcpListener, TcpStream};

use crate::common::*;
use crate::support::http::Message;

const URL: &str = "http://127.0.0.1:8080";

fn call(hook: &str) -> Finished {
    files::write("hook", hook);
    run(r#"lameduck --post-stop "$(cat hook)" true"#)
}

/// The one request that the hook makes, without a warning.
#[track_caller]
fn request_of(server: &Server, hook: &str) -> Message {
    let before = server.requests().len();
    call(hook).exits(0).says_nothing();
    assert_eq!(server.requests().len(), before + 1);
    server.requests().remove(before)
}

/// A `stop` whose pre-stop hook has been given the beginning of an answer.
fn half_answered(beginning: &str, options: &str, app: &Puppet) -> (Process, TcpStream) {
    let listener = TcpListener::bind(ADDRESS).unwrap();
    let stop = stop(&format!("-t 1h {options} --pre-stop {URL}"), app.pid());
    let (mut stream, _) = listener.accept().unwrap();
    Message::read(&mut BufReader::new(&stream)).unwrap();
    stream.write_all(beginning.as_bytes()).unwrap();
    (stop, stream)
}

#[test]
fn a_bare_url_is_a_get_with_its_query() {
    isolate!();
    let server = Server::with_status(ADDRESS, 200);
    let request = request_of(&server, &format!("{URL}/out?ip=10.0.0.1&enabled=false"));
    assert_eq!(request.first_line, "GET /out?ip=10.0.0.1&enabled=false HTTP/1.1");
    assert_eq!(request.header("host"), Some(ADDRESS));
    assert_eq!(request.header("content-length"), None);
    assert_eq!(request_of(&server, &format!("{URL}?a=1#b")).first_line, "GET /?a=1 HTTP/1.1");
}

#[test]
fn any_method_takes_a_body_and_a_header_replaces_the_default_one() {
    isolate!();
    let server = Server::with_status(ADDRESS, 200);
    for method in ["GET", "DELETE", "PURGE"] {
        let request = request_of(&server, &format!("{method} {URL} -d a=1 -H 'Host: shop'"));
        assert_eq!((&request.body[..], request.header("host")), (&b"a=1"[..], Some("shop")));
    }
}

#[test]
fn a_streamed_answer_is_read_to_its_end() {
    isolate!();
    for (beginning, end) in [
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", "0\r\n\r\n"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\na", "b"),
        ("HTTP/1.0 200 OK\r\n\r\na", "b"),
        ("HTTP/1.1 102 Processing\r\n\r\n", "HTTP/1.1 204\r\n\r\n"),
    ] {
        let app = unwrapped("obey");
        let (stop, mut stream) = half_answered(beginning, "--hook-timeout 1m", &app);
        app.gets_only(&[]);
        stream.write_all(end.as_bytes()).unwrap();
        drop(stream);
        stop.wait().exits(0);
    }
}

#[test]
fn an_answer_that_is_cut_off_or_never_ends_is_no_success() {
    isolate!();
    let app = unwrapped("");
    let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n";
    for beginning in ["", chunked, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\na"] {
        let (stop, stream) = half_answered(beginning, "--hook-timeout 1m", &app);
        drop(stream);
        stop.wait().exits(1).says("closed the connection");
    }
    let (stop, _stream) = half_answered(chunked, "--hook-timeout 1s", &app);
    stop.wait().exits(1).says("timed out");
    app.has_got(&[]);
}

#[test]
fn a_long_answer_passes() {
    isolate!();
    let body = "a".repeat(20_000_000);
    let reply = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    request_of(&Server::with_reply(ADDRESS, reply), URL);
}

#[test]
fn a_silent_address_does_not_use_up_the_timeout() {
    isolate!();
    files::write("hosts", "127.0.0.2 registry\n127.0.0.3 registry\n");
    run("mount --bind hosts /etc/hosts").exits(0);
    // The resolver picks the order, so each address is the silent one in turn.
    for (silent, alive) in [("127.0.0.2:81", "127.0.0.3:81"), ("127.0.0.3:82", "127.0.0.2:82")] {
        // With its queue full, a listener drops every further SYN.
        let listener = TcpListener::bind(silent).unwrap();
        socket2::SockRef::from(&listener).listen(0).unwrap();
        let _queued = TcpStream::connect(silent).unwrap();
        let port = listener.local_addr().unwrap().port();
        request_of(&Server::with_status(alive, 200), &format!("http://registry:{port}/"));
    }
}

#[test]
fn localhost_needs_no_hosts_file() {
    isolate!();
    run("mount --bind /dev/null /etc/hosts").exits(0);
    request_of(&Server::with_status(ADDRESS, 200), "http://localhost:8080/");
    request_of(&Server::with_status("[::1]:8081", 200), "http://App.LocalHost.:8081/");
}

#[test]
fn the_method_headers_and_body_are_sent() {
    isolate!();
    let server = Server::with_status(ADDRESS, 204);
    let headers = "-H 'Content-Type: application/json' -H X-Token:abc";
    let request = request_of(&server, &format!(r#"PUT {URL}/a {headers} -d '{{"up": false}}'"#));
    assert_eq!(request.first_line, "PUT /a HTTP/1.1");
    assert_eq!(request.header("content-type"), Some("application/json"));
    assert_eq!(request.header("x-token"), Some("abc"));
    assert_eq!(request.body, br#"{"up": false}"#);
}

#[test]
fn a_method_without_a_body_sends_none() {
    isolate!();
    let server = Server::with_status(ADDRESS, 200);
    for method in ["POST", "PUT", "DELETE", "PATCH", "HEAD"] {
        let request = request_of(&server, &format!("{method} {URL}"));
        assert_eq!(request.first_line, format!("{method} / HTTP/1.1"));
        assert_eq!(request.header("transfer-encoding"), None, "{method}");
    }
}

#[test]
fn a_body_without_a_method_is_a_post_as_in_curl() {
    isolate!();
    let server = Server::with_status(ADDRESS, 200);
    let request = request_of(&server, &format!("{URL}/ -d state=down"));
    assert_eq!(request.first_line, "POST / HTTP/1.1");
    assert_eq!(request.header("content-type"), Some("application/x-www-form-urlencoded"));
}

#[test]
fn at_file_works_as_in_curl() {
    isolate!();
    let server = Server::with_status(ADDRESS, 200);
    files::write("headers", "X-One: 1\r\nX-Two: 2\n\n");
    files::write("body", "a=1\n&b=2\r\n");
    let request = request_of(&server, &format!("POST {URL}/ -H @headers -d @body"));
    assert_eq!(["x-one", "x-two"].map(|it| request.header(it)), [Some("1"), Some("2")]);
    assert_eq!(request.body, b"a=1&b=2");
}

#[test]
fn a_file_is_read_when_the_hook_runs_so_that_a_token_may_rotate() {
    isolate!();
    let server = Server::with_status(ADDRESS, 200);
    files::write("token", "X-Token: old\n");
    let (wrapper, _) = wrap(&format!("-t 1m --pre-stop '{URL}/out -H @token'"), "obey");
    files::write("token", "X-Token: new\n");
    terminate(&wrapper).exits(0);
    assert_eq!(server.requests()[0].header("x-token"), Some("new"));
    journal::assert_order(&["server got GET /out", "app got TERM"]);
}

#[test]
fn credentials_in_the_url_become_basic_authentication() {
    isolate!();
    let server = Server::with_status(ADDRESS, 200);
    let request = request_of(&server, "http://user:pass@127.0.0.1:8080/");
    assert_eq!(request.header("authorization"), Some("Basic dXNlcjpwYXNz"));
    assert_eq!(request.header("host"), Some(ADDRESS));
    for (credentials, encoded) in [("me:p%40ss", "bWU6cEBzcw=="), ("token", "dG9rZW46")] {
        let request = request_of(&server, &format!("http://{credentials}@{ADDRESS}/"));
        assert_eq!(request.header("authorization"), Some(&*format!("Basic {encoded}")));
    }
}

#[test]
fn the_host_may_be_a_name_or_an_ipv6_address() {
    isolate!();
    request_of(&Server::with_status(ADDRESS, 200), "http://localhost:8080/");
    request_of(&Server::with_status("[::1]:8081", 200), "http://[::1]:8081/");
}

#[test]
fn a_redirect_is_not_followed_and_is_no_success() {
    isolate!();
    let elsewhere = Server::with_status("127.0.0.1:8081", 200);
    let redirect =
        "HTTP/1.1 302 Found\r\nLocation: http://127.0.0.1:8081/\r\nContent-Length: 0\r\n\r\n";
    let _server = Server::with_reply(ADDRESS, redirect);
    call(URL).exits(0).says("302");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_proxy_variable_of_the_service_does_not_divert_a_call_to_loopback() {
    isolate!();
    let [server, proxy] = [ADDRESS, "127.0.0.1:3128"].map(|it| Server::with_status(it, 200));
    let variables = "http_proxy=http://127.0.0.1:3128 ALL_PROXY=http://127.0.0.1:3128";
    run(&format!("env {variables} lameduck --post-stop {URL} true")).exits(0);
    assert_eq!([server.requests().len(), proxy.requests().len()], [1, 0]);
}

#[test]
fn a_malformed_request_is_refused_at_start_up() {
    isolate!();
    for rest in ["-X PUT", "-H", "-H no-colon", "-d \"open", "stray"] {
        is_refused(&format!("lameduck --post-stop '{URL}/ {rest}'"), "post-stop");
    }
    is_refused("lameduck --post-stop http://", "post-stop");
}

#[test]
#[cfg(not(feature = "https"))]
fn without_the_feature_https_is_refused_at_start_up() {
    isolate!();
    is_refused("lameduck --post-stop 'PUT https://127.0.0.1:8443/'", "https");
}
