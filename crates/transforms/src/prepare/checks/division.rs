//! Checks that divisors are not zero.

use std::sync::Arc;

use tensorlift_ir::ops::{Combiner, IntPredicate, LinalgOp, ScalarOp, Structured, VectorOp};
use tensorlift_ir::{Builder, Elem, Func, Op, OpKind, Scalar, Type};

use crate::prepare::bounds::Prover;

/// Checks the divisions of scalars and vectors, and returns whether any needed it.
///
/// A zero divisor is also replaced by one, so that a division cannot trap wherever it is moved.
pub(in crate::prepare) fn guard_divisions(func: &mut Func) -> bool {
    let mut divisions = func.walk();
    divisions.retain(|&op| may_divide_by_zero(func, op));
    for &op in &divisions {
        let mut b = Builder::before(func, op);
        let (divisor, ty) = (b.operand(op, 1), b.ty(b.operand(op, 1)).clone());
        let [zero, one] = [0, 1].map(|number| b.splat(Scalar::int(ty.elem(), number), &ty));
        let nonzero = b.apply(ScalarOp::CmpI(IntPredicate::Ne), &[divisor, zero]);
        let mut holds = nonzero;
        if ty.is_vector() {
            let row = Type::vector(&[ty.element_count().expect("a vector is small")], Elem::I1);
            let cast = if ty.rank() == 0 { VectorOp::Broadcast } else { VectorOp::ShapeCast };
            let row = b.value(cast, &[nonzero], row);
            holds = b.value(VectorOp::Reduction(Combiner::And), &[row], Elem::I1);
        }
        b.require(holds, "division by zero", &[]);
        let safe = b.apply(ScalarOp::Select, &[nonzero, divisor, one]);
        func.set_operand(op, 1, safe);
        if let Some(owner) = func.parent(op)
            && let OpKind::Linalg(LinalgOp::Structured(form)) = func.kind_mut(owner)
        {
            Arc::make_mut(form).name = Structured::GENERIC;
        }
    }
    !divisions.is_empty()
}

fn may_divide_by_zero(func: &Func, op: Op) -> bool {
    if !matches!(func.kind(op), OpKind::Scalar(scalar) if scalar.may_fault()) {
        return false;
    }
    let divisor = func.operand(op, 1);
    let is_positive = || func.ty(divisor).is_scalar() && Prover::new(func).range(divisor).min > 0;
    func.constant(divisor).map_or_else(|| !is_positive(), |constant| constant.bits() == 0)
}
