//! Copies, reverses and fills the rows of a tile, past the cache when the whole job would not fit in it.

mod source;
#[cfg(test)]
mod tests;
mod tile;

use source::{InMemory, Repeated, Reversed, Rows};
use tile::Tile;

use super::cpu::Cpu;
#[cfg(target_arch = "x86_64")]
use super::cpu::Level;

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
    /// These reverse each row, whose elements are aligned and have 1, 2, 4 and 8 bytes.
    pub reverse_tile: [CopyTile; 4],
    pub fill_tile: FillTile,
}

pub fn moves(cpu: Cpu) -> Moves {
    macro_rules! compiled {
        ($($features:literal)?) => {{
            $(#[target_feature(enable = $features)])?
            unsafe extern "C" fn copy_strip(start: *const u8, target: *mut u8, length: usize, total: usize) {
                let tile = Tile { source: Rows::new(start, length, 0), target, length, rows: 1, stride: 0 };
                // SAFETY: the caller keeps the contract of `CopyStrip`.
                unsafe { tile.write(total) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe extern "C" fn copy_tile<S: InMemory>(
                start: *const u8,
                target: *mut u8,
                length: usize,
                total: usize,
                rows: usize,
                stride: isize,
                source_stride: isize,
            ) {
                let source = S::new(start, length, source_stride);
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

            let reverse_tile = [
                copy_tile::<Reversed<u8>>,
                copy_tile::<Reversed<u16>>,
                copy_tile::<Reversed<u32>>,
                copy_tile::<Reversed<u64>>,
            ];
            Moves { copy_strip, copy_tile: copy_tile::<Rows>, reverse_tile, fill_tile }
        }};
    }
    match cpu.0 {
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => compiled!("avx2"),
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => compiled!("avx512f,avx512bw"),
        _ => compiled!(),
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
