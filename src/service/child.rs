//! The service as a wrapper has it: a main process that we started, and whatever descends from it.

use std::time::{Duration, Instant};

use nix::sys::prctl;
use nix::unistd::Pid;

use super::backlog::Backlog;
use super::courier::log_sent;
use super::relay::{Meaning, Relay};
use super::terminal::Terminal;
use super::{Demand, Launch, Life, Members, Service, shield};
use crate::error::Result;
use crate::inspect::process::{Process, WRAPPER_MARK, WRAPPER_NAME, is_shell};
use crate::inspect::sample::Named;
use crate::inspect::tree::{Own, Scope};
use crate::inspect::{oom, procfs};
use crate::report::{self, Cause, Ending, Killer, Verdict};
use crate::shutdown::{Member, Role};
use crate::signal::{Signal, SignalSet};
use crate::sys::kill::{self, Note};
use crate::sys::process::{self, Reaped, Status};
use crate::sys::signals::{self, Origin, Received};
use crate::text;

/// These work even if we inherited them as ignored, and so does `WRAPPER_MARK`.
const NEVER_IGNORED: SignalSet =
    SignalSet::of(&[Signal::TERM, Signal::CHLD, Signal::PIPE, Signal::TTIN]);

pub struct Child {
    settings: Settings,
    main: Named,
    main_is_shell: bool,
    status: Option<Status>,
    has_children: bool,
    has_killed_main: bool,
    main_was_suspended: bool,
    /// When a request was left to the lameduck that is our main process.
    deferred: Option<Instant>,
    /// The main process, or the topmost survivors at the last survey.
    topmost: Vec<Pid>,
    /// One of `topmost` has exited since.
    is_stale: bool,
    backlog: Backlog,
    members: Members,
    terminal: Terminal,
    earlier_oom_kills: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub relay: Relay,
    pub follow: bool,
    /// No grace was given, so a lameduck that is our main process keeps the deadline.
    pub defers: bool,
    pub warn_on_reap: bool,
    /// What we get when our own parent dies.
    pub death_signal: Option<Signal>,
}

impl Child {
    /// Makes this process a wrapper, and starts the main process.
    pub fn spawn(launch: &Launch, settings: Settings) -> Result<Self> {
        signals::set_mask(SignalSet::ALL);
        NEVER_IGNORED.union(settings.relay.named).iter().for_each(signals::reset);
        signals::catch(WRAPPER_MARK);
        if let Some(signal) = settings.death_signal {
            let _ = process::set_death_signal(signal);
        }
        let called_as = Pid::this();
        shield::raise()?;
        let _ = prctl::set_name(WRAPPER_NAME);
        let adopts = prctl::set_child_subreaper(true);
        let (sentinel, summons) = Terminal::post_sentinel().unzip();
        let pid = launch.spawn(settings.relay.default_stop_signal(), called_as, summons)?;
        if let Some(errno) = adopts.err().filter(|_| Pid::this().as_raw() != 1) {
            report::warn(&format!(
                "cannot adopt orphans ({}), so they may be missed",
                errno.desc()
            ));
        }
        let first_word = launch.command[0].as_bytes();
        let name = text::escape(first_word.rsplit(|byte| *byte == b'/').next().unwrap_or_default());
        Ok(Self {
            settings,
            main: Named { pid: pid.as_raw(), name },
            main_is_shell: is_shell(first_word),
            status: None,
            has_children: true,
            has_killed_main: false,
            main_was_suspended: false,
            topmost: vec![pid],
            deferred: None,
            is_stale: false,
            backlog: Backlog::default(),
            members: Members::default(),
            terminal: Terminal::new(pid, sentinel),
            earlier_oom_kills: None,
        })
    }

