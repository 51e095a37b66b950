//! Finding what a foreign script started in its trap, just before it exited: `trap 'save & exit'`.
//!
//! That has gone to init, and all that is left of the tie is the process group. A deploy script may
//! share the group, so then only a subshell counts, which still has the script's memory layout.

use std::collections::BTreeSet;

use nix::unistd::{Pid, getpgid};

use super::process::{Process, is_helper};
use super::procfs;
use crate::core::{Member, Role, Time};

/// The orphans that `script` started after `signalled`. `known` are the rest of the service.
pub fn of(script: &Member, signalled: Time, known: &BTreeSet<Pid>) -> Vec<Process> {
    let group_of = |pid: Pid| getpgid(Some(pid)).ok();
    let pids = procfs::pids().unwrap_or_default().into_iter();
    let others = pids.filter(|pid| !known.contains(pid) && group_of(*pid) == script.group);
    let others = others.filter(|pid| procfs::stat(*pid).is_ok_and(|stat| !is_helper(&stat)));
    // Start times have the grain of a tick, so what began just before the signal looks as if it
    // came after. Within a tick, pids show whether it is at least newer than this command.
    let us = procfs::stat(Pid::this()).map_or(u64::MAX, |stat| stat.starttime);
    let is_new = |Process { member, .. }: &Process| {
        member.born > signalled && (member.start, member.pid) > (Some(us), Pid::this())
    };
    let (new, old): (Vec<_>, Vec<_>) = others.filter_map(Process::find).partition(is_new);
    let is_its = |Process { member, .. }: &Process| {
        let is_subshell = script.stack.is_some()
            && procfs::stat(member.pid).ok().map(|stat| stat.startstack) == script.stack;
        let is_orphan = member.parent.and_then(group_of) != script.group;
        member.group == script.group && is_orphan && (old.is_empty() || is_subshell)
    };
    let mut found: Vec<_> = new.into_iter().filter(is_its).collect();
    for Process { member, .. } in &mut found {
        (member.role, member.family) = (Role::Descendant, script.family);
    }
    found
}
