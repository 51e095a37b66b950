//! What `/proc` says of processes, sockets and threads, and the patterns that pick threads.
#![no_main]

use lameduck::inspect::threads::{Glob, is_untimed_wait};
use lameduck::inspect::{proc_status, sock_diag, tcp_table, unix_sockets};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    assert!(tcp_table::parse(&text).len() <= text.lines().count());
    assert!(unix_sockets::parse(&text).len() <= text.lines().count());
    sock_diag::parse(bytes);
    proc_status::parse(&text);
    is_untimed_wait(&text);
    let (name, pattern) = bytes.split_at(bytes.len().min(15));
    if let Ok(glob) = Glob::new(&String::from_utf8_lossy(pattern)) {
        glob.matches(name);
    }
});
