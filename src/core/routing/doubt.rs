//! Whether a parent has passed its signal on: whom to watch for that, and what the watch has shown.

use nix::unistd::Pid;

use super::scene::{Scene, Stance, Told};
use super::{Routing, rules};
use crate::core::event::{Answer, Reaction};
use crate::core::member::{Member, Program};
use crate::core::request::Cause;

/// A watch covers this many processes at most. The rest are left in doubt.
const MOST_WATCHED: usize = 64;

impl Routing {
    /// Notes that `parent` may pass the signal on. Returns the processes to watch, if it is worth a
    /// watch. One with no handler needs none: if it lives, it was not told.
    pub(super) fn cast_doubt<'a>(
        &mut self,
        parent: &'a Member,
        scene: &Scene<'a>,
    ) -> Option<Vec<Pid>> {
        let is_script = parent.program == Program::Script;
        let history = &mut self.history;
        let is_open = |member: &Member| !history.of(member).is_told() && history.handles(member);
        // A script or a runner may signal its whole process group. Below another program that
        // handles the signal, it is that one's to pass on.
        let is_transparent =
            |member: &Member| member.program == Program::Script || !history.handles(member);
        let reach = |member: &Member| {
            member.pid == parent.pid || (parent.runs_others() && is_transparent(member))
        };
        let near = scene.below(parent, reach);
        let mut watched: Vec<_> = near
            .iter()
            .filter(|member| is_open(member))
            .map(|member| member.pid)
            .take(MOST_WATCHED)
            .collect();
        let has_own_handler =
            |member: &Member| scene.parent(member).is_some_and(|own| history.handles(own));
        let below = scene.below(parent, |member| reach(member) || watched.contains(&member.pid));
        let doubted: Vec<_> = below
            .into_iter()
            .filter(|member| {
                is_open(member) && (watched.contains(&member.pid) || has_own_handler(member))
            })
            .collect();
        let is_spread = history.all || history.request.cause == Cause::CtrlC;
        // A trap may signal a daemon too, which is in doubt only until the watch is over.
        let daemons = scene.members.iter().copied().filter(|member| {
            is_script
                && !is_spread
                && is_open(member)
                && rules::is_daemon(member, parent, scene, history)
        });
        let daemons: Vec<_> = daemons.take(MOST_WATCHED - watched.len()).collect();
        watched.extend(daemons.iter().map(|daemon| daemon.pid));
        for member in doubted {
            history.edit(member.pid, |standing| standing.told = Told::Maybe(member.naps));
        }
        for member in daemons {
            history.edit(member.pid, |standing| standing.told = Told::Maybe(None));
        }
        (!is_spread && (is_script || !watched.is_empty())).then_some(watched)
    }

    /// Takes in what a watch has seen.
    pub fn watched(&mut self, reaction: Reaction) {
        self.history.watches_running -= 1;
        let answer_of =
            |pid| reaction.answers.iter().find(|answer| answer.0 == pid).map(|answer| answer.1);
        for (pid, naps) in &reaction.untouched {
            self.history.edit(*pid, |standing| {
                // Only a trap that is still running is likely to tell it later.
                let may_follow =
                    |(script, traps)| traps && answer_of(script) != Some(Answer::Exited);
                if !standing.is_told() {
                    standing.told = if standing.script.is_some_and(may_follow) {
                        Told::Maybe(*naps)
                    } else {
                        Told::No
                    };
                }
            });
        }
        // A survey that is under way may have read it before it woke.
        for pid in &reaction.woken {
            self.history.edit(*pid, |standing| {
                if let Told::Maybe(naps) = &mut standing.told {
                    *naps = None;
                }
            });
        }
        for pid in &reaction.passed {
            self.newly_told.push(pid.as_raw());
            self.history.edit(*pid, |standing| {
                (standing.told, standing.stance) = (Told::ByParent, Stance::Handling);
            });
        }
        for (pid, answer) in reaction.answers {
            let stance = match answer {
                Answer::Deferred(child) => Stance::Deferred(child),
                Answer::Exited | Answer::Handling => Stance::Handling,
            };
            self.history.edit(pid, |standing| standing.stance = stance);
            // It may have started the child after the last survey, but not after the signal.
            if let Answer::Deferred(child) = answer {
                self.history.standings.entry(child).or_default().predates_signal = true;
            }
        }
    }
}
