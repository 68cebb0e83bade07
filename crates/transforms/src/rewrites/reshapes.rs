//! A reshape that only adds or removes unit dimensions folds into the slice next to it.

use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{Func, Mixed, Op, OpKind, Value};

use super::views::{SliceOp, moves_only_units};
use crate::{PatternSet, Rewrite, rewrite};

pub fn fold_reshapes() -> PatternSet {
    PatternSet::new()
        .with("expand-of-extract", expand_of_extract)
        .with("collapse-of-extract", collapse_of_extract)
        .with("insert-of-collapse", insert_of_collapse)
        .with("insert-of-expand", insert_of_expand)
}

/// The source of an `expand_shape` that only adds unit dimensions.
fn unit_expansion(func: &Func, op: Op) -> Option<Value> {
    let OpKind::Tensor(TensorOp::ExpandShape { groups, .. }) = func.kind(op) else { return None };
    moves_only_units(groups, func.ty(func.result(op)).shape()).then(|| func.operand(op, 0))
}

/// The source of a `collapse_shape` that only removes unit dimensions.
fn unit_collapse(func: &Func, op: Op) -> Option<Value> {
    let OpKind::Tensor(TensorOp::CollapseShape(groups)) = func.kind(op) else { return None };
    Some(func.operand(op, 0)).filter(|&source| moves_only_units(groups, func.ty(source).shape()))
}

/// Whether `value` has a dimension for each of the slice's sizes.
fn is_unreduced(func: &Func, slice: &SliceOp, value: Value) -> bool {
    func.ty(value).shape() == Mixed::shape(&slice.slice.sizes)
}

fn extract_in_place_of(reshape: Op, extract: SliceOp) -> Option<Rewrite> {
    rewrite(move |rw| {
        rw.keep_checks(reshape);
        let result = rw.ty(rw.result(reshape)).clone();
        let reshaped = rw.extract_slice_as(extract.whole, &extract.slice, result);
        rw.replace(reshape, &[reshaped]);
    })
}

fn expand_of_extract(func: &Func, op: Op) -> Option<Rewrite> {
    let extract = SliceOp::extract(func, func.defining_op(unit_expansion(func, op)?)?)?;
    is_unreduced(func, &extract, func.result(op)).then(|| extract_in_place_of(op, extract))?
}

fn collapse_of_extract(func: &Func, op: Op) -> Option<Rewrite> {
    let extract = SliceOp::extract(func, func.defining_op(unit_collapse(func, op)?)?)?;
    (func.uses(extract.part).len() == 1 && extract.admits(func.ty(func.result(op)).shape()))
        .then(|| extract_in_place_of(op, extract))?
}

fn insert_of_collapse(func: &Func, op: Op) -> Option<Rewrite> {
    let insert = SliceOp::insert(func, op)?;
    let source = unit_collapse(func, func.defining_op(insert.part)?)?;
    is_unreduced(func, &insert, source).then(|| rewrite(move |rw| rw.set_operand(op, 0, source)))?
}

fn insert_of_expand(func: &Func, op: Op) -> Option<Rewrite> {
    let insert = SliceOp::insert(func, op)?;
    let expand = func.defining_op(insert.part)?;
    let source = unit_expansion(func, expand).filter(|&source| insert.admits(func.ty(source).shape()))?;
    rewrite(move |rw| {
        rw.keep_checks(expand);
        rw.set_operand(op, 0, source);
    })
}
