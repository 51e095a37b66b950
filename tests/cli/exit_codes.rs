//! The exit code of `run`, and commands that cannot be started.

use crate::common::*;

#[test]
fn the_code_of_the_main_process_is_passed_on_in_silence() {
    isolate!();
    for code in [0, 1, 2, 125, 137, 255] {
        run(&format!("lameduck sh -c 'exit {code}'")).exits(code).says_nothing();
    }
}

#[test]
fn death_by_a_signal_is_128_and_its_number() {
    isolate!();
    for name in ["HUP", "TERM", "KILL", "RTMIN+3"] {
        let (wrapper, app) = wrap("", "default=HUP default=TERM default=RTMIN+3");
        app.signal(name);
        wrapper.wait().exits(128 + signal::number(name));
    }
}

#[test]
fn remap_exit_turns_the_given_codes_into_0() {
    isolate!();
    for (code, expected) in [(143, 0), (3, 0), (4, 4)] {
        run(&format!("lameduck -e 143 --remap-exit 3 sh -c 'exit {code}'")).exits(expected);
    }
    let (wrapper, _) = wrap("-e 143", "default=TERM");
    terminate(&wrapper).exits(0);
}

#[test]
fn remapping_143_does_not_hide_a_kill() {
    isolate!();
    let (wrapper, app) = wrap("-e 143 --grace 200ms", "default=TERM");
    app.child("child");
    terminate(&wrapper).exits(KILLED);
}

#[test]
fn a_missing_command_is_127() {
    isolate!();
    for command in ["no-such-command", "./no/such/file"] {
        let finished = run(&format!("lameduck {command}")).exits(127);
        finished.says(command).says("not found|no such");
    }
    run("lameduck ''").exits(127);
}

#[test]
fn a_file_that_cannot_be_executed_is_126() {
    isolate!();
    files::write("plain", "#!/bin/sh\n");
    let finished = run("lameduck ./plain").exits(126);
    finished.says("./plain").says("not executable|permission");
    run("lameduck /tmp").exits(126).says("directory");
}

#[test]
fn a_crlf_shebang_is_named_as_the_cause() {
    isolate!();
    files::script("windows.sh", "#!/bin/sh\r\necho hello\r\n");
    let finished = run("lameduck ./windows.sh").exits(127);
    finished.says("windows.sh").says("CRLF").omits("\r");
}

#[test]
fn a_crlf_shebang_that_gets_past_exec_is_named_too() {
    isolate!();
    files::script("windows.sh", "#!/usr/bin/env sh\r\necho hello\r\n");
    // A directory on `PATH` that cannot be searched would make env exit with 126.
    run("env PATH=.bin lameduck ./windows.sh").exits(127).says("CRLF");
    files::script("unix.sh", "#!/usr/bin/env sh\nexit 127\n");
    run("lameduck ./unix.sh").exits(127).says_nothing();
}

#[test]
fn a_missing_interpreter_is_named_also_for_a_script_on_the_path() {
    isolate!();
    files::script(".bin/tool", "#! /opt/absent/python -u\n");
    for command in [".bin/tool", "tool"] {
        let finished = run(&format!("lameduck {command}")).exits(127);
        finished.says("interpreter").says("/opt/absent/python");
    }
}

#[test]
fn a_missing_loader_is_named() {
    isolate!();
    let mut program = std::fs::read("/bin/sh").unwrap();
    let at = program.windows(4).position(|bytes| bytes == b"/ld-");
    program[at.expect("/bin/sh is linked dynamically")..][..4].copy_from_slice(b"/no-");
    files::script("foreign", program);
    run("lameduck ./foreign").exits(127).says("loader").says("/no-");
}

#[test]
fn a_binary_for_another_machine_is_126() {
    isolate!();
    let mut program = std::fs::read("/bin/sh").unwrap();
    // The field `e_machine`, set to a VAX.
    program[18..20].copy_from_slice(&75u16.to_ne_bytes());
    files::script("foreign", program);
    run("lameduck ./foreign").exits(126).says("foreign");
}

#[test]
fn a_script_without_a_shebang_is_run_by_sh_as_in_a_shell() {
    isolate!();
    files::script("bare", "echo \"$1\"; exit 5\n");
    run("lameduck ./bare word").exits(5).prints("word");
}

#[test]
fn a_failure_of_lameducks_own_is_125() {
    isolate!();
    let line = format!(
        "deny {} ENOSYS deny {} EPERM lameduck touch started",
        libc::SYS_clone3,
        libc::SYS_clone
    );
    run(&line).exits(125).says("not permitted");
    assert!(!files::exists("started"));
}
