//! Who gets the stop signal. The wrapper is pid 1 here.

use super::*;
use crate::signal::SignalSet;

const IN_RESERVE: u64 = 20_000;

fn sent(it: &mut Clocked, members: &[Member], at: u64) -> Vec<(i32, Signal)> {
    let signals = it.survey(members, at).into_iter().filter_map(|action| match action {
        Action::Signal(pid, signal) => Some((pid.as_raw(), signal)),
        _ => None,
    });
    signals.collect()
}

fn term() -> Clocked {
    Clocked::begin(plan(), Signal::TERM, false)
}

fn shell(pid: i32, parent: i32) -> Member {
    Member { is_shell: true, ..member(pid, parent) }
}

fn reader(pid: i32, parent: i32) -> Member {
    Member { reads: Some("pipe:[5]".into()), ..member(pid, parent) }
}

#[test]
fn a_masters_workers_and_jobs_are_left_to_it() {
    let tree = [member(MAIN, 1), member(11, MAIN), shell(12, 11), member(13, 12), member(14, 1)];
    assert_eq!(sent(&mut term(), &tree, IN_RESERVE), []);
}

#[test]
fn survivors_get_it_once_each_from_the_top_down() {
    let mut it = term();
    assert_eq!(sent(&mut it, &[member(11, 1), member(12, 11)], 1), [(11, Signal::TERM)]);
    assert_eq!(sent(&mut it, &[member(11, 1), member(12, 11)], 2), []);
    assert_eq!(sent(&mut it, &[member(12, 1)], 3), [(12, Signal::TERM)]);
    let reused = Member { start: Some(900), ..member(12, 1) };
    assert_eq!(sent(&mut it, &[reused], 4), [(12, Signal::TERM)]);
}

#[test]
fn a_trapping_shells_children_get_it_in_the_reserve_but_its_clean_up_does_not() {
    let clean_up = Member { is_elder: false, ..member(13, MAIN) };
    let tree = [shell(MAIN, 1), shell(11, MAIN), member(12, 11), clean_up];
    let mut it = term();
    assert_eq!(sent(&mut it, &tree, IN_RESERVE - 1), []);
    assert_eq!(sent(&mut it, &tree, IN_RESERVE), [(11, Signal::TERM), (12, Signal::TERM)]);
}

#[test]
fn a_pipes_reader_is_left_to_end_by_itself() {
    let writer = Member { writes: vec!["pipe:[5]".into()], ..member(11, 1) };
    let mut it = term();
    assert_eq!(sent(&mut it, &[writer, reader(12, 1)], 1), [(11, Signal::TERM)]);
    assert_eq!(sent(&mut it, &[reader(12, 1)], IN_RESERVE), []);
}

#[test]
fn a_server_that_was_fed_a_password_still_gets_it_in_the_reserve() {
    let server = [Member { catches: SignalSet::of(&[Signal::TERM]), ..reader(12, 1) }];
    let mut it = term();
    assert_eq!(sent(&mut it, &server, IN_RESERVE - 1), []);
    assert_eq!(sent(&mut it, &server, IN_RESERVE), [(12, Signal::TERM)]);
}

#[test]
fn int_for_a_shell_reaches_its_group_and_a_survivor_that_ignores_it_gets_term() {
    let background =
        |parent| Member { ignores: SignalSet::of(&[Signal::INT]), ..member(12, parent) };
    let daemon = Member { group: Some(Pid::from_raw(14)), ..member(14, MAIN) };
    let tree = [shell(MAIN, 1), member(11, MAIN), background(MAIN), reader(13, MAIN), daemon];
    let mut it = Clocked::begin(plan(), Signal::INT, false);
    assert_eq!(sent(&mut it, &tree, 1), [(11, Signal::INT)]);
    assert_eq!(sent(&mut it, &[background(1)], 2), [(12, Signal::TERM)]);
}

#[test]
fn int_for_a_master_reaches_its_group_only_as_ctrl_c() {
    let tree = [member(MAIN, 1), member(11, MAIN)];
    assert_eq!(sent(&mut Clocked::begin(plan(), Signal::INT, false), &tree, 1), []);
    assert_eq!(sent(&mut Clocked::begin(plan(), Signal::INT, true), &tree, 1), [(11, Signal::INT)]);
}

#[test]
fn with_all_everyone_gets_it_and_the_suspended_are_continued_after_it() {
    let tree = [member(MAIN, 1), Member { suspended: true, ..member(11, MAIN) }, reader(12, MAIN)];
    let mut it = Clocked::begin(Plan { all: true, ..plan() }, Signal::TERM, false);
    assert_eq!(
        sent(&mut it, &tree, 1),
        [(11, Signal::TERM), (11, Signal::CONT), (12, Signal::TERM)]
    );
}
