//! Finding the service with no usable `/proc`, by asking the kernel about one pid after another.
//!
//! That shows our children and the members of our group. The rest become our children as their
//! parents end, and are found then.

use nix::unistd::{Pid, getpgid};

use super::process::Process;
use super::tree::{Own, Scope};
use crate::shutdown::{Member, Role};
use crate::sys::kill;
use crate::sys::process::{has_child_in, has_children, is_child};

/// The default `pid_max`, and the kernel's highest.
const BLOCK: i32 = 1 << 15;
const BLOCKS: i32 = (1 << 22) / BLOCK;

pub fn find(scope: &Scope, with_pidfds: bool, visit: &mut dyn FnMut(&Process)) -> Vec<Process> {
    let Some(own) = scope.own else {
        scope.known.iter().filter(|it| it.is_held()).for_each(visit);
        let may_live =
            |it: &&Process| it.is_held() || (it.pidfd().is_none() && kill::probe(it.pid()).is_ok());
        return scope.known.iter().filter(may_live).cloned().collect();
    };
    // Trying every pid takes a second. Children are nearly always close above our own pid, or
    // low after a wrap-around, so the far blocks are tried only until one child turns up.
    let first = Pid::this().as_raw() / BLOCK;
    let blocks = (first..BLOCKS).chain(1..first).filter(|block| *block != 0);
    let mut found: Vec<Process> = Vec::new();
    for block in [0].into_iter().chain(blocks) {
        let is_near = block == 0 || (first > 0 && (first..=first + 1).contains(&block));
        let has_one = found.iter().any(|it| it.member.parent.is_some());
        if !is_near && (has_one || !has_children()) {
            break;
        }
        let pids = (block * BLOCK..(block + 1) * BLOCK).skip(usize::from(block == 0));
        let members = pids.filter_map(|pid| probe(Pid::from_raw(pid), own, with_pidfds));
        found.extend(members.inspect(|it| visit(it)));
    }
    for process in &mut found {
        let earlier = scope.known.iter().find(|it| it.pid() == process.pid() && it.is_held());
        if let Some(earlier) = earlier {
            let parent = process.member.parent;
            process.clone_from(earlier);
            process.member.parent = parent;
        }
    }
    found
}

fn probe(pid: Pid, own: Own, with_pidfd: bool) -> Option<Process> {
    let group = getpgid(Some(pid)).ok()?;
    let in_our_group = || getpgid(Some(pid)) == Ok(own.main) && has_child_in(own.main);
    if group != own.main && !is_child(pid) {
        return None;
    }
    let is_main = own.main_is_alive && pid == own.main;
    let mut member =
        Member::new(pid, if is_main { Role::Main } else { Role::Descendant }, own.main);
    member.group = Some(group);
    member.is_shell = is_main && own.main_is_shell;
    let mut process = Process::pin(member, with_pidfd);
    process.member.parent = is_child(pid).then(Pid::this);
    let is_ours = process.member.parent.is_some() || in_our_group();
    (is_ours && process.is_held()).then_some(process)
}
