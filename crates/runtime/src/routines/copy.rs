//! Copies a strip, past the cache when the whole job would not fit in it.

/// Copies `length` bytes, which are part of a job that writes `total`. The strips may overlap.
///
/// # Safety
/// Both pointers must be valid for `length` bytes. If `total` is large, this thread must call
/// `publish_streamed` before another one uses the target.
pub unsafe extern "C" fn copy(source: *const u8, target: *mut u8, length: usize, total: usize) {
    #[cfg(target_arch = "x86_64")]
    if total >= 20 << 20 && length >= 512 && source.addr().abs_diff(target.addr()) >= length {
        // SAFETY: the caller vouches for the strips, which are disjoint and longer than a line.
        return unsafe { stream(source, target, length) };
    }
    let _ = total;
    // SAFETY: the caller vouches for the strips.
    unsafe { source.copy_to(target, length) }
}

/// Writes whole cache lines without reading them first.
///
/// # Safety
/// As for `copy`, with disjoint strips of at least one line.
#[cfg(target_arch = "x86_64")]
unsafe fn stream(source: *const u8, target: *mut u8, length: usize) {
    use std::arch::x86_64::{__m128i, _mm_stream_si128};
    type Line = [__m128i; 4];
    let mut at = target.addr().wrapping_neg() % size_of::<Line>();
    // SAFETY: every access lies below `length`, and each streamed line is aligned.
    unsafe {
        source.copy_to_nonoverlapping(target, at);
        while at + size_of::<Line>() <= length {
            for (number, part) in source.add(at).cast::<Line>().read_unaligned().into_iter().enumerate() {
                _mm_stream_si128(target.add(at).cast::<__m128i>().add(number), part);
            }
            at += size_of::<Line>();
        }
        source.add(at).copy_to_nonoverlapping(target.add(at), length - at);
    }
}

/// Orders this thread's streaming stores before its later stores.
pub(crate) fn publish_streamed() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

#[test]
fn streamed_copies_are_exact_at_every_alignment() {
    let source: Vec<u8> = (0..700).map(|byte| (byte % 251) as u8 + 1).collect();
    for (start, length) in (0..70).zip(560..) {
        let mut target = vec![0; 800];
        // SAFETY: both strips lie within their vectors, and only this thread reads the target.
        unsafe { copy(source[3..].as_ptr(), target[start..].as_mut_ptr(), length, usize::MAX) };
        assert_eq!(
            target,
            [&vec![0; start], &source[3..][..length], &vec![0; 800 - start - length]].concat()
        );
    }
}
