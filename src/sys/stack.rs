//! The main thread's stack.

use nix::unistd::{getpid, gettid};

/// The kernel maps this much stack at exec, and keeps every other mapping far below it. It is a
/// multiple of every page size.
const DEPTH: usize = 128 * 1024;

/// Gives back the pages that deeper calls have used. They would stay private memory for good.
#[inline(never)]
pub fn release_unused() {
    // SAFETY: the call takes no pointer.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    // The page in between leaves room for this frame and for the call below.
    let end = ((&raw const page) as usize - page) & !(page - 1);
    if gettid() == getpid() {
        // SAFETY: the range is below every live frame of the main thread, and holds nothing else.
        unsafe { libc::madvise((end - DEPTH) as *mut _, DEPTH, libc::MADV_DONTNEED) };
    }
}
