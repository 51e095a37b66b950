//! What serves another process goes after it: a pipe's reader, a log follower, and a server that
//! it is connected to.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use nix::unistd::Pid;

use super::scene::{History, Scene, When};
use crate::core::member::{Member, Program};

/// How long a process whose input never ends must have been idle to count as caught up.
const CAUGHT_UP: Duration = Duration::from_millis(50);
/// How long a reader must have been idle, with its writers gone, to count as staying on.
const STAYING_ON: Duration = Duration::from_millis(500);

/// The processes that one lets go first.
pub struct Wait {
    served: Vec<Pid>,
    is_for_writer: bool,
    /// When it is told all the same.
    pub limit: When,
}

/// Whom `member` waits for. A parent never waits for its own descendants.
pub fn wait<'a>(
    member: &'a Member,
    yields: bool,
    scene: &Scene<'a>,
    history: &History,
) -> Option<Wait> {
    let (input, is_follower) = (history.input(member), member.program == Program::Follower);
    // A script only dies of the signal, and the server behind it waits for itself.
    let may_serve = yields && !member.is_launcher();
    let own =
        if input.is_some() || may_serve { scene.below(member, |_| true) } else { return None };
    let clients = own.iter().flat_map(|part| &part.clients).filter_map(|pid| scene.get(*pid));
    let is_other = |other: &&Member| own.iter().all(|part| part.pid != other.pid);
    let others = || scene.members.iter().copied().filter(is_other);

    let mut served: Vec<_> = input
        .iter()
        .flat_map(|pipe| others().filter(|other| other.writes.contains(pipe)))
        .map(|writer| writer.pid)
        .collect();
    let is_for_writer = !served.is_empty();
    if may_serve {
        let can_go = |client: &&Member| !client.ignores.contains(history.signal_for(client));
        served.extend(clients.filter(is_other).filter(can_go).map(|client| client.pid));
    }
    if may_serve && is_follower {
        let is_source = |other: &&Member| other.is_worker() && history.input(other).is_none();
        served.extend(others().filter(is_source).map(|source| source.pid));
    }
    let is_filter = is_for_writer && !leads_to_service(member, scene, history);
    let limit = if is_filter { When::Never } else { When::LastMoment };
    (!served.is_empty()).then_some(Wait { served, is_for_writer, limit })
}

/// When a process that waits for nobody is told, given how long it has been `idle`. A filter ends
/// with its input, and would lose its last lines to a signal.
pub fn after_input<'a>(
    member: &'a Member,
    yields: bool,
    idle: Option<Duration>,
    scene: &Scene<'a>,
    history: &History,
) -> When {
    let has_been_idle = |time| idle.is_some_and(|idle| idle >= time);
    let is_reader = history.input(member).is_some();
    let never_ends =
        (is_reader && member.feeds_itself) || (yields && member.program == Program::Follower);
    if never_ends {
        return if has_been_idle(CAUGHT_UP) { When::Now } else { When::Reserve };
    }
    if !is_reader || member.listens {
        return When::Now;
    }
    match (leads_to_service(member, scene, history), has_been_idle(STAYING_ON)) {
        (true, true) => When::Now,
        (true, false) | (false, true) => When::Reserve,
        (false, false) => When::Never,
    }
}

fn leads_to_service<'a>(member: &'a Member, scene: &Scene<'a>, history: &History) -> bool {
    scene.below(member, Member::runs_others).iter().any(|below| history.is_service(below))
}

/// The processes to tell so that no circle of waits is waited out. A pipe's reader keeps its place
/// if a server can give way instead.
pub fn circle_breakers(waits: &BTreeMap<Pid, Wait>, scene: &Scene) -> Vec<Pid> {
    // A child goes when its waiting ancestor does.
    let waiter = |pid: &Pid| {
        let line = std::iter::successors(scene.get(*pid), |member| scene.parent(member));
        line.take(scene.members.len()).map(|above| above.pid).find(|pid| waits.contains_key(pid))
    };
    let is_in_circle = |start: &Pid| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![*start]);
        while let Some(pid) = open.pop() {
            open.extend(
                waits[&pid].served.iter().filter_map(waiter).filter(|next| seen.insert(*next)),
            );
        }
        seen.contains(start)
    };
    let (readers, servers): (Vec<_>, Vec<_>) =
        waits.keys().copied().filter(is_in_circle).partition(|pid| waits[pid].is_for_writer);
    if servers.is_empty() { readers } else { servers }
}
