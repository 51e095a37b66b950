//! The table: when each process gets the stop signal, and how. `docs/shutdown.md` has it in words.

use std::time::Duration;

use super::scene::{History, Scene, Stance, Told, When};
use crate::core::member::{Member, Program, Role};
use crate::core::request::Cause;
use crate::signal::Signal;

/// With no deadline, a `sleep` with this long to go only keeps its script alive.
const LONG_SLEEP: Duration = Duration::from_secs(30);

/// When a process's turn comes, going by its parent.
#[derive(Clone, Copy)]
pub struct Turn {
    pub when: When,
    /// It lets those go first that it serves, not only the writers of its input.
    pub yields: bool,
    /// tini would have let it finish, so it is ended only if it is no job.
    pub spares_jobs: bool,
}

/// What is done to a process whose turn has come.
pub enum Approach {
    /// Go to its children instead.
    PassOver(Stance),
    Tell(Signal, Stance),
}

/// `--all` and Ctrl+C reach many processes at once, whatever their parents do.
pub fn is_told_with_the_rest(member: &Member, scene: &Scene, history: &History) -> bool {
    let signal = history.request.signal;
    let is_in_foreground = history.request.cause == Cause::CtrlC
        && signal == Signal::INT
        && member.group == Some(member.family)
        && (member.handles(signal) || member.reads.is_none())
        && scene.main(member).is_some();
    (history.all || is_in_foreground)
        && history.of(member).predates_signal
        && !member.ignores.contains(signal)
}

pub fn turn(member: &Member, scene: &Scene, history: &History) -> Turn {
    let at = |when| Turn { when, yields: true, spares_jobs: false };
    let as_job = || Turn { spares_jobs: true, ..at(job(member, scene, history)) };
    if member.role == Role::Main {
        return Turn { yields: false, ..at(When::Now) };
    }
    match scene.parent(member).map(|parent| (parent, history.of(parent).stance)) {
        // Whether this script has a trap cannot be seen, nor whether that has run.
        Some((parent, Stance::Handling)) if !parent.has_masks && parent.is_launcher() => {
            at(When::LastMoment)
        }
        // A parent that is handling the stop is left to it, for the whole grace.
        Some((_, Stance::Unasked | Stance::Handling)) => at(When::Never),
        // One that cannot pass the signal on is bypassed.
        Some((_, Stance::Bypassed { spares_jobs: false })) => at(When::Now),
        Some((_, Stance::Bypassed { spares_jobs: true })) => as_job(),
        Some((parent, Stance::OwnsTerminal)) if is_on_terminal_of(parent, member) => at(When::Now),
        Some((_, Stance::OwnsTerminal)) => at(When::Never),
        Some((_, Stance::Deferred(child))) if is_in_pipeline(member, scene.get(child), scene) => {
            Turn { yields: false, ..as_job() }
        }
        // A script's background children are for its trap to tell.
        Some((_, Stance::Deferred(_))) => at(When::Never),
        None if member.parent.is_none() => at(When::Never),
        None | Some((_, Stance::Dying)) => {
            let main = scene.main(member).map(|main| (main.program, history.of(main).stance));
            match main {
                None | Some((_, Stance::Dying) | (Program::InteractiveShell, _)) => {
                    at(orphan(member, history))
                }
                // The main process meant to stop this one, and reached only its start script.
                Some(_) if history.of(member).script.is_some() => {
                    Turn { when: as_job().when.max(orphan(member, history)), ..as_job() }
                }
                // A daemon is there for the main process, which may still need it.
                Some((_, Stance::Bypassed { .. })) => at(When::LastMoment),
                Some(_) => at(When::Never),
            }
        }
    }
}

/// An orphan is told unless it was told already.
fn orphan(member: &Member, history: &History) -> When {
    let standing = history.of(member);
    // The parent may have outlived the reading of `naps`, and told it afterwards.
    let is_fresh = standing.script.is_none_or(|(script, _)| member.parent != Some(script));
    let is_in_doubt = match standing.told {
        // The parent may be between two kills, as `timeout` is once its own child has died.
        Told::Maybe(_) if history.watches_running > 0 => true,
        Told::Maybe(naps) => naps.is_none() || naps != member.naps || !is_fresh,
        Told::No | Told::ByParent | Told::ByUs => false,
    };
    let is_clean_up = !standing.predates_signal && history.has_told_handler;
    let has_work = !matches!(member.program, Program::Sleep(_) | Program::Follower);
    if has_work && (is_in_doubt || is_clean_up) { When::Reserve } else { When::Now }
}

