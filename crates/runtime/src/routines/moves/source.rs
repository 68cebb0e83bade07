//! What the rows of a tile are written from.

use std::marker::PhantomData;

/// The source of the current row. Offsets are those of the target, in bytes.
pub(super) trait Source: Copy {
    /// # Safety
    /// The row must have the bytes of a `T` at offset `at`, which are whole elements, and any bytes must
    /// be a valid `T`.
    unsafe fn read<T: Copy>(self, at: usize) -> T;

    /// The part of the row from `at` on.
    #[cfg(target_arch = "x86_64")]
    fn skip(self, at: usize) -> Self;

    fn next_row(self) -> Self;

    /// The lowest address of a row of `length` bytes, if it lies in memory.
    fn start(self, length: usize) -> Option<*const u8>;

    /// Whether a plain copy from `start` is all that a row needs.
    const IS_PLAIN: bool = false;

    /// Does what is left after that copy.
    ///
    /// # Safety
    /// `length` bytes of aligned elements must be writable at `row`.
    unsafe fn finish_copy(_row: *mut u8, _length: usize) {}
}

pub(super) trait InMemory: Source {
    /// Rows of `length` bytes that lie `stride` apart.
    fn new(start: *const u8, length: usize, stride: isize) -> Self;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Rows {
    start: *const u8,
    stride: isize,
}

impl InMemory for Rows {
    #[inline(always)]
    fn new(start: *const u8, _: usize, stride: isize) -> Self {
        Self { start, stride }
    }
}

impl Source for Rows {
    const IS_PLAIN: bool = true;

    #[inline(always)]
    unsafe fn read<T: Copy>(self, at: usize) -> T {
        // SAFETY: as the caller promised.
        unsafe { self.start.add(at).cast::<T>().read_unaligned() }
    }

    #[cfg(target_arch = "x86_64")]
    fn skip(self, at: usize) -> Self {
        Self { start: self.start.wrapping_add(at), ..self }
    }

    #[inline(always)]
    fn next_row(self) -> Self {
        Self { start: self.start.wrapping_offset(self.stride), ..self }
    }

    #[inline(always)]
    fn start(self, _: usize) -> Option<*const u8> {
        Some(self.start)
    }
}

/// Rows of `E`, each read from its end.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Reversed<E> {
    end: *const u8,
    stride: isize,
    element: PhantomData<E>,
}

impl<E: Copy> InMemory for Reversed<E> {
    #[inline(always)]
    fn new(start: *const u8, length: usize, stride: isize) -> Self {
        Self { end: start.wrapping_add(length), stride, element: PhantomData }
    }
}

impl<E: Copy> Source for Reversed<E> {
    #[inline(always)]
    unsafe fn read<T: Copy>(self, at: usize) -> T {
        let count = size_of::<T>() / size_of::<E>();
        // SAFETY: as the caller promised, and both pieces hold `count` elements.
        unsafe {
            let forward = self.end.sub(at + size_of::<T>()).cast::<T>().read_unaligned();
            let (mut backward, mut lane) = (forward, 0);
            while lane < count {
                let element = (&raw const forward).cast::<E>().add(count - 1 - lane).read_unaligned();
                (&raw mut backward).cast::<E>().add(lane).write_unaligned(element);
                lane += 1;
            }
            backward
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn skip(self, at: usize) -> Self {
        Self { end: self.end.wrapping_sub(at), ..self }
    }

    #[inline(always)]
    fn next_row(self) -> Self {
        Self { end: self.end.wrapping_offset(self.stride), ..self }
    }

    #[inline(always)]
    fn start(self, length: usize) -> Option<*const u8> {
        Some(self.end.wrapping_sub(length))
    }

    unsafe fn finish_copy(row: *mut u8, length: usize) {
        // SAFETY: as the caller promised.
        unsafe { std::slice::from_raw_parts_mut(row.cast::<E>(), length / size_of::<E>()) }.reverse();
    }
}

/// A word that repeats one element.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Repeated(pub u64);

impl Source for Repeated {
    #[inline(always)]
    unsafe fn read<T: Copy>(self, _: usize) -> T {
        const { assert!(size_of::<T>() <= size_of::<[u64; 8]>()) };
        // SAFETY: the words are as large as `T`, and the caller vouches for its value.
        unsafe { std::mem::transmute_copy(&[self.0; 8]) }
    }

    #[cfg(target_arch = "x86_64")]
    fn skip(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn next_row(self) -> Self {
        self
    }

    #[inline(always)]
    fn start(self, _: usize) -> Option<*const u8> {
        None
    }
}
