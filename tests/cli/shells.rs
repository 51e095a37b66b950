//! Services behind a shell that did not `exec` them, and pipelines.

use crate::common::*;

const SHELLS: [&str; 2] = ["sh", "bash"];

fn behind(shell: &str, options: &str, script: &str) -> (Process, Puppet) {
    files::write("service.sh", script);
    launch(&format!("lameduck {options} -- {shell} service.sh"))
}

#[test]
fn a_service_behind_a_shell_gets_term_and_is_waited_for() {
    isolate!();
    for shell in SHELLS {
        let (wrapper, app) = behind(shell, "", "puppet app; echo bye");
        wrapper.signal("TERM");
        app.await_signal("TERM");
        app.gets_only(&["TERM"]);
        assert!(wrapper.is_running());
        app.exit(0);
        wrapper.wait().exits(143);
    }
}

#[test]
fn a_service_behind_a_shell_is_killed_past_the_grace() {
    isolate!();
    let (wrapper, app) = behind("sh", "--grace 300ms", "puppet app; echo bye");
    takes(ms(300), || terminate(&wrapper)).exits(KILLED);
    assert!(!app.is_alive());
}

#[test]
fn a_service_behind_three_shells_gets_term() {
    isolate!();
    let script = r#"bash -c 'sh -c "puppet app obey; true"; true'; true"#;
    let (wrapper, app) = behind("sh", "", script);
    terminate(&wrapper).exits(143);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn int_for_a_shell_goes_to_its_process_group() {
    isolate!();
    for shell in SHELLS {
        let (wrapper, app) = behind(shell, "--grace 1h", "puppet app; true");
        wrapper.signal("INT");
        app.await_signal("INT");
        app.gets_only(&["INT"]);
        app.exit(0);
        wrapper.wait().omits("killed");
    }
}

#[test]
fn a_background_job_ignores_int_and_so_gets_term() {
    isolate!();
    for shell in SHELLS {
        let (wrapper, app) = behind(shell, "--grace 1h", "puppet app obey & wait");
        wrapper.signal("INT");
        wrapper.wait().exits(130);
        assert_eq!(app.signals(), ["TERM"]);
    }
}

#[test]
fn a_service_behind_a_deferred_trap_is_told_at_once() {
    isolate!();
    for shell in SHELLS {
        let script = "trap 'echo trap ran >> journal' TERM; puppet app obey; exit 4";
        let (wrapper, _) = behind(shell, "--grace 1h", script);
        terminate(&wrapper).exits(4);
        journal::assert_order(&["app got TERM", "trap ran"]);
    }
}

#[test]
fn a_script_whose_trap_has_run_is_left_to_it_also_in_the_reserve() {
    isolate!();
    let script = "trap 'puppet cleanup; exit 0' TERM; puppet app & wait";
    let (wrapper, app) = behind("bash", "--grace 60050ms --reserve 1m", script);
    wrapper.signal("TERM");
    let cleanup = Puppet::ready("cleanup");
    cleanup.gets_only(&[]);
    app.has_got(&[]);
    cleanup.exit(0);
    app.await_signal("TERM");
}

#[test]
fn a_child_that_got_the_signal_with_its_group_does_not_get_it_again() {
    isolate!();
    let script = "trap : INT; puppet app; true";
    let (wrapper, app) = behind("bash", "--grace 60050ms --reserve 1m", script);
    wrapper.signal("INT");
    app.await_signal("INT");
    app.gets_only(&["INT"]);
}

#[test]
fn a_pipeline_keeps_its_last_lines() {
    isolate!();
    for shell in SHELLS {
        let (wrapper, app) = behind(shell, "", "puppet app | cat | tee log");
        await_that("the pipeline", || procfs::named("tee").len() + procfs::named("cat").len() == 2);
        wrapper.signal("TERM");
        app.await_signal("TERM");
        pause();
        app.tell("print=last words");
        app.exit(0);
        wrapper.wait().prints("last words").omits("killed");
        assert_eq!(files::read("log"), "last words\n");
    }
}

#[test]
fn a_pipe_reader_is_left_to_end_after_its_writer_has_gone() {
    isolate!();
    let script = "puppet app obey | puppet reader default=TERM";
    let (wrapper, app) = behind("sh", "--grace 60050ms --reserve 1m", script);
    let reader = Puppet::ready("reader");
    wrapper.signal("TERM");
    app.await_gone();
    reader.gets_only(&[]);
    reader.exit(0);
    wrapper.wait().exits(143);
}

#[test]
fn a_pipe_reader_that_never_ends_is_killed_and_named_as_never_signalled() {
    isolate!();
    let script = "puppet app obey | puppet reader name=reader default=TERM";
    let (wrapper, _) = behind("sh", "--grace 400ms", script);
    Puppet::ready("reader");
    let finished = takes(ms(400), || terminate(&wrapper));
    finished.exits(KILLED).says("reader").says("never");
}

#[test]
fn a_pipe_reader_that_catches_the_signal_gets_it_when_only_the_reserve_is_left() {
    isolate!();
    let script = "puppet writer obey | puppet app obey";
    let (wrapper, app) = behind("sh", "--grace 60400ms --reserve 1m", script);
    Puppet::ready("writer");
    takes(ms(400), || terminate(&wrapper)).exits(143);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_pipe_from_outside_the_service_protects_nobody() {
    isolate!();
    let (reader, _writer) = std::io::pipe().unwrap();
    let line = "lameduck --grace 1h -- sh -c 'puppet app default=TERM; true'";
    let wrapper = Process::start(line, |command| {
        command.stdin(reader);
    });
    Puppet::ready("app");
    terminate(&wrapper).exits(143).omits("killed");
}

#[test]
fn a_script_that_is_run_by_its_shebang_counts_as_a_shell() {
    isolate!();
    files::script("start-app", "#!/usr/bin/env bash\npuppet app\ntrue\n");
    let (wrapper, app) = launch("lameduck --grace 1h ./start-app");
    wrapper.signal("INT");
    app.await_signal("INT");
}

#[test]
fn a_log_filter_from_process_substitution_keeps_its_last_lines() {
    isolate!();
    let (wrapper, app) = behind("bash", "", "exec > >(tee log); puppet app; true");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    pause();
    app.tell("print=last words");
    app.exit(0);
    wrapper.wait().prints("last words");
}

#[test]
fn a_service_that_a_loop_restarts_is_stopped_with_the_loop() {
    isolate!();
    let (wrapper, app) = behind("sh", "", "while true; do puppet app obey; done");
    terminate(&wrapper).exits(143);
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_service_in_a_pipeline_that_a_shell_with_a_trap_waits_for_gets_the_signal() {
    isolate!();
    let script = "trap : TERM; { puppet app obey; true; } | cat";
    let (wrapper, app) = behind("bash", "--grace 60100ms --reserve 1m", script);
    terminate(&wrapper).omits("killed");
    assert_eq!(app.signals(), ["TERM"]);
}

#[test]
fn a_trap_of_builtins_that_waits_again_has_run_and_is_left_to_it() {
    isolate!();
    let script = "trap ': >flag; wait' TERM; puppet app ignore=INT ignore=QUIT & wait";
    for shell in SHELLS {
        let (wrapper, app) = behind(shell, "-t 1h", script);
        wrapper.signal("TERM");
        wrapper.await_saying("still running");
        app.has_got(&[]);
        app.exit(0);
        wrapper.wait();
    }
}

#[test]
fn a_job_script_with_only_a_trap_on_exit_finishes_behind_a_deferred_trap() {
    isolate!();
    let job = "trap : EXIT; puppet app default=TERM; echo job done >> journal";
    let (wrapper, app) = behind("sh", "-t 1h", &format!("trap exit TERM; bash -c '{job}'"));
    wrapper.signal("TERM");
    wrapper.await_saying("still running");
    app.exit(0);
    wrapper.wait();
    assert!(journal::has("job done"));
}

#[test]
fn a_server_that_pipes_only_its_stderr_is_told_behind_a_deferred_trap() {
    isolate!();
    for shell in SHELLS {
        let script = "trap : TERM; puppet app obey 2>&1 >/dev/null | cat";
        let (wrapper, app) = behind(shell, "-t 1h", script);
        await_that("the pipeline", || procfs::named("cat").len() == 1);
        terminate(&wrapper).exits(0);
        assert_eq!(app.signals(), ["TERM"]);
    }
}
