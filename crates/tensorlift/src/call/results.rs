//! The Rust values that a call returns.

use ndarray::{Array, Dimension};
use smallvec::SmallVec;
use tensorlift_codegen::{Buffer, Buffers, word_count};
use tensorlift_ir::Type;

use super::View;
use super::view::{Shape, Strides, reach, row_major_strides};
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

/// A row-major result that is not yet claimed.
struct Owned<'k> {
    slot: &'k Slot,
    shape: Shape,
    buffer: Buffer,
}

/// The unclaimed results of a call, last first.
pub struct Returned<'k> {
    results: SmallVec<[Owned<'k>; 2]>,
    count: usize,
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
    let mut words = SmallVec::<[u64; 24]>::from_elem(0, slots.iter().map(|slot| slot.word_count).sum());
    let mut returned = Returned { results: SmallVec::new(), count: slots.len() };
    let buffers = call(&mut words)?;
    // SAFETY: as the caller promised.
    unsafe { returned.read(slots, &words, buffers) }?;
    let claimed = R::take(&mut returned)?;
    check_count("result", returned.count - returned.results.len(), returned.count)?;
    Ok(claimed)
}

impl<'k> Returned<'k> {
    /// # Safety
    ///
    /// `words` and `buffers` must be what a call just gave for `slots`, and its arguments must still live.
    unsafe fn read(&mut self, slots: &'k [Slot], mut words: &[u64], mut buffers: Buffers) -> Result<()> {
        for slot in slots {
            let own;
            (own, words) = words.split_at(slot.word_count);
            // SAFETY: as the caller promised. A buffer that an earlier result took lives on in `self`.
            let (shape, buffer) = unsafe { read_result(slot, own, &mut buffers) }?;
            self.results.push(Owned { slot, shape, buffer });
        }
        self.results.reverse();
        Ok(())
    }

    #[inline]
    fn next(&mut self) -> Result<Owned<'k>> {
        self.results
            .pop()
            .ok_or_else(|| Error::new(format!("expected more results than the {} there are", self.count)))
    }
}

/// How many words a value of type `ty` takes, once tensors are buffers.
pub(crate) fn words_of(ty: &Type) -> usize {
    if ty.is_tensor() { word_count(&Type::memref(ty.shape(), ty.elem())) } else { word_count(ty) }
}

/// # Safety
///
/// A memref among `words` must describe a live allocation.
unsafe fn read_result(slot: &Slot, words: &[u64], buffers: &mut Buffers) -> Result<(Shape, Buffer)> {
    let rank = slot.ty.rank();
    if slot.is_passed_by_value() {
        let shape: Shape = slot.ty.shape().iter().flatten().map(|&extent| extent as usize).collect();
        let mut buffer = allocate(slot.dtype, &shape, Buffer::for_overwrite)?;
        let bytes = buffer.bytes_mut();
        bytes.copy_from_slice(&bytemuck::cast_slice(words)[..bytes.len()]);
        return Ok((shape, buffer));
    }
    let (base, length, offset) = (words[0], words[1] as usize, words[2] as usize);
    let shape = Shape::from_slice(bytemuck::cast_slice(&words[3..3 + rank]));
    let strides = Strides::from_slice(bytemuck::cast_slice(&words[3 + rank..]));
    let first = std::ptr::with_exposed_provenance_mut::<u8>(base as usize)
        .wrapping_add(offset.wrapping_mul(slot.dtype.size()));
    let view = View { first, lent: false, dtype: slot.dtype, shape: &shape, strides: &strides, tensor: None };
    let within = |&(below, span): &(usize, usize)| {
        span == 0
            || offset
                .checked_sub(below)
                .and_then(|lowest| lowest.checked_add(span))
                .is_some_and(|end| end <= length)
    };
    let (_, span) = reach(&shape, &strides)
        .filter(within)
        .ok_or_else(|| Error::new(format!("{slot} reaches outside its allocation")))?;
    // A view is a whole allocation if it is dense and as long.
    if let Some(buffer) = (span == length && view.is_row_major()).then(|| buffers.take(base)).flatten() {
        assert_eq!((buffer.len(), buffer.element_size()), (length, slot.dtype.size()));
        return Ok((shape, buffer));
    }
    // A memref result may be any view of an allocation, an argument or a global.
    let buffer = allocate(slot.dtype, &shape, Buffer::for_overwrite)?;
    // SAFETY: the view lies in its live allocation, and the new buffer is row-major of its shape.
    unsafe { view.copy_to(buffer.as_ptr(), &row_major_strides(&shape)) };
    Ok((shape, buffer))
}

impl Results for Tensor {
    fn take(returned: &mut Returned<'_>) -> Result<Self> {
        let Owned { slot, shape, buffer } = returned.next()?;
        Self::from_buffer(slot.dtype, shape, buffer)
    }
}

impl<T: Element, D: Dimension> Results for PooledArray<T, D> {
    #[inline]
    fn take(returned: &mut Returned<'_>) -> Result<Self> {
        let Owned { slot, shape, buffer } = returned.next()?;
        if !slot.takes(T::DTYPE) || D::NDIM.is_some_and(|rank| rank != shape.len()) {
            let rank = D::NDIM.unwrap_or(shape.len());
            return Err(
                slot.mismatch(format_args!("an array of {} with rank {rank} was asked for", T::DTYPE))
            );
        }
        // SAFETY: the buffer holds elements of the slot's type, which has the bits of `T`.
        unsafe { Self::from_buffer(&shape, buffer) }
    }
}

impl<T: Element, D: Dimension> Results for Array<T, D> {
    fn take(returned: &mut Returned<'_>) -> Result<Self> {
        <PooledArray<T, D> as Results>::take(returned).map(PooledArray::into_array)
    }
}

impl<R: Results> Results for Vec<R> {
    fn take(returned: &mut Returned<'_>) -> Result<Self> {
        let rounds = 0..returned.results.len();
        rounds.map_while(|_| (!returned.results.is_empty()).then(|| R::take(returned))).collect()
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
