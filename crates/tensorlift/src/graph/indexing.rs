//! Gathers and scatters.

use ndarray::Axis;
use tensorlift_ir::ops::{IntPredicate, IteratorKind, ScalarOp, TensorOp};
use tensorlift_ir::{AffineExpr, AffineMap, Builder, Mixed, Slice, Value};

use super::nests::{axis_of, generate, map_to, may_agree, shape};
use super::scalars::{ByKind, convert};
use super::{Built, Expr, Node, Operand};
use crate::{DType, Element, Integer, Number};

/// An expression of integers, with what a gather or scatter does about those that are out of range.
///
/// For a plain [`Expr`], they are an error. Negative indices are out of range too.
///
/// ```
/// # use {ndarray::{Axis, array}, tensorlift::{ANY, Graph}};
/// let graph = Graph::new();
/// let (table, ids) = (graph.input::<i32>(&[3]), graph.input::<i8>(&[ANY]));
/// let kernel = graph.compile((table.take(Axis(0), ids.wrapped()), table.take(Axis(0), ids.clamped())))?;
/// kernel.check_against((&array![10, 20, 30], &array![-1_i8, 4]), |_| (array![30, 20], array![10, 30]))?;
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Indices<'g> {
    node: Node<'g>,
    rule: Rule,
}

#[derive(Clone, Copy, PartialEq)]
enum OutOfRange {
    Error,
    Wrap,
    Clamp,
}

/// How an element of an index array becomes a position.
#[derive(Clone, Copy)]
struct Rule(DType, OutOfRange);

impl<'g, I: Integer> From<Expr<'g, I>> for Indices<'g> {
    fn from(indices: Expr<'g, I>) -> Self {
        Self { node: indices.node, rule: Rule(I::DTYPE, OutOfRange::Error) }
    }
}

impl<'g, I: Integer> Expr<'g, I> {
    /// These indices modulo the extent that they index, so that -1 is the last.
    pub fn wrapped(self) -> Indices<'g> {
        Indices { node: self.node, rule: Rule(I::DTYPE, OutOfRange::Wrap) }
    }

    /// These indices, each moved to the nearest that is in range.
    pub fn clamped(self) -> Indices<'g> {
        Indices { node: self.node, rule: Rule(I::DTYPE, OutOfRange::Clamp) }
    }
}

/// # Gathers and scatters
///
/// ```
/// # use {ndarray::{Axis, array}, tensorlift::{ANY, Graph}};
/// let graph = Graph::new();
/// let x = graph.constant(&array![[1, 2, 3], [4, 5, 6]]);
/// let kernel = graph.compile((
///     x.take(Axis(1), graph.constant(&array![2, 0])),
///     x.take_along_axis(Axis(1), graph.constant(&array![[2], [0]])),
///     x.gather(graph.constant(&array![[1, 2], [0, 1]])),
///     x.scatter(Axis(0), graph.constant(&array![1]), 0),
/// ))?;
/// let expected = (array![[3, 1], [6, 4]], array![[3], [4]], array![6, 2], array![[1, 2, 3], [0, 0, 0]]);
/// kernel.check_against((), |()| expected)?;
/// # Ok::<(), tensorlift::Error>(())
/// ```
impl<'g, T: Element> Expr<'g, T> {
    /// The slices at `indices` along `axis`, whose place the axes of `indices` take.
    #[track_caller]
    pub fn take(self, axis: Axis, indices: impl Into<Indices<'g>>) -> Self {
        let Indices { node, rule } = indices.into();
        self.node
            .graph
            .build("take", &[self.node, node], |b, values| take(b, values[0], axis, values[1], rule))
    }

    /// For each element of `indices`, the element at its own position but with that index along `axis`.
    /// The two arrays have the same extents on the other axes.
    #[track_caller]
    pub fn take_along_axis(self, axis: Axis, indices: impl Into<Indices<'g>>) -> Self {
        let Indices { node, rule } = indices.into();
        self.node.graph.build("take_along_axis", &[self.node, node], |b, values| {
            take_along_axis(b, values[0], axis, values[1], rule)
        })
    }

    /// The elements or slices at `coordinates`. Their last axis has a fixed extent `k`, and holds positions
    /// along the first `k` axes of this array.
    #[track_caller]
    pub fn gather(self, coordinates: impl Into<Indices<'g>>) -> Self {
        let Indices { node, rule } = coordinates.into();
        self.node.graph.build("gather", &[self.node, node], |b, values| gather(b, values[0], values[1], rule))
    }

    /// This array, with `updates` in the places that [`take`](Self::take) would read. Of equal indices, the
    /// last wins. [`Kernel::call_in_place`](crate::Kernel::call_in_place) spares the copy.
    #[track_caller]
    pub fn scatter(self, axis: Axis, indices: impl Into<Indices<'g>>, updates: impl Operand<'g, T>) -> Self {
        self.update("scatter", axis, indices.into(), updates.node(self.node.graph), None)
    }

