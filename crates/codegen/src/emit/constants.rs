//! Constants, and the integer arithmetic that folds them.
//!
//! A constant starts out in no block. Each instruction that uses it gets a copy nearby, so that no
//! constant occupies a register from one loop nest to the next.

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::{F32, F64, I64};
use cranelift_codegen::ir::{self as clif, Inst, InstBuilder, InstructionData, Opcode};

use super::{Emitter, Reg, Regs};

pub(super) fn is_constant(data: InstructionData) -> bool {
    matches!(data.opcode(), Opcode::Iconst | Opcode::F32const | Opcode::F64const | Opcode::Vconst)
}

fn lane_mask(ty: clif::Type) -> u128 {
    u128::MAX >> (128 - ty.lane_bits())
}

impl Emitter<'_> {
    pub fn constant(&mut self, ty: clif::Type, bits: u128) -> Reg {
        match ty {
            F32 => self.ins().f32const(Ieee32::with_bits(bits as u32)),
            F64 => self.ins().f64const(Ieee64::with_bits(bits as u64)),
            _ if ty.is_vector() => {
                let constant = self.builder.func.dfg.constants.insert(bits.to_le_bytes()[..].into());
                self.ins().vconst(ty, constant)
            }
            _ => self.ins().iconst(ty, (bits & lane_mask(ty)) as i64),
        }
    }

    /// A scalar, or a vector with these bits in every lane.
    pub fn repeated(&mut self, ty: clif::Type, bits: i64) -> Reg {
        self.constant(ty, (bits as u128 & lane_mask(ty)) * (u128::MAX / lane_mask(ty)))
    }

    pub fn float(&mut self, ty: clif::Type, value: f64) -> Reg {
        let bits = if ty.lane_type() == F32 { (value as f32).to_bits().into() } else { value.to_bits() };
        self.repeated(ty, bits as i64)
    }

    pub fn index(&mut self, value: i64) -> Reg {
        self.ins().iconst(I64, value)
    }

    /// The bits of a constant.
    pub fn bits(&self, reg: Reg) -> Option<u128> {
        Some(match self.definition(reg)? {
            InstructionData::UnaryImm { imm, .. } => imm.bits() as u128 & lane_mask(self.ty(reg)),
            InstructionData::UnaryIeee32 { imm, .. } => imm.bits().into(),
            InstructionData::UnaryIeee64 { imm, .. } => imm.bits().into(),
            InstructionData::UnaryConst { constant_handle, .. } => {
                u128::from_le_bytes(self.dfg().constants.get(constant_handle).as_slice().try_into().ok()?)
            }
            _ => return None,
        })
    }

    /// The sign-extended bits of a scalar constant, or of a vector constant whose lanes are all the same.
    pub fn literal(&self, reg: Reg) -> Option<i64> {
        let (bits, ty) = (self.bits(reg)?, self.ty(reg));
        let spare = 64 - ty.lane_bits();
        let uniform = !ty.is_vector() || bits == bits.rotate_left(ty.lane_bits());
        uniform.then_some((bits as i64) << spare >> spare)
    }

    /// A binary instruction whose second operand has `bits` in every lane.
    pub fn with_literal(&mut self, opcode: Opcode, left: Reg, bits: i64) -> Reg {
        let right = self.repeated(self.ty(left), bits);
        self.binary(opcode, left, right)
    }

    pub fn add(&mut self, left: Reg, right: Reg) -> Reg {
        match (self.literal(left), self.literal(right)) {
            (Some(a), Some(b)) => self.repeated(self.ty(left), a.wrapping_add(b)),
            (_, Some(0)) => left,
            (Some(_), None) => self.add(right, left),
            _ => self.ins().iadd(left, right),
        }
    }

    pub fn subtract(&mut self, left: Reg, right: Reg) -> Reg {
        let Some(literal) = self.literal(right) else { return self.ins().isub(left, right) };
        let negated = self.repeated(self.ty(left), literal.wrapping_neg());
        self.add(left, negated)
    }

    pub fn multiply(&mut self, left: Reg, right: Reg) -> Reg {
        match (self.literal(left), self.literal(right)) {
            (_, Some(factor)) => self.scale(left, factor),
            (Some(factor), _) => self.scale(right, factor),
            _ => self.ins().imul(left, right),
        }
    }

    pub fn scale(&mut self, reg: Reg, factor: i64) -> Reg {
        match (self.literal(reg), factor) {
            (Some(literal), _) => self.repeated(self.ty(reg), literal.wrapping_mul(factor)),
            (_, 0) => self.repeated(self.ty(reg), 0),
            (_, 1) => reg,
            (_, -1) => self.ins().ineg(reg),
            _ if factor.count_ones() == 1 => self.ins().ishl_imm_u(reg, i64::from(factor.trailing_zeros())),
            _ => self.with_literal(Opcode::Imul, reg, factor),
        }
    }

    /// Extends or truncates a scalar integer.
    pub fn resize_int(&mut self, reg: Reg, ty: clif::Type, signed: bool) -> Reg {
        let from = self.ty(reg);
        match self.literal(reg) {
            _ if from == ty => reg,
            Some(literal) => {
                self.repeated(ty, if signed { literal } else { literal & lane_mask(from) as i64 })
            }
            None if from.bits() > ty.bits() => self.ins().ireduce(ty, reg),
            None if ty == I64
                && let Some(extended) = self.extending_load(reg, signed) =>
            {
                extended
            }
            None if signed => self.ins().sextend(ty, reg),
            None => self.ins().uextend(ty, reg),
        }
    }

    /// The bits of a scalar, zero-extended to 64.
    pub fn as_word(&mut self, reg: Reg) -> Reg {
        let bits = self.bitcast(self.ty(reg).as_int(), reg);
        self.resize_int(bits, I64, false)
    }

    /// Integers go right in front of `inst`, as most become immediates. Floats and vectors go in front
    /// of the innermost loop.
    pub(super) fn place_constant_operands(&mut self, inst: Inst, level: usize) {
        let mut operands: Regs = self.dfg().inst_values(inst).collect();
        let mut changed = false;
        for operand in &mut operands {
            let Some(data) = self.definition(*operand).filter(|&data| is_constant(data)) else { continue };
            let expression = (data, self.ty(*operand));
            let mut scopes = (0..=level).rev().filter(|_| data.opcode() != Opcode::Iconst);
            let innermost_loop = scopes.find_map(|scope| Some((scope, self.scopes[scope].loop_entry?)));
            let placed = innermost_loop.and_then(|(scope, _)| self.scopes[scope].constants.get(&expression));
            *operand = placed.copied().unwrap_or_else(|| {
                let copy = self.insert_before(expression, innermost_loop.map_or(inst, |(_, entry)| entry));
                self.result(copy)
            });
            if let Some((scope, _)) = innermost_loop {
                self.scopes[scope].constants.insert(expression, *operand);
            }
            changed = true;
        }
        if changed {
            self.builder.func.dfg.overwrite_inst_values(inst, operands.into_iter());
        }
    }
}
