//! Finding what a foreign script started in its trap, just before it exited: `trap 'save & exit'`.
//!
//! That has gone to init, and all that is left of the tie is the process group. A deploy script may
//! share the group, so then only a subshell counts, which still has the script's memory layout.

use std::collections::BTreeSet;

use nix::unistd::{Pid, getpgid};

use super::process::{Process, is_helper};
use super::procfs;
use crate::core::{Member, Program, Role, Time};

/// Fills in `shares_group`. By the time that a script has exited, a stranger may have started
/// something in its group and gone.
pub fn note_shared_groups(service: &mut [Process]) {
    let is_new =
        |member: &Member| member.program == Program::Script && member.shares_group.is_none();
    if !service.iter().any(|process| is_new(&process.member)) {
        return;
    }
    let known = service.iter().map(Process::pid).collect();
    let groups: BTreeSet<_> = service.iter().map(|process| process.member.group).collect();
    let strangers = strangers(&known, |group| groups.contains(&group));
    let shared: BTreeSet<_> = strangers.into_iter().map(group_of).collect();
    for Process { member, .. } in service.iter_mut().filter(|process| is_new(&process.member)) {
        member.shares_group = Some(shared.contains(&member.group));
    }
}

/// The orphans that `script` started after `signalled`. `known` are the rest of the service.
pub fn of(script: &Member, signalled: Time, known: &BTreeSet<Pid>) -> Vec<Process> {
    let others = strangers(known, |group| group == script.group).into_iter();
    // Start times have the grain of a tick, so what began just before the signal looks as if it
    // came after. Within a tick, pids show whether it is at least newer than this command.
    let us = procfs::stat(Pid::this()).map_or(u64::MAX, |stat| stat.starttime);
    let is_new = |Process { member, .. }: &Process| {
        member.born > signalled && (member.start, member.pid) > (Some(us), Pid::this())
    };
    let (new, old): (Vec<_>, Vec<_>) = others.filter_map(Process::find).partition(is_new);
    let has_own_group = old.is_empty() && script.shares_group == Some(false);
    let is_its = |Process { member, .. }: &Process| {
        let is_subshell = script.stack.is_some()
            && procfs::stat(member.pid).ok().map(|stat| stat.startstack) == script.stack;
        let is_orphan = member.parent.and_then(group_of) != script.group;
        member.group == script.group && is_orphan && (has_own_group || is_subshell)
    };
    let mut found: Vec<_> = new.into_iter().filter(is_its).collect();
    for Process { member, .. } in &mut found {
        (member.role, member.family) = (Role::Descendant, script.family);
    }
    found
}

/// The live processes in some groups that are not `known`.
fn strangers(known: &BTreeSet<Pid>, is_wanted: impl Fn(Option<Pid>) -> bool) -> Vec<Pid> {
    let is_alive =
        |pid| procfs::stat(pid).is_ok_and(|stat| !is_helper(&stat) && !procfs::is_dead(&stat));
    let mut pids = procfs::pids().unwrap_or_default();
    pids.retain(|pid| !known.contains(pid) && is_wanted(group_of(*pid)) && is_alive(*pid));
    pids
}

fn group_of(pid: Pid) -> Option<Pid> {
    getpgid(Some(pid)).ok()
}