    /// Call this soon after the spawn.
    pub fn watch_for_oom(&mut self) {
        self.earlier_oom_kills = oom::kills();
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.main.pid)
    }

    pub fn exit_code(&self) -> Option<u8> {
        self.status.map(Status::code)
    }

    /// Who else killed the main process. A start script passes its child's fate on as 137.
    pub fn other_killer(&self) -> Option<Killer> {
        let status = self.status.filter(|it| it.code() == 137 && !self.has_killed_main)?;
        match self.earlier_oom_kills.is_some() && oom::kills() > self.earlier_oom_kills {
            true => Some(Killer::Oom),
            false => matches!(status, Status::Killed(_)).then_some(Killer::Other),
        }
    }

    /// The verdict of an inner wrapper that was left a request, as far as its exit code tells.
    pub fn inner_verdict(&self) -> Option<Verdict> {
        let was_killed = self.status == Some(Status::Exited(137));
        let ending = if was_killed { Ending::Killed } else { Ending::Graceful };
        let verdict = Verdict::new(ending, Some(self.deferred?.elapsed()));
        Some(Verdict {
            killer: was_killed.then_some(Killer::Lameduck),
            exit_code: self.exit_code(),
            ..verdict
        })
    }

    pub fn default_stop_signal(&self) -> Signal {
        self.settings.relay.default_stop_signal()
    }

    pub fn give_terminal_back(&self) {
        self.terminal.take_back();
    }

    /// The main process's pid is ours to signal until we reap it.
    fn send(&self, signal: Signal, note: Option<Note>) {
        if self.status.is_none() {
            let result = kill::process(self.pid(), signal, note);
            log_sent(signal, || self.main.label(), result);
        }
    }

    /// A survey would continue it too, but only with a usable `/proc`.
    fn send_stop(&mut self, signal: Signal, note: Option<Note>) {
        self.send(signal, note);
        if std::mem::take(&mut self.main_was_suspended) {
            self.send(Signal::CONT, None);
        }
    }

    fn relay(&mut self, signal: Signal, from_terminal: bool) {
        self.main_was_suspended &= signal != Signal::CONT;
        self.terminal.note_relayed(signal, from_terminal);
        let all = self.settings.relay.all;
        let reached_group = (all || from_terminal) && kill::own_group(self.pid(), signal).is_ok();
        if !reached_group && !all {
            self.send(signal, None);
        }
        let is_for_survivors = self.status.is_some() && !reached_group;
        if all || is_for_survivors {
            self.backlog.add(signal);
        }
    }

    /// The name comes first: unlike `stat`, it can be read while the process is stuck in an exec.
    fn main_is_wrapper(&self) -> bool {
        let is_our_name = |name: String| name.as_bytes().starts_with(WRAPPER_NAME.to_bytes());
        self.status.is_none()
            && procfs::name(self.pid()).is_some_and(is_our_name)
            && Process::find(self.pid())
                .is_some_and(|it| it.member.role == Role::Wrapper || it.is_shield())
    }
}

impl Service for Child {
    fn listens_for(&self) -> SignalSet {
        SignalSet::ALL
    }

    fn receive(&mut self, received: Received, stopping: bool) -> Option<Demand> {
        let Received { signal, origin } = received;
        let is_ours =
            matches!(signal, Signal::PIPE | Signal::XFSZ) && origin == Origin::Process(Pid::this());
        let note = if let Origin::Lameduck(note) = origin { Some(note) } else { None };
        if is_ours || (note.is_none() && signals::is_ignored(signal)) {
            return None;
        }
        match self.settings.relay.meaning(received) {
            Meaning::Nothing => {}
            // Ctrl+Z would cost the service its grace.
            Meaning::Relay(_)
                if stopping && signal == Signal::TSTP && origin == Origin::Terminal => {}
            Meaning::Relay(signal) => self.relay(signal, origin == Origin::Terminal),
            Meaning::Demand(Demand::Stop(request))
                if !stopping && self.settings.defers && self.main_is_wrapper() =>
            {
                self.deferred.get_or_insert_with(Instant::now);
                let is_ctrl_c = request.cause == Cause::CtrlC && request.signal == Signal::INT;
                self.send_stop(
                    request.signal,
                    Some(if is_ctrl_c { Note::CtrlC } else { Note::Stop }),
                );
            }
            Meaning::Demand(demand) => return Some(demand),
        }
        None
    }

