//! The service as the core knows it: its processes, its wrappers, and whether it is gone.

use nix::unistd::Pid;

use super::action::Action;
use super::fates::Fates;
use super::member::{Member, Role, Tree};
use super::sample::Named;
use super::schedule::{Rest, Schedule};
use super::timing::Time;
use super::wrappers::Wrapper;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// We started the service. Its orphans become our children.
    Wrapper,
    /// `stop` or `restart`. The children of a process that dies go to init, out of sight.
    Caller,
}

pub struct Service {
    pub side: Side,
    pub tree: Tree,
    /// What to call it: its main processes, or the daemons that a wrapper follows.
    pub heads: Vec<Named>,
    pub wrappers: Vec<Wrapper>,
    pub fates: Fates,
    pub surveys: Schedule,
    /// A survey has not yet said who is there.
    pub is_listing: bool,
    /// Scripts with a trap that have exited, perhaps leaving a clean-up that no survey has seen.
    pub exited_scripts: Vec<(Member, Time)>,
    pub has_children: bool,
}

/// What each step of the core works on.
pub struct Context<'a> {
    pub service: &'a mut Service,
    pub out: &'a mut Vec<Action>,
    pub now: Time,
}

impl Service {
    pub fn new(side: Side, tree: Tree, heads: Vec<Named>, wrappers: Vec<Wrapper>) -> Self {
        Self {
            side,
            tree,
            heads,
            wrappers,
            fates: Fates::default(),
            surveys: Schedule::default(),
            is_listing: false,
            exited_scripts: Vec::new(),
            has_children: side == Side::Wrapper,
        }
    }

    /// The processes that are ours to signal and to kill. The others have a wrapper for that.
    pub fn own(&self) -> impl Iterator<Item = &Member> {
        let is_wrapped = |member: &Member| {
            self.wrappers
                .iter()
                .any(|wrapper| wrapper.pid == member.family && !wrapper.is_taken_over)
        };
        self.tree.values().filter(move |member| member.role != Role::Wrapper && !is_wrapped(member))
    }

    pub fn own_pids(&self) -> Vec<Pid> {
        self.own().map(|member| member.pid).collect()
    }

    pub fn own_names(&self) -> Vec<Named> {
        self.own().map(Named::from).collect()
    }

    pub fn family(&self, head: Pid) -> impl Iterator<Item = &Member> {
        self.tree.values().filter(move |member| member.family == head && member.pid != head)
    }

    /// The members whose parent is none of the others.
    pub fn topmost(&self) -> impl Iterator<Item = &Member> {
        let is_topmost =
            |member: &&Member| member.parent.is_some_and(|parent| !self.tree.contains_key(&parent));
        self.tree.values().filter(is_topmost)
    }

    /// Whether nothing of our own is left, and no survey could find more. A wrapper needs no
    /// survey for that: whatever is left of its service has an ancestor that is its child.
    pub fn is_own_part_gone(&self) -> bool {
        match self.side {
            Side::Wrapper => {
                !self.has_children || self.wrappers.iter().any(|wrapper| !wrapper.is_taken_over)
            }
            Side::Caller => {
                self.own().next().is_none() && !self.is_listing && self.exited_scripts.is_empty()
            }
        }
    }

    /// The main process may have become another program since it was started.
    pub fn rename_main(&mut self, name: String) {
        for main in self.tree.values_mut().filter(|member| member.role == Role::Main) {
            main.name.clone_from(&name);
            self.heads = vec![Named::from(&*main)];
        }
    }

    pub fn survey_if_due(&mut self, rest: Option<Rest>, now: Time, out: &mut Vec<Action>) {
        if self.surveys.starts(rest, now) {
            self.is_listing = true;
            out.push(Action::Survey { exited_scripts: std::mem::take(&mut self.exited_scripts) });
        }
    }
}
