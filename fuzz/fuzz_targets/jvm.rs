//! A JVM's thread dumps.
#![no_main]

use lameduck::inspect::jvm::PlatformThreads;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let whole = format!("{text}\nJNI global refs: 0\n{text}");
    for thread in PlatformThreads::parse(&whole).iter().flat_map(|dump| dump.threads(text)) {
        let shown = thread.name + &thread.frame.unwrap_or_default();
        assert!(!shown.contains(char::is_control));
    }
});
