//! Folds and canonical forms. Floats are never reassociated.

mod control;
mod proved;
mod refine;
mod scalar;
mod shaped;

use tensorlift_ir::{Mixed, Op, Scalar, Value};

use crate::{PatternSet, Rewrite, rewrite};

/// The rewrites that only ever remove work, which run beside every named set of patterns.
pub fn folds() -> PatternSet {
    PatternSet::new()
        .with("share-constant", scalar::share_constant)
        .with("fold-constants", scalar::fold_constants)
        .with("fold-identity", scalar::fold_identity)
        .with("fold-affine", scalar::fold_affine)
        .with("fold-shape-query", shaped::fold_shape_query)
        .with("fold-element", shaped::fold_element)
        .with("fold-splat", shaped::fold_splat)
        .with("fold-reshape", shaped::fold_reshape)
        .with("fold-slice", shaped::fold_slice)
}

/// The rewrites that make types more static, and remove what is proved to do nothing.
pub fn canonical_patterns() -> PatternSet {
    PatternSet::new()
        .with("gather-offsets", scalar::gather_offsets)
        .with("decide-integer", proved::decide_integer)
        .with("drop-passed-check", proved::drop_passed_check)
        .with("drop-unreachable", proved::drop_unreachable)
        .with("merge-casts", refine::merge_casts)
        .with("refine-sizes", refine::refine_sizes)
        .with("refine-slice", refine::refine_slice)
        .with("refine-operand", refine::refine_operand)
        .with("refine-structured", refine::refine_structured)
        .with("drop-unused-input", control::drop_unused_input)
        .with("simplify-if", control::simplify_if)
        .with("simplify-for", control::simplify_for)
}

/// A slice, reshape or concat of empty tensors becomes an empty tensor. With `single_use_only`, one
/// that has other uses is left alone.
pub fn fold_empty(single_use_only: bool) -> PatternSet {
    PatternSet::new().with("fold-empty", move |func, op| shaped::fold_empty(func, op, single_use_only))
}

fn replace_by(op: Op, value: Value) -> Option<Rewrite> {
    rewrite(move |rw| rw.replace(op, &[value]))
}

fn replace_by_index(op: Op, index: Mixed) -> Option<Rewrite> {
    rewrite(move |rw| {
        let index = rw.index(index);
        rw.replace(op, &[index]);
    })
}

/// Replaces `op` by a constant of its type, whose elements are all `scalar`.
fn replace_by_constant(op: Op, scalar: Scalar) -> Option<Rewrite> {
    rewrite(move |rw| {
        let ty = rw.ty(rw.result(op)).clone();
        let constant = rw.splat(scalar, &ty);
        rw.replace(op, &[constant]);
    })
}
