//! Constants and identities of scalar ops.

use smallvec::SmallVec;
use tensorlift_ir::ops::{AffineOp, IntPredicate, ScalarOp};
use tensorlift_ir::{AffineExpr, Elem, Func, Op, OpKind, Scalar, Value};

use super::{replace_by, replace_by_constant, replace_by_index};
use crate::{Rewrite, rewrite};

pub(super) fn share_constant(func: &Func, op: Op) -> Option<Rewrite> {
    let scalar = func.scalar_constant(op)?;
    (func.shared_constant(scalar) != Some(op)).then_some(())?;
    rewrite(move |rw| {
        let shared = rw.share(op);
        if shared != rw.result(op) {
            rw.replace(op, &[shared]);
        }
    })
}

pub(super) fn fold_constants(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Scalar(scalar) = func.kind(op) else { return None };
    let operands = func.operands(op).iter().map(|&operand| func.constant(operand));
    let operands: SmallVec<[Scalar; 3]> = operands.collect::<Option<_>>()?;
    replace_by_constant(op, scalar.eval(&operands, func.ty(func.result(op)).elem())?)
}

/// The operands of the op that defines `value`, if that is `wanted`.
pub(super) fn operands_of(func: &Func, value: Value, wanted: ScalarOp) -> Option<&[Value]> {
    func.producer(value).filter(|(_, kind)| **kind == wanted.into()).map(|(op, _)| func.operands(op))
}

/// The right operand that leaves the left one as it is, and the one that is the result itself.
fn neutral_and_absorbing(op: ScalarOp, elem: Elem) -> [Option<Scalar>; 2] {
    use ScalarOp::*;
    let int = |number| Some(Scalar::int(elem, number));
    match op {
        AddI | SubI | XorI | ShlI | ShrSI | ShrUI => [int(0), None],
        OrI | MaxUI => [int(0), int(-1)],
        AndI | MinUI => [int(-1), int(0)],
        MulI => [int(1), int(0)],
        DivSI | DivUI | FloorDivSI | CeilDivSI | CeilDivUI => [int(1), None],
        MulF | DivF => [Some(Scalar::float(elem, 1.0)), None],
        AddF => [Some(Scalar::float(elem, -0.0)), None],
        SubF => [Some(Scalar::zero(elem)), None],
        _ => [None, None],
    }
}

pub(super) fn fold_identity(func: &Func, op: Op) -> Option<Rewrite> {
    use ScalarOp::*;
    let OpKind::Scalar(scalar) = *func.kind(op) else { return None };
    let ty = func.ty(func.result(op));
    // Equal operands of dynamic shape give no constant of that shape.
    let constant =
        |number| ty.static_shape().and_then(|_| replace_by_constant(op, Scalar::int(ty.elem(), number)));
    match *func.operands(op) {
        [source] => replace_by(op, undone(func, scalar, source).filter(|&origin| func.ty(origin) == ty)?),
        [left, right] if left == right => match scalar {
            AndI | OrI | MinSI | MinUI | MaxSI | MaxUI => replace_by(op, left),
            SubI | XorI => constant(0),
            _ => None,
        },
        [left, right] => {
            let commutes = matches!(scalar, AddI | MulI | AndI | OrI | XorI | MinUI | MaxUI | AddF | MulF);
            let (other, known) =
                if commutes && func.constant(left).is_some() { (right, left) } else { (left, right) };
            let (literal, [neutral, absorbing]) =
                (func.constant(known)?, neutral_and_absorbing(scalar, ty.elem()));
            match scalar {
                _ if Some(literal) == neutral => replace_by(op, other),
                _ if Some(literal) == absorbing => replace_by(op, known),
                RemSI | RemUI if literal.bits() == 1 => constant(0),
                _ => None,
            }
        }
        [condition, first, second] if scalar == Select => {
            let is_condition = func.ty(condition) == ty
                && [first, second].map(|arm| func.constant(arm))
                    == [true, false].map(|bit| Some(Scalar::bool(bit)));
            match func.constant(condition) {
                Some(known) => replace_by(op, if known.bits() == 1 { first } else { second }),
                None if is_condition => replace_by(op, condition),
                None => replace_by(op, Some(first).filter(|&first| first == second)?),
            }
        }
        _ => None,
    }
}

