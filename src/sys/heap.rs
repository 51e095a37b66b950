//! The heap of the musl build.
//!
//! musl's own allocator maps and unmaps pages for almost every new size of block. That costs a
//! quarter of the start-up time, and delays the relay of a signal.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::{Mutex, MutexGuard, PoisonError};

use dlmalloc::Dlmalloc;

/// The heap grows by this much at a time. All of start-up fits in the first step.
const HEAP_STEP: usize = 128 * 1024;

#[cfg_attr(target_env = "musl", global_allocator)]
static HEAP: Heap = Heap(Mutex::new({
    let mut heap = Dlmalloc::new();
    heap.set_granularity(HEAP_STEP);
    heap
}));

struct Heap(Mutex<Dlmalloc>);

/// Gives the free end of the heap back to the kernel.
pub fn release_unused() {
    // SAFETY: the call takes no pointer.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let mut heap = HEAP.lock();
    heap.set_granularity(page);
    // SAFETY: it unmaps only what the allocator knows to be free.
    unsafe { heap.trim(0) };
    heap.set_granularity(HEAP_STEP);
}

impl Heap {
    fn lock(&self) -> MutexGuard<'_, Dlmalloc> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

// SAFETY: each call is passed on as it is, and dlmalloc's have the same contract.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { self.lock().malloc(layout.size(), layout.align()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { self.lock().free(block, layout.size(), layout.align()) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { self.lock().realloc(block, layout.size(), layout.align(), size) }
    }
}
