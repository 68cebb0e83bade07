//! Ops that arrange the same elements in another shape.

use std::ops::Range;
use std::sync::Arc;

use ndarray::Axis;
use tensorlift_ir::ops::{LinalgOp, Packing, Reassociation, ScalarOp};
use tensorlift_ir::{Builder, Dim, Mixed, Value};

use super::nests::{axis_of, filled, generate, map_to, shape};
use super::{Built, Expr, bounded, dim_of, shape_of};
use crate::Element;
use crate::element::scalar_of;
use crate::signature::show_shape;

/// # Shapes and layouts
///
/// ```
/// # use {ndarray::{Axis, array}, tensorlift::{ANY, Graph}};
/// let graph = Graph::new();
/// let x = graph.input::<i32>(&[ANY, 4]);
/// assert_eq!(x.split_axis(Axis(1), &[2, 2]).permute(&[1, 0, 2]).shape(), [2, ANY, 2]);
/// let kernel = graph.compile(x.reshape(&[ANY, 2]).t())?;
/// kernel.check_against(&array![[1, 2, 3, 4]], |_| array![[1, 3], [2, 4]])?;
/// # Ok::<(), tensorlift::Error>(())
/// ```
impl<'g, T: Element> Expr<'g, T> {
    /// The same elements in row-major order. One extent may be [`ANY`](crate::ANY), and takes what is left.
    #[track_caller]
    pub fn reshape(self, shape: &[usize]) -> Self {
        self.derive("reshape", |b, value| {
            let flat = match b.ty(value).rank() {
                0 => insert_axis(b, value, Axis(0))?,
                rank => merge_axes(b, value, 0..rank)?,
            };
            if shape.is_empty() {
                let single = split_axis(b, flat, Axis(0), &[Some(1)])?;
                return Ok(b.collapse_shape(single, Vec::new()));
            }
            split_axis(b, flat, Axis(0), &shape_of(shape)?)
        })
    }

    /// Reshapes one axis into several. One extent may be [`ANY`](crate::ANY), and takes what is left.
    #[track_caller]
    pub fn split_axis(self, axis: Axis, extents: &[usize]) -> Self {
        self.derive("split_axis", |b, value| split_axis(b, value, axis, &shape_of(extents)?))
    }

    /// Reshapes a range of axes into one.
    #[track_caller]
    pub fn merge_axes(self, axes: Range<usize>) -> Self {
        self.derive("merge_axes", |b, value| merge_axes(b, value, axes.clone()))
    }

    /// Adds an axis of extent 1.
    #[track_caller]
    pub fn insert_axis(self, axis: Axis) -> Self {
        self.derive("insert_axis", |b, value| insert_axis(b, value, axis))
    }

    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this array.
    #[track_caller]
    pub fn permute(self, axes: &[usize]) -> Self {
        self.derive("permute", |b, value| permute(b, value, axes))
    }

    /// Reverses the order of the axes.
    #[track_caller]
    pub fn t(self) -> Self {
        self.derive("t", |b, value| permute(b, value, &(0..b.ty(value).rank()).rev().collect::<Vec<_>>()))
    }

    /// Repeats the array to fill `shape`, in which [`ANY`](crate::ANY) keeps the extent of an axis.
    #[track_caller]
    pub fn broadcast(self, shape: &[usize]) -> Self {
        self.derive("broadcast", |b, value| {
            let mut own = b.dims(value);
            let size = |extent: Dim| {
                extent.map(Mixed::Static).or(own.pop()).ok_or("a new axis needs a fixed extent")
            };
            let mut sizes = shape_of(shape)?.into_iter().rev().map(size).collect::<Result<Vec<_>, _>>()?;
            sizes.reverse();
            map_to(b, &sizes, T::DTYPE.elem(), &[value], |_, element| element[0])
        })
    }