/// The value from which `source` was made, if applying `op` and ending at its type gives it back.
fn undone(func: &Func, op: ScalarOp, source: Value) -> Option<Value> {
    use ScalarOp::*;
    let (inner, OpKind::Scalar(first)) = func.producer(source)? else { return None };
    let origin = func.operand(inner, 0);
    let widened = func.ty(origin).elem().bits() <= func.ty(source).elem().bits();
    let undoes = matches!(
        (first, op),
        (IndexCast | IndexCastUI, IndexCast | IndexCastUI)
            | (ExtSI | ExtUI, TruncI)
            | (ExtF, TruncF)
            | (NegF, NegF)
            | (Bitcast, Bitcast)
    );
    (undoes && widened).then_some(origin)
}

pub(super) fn fold_affine(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Affine(AffineOp::Apply(map)) = func.kind(op) else { return None };
    let operand = |leaf: &AffineExpr| match leaf {
        AffineExpr::Dim(position) => Some(func.operand(op, *position)),
        AffineExpr::Symbol(position) => Some(func.operand(op, map.dims + position)),
        _ => None,
    };
    let known = |leaf: &AffineExpr| {
        operand(leaf)
            .and_then(|value| func.constant_int(value))
            .map_or_else(|| leaf.clone(), AffineExpr::Constant)
    };
    match map.results[0].substitute(&known) {
        AffineExpr::Constant(literal) => replace_by_index(op, literal.into()),
        expr => replace_by(op, operand(&expr)?),
    }
}

/// `value` as another one plus a constant.
fn offset(func: &Func, value: Value) -> Option<(Value, i64)> {
    let (op, OpKind::Scalar(scalar @ (ScalarOp::AddI | ScalarOp::SubI))) = func.producer(value)? else {
        return None;
    };
    let [left, right] = [0, 1].map(|side| func.operand(op, side));
    match (scalar, func.constant_int(left), func.constant_int(right)) {
        (ScalarOp::AddI, _, Some(amount)) => Some((left, amount)),
        (ScalarOp::AddI, Some(amount), _) => Some((right, amount)),
        (_, _, amount) => Some((left, amount?.wrapping_neg())),
    }
}

/// `value` as another one times a constant.
pub(super) fn multiple(func: &Func, value: Value) -> Option<(Value, i64)> {
    let factors = operands_of(func, value, ScalarOp::MulI)?;
    [0, 1].into_iter().find_map(|side| Some((factors[side], func.constant_int(factors[1 - side])?)))
}

/// Brings integer arithmetic to one spelling, so that equal extents become one value.
pub(super) fn gather_offsets(func: &Func, op: Op) -> Option<Rewrite> {
    use ScalarOp::*;
    let (OpKind::Scalar(scalar), &[left, right]) = (func.kind(op), func.operands(op)) else { return None };
    let (result, elem) = (func.result(op), func.ty(left).elem());
    let with_constant = |scalar: ScalarOp, base: Value, number: i64| {
        rewrite(move |rw| {
            let constant = rw.scalar(Scalar::int(elem, number));
            let combined = rw.apply(scalar, &[base, constant]);
            rw.replace(op, &[combined]);
        })
    };
    match scalar {
        AddI | SubI => {
            let added = operands_of(func, left, AddI).filter(|_| *scalar == SubI);
            if let Some(side) = added.and_then(|terms| terms.iter().position(|&term| term == right)) {
                return replace_by(op, added?[1 - side]).filter(|_| func.ty(result).is_scalar());
            }
            let (inner, outer_amount) = offset(func, result)?;
            let (base, inner_amount) = offset(func, inner)?;
            with_constant(AddI, base, inner_amount.wrapping_add(outer_amount))
        }
        MulI => {
            let (inner, outer_factor) = multiple(func, result)?;
            let (base, inner_factor) = multiple(func, inner)?;
            with_constant(MulI, base, inner_factor.wrapping_mul(outer_factor))
        }
        CmpI(IntPredicate::Eq) if elem == Elem::I64 && func.ty(result).is_scalar() => {
            let [left, right] =
                [left, right].map(|side| operands_of(func, side, IndexCast).map(|index| index[0]));
            let (left, right) = left.zip(right)?;
            rewrite(move |rw| {
                let equal = rw.compare(IntPredicate::Eq, left, right);
                rw.replace(op, &[equal]);
            })
        }
        _ => None,
    }
}
