//! Slices with ndarray's rules, and their opposites: concatenation and padding.

use ndarray::{Axis, SliceInfoElem};
use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::{IntPredicate, ScalarOp, TensorOp};
use tensorlift_ir::{Builder, Mixed, Slice, Type, Value};

use super::layout::insert_axis;
use super::nests::{axis_of, may_agree, shape};
use super::{Built, Expr, Graph, Node, Operand, bounded};
use crate::Element;

/// # Slices and padding
///
/// ```
/// # use {ndarray::{Axis, array, s}, tensorlift::{ANY, Graph}};
/// let graph = Graph::new();
/// let x = graph.input::<i32>(&[ANY, 3]);
/// let kernel = graph.compile((x.slice(s![-1, ..;-2]), x.flip(Axis(0)).pad(&[(0, 0), (1, 0)], 9)))?;
/// let expected = (array![6, 4], array![[9, 4, 5, 6], [9, 1, 2, 3]]);
/// kernel.check_against(&array![[1, 2, 3], [4, 5, 6]], |_| expected)?;
/// # Ok::<(), tensorlift::Error>(())
/// ```
impl<'g, T: Element> Expr<'g, T> {
    /// The slice that ndarray's `s![]` describes, with its ranges, steps, indices and new axes.
    #[track_caller]
    pub fn slice(self, info: impl AsRef<[SliceInfoElem]>) -> Self {
        let info = info.as_ref();
        self.derive("slice", |b, value| slice(b, value, info))
    }

    /// Reverses the order along `axis`.
    #[track_caller]
    pub fn flip(self, axis: Axis) -> Self {
        self.derive("flip", |b, value| {
            let mut info = vec![SliceInfoElem::from(..); b.ty(value).rank()];
            info[axis_of(b, value, axis)?] = SliceInfoElem::Slice { start: 0, end: None, step: -1 };
            slice(b, value, &info)
        })
    }

    /// Adds so many elements of `value` before and after, for each axis.
    #[track_caller]
    pub fn pad(self, widths: &[(usize, usize)], value: impl Operand<'g, T>) -> Self {
        let graph = self.node.graph;
        graph.build("pad", &[self.node, value.node(graph)], |b, values| {
            let widths = widths.iter().map(|&(low, high)| Ok([bounded(low)?.into(), bounded(high)?.into()]));
            pad(b, values[0], &widths.collect::<Built<Vec<_>>>()?, values[1])
        })
    }

    /// Like `pad`, with widths for the first `n` axes that each call gives as an array of shape `[n, 2]`.
    #[track_caller]
    pub(crate) fn pad_by(self, widths: Expr<'g, usize>, value: Self) -> Self {
        self.node.graph.build("pad", &[self.node, widths.node, value.node], |b, values| {
            let rank = b.ty(values[0]).rank();
            let padded_axes = b.ty(values[1]).shape()[0].unwrap_or(0) as usize;
            let mut width = |axis: usize, side: i64| {
                if axis >= padded_axes {
                    return Mixed::Static(0);
                }
                let position = b.indices(&[(axis as i64).into(), side.into()]);
                b.load(values[1], &position).into()
            };
            let widths: Vec<[Mixed; 2]> = (0..rank).map(|axis| [width(axis, 0), width(axis, 1)]).collect();
            pad(b, values[0], &widths, values[2])
        })
    }
}

impl Graph {
    /// Joins `parts` along `axis`. They have the same extents on the other axes.
    ///
    /// ```
    /// # use {ndarray::{Axis, array}, tensorlift::{ANY, Graph}};
    /// let graph = Graph::new();
    /// let x = graph.input::<i32>(&[ANY]);
    /// let kernel = graph.compile((graph.concat(Axis(0), [x, -x]), graph.stack(Axis(1), [x, -x])))?;
    /// kernel.check_against(&array![1, 2], |_| (array![1, 2, -1, -2], array![[1, -1], [2, -2]]))?;
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    #[track_caller]
    pub fn concat<'g, T: Element>(
        &'g self,
        axis: Axis,
        parts: impl IntoIterator<Item = Expr<'g, T>>,
    ) -> Expr<'g, T> {
        let parts: Vec<Node<'_>> = parts.into_iter().map(|part| part.node).collect();
        self.build("concat", &parts, |b, parts| concat(b, axis, parts))
    }

    /// Joins `parts`, which have the same shape, along a new axis.
    #[track_caller]
    pub fn stack<'g, T: Element>(
        &'g self,
        axis: Axis,
        parts: impl IntoIterator<Item = Expr<'g, T>>,
    ) -> Expr<'g, T> {
        let parts: Vec<Node<'_>> = parts.into_iter().map(|part| part.node).collect();
        self.build("stack", &parts, |b, parts| {
            let parts = parts.iter().map(|&part| insert_axis(b, part, axis)).collect::<Built<Vec<_>>>()?;
            concat(b, axis, &parts)
        })
    }
}

fn concat(b: &mut Builder<'_>, axis: Axis, parts: &[Value]) -> Built {
    let first = *parts.first().ok_or("there is nothing to join")?;
    let (dimension, mut extents) = (axis_of(b, first, axis)?, b.ty(first).shape().to_vec());
    for (position, &part) in parts.iter().enumerate().skip(1) {
        let own = b.ty(part).shape();
        let agrees = |other: usize| other == dimension || may_agree(extents[other], own[other]);
        if own.len() != extents.len() || !(0..own.len()).all(agrees) {
            let shapes =
                format!("part {position} has shape {} and part 0 has {}", shape(b, part), shape(b, first));
            return Err(format!("{shapes}, but all parts must agree on every axis but {dimension}"));
        }
        let total = extents[dimension].zip(own[dimension]).map(|(sum, extent)| sum.saturating_add(extent));
        extents.iter_mut().zip(own).for_each(|(extent, own)| *extent = extent.or(*own));
        extents[dimension] = total;
    }
    let ty = b.ty(first).with_shape(&extents);
    Ok(b.value(TensorOp::Concat { dimension }, parts, ty))
}

