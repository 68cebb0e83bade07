//! The Rust values that a call returns.

use ndarray::{Array, Dimension};
use smallvec::SmallVec;
use tensorlift_codegen::{Buffer, Buffers, word_count};
use tensorlift_ir::Type;

use super::View;
use super::view::{reach, row_major_strides};
use crate::signature::{Slot, check_count};
use crate::tensor::allocate;
use crate::{Element, Error, PooledArray, Result, Tensor};

/// What [`Kernel::call`](crate::Kernel::call) can return: an `ndarray::Array`, a [`PooledArray`] or a
/// [`Tensor`], or a tuple or `Vec` of them. None of these copies the elements.
///
/// ```
/// use ndarray::{Array0, Array1, Axis, array};
/// use tensorlift::{ANY, Graph};
///
/// let graph = Graph::new();
/// let x = graph.input::<i32>(&[ANY]);
/// let kernel = graph.compile((x.gt(1), x.sum_axis(Axis(0))))?;
/// let (large, total): (Array1<bool>, Array0<i32>) = kernel.call(&array![1, 2, 3])?;
/// assert_eq!((large, total[()]), (array![false, true, true], 6));
/// # Ok::<(), tensorlift::Error>(())
/// ```
pub trait Results: Sized {
    #[doc(hidden)]
    fn take(returned: &mut Returned<'_>) -> Result<Self>;
}

/// The unclaimed results of a call.
pub struct Returned<'c> {
    slots: &'c [Slot],
    words: &'c [u64],
    /// The elements of each, in row-major order. The last comes first.
    buffers: SmallVec<[Buffer; 4]>,
}

/// Lends `call` the words for `slots`, and makes results of what it leaves there.
///
/// # Safety
///
/// If `call` succeeds, the words and its buffers must be what a kernel gave for `slots`, and the kernel's
/// arguments must still live.
#[inline(always)]
pub(super) unsafe fn receive<R: Results>(
    slots: &[Slot],
    call: impl FnOnce(&mut [u64]) -> Result<Buffers>,
) -> Result<R> {
    let (count, mut words) = (slots.iter().map(|slot| slot.word_count).sum(), SmallVec::from_buf([0; 16]));
    if count > words.len() {
        words.resize(count, 0);
    }
    let mut allocated = call(&mut words[..count])?;
    let (mut returned, mut unread) =
        (Returned { slots, words: &words, buffers: SmallVec::new() }, &words[..]);
    for slot in slots {
        let own;
        (own, unread) = unread.split_at(slot.word_count);
        // SAFETY: as the caller promised. A buffer that an earlier result took lives on in `returned`.
        returned.buffers.push(unsafe { read_result(slot, own, &mut allocated) }?);
    }
    returned.buffers.reverse();
    let claimed = R::take(&mut returned)?;
    check_count("result", slots.len() - returned.buffers.len(), slots.len())?;
    Ok(claimed)
}

impl<'c> Returned<'c> {
    /// The slot, the shape and the elements of the next result.
    #[inline(always)]
    fn next(&mut self) -> Result<(&'c Slot, &'c [usize], Buffer)> {
        let Some(buffer) = self.buffers.pop() else {
            return Err(Error::new(format!("expected more results than the {} there are", self.slots.len())));
        };
        let (slot, own) = (&self.slots[self.slots.len() - 1 - self.buffers.len()], self.words);
        self.words = &own[slot.word_count..];
        Ok((slot, shape_of(slot, own), buffer))
    }
}

#[inline(always)]
fn shape_of<'c>(slot: &'c Slot, words: &'c [u64]) -> &'c [usize] {
    slot.value_shape.as_deref().unwrap_or_else(|| bytemuck::cast_slice(&words[3..3 + slot.ty.rank()]))
}

/// How many words a value of type `ty` takes, once tensors are buffers.
pub(crate) fn words_of(ty: &Type) -> usize {
    if ty.is_tensor() { word_count(&Type::memref(ty.shape(), ty.elem())) } else { word_count(ty) }
}