    #[track_caller]
    fn update(
        self,
        name: &'static str,
        axis: Axis,
        indices: Indices<'g>,
        updates: Node<'g>,
        combine: Option<ScalarOp>,
    ) -> Self {
        self.node.graph.build(name, &[self.node, indices.node, updates], |b, values| {
            Scatter::new(b, values, axis, indices.rule, combine)
                .map(|scatter| scatter.loops(b, values[0], &[]))
        })
    }
}

impl<'g, T: Number> Expr<'g, T> {
    /// Like [`scatter`](Self::scatter), but adds every update, in order.
    #[track_caller]
    pub fn scatter_add(
        self,
        axis: Axis,
        indices: impl Into<Indices<'g>>,
        updates: impl Operand<'g, T>,
    ) -> Self {
        self.update(
            "scatter_add",
            axis,
            indices.into(),
            updates.node(self.node.graph),
            Some(ByKind::ADD.op(T::DTYPE)),
        )
    }
}

impl Rule {
    fn position(self, b: &mut Builder<'_>, element: Value, extent: Mixed) -> Value {
        use ScalarOp::*;
        let Self(dtype, out_of_range) = self;
        let index = convert(b, element, dtype, DType::Usize);
        if out_of_range == OutOfRange::Error {
            return index;
        }
        // With an empty axis the position is 0, which the access then reports.
        let extent = b.index_op(MaxSI, extent, 1);
        let position = match (out_of_range, dtype.is_unsigned()) {
            (OutOfRange::Wrap, true) => b.index_op(RemUI, index, extent),
            (OutOfRange::Wrap, false) => {
                let remainder = b.index_op(RemSI, index, extent);
                let (is_negative, raised) =
                    (b.compare(IntPredicate::Slt, remainder, 0), b.add(remainder, extent));
                let operands = [is_negative, b.index(raised), b.index(remainder)];
                b.apply(Select, &operands).into()
            }
            (_, unsigned) => {
                let (index, last) =
                    (if unsigned { index.into() } else { b.index_op(MaxSI, index, 0) }, b.sub(extent, 1));
                b.index_op(MinUI, index, last)
            }
        };
        b.index(position)
    }
}

/// The shape of `source` with the `count` axes from `axis` on replaced by `batch`.
fn gathered_sizes(
    b: &mut Builder<'_>,
    source: Value,
    axis: usize,
    count: usize,
    batch: &[Mixed],
) -> Vec<Mixed> {
    let mut sizes = b.dims(source);
    sizes.splice(axis..axis + count, batch.iter().copied());
    sizes
}

/// A tensor of `sizes`. Each element is read from `source` at the coordinates that `lookups` hold for the
/// axes from `axis` on, and at its own leading and trailing coordinates for the others.
fn look_up(
    b: &mut Builder<'_>,
    source: Value,
    axis: usize,
    lookups: &[(Value, AffineMap)],
    sizes: &[Mixed],
    rule: Rule,
) -> Value {
    let extents = b.dims(source);
    generate(b, sizes, b.ty(source).elem(), lookups, |b, elements| {
        let coordinate =
            |dimension: usize| match dimension.checked_sub(axis).map(|looked_up| elements.get(looked_up)) {
                None => b.linalg_index(dimension),
                Some(Some(&element)) => rule.position(b, element, extents[dimension]),
                Some(None) => b.linalg_index(dimension + sizes.len() - extents.len()),
            };
        let coordinates: Vec<Value> = (0..extents.len()).map(coordinate).collect();
        b.load(source, &coordinates)
    })
}

fn take(b: &mut Builder<'_>, source: Value, axis: Axis, indices: Value, rule: Rule) -> Built {
    let (axis, batch) = (axis_of(b, source, axis)?, b.dims(indices));
    let sizes = gathered_sizes(b, source, axis, 1, &batch);
    let lookup = (indices, AffineMap::projection(sizes.len(), axis..axis + batch.len()));
    Ok(look_up(b, source, axis, &[lookup], &sizes, rule))
}

fn take_along_axis(b: &mut Builder<'_>, source: Value, axis: Axis, indices: Value, rule: Rule) -> Built {
    let (axis, extents, sizes) = (axis_of(b, source, axis)?, b.dims(source), b.dims(indices));
    let others = (0..extents.len()).filter(|&other| other != axis);
    if extents.len() != sizes.len()
        || !others.clone().all(|other| may_agree(extents[other].as_static(), sizes[other].as_static()))
    {
        let shapes = format!("shape {} and indices {}", shape(b, source), shape(b, indices));
        return Err(format!("{shapes} must agree on every axis but {axis}"));
    }
    for other in others {
        b.check_equal(
            extents[other],
            sizes[other],
            &format!("axis {other} has extent {{}}, but {{}} in the indices"),
        );
    }
    Ok(look_up(b, source, axis, &[(indices, AffineMap::identity(sizes.len()))], &sizes, rule))
}

