//! Concatenation and stacking of any number of arrays, with kernels for a few at a time.

use ndarray::{ArrayView, ArrayViewMut, Axis, Dimension, Slice};
use smallvec::SmallVec;

use super::cache::{Declared, Key, OneLiner, with_kernel};
use crate::graph::caller;
use crate::{Element, Error, PooledArray, Result};

/// The most parts that one kernel joins.
const GROUP: usize = 8;

/// Joins `parts` along `axis`. They have the same extents on the other axes.
///
/// ```
/// use ndarray::{Axis, array};
///
/// let (left, right) = (array![[1], [2]], array![[3, 4], [5, 6]]);
/// assert_eq!(tensorlift::concat(Axis(1), &[left.view(), right.view()])?, array![[1, 3, 4], [2, 5, 6]]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn concat<T: Element, D: Dimension>(
    axis: Axis,
    parts: &[ArrayView<'_, T, D>],
) -> Result<PooledArray<T, D>> {
    let loc = caller("concat");
    join(axis, parts).map_err(|error| error.at(loc))
}

/// Joins `parts`, which have the same shape, along a new axis.
///
/// ```
/// use ndarray::{Axis, array};
///
/// let (x, y) = (array![1, 2], array![3, 4]);
/// assert_eq!(tensorlift::stack(Axis(1), &[x.view(), y.view()])?, array![[1, 3], [2, 4]]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn stack<T: Element, D: Dimension>(
    axis: Axis,
    parts: &[ArrayView<'_, T, D>],
) -> Result<PooledArray<T, D::Larger>> {
    let loc = caller("stack");
    if let Some(part) = parts.iter().find(|part| axis.0 > part.ndim()) {
        return Err(
            Error::new(format!("shape {:?} has no place for a new axis {}", part.shape(), axis.0)).at(loc)
        );
    }
    let parts: SmallVec<[_; GROUP]> = parts.iter().map(|part| part.view().insert_axis(axis)).collect();
    join(axis, &parts).map_err(|error| error.at(loc))
}

#[inline(always)]
fn join<T: Element, D: Dimension>(axis: Axis, parts: &[ArrayView<'_, T, D>]) -> Result<PooledArray<T, D>> {
    let shape = joined_shape(axis.0, parts)?;
    let fill = |whole: ArrayViewMut<'_, T, D>| {
        if parts.len() <= GROUP { join_group(axis, parts, whole) } else { join_groups(axis, parts, whole) }
    };
    // SAFETY: the groups cover the whole array, and each kernel writes all of its share.
    unsafe { PooledArray::filled_by(shape, fill) }
}

#[inline(never)]
fn join_groups<T: Element, D: Dimension>(
    axis: Axis,
    parts: &[ArrayView<'_, T, D>],
    mut whole: ArrayViewMut<'_, T, D>,
) -> Result<()> {
    let mut start = 0;
    parts.chunks(GROUP).try_for_each(|group| {
        let end = start + group.iter().map(|part| part.len_of(axis)).sum::<usize>();
        join_group(
            axis,
            group,
            whole.slice_axis_mut(axis, Slice::from(std::mem::replace(&mut start, end)..end)),
        )
    })
}

#[inline(always)]
fn joined_shape<T, D: Dimension>(axis: usize, parts: &[ArrayView<'_, T, D>]) -> Result<D> {
    let first = parts.first().ok_or_else(|| Error::new("there is nothing to join"))?;
    if axis >= first.ndim() {
        return Err(Error::new(format!("shape {:?} has no axis {axis}", first.shape())));
    }
    let mut shape = first.raw_dim();
    for (position, part) in parts.iter().enumerate().skip(1) {
        let agrees = |other: usize| other == axis || part.shape()[other] == shape[other];
        if part.ndim() != shape.ndim() || !(0..shape.ndim()).all(agrees) {
            let shapes =
                format!("part {position} has shape {:?} and part 0 has {:?}", part.shape(), first.shape());
            return Err(Error::new(format!("{shapes}, but all parts must agree on every axis but {axis}")));
        }
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    Ok(shape)
}

#[inline(always)]
fn join_group<T: Element, D: Dimension>(
    axis: Axis,
    parts: &[ArrayView<'_, T, D>],
    output: ArrayViewMut<'_, T, D>,
) -> Result<()> {
    // The parts agree in type and rank.
    let mut key = Key::new(OneLiner::Concat, &[axis.0, T::DTYPE as usize, output.ndim()]);
    parts.iter().for_each(|part| key.push(Declared::of(part.shape()).last));
    with_kernel(
        &key,
        |graph| {
            graph.function(
                graph.concat(axis, parts.iter().map(|part| Declared::of(part.shape()).input::<T>(graph))),
            )
        },
        |kernel| kernel.call_into(parts, output),
    )
}
