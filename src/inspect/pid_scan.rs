//! Finding the service with no usable `/proc`, by asking the kernel about one pid after another.
//!
//! That shows our children and the members of our group. The rest become our children as their
//! parents end, and are found then.

use nix::unistd::{Pid, getpgid};

use super::process::Process;
use crate::core::{Member, Role};
use crate::sys::kill;
use crate::sys::process::{has_child_in, has_children, is_child};

/// The default `pid_max`, and the kernel's highest.
const BLOCK: i32 = 1 << 15;
const BLOCKS: i32 = (1 << 22) / BLOCK;

/// A wrapper passes the pid of its `main` process. `stop` can only look at what is `known`.
pub fn find(
    known: &[Process],
    main: Option<Pid>,
    with_pidfds: bool,
    visit: &mut dyn FnMut(&mut Process),
) -> Vec<Process> {
    let mut found = match main {
        Some(main) => scan(main, with_pidfds),
        None => {
            let may_live = |process: &&Process| {
                process.is_held()
                    || (process.pidfd().is_none() && kill::probe(process.pid()).is_ok())
            };
            known.iter().filter(may_live).cloned().collect()
        }
    };
    for process in &mut found {
        if let Some(earlier) =
            known.iter().find(|other| other.pid() == process.pid() && other.is_held())
        {
            let parent = process.member.parent;
            process.clone_from(earlier);
            process.member.parent = parent;
        }
        visit(process);
    }
    found
}

fn scan(main: Pid, with_pidfds: bool) -> Vec<Process> {
    // Trying every pid takes a second. Children are nearly always close above our own pid, or
    // low after a wrap-around, so the far blocks are tried only until one child turns up.
    let first = Pid::this().as_raw() / BLOCK;
    let blocks = (first..BLOCKS).chain(1..first).filter(|block| *block != 0);
    let mut found: Vec<Process> = Vec::new();
    for block in [0].into_iter().chain(blocks) {
        let is_near = block == 0 || (first > 0 && (first..=first + 1).contains(&block));
        let has_one = found.iter().any(|process| process.member.parent.is_some());
        if !is_near && (has_one || !has_children()) {
            break;
        }
        let pids = (block * BLOCK..(block + 1) * BLOCK).skip(usize::from(block == 0));
        found.extend(pids.filter_map(|pid| probe(Pid::from_raw(pid), main, with_pidfds)));
    }
    found
}

fn probe(pid: Pid, main: Pid, with_pidfd: bool) -> Option<Process> {
    let group = getpgid(Some(pid)).ok()?;
    let in_our_group = || getpgid(Some(pid)) == Ok(main) && has_child_in(main);
    if group != main && !is_child(pid) {
        return None;
    }
    let member = Member { group: Some(group), ..Member::new(pid, Role::Descendant, main) };
    let mut process = Process::pin(member, with_pidfd);
    process.member.parent = is_child(pid).then(Pid::this);
    let is_ours = process.member.parent.is_some() || in_our_group();
    (is_ours && process.is_held()).then_some(process)
}
