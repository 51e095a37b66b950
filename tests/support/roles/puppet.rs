//! `puppet NAME [STEP]...`: the scripted service.
//!
//! It takes the steps, writes `NAME ready PID` to the journal, and then takes the steps that the
//! test sends. Each signal is recorded as `NAME got TERM from PID`, and by default ends nothing.
//!
//! | Step | Effect |
//! |---|---|
//! | `obey` | exit with 0 on TERM |
//! | `on=SIG:STEP` | take the step whenever the signal comes |
//! | `exit=CODE` | write `NAME exits`, and exit |
//! | `catch=SIG`, `ignore=SIG`, `default=SIG` | change a signal's action |
//! | `spawn=LINE` | run a shell line as a child |
//! | `no-reaping` | leave dead children as zombies |
//! | `setsid` | move to a new session |
//! | `name=BYTES` | rename the process |
//! | `thread=NAME`, `parked-thread=NAME` | start a busy thread, or an idle one |
//! | `park=NAME`, `end=NAME` | make the threads of that name idle, or end them |
//! | `end-main-thread` | go on in another thread, so that the state is `Z` |
//! | `listen=ADDRESS` | listen, but accept nothing |
//! | `accept` | begin to serve on what `listen` opened |
//! | `accept-one`, `stop-listening` | hold one connection of what `listen` opened, or close that |
//! | `serve=ADDRESS`, `answer` | see `server.rs` |
//! | `connect=ADDRESS` | hold a connection as a client |
//! | `listen-unix=PATH`, `accept-unix`, `connect-unix=PATH` | the same for a unix socket, one at a time |
//! | `half-close`, `hang-up` | end the writing on the TCP connections that it holds, or close all |
//! | `lock=FILE`, `flock=FILE` | hold a POSIX lock on the file, or a BSD one |
//! | `loopback` | bring the interface up, after `unshare --net` |
//! | `print=TEXT` | write a line to stdout |
//! | `read-line` | read stdin, and write `NAME read TEXT` |
//! | `undumpable` | hide its descriptors from other processes of its user |
//! | `nothing` | only confirm that it is there |

use std::collections::HashMap;
use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::{process, ptr, thread};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::stat::Mode;
use nix::unistd::{mkfifo, setsid};

use super::recorder::{self, Recorder};
use super::server;
use super::threads::{Activity, NamedThread};
use crate::support::process::shell;
use crate::support::{journal, sandbox, signal};

pub fn control_path(name: &str) -> PathBuf {
    sandbox::root().join(format!(".{name}.control"))
}

pub fn main(arguments: &[OsString]) -> ! {
    let mut puppet = Puppet::new(arguments[0].to_str().unwrap());
    for step in &arguments[1..] {
        puppet.take(step.as_bytes());
    }
    puppet.note(&format!("ready {}", process::id()));
    puppet.await_orders()
}

struct Puppet {
    name: String,
    recorder: Recorder,
    control: File,
    reactions: HashMap<i32, String>,
    threads: Vec<NamedThread>,
    listeners: Vec<TcpListener>,
    connections: Vec<TcpStream>,
    unix_listeners: Vec<UnixListener>,
    unix_connections: Vec<UnixStream>,
    reaps: bool,
    leaves_main_thread: bool,
}

impl Puppet {
    fn new(name: &str) -> Self {
        let recorder = Recorder::install();
        let path = control_path(name);
        // An earlier puppet may have had this name.
        let _ = fs::remove_file(&path);
        mkfifo(&path, Mode::S_IRWXU).unwrap();
        Self {
            name: name.to_owned(),
            recorder,
            control: File::options().read(true).write(true).open(path).unwrap(),
            reactions: HashMap::new(),
            threads: Vec::new(),
            listeners: Vec::new(),
            connections: Vec::new(),
            unix_listeners: Vec::new(),
            unix_connections: Vec::new(),
            reaps: true,
            leaves_main_thread: false,
        }
    }

    fn await_orders(mut self) -> ! {
        while !self.leaves_main_thread {
            let order = self.next_order();
            self.record_signals();
            if let Some(step) = order {
                self.take(&step);
                self.note(&format!("did {}", step.escape_ascii()));
            }
        }
        self.leaves_main_thread = false;
        thread::spawn(move || self.await_orders());
        // SAFETY: this ends only the calling thread, which has given away all that it owned.
        unsafe { libc::syscall(libc::SYS_exit, 0) };
        unreachable!()
    }

