//! `status`: what `stop` would act on, and the LSB exit codes.

use crate::common::*;

fn status(target: impl ToString) -> Finished {
    run(&format!("lameduck status {}", target.to_string()))
}

#[test]
fn it_prints_processes_uptime_threads_ports_and_connections_and_signals_nothing() {
    isolate!();
    let app = unwrapped(&format!("name=master thread=job-1 thread=job-2 listen={ADDRESS}"));
    let worker = app.child("worker name=worker");
    let _clients = [(); 3].map(|()| Client::connect(ADDRESS));
    write_pid_file(app.pid());
    for target in [&app.pid().to_string(), "--pidfile app.pid", "--port 8080"] {
        let mut finished = status(target).exits(0).says_nothing();
        let pid = worker.pid().to_string();
        for words in ["master", "worker", &pid, "up", "job-* x2", ":8080", "3 connections"] {
            finished = finished.prints(words);
        }
    }
    app.has_got(&[]);
}

#[test]
fn for_a_started_service_it_shows_the_wrapper_and_the_service() {
    isolate!();
    let (wrapper, app) = start("", "name=service");
    for target in ["--pidfile app.pid".into(), wrapper.to_string(), app.pid().to_string()] {
        status(target).exits(0).prints("service").prints(&format!("wrapper {wrapper}"));
    }
}

#[test]
fn what_is_stopped_is_3() {
    isolate!();
    for target in [&UNUSED_PID.to_string(), "--pidfile app.pid", "--port 8080"] {
        status(target).exits(3).prints("stopped|not running");
    }
}

#[test]
fn a_zombie_is_stopped() {
    isolate!();
    let child = unwrapped("no-reaping").child("child");
    child.exit(0);
    child.await_gone();
    status(child.pid()).exits(3);
}

#[test]
fn dead_with_a_pid_file_is_1_and_the_file_stays() {
    isolate!();
    write_pid_file(UNUSED_PID);
    status("--pidfile app.pid").exits(1);
    assert!(files::exists("app.pid"));
}

#[test]
fn a_started_service_that_crashed_is_stopped_with_its_last_code_and_can_be_started_again() {
    isolate!();
    let (wrapper, app) = start("", "");
    app.exit(3);
    procfs::await_gone(wrapper);
    status("--pidfile app.pid").exits(3).prints("exit 3");
    start("", "");
    status("--pidfile app.pid").exits(0);
}

#[test]
fn a_pid_file_that_cannot_be_trusted_is_4() {
    isolate!();
    files::write("app.pid", "garbage\n");
    status("--pidfile app.pid").exits(4).says("app.pid");
    write_pid_file(unwrapped("").pid());
    files::chmod("app.pid", 0o666);
    status("--pidfile app.pid").exits(4).says("app.pid");
}

#[test]
fn names_are_escaped() {
    isolate!();
    let app = unwrapped(r#"name="$(printf 'a\033[2Jb')" thread="$(printf 'c\rd')""#);
    status(app.pid()).exits(0).omits("\x1b").omits("\r");
}

#[test]
fn a_closed_stdout_causes_no_panic() {
    isolate!();
    let (_, writer) = std::io::pipe().unwrap();
    let line = format!("lameduck status {}", unwrapped("").pid());
    let status = Process::start(&line, |command| {
        command.stdout(writer);
    });
    status.wait().omits("panic");
}
