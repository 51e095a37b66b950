//! On a pseudo-terminal: Ctrl+C, job control, and programs that read the keyboard.

use crate::common::*;
use crate::support::terminal::{COLUMNS, CTRL_C, CTRL_D, CTRL_Z};

const SHELLS: [&str; 2] = ["sh -i", "bash --norc --noprofile -i"];

fn at_terminal(line: &str) -> (Terminal, Puppet) {
    journal::clear();
    (Terminal::spawn(line), Puppet::ready("app"))
}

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
fn ctrl_c_starts_the_countdown_and_the_service_sees_one_int() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -- puppet app");
    terminal.press(CTRL_C);
    terminal.await_text("SIGKILL in 30s");
    app.await_signal("INT");
    app.gets_only(&["INT"]);
    app.exit(0);
    terminal.await_text("stopped");
    assert_eq!(terminal.wait().code(), Some(0));
}

#[test]
fn ctrl_c_kills_past_the_grace() {
    isolate!();
    let (terminal, _) = at_terminal("lameduck --grace 300ms -- puppet app");
    let status = takes(ms(300), || {
        terminal.press(CTRL_C);
        terminal.wait()
    });
    assert_eq!(status.code(), Some(KILLED));
}

#[test]
fn ctrl_c_reaches_a_service_behind_a_script_once() {
    isolate!();
    for shell in ["sh", "bash"] {
        let (terminal, app) = at_terminal(&format!("lameduck -t 1h {shell} -c 'puppet app; true'"));
        terminal.press(CTRL_C);
        app.await_signal("INT");
        app.gets_only(&["INT"]);
        app.exit(0);
        terminal.await_text("stopped");
    }
}

#[test]
fn ctrl_c_goes_to_the_whole_process_group() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -- puppet app");
    let worker = app.child("worker");
    terminal.press(CTRL_C);
    worker.await_signal("INT");
    app.exit(0);
    worker.gets_only(&["INT"]);
}

#[test]
fn ctrl_c_waits_for_the_hooks_like_any_request() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck -t 1h --pre-stop 'puppet hook' puppet app");
    terminal.press(CTRL_C);
    let hook = Puppet::ready("hook");
    app.gets_only(&[]);
    hook.exit(0);
    app.await_signal("INT");
}

#[test]
fn another_ctrl_c_a_second_later_kills_and_the_first_says_so() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck --grace 1h -- puppet app");
    terminal.press(CTRL_C);
    terminal.await_text("Ctrl+C");
    terminal.await_text("left");
    pause();
    terminal.press(CTRL_C);
    assert_eq!(terminal.wait().code(), Some(KILLED));
    assert_eq!(app.signals(), ["INT"]);
}

#[test]
fn a_double_tap_of_ctrl_c_kills_nothing() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck --grace 1h -- puppet app");
    terminal.press(CTRL_C);
    app.await_signal("INT");
    terminal.press(CTRL_C);
    app.gets_only(&["INT"]);
}

#[test]
fn the_first_ctrl_c_of_a_shutdown_that_term_began_kills_nothing() {
    isolate!();
    let (terminal, app) = at_terminal("lameduck --grace 1h -- puppet app");
    signal::send(terminal.pid(), "TERM");
    terminal.await_text("left");
    pause();
    terminal.press(CTRL_C);
    app.gets_only(&["TERM"]);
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
        terminal.await_text("SIGKILL in 30s");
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
    terminal.await_text("SIGKILL in 30s");
    app.await_signal("TERM");
    app.exit(7);
    assert_last_exit_code(&terminal, 7);
}

#[test]
fn stop_draws_one_live_line_that_fits_and_honours_no_color() {
    isolate!();
    let threads = (b'a'..=b'p').map(|it| format!("thread={}-long-name", it as char));
    let threads = threads.collect::<Vec<_>>().join(" ");
    let watch = |(name, variables)| {
        let app = Puppet::start(&format!("{name} {threads}"));
        let line = format!("env {variables} lameduck stop {}", app.pid());
        (app, Terminal::spawn(&line))
    };
    let watched = [("coloured", ""), ("plain", "NO_COLOR=1")].map(watch);
    let [coloured, plain] = watched.map(|(app, terminal)| {
        terminal.await_text("left");
        terminal.await_text("left");
        app.exit(0);
        terminal.await_text("stopped");
        terminal.screen()
    });
    let has_colour = |screen: &str| {
        let after_numbers = |code: &str| code.chars().find(|it| !"0123456789;".contains(*it));
        screen.split("\x1b[").skip(1).any(|code| after_numbers(code) == Some('m'))
    };
    assert!(has_colour(&coloured) && !has_colour(&plain), "{coloured:?} {plain:?}");
    let live: Vec<_> = plain.lines().filter(|line| line.contains("left")).collect();
    assert_eq!(live.len(), 1, "{plain:?}");
    for frame in live[0].split('\r').filter(|frame| frame.contains("left")) {
        let width = frame.replace("\x1b[2K", "").replace("\x1b[K", "").chars().count();
        assert!(width <= COLUMNS.into(), "{frame:?}");
    }
}

#[test]
fn ctrl_c_on_stop_kills_nothing() {
    isolate!();
    let app = unwrapped("");
    let terminal = Terminal::spawn(&format!("lameduck stop {}", app.pid()));
    app.await_signal("TERM");
    terminal.press(CTRL_C);
    assert!(!terminal.wait().success());
    app.has_got(&["TERM"]);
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
