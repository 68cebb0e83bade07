//! The value of each scalar op, which constant folding and the interpreter share.

use std::cmp::Ordering;

use super::{FloatPredicate, IntPredicate, ScalarOp, Signature};
use crate::{Elem, Scalar};

impl ScalarOp {
    /// The result, of element type `result`. `None` is a division by zero.
    #[inline]
    pub fn eval(self, operands: &[Scalar], result: Elem) -> Option<Scalar> {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        Some(match self.signature() {
            Signature::Int(_) => Scalar::int(result, self.on_ints(first, last)?),
            Signature::Float(_) | Signature::FloatAndInt => self.on_floats(operands),
            Signature::Compare | Signature::Classify => Scalar::bool(self.holds(first, last)),
            Signature::Select if first.bits() == 1 => operands[1],
            Signature::Select => last,
            Signature::Cast => self.cast(first, result),
        })
    }

    /// Only the low bits of the result count.
    fn on_ints(self, left: Scalar, right: Scalar) -> Option<i64> {
        use ScalarOp::*;
        if self.may_fault() && right.bits() == 0 {
            return None;
        }
        let width = left.elem().bits();
        let (a, b) = (left.signed(), right.signed());
        let (unsigned_a, unsigned_b) = (left.bits(), right.bits());
        let shift = unsigned_b & u64::from(width - 1);
        let inexact = || a.wrapping_rem(b) != 0;
        Some(match self {
            AbsI => a.wrapping_abs(),
            Ctlz => (unsigned_a.leading_zeros() - (64 - width)).into(),
            Cttz => unsigned_a.trailing_zeros().min(width).into(),
            Ctpop => unsigned_a.count_ones().into(),
            AddI => a.wrapping_add(b),
            SubI => a.wrapping_sub(b),
            MulI => a.wrapping_mul(b),
            DivSI => a.wrapping_div(b),
            DivUI => (unsigned_a / unsigned_b) as i64,
            CeilDivSI => a.wrapping_div(b) + i64::from(inexact() && (a < 0) == (b < 0)),
            CeilDivUI => unsigned_a.div_ceil(unsigned_b) as i64,
            FloorDivSI => a.wrapping_div(b) - i64::from(inexact() && (a < 0) != (b < 0)),
            RemSI => a.wrapping_rem(b),
            RemUI => (unsigned_a % unsigned_b) as i64,
            AndI => a & b,
            OrI => a | b,
            XorI => a ^ b,
            ShlI => a << shift,
            ShrSI => a >> shift,
            ShrUI => (unsigned_a >> shift) as i64,
            MinSI => a.min(b),
            MinUI => unsigned_a.min(unsigned_b) as i64,
            MaxSI => a.max(b),
            MaxUI => unsigned_a.max(unsigned_b) as i64,
            IPowI => integer_power(a, b),
            _ => unreachable!("{} takes no integers", self.name()),
        })
    }

    fn on_floats(self, operands: &[Scalar]) -> Scalar {
        use ScalarOp::*;
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let elem = first.elem();
        let sign = 1 << (elem.bits() - 1);
        // An f64 has over twice the digits of an f32, so one basic op in f64, rounded to f32, is the
        // same op in f32.
        let working = |value: f64| if elem == Elem::F64 { value } else { f64::from(value as f32) };
        let (a, b) = (first.to_f64(), last.to_f64());
        let value = match self {
            NegF => return Scalar::from_bits(elem, first.bits() ^ sign),
            AbsF => return Scalar::from_bits(elem, first.bits() & !sign),
            CopySign => return Scalar::from_bits(elem, first.bits() & !sign | last.bits() & sign),
            AddF => a + b,
            SubF => a - b,
            MulF => a * b,
            DivF => a / b,
            RemF => libm::fmod(a, b),
            MinimumF => extreme(a, b, Ordering::Less),
            MaximumF => extreme(a, b, Ordering::Greater),
            MinNumF | MaxNumF if a.is_nan() => b,
            MinNumF | MaxNumF if b.is_nan() => a,
            MinNumF => extreme(a, b, Ordering::Less),
            MaxNumF => extreme(a, b, Ordering::Greater),
            ClampF => extreme(extreme(a, b, Ordering::Less), operands[1].to_f64(), Ordering::Greater),
            Fma if elem == Elem::F64 => a.mul_add(operands[1].to_f64(), b),
            Fma => (a as f32).mul_add(operands[1].to_f64() as f32, b as f32).into(),
            Rsqrt => 1.0 / working(a.sqrt()),
            PowF => libm::pow(a, b),
            Atan2 => libm::atan2(a, b),
            // A large exponent loses its parity as an f64, so the sign is settled apart.
            FPowI => {
                libm::pow(a.abs(), last.signed() as f64).copysign(if last.bits() & 1 == 1 { a } else { 1.0 })
            }
            _ => self.unary_function()(a),
        };
        Scalar::float(elem, working(value))
    }

