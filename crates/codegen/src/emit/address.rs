//! Turns index arithmetic into `base + index * scale + displacement`, with an invariant base.

use cranelift_codegen::ir::types::{F32X4, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode};
use smallvec::SmallVec;

use super::{ACCESS, Emitter, Reg};

/// How many instructions of one address are looked into.
const SEARCH_BUDGET: usize = 24;
/// It leaves room for the offset of any register of a vector.
const MAX_DISPLACEMENT: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Reg,
    pub displacement: i32,
}

impl Address {
    pub fn offset(self, bytes: usize) -> Self {
        Self { displacement: self.displacement + bytes as i32, ..self }
    }
}

impl From<Reg> for Address {
    fn from(base: Reg) -> Self {
        Self { base, displacement: 0 }
    }
}

/// `constant + Σ value * factor`, in wrapping arithmetic.
pub(super) struct Sum {
    /// Those of outer loops come first.
    pub terms: SmallVec<[(Reg, i64); 8]>,
    pub constant: i64,
    budget: usize,
}

impl Sum {
    pub fn of(e: &Emitter, addends: &[Reg], factor: i64) -> Self {
        let mut sum = Self { terms: SmallVec::new(), constant: 0, budget: SEARCH_BUDGET };
        addends.iter().for_each(|&addend| sum.add(e, addend, factor));
        sum.terms.sort_by_key(|&(reg, _)| (e.levels[reg], reg));
        sum
    }

    fn add(&mut self, e: &Emitter, reg: Reg, factor: i64) {
        if let Some(literal) = e.literal(reg) {
            self.constant = self.constant.wrapping_add(literal.wrapping_mul(factor));
            return;
        }
        if self.budget > 0
            && let Some(InstructionData::Binary { opcode, args: [left, right] }) = e.definition(reg)
        {
            self.budget -= 1;
            match (opcode, e.literal(right)) {
                (Opcode::Iadd | Opcode::Isub, _) => {
                    self.add(e, left, factor);
                    return self.add(
                        e,
                        right,
                        if opcode == Opcode::Iadd { factor } else { factor.wrapping_neg() },
                    );
                }
                (Opcode::Imul, Some(scale)) => return self.add(e, left, factor.wrapping_mul(scale)),
                (Opcode::Ishl, Some(shift)) => return self.add(e, left, factor.wrapping_shl(shift as u32)),
                _ => {}
            }
        }
        match self.terms.iter_mut().find(|(known, _)| *known == reg) {
            Some((_, total)) => *total = total.wrapping_add(factor),
            None => self.terms.push((reg, factor)),
        }
    }
}

impl Emitter<'_> {
    /// The address of the element at the sum of `positions`.
    pub fn address(&mut self, base: Reg, positions: &[Reg], element_size: usize) -> Address {
        let mut sum = Sum::of(self, positions, element_size as i64);
        if sum.constant.unsigned_abs() > MAX_DISPLACEMENT {
            sum.terms.insert(0, (self.index(std::mem::take(&mut sum.constant)), 1));
        }
        // Each partial sum then lands in the outermost loop that it can, and the last addition, of the
        // newest value, folds into the access.
        let base = sum.terms.iter().fold(base, |base, &(reg, factor)| {
            let term = self.scale(reg, factor);
            self.add(base, term)
        });
        Address { base, displacement: sum.constant as i32 }
    }

    pub fn load(&mut self, ty: clif::Type, address: Address) -> Reg {
        self.ins().load(ty, ACCESS, address.base, address.displacement)
    }

    pub fn load_word(&mut self, address: Address) -> Reg {
        self.load(I64, address)
    }

    pub fn store(&mut self, reg: Reg, address: Address) {
        if self.target.is_x86 && self.ty(reg).is_vector() {
            // One instruction for all lane types leaves one encoding to turn into a streaming store.
            let reg = self.bitcast(F32X4, reg);
            let inst = self.ins().store(ACCESS, reg, address.base, address.displacement);
            self.register_stores.push((inst, address));
        } else {
            self.ins().store(ACCESS, reg, address.base, address.displacement);
        }
    }
}
