//! Owned memory for results, temporaries and loaded inputs.

mod block;
mod guard;
mod pool;
mod recent;
#[cfg(test)]
mod tests;

use std::mem::ManuallyDrop;
use std::{fmt, slice};

use block::Block;
pub use guard::Guard;
use guard::Guarded;
use rustc_hash::FxHashMap;

/// The size of the largest buffer.
pub const MAX_ALLOCATION_BYTES: usize = 1 << 40;

/// The system has no room for a buffer, or it would pass [`MAX_ALLOCATION_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllocationError {
    /// `usize::MAX` stands for any count that overflows.
    pub length: usize,
    pub element_size: usize,
}

impl fmt::Display for AllocationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.length as u128 * self.element_size as u128 {
            _ if self.length == usize::MAX => f.write_str("cannot allocate a buffer whose size overflows"),
            bytes if bytes > MAX_ALLOCATION_BYTES as u128 => {
                write!(f, "cannot allocate {bytes} bytes: the limit is {MAX_ALLOCATION_BYTES}")
            }
            bytes => write!(f, "cannot allocate {bytes} bytes: out of memory"),
        }
    }
}

impl std::error::Error for AllocationError {}

enum Memory {
    /// `None` once the block has moved to the pool or into a `Vec`.
    Heap(Option<Block>),
    Guarded(Guarded),
}

struct Elements {
    memory: Memory,
    start: *mut u8,
    length: usize,
    element_size: usize,
}

impl Elements {
    #[inline(never)]
    fn allocate(length: usize, element_size: usize, zeroed: bool) -> Option<Box<Self>> {
        assert!(matches!(element_size, 1 | 2 | 4 | 8), "no element has {element_size} bytes");
        let bytes = length.checked_mul(element_size).filter(|&bytes| bytes <= MAX_ALLOCATION_BYTES)?;
        let (start, memory) = if let Some(guard) = Guard::current() {
            let guarded = Guarded::new(bytes, guard, zeroed)?;
            (guarded.start, Memory::Guarded(guarded))
        } else {
            let block = pool::take(bytes, element_size, zeroed)?;
            (block.start(), Memory::Heap(Some(block)))
        };
        Some(Box::new(Self { memory, start, length, element_size }))
    }
}

impl Drop for Elements {
    fn drop(&mut self) {
        match &mut self.memory {
            Memory::Heap(block) => block.take().into_iter().for_each(pool::give),
            Memory::Guarded(_unmapped_on_drop) => {}
        }
    }
}

/// An array of elements of 1, 2, 4 or 8 bytes, aligned to 64 bytes. Large ones lie on huge pages.
/// Dropping it hands its memory to a bounded pool, so that the next one causes no page faults.
// It is one word, since a small call moves it several times.
pub struct Buffer(ManuallyDrop<Box<Elements>>);

// SAFETY: a buffer owns the plain bytes that `start` points to, as a `Vec<u8>` does.
unsafe impl Send for Buffer {}
// SAFETY: as above; shared references only read.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// A buffer of `length` zero elements.
    pub fn zeroed(length: usize, element_size: usize) -> Result<Self, AllocationError> {
        Self::new(length, element_size, true)
    }

    /// A buffer that may hold any bytes, for a caller that writes every element.
    #[inline(always)]
    pub fn for_overwrite(length: usize, element_size: usize) -> Result<Self, AllocationError> {
        Self::new(length, element_size, false)
    }

    #[inline(always)]
    pub(crate) fn new(length: usize, element_size: usize, zeroed: bool) -> Result<Self, AllocationError> {
        let elements = recent::take(length, element_size, zeroed)
            .or_else(|| Elements::allocate(length, element_size, zeroed))
            .ok_or(AllocationError { length, element_size })?;
        Ok(Self(ManuallyDrop::new(elements)))
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.length
    }

    pub fn is_empty(&self) -> bool {
        self.0.length == 0
    }

    #[inline]
    pub fn element_size(&self) -> usize {
        self.0.element_size
    }

    /// The first element. No two live buffers share this address, even empty ones.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.0.start
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the buffer owns these bytes, and all memory starts out initialised.
        unsafe { slice::from_raw_parts(self.0.start, self.0.length * self.0.element_size) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and the borrow is exclusive.
        unsafe { slice::from_raw_parts_mut(self.0.start, self.0.length * self.0.element_size) }
    }

    /// Gives up the memory without a copy. The elements are `vec[offset..]`; zeros precede them.
    ///
    /// # Safety
    ///
    /// Zero and every element must be valid values of `T`.
    pub unsafe fn into_vec<T: Copy>(mut self) -> (Vec<T>, usize) {
        assert!(size_of::<T>() == self.0.element_size && align_of::<T>() == self.0.element_size);
        if let Memory::Heap(block) = &mut self.0.memory
            && let Some(block) = block.take()
        {
            pool::forget(&block);
            // SAFETY: the block was made for elements of this size, and the caller vouches for them.
            return unsafe { block.into_vec(self.0.length) };
        }
        // SAFETY: the bytes are aligned to the element size, and the caller vouches for their values.
        (unsafe { slice::from_raw_parts(self.0.start.cast::<T>(), self.0.length) }.to_vec(), 0)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        recent::keep(unsafe { ManuallyDrop::take(&mut self.0) });
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} elements of {} bytes>", self.0.length, self.0.element_size)
    }
}

/// The buffers that a call has allocated and not released. Dropping it releases those not taken.
#[derive(Debug, Default)]
pub struct Buffers {
    /// Most calls make one buffer at most, and so neither make nor drop a table.
    newest: Option<Buffer>,
    older: Option<Box<FxHashMap<usize, Buffer>>>,
}

impl Buffers {
    /// Returns the buffer's address.
    pub fn insert(&mut self, buffer: Buffer) -> *mut u8 {
        let start = buffer.as_ptr();
        if let Some(older) = self.newest.replace(buffer) {
            self.older.get_or_insert_default().insert(older.as_ptr().addr(), older);
        }
        start
    }

    /// Takes the buffer that starts at `base`. `None` if the call did not allocate it, as with an
    /// argument or a constant, or if it is already taken.
    #[inline]
    pub fn take(&mut self, base: u64) -> Option<Buffer> {
        self.newest
            .take_if(|buffer| buffer.as_ptr().addr() == base as usize)
            .or_else(|| self.older.as_mut()?.remove(&(base as usize)))
    }
}
