//! A puppet's keep-alive HTTP server. It writes `NAME asked PATH` to the journal.
//!
//! `/slow` is answered after the puppet's `answer` step. `/close` is answered and then closed.
//! `/large` is the same with a body of 100 kB. `/down` gets 503. Anything else is answered at once.

use std::io::{BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::OnceLock;
use std::thread;

use super::threads::spawn_without_signals;
use crate::support::http::Message;
use crate::support::journal;

static SLOW_REQUESTS_ARE_DONE: OnceLock<()> = OnceLock::new();

pub fn serve(name: String, listener: TcpListener) {
    spawn_without_signals(move || {
        for stream in listener.incoming().flatten() {
            let name = name.clone();
            thread::spawn(move || converse(&name, &stream));
        }
    });
}

pub fn answer_slow_requests() {
    SLOW_REQUESTS_ARE_DONE.get_or_init(|| ());
}

fn converse(name: &str, mut stream: &TcpStream) {
    let mut reader = BufReader::new(stream);
    while let Some(request) = Message::read(&mut reader) {
        let path = request.first_line.split(' ').nth(1).unwrap_or_default();
        journal::append(&format!("{name} asked {path}"));
        if path == "/slow" {
            SLOW_REQUESTS_ARE_DONE.wait();
        }
        let length = if path == "/large" { 100_000 } else { 2 };
        let body = "x".repeat(length);
        let status = if path == "/down" { "503 Service Unavailable" } else { "200 OK" };
        let reply = format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n{body}");
        if stream.write_all(reply.as_bytes()).is_err() || ["/close", "/large"].contains(&path) {
            return;
        }
    }
}
