//! `f16` and `bf16`, which are held as their bits and computed on as `f32`.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F32X4, I16X8, I32, I32X4};
use cranelift_codegen::ir::{InstBuilder, Opcode};
use tensorlift_ir::Elem;
use tensorlift_ir::ops::ScalarOp;

use crate::emit::{Emitter, Reg, Regs};
use crate::vector::Vector;

const F32_EXPONENT: i64 = 0x7f80_0000;
/// How many more fraction bits an `f32` has than an `f16`.
const EXTRA_FRACTION: i64 = 13;

impl Emitter<'_> {
    pub(super) fn through_f32(&mut self, op: ScalarOp, operands: &[Vector], result: Elem) -> Vector {
        let widen =
            |vector: &Vector| if vector.elem.is_float() { self.half_to_f32(vector) } else { vector.clone() };
        let operands: Vec<Vector> = operands.iter().map(widen).collect();
        if result == Elem::I1 {
            return self.vector_op(op, &operands, result);
        }
        let wide = self.vector_op(op, &operands, Elem::F32);
        self.f32_to_half(&wide, result)
    }

    pub(super) fn half_to_f32(&mut self, halves: &Vector) -> Vector {
        if halves.elem == Elem::BF16 {
            return self.pad_lanes(halves, F32, 1).with_elem(Elem::F32);
        }
        if self.target.has_f16c {
            return Vector::build(Elem::F32, halves.count, |_, position| {
                let four = self.slice(halves, position * 4, 4);
                self.hardware_f16_to_f32(four.registers[0])
            });
        }
        let words = self.resize_lanes(halves, I32, false);
        Vector::build(Elem::F32, halves.count, |_, position| self.f16_bits_to_f32(words.registers[position]))
    }

    pub(super) fn f32_to_half(&mut self, floats: &Vector, elem: Elem) -> Vector {
        let in_hardware = elem == Elem::F16 && self.target.has_f16c;
        let convert = |&register: &Reg| match elem {
            _ if in_hardware => self.hardware_f32_to_f16(register),
            Elem::F16 => self.f32_to_f16_bits(register),
            _ => self.f32_to_bf16_bits(register),
        };
        let converted: Regs = floats.registers.iter().map(convert).collect();
        if in_hardware {
            let spaced = Vector::build(elem, converted.len() * 8, |_, position| {
                self.bitcast(I16X8, converted[position])
            });
            return self.pick(&[spaced], floats.count, |position| Some((0, position / 4 * 8 + position % 4)));
        }
        Vector::build(elem, floats.count, |_, position| {
            self.ins()
                .unarrow(converted[2 * position], converted[(2 * position + 1).min(converted.len() - 1)])
        })
    }

    /// Applies a float instruction to integer lanes and a constant.
    fn as_float(&mut self, opcode: Opcode, bits: Reg, constant: f64) -> Reg {
        let (value, constant) = (self.bitcast(F32X4, bits), self.float(F32X4, constant));
        self.binary(opcode, value, constant)
    }

    fn f16_bits_to_f32(&mut self, bits: Reg) -> Reg {
        let magnitude = self.with_literal(Opcode::Band, bits, 0x7fff);
        let shifted = self.ins().ishl_imm_u(magnitude, EXTRA_FRACTION);
        // One product makes up for the different exponent bias, and normalises subnormals.
        let finite = self.as_float(Opcode::Fmul, shifted, 2_f64.powi(127 - 15));
        let largest = self.repeated(I32X4, 0x7bff);
        let is_special = self.ins().icmp(IntCC::SignedGreaterThan, magnitude, largest);
        let exponent = self.with_literal(Opcode::Band, is_special, F32_EXPONENT);
        let sign = self.ins().bxor(bits, magnitude);
        let sign = self.ins().ishl_imm_u(sign, 16);
        let high_bits = self.ins().bor(sign, exponent);
        let high_bits = self.bitcast(F32X4, high_bits);
        self.ins().bor(finite, high_bits)
    }

    fn f32_to_f16_bits(&mut self, value: Reg) -> Reg {
        let bits = self.bitcast(I32X4, value);
        let magnitude = self.with_literal(Opcode::Band, bits, 0x7fff_ffff);
        let capped = self.with_literal(Opcode::Smin, magnitude, 65536_f32.to_bits().into());
        // Adding a power of two whose last place is that of the result makes the hardware round to it.
        let smallest_normal = i64::from(2_f32.powi(-14).to_bits());
        let exponent = self.with_literal(Opcode::Band, capped, F32_EXPONENT);
        let exponent = self.with_literal(Opcode::Smax, exponent, smallest_normal);
        let power = self.with_literal(Opcode::Iadd, exponent, EXTRA_FRACTION << 23);
        let [float, float_power] = [capped, power].map(|reg| self.bitcast(F32X4, reg));
        let sum = self.ins().fadd(float, float_power);
        let sum = self.bitcast(I32X4, sum);
        // The leading one of a normal number is still there, and supplies the first step of the exponent.
        let significand = self.ins().isub(sum, power);
        let steps = self.with_literal(Opcode::Isub, exponent, smallest_normal);
        let steps = self.ins().ushr_imm_u(steps, EXTRA_FRACTION);
        let rounded = self.ins().iadd(steps, significand);
        let is_nan = self.ins().fcmp(FloatCC::NotEqual, value, value);
        let quiet = self.with_literal(Opcode::Band, is_nan, 0x200);
        let sign = self.ins().bxor(bits, magnitude);
        let sign = self.ins().ushr_imm_u(sign, 16);
        let extras = self.ins().bor(sign, quiet);
        self.ins().bor(rounded, extras)
    }

    fn f32_to_bf16_bits(&mut self, value: Reg) -> Reg {
        let bits = self.bitcast(I32X4, value);
        let truncated = self.ins().ushr_imm_u(bits, 16);
        let is_odd = self.with_literal(Opcode::Band, truncated, 1);
        let biased = self.with_literal(Opcode::Iadd, bits, 0x7fff);
        let biased = self.ins().iadd(biased, is_odd);
        let rounded = self.ins().ushr_imm_u(biased, 16);
        let is_nan = self.ins().fcmp(FloatCC::NotEqual, value, value);
        let quiet = self.with_literal(Opcode::Bor, truncated, 0x40);
        self.blend(is_nan, quiet, rounded)
    }
}
