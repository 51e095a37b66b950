//! Who is told, and when. The grace is 8 s, the reserve begins at 6 s and the last moment at 7 s.

use nix::unistd::Pid;

use super::{member, ms, with_grace};
use crate::core::routing::{Routing, Scene};
use crate::core::timing::Deadline;
use crate::core::*;
use crate::signal::{Signal, SignalSet};

const RESERVE: u64 = 6000;
const LAST_MOMENT: u64 = 7000;
const TERM: Signal = Signal::TERM;
const NOBODY: [(i32, Signal); 0] = [];

struct Run(Routing, Option<Platform>);

impl Run {
    fn of(signal: Signal) -> Self {
        Self(
            Routing::new(Request { signal, ..Request::new(Cause::Signal(signal), None) }, false),
            None,
        )
    }

    /// The signals that a survey at this time leads to.
    fn told(&mut self, members: &[Member], at: u64) -> Vec<(i32, Signal)> {
        let plan = Plan {
            reserve: Some(ms(2000)),
            ..if self.1.is_some() { Plan::default() } else { with_grace(8000) }
        };
        let scene =
            Scene::new(members.iter().collect(), Deadline::of(&plan, self.1, ms(0)), ms(at));
        let mut actions = Vec::new();
        self.0.observe(&scene);
        self.0.route(&scene, &mut actions);
        let signals = actions.into_iter().filter_map(|action| match action {
            Action::Signal(pid, signal) | Action::Watch(Watch { target: pid, signal, .. }) => {
                Some((pid.as_raw(), signal))
            }
            _ => None,
        });
        signals.collect()
    }

    /// What the watch of the main process saw. The `untouched` have slept once.
    fn saw(&mut self, answer: Answer, passed: &[i32], untouched: &[i32]) {
        self.0.watched(Reaction {
            answers: vec![(pid(10), answer)],
            passed: passed.iter().copied().map(pid).collect(),
            untouched: untouched.iter().map(|it| (pid(*it), Some(1))).collect(),
            ..Reaction::default()
        });
    }
}

fn pid(number: i32) -> Pid {
    Pid::from_raw(number)
}

fn a(program: Program, pid: i32, parent: i32) -> Member {
    Member { program, ..member(pid, parent) }
}

fn handling(member: Member) -> Member {
    Member { handles: SignalSet::of(&[TERM]), ..member }
}

fn worker(pid: i32, parent: i32) -> Member {
    handling(member(pid, parent))
}

fn trapping() -> Member {
    handling(a(Program::Script, 10, 1))
}

fn writer(member: Member) -> Member {
    Member { writes: vec!["pipe:[5]".into()], ..member }
}

fn reader(member: Member) -> Member {
    Member { reads: Some("pipe:[5]".into()), ..member }
}

#[test]
fn a_master_and_a_script_whose_trap_has_run_are_left_to_it_for_the_whole_grace() {
    for main in [worker(10, 1), trapping()] {
        let (mut run, tree) = (Run::of(TERM), [main, worker(11, 10), member(12, 10)]);
        assert_eq!(run.told(&tree, 0), [(10, TERM)]);
        run.saw(Answer::Handling, &[], &[11]);
        assert_eq!(run.told(&tree, 7999), NOBODY);
    }
}

#[test]
fn a_line_of_scripts_falls_in_one_pass() {
    let tree: Vec<_> =
        (10..310).map(|pid| a(Program::Script, pid, pid - 1)).chain([worker(310, 309)]).collect();
    assert_eq!(Run::of(TERM).told(&tree, 0).len(), 301);
}

#[test]
fn behind_a_deferred_trap_a_service_is_told_at_once_and_a_job_at_the_last_moment() {
    let children = [
        (worker(12, 10), 1),
        (Member { listens: true, ..member(12, 10) }, 1),
        (a(Program::Follower, 12, 10), 1),
        (a(Program::Sleep(ms(RESERVE + 1)), 12, 10), 1),
        (a(Program::Sleep(ms(RESERVE)), 12, 10), LAST_MOMENT),
        (member(12, 10), LAST_MOMENT),
    ];
    for (child, due) in children {
        let (mut run, tree) = (Run::of(TERM), [trapping(), worker(11, 10), child]);
        run.told(&tree, 0);
        run.saw(Answer::Deferred(pid(12)), &[], &[11, 12]);
        assert_eq!(
            run.told(&tree, if due == 1 { 1 } else { due - 1 }).is_empty(),
            due != 1,
            "{tree:?}"
        );
        assert_eq!(run.told(&tree, due), if due == 1 { vec![] } else { vec![(12, TERM)] });
    }
}

