//! Integer division, which never traps, and multiplies where the divisor is a constant.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Opcode};
use tensorlift_ir::ops::ScalarOp;

use crate::emit::{Emitter, Reg};

impl Emitter<'_> {
    /// `None` for a vector, unless shifts and masks do the job.
    pub fn divide(&mut self, op: ScalarOp, dividend: Reg, divisor: Reg) -> Option<Reg> {
        use ScalarOp::*;
        let ty = self.ty(dividend);
        let power = self.literal(divisor).filter(|&literal| literal > 1 && literal.count_ones() == 1);
        let shift = power.map(|power| i64::from(power.trailing_zeros()));
        match (op, shift) {
            (DivUI, Some(shift)) => return Some(self.ins().ushr_imm_u(dividend, shift)),
            (FloorDivSI, Some(shift)) => return Some(self.ins().sshr_imm_u(dividend, shift)),
            (RemUI, Some(shift)) => return Some(self.with_literal(Opcode::Band, dividend, (1 << shift) - 1)),
            (DivSI, Some(shift)) => return Some(self.shift_towards_zero(dividend, shift)),
            _ if ty.is_vector() => return None,
            _ => {}
        }
        let signed = matches!(op, DivSI | CeilDivSI | FloorDivSI | RemSI);
        let [dividend, divisor] = [dividend, divisor].map(|reg| self.resize_int(reg, I64, signed));
        let quotient = if signed {
            self.signed_quotient(dividend, divisor)
        } else {
            self.unsigned_quotient(dividend, divisor)
        };
        let result = if matches!(op, DivSI | DivUI) {
            quotient
        } else {
            let product = self.multiply(quotient, divisor);
            let remainder = self.subtract(dividend, product);
            if matches!(op, RemSI | RemUI) { remainder } else { self.round(op, quotient, remainder, divisor) }
        };
        Some(self.resize_int(result, ty, signed))
    }

    /// Moves a truncated quotient one step if the division is inexact in the op's direction.
    fn round(&mut self, op: ScalarOp, quotient: Reg, remainder: Reg, divisor: Reg) -> Reg {
        let mut moves = self.ins().icmp_imm_s(IntCC::NotEqual, remainder, 0);
        let down = op == ScalarOp::FloorDivSI;
        if op != ScalarOp::CeilDivUI {
            let signs = self.ins().bxor(remainder, divisor);
            let condition = if down { IntCC::SignedLessThan } else { IntCC::SignedGreaterThanOrEqual };
            let on_that_side = self.ins().icmp_imm_s(condition, signs, 0);
            moves = self.ins().band(moves, on_that_side);
        }
        let step = self.ins().uextend(I64, moves);
        self.binary(if down { Opcode::Isub } else { Opcode::Iadd }, quotient, step)
    }

    fn shift_towards_zero(&mut self, dividend: Reg, shift: i64) -> Reg {
        let bits = i64::from(self.ty(dividend).lane_bits());
        let sign = self.ins().sshr_imm_u(dividend, bits - 1);
        let bias = self.ins().ushr_imm_u(sign, bits - shift);
        let biased = self.add(dividend, bias);
        self.ins().sshr_imm_u(biased, shift)
    }

    pub fn unsigned_quotient(&mut self, dividend: Reg, divisor: Reg) -> Reg {
        let Some(divisor) = self.literal(divisor).map(|literal| (literal as u64).max(1)) else {
            let divisor = self.with_literal(Opcode::Umax, divisor, 1);
            return self.ins().udiv(dividend, divisor);
        };
        let shift = i64::from(divisor.ilog2());
        match self.literal(dividend) {
            Some(literal) => return self.index((literal as u64 / divisor) as i64),
            None if divisor == 1 => return dividend,
            None if divisor.is_power_of_two() => return self.ins().ushr_imm_u(dividend, shift),
            None => {}
        }
        // Granlund and Montgomery: multiply by a rounded-up reciprocal, of 65 bits where 64 are too few.
        let divisor = u128::from(divisor);
        let reciprocal = (1_u128 << (64 + shift)).div_ceil(divisor);
        let scaled = if reciprocal * divisor - (1 << (64 + shift)) <= 1 << shift {
            self.with_literal(Opcode::Umulhi, dividend, reciprocal as i64)
        } else {
            let low_bits = (((2 << shift) - divisor) << 64) / divisor + 1;
            let high = self.with_literal(Opcode::Umulhi, dividend, low_bits as i64);
            let rest = self.ins().isub(dividend, high);
            let half = self.ins().ushr_imm_u(rest, 1);
            self.ins().iadd(high, half)
        };
        self.ins().ushr_imm_u(scaled, shift)
    }

    fn signed_quotient(&mut self, dividend: Reg, divisor: Reg) -> Reg {
        let Some(divisor) = self.literal(divisor) else {
            // Dividing by -1 may trap, and is the same as multiplying by it.
            let above = self.with_literal(Opcode::Iadd, divisor, 1);
            let (traps, one) = (self.ins().icmp_imm_u(IntCC::UnsignedLessThan, above, 2), self.index(1));
            let (factor, divisor) =
                (self.ins().select(traps, divisor, one), self.ins().select(traps, one, divisor));
            let quotient = self.ins().sdiv(dividend, divisor);
            return self.ins().imul(quotient, factor);
        };
        let magnitude = divisor.unsigned_abs().max(1);
        let shift = i64::from(magnitude.ilog2());
        let quotient = if magnitude == 1 {
            dividend
        } else if magnitude.is_power_of_two() {
            self.shift_towards_zero(dividend, shift)
        } else {
            let reciprocal = (1_u128 << (64 + shift)) / u128::from(magnitude) + 1;
            let high = self.with_literal(Opcode::Smulhi, dividend, reciprocal as i64);
            let scaled = self.ins().iadd(high, dividend);
            let (floor, sign) = (self.ins().sshr_imm_u(scaled, shift), self.ins().sshr_imm_u(dividend, 63));
            self.ins().isub(floor, sign)
        };
        self.scale(quotient, divisor.signum())
    }
}