    /// An array of this shape whose elements are all `value`.
    #[track_caller]
    pub fn full_like<U: Element>(self, value: U) -> Expr<'g, U> {
        self.derive("full_like", |b, like| {
            let (sizes, scalar) = (b.dims(like), b.scalar(scalar_of(value)));
            Ok(filled(b, &sizes, scalar))
        })
    }

    /// An array of this shape whose elements are their own index along `axis`.
    #[track_caller]
    pub fn positions(self, axis: Axis) -> Expr<'g, usize> {
        self.derive("positions", |b, like| {
            let (axis, sizes) = (axis_of(b, like, axis)?, b.dims(like));
            Ok(generate(b, &sizes, usize::DTYPE.elem(), &[], |b, _| b.linalg_index(axis)))
        })
    }

    /// Cuts each listed axis into tiles of a size. The axis then counts tiles, and the positions within them
    /// become the last axes. `padding` fills the last tiles.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, tensorlift::Graph};
    /// let graph = Graph::new();
    /// let packed = graph.input::<i32>(&[3]).pack(&[(Axis(0), 2)], 0);
    /// let kernel = graph.compile((packed, packed.unpack(&[(Axis(0), 3)])))?;
    /// kernel.check_against(&array![1, 2, 3], |x| (array![[1, 2], [3, 0]], x))?;
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    #[track_caller]
    pub fn pack(self, tiles: &[(Axis, usize)], padding: T) -> Self {
        self.derive("pack", |b, value| {
            let padding = b.scalar(scalar_of(padding));
            pack(b, value, tiles, padding)
        })
    }

    /// Undoes a [`pack`](Self::pack) of the listed axes, and crops each to an extent within its last tile.
    /// [`ANY`](crate::ANY) keeps the padding.
    #[track_caller]
    pub fn unpack(self, extents: &[(Axis, usize)]) -> Self {
        self.derive("unpack", |b, value| unpack(b, value, extents))
    }
}

/// Groups `rank` axes so that those in `axes` are together and each other one is alone.
fn grouped(rank: usize, axes: Range<usize>) -> Reassociation {
    let alone = |others: Range<usize>| others.map(|axis| vec![axis]);
    alone(0..axes.start).chain([axes.clone().collect()]).chain(alone(axes.end..rank)).collect()
}

fn merge_axes(b: &mut Builder<'_>, value: Value, axes: Range<usize>) -> Built {
    let rank = b.ty(value).rank();
    match axes.len() {
        _ if axes.is_empty() || axes.end > rank => {
            Err(format!("shape {} has no axes {axes:?}", shape(b, value)))
        }
        1 => Ok(value),
        _ => Ok(b.collapse_shape(value, grouped(rank, axes))),
    }
}

fn split_axis(b: &mut Builder<'_>, value: Value, axis: Axis, parts: &[Dim]) -> Built {
    let (axis, mut sizes) = (axis_of(b, value, axis)?, b.dims(value));
    let (whole, open_count) = (sizes[axis], parts.iter().filter(|part| part.is_none()).count());
    let divides = |&fixed: &i64| match (open_count, whole.as_static()) {
        (0, whole) => !parts.is_empty() && whole.is_none_or(|whole| whole == fixed),
        (1, whole) => fixed > 0 && whole.is_none_or(|whole| whole % fixed == 0),
        _ => false,
    };
    let fixed = parts.iter().flatten().try_fold(1_i64, |product, &part| product.checked_mul(part));
    let fixed = fixed.filter(divides).ok_or_else(|| {
        let hint = if open_count > 1 { ", which has more than one ANY" } else { "" };
        format!(
            "{} elements cannot take the shape {}{hint}",
            &show_shape(&[whole.as_static()]).trim_matches(['[', ']']),
            show_shape(parts)
        )
    })?;
    let rest = if open_count == 0 { Mixed::Static(1) } else { b.index_op(ScalarOp::DivUI, whole, fixed) };
    let covered = b.mul(rest, fixed);
    b.check_equal(
        whole,
        covered,
        &format!("{{}} elements cannot take the shape {}, which holds {{}}", show_shape(parts)),
    );
    sizes[axis] = if open_count == 0 { covered } else { whole };
    let value = b.cast(value, &b.ty(value).with_shape(&Mixed::shape(&sizes)));
    if parts.len() == 1 {
        return Ok(value);
    }
    sizes.splice(axis..=axis, parts.iter().map(|part| part.map_or(rest, Mixed::Static)));
    Ok(b.expand_shape(value, grouped(sizes.len(), axis..axis + parts.len()), &sizes))
}