#[test]
fn under_a_platforms_deadline_a_job_is_never_told() {
    let (mut run, tree) =
        (Run(Run::of(TERM).0, Some(Platform::Docker)), [trapping(), member(11, 10)]);
    run.told(&tree, 0);
    run.saw(Answer::Deferred(pid(11)), &[], &[]);
    assert_eq!(run.told(&tree, 60_000), NOBODY);
}

#[test]
fn a_script_in_the_foreground_is_passed_over_so_that_its_job_can_finish() {
    let (mut run, tree) =
        (Run::of(TERM), [trapping(), a(Program::Script, 11, 10), worker(12, 11), member(13, 11)]);
    run.told(&tree, 0);
    run.saw(Answer::Deferred(pid(11)), &[], &[12]);
    assert_eq!(run.told(&tree, 1), [(12, TERM)]);
}

#[test]
fn a_parent_that_cannot_pass_it_on_is_bypassed() {
    let deaf = Member { ignores: SignalSet::of(&[TERM]), ..a(Program::Script, 10, 1) };
    assert_eq!(Run::of(TERM).told(&[deaf, worker(11, 10)], 0), [(10, TERM), (11, TERM)]);
    let su = handling(a(Program::UserSwitch, 10, 1));
    let mut run = Run::of(TERM);
    assert_eq!(run.told(&[su.clone(), member(11, 10)], 0), [(11, TERM)]);
    assert_eq!(run.told(&[su], 1), NOBODY);

    let (mut run, shell) = (Run::of(TERM), a(Program::InteractiveShell, 10, 1));
    assert_eq!(run.told(&[shell.clone(), worker(11, 1)], 0), [(11, TERM)]);
    assert_eq!(run.told(&[shell], 1), [(10, Signal::HUP)]);
}

#[test]
fn an_orphan_is_told_unless_it_was_told_already_and_in_doubt_only_in_the_reserve() {
    let orphan = |naps| [Member { naps: Some(naps), ..worker(11, 1) }];
    let cases = [
        (Answer::Exited, true, 2, None),
        (Answer::Exited, false, 2, Some(1)),
        (Answer::Handling, false, 1, Some(1)),
        (Answer::Handling, false, 2, Some(RESERVE)),
    ];
    for (answer, was_passed, naps, due) in cases {
        let mut run = Run::of(TERM);
        run.told(&[trapping(), worker(11, 10)], 0);
        if was_passed {
            run.saw(answer, &[11], &[])
        } else {
            run.saw(answer, &[], &[11])
        }
        let times = [1, RESERVE - 1, RESERVE, 7999].into_iter();
        let told: Vec<_> = times.filter(|at| !run.told(&orphan(naps), *at).is_empty()).collect();
        assert_eq!(told, Vec::from_iter(due), "{answer:?}");
    }
}

#[test]
fn a_clean_up_is_left_until_the_reserve_and_a_reused_pid_is_a_new_process() {
    let mut run = Run::of(TERM);
    run.told(&[trapping()], 0);
    let clean_up = Member { born: ms(10), ..member(11, 1) };
    assert_eq!(run.told(std::slice::from_ref(&clean_up), RESERVE - 1), NOBODY);
    assert_eq!(run.told(std::slice::from_ref(&clean_up), RESERVE), [(11, TERM)]);
    assert_eq!(run.told(&[Member { start: Some(900), ..clean_up }], RESERVE), [(11, TERM)]);
}

#[test]
fn what_serves_another_goes_after_it() {
    let servants = [
        Member { clients: vec![pid(12)], ..worker(11, 1) },
        a(Program::Follower, 11, 1),
        reader(worker(11, 1)),
        Member { feeds_itself: true, ..reader(member(11, 1)) },
    ];
    for servant in servants {
        let mut run = Run::of(TERM);
        assert_eq!(run.told(&[servant.clone(), writer(worker(12, 1))], 0), [(12, TERM)]);
        let alone = [Member { clients: Vec::new(), ..servant }];
        assert_eq!(
            [run.told(&alone, 100), run.told(&alone, 600)].concat(),
            [(11, TERM)],
            "{alone:?}"
        );
    }
    let mut run = Run::of(TERM);
    assert_eq!(
        run.told(&[worker(11, 1), Member { terminal: 7, ..worker(12, 11) }], 0),
        [(12, TERM)]
    );
    assert_eq!(run.told(&[worker(11, 1)], 1), [(11, TERM)]);
}

