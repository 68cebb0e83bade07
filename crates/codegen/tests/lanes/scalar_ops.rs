//! Every `arith` and `math` op, on every element type, against `ScalarOp::eval`.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use tensorlift_ir::ops::{FloatPredicate, IntPredicate, ScalarOp, Signature};
use tensorlift_ir::{Elem, Scalar, Type};

use crate::{Kernel, interesting, interesting_lanes, lane_count};

/// The operand types and the result type of each valid use of `op`.
fn uses(op: ScalarOp) -> Vec<(Vec<Elem>, Elem)> {
    use ScalarOp::*;
    let pairs = Elem::ALL.into_iter().flat_map(|from| Elem::ALL.map(|to| (from, to)));
    let valid = |(from, to): (Elem, Elem)| {
        let (same, kinds) = (from == to, (from.is_float(), to.is_float()));
        let indices = [from, to].iter().filter(|&&elem| elem == Elem::Index).count();
        let (operands, result, allowed) = match op.signature() {
            Signature::Int(arity) => (vec![from; arity], to, same && !from.is_float()),
            Signature::Float(arity) => (vec![from; arity], to, same && from.is_float()),
            Signature::Compare => (vec![from; 2], Elem::I1, same && from.is_float() == matches!(op, CmpF(_))),
            Signature::Classify => (vec![from], Elem::I1, same && from.is_float()),
            Signature::FloatAndInt => (vec![from, to], from, kinds == (true, false) && indices == 0),
            Signature::Select => (vec![Elem::I1, to, to], to, same),
            Signature::Cast => {
                let allowed = match op {
                    IndexCast | IndexCastUI => kinds == (false, false) && indices == 1,
                    _ if indices > 0 => false,
                    ExtSI | ExtUI | ExtF => kinds == (op == ExtF, op == ExtF) && from.bits() < to.bits(),
                    TruncI | TruncF => kinds == (op == TruncF, op == TruncF) && from.bits() > to.bits(),
                    SIToFP | UIToFP => kinds == (false, true),
                    FPToSI | FPToUI => kinds == (true, false),
                    _ => from.bits() == to.bits(),
                };
                (vec![from], to, allowed)
            }
        };
        allowed.then_some((operands, result))
    };
    pairs.filter_map(valid).collect()
}

fn agree(op: ScalarOp, expected: Scalar, actual: Scalar) -> bool {
    let is_nan = |scalar: Scalar| scalar.elem().is_float() && scalar.to_f64().is_nan();
    let tolerance = if op.is_transcendental() { 4 } else { 0 };
    is_nan(expected) == is_nan(actual)
        && (is_nan(expected) || expected.bits().abs_diff(actual.bits()) <= tolerance)
}

/// With `constant`, the last operand is known at compile time. No lanes stands for a scalar.
fn check(
    rng: &mut SmallRng,
    op: ScalarOp,
    (elems, result): &(Vec<Elem>, Elem),
    lanes: i64,
    constant: Option<Scalar>,
) {
    let shaped = |elem: Elem| if lanes == 0 { Type::scalar(elem) } else { Type::vector(&[lanes], elem) };
    let (params, result) = (elems.iter().copied().map(shaped).collect::<Vec<Type>>(), shaped(*result));
    let last = params.len() - 1;
    let kernel = Kernel::new(&params, &result, |builder, arguments| {
        let mut operands = arguments.to_vec();
        operands[last] = constant.map_or(operands[last], |constant| builder.splat(constant, &params[last]));
        builder.value(op, &operands, result.clone())
    });
    for _ in 0..240 / lane_count(&result) {
        let mut arguments: Vec<Vec<Scalar>> = params.iter().map(|ty| interesting_lanes(rng, ty)).collect();
        constant.into_iter().for_each(|constant| arguments[last].fill(constant));
        for (lane, actual) in kernel.call(&arguments).into_iter().enumerate() {
            let operands: Vec<Scalar> = arguments.iter().map(|argument| argument[lane]).collect();
            let expected = op.eval(&operands, result.elem());
            assert!(
                expected.is_none_or(|expected| agree(op, expected, actual)),
                "{op:?}{operands:x?} on {lanes} lanes with {constant:x?} is {expected:x?}, not {actual:x?}"
            );
        }
    }
}

