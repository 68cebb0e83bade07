//! The ops that are one or a few loop nests.

use tensorlift_ir::ops::{IteratorKind, LinalgOp, ScalarOp, TensorOp};
use tensorlift_ir::{AffineMap, Builder, Func, Op, OpKind, Scalar, Value};

use super::map_into;
use crate::prepare::build::move_body;
use crate::{Rewrite, rewrite};

/// An `arith` op, a `math` op or a bitcast on tensors.
pub(super) fn elementwise(func: &Func, op: Op) -> Option<Rewrite> {
    let scalar = match func.kind(op) {
        OpKind::Scalar(scalar) if func.ty(func.result(op)).is_tensor() => *scalar,
        OpKind::Tensor(TensorOp::Bitcast) => ScalarOp::Bitcast,
        _ => return None,
    };
    let (operands, declared) = (func.operands(op).to_vec(), func.ty(func.result(op)).clone());
    rewrite(move |rw| {
        let result = if rw.ty(operands[0]).is_scalar() {
            rw.if_else(operands[0], |_, first| vec![operands[if first { 1 } else { 2 }]])[0]
        } else {
            let sizes = rw.dims(operands[0]);
            let output = rw.empty(&sizes, declared.elem());
            let inputs: Vec<_> =
                operands.iter().map(|&input| (input, AffineMap::identity(sizes.len()))).collect();
            map_into(rw, &inputs, output, |b, elements| match scalar {
                ScalarOp::Bitcast => b.convert(scalar, elements[0], declared.elem()),
                _ => b.value(scalar, elements, declared.elem()),
            })
        };
        rw.replace_with_cast(op, result);
    })
}

/// A `tensor.generate` or a `tensor.splat`.
pub(super) fn generate(b: &mut Builder, op: Op) -> Value {
    let ty = b.ty(b.result(op)).clone();
    let [sizes] = b.mixed(op, [ty.shape()]);
    let output = b.empty(&sizes, ty.elem());
    if b.regions(op).is_empty() {
        let fill = b.fill(b.operand(op, 0), output);
        return b.result(fill);
    }
    map_into(b, &[], output, |b, _| {
        let (body, indices): (_, Vec<Value>) =
            (b.region_block(op, 0), (0..ty.rank()).map(|d| b.linalg_index(d)).collect());
        move_body(b, body, &indices);
        b.yielded(body)[0]
    })
}

pub(super) fn softmax(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Linalg(LinalgOp::Softmax { dimension }) = *func.kind(op) else { return None };
    rewrite(move |rw| {
        let [input, output] = [0, 1].map(|operand| rw.operand(op, operand));
        let (sizes, elem) = (rw.dims(input), rw.ty(input).elem());
        let others = || (0..sizes.len()).filter(|&other| other != dimension);
        let (whole, row) = (AffineMap::identity(sizes.len()), AffineMap::projection(sizes.len(), others()));
        let row_sizes: Vec<_> = others().map(|other| sizes[other]).collect();
        let reduce = |b: &mut Builder, values: Value, combine: ScalarOp, neutral: f64| {
            let (empty, neutral) = (b.empty(&row_sizes, elem), b.scalar(Scalar::float(elem, neutral)));
            let fill = b.fill(neutral, empty);
            let mut loops = vec![IteratorKind::Parallel; sizes.len()];
            loops[dimension] = IteratorKind::Reduction;
            let totals = [(b.result(fill), row.clone())];
            let reduction = b.generic(&[(values, whole.clone())], &totals, loops, |b, pair| {
                vec![b.apply(combine, &[pair[1], pair[0]])]
            });
            (b.result(reduction), row.clone())
        };
        let largest = reduce(rw, input, ScalarOp::MaximumF, f64::NEG_INFINITY);
        let empty = rw.empty(&sizes, elem);
        let powers = map_into(rw, &[(input, whole.clone()), largest], empty, |b, pair| {
            let shifted = b.apply(ScalarOp::SubF, pair);
            b.apply(ScalarOp::Exp, &[shifted])
        });
        let sum = reduce(rw, powers, ScalarOp::AddF, 0.0);
        let quotients =
            map_into(rw, &[(powers, whole.clone()), sum], output, |b, pair| b.apply(ScalarOp::DivF, pair));
        rw.replace(op, &[quotients]);
    })
}