/// # Safety
///
/// A memref among `words` must describe a live allocation.
unsafe fn read_result(slot: &Slot, words: &[u64], allocated: &mut Buffers) -> Result<Buffer> {
    let shape = shape_of(slot, words);
    if slot.is_passed_by_value() {
        let mut buffer = allocate(slot.dtype, shape, Buffer::for_overwrite)?;
        let bytes = buffer.bytes_mut();
        bytes.copy_from_slice(&bytemuck::cast_slice(words)[..bytes.len()]);
        return Ok(buffer);
    }
    let (base, length, offset) = (words[0], words[1] as usize, words[2] as usize);
    let strides = bytemuck::cast_slice(&words[3 + shape.len()..]);
    let first = std::ptr::with_exposed_provenance_mut::<u8>(base as usize)
        .wrapping_add(offset.wrapping_mul(slot.dtype.size()));
    let view = View { first, lent: false, dtype: slot.dtype, shape, strides, tensor: None };
    let count = shape.iter().try_fold(1_usize, |count, &extent| count.checked_mul(extent));
    let is_whole = offset == 0 && count == Some(length) && view.is_row_major();
    if let Some(buffer) = is_whole.then(|| allocated.take(base)).flatten() {
        assert_eq!((buffer.len(), buffer.element_size()), (length, slot.dtype.size()));
        return Ok(buffer);
    }
    // A memref result may be any view of an allocation, an argument or a global.
    let within = |&(below, span): &(usize, usize)| {
        span == 0
            || offset
                .checked_sub(below)
                .and_then(|lowest| lowest.checked_add(span))
                .is_some_and(|end| end <= length)
    };
    reach(shape, strides)
        .filter(within)
        .ok_or_else(|| Error::new(format!("{slot} reaches outside its allocation")))?;
    let buffer = allocate(slot.dtype, shape, Buffer::for_overwrite)?;
    // SAFETY: the view lies in its live allocation, and the new buffer is row-major of its shape.
    unsafe { view.copy_to(buffer.as_ptr(), &row_major_strides(shape)) };
    Ok(buffer)
}

impl Results for Tensor {
    fn take(returned: &mut Returned<'_>) -> Result<Self> {
        let (slot, shape, buffer) = returned.next()?;
        Self::from_buffer(slot.dtype, shape.into(), buffer)
    }
}

impl<T: Element, D: Dimension> Results for PooledArray<T, D> {
    #[inline(always)]
    fn take(returned: &mut Returned<'_>) -> Result<Self> {
        let (slot, shape, buffer) = returned.next()?;
        if !slot.takes(T::DTYPE) || D::NDIM.is_some_and(|rank| rank != shape.len()) {
            let rank = D::NDIM.unwrap_or(shape.len());
            return Err(
                slot.mismatch(format_args!("an array of {} with rank {rank} was asked for", T::DTYPE))
            );
        }
        // SAFETY: the buffer holds elements of the slot's type, which has the bits of `T`.
        unsafe { Self::from_buffer(shape, buffer) }
    }
}

impl<T: Element, D: Dimension> Results for Array<T, D> {
    fn take(returned: &mut Returned<'_>) -> Result<Self> {
        <PooledArray<T, D> as Results>::take(returned).map(PooledArray::into_array)
    }
}

impl<R: Results> Results for Vec<R> {
    fn take(returned: &mut Returned<'_>) -> Result<Self> {
        let mut results = Self::new();
        for _ in 0..returned.buffers.len() {
            if !returned.buffers.is_empty() {
                results.push(R::take(returned)?);
            }
        }
        Ok(results)
    }
}

macro_rules! tuple {
    ($($item:ident $field:tt)*) => {
        impl<$($item: Results),*> Results for ($($item,)*) {
            fn take(_returned: &mut Returned<'_>) -> Result<Self> {
                Ok(($($item::take(_returned)?,)*))
            }
        }
    };
}
crate::for_each_tuple!(tuple);
