//! Folds of ops on tensors, memrefs and vectors.

use tensorlift_ir::ops::{MemRefOp as M, TensorOp as T, VectorOp as V};
use tensorlift_ir::{Func, Mixed, Op, OpKind, Slice, Value};

use super::{replace_by, replace_by_constant, replace_by_index};
use crate::prepare::build::empty_as;
use crate::prepare::extents::{Extent, Formula, queried};
use crate::rewrites::views::SliceOp;
use crate::{Rewrite, rewrite};

/// Replaces `op` by `value`, which it gives whenever it does not fault.
fn replace_checked(op: Op, value: Value) -> Option<Rewrite> {
    rewrite(move |rw| {
        rw.keep_checks(op);
        rw.replace(op, &[value]);
    })
}

pub(super) fn fold_shape_query(func: &Func, op: Op) -> Option<Rewrite> {
    if let OpKind::Tensor(T::Rank) | OpKind::MemRef(M::Rank) = func.kind(op) {
        let ty = Some(func.ty(func.operand(op, 0))).filter(|ty| ty.is_ranked())?;
        return replace_by_index(op, (ty.rank() as i64).into());
    }
    let (shaped, dimension) = queried(func, op)?;
    replace_by_index(op, func.ty(shaped).shape()[dimension]?.into())
}

/// An element at constant indices, of a constant or of a list of scalars.
pub(super) fn fold_element(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Tensor(T::Extract) = func.kind(op) else { return None };
    let (&source, indices) = func.operands(op).split_first()?;
    let (producer, kind @ (OpKind::Constant(_) | OpKind::Tensor(T::FromElements))) = func.producer(source)?
    else {
        return None;
    };
    let position = indices.iter().zip(func.ty(source).shape()).try_fold(0, |outer, (&index, &extent)| {
        let (index, extent) = (func.constant_int(index)?, extent?);
        (0..extent).contains(&index).then(|| outer * extent as usize + index as usize)
    })?;
    match kind {
        OpKind::Constant(dense) => replace_by_constant(op, dense.get(position)),
        _ => replace_by(op, func.operand(producer, position)),
    }
}

/// A static rearrangement of a splat is a splat.
pub(super) fn fold_splat(func: &Func, op: Op) -> Option<Rewrite> {
    let (OpKind::Tensor(T::ExtractSlice(_) | T::CollapseShape(_) | T::ExpandShape { .. } | T::Splat)
    | OpKind::Vector(
        V::Broadcast | V::Extract { .. } | V::ExtractStridedSlice { .. } | V::ShapeCast | V::Transpose { .. },
    )) = func.kind(op)
    else {
        return None;
    };
    let &[source] = func.operands(op) else { return None };
    replace_by_constant(op, func.constant(source)?)
        .filter(|_| func.ty(func.result(op)).static_shape().is_some())
}

/// A cast or a reshape that changes nothing, or undoes the one before it.
pub(super) fn fold_reshape(func: &Func, op: Op) -> Option<Rewrite> {
    let (source, result) = (*func.operands(op).first()?, *func.results(op).first()?);
    let undone = match func.kind(op) {
        OpKind::Tensor(T::Cast) | OpKind::MemRef(M::Cast) => None,
        OpKind::Vector(V::Broadcast | V::ShapeCast | V::Bitcast | V::ExtractStridedSlice { .. }) => None,
        OpKind::Tensor(T::CollapseShape(groups) | T::ExpandShape { groups, .. }) => Some(groups),
        _ => return None,
    };
    if func.ty(source) == func.ty(result) {
        return replace_checked(op, source);
    }
    let (inner, OpKind::Tensor(T::CollapseShape(groups) | T::ExpandShape { groups, .. })) =
        func.producer(source)?
    else {
        return None;
    };
    let (origin, shape) = (func.operand(inner, 0), func.ty(result).shape());
    (undone.is_some() && func.ty(origin) == func.ty(result)).then_some(())?;
    let collapses_back = undone == Some(groups) && shape.len() < func.ty(source).rank();
    let is_same = |dimension| Extent::of(func, origin, dimension) == Extent::of(func, result, dimension);
    (collapses_back || (0..shape.len()).all(is_same)).then_some(())?;
    rewrite(move |rw| {
        rw.keep_checks(inner);
        rw.keep_checks(op);
        rw.replace(op, &[origin]);
    })
}

/// A slice that is everything, or that reads or writes back what the op before it handled.
pub(super) fn fold_slice(func: &Func, op: Op) -> Option<Rewrite> {
    let extracts = match func.kind(op) {
        OpKind::Tensor(T::ExtractSlice(_)) => true,
        OpKind::Tensor(T::InsertSlice(_)) => false,
        _ => return None,
    };
    let own = if extracts { SliceOp::extract(func, op) } else { SliceOp::insert(func, op) }?;
    if func.ty(own.part) == func.ty(own.whole)
        && (0..own.dropped.len()).all(|dimension| own.covers(func, dimension))
    {
        return replace_checked(op, func.operand(op, 0));
    }
    let producer = func.defining_op(func.operand(op, 0))?;
    if extracts {
        let insert = SliceOp::insert(func, producer)?;
        let is_same = insert.slice == own.slice && func.ty(insert.part) == func.ty(own.part);
        (is_same && never_repeats(func, &own.slice)).then_some(())?;
        rewrite(move |rw| {
            rw.keep_checks(insert.op);
            rw.replace(op, &[insert.part]);
        })
    } else {
        let extract = SliceOp::extract(func, producer)?;
        (extract.whole == own.whole && extract.slice == own.slice).then(|| replace_checked(op, own.whole))?
    }
}

fn never_repeats(func: &Func, slice: &Slice) -> bool {
    slice.strides.iter().all(|&stride| func.resolve(stride).as_static().is_some_and(|stride| stride != 0))
}

pub(super) fn fold_empty(func: &Func, op: Op, single_use_only: bool) -> Option<Rewrite> {
    let sources = match func.kind(op) {
        OpKind::Tensor(T::ExtractSlice(_) | T::CollapseShape(_) | T::ExpandShape { .. }) => {
            &func.operands(op)[..1]
        }
        OpKind::Tensor(T::Concat { .. }) => func.operands(op),
        _ => return None,
    };
    let is_empty = |&source: &Value| {
        matches!(func.producer(source), Some((_, OpKind::Tensor(T::Empty))))
            && (!single_use_only || func.uses(source).len() == 1)
    };
    sources.iter().all(is_empty).then_some(())?;
    let (result, ty) = (func.result(op), func.ty(func.result(op)).clone());
    let formulas: Vec<Formula> =
        (0..ty.rank()).map(|d| Formula::new(func, result, d)).collect::<Option<_>>()?;
    rewrite(move |rw| {
        rw.keep_checks(op);
        let size = |formula: &Formula| {
            formula.build(rw, |b, empty, d| {
                b.mixed(b.defining_op(empty).expect("it is an empty"), [b.ty(empty).shape()])[0][d]
            })
        };
        let sizes: Vec<Mixed> = formulas.iter().map(size).collect();
        let empty = empty_as(rw, &sizes, &ty);
        rw.replace(op, &[empty]);
    })
}
