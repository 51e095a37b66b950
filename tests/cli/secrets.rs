//! No output shows a hook's query, credentials, headers, body or arguments.

use crate::common::*;

const SECRET: &str = "s3cr3t";

/// Hooks that are well formed, and fail in every way.
const FAILING: [&str; 8] = [
    "PUT http://s3cr3t:s3cr3t@127.0.0.1:8001/out?token=s3cr3t#s3cr3t -H X-Key:s3cr3t -d s3cr3t",
    "http://127.0.0.1:8500/?s3cr3t",
    "http://127.0.0.1:8302/?s3cr3t",
    "http://127.0.0.1:8003/?s3cr3t",
    r#"["no-such-program", "--password", "s3cr3t"]"#,
    "false --password s3cr3t",
    "TOKEN=s3cr3t false",
    "sleep 600;s3cr3t",
];

const MALFORMED: [&str; 12] = [
    "http://127.0.0.1:8080/ -H @bad-header",
    "http://127.0.0.1:8080/ -H s3cr3t",
    "http://127.0.0.1:8080/ -H \"bad name: s3cr3t\"",
    "http://127.0.0.1:8080/ -d \"s3cr3t",
    "http://127.0.0.1:8080/ --user=s3cr3t",
    "http://127.0.0.1:8080/?a= s3cr3t",
    "http://user:s3cr3t@[::1/?s3cr3t",
    "127.0.0.1:8080/out?token=s3cr3t",
    "PUT localhost/out?a=1&s3cr3t",
    "user:s3cr3t@localhost/out",
    r#"["curl", {"s3cr3t": 1}]"#,
    r#"["curl", "s3cr3t""#,
];

fn all_failing(option: &str) -> String {
    let hooks = FAILING.map(|hook| format!("{option} '{hook}'")).join(" ");
    format!("-t 1m --hook-timeout 100ms {hooks}")
}

/// Servers that refuse, and quote the request as some do.
fn servers() -> [Server; 3] {
    let reply = |status| {
        format!(
            "HTTP/1.1 {status} {SECRET}\r\nLocation: /?{SECRET}\r\nContent-Length: 6\r\n\r\n{SECRET}"
        )
    };
    [
        Server::with_reply("127.0.0.1:8500", reply(500)),
        Server::with_reply("127.0.0.1:8302", reply(302)),
        Server::with_reply("127.0.0.1:8003", ""),
    ]
}

#[test]
fn warnings_and_diagnostics_name_a_hook_without_its_secrets() {
    isolate!();
    let _servers = servers();
    for style in ["env LAMEDUCK_LOG_LEVEL=trace lameduck", "lameduck -vvv --format json"] {
        let hooks = all_failing("--pre-stop");
        let (wrapper, _) = launch(&format!("{style} --summary verdict {hooks} puppet app obey"));
        let finished = terminate(&wrapper).exits(0);
        finished.says("127.0.0.1:8001").says("no-such-program").omits(SECRET);
        assert!(!files::read("verdict").contains(SECRET));
    }
}

#[test]
fn start_status_and_stop_show_none_either() {
    isolate!();
    let _servers = servers();
    start(&format!("-v {}", all_failing("--post-stop")), "obey");
    assert!(!files::read("app.pid.state").contains(SECRET));
    for command in ["status", "status --format json", "stop -v"] {
        run(&format!("lameduck {command} --pidfile app.pid")).exits(0).omits(SECRET);
    }
    let log = files::read("app.log");
    assert!(log.contains("post-stop") && !log.contains(SECRET), "{log}");
}

#[test]
fn a_ready_check_that_never_passes_shows_none() {
    isolate!();
    let options = format!("--ready-timeout 200ms --ready '{}'", FAILING[0]);
    run(&format!("lameduck start {FILES} {options} sleep 600")).exits(1).omits(SECRET);
}

#[test]
fn the_error_for_a_malformed_hook_shows_none() {
    isolate!();
    files::write("bad-header", "Bearer s3cr3t\n");
    for hook in MALFORMED {
        run(&format!("lameduck -t 1 --pre-stop '{hook}' true")).exits(2).omits(SECRET);
        run(&format!("env LAMEDUCK_POST_STOP='{hook}' lameduck true")).exits(2).omits(SECRET);
    }
}

#[test]
fn a_hook_in_the_quotes_of_an_env_file_runs_and_shows_none() {
    isolate!();
    for hook in [r#"'"touch ran s3cr3t"'"#, r#""'touch ran s3cr3t'""#] {
        run(&format!("env LAMEDUCK_POST_STOP={hook} lameduck true")).exits(0).omits(SECRET);
        run("rm ran").exits(0);
    }
}

#[test]
fn quotes_round_the_name_of_a_program_are_the_shells() {
    isolate!();
    files::script("my hook", "#!/bin/sh\ntouch ran\n");
    run(r#"lameduck --post-stop '"./my hook"' true"#).exits(0).says_nothing();
    assert!(files::exists("ran"));
}

#[test]
fn the_error_for_another_mistake_shows_none() {
    isolate!();
    let hook = "'http://127.0.0.1:8080/?s3cr3t'";
    let lines = [
        format!("--pre-stop {hook} true"),
        format!("--pre-stop={hook} --grace soon true"),
        format!("--prestop={hook} true"),
        format!("--ready {hook} --ready {hook} --no-such-option true"),
        format!("status --pre-stop={hook} {UNUSED_PID}"),
        format!("stop --pre-stop PUT {hook} {UNUSED_PID}"),
    ];
    for line in lines {
        run(&format!("lameduck {line}")).exits(2).omits(SECRET);
    }
}

#[test]
fn help_shows_none_from_the_environment() {
    isolate!();
    let names = ["PRE_STOP", "POST_STOP", "POST_START", "READY"];
    let variables = names.map(|name| format!("LAMEDUCK_{name}='echo {SECRET}'")).join(" ");
    for command in ["", "run", "stop", "start", "restart"] {
        run(&format!("env {variables} lameduck {command} --help")).exits(0).omits(SECRET);
    }
}
