//! Results whose memory is recycled.

use std::fmt;
use std::ops::Deref;

use ndarray::{Array, Array1, ArrayBase, ArrayRef, ArrayViewMut, Axis, Data, Dimension, IxDyn, Slice};
use tensorlift_codegen::Buffer;

use crate::tensor::{allocate, element_count};
use crate::{Element, Result};

/// A row-major array whose memory goes back to a bounded pool when it is dropped.
///
/// Writing to fresh memory costs several times as much as to recycled memory, so a loop that drops
/// large results runs faster with this type than with `ndarray::Array`. It dereferences to ndarray's
/// [`ArrayRef`], and so has the methods of any array.
///
/// ```
/// use ndarray::{Array2, array};
///
/// let mut transposed = tensorlift::permute(&array![[1, 2], [3, 4]], [1, 0])?;
/// assert_eq!(transposed.row(0), array![1, 3]);
/// transposed.view_mut()[[0, 0]] = 7;
/// let owned: Array2<i32> = transposed.into_array();
/// assert_eq!(owned, array![[7, 3], [2, 4]]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
pub struct PooledArray<T: 'static, D = IxDyn> {
    /// Borrows `buffer`, and never leaves this struct with that lifetime.
    view: ArrayViewMut<'static, T, D>,
    buffer: Buffer,
}

impl<T: Element, D: Dimension> PooledArray<T, D> {
    /// # Safety
    ///
    /// `buffer` must hold as many valid `T` as `shape` asks for, and `shape` must have the rank of `D`.
    #[inline(always)]
    pub(super) unsafe fn from_buffer(shape: &[usize], buffer: Buffer) -> Result<Self> {
        element_count(shape)?;
        let mut dimension = D::zeros(shape.len());
        dimension.slice_mut().copy_from_slice(shape);
        // SAFETY: as the caller promised.
        Ok(unsafe { Self::with_shape(dimension, buffer) })
    }

    /// # Safety
    ///
    /// `shape` must pass `element_count`, and `buffer` must hold that many `T`.
    #[inline(always)]
    unsafe fn with_shape(shape: D, buffer: Buffer) -> Self {
        // SAFETY: as the caller promised. The elements do not move with the buffer, which outlives the view.
        Self { view: unsafe { ArrayViewMut::from_shape_ptr(shape, buffer.as_ptr().cast()) }, buffer }
    }

    /// # Safety
    ///
    /// `fill` must read no element, and must write them all if it succeeds.
    #[inline(always)]
    pub(crate) unsafe fn filled_by(
        shape: D,
        fill: impl FnOnce(ArrayViewMut<'_, T, D>) -> Result<()>,
    ) -> Result<Self> {
        let buffer = allocate(T::DTYPE, shape.slice(), Buffer::for_overwrite)?;
        // SAFETY: the buffer has this shape, and nobody sees its elements before they are written.
        let mut array = unsafe { Self::with_shape(shape, buffer) };
        fill(array.view_mut())?;
        Ok(array)
    }

    /// A view for changing the elements.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T, D> {
        self.view.view_mut()
    }

    /// Takes the memory out of the pool for good, without a copy.
    ///
    /// The elements are aligned to a cache line, so they may start at an offset in the array's `Vec`.
    pub fn into_array(self) -> Array<T, D> {
        // SAFETY: the buffer holds valid `T`, and zero is valid for every `Element`.
        let (elements, offset) = unsafe { self.buffer.into_vec() };
        let flat = Array1::from_vec(elements).slice_axis_move(Axis(0), Slice::from(offset..));
        flat.into_shape_with_order(self.view.raw_dim()).expect("the buffer has the view's size")
    }
}

impl<T, D> Deref for PooledArray<T, D> {
    type Target = ArrayRef<T, D>;

    fn deref(&self) -> &ArrayRef<T, D> {
        &self.view
    }
}

impl<T: Element, D: Dimension> From<PooledArray<T, D>> for Array<T, D> {
    fn from(pooled: PooledArray<T, D>) -> Self {
        pooled.into_array()
    }
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> PartialEq<ArrayBase<S, D>> for PooledArray<T, D> {
    fn eq(&self, other: &ArrayBase<S, D>) -> bool {
        self.view == *other
    }
}

impl<T: Element, D: Dimension> PartialEq for PooledArray<T, D> {
    fn eq(&self, other: &Self) -> bool {
        self.view == other.view
    }
}

impl<T: Element, D: Dimension> fmt::Debug for PooledArray<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.view, f)
    }
}

impl<T: Element + fmt::Display, D: Dimension> fmt::Display for PooledArray<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.view, f)
    }
}