#[test]
fn a_filter_is_left_to_end_with_its_input() {
    let mut run = Run::of(TERM);
    run.told(&[writer(worker(11, 1)), reader(member(12, 1))], 0);
    for at in [1, 1000, RESERVE, 7999] {
        assert_eq!(
            run.told(&[Member { work_done: Some(at), ..reader(member(12, 1)) }], at),
            NOBODY
        );
    }
}

#[test]
fn nobody_waits_for_its_own_child_for_a_pipe_with_no_writer_or_in_a_circle() {
    assert_eq!(Run::of(TERM).told(&[reader(worker(11, 1))], 0), [(11, TERM)]);
    let parent = Member { listens: true, ..reader(worker(11, 1)) };
    assert_eq!(Run::of(TERM).told(&[parent, writer(member(12, 11))], 0), [(11, TERM)]);
    let serving = |own, other| Member { clients: vec![pid(other)], ..worker(own, 1) };
    assert_eq!(
        Run::of(TERM).told(&[serving(11, 12), serving(12, 11)], 0),
        [(11, TERM), (12, TERM)]
    );
    assert_eq!(
        Run::of(TERM).told(&[writer(serving(11, 12)), reader(worker(12, 1))], 0),
        [(11, TERM)]
    );
}

#[test]
fn a_well_known_server_gets_its_own_signal_unless_one_was_chosen() {
    let server =
        |name: &str| Member { name: name.into(), handles: SignalSet::ALL, ..member(11, 1) };
    let table = [
        ("nginx", Signal::QUIT),
        ("php-fpm8.2", Signal::QUIT),
        ("apache2", Signal::WINCH),
        ("haproxy", Signal::USR1),
        ("nginx-exporter", TERM),
    ];
    for (name, signal) in table {
        assert_eq!(Run::of(TERM).told(&[server(name)], 0), [(11, signal)]);
    }
    let mut chosen = Run(Routing::new(Request::new(Cause::Command, Some(TERM)), false), None);
    assert_eq!(chosen.told(&[server("nginx")], 0), [(11, TERM)]);
    let mut run = Run::of(TERM);
    let told = [0, RESERVE - 1, RESERVE, 7999].map(|at| run.told(&[server("postgres")], at));
    assert_eq!(told, [vec![(11, TERM)], vec![], vec![(11, Signal::INT)], vec![]]);
}

#[test]
fn ctrl_c_reaches_the_group_and_a_survivor_that_ignores_it_gets_term() {
    let background =
        |parent| Member { ignores: SignalSet::of(&[Signal::INT]), ..member(12, parent) };
    let daemon = Member { group: Some(pid(14)), ..member(14, 10) };
    let tree = [member(10, 1), member(11, 10), background(10), reader(member(13, 10)), daemon];
    let request = Request { signal: Signal::INT, ..Request::new(Cause::CtrlC, None) };
    let mut run = Run(Routing::new(request, false), None);
    assert_eq!(run.told(&tree, 0), [(10, Signal::INT), (11, Signal::INT)]);
    assert_eq!(run.told(&[background(1)], 1), [(12, TERM)]);
}

#[test]
fn with_all_everyone_gets_it_and_the_suspended_are_continued_after_it() {
    let tree =
        [member(10, 1), Member { suspended: true, ..member(11, 10) }, reader(member(12, 10))];
    let mut run = Run(Routing::new(Request::new(Cause::Command, None), true), None);
    assert_eq!(run.told(&tree, 0), [(10, TERM), (11, TERM), (12, TERM), (11, Signal::CONT)]);
}

#[test]
fn a_runner_in_the_foreground_is_passed_over_whether_or_not_it_has_a_handler() {
    for runner in [a(Program::Runner, 11, 10), handling(a(Program::Runner, 11, 10))] {
        let (mut run, tree) = (Run::of(TERM), [trapping(), runner, worker(12, 11), member(13, 11)]);
        run.told(&tree, 0);
        run.saw(Answer::Deferred(pid(11)), &[], &[11, 12]);
        assert_eq!(run.told(&tree, 1), [(12, TERM)]);
        assert_eq!(run.told(&tree, LAST_MOMENT), [(13, TERM)]);
    }
}

