//! On a pseudo-terminal: job control, and programs that read the keyboard.

use crate::common::*;
use crate::support::terminal::{CTRL_C, CTRL_D, CTRL_Z};

const SHELLS: [&str; 2] = ["sh -i", "bash --norc --noprofile -i"];

/// An interactive shell, at its prompt.
fn login(shell: &str) -> Terminal {
    journal::clear();
    let terminal = Terminal::spawn(&format!("env PS1='outer> ' HISTFILE= {shell}"));
    terminal.await_text("outer> ");
    terminal
}

#[track_caller]
fn assert_last_exit_code(terminal: &Terminal, code: i32) {
    terminal.await_text("outer> ");
    terminal.enter("echo code=$?.");
    terminal.await_text(&format!("code={code}."));
}

/// Suspends the job in the foreground, and brings it back.
#[track_caller]
fn suspend_and_resume(terminal: &Terminal, app: &Puppet) {
    terminal.press(CTRL_Z);
    terminal.await_text("Stopped");
    terminal.await_text("outer> ");
    procfs::await_state(app.pid(), 'T');
    terminal.enter("fg");
    app.await_signal("CONT");
}

#[test]
fn ctrl_z_and_fg_work_and_ctrl_c_still_counts_down() {
    isolate!();
    for shell in SHELLS {
        let terminal = login(shell);
        terminal.enter("lameduck -- puppet app on=INT:exit=7");
        let app = Puppet::ready("app");
        let worker = app.child("worker on=INT:exit=0");
        suspend_and_resume(&terminal, &app);
        worker.tell("nothing");
        terminal.press(CTRL_C);
        terminal.await_text("SIGKILL in 45s");
        assert_last_exit_code(&terminal, 7);
    }
}

#[test]
fn ctrl_z_suspends_the_workers_too() {
    isolate!();
    let terminal = login(SHELLS[1]);
    terminal.enter("lameduck -- puppet app");
    let worker = Puppet::ready("app").child("worker");
    suspend_and_resume(&terminal, &worker);
}

#[test]
fn ctrl_z_and_fg_work_for_a_program_that_reads_the_terminal() {
    isolate!();
    for shell in SHELLS {
        let terminal = login(shell);
        terminal.enter("lameduck -- puppet app");
        let app = Puppet::ready("app");
        terminal.enter("first");
        app.tell("read-line");
        journal::clear();
        suspend_and_resume(&terminal, &app);
        terminal.enter("second");
        app.tell("read-line");
        assert!(journal::has("app read second"));
        app.exit(7);
        assert_last_exit_code(&terminal, 7);
    }
}

#[test]
fn a_program_that_reads_the_terminal_owns_ctrl_c() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck --grace 50ms -- puppet app");
    terminal.enter("hello");
    app.tell("read-line");
    assert!(journal::has("app read hello"));
    terminal.press(CTRL_C);
    app.await_signal("INT");
    pause();
    app.exit(0);
    assert_eq!(terminal.wait().code(), Some(0));
    assert!(!terminal.screen().contains("lameduck:"));
}

#[test]
fn an_interactive_shell_has_job_control_and_survives_ctrl_c() {
    isolate!();
    for shell in SHELLS {
        let terminal = login(&format!("lameduck --grace 50ms -- {shell}"));
        terminal.enter("puppet app default=INT");
        let app = Puppet::ready("app");
        suspend_and_resume(&terminal, &app);
        terminal.press(CTRL_C);
        assert_last_exit_code(&terminal, 130);
        terminal.await_text("outer> ");
        terminal.press(CTRL_C);
        pause();
        terminal.enter("exit 5");
        assert_eq!(terminal.wait().code(), Some(5));
        assert!(!mentions(&terminal.screen(), "lameduck:|job control"));
    }
}

#[test]
fn an_interactive_shell_works_under_pid_1() {
    isolate!();
    for shell in SHELLS {
        let container = "unshare --pid --fork --mount-proc setsid --ctty";
        let terminal = Terminal::spawn_without_control(&format!(
            "env PS1='inner> ' HISTFILE= {container} lameduck -- {shell}"
        ));
        terminal.await_text("inner> ");
        terminal.enter("echo parent=$PPID.");
        terminal.await_text("parent=1.");
        terminal.await_text("inner> ");
        terminal.press(CTRL_D);
        assert_eq!(terminal.wait().code(), Some(0));
        assert!(!mentions(&terminal.screen(), "lameduck:|job control"));
    }
}

