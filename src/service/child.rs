//! The main process of a wrapper: starting it, relaying to it, and reaping.

use std::sync::Arc;

use nix::sys::prctl;
use nix::unistd::Pid;

use super::broadcast::Broadcast;
use super::journal::{Journal, Link};
use super::launch::Launch;
use super::overlap::Sharing;
use super::terminal::Terminal;
use super::{send, sidecars};
use crate::core::{Ask, Entry, Grace, Meaning, Member, Named, Plan, Relay, Request, Role, Server};
use crate::error::Result;
use crate::inspect::main_files::MainFiles;
use crate::inspect::process::{Process, WRAPPER_MARK, WRAPPER_NAME};
use crate::inspect::{platform, program};
use crate::signal::{Signal, SignalSet};
use crate::sys::kill::{self, Note};
use crate::sys::process::{self, Reaped, Status};
use crate::sys::signals::{self, Origin, Received};
use crate::{report, text};

/// These work even if we inherited them as ignored, and so does `WRAPPER_MARK`.
const NEVER_IGNORED: SignalSet =
    SignalSet::of(&[Signal::TERM, Signal::CHLD, Signal::PIPE, Signal::TTIN]);

pub struct Child {
    pub settings: ChildSettings,
    pub sharing: Option<Arc<Sharing>>,
    main: Named,
    /// Until then, its pid is ours to signal.
    is_reaped: bool,
    was_suspended: bool,
    /// With a grace of its own, a wrapper cares only whether systemd is asking.
    heeds_platform: bool,
    terminal: Terminal,
    journal: Option<Journal>,
    broadcast: Broadcast,
    main_files: Option<MainFiles>,
    /// The stop signal that has gone out before the core's order, and the name that was seen then.
    sent_ahead: Option<(Signal, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct ChildSettings {
    pub relay: Relay,
    pub follow: bool,
    pub warn_on_reap: bool,
    /// What we get when our own parent dies.
    pub death_signal: Option<Signal>,
}

pub enum Glance {
    Main { name: String, is_plain: bool },
    Wrapper(Box<Link>),
}

impl Child {
    /// Makes this process a wrapper with this `plan`, and starts the main process.
    pub fn spawn(launch: &Launch, settings: ChildSettings, plan: &Plan) -> Result<Self> {
        signals::set_mask(SignalSet::ALL);
        NEVER_IGNORED.union(settings.relay.named).iter().for_each(signals::reset);
        if let Some(signal) = settings.death_signal {
            let _ = process::set_death_signal(signal);
        }
        // A caller looks for the journal as soon as it sees the mark.
        let journal = Journal::create(&Entry::Plan(plan.clone().into()));
        signals::catch(WRAPPER_MARK);
        let called_as = Pid::this();
        sidecars::leave_behind(journal.as_ref().map(Journal::descriptor))?;
        let _ = prctl::set_name(WRAPPER_NAME);
        let adopts = prctl::set_child_subreaper(true);
        let (probe, probe_link) = Terminal::start_probe().unzip();
        let pid = launch.spawn(settings.relay.default_stop_signal(), called_as, probe_link)?;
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
            sharing: launch.sharing.clone(),
            main: Named { pid: pid.as_raw(), name },
            is_reaped: false,
            was_suspended: false,
            heeds_platform: plan.grace == Grace::Default || platform::may_be_in_unit(),
            terminal: Terminal::new(pid, probe),
            journal,
            broadcast: Broadcast::default(),
            main_files: None,
            sent_ahead: None,
        })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.main.pid)
    }

    pub fn is_main(&self, pid: Pid) -> bool {
        pid == self.pid() && !self.is_reaped
    }

    /// The main process, as far as it is known without a look.
    pub fn process(&self) -> Process {
        let (pid, name) = (self.pid(), self.main.name.clone());
        let member = Member::new(pid, Role::Main, pid);
        Process::pin(Member { name, parent: Some(Pid::this()), group: Some(pid), ..member }, false)
    }

    /// The one descriptor that a wrapper must keep.
    pub fn descriptor(&self) -> Option<std::os::fd::RawFd> {
        self.journal.as_ref().map(Journal::descriptor)
    }

    /// Call this once the inherited descriptors are closed.
    pub fn prepare_glance(&mut self) {
        self.main_files = MainFiles::open(self.pid());
    }

    /// Unlike `stat`, a name and a list of children can be read while a process is stuck in an exec.
    pub fn glance(&self) -> Option<Glance> {
        if let Some((_, name)) = &self.sent_ahead {
            return Some(Glance::Main { name: name.clone(), is_plain: true });
        }
        let (pid, files) = (self.pid(), self.main_files.as_ref().filter(|_| !self.is_reaped)?);
        let name = files.name()?;
        let is_wrapper = |main: Process| main.member.role == Role::Wrapper || main.is_shield();
        if name.as_bytes().starts_with(WRAPPER_NAME.to_bytes())
            && Process::find(pid).is_some_and(is_wrapper)
        {
            return Some(Glance::Wrapper(Link::open(pid).into()));
        }
        Some(Glance::Main { is_plain: files.is_alone() && !program::may_be_launcher(&name), name })
    }

    pub fn meaning(&self, received: Received, is_stopping: bool) -> Meaning {
        let (Received { signal, origin }, relay) = (received, &self.settings.relay);
        let is_own =
            matches!(signal, Signal::PIPE | Signal::XFSZ) && origin == Origin::Process(Pid::this());
        let may_be_ignored =
            !matches!(origin, Origin::Lameduck(_)) && !NEVER_IGNORED.contains(signal);
        if is_own || (may_be_ignored && signals::is_ignored(signal)) {
            return Meaning::Nothing;
        }
        match (relay.meaning(received, is_stopping), origin) {
            (Meaning::Stop(request), Origin::Process(sender))
                if !is_stopping && relay.is_platforms(signal) && self.heeds_platform =>
            {
                Meaning::Stop(Request { platform: platform::of_sender(sender), ..request })
            }
            (meaning, _) => meaning,
        }
    }

    /// What callers have written to the journal since the last call.
    pub fn asks(&mut self) -> Vec<Ask> {
        let news = self.journal.iter_mut().flat_map(Journal::news);
        news.filter_map(|entry| if let Entry::Ask(ask) = entry { Some(*ask) } else { None })
            .collect()
    }

    pub fn publish(&self, entry: &Entry) {
        if let Some(journal) = &self.journal {
            journal.append(entry);
        }
    }

    /// From now on, callers hear our warnings and notes.
    pub fn copy_reports_to_journal(&self) {
        if let Some(journal) = self.journal.clone() {
            report::copy_to(move |message, is_warning| {
                journal.append(&Entry::Said { message: message.into(), is_warning });
            });
        }
    }

    /// Sends the stop signal now if a glance shows that the core will order just that.
    pub fn send_ahead(&mut self, signal: Signal) {
        if let Some(Glance::Main { name, is_plain: true }) = self.glance()
            && Server::named(&name).is_none()
        {
            self.send(signal, None);
            self.sent_ahead = Some((signal, name));
        }
    }

    /// A survey would continue a suspended main process too, but only with a usable `/proc`.
    pub fn send_stop(&mut self, signal: Signal, note: Option<Note>) {
        let was_suspended = std::mem::take(&mut self.was_suspended);
        if self.sent_ahead.take().is_none_or(|(sent, _)| sent != signal) {
            self.send(signal, note);
        }
        if was_suspended && signal != Signal::CONT {
            self.send(Signal::CONT, None);
        }
    }

    pub fn relay(&mut self, signal: Signal, origin: Origin) {
        let (all, from_terminal) = (self.settings.relay.all, origin == Origin::Terminal);
        self.was_suspended &= signal != Signal::CONT;
        self.terminal.note_relayed(signal, from_terminal);
        let reached_group = (all || from_terminal) && kill::own_group(self.pid(), signal).is_ok();
        if all || (self.is_reaped && !reached_group) {
            self.broadcast.send(signal, self.pid(), all);
        } else if !reached_group {
            self.send(signal, None);
        }
    }

    pub fn kill_group(&self) {
        let _ = kill::own_group(self.pid(), Signal::KILL);
    }

    /// Takes in each answer of wait(2).
    pub fn reaped(&mut self, answer: Reaped, is_stopping: bool) {
        match answer {
            // What falls to us from now on is a hook's, and a late sweep must not find it.
            Reaped::NoChildren => drop(prctl::set_child_subreaper(false)),
            Reaped::NothingNew => self.terminal.check_probe(is_stopping),
            Reaped::Child(pid, Status::Suspended(signal)) => {
                let was_continued = self.terminal.suspended(signal, is_stopping);
                self.was_suspended |= pid == self.pid() && !was_continued;
            }
            Reaped::Child(pid, status) if self.is_main(pid) => {
                log::info!("{} ended with {}", self.main.label(), status.code());
                self.is_reaped = true;
            }
            Reaped::Child(pid, _) if self.settings.warn_on_reap => {
                report::warn(&format!("reaped zombie process with pid={pid}"));
            }
            Reaped::Child(pid, _) => log::debug!("reaped orphan {pid}"),
        }
    }

    pub fn give_terminal_back(&self) {
        self.terminal.take_back();
    }

    fn send(&self, signal: Signal, note: Option<Note>) {
        if !self.is_reaped {
            send::log(signal, || self.main.label(), kill::process(self.pid(), signal, note));
        }
    }
}
