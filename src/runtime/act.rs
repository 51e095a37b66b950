//! Carrying out the core's actions.

use std::time::Duration;

use nix::unistd::Pid;

use super::{Milestone, Runtime};
use crate::core::{Action, AtZero, Entry, Event, HookId, Named, Notice, Verdict};
use crate::duration;
use crate::hook::runner::HookResult;
use crate::inspect::procfs;
use crate::inspect::tree::Scope;
use crate::report::{self, LiveLine, systemd};
use crate::service::{Glance, Link};
use crate::signal::Signal;
use crate::sys::kill::Note;

impl Runtime<'_> {
    pub(super) fn act(&mut self) {
        loop {
            let actions = self.life.take_actions();
            if actions.is_empty() {
                return;
            }
            actions.into_iter().for_each(|action| self.perform(action));
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::RunHook(id) => self.run_hook(id),
            Action::CancelHook => {
                self.running_hook = None;
                self.hooks.cancel();
            }
            Action::Glance => self.glance(),
            Action::Survey { exited_scripts } => {
                let scope = self.scope(&self.members.pids().collect::<Vec<_>>());
                self.observer.survey(Scope { exited_scripts, ..scope });
            }
            Action::FindPorts(given) => self.observer.find_ports(given, self.members.workers()),
            Action::ReadDrain(drain) => self.observer.read_drain(drain, self.members.workers()),
            Action::HoldAnswers => self.observer.holds_answers = true,
            Action::Sample(patience) => self.observer.sample(self.members.workers(), patience),
            Action::FindDumpTargets(pids) => {
                self.observer.find_dump_targets(self.members.select(&pids))
            }

            Action::Signal(pid, signal) => self.signal(pid, signal, None),
            Action::Note(pid, signal, note) => self.signal(pid, signal, Some(note)),
            Action::Watch(watch) => self.killer.watch(watch, &self.members),
            Action::StopWatching => {
                for (pid, signal) in self.killer.unsent_watches() {
                    self.signal(pid, signal, None);
                }
            }
            Action::Ask(pid, ask) => {
                let signal = ask.request.signal;
                let link = self.links.iter().find(|link| link.wrapper.pid == pid);
                match link.is_some_and(|link| link.ask(ask)) {
                    true => self.signal(pid, Signal::TERM, Some(Note::Ask)),
                    false => self.signal(pid, signal, Some(Note::Stop)),
                }
            }
            Action::Hurry(pid, ask) => {
                let link = Link::open(pid);
                if link.wrapper.is_holding_back() && link.ask(ask) {
                    self.signal(pid, Signal::TERM, Some(Note::Ask));
                }
            }
            Action::KillAtOnce(pids) => {
                self.killer.kill_at_once(self.child.as_ref(), &self.members.select(&pids))
            }
            Action::Sweep(pids) => self.killer.sweep(self.scope(&pids)),
            Action::KillKnown(pids) => self.killer.kill_held(&self.members.select(&pids)),

            Action::Announce(announcement) => {
                self.is_platforms_deadline =
                    matches!(announcement.deadline, Some((_, AtZero::WaitOn(_))));
                self.report(
                    &report::Report::Stopping(&announcement),
                    announcement.deadline.map(|(grace, _)| grace),
                );
            }
            Action::Progress(progress) => {
                self.report(&report::Report::Progress(&progress), progress.left)
            }
            Action::Redraw(progress) => {
                LiveLine::new().iter().for_each(|line| line.draw(&progress))
            }
            Action::Say(notice @ Notice::HookCut(hook)) => {
                report::notice(&notice, self.label(HookId::PreStop(hook)))
            }
            Action::Say(notice) => report::notice(&notice, ""),
            Action::Publish(entry) => self.publish(&entry),
            Action::Ready => {
                self.startup_failures.clear();
                systemd::ready();
            }
            Action::Started => {
                let failures = std::mem::take(&mut self.startup_failures);
                // It may have become another program since it was last seen.
                let head = self.life.heads()[0].clone();
                let name =
                    procfs::names_us().then(|| procfs::name(Pid::from_raw(head.pid))).flatten();
                (self.tell)(Milestone::Started(
                    &Named { name: name.unwrap_or(head.name), ..head },
                    failures,
                ));
            }
            Action::NotReady => self.not_ready(),
            Action::Follow(topmost) => (self.tell)(Milestone::Following(&topmost)),
            Action::Conclude { verdict, is_news } => self.conclude(*verdict, is_news),
        }
    }

    /// A wrapper keeps systemd waiting for its own deadline, but never moves systemd's.
    fn report(&self, event: &report::Report, needed: Option<Duration>) {
        report::emit(event);
        match self.child {
            Some(_) if self.is_platforms_deadline => systemd::status(event),
            Some(_) => systemd::extend(event, needed),
            None => {}
        }
    }

    fn scope(&self, pids: &[Pid]) -> Scope {
        let own = self.child.as_ref().map(|child| child.pid());
        Scope {
            known: self.members.select(pids),
            own,
            only_main: self.settings.only_main,
            ..Scope::default()
        }
    }

    fn glance(&mut self) {
        match self.child.as_ref().and_then(|child| child.glance()) {
            Some(Glance::Main { name, is_plain }) => self.handle(Event::Glanced { name, is_plain }),
            Some(Glance::Wrapper(link)) => {
                self.handle(Event::MainIsWrapper(link.wrapper.clone().into()));
                self.links = vec![*link];
            }
            None => {}
        }
    }

    fn signal(&mut self, pid: Pid, signal: Signal, note: Option<Note>) {
        if let Some(child) = self.child.as_mut().filter(|child| child.is_main(pid)) {
            child.send_stop(signal, note);
        } else if let Some(process) = self.members.get(pid) {
            self.killer.signal(process, signal, note);
        }
    }

    fn publish(&mut self, entry: &Entry) {
        let Some(child) = &self.child else { return };
        child.copy_reports_to_journal();
        child.publish(entry);
        match entry {
            Entry::Stopping { deadline, .. } => (self.tell)(Milestone::Stopping(*deadline)),
            Entry::Refused => (self.tell)(Milestone::Refused),
            _ => {}
        }
    }

    fn label(&self, id: HookId) -> &str {
        self.settings.hook(id, self.startup).map_or("", |hook| hook.label())
    }

    fn run_hook(&mut self, id: HookId) {
        let Some(hook) = self.settings.hook(id, self.startup) else { return };
        let main = self.life.heads().first().map(|head| format!("LAMEDUCK_PID={}", head.pid));
        let mut variables = Vec::from_iter(main);
        if let Some(verdict) = self.life.verdict() {
            let code = verdict.exit_code.map(|code| code.to_string()).unwrap_or_default();
            variables.push(format!("LAMEDUCK_OUTCOME={}", verdict.ending.as_str()));
            variables.push(format!("LAMEDUCK_EXIT_CODE={code}"));
        }
        self.running_hook = Some(id);
        self.hooks.start(hook, &variables, id == HookId::Ready);
    }

    /// Reports a failure. True if the hook has passed.
    pub(super) fn hook_ended(&mut self, id: HookId, mut outcome: HookResult) -> bool {
        if id == HookId::Ready && outcome.is_ok() {
            (self.tell)(Milestone::Passed(&mut outcome));
        }
        let Err(cause) = outcome else { return true };
        let kind = match id {
            HookId::Ready => {
                self.startup_failures = vec![cause];
                return false;
            }
            HookId::PostStart(_) => "post-start",
            HookId::PreStop(_) => "pre-stop",
            HookId::PostStop(_) => "post-stop",
        };
        let failure = format!("{kind} hook failed ({}): {cause}", self.label(id));
        report::warn(&failure);
        self.startup_failures.extend(matches!(id, HookId::PostStart(_)).then_some(failure));
        false
    }

    fn not_ready(&mut self) {
        let (timeout, check) =
            (duration::exact(self.startup.ready_timeout), self.label(HookId::Ready));
        let cause = self.startup_failures.last().map_or("no answer", String::as_str);
        let failure = format!("the service was not ready within {timeout} ({check}): {cause}");
        report::warn(&failure);
        (self.tell)(Milestone::NotReady(failure));
    }

    fn conclude(&mut self, verdict: Verdict, is_news: bool) {
        if let Some(child) = &self.child {
            child.give_terminal_back();
        }
        let event = report::Report::Verdict(&verdict);
        if is_news {
            report::emit(&event);
        }
        let hooks = self.settings.plan.post_stop.len() as u32;
        if verdict.is_worth_telling() {
            self.settings.summary.iter().for_each(|summary| summary.write(&verdict));
        }
        // A caller that finds no verdict runs the post-stop hooks that it shares with us.
        if let Some(child) = self.child.as_ref().filter(|_| verdict.is_worth_telling() || hooks > 0)
        {
            child.publish(&Entry::Verdict(verdict.clone().into()));
            systemd::extend(&event, Some(self.settings.hooks.timeout * hooks));
        }
        (self.tell)(Milestone::Concluded(&verdict));
    }
}
