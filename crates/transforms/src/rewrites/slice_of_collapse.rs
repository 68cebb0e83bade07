//! A slice of a `collapse_shape` is pieced together from slices of the uncollapsed source.

use tensorlift_ir::ops::{AffineOp, Reassociation, TensorOp};
use tensorlift_ir::{Builder, Dim, Func, Mixed, Op, OpKind, Slice, Type, Value};

use super::views::SliceOp;
use crate::{PatternSet, Rewrite, rewrite};

/// Loops over the pieces with nested `scf.for` ops.
pub fn slice_of_collapse() -> PatternSet {
    PatternSet::new()
        .with("collapse-of-units-to-slice", slice_off_units)
        .with("slice-of-collapse-to-for", |func, op| piece_together(func, op, Pieces::in_nested_loops))
}

/// Loops over the pieces with one `scf.forall`.
pub fn slice_of_collapse_forall() -> PatternSet {
    PatternSet::new()
        .with("collapse-of-units-to-slice", slice_off_units)
        .with("slice-of-collapse-to-forall", |func, op| piece_together(func, op, Pieces::in_forall))
}

/// The `collapse_shape` that `op` slices, with its source and groups.
fn sliced_collapse(func: &Func, op: Op) -> Option<(Op, Value, Reassociation)> {
    let OpKind::Tensor(TensorOp::ExtractSlice(_)) = func.kind(op) else { return None };
    let (collapse, OpKind::Tensor(TensorOp::CollapseShape(groups))) = func.producer(func.operand(op, 0))?
    else {
        return None;
    };
    let source = func.operand(collapse, 0);
    // No slice of a statically empty dimension verifies.
    (!func.ty(source).shape().contains(&Some(0))).then(|| (collapse, source, groups.clone()))
}

/// A group with one dimension that is not a static 1 merges nothing: a slice can drop the others.
fn slice_off_units(func: &Func, op: Op) -> Option<Rewrite> {
    let (collapse, source, groups) = sliced_collapse(func, op)?;
    let shape = func.ty(source).shape();
    let (reduced, remaining) = regrouped(groups.iter().map(|group| {
        let extents = group.iter().map(|&dimension| shape[dimension]);
        let merges = extents.clone().filter(|&extent| extent != Some(1)).count() != 1;
        extents.filter(|&extent| merges || extent != Some(1)).collect()
    }));
    if groups.is_empty() || reduced.len() == shape.len() {
        return None;
    }
    rewrite(move |rw| {
        rw.seek(collapse);
        let (whole, result) = (Slice::leading(rw.dims(source)), rw.ty(source).with_shape(&reduced));
        let sliced = rw.extract_slice_as(source, &whole, result);
        let collapsed = collapse_unless_flat(rw, sliced, remaining);
        rw.replace_with_cast(collapse, collapsed);
        rw.revisit(op);
    })
}

/// The shape made of these runs of extents, and the groups that collapse each run.
fn regrouped(runs: impl Iterator<Item = Vec<Dim>>) -> (Vec<Dim>, Reassociation) {
    let (mut shape, mut groups) = (Vec::new(), Reassociation::new());
    for run in runs {
        groups.push((shape.len()..shape.len() + run.len()).collect());
        shape.extend(run);
    }
    (shape, groups)
}

fn collapse_unless_flat(b: &mut Builder, tensor: Value, groups: Reassociation) -> Value {
    if groups.len() == b.ty(tensor).rank() { tensor } else { b.collapse_shape(tensor, groups) }
}

