//! The lines of the countdown.

use std::time::Instant;

use crate::common::*;

fn first_progress(wrapper: &Process) -> String {
    wrapper.signal("TERM");
    wrapper.await_saying("left")
}

fn progress_lines(wrapper: &Process) -> usize {
    wrapper.stderr().matches(" left").count()
}

#[test]
fn a_quick_shutdown_is_two_lines_on_stderr() {
    isolate!();
    let (wrapper, app) = wrap("", "name=server print=hello default=TERM");
    let finished = terminate(&wrapper).exits(143);
    assert_eq!(finished.stdout, "hello\n");
    let lines: Vec<_> = finished.stderr.lines().collect();
    let [first, verdict] = lines[..] else {
        panic!("{lines:?}");
    };
    assert!(first.starts_with("lameduck: SIGTERM received"), "{first}");
    assert!(first.contains(&format!("server (pid {})", app.pid())), "{first}");
    assert!(verdict.starts_with("lameduck: stopped after"), "{verdict}");
    assert!(verdict.contains("exit 143"), "{verdict}");
}

#[test]
fn the_first_line_comes_after_a_second_and_groups_threads_and_counts_connections() {
    isolate!();
    let pool = "thread=pool-1-thread-1 thread=pool-1-thread-2 thread=Thread-0";
    let web = (1..=4).map(|it| format!("thread=http-nio-8080-exec-{it} "));
    let collector = "'thread=GC Thread#0' 'thread=C2 CompilerThread0' 'thread=G1 Conc#0'";
    let steps = format!("{JVM} {pool} {} {collector} listen={ADDRESS}", String::from_iter(web));
    let (wrapper, _) = wrap("", &steps);
    let _clients = [(); 4].map(|()| Client::connect(ADDRESS));
    let line = takes(ms(1000), || first_progress(&wrapper));
    let parts = ["pool-1-thread-* x2", "http-nio-8080-e* x4", "Thread-0", "4 connections on :8080"];
    assert!(parts.iter().all(|part| line.contains(part)), "{line}");
    assert!(!mentions(&line, "GC|G1|Compiler|VM Thread|Signal"), "{line}");
}

#[test]
fn a_line_comes_on_change_but_at_most_once_a_second() {
    isolate!();
    let (wrapper, app) = wrap("-t 1h --progress 1h", "thread=first");
    first_progress(&wrapper);
    std::thread::sleep(ms(1200));
    assert_eq!(progress_lines(&wrapper), 1, "nothing changed");

    let changing = Instant::now();
    for name in ["job-1", "job-2", "job-3", "job-4", "last"] {
        app.tell(&format!("thread={name}"));
        std::thread::sleep(ms(100));
    }
    wrapper.await_saying("last");
    assert!(progress_lines(&wrapper) <= 3 + changing.elapsed().as_secs() as usize);
}

#[test]
fn without_a_change_a_line_comes_every_progress_interval() {
    isolate!();
    let (wrapper, _) = wrap("-t 1h --progress 1s", "");
    takes(ms(2000), || {
        wrapper.signal("TERM");
        await_that("a second line", || progress_lines(&wrapper) >= 2);
    });
}

#[test]
fn several_processes_are_named_and_the_line_stays_short() {
    isolate!();
    let letters = || 'a'..='z';
    let names =
        letters().flat_map(|a| letters().take(8).map(move |b| format!("thread={a}{b}-job ")));
    let (wrapper, app) = wrap("", &format!("name=master {}", String::from_iter(names)));
    app.tell("spawn=sh -c 'for i in $(seq 60); do sleep 600 & done; wait'");
    await_that("the workers", || procfs::named("sleep").len() == 60);
    let line = first_progress(&wrapper);
    assert!(line.contains("master") && line.contains("sleep"), "{line}");
    assert!(line.len() <= 300, "{line}");
}

#[test]
fn names_are_bytes_and_are_escaped() {
    isolate!();
    let names = r#"name="$(printf 'x) Z (\033[2J')" thread="$(printf 'bad\377\nline')" thread=订单处理线程一 thread=a订单处理线程"#;
    let (wrapper, _) = wrap("-t 1300ms --summary verdict", names);
    let finished = terminate(&wrapper).exits(KILLED).says("bad").says("订单处理");
    let stderr = finished.omits("\x1b").stderr;
    assert!(stderr.lines().all(|it| it.starts_with("lameduck: ")), "{stderr}");
    String::from_utf8(std::fs::read("verdict").unwrap()).unwrap();
}

#[test]
fn during_a_drain_the_line_says_what_holds_the_signal() {
    isolate!();
    let (wrapper, _) = wrap("-t 1h --drain", &format!("serve={ADDRESS}"));
    let _client = request_in_flight(ADDRESS);
    let line = first_progress(&wrapper);
    assert!(line.contains("1 connection on :8080"), "{line}");
}

#[test]
fn piped_stop_prints_plain_lines() {
    isolate!();
    let app = unwrapped("thread=job");
    let stop = stop("", app.pid());
    assert!(stop.await_saying("left").contains("job"));
    app.exit(0);
    stop.wait().exits(0).omits("\r").omits("\x1b");
}
