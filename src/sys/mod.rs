//! System calls that std and nix lack, or that they cannot make with a real-time signal.

pub mod clock;
pub mod env;
pub mod fd;
pub mod heap;
pub mod hook_reaper;
pub mod identity;
pub mod kill;
pub mod process;
pub mod resumer;
pub mod seccomp;
pub mod signals;
pub mod socket;
pub mod spawn;
pub mod stack;
pub mod terminal_probe;
pub mod thread;

/// Defines the C `main` of a `#![no_main]` binary. That skips Rust's own start-up, which reads
/// `/proc/self/maps`, sets SIGPIPE to ignored, aborts where `/dev/null` is missing, and catches
/// SEGV and BUS, which would spoil the wrapper's mark. On musl it also leaves `std::env::args`
/// empty, so `$main` is given the arguments.
#[macro_export]
macro_rules! entry_point {
    ($main:path) => {
        #[unsafe(export_name = "main")]
        extern "C" fn c_main(count: i32, words: *const *const ::std::ffi::c_char) -> i32 {
            // SAFETY: the C library passes `count` C strings, which live as long as the process.
            let word = |index| unsafe { ::std::ffi::CStr::from_ptr(*words.add(index)) };
            $main((0..count as usize).map(word))
        }
    };
}
