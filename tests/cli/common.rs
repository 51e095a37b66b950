//! Scenes that several topics share.

use std::time::{Duration, Instant};

pub use crate::support::http::{Client, Server};
pub use crate::support::process::mentions;
pub use crate::support::*;

pub const KILLED: i32 = 128 + libc::SIGKILL;
pub const ADDRESS: &str = "127.0.0.1:8080";
/// The options that `start` and `restart` need.
pub const FILES: &str = "--pidfile app.pid --log app.log";
/// Runs the rest of a line as a user who is not root and owns nothing.
pub const AS_STRANGER: &str = "setpriv --reuid 4242 --regid 4242 --clear-groups";
/// The steps that make a puppet look like a JVM.
pub const JVM: &str = "'parked-thread=VM Thread' 'parked-thread=Signal Dispatcher'";

/// What a loaded machine may add to a time. The exact times are tested on the virtual clock.
const SLACK: Duration = Duration::from_secs(4);

/// `lameduck OPTIONS -- puppet app STEPS`, once the puppet is ready.
#[track_caller]
pub fn wrap(options: &str, steps: &str) -> (Process, Puppet) {
    launch(&format!("lameduck {options} -- puppet app {steps}"))
}

/// Starts a line that leads to a puppet named `app`, and waits for that.
#[track_caller]
pub fn launch(line: &str) -> (Process, Puppet) {
    journal::clear();
    (spawn(line), Puppet::ready("app"))
}

/// As `launch`, on a pseudo-terminal.
#[track_caller]
pub fn at_terminal(line: &str) -> (Terminal, Puppet) {
    journal::clear();
    (Terminal::spawn(line), Puppet::ready("app"))
}

/// A puppet named `app` that lameduck knows nothing about.
#[track_caller]
pub fn unwrapped(steps: &str) -> Puppet {
    journal::clear();
    Puppet::start(&format!("app {steps}"))
}

/// `lameduck start OPTIONS -- puppet app STEPS`: the wrapper's pid, and the puppet.
#[track_caller]
pub fn start(options: &str, steps: &str) -> (Pid, Puppet) {
    journal::clear();
    let line = format!("lameduck start {FILES} {options} -- puppet app {steps}");
    run(&line).exits(0);
    let wrapper = pid_in_file();
    wait::await_that("the wrapper to be idle", || procfs::threads(wrapper).len() <= 1);
    (wrapper, Puppet::ready("app"))
}

#[track_caller]
pub fn pid_in_file() -> Pid {
    files::read("app.pid").trim().parse().unwrap()
}

/// Waits until the state file of a started service says that it is stopping.
#[track_caller]
pub fn await_record_of_shutdown() {
    await_that("the record", || files::read("app.pid.state").contains(r#""stopping":true"#));
}

pub fn write_pid_file(pid: Pid) {
    files::write("app.pid", format!("{pid}\n"));
}

pub fn stop(options: &str, target: Pid) -> Process {
    spawn(&format!("lameduck stop {options} {target}"))
}

/// Sends TERM to a wrapper and waits for its end.
#[track_caller]
pub fn terminate(wrapper: &Process) -> Finished {
    wrapper.signal("TERM");
    wrapper.wait()
}

/// Asserts that the action takes the time: never less, and not much more.
#[track_caller]
pub fn takes<T>(time: Duration, action: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = action();
    let taken = start.elapsed();
    let is_on_time = (time..time + SLACK).contains(&taken);
    assert!(is_on_time, "{time:?} was expected, not {taken:?}");
    result
}

/// Asserts that lameduck refuses the settings as a usage error that has the words, and starts nothing.
#[track_caller]
pub fn is_refused(settings: &str, words: &str) {
    let refusal = run(&format!("{settings} -- touch started"));
    assert_eq!(refusal.exits(2).says(words).stdout, "");
    assert!(!files::exists("started"), "`{settings}` ran the command");
}

#[track_caller]
pub fn assert_none_named(name: &str) {
    let left = procfs::named(name);
    assert!(left.is_empty(), "{name} still runs as {left:?}");
}

/// A connection to the puppet `app` with a request that it has read but not answered.
#[track_caller]
pub fn request_in_flight(address: &str) -> Client {
    let before = journal::entries("app asked /slow").len();
    let mut client = Client::connect(address);
    client.ask("/slow");
    await_that("the request to arrive", || journal::entries("app asked /slow").len() > before);
    client
}

/// A pid that nothing has: the sandbox hands them out from 1.
pub const UNUSED_PID: Pid = 30000;
