//! Conversions between element types.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I8, I32, I32X4, I64};
use cranelift_codegen::ir::{InstBuilder, Opcode};
use tensorlift_ir::Elem::{self, BF16, F16, I1};
use tensorlift_ir::ops::ScalarOp::{self, *};

use crate::emit::{Emitter, Reg};
use crate::vector::{Vector, scalar_type};

fn is_signed(op: ScalarOp) -> bool {
    matches!(op, ExtSI | IndexCast | SIToFP | FPToSI)
}

impl Emitter<'_> {
    /// `None` if a 16-bit float is converted, which only vectors can do.
    pub(super) fn cast_scalar(&mut self, op: ScalarOp, value: Reg, from: Elem, to: Elem) -> Option<Reg> {
        let (ty, signed) = (scalar_type(to), is_signed(op));
        let value = if from == I1 && signed { self.scale(value, -1) } else { value };
        let converted = match op {
            Bitcast => self.bitcast(ty, value),
            _ if matches!(from, F16 | BF16) || matches!(to, F16 | BF16) => return None,
            ExtF | TruncF if from == to => value,
            ExtF => self.ins().fpromote(F64, value),
            TruncF => self.ins().fdemote(F32, value),
            UIToFP if from.bits() == 64 => self.ins().fcvt_from_uint(ty, value),
            SIToFP | UIToFP => {
                let wide = self.resize_int(value, I64, signed);
                self.ins().fcvt_from_sint(ty, wide)
            }
            FPToUI if to.bits() == 64 => self.ins().fcvt_to_uint_sat(I64, value),
            FPToSI | FPToUI => {
                let wide = self.ins().fcvt_to_sint_sat(I64, value);
                let clamped = self.saturate(wide, to, signed);
                self.resize_int(clamped, ty, signed)
            }
            _ => self.resize_int(value, ty, signed),
        };
        Some(if to == I1 { self.with_literal(Opcode::Band, converted, 1) } else { converted })
    }

    /// Clamps signed lanes to the range of `to`.
    fn saturate(&mut self, value: Reg, to: Elem, signed: bool) -> Reg {
        if to.bits() == self.ty(value).lane_bits() {
            return value;
        }
        let bound = 1 << (to.bits() - u32::from(signed));
        let capped = self.with_literal(Opcode::Smin, value, bound - 1);
        self.with_literal(Opcode::Smax, capped, if signed { -bound } else { 0 })
    }

    pub(super) fn cast_vector(&mut self, op: ScalarOp, vector: &Vector, to: Elem) -> Vector {
        let (from, signed, operands) = (vector.elem, is_signed(op), std::slice::from_ref(vector));
        match (op, from, to) {
            _ if from == to => vector.clone(),
            (Bitcast, ..) => self.reinterpret(vector, to),
            (_, F16 | BF16, _) => {
                let wide = self.half_to_f32(vector);
                self.cast_vector(op, &wide, to)
            }
            // Going through `f32` would round twice.
            (_, Elem::F64, F16 | BF16) => self.call_math(op, operands, to),
            (_, _, F16 | BF16) => {
                let wide = self.cast_vector(op, vector, Elem::F32);
                self.f32_to_half(&wide, to)
            }
            (ExtF, ..) => Vector::build(to, vector.count, |_, position| {
                let pair = self.slice(vector, position * 2, 2);
                self.ins().fvpromote_low(pair.registers[0])
            }),
            (TruncF, ..) => {
                let spaced = Vector::build(to, vector.registers.len() * 4, |_, position| {
                    self.ins().fvdemote(vector.registers[position])
                });
                self.pick(&[spaced], vector.count, |position| Some((0, position / 2 * 4 + position % 2)))
            }
            (SIToFP | UIToFP, _, Elem::F32) if from.bits() <= 32 => {
                let words = self.cast_integers(vector, Elem::I32, signed);
                Vector::build(to, vector.count, |ty, position| match (signed, from) {
                    (false, Elem::I32) => self.ins().fcvt_from_uint(ty, words.registers[position]),
                    _ => self.ins().fcvt_from_sint(ty, words.registers[position]),
                })
            }
            (SIToFP | UIToFP, ..) if from.bits() < 32 + u32::from(signed) => {
                let words = self.cast_integers(vector, Elem::I32, signed);
                Vector::build(to, vector.count, |ty, position| {
                    let pair = self.slice(&words, position * 2, 2);
                    let wide = self.ins().swiden_low(pair.registers[0]);
                    self.ins().fcvt_from_sint(ty, wide)
                })
            }
            (FPToSI | FPToUI, Elem::F32, _) if to.bits() <= 32 => {
                let words = Vector::build(Elem::I32, vector.count, |_, position| {
                    let word = match (signed, to) {
                        (false, Elem::I32) => self.ins().fcvt_to_uint_sat(I32X4, vector.registers[position]),
                        _ => self.ins().fcvt_to_sint_sat(I32X4, vector.registers[position]),
                    };
                    self.saturate(word, to, signed)
                });
                self.cast_integers(&words, to, signed)
            }
            (SIToFP | UIToFP | FPToSI | FPToUI, ..) => self.lane_by_lane(op, operands, to),
            _ => self.cast_integers(vector, to, signed),
        }
    }

    fn cast_integers(&mut self, vector: &Vector, to: Elem, signed: bool) -> Vector {
        if to == I1 {
            let masks = vector.map(|register| {
                let (low_bit, one) =
                    (self.with_literal(Opcode::Band, register, 1), self.repeated(self.ty(register), 1));
                self.ins().icmp(IntCC::Equal, low_bit, one)
            });
            return masks.with_elem(to);
        }
        let resized = self.resize_lanes(vector, scalar_type(to), signed || vector.elem == I1).with_elem(to);
        if vector.elem == I1 && !signed {
            return resized.map(|mask| self.with_literal(Opcode::Band, mask, 1));
        }
        resized
    }

    /// `vector.bitcast`, in which an `i1` is one bit, and the first is the lowest.
    pub fn bitcast_vector(&mut self, vector: &Vector, to: Elem) -> Vector {
        match (vector.elem, to) {
            (I1, I1) => vector.clone(),
            (I1, _) => {
                let masks = self.canonical(vector);
                let words: Vec<Reg> =
                    masks.registers.iter().map(|&mask| self.ins().vhigh_bits(I32, mask)).collect();
                let bytes = (0..vector.count / 8).map(|position| {
                    let shifted = self.ins().ushr_imm_u(words[position / 2], position as i64 % 2 * 8);
                    self.ins().ireduce(I8, shifted)
                });
                let bytes: Vec<Reg> = bytes.collect();
                let bytes = self.join(Elem::I8, &bytes);
                self.reinterpret(&bytes, to)
            }
            (_, I1) => {
                let bytes = self.reinterpret(vector, Elem::I8);
                let count = bytes.count * 8;
                let bit = self.constant_vector(Elem::I8, 16, |position| 1 << (position % 8)).registers[0];
                let masks = self.pick(&[bytes], count, |position| Some((0, position / 8))).map(|spread| {
                    let kept = self.ins().band(spread, bit);
                    self.ins().icmp(IntCC::Equal, kept, bit)
                });
                masks.with_elem(I1)
            }
            _ => self.reinterpret(vector, to),
        }
    }
}