fn piece_together(func: &Func, op: Op, emit: fn(&Pieces, &mut Builder, Value) -> Value) -> Option<Rewrite> {
    let (_, source, groups) = sliced_collapse(func, op)?;
    let extract = SliceOp::extract(func, op)?;
    if extract.slice.sizes.contains(&Mixed::Static(0)) {
        return None;
    }
    let looped = (0..groups.len()).filter(|&d| groups[d].len() > 1 && !extract.covers(func, d)).collect();
    rewrite(move |rw| {
        let pieces = Pieces { source, extents: rw.dims(source), groups, looped, extract };
        let stitched = if pieces.looped.is_empty() {
            pieces.piece(rw, &[]).0
        } else {
            let (sizes, elem) = (pieces.extract.reduced(&pieces.extract.slice.sizes), rw.ty(source).elem());
            let dest = rw.empty(&sizes, elem);
            emit(&pieces, rw, dest)
        };
        rw.replace_with_cast(op, stitched);
    })
}

struct Pieces {
    source: Value,
    extents: Vec<Mixed>,
    groups: Reassociation,
    /// The collapsed dimensions that merge several, and that the slice does not take whole.
    looped: Vec<usize>,
    extract: SliceOp,
}

impl Pieces {
    /// The piece at these positions along the looped dimensions, and its place in the result.
    fn piece(&self, b: &mut Builder, positions: &[Value]) -> (Value, Slice) {
        let Slice { offsets, sizes, strides } = &self.extract.slice;
        let (mut read, mut write) = (Slice::leading(self.extents.clone()), Slice::leading(sizes.clone()));
        for (d, group) in self.groups.iter().enumerate() {
            if let [only] = group[..] {
                (read.offsets[only], read.sizes[only], read.strides[only]) =
                    (offsets[d], sizes[d], strides[d]);
            } else if self.extract.dropped[d] {
                group.iter().for_each(|&dimension| read.sizes[dimension] = 1.into());
            }
        }
        for (&d, &position) in self.looped.iter().zip(positions) {
            let (group, skipped) = (&self.groups[d], b.mul(position, strides[d]));
            let linear = b.add(offsets[d], skipped);
            let mut operands = vec![b.index(linear)];
            let basis: Vec<Mixed> = group.iter().map(|&dimension| self.extents[dimension]).collect();
            let basis = Mixed::split(&basis, &mut operands);
            let split = b.op(AffineOp::Delinearize { basis }, &operands, &vec![Type::INDEX; group.len()]);
            for (&dimension, &coordinate) in group.iter().zip(b.results(split)) {
                (read.offsets[dimension], read.sizes[dimension]) = (coordinate.into(), 1.into());
            }
            (write.offsets[d], write.sizes[d]) = (position.into(), 1.into());
        }
        let kept = self.extract.reduced(&self.groups);
        let shape = kept.iter().map(|group| group.iter().map(|&d| read.sizes[d].as_static()).collect());
        let (shape, groups) = regrouped(shape);
        let tile_type = b.ty(self.source).with_shape(&shape);
        let tile = b.extract_slice_as(self.source, &read, tile_type);
        let tile = collapse_unless_flat(b, tile, groups);
        let place =
            Slice::unit_stride(self.extract.reduced(&write.offsets), self.extract.reduced(&write.sizes));
        let declared = b.ty(tile).with_shape(&Mixed::shape(&place.sizes));
        (b.cast(tile, &declared), place)
    }

    fn in_nested_loops(&self, b: &mut Builder, dest: Value) -> Value {
        self.nest(b, dest, &[])
    }

    fn nest(&self, b: &mut Builder, dest: Value, positions: &[Value]) -> Value {
        let Some(&dimension) = self.looped.get(positions.len()) else {
            let (tile, place) = self.piece(b, positions);
            return b.insert_slice(tile, dest, &place);
        };
        let bounds = [0.into(), self.extract.slice.sizes[dimension], 1.into()];
        b.for_loop(bounds, &[dest], |b, position, carried| {
            vec![self.nest(b, carried[0], &[positions, &[position]].concat())]
        })[0]
    }

    fn in_forall(&self, b: &mut Builder, dest: Value) -> Value {
        let counts = self.looped.iter().map(|&dimension| self.extract.slice.sizes[dimension]).collect();
        b.forall(counts, dest, |b, positions| self.piece(b, positions))
    }
}