#[test]
fn the_caller_gets_the_terminal_back() {
    isolate!();
    let script = "lameduck -- head -n 1; read line; echo caller read $line >> journal";
    let terminal = Terminal::spawn(&format!("sh -c '{script}'"));
    terminal.enter("first\nsecond");
    assert_eq!(journal::await_entry("caller read"), "second");
}

#[test]
fn a_wrapper_in_the_background_does_not_take_the_terminal() {
    isolate!();
    let terminal = login(SHELLS[1]);
    terminal.enter("lameduck -- puppet app &");
    let app = Puppet::ready("app");
    terminal.await_text("outer> ");
    app.order("read-line");
    procfs::await_state(procfs::parent(app.pid()).unwrap(), 'T');
    assert_eq!(terminal.foreground(), terminal.pid());
    terminal.enter("fg");
    await_that("the hand-over", || terminal.foreground() == app.pid());
    terminal.enter("hello");
    assert_eq!(journal::await_entry("app read"), "hello");
}

#[test]
fn reports_get_through_tostop_while_the_service_has_the_terminal() {
    isolate!();
    let terminal = login(SHELLS[1]);
    terminal.enter("stty tostop; lameduck -- puppet app print=hello");
    let app = Puppet::ready("app");
    signal::send(procfs::parent(app.pid()).unwrap(), "TERM");
    terminal.await_text("SIGKILL in 45s");
    app.await_signal("TERM");
    app.exit(7);
    assert_last_exit_code(&terminal, 7);
}

#[test]
fn a_reader_under_a_main_process_that_ignores_ttin_gets_the_terminal() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -- timeout 600 puppet app");
    terminal.enter("hello");
    app.tell("read-line");
    assert!(journal::has("app read hello"));
}

#[test]
fn the_sentinel_is_in_the_group_before_the_service_can_touch_the_terminal() {
    isolate!();
    files::script("plain", "exec puppet app\n");
    // A script with no `#!` is started twice, the second time by sh.
    for command in ["puppet app", "./plain"] {
        let (terminal, app) = at_terminal(&format!("lameduck -- {command}"));
        let [sentinel] = procfs::named("lameduck-tty")[..] else { panic!("not one sentinel") };
        assert!(sentinel < app.pid(), "it was started after the service");
        assert_eq!(procfs::group(sentinel), app.pid());
        app.exit(0);
        terminal.wait();
    }
}

#[test]
fn ctrl_z_with_no_shell_to_return_to_leaves_the_service_running() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -- puppet app");
    terminal.press(CTRL_Z);
    pause();
    app.tell("nothing");
}

#[test]
fn a_pager_after_the_wrapper_keeps_the_terminal() {
    isolate!();
    let terminal = login(SHELLS[1]);
    terminal.enter("lameduck -- puppet app | puppet pager < /dev/tty");
    let (app, pager) = (Puppet::ready("app"), Puppet::ready("pager"));
    terminal.enter("hello");
    pager.tell("read-line");
    assert!(journal::has("pager read hello"));
    app.has_got(&[]);
}

#[test]
fn a_resized_window_reaches_the_service() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -- puppet app");
    run(&format!("stty -F /proc/{}/fd/0 columns 50", terminal.pid())).exits(0);
    app.await_signal("WINCH");
}

#[test]
fn one_fg_is_enough_for_a_background_job_that_was_suspended_for_reading() {
    isolate!();
    let terminal = login(SHELLS[1]);
    for round in 0..5 {
        terminal.enter("lameduck -- head -n 1 &");
        terminal.enter("wait; echo round $((100 + ROUND++))");
        terminal.await_text(&format!("round {}", 100 + round));
        terminal.enter("fg");
        await_that("the hand-over", || procfs::named("head") == [terminal.foreground()]);
        terminal.enter("line");
        await_that("the end of the job", || procfs::named("lameduck").is_empty());
    }
}
