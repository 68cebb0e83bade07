//! Memory from the global allocator, laid out so that it can become a `Vec`.

use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

const CACHE_LINE: usize = 64;
const PAGE: usize = 4 << 10;
const MIN_SKEWED_BYTES: usize = 128 << 10;

pub(super) struct Block {
    allocation: NonNull<u8>,
    /// Its alignment is the element size, as a `Vec` of those elements requires.
    layout: Layout,
    /// The bytes that are skipped to reach an aligned start. They stay zero.
    padding: usize,
    pub capacity: usize,
}

// SAFETY: a block owns its allocation.
unsafe impl Send for Block {}

impl Block {
    /// Allocates `capacity` bytes, which hold zeros or anything.
    pub fn new(capacity: usize, element_size: usize, zeroed: bool) -> Option<Self> {
        let (alignment, skew) =
            if capacity >= MIN_SKEWED_BYTES { (PAGE, next_skew()) } else { (CACHE_LINE, 0) };
        let layout =
            Layout::from_size_align((alignment + skew + capacity).next_multiple_of(8), element_size).ok()?;
        // SAFETY: the size is not zero.
        let allocation =
            NonNull::new(unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } })?;
        let (start, aligned) = (allocation.as_ptr(), allocation.addr().get().wrapping_neg() % alignment);
        #[cfg(target_os = "linux")]
        if capacity >= 2 << 20 {
            // SAFETY: the range lies in this allocation, and the advice changes no contents.
            unsafe { libc::madvise(start.add(aligned).cast(), capacity, libc::MADV_HUGEPAGE) };
        }
        // SAFETY: the padding lies in the allocation. For all the compiler knows, the empty assembly writes
        // the rest, which so counts as initialised without the cost of a pass over it.
        unsafe {
            start.write_bytes(0, aligned + skew);
            std::arch::asm!("/* {} */", in(reg) start, options(nostack, preserves_flags));
        }
        Some(Self { allocation, layout, padding: aligned + skew, capacity })
    }

    pub fn start(&self) -> *mut u8 {
        self.allocation.as_ptr().wrapping_add(self.padding)
    }

    pub fn element_size(&self) -> usize {
        self.layout.align()
    }

    /// # Safety
    ///
    /// `T` must have the block's element size and alignment, and zero and the first `length` elements
    /// must be valid values of it.
    pub unsafe fn into_vec<T>(self, length: usize) -> (Vec<T>, usize) {
        let block = ManuallyDrop::new(self);
        let (offset, capacity) = (block.padding / size_of::<T>(), block.layout.size() / size_of::<T>());
        // SAFETY: the global allocator gave this memory for exactly `capacity` elements of `T`.
        (unsafe { Vec::from_raw_parts(block.allocation.as_ptr().cast(), offset + length, capacity) }, offset)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.allocation.as_ptr(), self.layout) }
    }
}

/// Buffers that all start on a page boundary would compete for the same cache sets in one loop.
fn next_skew() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed) % 16 * 20 * CACHE_LINE % PAGE
}