    fn unary_function(self) -> fn(f64) -> f64 {
        use ScalarOp::*;
        match self {
            Ceil => f64::ceil,
            Floor => f64::floor,
            Round => f64::round,
            RoundEven => f64::round_ties_even,
            Trunc => f64::trunc,
            Sqrt => f64::sqrt,
            Cbrt => libm::cbrt,
            Exp => libm::exp,
            Exp2 => libm::exp2,
            ExpM1 => libm::expm1,
            Log => libm::log,
            Log2 => libm::log2,
            Log10 => libm::log10,
            Log1p => libm::log1p,
            Sin => libm::sin,
            Cos => libm::cos,
            Tan => libm::tan,
            Asin => libm::asin,
            Acos => libm::acos,
            Atan => libm::atan,
            Sinh => libm::sinh,
            Cosh => libm::cosh,
            Tanh => libm::tanh,
            Asinh => libm::asinh,
            Acosh => libm::acosh,
            Atanh => libm::atanh,
            Erf => libm::erf,
            Erfc => libm::erfc,
            _ => unreachable!("{} is no function of one float", self.name()),
        }
    }

    fn holds(self, left: Scalar, right: Scalar) -> bool {
        match self {
            Self::CmpI(predicate) => predicate.holds(left, right),
            Self::CmpF(predicate) => predicate.holds(left.to_f64().partial_cmp(&right.to_f64())),
            Self::IsNaN => left.to_f64().is_nan(),
            Self::IsInf => left.to_f64().is_infinite(),
            Self::IsFinite => left.to_f64().is_finite(),
            Self::IsNormal => {
                let smallest = match left.elem() {
                    Elem::F16 => half::f16::MIN_POSITIVE.to_f64(),
                    Elem::F64 => f64::MIN_POSITIVE,
                    _ => f32::MIN_POSITIVE.into(),
                };
                (smallest..f64::INFINITY).contains(&left.to_f64().abs())
            }
            _ => unreachable!("{} is no predicate", self.name()),
        }
    }

    fn cast(self, value: Scalar, result: Elem) -> Scalar {
        use ScalarOp::*;
        let spare = 64 - result.bits();
        match self {
            ExtSI | IndexCast => Scalar::int(result, value.signed()),
            ExtUI | TruncI | IndexCastUI | Bitcast => Scalar::from_bits(result, value.bits()),
            ExtF | TruncF => Scalar::float(result, value.to_f64()),
            SIToFP if result == Elem::F64 => Scalar::float(result, value.signed() as f64),
            UIToFP if result == Elem::F64 => Scalar::float(result, value.bits() as f64),
            SIToFP => Scalar::float(result, (value.signed() as f32).into()),
            UIToFP => Scalar::float(result, (value.bits() as f32).into()),
            FPToSI => {
                Scalar::int(result, (value.to_f64() as i64).clamp(i64::MIN >> spare, i64::MAX >> spare))
            }
            FPToUI => Scalar::from_bits(result, (value.to_f64() as u64).min(u64::MAX >> spare)),
            _ => unreachable!("{} is no cast", self.name()),
        }
    }
}

impl IntPredicate {
    fn holds(self, left: Scalar, right: Scalar) -> bool {
        match self {
            Self::Eq => left.bits() == right.bits(),
            Self::Ne => left.bits() != right.bits(),
            Self::Slt => left.signed() < right.signed(),
            Self::Sle => left.signed() <= right.signed(),
            Self::Sgt => left.signed() > right.signed(),
            Self::Sge => left.signed() >= right.signed(),
            Self::Ult => left.bits() < right.bits(),
            Self::Ule => left.bits() <= right.bits(),
            Self::Ugt => left.bits() > right.bits(),
            Self::Uge => left.bits() >= right.bits(),
        }
    }
}

impl FloatPredicate {
    fn holds(self, order: Option<Ordering>) -> bool {
        use FloatPredicate::*;
        match order {
            None => matches!(self, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True),
            Some(Ordering::Less) => matches!(self, Olt | Ole | One | Ord | Ult | Ule | Une | True),
            Some(Ordering::Equal) => matches!(self, Oeq | Oge | Ole | Ord | Ueq | Uge | Ule | True),
            Some(Ordering::Greater) => matches!(self, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
        }
    }
}

/// The operand that lies further towards `side`, with -0 below +0. A NaN wins.
fn extreme(a: f64, b: f64, side: Ordering) -> f64 {
    if a.is_nan() || (!b.is_nan() && a.total_cmp(&b) == side) { a } else { b }
}

fn integer_power(base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.unsigned_abs() != 1 {
        return 0;
    }
    let exponent = exponent.unsigned_abs();
    (0..64 - exponent.leading_zeros()).rev().fold(1_i64, |power, bit| {
        power.wrapping_mul(power).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}
