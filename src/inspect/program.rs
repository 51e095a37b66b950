//! Telling shells, launchers and keep-alives by their command line.

use std::time::Duration;

use nix::unistd::Pid;

use super::procfs;
use crate::core::{Program, Time};
use crate::text;

const SHELLS: [&str; 12] =
    ["sh", "ash", "bash", "dash", "hush", "ksh", "ksh93", "mksh", "yash", "zsh", "tcsh", "fish"];

const RUNNERS: [&str; 10] = [
    "catatonit",
    "dumb-init",
    "flock",
    "setsid",
    "sudo",
    "time",
    "timeout",
    "tini",
    "tini-static",
    "xargs",
];

/// Whether a command's first word names a shell. A script's is its interpreter's.
pub fn is_shell(first_word: &[u8]) -> bool {
    SHELLS.iter().any(|shell| shell.as_bytes() == base_name(first_word))
}

/// Whether a process of this name may be one that is not simply told.
pub fn may_be_launcher(name: &str) -> bool {
    is_shell(name.as_bytes()) || ["busybox", "su", "runuser"].contains(&name)
}

pub fn classify(words: &[Vec<u8>], born: Time, reads_terminal: bool) -> Program {
    let is_applet = words.len() > 1 && base_name(&words[0]) == b"busybox";
    let Some((first, rest)) = words[usize::from(is_applet)..].split_first() else {
        return Program::Other;
    };
    let is_option = |word: &&Vec<u8>| word.starts_with(b"-");
    let has_letter = |word: &[u8], letter| !word.starts_with(b"--") && word.contains(letter);
    let options = || rest.iter().take_while(is_option);
    match base_name(first) {
        _ if is_shell(first) => {
            let has_script = options().count() < rest.len();
            let is_asked = options().any(|word| has_letter(word, &b'i'));
            if is_asked || (!has_script && reads_terminal) {
                Program::InteractiveShell
            } else {
                Program::Script
            }
        }
        b"su" | b"runuser" => Program::UserSwitch,
        name if RUNNERS.iter().any(|runner| runner.as_bytes() == name) => Program::Runner,
        b"sleep" => {
            Program::Sleep(rest.iter().map(|word| seconds(word)).fold(born, Time::saturating_add))
        }
        b"tail" => {
            let follows = |word: &Vec<u8>| {
                word.starts_with(b"--follow") || has_letter(word, &b'f') || has_letter(word, &b'F')
            };
            if rest.iter().filter(is_option).any(follows) {
                Program::Follower
            } else {
                Program::Other
            }
        }
        _ => Program::Other,
    }
}

/// The name that a process was called by. A script's is its interpreter's.
pub fn command_name(pid: Pid) -> String {
    procfs::arguments(pid).first().map(|word| text::escape(base_name(word))).unwrap_or_default()
}

/// A login shell's name begins with a dash.
fn base_name(word: &[u8]) -> &[u8] {
    let name = word.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    name.strip_prefix(b"-").unwrap_or(name)
}

/// An argument of sleep(1).
fn seconds(word: &[u8]) -> Duration {
    let word = String::from_utf8_lossy(word).to_ascii_lowercase();
    let unit = if word.ends_with(['s', 'm', 'h', 'd']) { "" } else { "s" };
    match humantime::parse_duration(&format!("0{word}{unit}")) {
        Ok(duration) => duration,
        Err(humantime::DurationError::NumberOverflow) if !word.contains('.') => Duration::MAX,
        Err(_) if word.starts_with("inf") => Duration::MAX,
        Err(_) => Duration::ZERO,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(line: &str, reads_terminal: bool) -> Program {
        classify(
            &line.split(' ').map(Vec::from).collect::<Vec<_>>(),
            Time::from_secs(1),
            reads_terminal,
        )
    }

    #[test]
    fn a_shell_is_interactive_if_asked_or_if_it_has_a_terminal_and_no_script() {
        for line in ["bash -i", "/bin/sh -li", "busybox sh -i"] {
            assert_eq!(of(line, false), Program::InteractiveShell, "{line}");
        }
        assert_eq!(of("-bash", true), Program::InteractiveShell);
        for line in ["/bin/sh ./start -i", "bash -ec init", "bash --login entry.sh"] {
            assert_eq!(of(line, true), Program::Script, "{line}");
        }
        assert_eq!(of("sh", false), Program::Script);
    }

    #[test]
    fn a_keep_alive_is_known_by_its_arguments() {
        assert_eq!(of("sleep 1m 0.5", false), Program::Sleep(Time::from_millis(61_500)));
        assert_eq!(of("sleep .25 1d", false), Program::Sleep(Time::from_millis(86_401_250)));
        assert_eq!(of("sleep 99999999999999999999", false), Program::Sleep(Time::MAX));
        assert_eq!(of("busybox sleep infinity", false), Program::Sleep(Time::MAX));
        for line in ["tail -f /dev/null", "tail -n0 -qF a b", "/usr/bin/tail log --follow=name"] {
            assert_eq!(of(line, false), Program::Follower, "{line}");
        }
        assert_eq!(of("tail -n 5 file", false), Program::Other);
    }

    #[test]
    fn a_runner_is_known_by_its_name() {
        for line in ["/usr/bin/timeout 5 job", "busybox flock lock job", "tini -- sh"] {
            assert_eq!(of(line, false), Program::Runner, "{line}");
        }
    }
}
