//! Signals, durations and escaped text.
#![no_main]

use lameduck::signal::Signal;
use lameduck::{duration, text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(!text::escape(bytes).contains(char::is_control));
    let value = String::from_utf8_lossy(bytes);
    if let Ok(signal) = value.parse::<Signal>() {
        assert!((1..=64).contains(&signal.number()));
    }
    // A longer one is printed in months, which are not read.
    if let Ok(parsed) = duration::parse(&value)
        && parsed.as_secs() < 30 * 24 * 3600
    {
        let again = duration::parse(&duration::exact(parsed)).unwrap();
        assert_eq!(duration::millis(again), duration::millis(parsed));
    }
});
