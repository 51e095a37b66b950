//! The real binary round a scripted service. `tests/support` explains the harness.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod common;

mod crashes;
mod deadline;
mod drain;
mod drain_idle;
mod drain_threads;
mod drain_unseen;
mod environment;
mod exit_codes;
mod follow;
mod hooks;
mod hooks_failing;
mod hooks_http;
mod inheritance;
mod init;
mod json;
mod notify;
mod one_shutdown;
mod overlap;
mod pid_files;
mod pid_files_misleading;
mod pid_reuse;
mod platforms;
mod progress;
mod relay;
mod requests;
mod reserved_signals;
mod restart;
mod restart_turns;
mod secrets;
mod shells;
mod sidecars;
mod stack_dump;
mod start;
mod start_files;
mod start_ready;
mod status;
mod stop;
mod stop_port;
mod stop_targets;
mod stop_wrapper;
mod survivors;
mod terminal;
mod terminal_ctrl_c;
mod terminal_stop;
mod usage;
mod users;
mod verdict;
mod watching;
