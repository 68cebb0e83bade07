//! The `affine` dialect as `arith` ops.

use tensorlift_ir::ops::{AffineOp, ScalarOp};
use tensorlift_ir::{Builder, Func, Mixed, Op, OpKind};

use crate::{Rewrite, rewrite};

pub(super) fn to_arith(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Affine(affine) = func.kind(op) else { return None };
    let affine = affine.clone();
    rewrite(move |rw| {
        let results = evaluate(rw, op, &affine);
        let results = rw.indices(&results);
        rw.replace(op, &results);
    })
}

fn evaluate(b: &mut Builder, op: Op, affine: &AffineOp) -> Vec<Mixed> {
    let operands: Vec<Mixed> = b.operands(op).iter().map(|&operand| operand.into()).collect();
    match affine {
        AffineOp::Apply(map) | AffineOp::Min(map) | AffineOp::Max(map) => {
            let (dims, symbols) = operands.split_at(map.dims);
            let pick = if matches!(affine, AffineOp::Max(_)) { ScalarOp::MaxSI } else { ScalarOp::MinSI };
            let values: Vec<Mixed> =
                map.results.iter().map(|result| b.affine(result, dims, symbols)).collect();
            vec![values.into_iter().reduce(|best, value| b.index_op(pick, best, value)).unwrap_or(0.into())]
        }
        AffineOp::Delinearize { basis } => {
            let (mut digits, [basis]) = (vec![operands[0]; b.results(op).len()], b.mixed(op, [basis]));
            for (position, &extent) in (1..digits.len()).rev().zip(basis.iter().rev()) {
                let rest = digits[position];
                digits[position - 1] = b.index_op(ScalarOp::FloorDivSI, rest, extent);
                let whole = b.mul(digits[position - 1], extent);
                digits[position] = b.sub(rest, whole);
            }
            digits
        }
    }
}
