//! The program that the start-up row wraps. It skips Rust's runtime and exits at once.
#![no_main]

#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    0
}