pub(super) fn insert_axis(b: &mut Builder<'_>, value: Value, Axis(axis): Axis) -> Built {
    let (mut sizes, rank) = (b.dims(value), b.ty(value).rank());
    if axis > rank {
        return Err(format!("shape {} has no place for a new axis {axis}", shape(b, value)));
    }
    sizes.insert(axis, 1.into());
    let groups = rank
        .checked_sub(1)
        .map_or_else(Vec::new, |last| grouped(rank + 1, axis.min(last)..axis.min(last) + 2));
    Ok(b.expand_shape(value, groups, &sizes))
}

/// Whether `axes` are distinct and below `rank`.
fn are_distinct_axes(axes: &[usize], rank: usize) -> bool {
    axes.len() <= rank
        && axes.iter().enumerate().all(|(position, axis)| *axis < rank && !axes[..position].contains(axis))
}

fn permute(b: &mut Builder<'_>, value: Value, axes: &[usize]) -> Built {
    let rank = b.ty(value).rank();
    if axes.len() != rank || !are_distinct_axes(axes, rank) {
        return Err(format!("{axes:?} is not an order of the axes of shape {}", shape(b, value)));
    } else if axes.is_sorted() {
        return Ok(value);
    }
    let sizes: Vec<Mixed> = axes.iter().map(|&axis| b.dim(value, axis)).collect();
    let output = b.empty(&sizes, b.ty(value).elem());
    let op = b.transpose(value, output, axes);
    Ok(b.result(op))
}

fn packing(axes: &[(Axis, usize)], tiles: Vec<Dim>, rank: usize) -> Built<Arc<Packing>> {
    let positions: Vec<usize> = axes.iter().map(|(axis, _)| axis.0).collect();
    if positions.is_empty() || !are_distinct_axes(&positions, rank) {
        return Err(format!("the tiled axes {positions:?} must be one or more distinct axes below {rank}"));
    } else if !tiles.iter().all(|tile| tile.is_some_and(|tile| tile > 0)) {
        return Err(format!("tile sizes must be fixed and positive, but are {}", show_shape(&tiles)));
    }
    Ok(Arc::new(Packing {
        inner_dims_pos: positions,
        inner_tiles: tiles,
        outer_dims_perm: (0..rank).collect(),
    }))
}

fn pack(b: &mut Builder<'_>, source: Value, tiles: &[(Axis, usize)], padding: Value) -> Built {
    let mut sizes = b.dims(source);
    let packing =
        packing(tiles, tiles.iter().map(|&(_, tile)| dim_of(tile)).collect::<Built<_>>()?, sizes.len())?;
    for &(Axis(axis), tile) in tiles {
        sizes[axis] = b.index_op(ScalarOp::CeilDivUI, sizes[axis], bounded(tile)?);
        sizes.push(bounded(tile)?.into());
    }
    let dest = b.empty(&sizes, b.ty(source).elem());
    let ty = b.ty(dest).clone();
    Ok(b.value(LinalgOp::Pack { packing, padded: true }, &[source, dest, padding], ty))
}

fn unpack(b: &mut Builder<'_>, source: Value, extents: &[(Axis, usize)]) -> Built {
    let mut sizes = b.dims(source);
    let tiles = sizes.split_off(sizes.len().saturating_sub(extents.len()));
    let packing = packing(extents, Mixed::shape(&tiles), sizes.len())?;
    for (&(Axis(axis), extent), tile) in extents.iter().zip(tiles) {
        sizes[axis] = dim_of(extent)?.map_or_else(|| b.mul(sizes[axis], tile), Mixed::Static);
    }
    let dest = b.empty(&sizes, b.ty(source).elem());
    let ty = b.ty(dest).clone();
    Ok(b.value(LinalgOp::Unpack(packing), &[source, dest], ty))
}
