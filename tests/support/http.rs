//! Just enough HTTP/1.1: a server for hooks to call, and a client for a puppet's `serve` step.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::journal;
use super::wait::PATIENCE;

pub const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

/// A request or a response.
#[derive(Clone, Debug)]
pub struct Message {
    pub first_line: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Message {
    /// The next message, or nothing once the connection has ended.
    pub fn read(from: &mut impl BufRead) -> Option<Self> {
        let mut lines = from.lines().map_while(Result::ok);
        let first_line = lines.next()?;
        let header = |line: String| {
            let (name, value) = line.split_once(':')?;
            Some((name.to_lowercase(), value.trim().to_owned()))
        };
        let mut message =
            Self { first_line, headers: lines.map_while(header).collect(), body: Vec::new() };
        let length = message.header("content-length").unwrap_or("0");
        message.body = vec![0; length.parse().ok()?];
        from.read_exact(&mut message.body).ok()?;
        Some(message)
    }

    pub fn header(&self, lowercase_name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(name, _)| name == lowercase_name);
        found.map(|(_, value)| value.as_str())
    }
}

/// Gives every request the same reply, and writes `server got METHOD PATH` to the journal.
pub struct Server {
    requests: Arc<Mutex<Vec<Message>>>,
}

impl Server {
    pub fn with_status(address: &str, status: u16) -> Self {
        let reply = format!("HTTP/1.1 {status} Status\r\nContent-Length: 0\r\n\r\n");
        Self::with_reply(address, reply)
    }

    /// Connections stay open, so an empty reply makes a server that never answers.
    pub fn with_reply(address: &str, reply: impl Into<Vec<u8>>) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let reply = reply.into();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let record = Arc::clone(&requests);
        thread::spawn(move || {
            let mut kept_open = Vec::new();
            for mut stream in listener.incoming().flatten() {
                if let Some(request) = Message::read(&mut BufReader::new(&stream)) {
                    let entry = format!("server got {}", request.first_line);
                    record.lock().unwrap().push(request);
                    journal::append(&entry);
                    // A client may hang up without reading it all.
                    let _ = stream.write_all(&reply);
                }
                kept_open.push(stream);
            }
        });
        Self { requests }
    }

    pub fn requests(&self) -> Vec<Message> {
        self.requests.lock().unwrap().clone()
    }
}

/// One keep-alive connection, which is closed when it is dropped.
pub struct Client(BufReader<TcpStream>);

impl Client {
    #[track_caller]
    pub fn connect(address: &str) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn ask(&mut self, path: &str) {
        let request = format!("GET {path} HTTP/1.1\r\n\r\n");
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn await_answer(&mut self) -> Message {
        Message::read(&mut self.0).expect("the request was lost")
    }
}
