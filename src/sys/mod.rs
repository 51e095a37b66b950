//! System calls that std and nix lack, or that they cannot make with a real-time signal.

pub mod env;
pub mod fd;
pub mod keeper;
pub mod kill;
pub mod process;
pub mod sentinel;
pub mod signals;
pub mod spawn;

/// Defines the C `main` of a `#![no_main]` binary. That skips Rust's own start-up, which reads
/// `/proc/self/maps`, sets SIGPIPE to ignored and aborts where `/dev/null` is missing.
#[macro_export]
macro_rules! entry_point {
    ($main:path) => {
        #[unsafe(export_name = "main")]
        extern "C" fn c_main() -> ::std::ffi::c_int {
            $main().into()
        }
    };
}
