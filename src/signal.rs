//! Signals by number, real-time ones included, which nix's enum cannot hold.

use std::fmt;
use std::str::FromStr;

use nix::sys::signal::Signal as Named;
use serde::{Deserialize, Serialize};

/// RTMIN as glibc, systemd and Docker number it. musl's own is 35.
const RTMIN: i32 = 34;
const HIGHEST: i32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "i32")]
pub struct Signal(i32);

/// A set of signals in the kernel's layout: signal N is bit N - 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SignalSet(pub u64);

impl Signal {
    pub const ALRM: Self = Self(libc::SIGALRM);
    pub const CHLD: Self = Self(libc::SIGCHLD);
    pub const CONT: Self = Self(libc::SIGCONT);
    pub const HUP: Self = Self(libc::SIGHUP);
    pub const INT: Self = Self(libc::SIGINT);
    pub const KILL: Self = Self(libc::SIGKILL);
    pub const PIPE: Self = Self(libc::SIGPIPE);
    pub const QUIT: Self = Self(libc::SIGQUIT);
    pub const RTMAX: Self = Self(HIGHEST);
    pub const SEGV: Self = Self(libc::SIGSEGV);
    pub const STOP: Self = Self(libc::SIGSTOP);
    pub const TERM: Self = Self(libc::SIGTERM);
    pub const TSTP: Self = Self(libc::SIGTSTP);
    pub const TTIN: Self = Self(libc::SIGTTIN);
    pub const TTOU: Self = Self(libc::SIGTTOU);
    pub const USR1: Self = Self(libc::SIGUSR1);
    pub const WINCH: Self = Self(libc::SIGWINCH);
    pub const XFSZ: Self = Self(libc::SIGXFSZ);

    pub fn new(number: i32) -> Option<Self> {
        (1..=HIGHEST).contains(&number).then_some(Self(number))
    }

    pub fn number(self) -> i32 {
        self.0
    }

    /// The code that a shell gives a death by this signal.
    pub fn exit_code(self) -> u8 {
        128 + self.0 as u8
    }

    pub fn can_be_caught(self) -> bool {
        self != Self::KILL && self != Self::STOP
    }

    /// The kernel's real-time signals begin with the two that glibc keeps for itself.
    pub fn is_real_time(self) -> bool {
        self.0 >= 32
    }

    fn from_name(name: &str) -> Option<Self> {
        let real_time = RTMIN..=HIGHEST;
        let offset = |rest: &str, sign: char| match rest {
            "" => Some(0),
            _ => rest.strip_prefix(sign)?.parse::<u8>().ok().map(i32::from),
        };
        let number = if let Some(rest) = name.strip_prefix("RTMIN") {
            real_time.start() + offset(rest, '+')?
        } else if let Some(rest) = name.strip_prefix("RTMAX") {
            real_time.end() - offset(rest, '-')?
        } else {
            let mut named = Named::iterator();
            return named
                .find_map(|known| (&known.as_str()[3..] == name).then_some(Self(known as i32)));
        };
        real_time.contains(&number).then_some(Self(number))
    }
}

impl TryFrom<i32> for Signal {
    type Error = &'static str;

    fn try_from(number: i32) -> Result<Self, Self::Error> {
        Self::new(number).ok_or("no such signal")
    }
}

impl FromStr for Signal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_uppercase();
        match name.parse() {
            Ok(number) => Self::new(number),
            Err(_) => Self::from_name(name.strip_prefix("SIG").unwrap_or(&name)),
        }
        .ok_or_else(|| "unknown signal; write it like TERM, SIGTERM, 15 or RTMIN+3".into())
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (Named::try_from(self.0), self.0 - RTMIN) {
            (Ok(named), _) => out.write_str(named.as_str()),
            (Err(_), 0) => out.write_str("SIGRTMIN"),
            (Err(_), offset @ 1..) => write!(out, "SIGRTMIN+{offset}"),
            (Err(_), _) => write!(out, "signal {}", self.0),
        }
    }
}

impl SignalSet {
    pub const ALL: Self = Self(u64::MAX);
    pub const EMPTY: Self = Self(0);
    /// What a failed write can raise. These stay blocked, so that no report ends or suspends us.
    pub const FROM_WRITES: Self = Self::of(&[Signal::PIPE, Signal::XFSZ, Signal::TTOU]);

    pub const fn of(signals: &[Signal]) -> Self {
        match signals {
            [] => Self::EMPTY,
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    pub const fn with(self, signal: Signal) -> Self {
        Self(self.0 | 1 << (signal.0 - 1))
    }

    pub const fn without(self, signal: Signal) -> Self {
        Self(self.0 & !Self::EMPTY.with(signal).0)
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, signal: Signal) -> bool {
        self.with(signal) == self
    }

    pub fn includes(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub fn iter(self) -> impl Iterator<Item = Signal> {
        (1..=HIGHEST).map(Signal).filter(move |signal| self.contains(*signal))
    }
}

impl FromIterator<Signal> for SignalSet {
    fn from_iter<I: IntoIterator<Item = Signal>>(signals: I) -> Self {
        signals.into_iter().fold(Self::EMPTY, Self::with)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_reads_the_same_in_every_spelling() {
        for text in ["TERM", "SIGTERM", "term", "SigTerm", "15", " 15\r"] {
            assert_eq!(text.parse(), Ok(Signal::TERM), "{text}");
        }
        assert_eq!("RTMIN+3".parse(), Ok(Signal(37)));
        assert_eq!("sigrtmax-1".parse(), Ok(Signal(63)));
    }

    #[test]
    fn what_names_no_signal_is_refused() {
        for text in ["", "0", "-15", "65", "SIG", "TREM", "RTMIN+31", "RTMIN-1", "RTMAX-31"] {
            assert!(text.parse::<Signal>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_printed_name_reads_back() {
        for signal in SignalSet::ALL.iter().filter(|signal| !matches!(signal.0, 32 | 33)) {
            assert_eq!(signal.to_string().parse(), Ok(signal));
        }
    }
}
