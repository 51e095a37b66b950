//! Taking in news of the service: surveys, deaths, and what its wrappers say.

use std::time::Duration;

use nix::unistd::Pid;

use super::Life;
use crate::core::action::{Action, Notice};
use crate::core::event::Death;
use crate::core::journal::Entry;
use crate::core::member::{Member, Role, Tree};
use crate::core::request::Cause;
use crate::core::sample::Named;
use crate::core::service::Side;
use crate::core::shutdown::Shutdown;
use crate::core::timing::Time;
use crate::signal::{Signal, SignalSet};
use crate::sys::process::Status;

impl Life {
    pub(super) fn surveyed(&mut self, tree: Tree, cost: Duration, now: Time) {
        let is_following = self.is_following();
        let service = &mut self.service;
        service.tree = tree;
        let topmost: Vec<_> = service.topmost().filter(|_| is_following).cloned().collect();
        if !topmost.is_empty() {
            service.heads = topmost.iter().map(Named::from).collect();
            self.out.push(Action::Follow(topmost));
        }
        service.surveys.ended(cost, now);
        self.in_shutdown(now, |shutdown, cx| shutdown.surveyed(cx));
        let routing = self.state.shutdown().map(|shutdown| &shutdown.routing);
        let predates =
            |member: &Member| routing.is_none_or(|routing| routing.predates_signal(member));
        self.service.fates.survey(&self.service.tree, predates);
    }

    pub(super) fn ended(&mut self, death: Death) {
        let (was_following, service) = (self.is_following(), &mut self.service);
        let member = service.tree.remove(&death.pid);
        let is_head = matches!(&service.heads[..], [head] if head.pid == death.pid.as_raw());
        for wrapper in &mut service.wrappers {
            let is_plain_main =
                |main: &Member| main.family == wrapper.pid && !main.handles(Signal::TERM);
            if wrapper.pid == death.pid {
                wrapper.status = death.status;
            } else if is_head && member.as_ref().is_some_and(is_plain_main) {
                wrapper.has_lost_plain_main = true;
            }
        }
        let mut shutdown = self.state.shutdown();
        let asked = shutdown.as_deref().map_or(SignalSet::EMPTY, Shutdown::signals_sent);
        let cause = shutdown.as_ref().map(|shutdown| shutdown.request.cause);
        let is_requested = !matches!(cause, None | Some(Cause::Exit(_)));
        let is_orphan = member
            .as_ref()
            .and_then(|member| member.parent)
            .is_none_or(|parent| !service.tree.contains_key(&parent));
        match &member {
            Some(main) if main.role == Role::Main => {
                let is_followed = self.setup.follow && death.status == Some(Status::Exited(0));
                service.fates.main_ended(main, death, asked, is_followed);
                if let Some(shutdown) = shutdown.as_mut().filter(|_| !is_followed) {
                    shutdown.main_ended(death.status, service.side);
                }
            }
            _ if is_requested || was_following => {
                service.fates.other_ended(member.as_ref(), death, asked)
            }
            Some(_) | None => {}
        }
        match shutdown.as_mut() {
            None if was_following && is_orphan => self.last_code = death.status.map(Status::code),
            Some(shutdown) if is_head && (self.setup.follow || service.side == Side::Caller) => {
                shutdown.followed_ended(death.status);
                // A daemon that ends on its stop signal has not failed, and nor has its clean-up.
                let is_daemon = |member: &Member| {
                    member.is_worker() && shutdown.routing.predates_signal(member)
                };
                if let Some(Status::Exited(code @ 1..=128)) = death.status
                    && member.as_ref().is_some_and(is_daemon)
                {
                    self.last_code = Some(code);
                }
            }
            Some(_) | None => {}
        }
        match (shutdown, member) {
            (Some(shutdown), member) => shutdown.noticed_exit(member, service),
            (None, Some(_)) if self.setup.follow => service.surveys.want(),
            (None, _) => {}
        }
    }

    pub(super) fn heard(&mut self, pid: Pid, entry: Entry) {
        if let Entry::Said { message, is_warning } = &entry {
            self.out.push(match self.service.side {
                Side::Caller => Action::Say(Notice::Heard(message.clone(), *is_warning)),
                // An inner wrapper has said it on our stderr, and our own callers should hear it.
                Side::Wrapper => Action::Publish(entry.clone()),
            });
        }
        if let Some(wrapper) = self.service.wrappers.iter_mut().find(|wrapper| wrapper.pid == pid) {
            wrapper.hear(entry);
        }
    }
}
