//! Integer ops, on scalars and on single registers.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8X16, I16X8};
use cranelift_codegen::ir::{InstBuilder, Opcode};
use tensorlift_ir::Elem;
use tensorlift_ir::ops::{IntPredicate, ScalarOp};

use crate::emit::{Emitter, Reg};

impl Emitter<'_> {
    pub(super) fn integer_op(&mut self, op: ScalarOp, operands: &[Reg]) -> Option<Reg> {
        use ScalarOp::*;
        let (left, mut right) = (operands[0], operands[operands.len() - 1]);
        let ty = self.ty(left);
        if ty.is_vector() && matches!(op, ShlI | ShrSI | ShrUI) {
            right = self.splatted(right)?;
        }
        let opcode = match op {
            AddI => return Some(self.add(left, right)),
            SubI => return Some(self.subtract(left, right)),
            MulI if ty == I8X16 => return Some(self.multiply_bytes(left, right)),
            MulI => return Some(self.multiply(left, right)),
            AbsI => return Some(self.ins().iabs(left)),
            Ctlz => return (!ty.is_vector()).then(|| self.ins().clz(left)),
            Cttz => return (!ty.is_vector()).then(|| self.ins().ctz(left)),
            Ctpop => return (!ty.is_vector()).then(|| self.ins().popcnt(left)),
            AndI => Opcode::Band,
            OrI => Opcode::Bor,
            XorI => Opcode::Bxor,
            ShlI => Opcode::Ishl,
            ShrSI => Opcode::Sshr,
            ShrUI => Opcode::Ushr,
            MinSI => Opcode::Smin,
            MinUI => Opcode::Umin,
            MaxSI => Opcode::Smax,
            MaxUI => Opcode::Umax,
            _ if op.may_fault() => return self.divide(op, left, right),
            _ => return None,
        };
        Some(self.binary(opcode, left, right))
    }

    /// x86 multiplies no bytes, so the even and the odd ones go through 16-bit products.
    fn multiply_bytes(&mut self, left: Reg, right: Reg) -> Reg {
        let [left, right] = [left, right].map(|reg| self.bitcast(I16X8, reg));
        let product = self.ins().imul(left, right);
        let even = self.with_literal(Opcode::Band, product, 0xff);
        let (left, right) = (self.ins().ushr_imm_u(left, 8), self.with_literal(Opcode::Band, right, 0xff00));
        let odd = self.ins().imul(left, right);
        let both = self.ins().bor(even, odd);
        self.bitcast(I8X16, both)
    }

    /// Integer ops on one bit, where true is 1 unsigned and -1 signed, and a divisor is true.
    pub(super) fn boolean_op(&mut self, op: ScalarOp, operands: &[Reg]) -> Reg {
        use ScalarOp::*;
        let (left, right) = (operands[0], operands[operands.len() - 1]);
        match op {
            AddI | SubI | XorI => self.ins().bxor(left, right),
            MulI | AndI | MinUI | MaxSI => self.ins().band(left, right),
            OrI | MaxUI | MinSI => self.ins().bor(left, right),
            RemSI | RemUI => self.repeated(self.ty(left), 0),
            Ctlz | Cttz => self.not(left),
            IPowI => {
                let exponent_is_zero = self.not(right);
                self.ins().bor(left, exponent_is_zero)
            }
            _ => left,
        }
    }

    pub(super) fn compare_ints(&mut self, predicate: IntPredicate, operands: &[Reg], elem: Elem) -> Reg {
        let condition = match predicate {
            IntPredicate::Eq => IntCC::Equal,
            IntPredicate::Ne => IntCC::NotEqual,
            IntPredicate::Slt => IntCC::SignedLessThan,
            IntPredicate::Sle => IntCC::SignedLessThanOrEqual,
            IntPredicate::Sgt => IntCC::SignedGreaterThan,
            IntPredicate::Sge => IntCC::SignedGreaterThanOrEqual,
            IntPredicate::Ult => IntCC::UnsignedLessThan,
            IntPredicate::Ule => IntCC::UnsignedLessThanOrEqual,
            IntPredicate::Ugt => IntCC::UnsignedGreaterThan,
            IntPredicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
        };
        let sign = if elem == Elem::I1 && !self.ty(operands[0]).is_vector() { -1 } else { 1 };
        let [left, right] = [operands[0], operands[1]].map(|operand| self.scale(operand, sign));
        self.ins().icmp(condition, left, right)
    }
}
