//! Hooks. Neither a label nor an error may drive the terminal.
#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use lameduck::hook::Hook;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // `-d @FILE` would open whatever file the fuzzer thinks of.
    if bytes.contains(&b'@') && bytes.contains(&b'-') {
        return;
    }
    let shown = match Hook::parse_check(OsStr::from_bytes(bytes), Path::new("/")) {
        Ok(hook) => hook.label().to_owned(),
        Err(error) => error,
    };
    assert!(!shown.contains(char::is_control));
});
