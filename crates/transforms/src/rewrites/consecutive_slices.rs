//! Two slices in a row become one.

use tensorlift_ir::ops::ScalarOp;
use tensorlift_ir::{Dim, Func, Mixed, Op};

use super::views::{SliceOp, verifies};
use crate::{PatternSet, Rewrite, rewrite};

pub fn merge_consecutive_slices() -> PatternSet {
    PatternSet::new().with("merge-extract-slices", merge_extracts).with("merge-insert-slices", merge_inserts)
}

/// Element `i` of the outer slice lies at `o1 + (o2 + i * s2) * s1` in the inner slice's source.
fn merge_extracts(func: &Func, op: Op) -> Option<Rewrite> {
    let outer = SliceOp::extract(func, op)?;
    let inner = SliceOp::extract(func, func.defining_op(outer.whole)?)?;
    let kept: Vec<usize> = inner.kept().collect();
    // An empty slice may start at the very end, which a stride would carry out of the source.
    let mut may_overshoot = Vec::new();
    for (position, &dimension) in kept.iter().enumerate() {
        let literal = |entry: Mixed| func.resolve(entry).as_static();
        let (mut start, step) =
            (literal(outer.slice.offsets[position]), literal(inner.slice.strides[dimension]));
        may_overshoot.push(!matches!(step, Some(0 | 1)) && start != Some(0));
        if may_overshoot[position] {
            start = times(start, literal(outer.slice.sizes[position]).map(|size| size.min(1)))?;
        }
        let skipped = times(start, step)?;
        let offset = match literal(inner.slice.offsets[dimension]).zip(skipped) {
            Some((start, skipped)) => Some(start.checked_add(skipped)?),
            None => None,
        };
        let stride = times(literal(outer.slice.strides[position]), step)?;
        let extent = func.ty(inner.whole).shape()[dimension];
        verifies(offset, outer.slice.sizes[position].as_static(), stride, extent).then_some(())?;
    }
    rewrite(move |rw| {
        rw.keep_checks(op);
        let mut merged = inner.slice;
        for (position, dimension) in kept.into_iter().enumerate() {
            let (mut start, step) = (outer.slice.offsets[position], merged.strides[dimension]);
            if may_overshoot[position] {
                let unless_empty = rw.index_op(ScalarOp::MinSI, outer.slice.sizes[position], 1);
                start = rw.mul(start, unless_empty);
            }
            let skipped = rw.mul(start, step);
            merged.offsets[dimension] = rw.add(merged.offsets[dimension], skipped);
            merged.sizes[dimension] = outer.slice.sizes[position];
            merged.strides[dimension] = rw.mul(outer.slice.strides[position], step);
        }
        let result = rw.ty(outer.part).clone();
        let merged = rw.extract_slice_as(inner.whole, &merged, result);
        rw.replace(op, &[merged]);
    })
}

/// The literal that the builder will make of a product. `None` if a slice cannot hold it.
fn times(left: Dim, right: Dim) -> Option<Dim> {
    match (left, right) {
        (Some(0), _) | (_, Some(0)) => Some(Some(0)),
        (Some(left), Some(right)) => left.checked_mul(right).filter(|&product| product != i64::MIN).map(Some),
        _ => Some(None),
    }
}

/// An insertion that overwrites all of its destination leaves nothing of it to pass on.
fn merge_inserts(func: &Func, op: Op) -> Option<Rewrite> {
    let outer = SliceOp::insert(func, op)?;
    let inner = SliceOp::insert(func, func.defining_op(outer.part)?)?;
    let sizes = func.ty(inner.whole).static_shape()?.into_iter().map(Mixed::Static);
    if !(outer.has_unit_strides(func) && inner.has_unit_strides(func) && sizes.eq(inner.slice.sizes)) {
        return None;
    }
    rewrite(move |rw| {
        rw.keep_checks(inner.op);
        rw.set_operand(op, 0, inner.part);
    })
}
