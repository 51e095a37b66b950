//! Pid files, state files and the start of an executable.
#![no_main]

use lameduck::executable::Format;
use lameduck::pidfile::{self, Record};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for pid in pidfile::parse(bytes) {
        assert!(pid.as_raw() > 0);
        assert!(String::from_utf8_lossy(bytes).contains(&pid.to_string()));
    }
    Record::parse(bytes);
    Format::of(bytes);
});
