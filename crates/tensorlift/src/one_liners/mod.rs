//! Single operations on ndarray arrays, each a cached kernel.

mod cache;
mod joins;

use cache::{Declared, Key, OneLiner, with_kernel};
pub use joins::{concat, stack};
use ndarray::{ArrayRef, ArrayView2, Axis, DimAdd, Dimension, IntoDimension, aview0};
use smallvec::SmallVec;
use tensorlift_ir::limits::MAX_EXTENT;

use crate::{ANY, Element, Error, Inputs, Integer, Kernel, Number, PooledArray, Result};

/// Calls a kernel whose result has the extents of `runs`, end to end. Knowing them spares a small call the
/// bookkeeping of allocating for itself.
#[inline(always)]
fn call<T: Element, D: Dimension>(
    kernel: &Kernel,
    inputs: impl Inputs,
    runs: &[&[usize]],
) -> Result<PooledArray<T, D>> {
    let mut shape = D::zeros(runs.iter().map(|run| run.len()).sum());
    let mut axis = 0;
    for run in runs {
        for &extent in *run {
            shape[axis] = extent;
            axis += 1;
        }
    }
    // SAFETY: a kernel writes the whole of its destination.
    unsafe { PooledArray::filled_by(shape, |output| kernel.call_into(inputs, output)) }
}

/// The slices of `array` at `indices` along `axis`, whose place the axes of `indices` take.
///
/// ```
/// use ndarray::{Axis, array};
///
/// let table = array![[1, 2], [3, 4], [5, 6]];
/// assert_eq!(tensorlift::take(&table, Axis(0), &array![2, 0])?, array![[5, 6], [1, 2]]);
/// assert_eq!(tensorlift::take(&table, Axis(0), &array![[2], [0]])?.shape(), [2, 1, 2]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn take<T: Element, I: Integer, D: Dimension<Smaller: DimAdd<E>>, E: Dimension>(
    array: &ArrayRef<T, D>,
    axis: Axis,
    indices: &ArrayRef<I, E>,
) -> Result<PooledArray<T, <D::Smaller as DimAdd<E>>::Output>> {
    let mut key = Key::new(OneLiner::Take, &[axis.0]);
    let (source, picks) = (key.input::<T>(array.shape()), key.input::<I>(indices.shape()));
    with_kernel(
        &key,
        |graph| graph.function(source.input::<T>(graph).take(axis, picks.input::<I>(graph))),
        |kernel| {
            let (before, after) = (&array.shape()[..axis.0], &array.shape()[axis.0 + 1..]);
            call(kernel, (array, indices), &[before, indices.shape(), after])
        },
    )
}

/// For each element of `indices`, the element of `array` at its own position but with that index along
/// `axis`. The two arrays have the same extents on the other axes.
///
/// ```
/// use ndarray::{Axis, array};
///
/// let scores = array![[0.1, 0.9], [0.7, 0.3]];
/// assert_eq!(tensorlift::take_along_axis(&scores, Axis(1), &array![[1], [0]])?, array![[0.9], [0.7]]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn take_along_axis<T: Element, I: Integer, D: Dimension>(
    array: &ArrayRef<T, D>,
    axis: Axis,
    indices: &ArrayRef<I, D>,
) -> Result<PooledArray<T, D>> {
    let mut key = Key::new(OneLiner::TakeAlongAxis, &[axis.0]);
    let (source, picks) = (key.input::<T>(array.shape()), key.input::<I>(indices.shape()));
    with_kernel(
        &key,
        |graph| graph.function(source.input::<T>(graph).take_along_axis(axis, picks.input::<I>(graph))),
        |kernel| call(kernel, (array, indices), &[indices.shape()]),
    )
}

/// The elements or slices of `array` at `coordinates`, whose last axis holds positions along the first
/// axes of `array`.
///
/// ```
/// use ndarray::array;
///
/// let grid = array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(tensorlift::gather(&grid, &array![[1, 2], [0, 1]])?, array![6, 2].into_dyn());
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn gather<T: Element, I: Integer, D: Dimension, E: Dimension>(
    array: &ArrayRef<T, D>,
    coordinates: &ArrayRef<I, E>,
) -> Result<PooledArray<T>> {
    let mut key = Key::new(OneLiner::Gather, &[]);
    let count = coordinates.shape().last().copied().filter(|&count| count <= array.ndim());
    let source = key.input::<T>(array.shape());
    let points = key.declare(I::DTYPE, Declared { rank: coordinates.ndim(), last: count.unwrap_or(ANY) });
    with_kernel(
        &key,
        |graph| graph.function(source.input::<T>(graph).gather(points.input::<I>(graph))),
        |kernel| {
            let (batch, count) = coordinates.shape().split_at(coordinates.ndim() - 1);
            call(kernel, (array, coordinates), &[batch, &array.shape()[count[0]..]])
        },
    )
}

