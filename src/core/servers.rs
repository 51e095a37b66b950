//! Well-known servers that TERM does not stop well, and what does.

use super::member::{Member, Program};
use crate::signal::Signal;

pub struct Server {
    /// How the name of its executable begins, as in php-fpm8.2.
    name: &'static str,
    pub signal: Signal,
    /// Sent when only the reserve is left.
    pub then: Option<Signal>,
    /// `signal` makes it replace its workers, so `then` is due once the old ones have finished.
    pub reloads: bool,
}

const SERVERS: [Server; 8] = [
    Server::new("nginx", Signal::QUIT),
    Server::new("php-fpm", Signal::QUIT),
    Server::new("httpd", Signal::WINCH),
    Server::new("apache2", Signal::WINCH),
    Server::new("haproxy", Signal::USR1),
    // Every signal that ends a uWSGI master cuts its requests, and a reload does not.
    Server { then: Some(Signal::INT), reloads: true, ..Server::new("uwsgi", Signal::HUP) },
    // TERM waits for every session, idle ones too.
    Server { then: Some(Signal::INT), ..Server::new("postgres", Signal::TERM) },
    Server { then: Some(Signal::INT), ..Server::new("postmaster", Signal::TERM) },
];

impl Server {
    const fn new(name: &'static str, signal: Signal) -> Self {
        Self { name, signal, then: None, reloads: false }
    }

    /// A version or a plug-in may follow the name. More, as in nginx-exporter, is another program.
    pub fn named(name: &str) -> Option<&'static Self> {
        let is_variant = |rest: &str| {
            rest.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.')
                .is_empty()
                || ["_python", "-core", ".worker", "-prefork"]
                    .iter()
                    .any(|suffix| rest.starts_with(suffix))
        };
        SERVERS.iter().find(|server| name.strip_prefix(server.name).is_some_and(is_variant))
    }

    /// A script of that name, or busybox's httpd, has no handler for the signal.
    pub fn of(member: &Member) -> Option<&'static Self> {
        let server = Self::named(&member.name)?;
        (member.program == Program::Other && (member.handles(server.signal) || !member.has_masks))
            .then_some(server)
    }
}
