//! The two ways in which a command or a wrapper ends. Both leave no file behind in a JVM's `/tmp`,
//! and no report unwritten.

use super::jvm_tmp;
use crate::report;
use crate::signal::Signal;
use crate::sys::signals;

pub fn exit(code: u8) -> ! {
    let _no_more_files = jvm_tmp::clean_up();
    report::flush();
    std::process::exit(code.into())
}

/// Says what the interruption has left undone, and dies of its signal.
pub fn die_of(signal: Signal, consequence: &str) -> ! {
    report::warn(&format!("interrupted by {signal}; {consequence}"));
    let _no_more_files = jvm_tmp::clean_up();
    report::flush();
    signals::die_of(signal)
}