    fn reaped(&mut self, answer: Reaped, stopping: bool) {
        let (pid, status) = match answer {
            Reaped::NoChildren => {
                // What falls to us from now on is a hook's, and a late sweep must not find it.
                let _ = prctl::set_child_subreaper(false);
                return self.has_children = false;
            }
            Reaped::NothingNew => return self.terminal.check_sentinel(stopping),
            Reaped::Child(pid, Status::Suspended(signal)) => {
                let was_continued = self.terminal.suspended(signal, stopping);
                self.main_was_suspended |= pid == self.pid() && !was_continued;
                return;
            }
            Reaped::Child(pid, status) => (pid, status),
        };
        self.members.remove(pid);
        if pid == self.pid() && self.status.is_none() {
            ::log::info!("{} ended with {}", self.main.label(), status.code());
            self.status = Some(status);
        } else if self.settings.warn_on_reap {
            report::warn(&format!("reaped zombie process with pid={pid}"));
        } else {
            ::log::debug!("reaped orphan {pid}");
        }
        self.is_stale |= self.status.is_some() && self.topmost.contains(&pid);
    }

    fn members(&mut self) -> &mut Members {
        &mut self.members
    }

    fn scope(&self, _sweep: bool) -> Scope {
        let own = Own {
            main: self.pid(),
            main_is_alive: self.status.is_none(),
            main_is_shell: self.main_is_shell,
        };
        Scope {
            known: self.members.processes().cloned().collect(),
            own: Some(own),
            ..Scope::default()
        }
    }

    fn wants_survey(&self) -> bool {
        self.has_children && (self.is_stale || !self.backlog.is_empty())
    }

    /// A gap loses a wrapper nothing: what it misses becomes its child in the end.
    fn surveyed(&mut self, _gap: Option<std::io::Error>) {
        self.topmost = self.members.topmost().map(|it| it.pid).collect();
        // A survey that began before the main process exited is out of date already.
        self.is_stale =
            self.status.is_some() && self.members.iter().any(|it| it.role == Role::Main);
        let pids: Vec<_> = match self.settings.relay.all {
            true => self
                .members
                .iter()
                .filter(|it| it.group != Some(self.pid()))
                .map(|it| it.pid)
                .collect(),
            false => {
                self.members.topmost().filter(|it| it.reads.is_none()).map(|it| it.pid).collect()
            }
        };
        for signal in self.backlog.take(pids.len()) {
            pids.iter().for_each(|pid| self.members.signal(*pid, signal, None));
        }
    }

    fn has_unwatched(&self) -> bool {
        false
    }

    fn doomed(&self, _to_signal: bool) -> Vec<&Member> {
        self.members.iter().collect()
    }

    fn heads(&self) -> Vec<Named> {
        let survivors: Vec<_> = self.members.topmost().map(Named::from).collect();
        match self.status {
            Some(_) if self.life() == Life::Running && !survivors.is_empty() => survivors,
            Some(_) => vec![self.main.clone()],
            // It may have become another program since we started it.
            None => {
                let name = procfs::is_ours().then(|| procfs::name(self.pid())).flatten();
                vec![Named { name: name.unwrap_or_else(|| self.main.name.clone()), ..self.main }]
            }
        }
    }

    fn signal_main(&mut self, signal: Signal) {
        self.send_stop(signal, None);
    }

    fn kill_at_once(&mut self) {
        self.has_killed_main |= self.status.is_none();
        let _ = kill::own_group(self.pid(), Signal::KILL);
        self.send(Signal::KILL, None);
        self.members
            .signal_held(&self.members.iter().map(|it| it.pid).collect::<Vec<_>>(), Signal::KILL);
    }

    fn life(&self) -> Life {
        match self.status {
            _ if !self.has_children => Life::Gone,
            None => Life::Running,
            Some(Status::Exited(0)) if self.settings.follow => Life::Running,
            Some(status) => Life::Leftovers(status.code()),
        }
    }

    fn delegated_time_left(&self) -> Option<Duration> {
        None
    }
}