fn pad(b: &mut Builder<'_>, source: Value, widths: &[[Mixed; 2]], mut padding: Value) -> Built {
    let ty = b.ty(source).clone();
    if widths.len() != ty.rank() {
        return Err(format!(
            "shape {} needs a pair of widths for each axis, but got {}",
            shape(b, source),
            widths.len()
        ));
    } else if b.ty(padding).rank() > 0 {
        return Err(format!("the padding must be one value, but has shape {}", shape(b, padding)));
    } else if widths.is_empty() {
        return Ok(source);
    } else if b.ty(padding).is_tensor() {
        padding = b.load(padding, &[]);
    }
    let mut operands = vec![source];
    let [low, high] = [0, 1]
        .map(|side| Mixed::split(&widths.iter().map(|pair| pair[side]).collect::<Vec<_>>(), &mut operands));
    let extents: Vec<_> = (0..ty.rank())
        .map(|axis| Some(low[axis]?.saturating_add(ty.shape()[axis]?).saturating_add(high[axis]?)))
        .collect();
    let region = b.region(vec![Type::INDEX; ty.rank()], |_, _| vec![padding]);
    let op = b.op_with_regions(
        TensorOp::Pad { low, high, nofold: false },
        &operands,
        &[ty.with_shape(&extents)],
        &[region],
    );
    Ok(b.result(op))
}

fn slice(b: &mut Builder<'_>, source: Value, info: &[SliceInfoElem]) -> Built {
    let axes: Vec<&SliceInfoElem> = info.iter().filter(|entry| !entry.is_new_axis()).collect();
    if axes.len() != b.ty(source).rank() {
        return Err(format!("the slice is for {} axes, but the shape is {}", axes.len(), shape(b, source)));
    }
    let mut slice = Slice { offsets: Vec::new(), sizes: Vec::new(), strides: Vec::new() };
    for (axis, entry) in axes.iter().enumerate() {
        let extent = b.dim(source, axis);
        let [offset, size, stride] = match **entry {
            SliceInfoElem::Slice { start, end, step } => range(b, axis, extent, (start, end), step)?,
            SliceInfoElem::Index(index) => {
                [position(b, axis, extent, index, IntPredicate::Ult)?, 1.into(), 1.into()]
            }
            SliceInfoElem::NewAxis => unreachable!("new axes were filtered out"),
        };
        slice.offsets.push(offset);
        slice.sizes.push(size);
        slice.strides.push(stride);
    }
    let dropped: Vec<bool> = axes.iter().map(|entry| entry.is_index()).collect();
    let mut sliced = if slice.sizes.contains(&0.into()) {
        // MLIR refuses some offsets of empty slices.
        let kept = slice.sizes.iter().zip(&dropped).filter(|(_, dropped)| !**dropped).map(|(&size, _)| size);
        b.empty(&kept.collect::<Vec<_>>(), b.ty(source).elem())
    } else {
        b.extract_slice_as(source, &slice, b.ty(source).sliced(&slice, &dropped))
    };
    for (axis, entry) in info.iter().filter(|entry| !entry.is_index()).enumerate() {
        if entry.is_new_axis() {
            sliced = insert_axis(b, sliced, Axis(axis))?;
        }
    }
    Ok(sliced)
}

/// The offset, size and stride of a range.
fn range(
    b: &mut Builder<'_>,
    axis: usize,
    extent: Mixed,
    (start, end): (isize, Option<isize>),
    step: isize,
) -> Built<[Mixed; 3]> {
    if step == 0 {
        return Err(format!("the step for axis {axis} is 0"));
    }
    // No longer step reaches a second element.
    let step = (step as i64).clamp(-MAX_EXTENT, MAX_EXTENT);
    let first = if start == 0 { 0.into() } else { position(b, axis, extent, start, IntPredicate::Ule)? };
    let past = end.map_or(Ok(extent), |end| position(b, axis, extent, end, IntPredicate::Ule))?;
    let length = match (start, end) {
        (0, _) | (1.., None) => b.sub(past, first),
        (..0, None) => (-start as i64).into(),
        (..0, Some(end @ ..0)) => ((end - start).max(0) as i64).into(),
        _ => {
            let difference = b.sub(past, first);
            b.index_op(ScalarOp::MaxSI, difference, 0)
        }
    };
    let offset = if step > 0 {
        first
    } else {
        let last = b.sub(past, 1);
        b.index_op(ScalarOp::MaxSI, last, 0)
    };
    Ok([offset, b.index_op(ScalarOp::CeilDivUI, length, step.abs()), step.into()])
}

/// Where `index` lies, counted from the end if it is negative. It must be `within` the extent.
fn position(
    b: &mut Builder<'_>,
    axis: usize,
    extent: Mixed,
    index: isize,
    within: IntPredicate,
) -> Built<Mixed> {
    let message = |extent: &dyn std::fmt::Display| {
        format!("{index} is out of range for axis {axis} of extent {extent}")
    };
    let position = b.add(if index < 0 { extent } else { 0.into() }, index as i64);
    let is_within = b.compare(within, position, extent);
    if index.unsigned_abs() > MAX_EXTENT as usize || b.constant_int(is_within) == Some(0) {
        return Err(extent.as_static().map_or_else(|| message(&"?"), |extent| message(&extent)));
    }
    b.require(is_within, &message(&"{}"), &[extent]);
    Ok(position)
}