/// A child that would die of the signal is a job, and is left to finish.
fn job(member: &Member, scene: &Scene, history: &History) -> When {
    let patience = scene.deadline.map_or(scene.now + LONG_SLEEP, |deadline| deadline.reserve_at);
    let is_wanted = match member.program {
        Program::Sleep(end) => end > patience,
        Program::Follower => true,
        // What a script goes on to run is its clean-up.
        _ if !history.of(member).predates_signal => false,
        Program::Script | Program::InteractiveShell | Program::UserSwitch | Program::Runner => true,
        Program::Other => history.is_service(member),
    };
    if is_wanted { When::Now } else { When::LastMoment }
}

pub fn approach(member: &Member, turn: Turn, scene: &Scene, history: &History) -> Approach {
    let (signal, children) = (history.signal_for(member), scene.children(member));
    let was_passed_over = history.of(member).stance != Stance::Unasked;
    let has_time = !scene.has_come(When::LastMoment);
    let bypassed = Stance::Bypassed { spares_jobs: true };
    match member.program {
        Program::UserSwitch if was_passed_over || !children.is_empty() => {
            Approach::PassOver(Stance::Bypassed { spares_jobs: turn.spares_jobs })
        }
        // Whether it has a handler says nothing about its command, which may be a job.
        Program::Runner if turn.spares_jobs && (has_time || !children.is_empty()) => {
            Approach::PassOver(bypassed)
        }
        // It would pass the signal on to a command that may have had it by now.
        Program::Runner if was_passed_over && member.handles(signal) && !children.is_empty() => {
            Approach::PassOver(Stance::Bypassed { spares_jobs: false })
        }
        Program::InteractiveShell if has_time && has_others_left(member, scene) => {
            Approach::PassOver(bypassed)
        }
        Program::InteractiveShell => Approach::Tell(Signal::HUP, bypassed),
        _ if member.ignores.contains(signal) => Approach::Tell(signal, bypassed),
        // With a trap on EXIT bash catches every fatal signal, but may still just die of this one.
        Program::Script if turn.spares_jobs && has_time && member.handles(Signal::SEGV) => {
            Approach::PassOver(bypassed)
        }
        Program::Script if member.handles(signal) || !member.has_masks => {
            Approach::Tell(signal, Stance::Handling)
        }
        Program::Script if turn.spares_jobs && has_time => Approach::PassOver(bypassed),
        Program::Script => Approach::Tell(signal, Stance::Dying),
        _ if member.role != Role::Main
            && has_time
            && children.iter().any(|child| is_on_terminal_of(member, child)) =>
        {
            Approach::PassOver(Stance::OwnsTerminal)
        }
        _ => Approach::Tell(signal, Stance::Handling),
    }
}

/// Whether `member` had left its parent before the stop, and is nobody's to tell but `script`'s.
pub fn is_daemon(member: &Member, script: &Member, scene: &Scene, history: &History) -> bool {
    let standing = history.of(member);
    (member.role, member.family) == (Role::Descendant, script.family)
        && scene.parent(member).is_none()
        && (standing.told, standing.script) == (Told::No, None)
}

/// An interactive shell hangs up on its jobs, and as the main process it ends the container.
fn has_others_left(shell: &Member, scene: &Scene) -> bool {
    let is_other = |member: &&Member| member.family == shell.family && member.pid != shell.pid;
    !scene.children(shell).is_empty()
        || (shell.role == Role::Main && scene.members.iter().any(is_other))
}

fn is_on_terminal_of(parent: &Member, child: &Member) -> bool {
    child.terminal != 0 && child.terminal != parent.terminal
}

/// Whether `member` is the `last` command of a pipeline, or one that feeds it.
fn is_in_pipeline<'a>(member: &Member, last: Option<&'a Member>, scene: &Scene<'a>) -> bool {
    let siblings = scene.parent(member).map_or(&[][..], |parent| scene.children(parent));
    let writer = |reader: &&'a Member| {
        let pipe = reader.reads.as_ref()?;
        let others = || siblings.iter().copied().filter(|sibling| sibling.pid != reader.pid);
        // After `2>&1 >file`, only its stderr leads there.
        let by_stdout = others().rfind(|sibling| sibling.writes.first() == Some(pipe));
        by_stdout.or_else(|| others().rfind(|sibling| sibling.writes.contains(pipe)))
    };
    std::iter::successors(last, writer).take(siblings.len()).any(|writer| writer.pid == member.pid)
}
