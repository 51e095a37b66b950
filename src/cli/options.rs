//! Every option, and the commands that take it.

use super::Verb::{self, Restart, Run, Start, Status, Stop};

pub struct Opt {
    pub long: &'static str,
    short: Option<(char, &'static [Verb])>,
    /// What the help calls its value. A switch has none.
    pub value: Option<&'static str>,
    pub verbs: &'static [Verb],
    pub heading: &'static str,
    pub help: &'static str,
}

const SHUTDOWNS: &[Verb] = &[Run, Stop, Start, Restart];
const WRAPPERS: &[Verb] = &[Run, Start, Restart];

const TARGET: &str = "Service";
const SHUTDOWN: &str = "Shutdown";
const HOLD: &str = "Before the stop signal";
const HOOKS: &str = "Hooks and readiness";
const REPORTS: &str = "Reports";
const PEERS: &str = "As in tini and dumb-init";

/// Defines a constant for each option, and `ALL` with every one in the order of the help.
macro_rules! options {
    ($($name:ident = $option:expr;)*) => {
        $(pub const $name: &Opt = &$option;)*
        pub const ALL: &[&Opt] = &[$($name),*];
    };
}

options! {
    PIDFILE = Opt::new("pidfile", &[Stop, Start, Restart, Status], TARGET,
        "The file that names the service").takes("FILE");
    PORT = Opt::new("port", &[Stop, Status], TARGET,
        "The service is whatever listens on this TCP port").takes("PORT");
    LOG = Opt::new("log", &[Start, Restart], TARGET,
        "Append the service's output and the wrapper's reports to this file").takes("FILE");
    USER = Opt::new("user", WRAPPERS, TARGET,
        "Run the service as this user and group, by name or number").takes("USER[:GROUP]");
    CHDIR = Opt::new("chdir", WRAPPERS, TARGET,
        "Run the service in this directory").takes("DIR");
    FOLLOW = Opt::new("follow", WRAPPERS, TARGET,
        "If the command exits with 0, stay until what it forked is gone too (always on in start)");
    ONLY_MAIN = Opt::new("only-main", &[Stop], TARGET,
        "Leave the process's descendants alone");

    GRACE = Opt::new("grace", SHUTDOWNS, SHUTDOWN,
        "Time from the request to SIGKILL, or none to never kill [default: 30s]").takes("DUR").short('t');
    SIGNAL = Opt::new("signal", SHUTDOWNS, SHUTDOWN,
        "The stop signal; a wrapper also takes it as a request [default: the one received, or TERM]")
        .takes("SIG").short_in('s', &[Stop]);
    STOP_ON = Opt::new("stop-on", WRAPPERS, SHUTDOWN,
        "The signals that request a shutdown, or none to relay them all [default: TERM,INT]").takes("SIG,...");
    ALL_PROCESSES = Opt::new("all", SHUTDOWNS, SHUTDOWN,
        "Signal every process of the service, not the main one first").short('g');
    DUMP_SIGNAL = Opt::new("dump-signal", SHUTDOWNS, SHUTDOWN,
        "Sent just before the deadline, to get stack traces [default: QUIT for a JVM, else none]").takes("SIG");
    NO_KILL = Opt::new("no-kill", &[Stop], SHUTDOWN,
        "Fail at the deadline instead of killing");
    STRICT = Opt::new("strict", &[Stop, Restart], SHUTDOWN,
        "Exit with 137 if SIGKILL was needed");
    REMAP_EXIT = Opt::new("remap-exit", &[Run], SHUTDOWN,
        "Exit with 0 instead of this code, such as a JVM's 143; repeatable").takes("CODE").short('e');

    PRE_STOP = Opt::new("pre-stop", SHUTDOWNS, HOLD,
        "Run this first, to take the node out of service; repeatable").takes("HOOK");
    DELAY = Opt::new("delay", SHUTDOWNS, HOLD,
        "Keep serving for this long while the load balancer catches up").takes("DUR");
    DRAIN = Opt::new("drain", SHUTDOWNS, HOLD,
        "Wait until the service's listening TCP ports have no connection");
    DRAIN_IDLE = Opt::new("drain-idle", SHUTDOWNS, HOLD,
        "Drain, but let go of HTTP/1.1 keep-alive connections that have been idle this long").takes("DUR");
    DRAIN_PORT = Opt::new("drain-port", SHUTDOWNS, HOLD,
        "Drain this port instead of the ones found; repeatable").takes("PORT");
    WAIT_THREADS = Opt::new("wait-threads", SHUTDOWNS, HOLD,
        "Wait until the threads with matching names have ended or are parked; repeatable").takes("GLOB");
    RESERVE = Opt::new("reserve", SHUTDOWNS, HOLD,
        "Cut hooks and drain short to leave the service this long [default: a third of the grace]").takes("DUR");

    READY = Opt::new("ready", WRAPPERS, HOOKS,
        "The service is ready once this hook passes, or tcp://HOST:PORT accepts").takes("CHECK");
    READY_TIMEOUT = Opt::new("ready-timeout", WRAPPERS, HOOKS,
        "Shut the service down and fail if it is not ready by then [default: 60s]").takes("DUR");
    POST_START = Opt::new("post-start", WRAPPERS, HOOKS,
        "Run this once the service is ready; repeatable").takes("HOOK");
    POST_STOP = Opt::new("post-stop", SHUTDOWNS, HOOKS,
        "Run this after every end of the service, a crash too; repeatable").takes("HOOK");
    HOOK_TIMEOUT = Opt::new("hook-timeout", SHUTDOWNS, HOOKS,
        "How long each hook may run [default: 10s]").takes("DUR");

    PROGRESS = Opt::new("progress", SHUTDOWNS, REPORTS,
        "Repeat the progress line this often when nothing changes; 0 never does [default: 5s]").takes("DUR");
    FORMAT = Opt::new("format", &Verb::ALL, REPORTS,
        "text, or json for one object a line [default: text]").takes("FORMAT");
    SUMMARY = Opt::new("summary", SHUTDOWNS, REPORTS,
        "Also write the verdict to this file, such as /dev/termination-log").takes("FILE");
    QUIET = Opt::new("quiet", &Verb::ALL, REPORTS,
        "Report only warnings, errors and kills").short('q');
    VERBOSE = Opt::new("verbose", &Verb::ALL, REPORTS,
        "Add diagnostics; repeat for more").short('v');

    REWRITE = Opt::new("rewrite", WRAPPERS, PEERS,
        "Treat signal FROM as signal TO; 0 drops it; repeatable").takes("FROM:TO").short('r');
    PARENT_DEATH_SIGNAL = Opt::new("parent-death-signal", &[Run], PEERS,
        "Receive this signal when lameduck's own parent dies").takes("SIG").short('p');
    WARN_ON_REAP = Opt::new("warn-on-reap", &[Run], PEERS,
        "Warn about each orphan that is reaped").short('w');
    SINGLE_CHILD = Opt::new("single-child", &[Run], PEERS,
        "Signal the main process first; the default").short('c');
    SUBREAPER = Opt::new("subreaper", &[Run], PEERS,
        "Adopt orphans; always on").short('s');
}

impl Opt {
    const fn new(
        long: &'static str,
        verbs: &'static [Verb],
        heading: &'static str,
        help: &'static str,
    ) -> Self {
        Self { long, short: None, value: None, verbs, heading, help }
    }

    const fn takes(self, value: &'static str) -> Self {
        Self { value: Some(value), ..self }
    }

    const fn short(self, letter: char) -> Self {
        let verbs = self.verbs;
        self.short_in(letter, verbs)
    }

    const fn short_in(self, letter: char, verbs: &'static [Verb]) -> Self {
        Self { short: Some((letter, verbs)), ..self }
    }

    pub fn letter(&self, verb: Verb) -> Option<char> {
        self.short.filter(|(_, verbs)| verbs.contains(&verb)).map(|(letter, _)| letter)
    }

    /// Whether `name`, with LAMEDUCK_ taken off, is this option's variable.
    pub fn has_variable(&self, name: &[u8]) -> bool {
        self.variable_bytes().eq(name.iter().copied())
    }

    pub fn variable(&self) -> String {
        "LAMEDUCK_".chars().chain(self.variable_bytes().map(char::from)).collect()
    }

    fn variable_bytes(&self) -> impl Iterator<Item = u8> {
        self.long.bytes().map(|byte| if byte == b'-' { b'_' } else { byte.to_ascii_uppercase() })
    }
}
