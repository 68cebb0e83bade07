//! Float ops, on scalars and on single registers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, I8};
use cranelift_codegen::ir::{InstBuilder, Opcode};
use tensorlift_ir::ops::{FloatPredicate, ScalarOp, Signature};
use tensorlift_ir::{Elem, Scalar};

use crate::emit::{Emitter, Reg};

impl Emitter<'_> {
    pub(super) fn float_op(&mut self, op: ScalarOp, operands: &[Reg], elem: Elem) -> Option<Reg> {
        use ScalarOp::*;
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let ty = self.ty(first);
        Some(match op {
            _ if op.signature() == Signature::Classify => self.classify(op, first, elem),
            // Scalars take the vector form too, because Cranelift builds their masks in integer registers.
            NegF | AbsF | CopySign if ty.is_vector() || ty.is_int() => self.sign_op(op, first, last),
            _ if matches!(elem, Elem::F16 | Elem::BF16) => return None,
            CmpF(predicate) => self.compare_floats(predicate, first, last),
            AddF => self.ins().fadd(first, last),
            SubF => self.ins().fsub(first, last),
            MulF => self.ins().fmul(first, last),
            DivF => self.ins().fdiv(first, last),
            Sqrt => self.ins().sqrt(first),
            Ceil => self.ins().ceil(first),
            Floor => self.ins().floor(first),
            Trunc => self.ins().trunc(first),
            RoundEven => self.ins().nearest(first),
            Fma if self.target.has_fma => self.ins().fma(first, operands[1], last),
            Rsqrt => {
                let (one, root) = (self.float(ty, 1.0), self.ins().sqrt(first));
                self.ins().fdiv(one, root)
            }
            _ if !ty.is_vector() => return None,
            Round => {
                // A whole half would carry the largest float below one half up to 1.
                let nudge =
                    if ty.lane_type() == F32 { 0.5_f32.next_down().into() } else { 0.5_f64.next_down() };
                let nudge = self.float(ty, nudge);
                let nudge = self.sign_op(CopySign, nudge, first);
                let nudged = self.ins().fadd(first, nudge);
                self.ins().trunc(nudged)
            }
            MinimumF | MaximumF => self.extreme(op == MaximumF, first, last, elem),
            MinNumF | MaxNumF => self.extreme_number(op == MaxNumF, first, last, elem),
            ClampF => {
                let capped = self.extreme(false, first, last, elem);
                self.extreme(true, capped, operands[1], elem)
            }
            _ => return None,
        })
    }

    fn sign_op(&mut self, op: ScalarOp, value: Reg, sign_source: Reg) -> Reg {
        let sign = 1 << (self.ty(value).lane_bits() - 1);
        if op == ScalarOp::NegF {
            return self.with_literal(Opcode::Bxor, value, sign);
        }
        let magnitude = self.with_literal(Opcode::Band, value, !sign);
        if op == ScalarOp::AbsF {
            return magnitude;
        }
        let sign = self.with_literal(Opcode::Band, sign_source, sign);
        self.ins().bor(magnitude, sign)
    }

    fn classify(&mut self, op: ScalarOp, value: Reg, elem: Elem) -> Reg {
        let bits = self.bitcast(self.ty(value).as_int(), value);
        let magnitude = self.sign_op(ScalarOp::AbsF, bits, bits);
        let infinity = Scalar::float(elem, f64::INFINITY).signed();
        let mut compare = |condition, bound| {
            let bound = self.repeated(self.ty(magnitude), bound);
            self.ins().icmp(condition, magnitude, bound)
        };
        match op {
            ScalarOp::IsNaN => compare(IntCC::SignedGreaterThan, infinity),
            ScalarOp::IsInf => compare(IntCC::Equal, infinity),
            ScalarOp::IsFinite => compare(IntCC::SignedLessThan, infinity),
            _ => {
                let finite = compare(IntCC::SignedLessThan, infinity);
                let has_exponent = compare(IntCC::SignedGreaterThan, (1 << infinity.trailing_zeros()) - 1);
                self.ins().band(finite, has_exponent)
            }
        }
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, left: Reg, right: Reg) -> Reg {
        use FloatPredicate::*;
        let ty = self.ty(left);
        // Each unordered predicate is the negation of an ordered one.
        let mut test = |condition| self.ins().fcmp(condition, left, right);
        let ordered = match predicate {
            Une => return test(FloatCC::NotEqual),
            Uno => return test(FloatCC::Unordered),
            Ord => test(FloatCC::Ordered),
            Oeq => test(FloatCC::Equal),
            Ogt | Ule => test(FloatCC::GreaterThan),
            Oge | Ult => test(FloatCC::GreaterThanOrEqual),
            Olt | Uge => test(FloatCC::LessThan),
            Ole | Ugt => test(FloatCC::LessThanOrEqual),
            One | Ueq => {
                let (less, greater) = (test(FloatCC::LessThan), test(FloatCC::GreaterThan));
                self.ins().bor(less, greater)
            }
            False | True => self.repeated(if ty.is_vector() { ty.as_int() } else { I8 }, 0),
        };
        if matches!(predicate, Ule | Ult | Uge | Ugt | Ueq | True) { self.not(ordered) } else { ordered }
    }

    /// x86's own minimum or maximum: `fallback` if the two are equal or either is NaN.
    fn extreme_or(&mut self, maximum: bool, other: Reg, fallback: Reg) -> Reg {
        let (low, high) = if maximum { (fallback, other) } else { (other, fallback) };
        let wins = self.ins().fcmp(FloatCC::LessThan, low, high);
        self.blend(wins, other, fallback)
    }

    /// A constant operand that is no NaN, with its value and the other operand.
    fn constant_operand(&self, left: Reg, right: Reg, elem: Elem) -> Option<(Reg, f64, Reg)> {
        [(right, left), (left, right)].into_iter().find_map(|(constant, other)| {
            let value = Scalar::int(elem, self.literal(constant)?).to_f64();
            (!value.is_nan()).then_some((constant, value, other))
        })
    }

    /// The minimum or maximum, with -0 below +0, and NaN if either operand is.
    fn extreme(&mut self, maximum: bool, left: Reg, right: Reg, elem: Elem) -> Reg {
        if !self.target.is_x86 {
            return self.binary(if maximum { Opcode::Fmax } else { Opcode::Fmin }, left, right);
        }
        if let Some((constant, value, other)) = self.constant_operand(left, right, elem) {
            if value != 0.0 || value.is_sign_negative() == maximum {
                return self.extreme_or(maximum, constant, other);
            } else if maximum {
                // Adding +0 turns -0 into +0, and changes nothing else.
                let greater = self.extreme_or(maximum, constant, other);
                return self.ins().fadd(greater, constant);
            }
        }
        // The two orders differ only for zeros, whose signs are then merged, and for NaN.
        let (one, another) = (self.extreme_or(maximum, left, right), self.extreme_or(maximum, right, left));
        if !maximum {
            return self.ins().bor(one, another);
        }
        let (both, unordered) =
            (self.ins().band(one, another), self.ins().fcmp(FloatCC::Unordered, left, right));
        let nan = self.bitcast(self.ty(left), unordered);
        self.ins().bor(both, nan)
    }

    /// Like `extreme`, but a NaN loses to a number.
    fn extreme_number(&mut self, maximum: bool, left: Reg, right: Reg, elem: Elem) -> Reg {
        if let Some((constant, value, other)) = self.constant_operand(left, right, elem)
            && (value != 0.0 || value.is_sign_negative() != maximum)
        {
            return self.extreme_or(maximum, other, constant);
        }
        let [left, right] = [(left, right), (right, left)].map(|(operand, other)| {
            let is_number = self.ins().fcmp(FloatCC::Equal, operand, operand);
            self.blend(is_number, operand, other)
        });
        self.extreme(maximum, left, right, elem)
    }
}
