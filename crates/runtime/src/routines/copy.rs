//! Copies and fills the rows of a tile, past the cache when the whole job would not fit in it.

use super::cpu::Cpu;
#[cfg(target_arch = "x86_64")]
use super::cpu::Level;

// The compiler keeps these in vector registers, as wide as the routine's instruction set has them.
#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::{uint8x16_t as Bytes16, uint8x16x2_t as Bytes32, uint8x16x4_t as Line};
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m128i as Bytes16, __m256i as Bytes32, __m512i as Line, _mm_stream_si128};

const LINE: usize = 64;
/// A job of more bytes does not stay in the first-level cache, and there the C library's way with long rows
/// spares reading each line that it overwrites.
const CACHED_TOTAL: usize = 24 << 10;
const LONG_ROW: usize = 2 << 10;

/// Copies `length` bytes, which are part of a job that writes `total`. The strips may overlap.
///
/// # Safety
/// Both pointers must be valid for `length` bytes. If `total` is above 1 MiB, this thread must call
/// `publish_streamed` before another one uses the target.
pub type CopyStrip = unsafe extern "C" fn(source: *const u8, target: *mut u8, length: usize, total: usize);

/// Does the same for each of `rows`, in order. Strides count bytes.
pub type CopyTile = unsafe extern "C" fn(
    source: *const u8,
    target: *mut u8,
    length: usize,
    total: usize,
    rows: usize,
    target_stride: isize,
    source_stride: isize,
);

/// Does the same from a word that repeats one element, to whose size the rows must be aligned.
pub type FillTile = unsafe extern "C" fn(
    word: u64,
    target: *mut u8,
    length: usize,
    total: usize,
    rows: usize,
    target_stride: isize,
);

#[derive(Clone, Copy)]
pub struct Moves {
    pub copy_strip: CopyStrip,
    pub copy_tile: CopyTile,
    pub fill_tile: FillTile,
}

pub fn moves(cpu: Cpu) -> Moves {
    macro_rules! compiled {
        ($($features:literal)?) => {{
            $(#[target_feature(enable = $features)])?
            unsafe extern "C" fn copy_strip(start: *const u8, target: *mut u8, length: usize, total: usize) {
                let tile = Tile { source: Rows { start, stride: 0 }, target, length, rows: 1, stride: 0 };
                // SAFETY: the caller keeps the contract of `CopyStrip`.
                unsafe { tile.write(total) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe extern "C" fn copy_tile(
                start: *const u8,
                target: *mut u8,
                length: usize,
                total: usize,
                rows: usize,
                stride: isize,
                source_stride: isize,
            ) {
                let source = Rows { start, stride: source_stride };
                // SAFETY: the caller keeps the contract of `CopyTile`.
                unsafe { Tile { source, target, length, rows, stride }.write(total) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe extern "C" fn fill_tile(
                word: u64,
                target: *mut u8,
                length: usize,
                total: usize,
                rows: usize,
                stride: isize,
            ) {
                // SAFETY: the caller keeps the contract of `FillTile`.
                unsafe { Tile { source: Repeated(word), target, length, rows, stride }.write(total) }
            }

            Moves { copy_strip, copy_tile, fill_tile }
        }};
    }
    match cpu.0 {
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => compiled!("avx2"),
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => compiled!("avx512f"),
        _ => compiled!(),
    }
}

/// What a row is written from.
trait Source: Copy {
    /// # Safety
    /// The row must have the bytes of a `T` at offset `at`, and any bytes must be a valid `T`.
    unsafe fn read<T: Copy>(self, at: usize) -> T;

    /// The row, if it lies in memory.
    fn start(self) -> Option<*const u8>;

    fn next_row(self) -> Self;

    #[cfg(target_arch = "x86_64")]
    fn skip(self, bytes: usize) -> Self;
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Rows {
    start: *const u8,
    stride: isize,
}

impl Source for Rows {
    #[inline(always)]
    unsafe fn read<T: Copy>(self, at: usize) -> T {
        // SAFETY: as the caller promised.
        unsafe { self.start.add(at).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    fn start(self) -> Option<*const u8> {
        Some(self.start)
    }

    #[inline(always)]
    fn next_row(self) -> Self {
        Self { start: self.start.wrapping_offset(self.stride), ..self }
    }

    #[cfg(target_arch = "x86_64")]
    fn skip(self, bytes: usize) -> Self {
        Self { start: self.start.wrapping_add(bytes), ..self }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Repeated(u64);

impl Source for Repeated {
    #[inline(always)]
    unsafe fn read<T: Copy>(self, _: usize) -> T {
        const { assert!(size_of::<T>() <= LINE) };
        // SAFETY: the line is as large as `T`, and the caller vouches for its value.
        unsafe { std::mem::transmute_copy(&[self.0; LINE / 8]) }
    }

    #[inline(always)]
    fn start(self) -> Option<*const u8> {
        None
    }

    #[inline(always)]
    fn next_row(self) -> Self {
        self
    }

    #[cfg(target_arch = "x86_64")]
    fn skip(self, _: usize) -> Self {
        self
    }
}

/// The methods are unsafe in the way of `CopyTile`.
#[derive(Clone, Copy)]
struct Tile<S> {
    source: S,
    target: *mut u8,
    length: usize,
    rows: usize,
    stride: isize,
}

impl<S: Source> Tile<S> {
    #[inline(always)]
    unsafe fn write(self, total: usize) {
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
        self.source.start().is_some_and(|start| start.addr().abs_diff(self.target.addr()) < self.length)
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
            if prefers_library && self.source.start().is_some() || self.overlaps() {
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
        while let Some(start) = tile.source.start().filter(|_| tile.rows > 0) {
            // SAFETY: both rows have this length.
            unsafe { start.copy_to(tile.target, length) };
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
                    for (number, part) in tile.source.read::<[Bytes16; 4]>(at).into_iter().enumerate() {
                        _mm_stream_si128(tile.target.add(at).cast::<Bytes16>().add(number), part);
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

/// Orders this thread's streaming stores before its later stores.
pub(crate) fn publish_streamed() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
