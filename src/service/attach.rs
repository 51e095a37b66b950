//! Asking a HotSpot JVM for its stacks over its attach socket, as jstack does.
//!
//! The JVM makes that socket when it gets QUIT while a trigger file is in its `/tmp`. With no such
//! file, QUIT prints every stack on its stdout, so QUIT is sent only when attaching should work.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::socket::{getsockopt, sockopt};
use simd_cesu8::mutf8;

use super::jvm_tmp::Tmp;
use crate::core::Member;
use crate::error::describe;
use crate::inspect::jvm::{JvmAnswer, PlatformThreads, Question, pacing};
use crate::inspect::process::Process;
use crate::inspect::procfs;
use crate::inspect::threads::{dumps_on_quit, is_hotspot};
use crate::signal::Signal;
use crate::sys::clock;

/// Enough for the stacks of some 20,000 threads.
const MOST_BYTES: usize = 32 * 1024 * 1024;
/// The dump of virtual threads is no snapshot. One that takes longer can miss a whole chain of them.
const SHARP: Duration = Duration::from_millis(25);
const POLL: Duration = Duration::from_micros(500);

/// `None` if the process is no HotSpot JVM.
pub fn ask(member: &Member, question: &Question) -> Option<io::Result<JvmAnswer>> {
    match is_hotspot(member.pid) {
        Ok(is_hotspot) => is_hotspot.then(|| Jvm::new(member, question.patience)?.answer(question)),
        Err(error) => Some(Err(error)),
    }
}

/// Call this before a QUIT for a dump. A JVM that is being attached to would take it for the
/// attach's own, and print nothing.
pub fn settle(member: &Member) {
    if Tmp::of(member.pid).is_ok_and(|tmp| tmp.socket_owner().is_none()) {
        ask(member, &Question { patience: Duration::from_millis(100), wants_virtual: &|_| false });
    }
}

struct Jvm {
    process: Process,
    tmp: Arc<Tmp>,
    patience: Duration,
    deadline: Instant,
}

impl Jvm {
    fn new(member: &Member, patience: Duration) -> io::Result<Self> {
        // With no start time to check, only a child of ours is known to be the same process.
        let mut process = Process::pin(member.clone(), member.start.is_some());
        let tmp = Arc::new(Tmp::of(member.pid)?);
        if !process.refresh() {
            return Err(io::Error::other("it has ended"));
        }
        if process.member.suspended {
            return Err(io::Error::other("it is suspended"));
        }
        Ok(Self { process, tmp, patience, deadline: Instant::now() + patience })
    }

    fn answer(&self, question: &Question) -> io::Result<JvmAnswer> {
        let socket = self.attach()?;
        let began = Instant::now();
        let text = match self.exchange(socket, &request_v2("threaddump streaming=0"))? {
            Some(text) => text,
            None => self.run("threaddump", "")?,
        };
        let pause = began.elapsed();
        let dump =
            PlatformThreads::parse(&text).ok_or(io::Error::other("its answer is no dump"))?;
        let carriers = dump.carriers();
        let naps_before = pacing::naps(self.process.pid(), &carriers);
        let (all, gap) = match (question.wants_virtual)(&dump).then(|| self.all_threads()) {
            Some(Ok(all)) => (all, None),
            Some(Err(error)) => (String::new(), dump.hints_at_virtual_threads().then_some(error)),
            None => (String::new(), None),
        };
        let is_blurred = !all.is_empty()
            && began.elapsed() > pause + SHARP
            && pacing::naps(self.process.pid(), &carriers) != naps_before;
        let threads = dump.threads(&all);
        let (cost, ended_at) = (began.elapsed(), clock::now());
        Ok(JvmAnswer { pause, cost, ended_at, threads, carriers, gap, is_blurred })
    }

    /// Only this dump has the virtual threads, and it can only go to a file.
    fn all_threads(&self) -> io::Result<String> {
        let scratch = self.tmp.scratch()?;
        let command = format!("Thread.dump_to_file {}", scratch.path_for_jvm());
        self.run("jcmd", &command)?;
        let file = scratch.open()?;
        drop(scratch);
        read_text(&file)
    }

