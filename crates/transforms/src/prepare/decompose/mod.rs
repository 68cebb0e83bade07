//! Rewrites the ops that later stages do not know as structured ops, slices, reshapes and loops.
//!
//! Each decomposition builds in front of its op, and gives a value of that op's result type.

mod affine;
mod indexed;
mod nests;
mod pieces;
mod reshapes;

use tensorlift_ir::ops::{BufferizationOp, IteratorKind, LinalgOp, TensorOp};
use tensorlift_ir::{AffineMap, Builder, Op, OpKind, Type, Value};

pub(super) use indexed::{Indices, gather, scatter};
pub(super) use reshapes::listed_shape;

use crate::{PatternSet, rewrite};

/// A set of one pattern, which replaces each op of a kind by what `build` makes of it.
macro_rules! decomposition {
    ($name:literal, $kind:pat, $build:expr) => {
        PatternSet::new().with($name, |func, op| {
            matches!(func.kind(op), $kind).then_some(())?;
            rewrite(move |rw| {
                rw.keep_checks(op);
                let replacement = $build(rw, op);
                rw.replace(op, &[replacement]);
            })
        })
    };
}

/// `tensor.gather` becomes a `linalg.generic` that extracts each element.
pub fn decompose_gather() -> PatternSet {
    decomposition!("decompose-gather", OpKind::Tensor(TensorOp::Gather { .. }), |b, op| gather(
        b,
        op,
        Indices::Plain
    ))
}

/// `tensor.scatter` becomes loops that insert one slice for each coordinate tuple.
pub fn decompose_scatter() -> PatternSet {
    decomposition!("decompose-scatter", OpKind::Tensor(TensorOp::Scatter { .. }), |b, op| scatter(
        b,
        op,
        Indices::Plain
    ))
}

/// `tensor.concat` becomes a chain of `tensor.insert_slice` into an empty tensor.
pub fn decompose_concat() -> PatternSet {
    decomposition!("decompose-concat", OpKind::Tensor(TensorOp::Concat { .. }), pieces::concat)
}

/// `tensor.pad` becomes a `tensor.insert_slice` into a tensor full of padding.
pub fn decompose_pad() -> PatternSet {
    decomposition!("decompose-pad", OpKind::Tensor(TensorOp::Pad { .. }), pieces::pad)
}

/// `linalg.pack` becomes padding, an expansion and a transpose, and `linalg.unpack` the reverse.
pub fn decompose_pack() -> PatternSet {
    decomposition!("decompose-pack", OpKind::Linalg(LinalgOp::Pack { .. }), reshapes::pack)
        .and(decomposition!("decompose-unpack", OpKind::Linalg(LinalgOp::Unpack(_)), reshapes::unpack))
}

/// An `arith` or `math` op on tensors becomes a `linalg.generic`.
pub(super) fn elementwise() -> PatternSet {
    PatternSet::new().with("decompose-elementwise", nests::elementwise)
}

/// Every decomposition that a checked function needs.
pub(super) fn all() -> PatternSet {
    elementwise()
        .and(decompose_concat())
        .and(decompose_pad())
        .and(decompose_pack())
        .and(decomposition!("decompose-reshape", OpKind::Tensor(TensorOp::Reshape), reshapes::reshape))
        .and(decomposition!(
            "decompose-generate",
            OpKind::Tensor(TensorOp::Generate | TensorOp::Splat),
            nests::generate
        ))
        .with("decompose-softmax", nests::softmax)
        .with("decompose-affine", affine::to_arith)
        .assuming_checked()
}

/// Makes a softmax, pack or unpack of memrefs act on their contents. Returns the op that does the work.
pub(super) fn on_tensors(b: &mut Builder, op: Op) -> Op {
    let OpKind::Linalg(kind @ (LinalgOp::Softmax { .. } | LinalgOp::Pack { .. } | LinalgOp::Unpack(_))) =
        b.kind(op)
    else {
        return op;
    };
    let (kind, mut operands) = (kind.clone(), b.operands(op).to_vec());
    let dest = operands[1];
    if b.ty(dest).is_tensor() {
        return op;
    }
    b.seek(op);
    let source = Type::tensor(b.ty(operands[0]).shape(), b.ty(operands[0]).elem());
    if b.ty(operands[0]).is_memref() {
        operands[0] =
            b.value(BufferizationOp::ToTensor { restrict: false, writable: false }, &operands[..1], source);
    }
    let sizes = b.dims(dest);
    operands[1] = b.empty(&sizes, b.ty(dest).elem());
    let work = b.op(kind, &operands, &b.types(&operands[1..2]));
    b.op(BufferizationOp::MaterializeInDestination, &[b.result(work), dest], &[]);
    b.func.erase(op);
    work
}

/// A generic that writes what `element` builds to every element of the tensor `output`.
fn map_into(
    b: &mut Builder,
    inputs: &[(Value, AffineMap)],
    output: Value,
    element: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let rank = b.ty(output).rank();
    let (outputs, loops) = ([(output, AffineMap::identity(rank))], vec![IteratorKind::Parallel; rank]);
    let op = b.generic(inputs, &outputs, loops, |b, arguments| vec![element(b, &arguments[..inputs.len()])]);
    b.result(op)
}