fn gather(b: &mut Builder<'_>, source: Value, coordinates: Value, rule: Rule) -> Built {
    let (mut batch, rank) = (b.dims(coordinates), b.ty(source).rank());
    let count = batch.pop().and_then(Mixed::as_static).filter(|count| (1..=rank as i64).contains(count));
    let count = count.ok_or_else(|| {
        let shapes = format!("coordinates {} into shape {}", shape(b, coordinates), shape(b, source));
        format!("the last axis of {shapes} needs a fixed extent from 1 to {rank}")
    })?;
    let sizes = gathered_sizes(b, source, 0, count as usize, &batch);
    let lookup = |column| {
        let indices = (0..batch.len()).map(AffineExpr::Dim).chain([AffineExpr::Constant(column)]);
        (coordinates, AffineMap::new(sizes.len(), indices.collect()))
    };
    Ok(look_up(b, source, 0, &(0..count).map(lookup).collect::<Vec<_>>(), &sizes, rule))
}

/// Loops over the axes of the updates up to the last of the indices, and moves one slice in each iteration.
struct Scatter {
    indices: Value,
    updates: Value,
    axis: usize,
    /// The extent of `axis` in the destination.
    extent: Mixed,
    loop_extents: Vec<Mixed>,
    slice_sizes: Vec<Mixed>,
    rule: Rule,
    combine: Option<ScalarOp>,
}

impl Scatter {
    fn new(
        b: &mut Builder<'_>,
        operands: &[Value],
        axis: Axis,
        rule: Rule,
        combine: Option<ScalarOp>,
    ) -> Built<Self> {
        let (dest, indices, mut updates) = (operands[0], operands[1], operands[2]);
        let (axis, batch) = (axis_of(b, dest, axis)?, b.dims(indices));
        let (mut sizes, given) = (gathered_sizes(b, dest, axis, 1, &batch), b.dims(updates));
        if b.ty(updates).is_tensor() && Mixed::shape(&given) == Mixed::shape(&sizes) {
            for (position, (&given, &size)) in given.iter().zip(&sizes).enumerate() {
                b.check_equal(
                    given,
                    size,
                    &format!("axis {position} of the updates has extent {{}}, but needs {{}}"),
                );
            }
        } else {
            updates = map_to(b, &sizes, b.ty(dest).elem(), &[updates], |_, element| element[0])?;
        }
        let (extent, slice_sizes) = (b.dim(dest, axis), sizes.split_off(axis + batch.len()));
        Ok(Self { indices, updates, axis, extent, loop_extents: sizes, slice_sizes, rule, combine })
    }

    fn loops(&self, b: &mut Builder<'_>, dest: Value, outer: &[Value]) -> Value {
        let Some(&extent) = self.loop_extents.get(outer.len()) else { return self.step(b, dest, outer) };
        b.for_loop([0.into(), extent, 1.into()], &[dest], |b, position, carried| {
            vec![self.loops(b, carried[0], &[outer, &[position]].concat())]
        })[0]
    }

    fn step(&self, b: &mut Builder<'_>, dest: Value, from: &[Value]) -> Value {
        let element = b.load(self.indices, &from[self.axis..]);
        let position = self.rule.position(b, element, self.extent);
        let to = [&from[..self.axis], &[b.check_index(position, self.extent, self.axis)]].concat();
        if self.slice_sizes.is_empty() {
            let mut new = b.load(self.updates, from);
            if let Some(combine) = self.combine {
                let old = b.load(dest, &to);
                new = b.apply(combine, &[old, new]);
            }
            let ty = b.ty(dest).clone();
            return b.value(TensorOp::Insert, &[&[new, dest], &to[..]].concat(), ty);
        }
        let ty = b.ty(dest).with_shape(&Mixed::shape(&self.slice_sizes));
        let mut new = b.extract_slice_as(self.updates, &self.slice_at(from), ty.clone());
        if let Some(combine) = self.combine {
            let (old, map) =
                (b.extract_slice_as(dest, &self.slice_at(&to), ty.clone()), AffineMap::identity(ty.rank()));
            let iterators = vec![IteratorKind::Parallel; ty.rank()];
            let op = b.generic(&[(new, map.clone())], &[(old, map)], iterators, |b, pair| {
                vec![b.apply(combine, &[pair[1], pair[0]])]
            });
            new = b.result(op);
        }
        b.insert_slice(new, dest, &self.slice_at(&to))
    }

    fn slice_at(&self, leading: &[Value]) -> Slice {
        let offsets =
            leading.iter().map(|&position| position.into()).chain(self.slice_sizes.iter().map(|_| 0.into()));
        Slice::unit_stride(
            offsets.collect(),
            [&vec![1.into(); leading.len()], &self.slice_sizes[..]].concat(),
        )
    }
}