#[test]
fn a_worker_that_a_runner_may_have_told_with_its_group_is_in_doubt() {
    let tree = [handling(a(Program::Runner, 10, 1)), a(Program::Script, 11, 10), worker(12, 11)];
    let mut run = Run::of(TERM);
    assert_eq!(run.told(&tree, 0), [(10, TERM)]);
    run.saw(Answer::Handling, &[], &[]);
    let woken = [Member { naps: Some(99), ..worker(12, 1) }];
    assert_eq!(run.told(&woken, RESERVE - 1), NOBODY);
    assert_eq!(run.told(&woken, RESERVE), [(12, TERM)]);
}

#[test]
fn a_worker_whose_script_has_died_waits_for_the_watch_of_the_runner_above() {
    let runner = handling(a(Program::Runner, 10, 1));
    let asleep = |parent| Member { naps: Some(1), ..worker(12, parent) };
    let untouched = Reaction { untouched: vec![(pid(12), Some(1))], ..Reaction::default() };
    let woken = Reaction { woken: vec![pid(12)], ..Reaction::default() };
    for (reaction, told) in [(untouched, vec![(12, TERM)]), (woken, vec![])] {
        let mut run = Run::of(TERM);
        run.told(&[runner.clone(), a(Program::Script, 11, 10), asleep(11)], 0);
        let orphaned = [runner.clone(), asleep(1)];
        assert_eq!(run.told(&orphaned, 1), NOBODY);
        run.0.watched(reaction);
        assert_eq!(run.told(&orphaned, 2), told);
    }
}

#[test]
fn a_daemon_waits_for_the_watch_and_is_then_told_unless_the_trap_has_done_it() {
    for (passed, untouched, told) in [(&[11][..], &[][..], vec![]), (&[], &[11], vec![(11, TERM)])]
    {
        let (mut run, daemon) = (Run::of(TERM), [Member { naps: Some(99), ..worker(11, 1) }]);
        assert_eq!(run.told(&[trapping(), daemon[0].clone()], 0), [(10, TERM)]);
        assert_eq!(run.told(&daemon, 1), NOBODY);
        run.saw(Answer::Exited, passed, untouched);
        assert_eq!(run.told(&daemon, 2), told);
    }
}

#[test]
fn uwsgi_is_ended_once_its_workers_have_finished_and_again_if_it_reloads_regardless() {
    let master = Member { name: "uwsgi".into(), handles: SignalSet::ALL, ..member(10, 1) };
    let (alone, int) = ([master.clone()], [(10, Signal::INT)]);
    let busy = [master.clone(), member(11, 10)];
    let reloaded = [master, Member { born: ms(50), ..member(12, 10) }];
    let mut run = Run::of(TERM);
    assert_eq!(run.told(&busy, 0), [(10, Signal::HUP)]);
    assert_eq!(run.told(&busy, 1), NOBODY);
    assert_eq!(run.told(&alone, 2), int);
    assert_eq!(run.told(&alone, 3), NOBODY);
    assert_eq!(run.told(&reloaded, 100), int);
    assert_eq!(run.told(&reloaded, RESERVE), NOBODY);
}

#[test]
fn a_worker_below_a_program_with_no_handler_is_watched_with_the_scripts_own_children() {
    let mut run = Run::of(TERM);
    run.told(&[trapping(), a(Program::Follower, 11, 10), worker(12, 11)], 0);
    assert_eq!(run.told(&[Member { naps: Some(99), ..worker(12, 1) }], 1), NOBODY);
}

#[test]
fn a_worker_whose_runner_the_trap_has_ended_is_told_while_the_trap_runs_on() {
    let mut run = Run::of(TERM);
    run.told(&[trapping(), a(Program::Runner, 11, 10), worker(12, 11)], 0);
    run.saw(Answer::Handling, &[], &[12]);
    assert_eq!(run.told(&[trapping(), worker(12, 1)], 1), [(12, TERM)]);
}

#[test]
fn a_runner_that_was_passed_over_is_not_told_when_the_main_process_goes() {
    let (runner, mut run) = (|parent| handling(a(Program::Runner, 12, parent)), Run::of(TERM));
    run.told(&[trapping(), a(Program::Script, 11, 10), runner(11), worker(13, 12)], 0);
    run.saw(Answer::Handling, &[], &[12]);
    assert_eq!(run.told(&[trapping(), runner(1), worker(13, 12)], 1), [(13, TERM)]);
    assert_eq!(run.told(&[runner(1), worker(13, 12)], 2), NOBODY);
}
