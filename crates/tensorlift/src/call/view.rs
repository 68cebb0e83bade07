//! An array of any element type and layout, as a call sees it.

use smallvec::SmallVec;

use crate::{DType, Error, Result, Tensor};

pub(crate) type Shape = SmallVec<[usize; 4]>;
pub(crate) type Strides = SmallVec<[isize; 4]>;

/// Every element is readable for as long as the array that was visited stays borrowed, and is exclusively
/// writable if `lent`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The element at index zero.
    pub(super) first: *mut u8,
    pub(super) lent: bool,
    pub(crate) dtype: DType,
    pub(crate) shape: &'a [usize],
    pub(super) strides: &'a [isize],
    pub(super) tensor: Option<&'a Tensor>,
}

pub(crate) fn row_major_strides(shape: &[usize]) -> Strides {
    let mut strides = Strides::from_elem(1, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].wrapping_mul(shape[axis] as isize);
    }
    strides
}

/// The lowest element's distance below the first, and the number of elements from the lowest to the highest.
#[inline(always)]
pub(super) fn reach(shape: &[usize], strides: &[isize]) -> Option<(usize, usize)> {
    if shape.contains(&0) {
        return Some((0, 0));
    }
    shape.iter().zip(strides).try_fold((0_usize, 1_usize), |(below, length), (&extent, &stride)| {
        let span = (extent - 1).checked_mul(stride.unsigned_abs())?;
        Some((below.checked_add(if stride < 0 { span } else { 0 })?, length.checked_add(span)?))
    })
}

impl View<'_> {
    #[inline(always)]
    pub(super) fn is_row_major(&self) -> bool {
        self.has_dense_strides() || self.shape.contains(&0)
    }

    /// Whether the strides put the elements side by side in order. That of a unit axis means nothing.
    #[inline(always)]
    pub(super) fn has_dense_strides(&self) -> bool {
        let (mut count, mut excess) = (1_usize, 0);
        for (&extent, &stride) in self.shape.iter().zip(self.strides).rev() {
            excess |= if extent == 1 { 0 } else { stride as usize ^ count };
            count = count.wrapping_mul(extent);
        }
        excess == 0
    }

    /// How many words the calling convention has for it.
    #[inline(always)]
    pub(super) fn word_count(&self) -> usize {
        3 + 2 * self.shape.len()
    }

    /// Hands `write` each of those words with its position, taking the array to be row-major.
    #[inline(always)]
    pub(super) fn write_row_major(&self, mut write: impl FnMut(usize, u64)) {
        let mut count = 1_u64;
        for (axis, &extent) in self.shape.iter().enumerate().rev() {
            write(3 + axis, extent as u64);
            write(3 + self.shape.len() + axis, count);
            count = count.wrapping_mul(extent as u64);
        }
        write(0, self.first.expose_provenance() as u64);
        write(1, count);
        write(2, 0);
    }

    /// The same for an array in an allocation of `length` elements, `offset` of which lie before its first.
    #[inline(always)]
    pub(super) fn write_strided(&self, offset: usize, length: usize, mut write: impl FnMut(usize, u64)) {
        for (axis, &extent) in self.shape.iter().enumerate() {
            write(3 + axis, extent as u64);
            write(3 + self.shape.len() + axis, self.strides[axis] as u64);
        }
        write(0, self.first.wrapping_sub(offset * self.dtype.size()).expose_provenance() as u64);
        write(1, length as u64);
        write(2, offset as u64);
    }

    pub(super) fn to_tensor(self) -> Result<Tensor> {
        if let Some(tensor) = self.tensor {
            return Ok(tensor.clone());
        }
        Tensor::from_bytes(self.dtype, self.shape, |bytes| {
            // SAFETY: `bytes` is a new row-major array of this shape.
            unsafe { self.copy_to(bytes.as_mut_ptr(), &row_major_strides(self.shape)) };
            Ok::<_, Error>(())
        })
    }

    /// # Safety
    ///
    /// `target` and `strides` must describe writable elements of this shape and type, apart from these.
    pub(super) unsafe fn copy_to(self, target: *mut u8, strides: &[isize]) {
        if self.shape.contains(&0) {
            return;
        }
        let size = self.dtype.size() as isize;
        let (mut outer, mut run) = (self.shape.len(), 1);
        while outer > 0 && [self.strides[outer - 1], strides[outer - 1]] == [run; 2] {
            outer -= 1;
            run *= self.shape[outer] as isize;
        }
        let (mut index, mut from, mut to) = (Shape::from_elem(0, outer), 0, 0);
        loop {
            // SAFETY: `from` and `to` are the offsets of one index, from which `run` elements are adjacent.
            unsafe {
                self.first
                    .offset(from * size)
                    .copy_to_nonoverlapping(target.offset(to * size), (run * size) as usize)
            };
            let Some(axis) = (0..outer).rfind(|&axis| index[axis] + 1 < self.shape[axis]) else { return };
            for inner in axis + 1..outer {
                let back = std::mem::take(&mut index[inner]) as isize;
                (from, to) = (from - back * self.strides[inner], to - back * strides[inner]);
            }
            index[axis] += 1;
            (from, to) = (from + self.strides[axis], to + strides[axis]);
        }
    }
}
