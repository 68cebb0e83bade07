//! The scalar ops that stand for Rust's, which depend on signedness.

use tensorlift_ir::ops::{FloatPredicate, IntPredicate, ScalarOp};
use tensorlift_ir::{Builder, Elem, Scalar, Value};

use crate::DType;

/// One operation, as its ops for floats, for signed integers, and for unsigned ones and `bool`.
#[derive(Clone, Copy)]
pub(super) struct ByKind(pub ScalarOp, pub ScalarOp, pub ScalarOp);

impl ByKind {
    pub const ADD: Self = Self(ScalarOp::AddF, ScalarOp::AddI, ScalarOp::AddI);
    pub const MUL: Self = Self(ScalarOp::MulF, ScalarOp::MulI, ScalarOp::MulI);
    pub const MAX: Self = Self(ScalarOp::MaximumF, ScalarOp::MaxSI, ScalarOp::MaxUI);
    pub const MIN: Self = Self(ScalarOp::MinimumF, ScalarOp::MinSI, ScalarOp::MinUI);

    pub const fn always(op: ScalarOp) -> Self {
        Self(op, op, op)
    }

    pub const fn compare(float: FloatPredicate, signed: IntPredicate, unsigned: IntPredicate) -> Self {
        Self(ScalarOp::CmpF(float), ScalarOp::CmpI(signed), ScalarOp::CmpI(unsigned))
    }

    pub fn op(self, dtype: DType) -> ScalarOp {
        match dtype {
            _ if dtype.is_float() => self.0,
            _ if dtype.is_unsigned() => self.2,
            _ => self.1,
        }
    }
}

pub(super) fn number(dtype: DType, value: i64) -> Scalar {
    if dtype.is_float() {
        Scalar::float(dtype.elem(), value as f64)
    } else {
        Scalar::int(dtype.elem(), value)
    }
}

/// The lowest and the highest value.
pub(super) fn extremes(dtype: DType) -> [Scalar; 2] {
    let (elem, sign_bit) = (dtype.elem(), 1 << (dtype.elem().bits() - 1));
    match dtype {
        _ if dtype.is_float() => [f64::NEG_INFINITY, f64::INFINITY].map(|value| Scalar::float(elem, value)),
        _ if dtype.is_unsigned() => [0, u64::MAX].map(|bits| Scalar::from_bits(elem, bits)),
        _ => [sign_bit, sign_bit - 1].map(|bits| Scalar::from_bits(elem, bits)),
    }
}

/// Rust's `as`, and `!= 0` towards `bool`.
pub(super) fn convert(b: &mut Builder<'_>, value: Value, from: DType, to: DType) -> Value {
    use ScalarOp::*;
    let (source, target) = (from.elem(), to.elem());
    let by_sign = |dtype: DType, signed, unsigned| if dtype.is_unsigned() { unsigned } else { signed };
    let wide = |dtype: DType| if dtype.is_unsigned() { DType::U64 } else { DType::I64 };
    let mut through = |middle: DType| {
        let halfway = convert(b, value, from, middle);
        convert(b, halfway, middle, to)
    };
    let op = match (source.is_float(), target.is_float()) {
        _ if source == target => return value,
        _ if target == Elem::I1 => {
            let zero = b.scalar(Scalar::zero(source));
            return b.apply(
                ByKind::compare(FloatPredicate::Une, IntPredicate::Ne, IntPredicate::Ne).op(from),
                &[value, zero],
            );
        }
        (true, true) if source.bits() == target.bits() => return through(DType::F32),
        (true, false) if target == Elem::Index => return through(wide(to)),
        (false, true) if source == Elem::Index => return through(wide(from)),
        (true, true) if source.bits() < target.bits() => ExtF,
        (true, true) => TruncF,
        (true, false) => by_sign(to, FPToSI, FPToUI),
        (false, true) => by_sign(from, SIToFP, UIToFP),
        _ if source == Elem::Index || target == Elem::Index => by_sign(from, IndexCast, IndexCastUI),
        _ if source.bits() < target.bits() => by_sign(from, ExtSI, ExtUI),
        _ => TruncI,
    };
    b.convert(op, value, target)
}
