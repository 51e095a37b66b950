//! Whose death counts, and what it is called.

use nix::unistd::Pid;

use super::{MAIN, member, ms, with_grace};
use crate::core::*;
use crate::signal::Signal;
use crate::sys::process::Status::{self, Exited, Killed};

fn segv() -> Signal {
    "SEGV".parse().unwrap()
}

/// A wrapper round `tree`, which is perhaps asked to stop, and whose processes then end in turn.
fn verdict(tree: &[Member], is_asked: bool, deaths: &[(i32, Status, Option<bool>)]) -> Verdict {
    let setup = Setup { plan: with_grace(9000), follow: true, ..Setup::default() };
    let mut life = Life::of_wrapper(setup, tree[0].clone(), ms(0));
    let mut tree: Tree = tree.iter().map(|member| (member.pid, member.clone())).collect();
    if is_asked {
        life.handle(Event::Asked(Request::new(Cause::Signal(Signal::TERM), None)), ms(0));
    }
    for (pid, status, oom) in deaths.iter().copied() {
        life.handle(Event::Surveyed { tree: tree.clone(), cost: ms(0) }, ms(1));
        let pid = Pid::from_raw(pid);
        tree.remove(&pid);
        life.handle(Event::Ended(Death { pid, status: Some(status), oom }), ms(1));
    }
    life.handle(Event::NoChildren, ms(2));
    life.tick(ms(2));
    let Some(End::Concluded(verdict)) = life.end() else { panic!("it has not ended") };
    *verdict
}

fn behind(program: Program) -> [Member; 2] {
    [Member { program, ..member(MAIN.as_raw(), 5) }, member(11, MAIN.as_raw())]
}

#[test]
fn a_server_behind_a_script_stands_in_for_it() {
    let deaths = [(10, Killed(Signal::TERM), None), (11, Killed(Signal::KILL), Some(false))];
    let killed = verdict(&behind(Program::Script), true, &deaths);
    assert_eq!(
        (killed.ending, killed.killer, killed.exit_code),
        (Ending::Killed, Some(KilledBy::Other), Some(137))
    );
    let hidden = verdict(
        &behind(Program::Script),
        true,
        &[(11, Killed(segv()), None), (10, Exited(0), None)],
    );
    assert_eq!(
        (hidden.ending, hidden.signal, hidden.exit_code),
        (Ending::Killed, Some(segv()), Some(139))
    );
}

#[test]
fn a_masters_worker_and_a_scripts_keep_alive_stand_in_for_nothing() {
    let deaths = [(11, Killed(Signal::KILL), Some(false)), (10, Exited(0), None)];
    assert_eq!(verdict(&behind(Program::Other), true, &deaths).ending, Ending::Graceful);
    let [script, child] = behind(Program::Script);
    let tree = [script, Member { program: Program::Follower, ..child }];
    assert_eq!(verdict(&tree, true, &deaths).ending, Ending::Graceful);
}

#[test]
fn a_followed_daemons_end_is_the_services() {
    for (status, code, signal) in
        [(Killed(segv()), 139, Some(segv())), (Exited(3), 3, None), (Exited(0), 0, None)]
    {
        let verdict =
            verdict(&behind(Program::Script), false, &[(10, Exited(0), None), (11, status, None)]);
        assert_eq!(
            (verdict.ending, verdict.exit_code, verdict.signal),
            (Ending::Exited, Some(code), signal)
        );
    }
}

#[test]
fn the_oom_killer_is_blamed_only_for_its_own_victim_and_nobody_without_a_count() {
    let killer =
        |status, oom| verdict(&behind(Program::Script)[..1], true, &[(10, status, oom)]).killer;
    assert_eq!(killer(Killed(Signal::KILL), Some(true)), Some(KilledBy::Oom));
    assert_eq!(killer(Killed(Signal::KILL), Some(false)), Some(KilledBy::Other));
    assert_eq!(killer(Killed(Signal::KILL), None), None);
    assert_eq!(killer(Exited(137), Some(true)), Some(KilledBy::Oom));
    assert_eq!(killer(Exited(137), Some(false)), None);
}