fn check_all(ops: impl IntoIterator<Item = ScalarOp>) {
    let mut rng = SmallRng::seed_from_u64(1);
    for (op, types) in ops.into_iter().flat_map(|op| uses(op).into_iter().map(move |types| (op, types))) {
        [0, 3, 21].into_iter().for_each(|lanes| check(&mut rng, op, &types, lanes, None));
    }
}

#[test]
fn arithmetic() {
    check_all(
        ScalarOp::ALL
            .iter()
            .copied()
            .filter(|op| !matches!(op.signature(), Signature::Cast | Signature::Compare)),
    );
}

#[test]
fn casts() {
    check_all(ScalarOp::ALL.iter().copied().filter(|op| op.signature() == Signature::Cast));
}

#[test]
fn comparisons() {
    use {FloatPredicate as F, IntPredicate::*};
    check_all([Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge].map(ScalarOp::CmpI));
    check_all([F::False, F::Oeq, F::Ogt, F::Oge, F::Olt, F::Ole, F::One, F::Ord].map(ScalarOp::CmpF));
    check_all([F::Ueq, F::Ugt, F::Uge, F::Ult, F::Ule, F::Une, F::Uno, F::True].map(ScalarOp::CmpF));
}

#[test]
fn constant_operands() {
    use ScalarOp::*;
    let mut rng = SmallRng::seed_from_u64(2);
    let divisions = ScalarOp::ALL.iter().copied().filter(|op| op.may_fault());
    let others =
        [AddI, SubI, MulI, ShlI, ShrSI, ShrUI, MinimumF, MaximumF, MinNumF, MaxNumF, ClampF, TruncF, ExtSI];
    for op in divisions.chain(others) {
        for types in uses(op) {
            let elem = types.0[0];
            let sign = 1 << (elem.bits() - 1);
            let chosen = if elem.is_float() { &[0, sign][..] } else { &[-1, sign, 3, 7, 8] };
            let constants = chosen.iter().map(|&bits| Scalar::int(elem, bits));
            let constants: Vec<Scalar> =
                constants.chain([(); 3].map(|()| interesting(&mut rng, elem))).collect();
            for (constant, lanes) in constants.into_iter().zip([0, 5].into_iter().cycle()) {
                check(&mut rng, op, &types, lanes, Some(constant));
            }
        }
    }
}

#[test]
fn every_half_survives_f32_and_every_tie_rounds_to_even() {
    for elem in [Elem::F16, Elem::BF16] {
        let (halves, floats) = (Type::vector(&[8], elem), Type::vector(&[8], Elem::F32));
        let convert = |op: ScalarOp, from: &Type, to: &Type| {
            let kernel = Kernel::new(std::slice::from_ref(from), to, |builder, operands| {
                builder.value(op, operands, to.clone())
            });
            let result = to.elem();
            move |inputs: Vec<Scalar>| {
                let outputs = kernel.call(std::slice::from_ref(&inputs));
                for (&input, &output) in inputs.iter().zip(&outputs) {
                    assert!(
                        agree(op, op.eval(&[input], result).unwrap(), output),
                        "{op:?} of {input:x?} is not {output:x?}"
                    );
                }
                outputs
            }
        };
        let (extend, truncate) =
            (convert(ScalarOp::ExtF, &halves, &floats), convert(ScalarOp::TruncF, &floats, &halves));
        let half_step = if elem == Elem::F16 { 1 << 12 } else { 1 << 15 };
        for first in (0..1 << 16).step_by(8) {
            let wide = extend((first..first + 8).map(|bits| Scalar::from_bits(elem, bits)).collect());
            for nudge in [0, half_step, half_step + 1] {
                truncate(
                    wide.iter().map(|float| Scalar::from_bits(Elem::F32, float.bits() + nudge)).collect(),
                );
            }
        }
    }
}
