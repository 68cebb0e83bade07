//! Writes rows with the widest moves that their length allows.

// The compiler keeps these in vector registers, as wide as the routine's instruction set has them.
#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::{uint8x16_t as Bytes16, uint8x16x2_t as Bytes32, uint8x16x4_t as Line};
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{
    __m128i as Bytes16, __m256i as Bytes32, __m512i as Line, _MM_HINT_T0, _mm_prefetch, _mm_stream_si128,
};

use super::source::Source;

const LINE: usize = 64;
/// A job of more bytes does not stay in the first-level cache, and there the C library's way with long rows
/// spares reading each line that it overwrites.
const CACHED_TOTAL: usize = 24 << 10;
const LONG_ROW: usize = 2 << 10;

/// The methods are unsafe in the way of `CopyTile`.
#[derive(Clone, Copy)]
pub(super) struct Tile<S> {
    pub source: S,
    pub target: *mut u8,
    pub length: usize,
    pub rows: usize,
    pub stride: isize,
}

impl<S: Source> Tile<S> {
    #[inline(always)]
    pub unsafe fn write(self, total: usize) {
        // SAFETY: each arm has rows of the length that it needs.
        unsafe {
            match self.length {
                ..=128 => self.by_pieces(),
                #[cfg(target_arch = "x86_64")]
                512.. if total >= 20 << 20 => {
                    Self::streamed(self.source, self.target, self.length, self.rows, self.stride)
                }
                _ => self.by_lines(total > CACHED_TOTAL && self.length >= LONG_ROW),
            }
        }
    }

    /// For rows of at most two lines.
    #[inline(always)]
    unsafe fn by_pieces(self) {
        // SAFETY: each arm has rows of the length that it needs.
        unsafe {
            match self.length {
                64.. => self.by_ends::<Line>(),
                32.. => self.by_ends::<Bytes32>(),
                16.. => self.by_ends::<Bytes16>(),
                8.. => self.by_ends::<u64>(),
                4.. => self.by_ends::<u32>(),
                2.. => self.by_ends::<u16>(),
                1 => self.by_ends::<u8>(),
                0 => {}
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) {
        (self.source, self.target) = (self.source.next_row(), self.target.wrapping_offset(self.stride));
        self.rows -= 1;
    }

    #[inline(always)]
    fn overlaps(self) -> bool {
        self.source
            .start(self.length)
            .is_some_and(|start| start.addr().abs_diff(self.target.addr()) < self.length)
    }

    #[inline(always)]
    unsafe fn store_line(self, at: usize) {
        // SAFETY: the caller keeps the line within the row.
        unsafe { self.store::<Line>(at, self.source.read(at)) }
    }

    #[inline(always)]
    unsafe fn store<T>(self, at: usize, piece: T) {
        // SAFETY: the caller keeps the piece within the row.
        unsafe { self.target.add(at).cast::<T>().write_unaligned(piece) }
    }

    /// For rows as long as one `T` to two.
    #[inline(always)]
    unsafe fn by_ends<T: Copy>(mut self) {
        let last = self.length - size_of::<T>();
        while self.rows > 0 {
            // SAFETY: both pieces lie within the row, and are read before either is written.
            unsafe {
                let ends: [T; 2] = [self.source.read(0), self.source.read(last)];
                self.store(0, ends[0]);
                if last != 0 {
                    self.store(last, ends[1]);
                }
            }
            self.advance();
        }
    }

    /// For rows of more than two lines. All stores but the first and the last are aligned.
    #[inline(always)]
    unsafe fn by_lines(mut self, prefers_library: bool) {
        let last = self.length - LINE;
        while self.rows > 0 {
            if prefers_library && S::IS_PLAIN || self.overlaps() {
                // SAFETY: these are the rows that are left.
                return unsafe {
                    Self::by_library(self.source, self.target, self.length, self.rows, self.stride)
                };
            }
            let mut at = LINE - self.target.addr() % LINE;
            // SAFETY: every line lies within the row.
            unsafe {
                self.store_line(0);
                while at + LINE < last {
                    self.store_line(at);
                    self.store_line(at + LINE);
                    at += 2 * LINE;
                }
                if at < last {
                    self.store_line(at);
                }
                self.store_line(last);
            }
            self.advance();
        }
    }

    /// It takes no `Tile`, which its callers would have to keep in memory.
    #[inline(never)]
    unsafe extern "C" fn by_library(source: S, target: *mut u8, length: usize, rows: usize, stride: isize) {
        let mut tile = Self { source, target, length, rows, stride };
        while let Some(start) = tile.source.start(length).filter(|_| tile.rows > 0) {
            // SAFETY: both rows have this length.
            unsafe {
                start.copy_to(tile.target, length);
                S::finish_copy(tile.target, length);
            }
            tile.advance();
        }
    }

    /// Writes whole cache lines without reading them first. For rows of more than two lines.
    #[cfg(target_arch = "x86_64")]
    #[inline(never)]
    unsafe extern "C" fn streamed(source: S, target: *mut u8, length: usize, rows: usize, stride: isize) {
        let mut tile = Self { source, target, length, rows, stride };
        while tile.rows > 0 && !tile.overlaps() {
            let mut at = tile.target.addr().wrapping_neg() % LINE;
            // SAFETY: every access lies within the row, and each streamed line is aligned.
            unsafe {
                Self { length: at, rows: 1, ..tile }.by_pieces();
                while at + LINE <= length {
                    // The hardware does not follow rows that are read downwards but lie upwards.
                    if let Some(next) = tile.source.next_row().start(length).filter(|_| !S::IS_PLAIN) {
                        _mm_prefetch(next.wrapping_add(at).cast(), _MM_HINT_T0);
                    }
                    for part in [0, 16, 32, 48] {
                        _mm_stream_si128(tile.target.add(at + part).cast(), tile.source.read(at + part));
                    }
                    at += LINE;
                }
                let (source, target) = (tile.source.skip(at), tile.target.add(at));
                Self { source, target, length: length - at, rows: 1, stride }.by_pieces();
            }
            tile.advance();
        }
        // SAFETY: these are the rows that are left.
        unsafe { Self::by_library(tile.source, tile.target, length, tile.rows, stride) }
    }
}
