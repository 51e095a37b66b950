//! `stop` on a pseudo-terminal.

use crate::common::*;
use crate::support::terminal::{COLUMNS, CTRL_C};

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
fn a_wrapper_at_a_terminal_shows_only_its_service_and_leaves_nothing_behind() {
    isolate!();
    for (grace, steps) in [("1m", "obey"), ("100ms", "")] {
        let (terminal, app) = at_terminal(&format!("lameduck puppet app {steps}"));
        let status = run(&format!("lameduck status --format json {}", terminal.pid()));
        status.exits(0).prints(r#""process_count":1,"#);
        stop(&format!("-t {grace}"), app.pid()).wait().exits(0).omits("lameduck-|died");
        terminal.wait();
        await_that("only init and the test", || procfs::processes().len() == 2);
    }
}
