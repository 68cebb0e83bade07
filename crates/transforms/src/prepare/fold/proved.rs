//! Rewrites that rest on a proof about integers.

use tensorlift_ir::ops::{ControlOp, IntPredicate, Intrinsic, MemRefOp as M, ScalarOp, TensorOp as T};
use tensorlift_ir::{Func, Op, OpKind, Scalar, Value};

use super::scalar::{multiple, operands_of};
use super::{replace_by, replace_by_constant};
use crate::prepare::bounds::Prover;
use crate::prepare::build::placeholder;
use crate::{Rewrite, rewrite};

pub(super) fn decide_integer(func: &Func, op: Op) -> Option<Rewrite> {
    use ScalarOp::*;
    let (OpKind::Scalar(scalar), &[.., left, right]) = (func.kind(op), func.operands(op)) else {
        return None;
    };
    let elem = func.ty(left).elem();
    if !func.ty(left).is_scalar() || elem.is_float() {
        return None;
    }
    let mut prover = Prover::new(func);
    match *scalar {
        CmpI(predicate) => replace_by_constant(op, Scalar::bool(prover.compare(predicate, left, right)?)),
        MinSI | MaxSI | MinUI | MaxUI => {
            let at_most = if matches!(scalar, MinSI | MaxSI) { IntPredicate::Sle } else { IntPredicate::Ule };
            let mut orders = [[left, right], [right, left]].into_iter();
            let ordered = orders.find(|&[low, high]| prover.compare(at_most, low, high) == Some(true))?;
            replace_by(op, ordered[usize::from(matches!(scalar, MaxSI | MaxUI))])
        }
        // Front ends broadcast a dynamic extent with `extent == 1 ? 0 : index`.
        Select if func.constant_int(left) == Some(0) => {
            let &[extent, one] = operands_of(func, func.operand(op, 0), CmpI(IntPredicate::Eq))? else {
                return None;
            };
            (func.constant_int(one) == Some(1) && prover.is_index(right, extent))
                .then(|| replace_by(op, right))?
        }
        DivSI | DivUI | FloorDivSI | CeilDivSI | CeilDivUI => {
            let ((base, factor), divisor) = (multiple(func, left)?, func.constant_int(right)?);
            let range = prover.range(base);
            let exact = divisor > 0 && factor > 0 && factor % divisor == 0 && range.min >= 0;
            (exact && range.times(prover.range(factor)).fits(elem)).then_some(())?;
            rewrite(move |rw| {
                let factor = rw.scalar(Scalar::int(elem, factor / divisor));
                let quotient = rw.apply(MulI, &[base, factor]);
                rw.replace(op, &[quotient]);
            })
        }
        _ => None,
    }
}

/// Whether a check is certain to pass or certain to fail.
fn outcome(func: &Func, op: Op) -> Option<bool> {
    let operands = func.operands(op);
    match func.kind(op) {
        OpKind::Intrinsic(Intrinsic::Require(_)) | OpKind::Control(ControlOp::Assert(_)) => {
            Some(func.constant(operands[0])?.bits() == 1)
        }
        OpKind::Intrinsic(Intrinsic::CheckEqual(_)) => {
            Prover::new(func).compare(IntPredicate::Eq, operands[0], operands[1])
        }
        _ => None,
    }
}

pub(super) fn drop_passed_check(func: &Func, op: Op) -> Option<Rewrite> {
    let passes = match func.kind(op) {
        OpKind::Intrinsic(Intrinsic::CheckIndex { .. }) => {
            Prover::new(func).is_index(func.operand(op, 0), func.operand(op, 1))
        }
        _ => outcome(func, op)?,
    };
    passes.then_some(())?;
    let checked = func.operands(op)[..func.results(op).len()].to_vec();
    rewrite(move |rw| rw.replace(op, &checked))
}

/// Erases what follows a check that always fails, so that no later pass meets its impossible shapes.
pub(super) fn drop_unreachable(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Intrinsic(_) = func.kind(op) else { return None };
    let block = func.block_of(op).filter(|_| outcome(func, op) == Some(false))?;
    let end = func.terminator(block);
    let is_yield = *func.kind(end) == OpKind::Yield && func.blocks(func.region_of(block)).len() == 1;
    let (mut behind, mut next) = (Vec::new(), func.next_op(op));
    while let Some(later) = next.filter(|&later| later != end) {
        behind.push(later);
        next = func.next_op(later);
    }
    (is_yield && !behind.iter().all(|&later| is_placeholder(func, later))).then_some(())?;
    rewrite(move |rw| {
        rw.seek(end);
        let unreached: Vec<Value> = rw.types(rw.operands(end)).iter().map(|ty| placeholder(rw, ty)).collect();
        unreached.into_iter().enumerate().for_each(|(position, value)| rw.set_operand(end, position, value));
        behind.into_iter().rev().for_each(|later| rw.erase(later));
    })
}

fn is_placeholder(func: &Func, op: Op) -> bool {
    matches!(
        func.kind(op),
        OpKind::Constant(_)
            | OpKind::Tensor(T::Empty | T::Cast)
            | OpKind::MemRef(M::Alloc { .. } | M::ReinterpretCast(_) | M::Cast)
    )
}