    /// Returns without an order when a signal came.
    fn next_order(&mut self) -> Option<Vec<u8>> {
        let sources = [self.control.as_fd(), self.recorder.as_fd()];
        let mut sources = sources.map(|source| PollFd::new(source, PollFlags::POLLIN));
        poll(&mut sources, PollTimeout::NONE).ok()?;
        if !sources[0].any()? {
            return None;
        }
        let (mut line, mut byte) = (Vec::new(), [0]);
        while self.control.read_exact(&mut byte).is_ok() && byte != *b"\n" {
            line.push(byte[0]);
        }
        Some(line)
    }

    fn record_signals(&mut self) {
        while let Some((number, sender)) = self.recorder.take() {
            if number == libc::SIGCHLD {
                // SAFETY: waitpid accepts a null status.
                while self.reaps && unsafe { libc::waitpid(-1, ptr::null_mut(), libc::WNOHANG) } > 0
                {
                }
                continue;
            }
            self.note(&format!("got {} from {sender}", signal::name(number)));
            if let Some(step) = self.reactions.get(&number).cloned() {
                self.take(step.as_bytes());
            }
        }
    }

    fn take(&mut self, step: &[u8]) {
        let mut parts = step.splitn(2, |byte| *byte == b'=');
        let (verb, bytes) = (parts.next().unwrap(), parts.next().unwrap_or_default());
        let text = &*String::from_utf8_lossy(bytes);
        match &*String::from_utf8_lossy(verb) {
            "obey" => self.take(b"on=TERM:exit=0"),
            "on" => {
                let (name, step) = text.split_once(':').unwrap();
                self.reactions.insert(signal::number(name), step.to_owned());
            }
            "exit" => {
                self.note("exits");
                process::exit(text.parse().unwrap());
            }
            "catch" => recorder::catch(signal::number(text)),
            "ignore" => recorder::set_action(signal::number(text), libc::SIG_IGN),
            "default" => recorder::set_action(signal::number(text), libc::SIG_DFL),
            "spawn" => drop(shell(text).spawn().unwrap()),
            "no-reaping" => self.reaps = false,
            "setsid" => drop(setsid().unwrap()),
            "name" => prctl::set_name(&CString::new(bytes).unwrap()).unwrap(),
            "thread" => self.start_thread(bytes, Activity::Busy),
            "parked-thread" => self.start_thread(bytes, Activity::Parked),
            "park" => (self.threads.iter())
                .filter(|thread| thread.name == bytes)
                .for_each(|thread| thread.switch_to(Activity::Parked)),
            "end" => (self.threads.extract_if(.., |thread| thread.name == bytes))
                .for_each(NamedThread::end),
            "end-main-thread" => self.leaves_main_thread = true,
            "listen" => self.listeners.push(TcpListener::bind(text).unwrap()),
            "accept" => server::serve(self.name.clone(), self.listeners.pop().unwrap()),
            "serve" => server::serve(self.name.clone(), TcpListener::bind(text).unwrap()),
            "accept-one" => self.connections.push(self.listeners[0].accept().unwrap().0),
            "stop-listening" => self.listeners.clear(),
            "answer" => server::answer_slow_requests(),
            "connect" => self.connections.push(TcpStream::connect(text).unwrap()),
            "listen-unix" => self.unix_listeners.push(UnixListener::bind(text).unwrap()),
            "accept-unix" => self.unix_connections.push(self.unix_listeners[0].accept().unwrap().0),
            "connect-unix" => self.unix_connections.push(UnixStream::connect(text).unwrap()),
            "half-close" => {
                self.connections.iter().for_each(|it| it.shutdown(Shutdown::Write).unwrap())
            }
            "hang-up" => (self.connections, self.unix_connections) = Default::default(),
            "print" => drop(io::stdout().write_all(&[bytes, b"\n"].concat())),
            "read-line" => {
                let line = io::stdin().lines().next().and_then(Result::ok);
                self.note(&format!("read {}", line.unwrap_or_default()));
            }
            "undumpable" => prctl::set_dumpable(false).unwrap(),
            kind @ ("lock" | "flock") => {
                let file = File::options().write(true).open(text).unwrap();
                match kind {
                    "flock" => file.lock().unwrap(),
                    // SAFETY: the call takes no pointer.
                    _ => assert_eq!(unsafe { libc::lockf(file.as_raw_fd(), libc::F_LOCK, 0) }, 0),
                }
                std::mem::forget(file);
            }
            "loopback" => super::init::raise_loopback(),
            "nothing" => {}
            unknown => panic!("a puppet has no step `{unknown}`"),
        }
    }

    fn start_thread(&mut self, name: &[u8], activity: Activity) {
        self.threads.push(NamedThread::start(name, activity));
    }

    fn note(&self, event: &str) {
        journal::append(&format!("{} {event}", self.name));
    }
}
