//! The programs that the test binary also is, chosen by the name that it is run under.

mod deny;
mod init;
mod puppet;
mod recorder;
mod server;
mod threads;

use std::env;
use std::ffi::OsString;
use std::path::Path;

pub use puppet::control_path;

pub const INIT: &str = "sandbox-init";
pub const ALL: [&str; 3] = [INIT, "puppet", "deny"];

/// Runs before `main`, so a role has one thread, no test runner and the signal state it inherited.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = play_role;

extern "C" fn play_role() {
    let words: Vec<OsString> = env::args_os().collect();
    let Some((program, arguments)) = words.split_first() else {
        return;
    };
    match Path::new(program).file_name().and_then(|it| it.to_str()) {
        Some(INIT) => init::main(arguments),
        Some("puppet") => puppet::main(arguments),
        Some("deny") => deny::main(arguments),
        _ => {}
    }
}