    fn attach(&self) -> io::Result<UnixStream> {
        if let Some(socket) = self.connect()? {
            self.tmp.mind_socket();
            return Ok(socket);
        }
        // A QUIT that comes after the trigger has gone again would print a dump.
        if Instant::now() >= self.deadline {
            return Err(io::Error::other("there was no time left"));
        }
        if !dumps_on_quit(&self.process.member) {
            return Err(io::Error::other("it does not handle QUIT"));
        }
        if self.has_attach_disabled() {
            return Err(io::Error::other("attaching is disabled"));
        }
        if !self.tmp.has_room_for_socket() {
            return Err(io::Error::other("another user's file is in the place of its socket"));
        }
        let unwritable = |error| format!("its /tmp cannot be written: {}", describe(&error));
        let trigger = self.tmp.trigger().map_err(unwritable).map_err(io::Error::other)?;
        self.tmp.mind_socket();
        let deadline =
            self.deadline.min(Instant::now() + self.patience.saturating_sub(trigger.age));
        let mut must_quit = trigger.is_ours;
        loop {
            // This comes first, since whoever had the trigger before may have just finished.
            if let Some(socket) = self.connect()? {
                self.tmp.attached();
                return Ok(socket);
            }
            if std::mem::take(&mut must_quit) {
                self.process.signal(Signal::QUIT, None)?;
            }
            if Instant::now() >= deadline || self.process.has_exited() {
                return Err(silence());
            }
            thread::sleep(POLL);
        }
    }

    /// Its counters also know of a flag that came from a file, but it need not publish them.
    fn has_attach_disabled(&self) -> bool {
        let by_counters = self.tmp.counters().and_then(|file| {
            let counters = read_text(&file).ok()?;
            let (_, capabilities) = counters.split_once("sun.rt.jvmCapabilities\0")?;
            Some(capabilities.trim_start_matches('\0').starts_with('0'))
        });
        let has_flag = |file| {
            let text = procfs::read_of(self.process.pid(), file);
            text.is_ok_and(|text| text.contains("+DisableAttachMechanism"))
        };
        by_counters.unwrap_or_else(|| has_flag("cmdline") || has_flag("environ"))
    }

    /// `None` if nothing listens there yet.
    fn connect(&self) -> io::Result<Option<UnixStream>> {
        let socket = match self.tmp.connect() {
            Ok(socket) => socket,
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::ConnectionRefused => return Ok(None),
                _ => return Err(or_silence(error)),
            },
        };
        // Anyone can put a socket in /tmp.
        match getsockopt(&socket, sockopt::PeerCredentials)?.pid() == self.process.pid().as_raw() {
            true => Ok(Some(socket)),
            false => Err(io::Error::other("its attach socket belongs to another process")),
        }
    }

    /// Version 1 of the protocol, which every JVM knows: a command and three arguments.
    fn run(&self, command: &str, argument: &str) -> io::Result<String> {
        let answer = self.exchange(self.attach()?, &format!("1\0{command}\0{argument}\0\0\0"))?;
        answer.ok_or_else(|| io::Error::other(format!("it refused {command}")))
    }

    /// `None` if the JVM refuses the request. An answer begins with a line that holds 0.
    fn exchange(&self, mut socket: UnixStream, request: &str) -> io::Result<Option<String>> {
        socket.write_all(request.as_bytes())?;
        socket.set_nonblocking(false)?;
        let answer = read_bounded(|buffer| {
            let left = self.deadline.saturating_duration_since(Instant::now());
            socket.set_read_timeout(Some(left)).map_err(|_| silence())?;
            socket.read(buffer).map_err(or_silence)
        })?;
        // HotSpot writes names in Java's own variant of UTF-8.
        Ok(answer.starts_with(b"0\n").then(|| mutf8::decode_lossy(&answer).into_owned()))
    }
}

/// Only version 2 takes options. Unless told otherwise, JDK 25 streams a dump while its threads
/// stand still. That takes four times as long, and a slow reader would prolong the pause.
fn request_v2(command: &str) -> String {
    format!("2\0{}\0{command}\0", command.len() + 1)
}

fn read_text(mut file: &File) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read_bounded(|buffer| file.read(buffer))?).into_owned())
}

fn read_bounded(mut read: impl FnMut(&mut [u8]) -> io::Result<usize>) -> io::Result<Vec<u8>> {
    let (mut text, mut buffer) = (Vec::new(), vec![0; 64 * 1024]);
    loop {
        let length = read(&mut buffer)?;
        if length == 0 {
            return Ok(text);
        }
        if text.len() + length > MOST_BYTES || text.try_reserve(length).is_err() {
            return Err(ErrorKind::FileTooLarge.into());
        }
        text.extend(&buffer[..length]);
    }
}

fn silence() -> io::Error {
    io::Error::other("it does not answer")
}

fn or_silence(error: io::Error) -> io::Error {
    if error.kind() == ErrorKind::WouldBlock { silence() } else { error }
}