macro_rules! scatter {
    ($(#[$doc:meta])* $name:ident, $one_liner:ident, $class:ident) => {
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name<T: $class, I: Integer, D: Dimension<Smaller: DimAdd<E>>, E: Dimension>(
            array: &mut ArrayRef<T, D>,
            axis: Axis,
            indices: &ArrayRef<I, E>,
            updates: &ArrayRef<T, <D::Smaller as DimAdd<E>>::Output>,
        ) -> Result<()> {
            let mut key = Key::new(OneLiner::$one_liner, &[axis.0]);
            let (dest, places) = (key.input::<T>(array.shape()), key.input::<I>(indices.shape()));
            let new = key.declare(T::DTYPE, Declared { rank: updates.ndim(), last: ANY });
            with_kernel(
                &key,
                |graph| {
                    let (dest, places) = (dest.input::<T>(graph), places.input::<I>(graph));
                    // Declaring the shape that the updates need keeps them from being broadcast.
                    let needed = dest.take(axis, places).shape();
                    let new = if needed.len() == new.rank { graph.input::<T>(&needed) } else { new.input(graph) };
                    graph.function(dest.$name(axis, places, new))
                },
                |kernel| kernel.call_in_place((array, indices, updates)).map(drop),
            )
        }
    };
}

scatter! {
    /// Writes `updates` to the places of `array` that [`take`] would read. Of equal indices, the last wins.
    ///
    /// The rest of `array` is not touched. After an error, some updates may have been made.
    ///
    /// ```
    /// use ndarray::{Axis, array};
    ///
    /// let mut table = array![[0, 0], [0, 0], [0, 0]];
    /// tensorlift::scatter(&mut table, Axis(0), &array![2, 0], &array![[1, 2], [3, 4]])?;
    /// assert_eq!(table, array![[3, 4], [0, 0], [1, 2]]);
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    scatter, Scatter, Element
}

scatter! {
    /// Like [`scatter`], but adds every update, in order.
    ///
    /// ```
    /// use ndarray::{Axis, array};
    ///
    /// let mut totals = array![0.0, 0.0];
    /// tensorlift::scatter_add(&mut totals, Axis(0), &array![1, 0, 1], &array![1.0, 2.0, 4.0])?;
    /// assert_eq!(totals, array![2.0, 5.0]);
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    scatter_add, ScatterAdd, Number
}

/// `array` with so many elements of `value` before and after, for each axis.
///
/// ```
/// use ndarray::array;
///
/// assert_eq!(tensorlift::pad(&array![[1, 2]], &[(1, 0), (0, 1)], 0)?, array![[0, 0, 0], [1, 2, 0]]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn pad<T: Element, D: Dimension>(
    array: &ArrayRef<T, D>,
    widths: &[(usize, usize)],
    value: T,
) -> Result<PooledArray<T, D>> {
    let rank = array.ndim();
    if widths.len() != rank || widths.iter().any(|&(low, high)| low.max(high) > MAX_EXTENT as usize) {
        let message = format!(
            "{widths:?} are not widths for each axis of shape {:?}, within the limit for an extent",
            array.shape()
        );
        return Err(Error::new(message).at(OneLiner::Pad.caller()));
    }
    let pairs: SmallVec<[[usize; 2]; 6]> = widths.iter().map(|&pair| pair.into()).collect();
    // An axis without padding can share a loop with its neighbour.
    let padded_axes = pairs.iter().rposition(|&pair| pair != [0, 0]).map_or(0, |last| last + 1);
    let mut key = Key::new(OneLiner::Pad, &[padded_axes]);
    let source = key.input::<T>(array.shape());
    with_kernel(
        &key,
        |graph| {
            graph.function(source.input::<T>(graph).pad_by(graph.input(&[padded_axes, 2]), graph.input(&[])))
        },
        |kernel| {
            let mut padded = array.raw_dim();
            padded.slice_mut().iter_mut().zip(widths).for_each(|(extent, (low, high))| *extent += low + high);
            call(kernel, (array, ArrayView2::from(&pairs[..padded_axes]), aview0(&value)), &[padded.slice()])
        },
    )
}

/// A row-major copy of `array`, whose axis `i` is axis `axes[i]` of `array`.
///
/// ```
/// use ndarray::array;
///
/// let transposed = tensorlift::permute(&array![[1, 2, 3], [4, 5, 6]], [1, 0])?;
/// assert_eq!(transposed.as_slice(), Some(&[1, 4, 2, 5, 3, 6][..]));
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn permute<T: Element, D: Dimension>(
    array: &ArrayRef<T, D>,
    axes: impl IntoDimension<Dim = D>,
) -> Result<PooledArray<T, D>> {
    let axes = axes.into_dimension();
    let mut key = Key::new(OneLiner::Permute, axes.slice());
    let source = key.input::<T>(array.shape());
    with_kernel(
        &key,
        |graph| graph.function(source.input::<T>(graph).permute(axes.slice())),
        |kernel| {
            let mut permuted = axes.clone();
            permuted.slice_mut().iter_mut().for_each(|axis| *axis = array.shape()[*axis]);
            call(kernel, array, &[permuted.slice()])
        },
    )
}
