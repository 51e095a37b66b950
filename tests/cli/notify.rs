//! The messages for systemd, read from a socket of the test's own.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

use crate::common::*;

struct Manager {
    socket: UnixDatagram,
    lines: Vec<String>,
}

impl Manager {
    fn at(address: std::io::Result<SocketAddr>) -> Self {
        let socket = UnixDatagram::bind_addr(&address.unwrap()).unwrap();
        socket.set_nonblocking(true).unwrap();
        let lines = Vec::new();
        Self { socket, lines }
    }

    fn value(&mut self, key: &str) -> Option<String> {
        let mut buffer = [0; 4096];
        while let Ok(length) = self.socket.recv(&mut buffer) {
            let message = String::from_utf8_lossy(&buffer[..length]);
            self.lines.extend(message.lines().map(str::to_owned));
        }
        let mut pairs = self.lines.iter().filter_map(|line| line.split_once('='));
        Some(pairs.rfind(|pair| pair.0 == key)?.1.to_owned())
    }
}

fn wrap_with_socket(name: &str, options: &str) -> (Process, Puppet) {
    launch(&format!("env NOTIFY_SOCKET={name} lameduck {options} puppet app obey"))
}

#[test]
fn a_request_extends_the_stop_timeout_and_the_countdown_is_the_status() {
    isolate!();
    let mut manager = Manager::at(SocketAddr::from_abstract_name("manager"));
    let (wrapper, app) = wrap_with_socket("@manager", "-q -t 200s --delay 1m");
    assert_eq!(procfs::variable(app.pid(), "NOTIFY_SOCKET").unwrap(), "@manager");
    wrapper.signal("TERM");
    let extension = await_value("an extension", || manager.value("EXTEND_TIMEOUT_USEC"));
    assert!(extension.parse::<u64>().unwrap() >= 200_000_000);
    await_value("the countdown", || manager.value("STATUS").filter(|it| it.contains("left")));
    assert_eq!(manager.value("READY"), None, "that is the service's to send");
}

#[test]
fn ready_is_sent_when_the_check_passes() {
    isolate!();
    let mut manager = Manager::at(SocketAddr::from_pathname("manager"));
    wrap_with_socket("$PWD/manager", "--ready 'test -e ready'");
    pause();
    assert_eq!(manager.value("READY"), None);
    files::write("ready", "");
    assert_eq!(await_value("READY", || manager.value("READY")), "1");
}

#[test]
fn a_socket_that_is_not_there_costs_nothing() {
    isolate!();
    for name in ["$PWD/absent", "@absent", "nonsense"] {
        terminate(&wrap_with_socket(name, "").0).exits(0);
    }
}
