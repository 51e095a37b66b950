//! Hooks. Neither a label nor an error may drive the terminal, and padding changes nothing.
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
    let parse = |text: &[u8]| Hook::parse_check(OsStr::from_bytes(text), Path::new("/"));
    let shown = match parse(bytes) {
        Ok(hook) => {
            let padded = parse(&[b" ", bytes, b"\r\n"].concat()).unwrap();
            assert_eq!(padded.fingerprint(), hook.fingerprint());
            hook.label().to_owned()
        }
        Err(error) => error,
    };
    assert!(!shown.contains(char::is_control));
});
