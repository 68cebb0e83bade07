//! Random scalar expressions that cannot fault. They apply to vectors and tensors as well.

use tensorlift_ir::ops::{FloatPredicate, IntPredicate, ScalarOp, Signature};
use tensorlift_ir::{Elem, Scalar, Value};

use crate::generate::Generator;

impl Generator<'_> {
    /// A constant with the type of `like`, which must be static.
    pub(super) fn number_like(&mut self, like: Value, number: f64) -> Value {
        let ty = self.b.ty(like).clone();
        let elem = ty.elem();
        self.b.splat(
            if elem.is_float() { Scalar::float(elem, number) } else { Scalar::int(elem, number as i64) },
            &ty,
        )
    }

    pub(super) fn with_number(&mut self, op: ScalarOp, value: Value, number: f64) -> Value {
        let number = self.number_like(value, number);
        self.b.apply(op, &[value, number])
    }

    /// Any cast, or pair of casts, that leads to `to`.
    pub(super) fn converted(&mut self, value: Value, to: Elem) -> Value {
        use ScalarOp::*;
        let from = self.b.ty(value).elem();
        let mut either = |signed, unsigned| if self.chance(0.7) { signed } else { unsigned };
        let (op, next) = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            (false, false) if from == Elem::Index || to == Elem::Index => {
                (either(IndexCast, IndexCastUI), to)
            }
            (false, false) if from.bits() < to.bits() => (either(ExtSI, ExtUI), to),
            (false, false) => (TruncI, to),
            (false, true) if from == Elem::Index => (IndexCast, Elem::I64),
            (false, true) => (either(SIToFP, UIToFP), to),
            (true, false) => (either(FPToSI, FPToUI), if to == Elem::Index { Elem::I64 } else { to }),
            (true, true) if from.bits() == to.bits() => (ExtF, Elem::F32),
            (true, true) => (if from.bits() < to.bits() { ExtF } else { TruncF }, to),
        };
        let cast = self.b.convert(op, value, next);
        self.converted(cast, to)
    }

    /// A float made whole, finite and at most `bound` in size, and never -0.
    pub(super) fn tamed(&mut self, value: Value, bound: f64) -> Value {
        let above = self.with_number(ScalarOp::MaxNumF, value, -bound);
        let between = self.with_number(ScalarOp::MinNumF, above, bound);
        let whole = self.b.apply(ScalarOp::Floor, &[between]);
        self.with_number(ScalarOp::AddF, whole, 0.0)
    }

    /// An expression of type `elem` over `leaves`, which have one static shape. Its parts join the leaves.
    pub(super) fn expression(&mut self, leaves: &mut Vec<Value>, elem: Elem, depth: u32) -> Value {
        if depth == 0 {
            let leaf = self.one_of(leaves);
            return self.converted(leaf, elem);
        }
        let first = self.expression(leaves, elem, depth - 1);
        let value = match self.between(0, 19) {
            0..3 => {
                let (condition, other) = (self.condition(leaves, first), self.operand(leaves, first));
                self.b.apply(ScalarOp::Select, &[condition, first, other])
            }
            3 => {
                let detour = self.one_of(&Elem::ALL);
                let there = self.converted(first, detour);
                self.converted(there, elem)
            }
            4 if elem.is_float() => self.transcendental(first),
            _ => {
                let op = self.exact_op(elem);
                self.applied(op, first, leaves)
            }
        };
        leaves.push(value);
        value
    }

    fn operand(&mut self, leaves: &mut Vec<Value>, like: Value) -> Value {
        let elem = self.b.ty(like).elem();
        if self.chance(0.7) {
            let depth = u32::from(self.chance(0.2));
            return self.expression(leaves, elem, depth);
        }
        let number =
            self.one_of(&[0.0, -0.0, 1.0, -1.0, 2.0, 3.0, 0.5, 8.0, -7.0, 1e30, f64::NEG_INFINITY, f64::NAN]);
        self.number_like(like, number)
    }

    fn condition(&mut self, leaves: &mut Vec<Value>, first: Value) -> Value {
        let op = if self.b.ty(first).elem().is_float() {
            use FloatPredicate::*;
            let compare = ScalarOp::CmpF(
                self.one_of(&[Oeq, Ogt, Oge, Olt, Ole, One, Ord, Ueq, Ugt, Uge, Ult, Ule, Une, Uno]),
            );
            let classify = self.op_where(|op| op.signature() == Signature::Classify);
            if self.chance(0.85) { compare } else { classify }
        } else {
            use IntPredicate::*;
            ScalarOp::CmpI(self.one_of(&[Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]))
        };
        self.applied(op, first, leaves)
    }

    fn op_where(&mut self, wanted: impl Fn(ScalarOp) -> bool) -> ScalarOp {
        self.one_of(&ScalarOp::ALL.iter().copied().filter(|&op| wanted(op)).collect::<Vec<_>>())
    }

    /// An op from `elem` to `elem` on which the engines agree in every bit.
    pub(super) fn exact_op(&mut self, elem: Elem) -> ScalarOp {
        use ScalarOp::*;
        match (elem.is_float(), self.chance(0.5)) {
            (true, true) => self.one_of(&[AddF, SubF, MulF]),
            (false, true) => self.one_of(&[AddI, SubI, MulI]),
            (true, false) => {
                self.op_where(|op| matches!(op.signature(), Signature::Float(_)) && !op.is_transcendental())
            }
            (false, false) => self.op_where(|op| matches!(op.signature(), Signature::Int(_))),
        }
    }

    fn applied(&mut self, op: ScalarOp, first: Value, leaves: &mut Vec<Value>) -> Value {
        let count = match op.signature() {
            Signature::Int(count) | Signature::Float(count) => count,
            Signature::Classify => 1,
            _ => 2,
        };
        let mut operands = vec![first];
        operands.extend((1..count).map(|_| self.operand(leaves, first)));
        if op.may_fault() {
            let (zero, fallback) = (self.number_like(first, 0.0), self.number_like(first, -1.0));
            let is_zero = self.b.apply(ScalarOp::CmpI(IntPredicate::Eq), &[operands[1], zero]);
            operands[1] = self.b.apply(ScalarOp::Select, &[is_zero, fallback, operands[1]]);
        } else if op == ScalarOp::CopySign {
            operands[1] = self.with_number(ScalarOp::MaxNumF, operands[1], -1.0);
        }
        self.b.apply(op, &operands)
    }

    /// Takes one of seven whole numbers, and keeps only digits of the result that an error cannot reach.
    fn transcendental(&mut self, value: Value) -> Value {
        let elem = self.b.ty(value).elem();
        let wide = self.converted(value, if elem == Elem::F64 { elem } else { Elem::F32 });
        let argument = self.tamed(wide, 3.0);
        let op = self.op_where(|op| op.is_transcendental() && op.signature() == Signature::Float(1));
        let op = self.one_of(&[op, ScalarOp::Exp, ScalarOp::Tanh]);
        let result = self.b.apply(op, &[argument]);
        let scaled = self.with_number(ScalarOp::MulF, result, 8.0);
        let shifted = self.with_number(ScalarOp::AddF, scaled, 0.37);
        let coarse = self.b.apply(ScalarOp::Floor, &[shifted]);
        self.converted(coarse, elem)
    }
}
