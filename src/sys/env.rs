//! The environment, borrowed in place: std would copy every variable.

use std::ffi::{CStr, c_char};

unsafe extern "C" {
    static environ: *const *const c_char;
}

/// Every `NAME=value` entry.
pub fn entries() -> impl Iterator<Item = &'static CStr> {
    (0..).map_while(|index| {
        // SAFETY: lameduck never changes its environment, so this is the kernel's array: C
        // strings that live as long as the process, ended by the null at which the loop stops.
        unsafe {
            let entry = *environ.add(index);
            (!entry.is_null()).then(|| CStr::from_ptr(entry))
        }
    })
}

/// The name and the value of an entry.
pub fn split(entry: &CStr) -> (&[u8], &[u8]) {
    let mut parts = entry.to_bytes().splitn(2, |byte| *byte == b'=');
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}
