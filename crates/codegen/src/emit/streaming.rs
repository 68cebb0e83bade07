//! Finds the stores that can bypass the cache, which saves reading each line before it is overwritten.
//!
//! Such a store faults unless it is aligned, and is slow unless the rest of its cache line follows soon.
//! Alignment is proved from the address arithmetic, down to values that the caller tests at run time.

use std::collections::BTreeMap;

use cranelift_codegen::ir::{Inst, InstructionData, Opcode};

use super::address::Sum;
use super::{Address, Emitter, Reg};

const CACHE_LINE: i64 = 64;
const REGISTER: i64 = 16;
/// A run of this many bytes makes the partial lines at its ends negligible.
const LONG_RUN: i64 = 1024;
/// How many half-written lines a processor can hold at once, with some to spare.
const MAX_STREAMS: usize = 4;
const MAX_PROOF_DEPTH: usize = 10;

/// A value, and a power of two that must divide it.
pub type Condition = (Reg, i64);

struct Proof<'a, 'f> {
    e: &'a Emitter<'f>,
    testable: &'a dyn Fn(Reg) -> bool,
    conditions: Vec<Condition>,
}

impl Proof<'_, '_> {
    /// Whether `alignment` divides `reg * factor`, given the conditions that this adds.
    fn divides(&mut self, alignment: i64, reg: Reg, factor: i64, depth: usize) -> bool {
        let alignment = alignment >> factor.trailing_zeros().min(alignment.trailing_zeros());
        if let Some(literal) = self.e.literal(reg) {
            return literal % alignment == 0;
        } else if alignment == 1 || depth > MAX_PROOF_DEPTH {
            return alignment == 1;
        } else if (self.testable)(reg) {
            self.conditions.push((reg, alignment));
            return true;
        }
        let e = self.e;
        let mut all = |regs: &[Reg], factor| {
            self.attempt(|proof| regs.iter().all(|&reg| proof.divides(alignment, reg, factor, depth + 1)))
        };
        match e.definition(reg) {
            None => e.counters.get(&reg).is_some_and(|&[lower, _, step]| all(&[lower, step], 1)),
            Some(InstructionData::Ternary { opcode: Opcode::Select, args }) => all(&args[1..], 1),
            Some(InstructionData::Binary { opcode, args: args @ [left, right] }) => {
                match (opcode, e.literal(right)) {
                    (
                        Opcode::Iadd
                        | Opcode::Isub
                        | Opcode::Smin
                        | Opcode::Smax
                        | Opcode::Umin
                        | Opcode::Umax,
                        _,
                    ) => all(&args, 1),
                    (Opcode::Ishl, Some(shift)) => all(&[left], 1_i64.wrapping_shl(shift as u32)),
                    (Opcode::Imul, Some(scale)) => all(&[left], scale),
                    (Opcode::Imul | Opcode::Band, _) => all(&[right], 1) || all(&[left], 1),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    /// Keeps the conditions that `prove` adds only if it succeeds.
    fn attempt(&mut self, prove: impl FnOnce(&mut Self) -> bool) -> bool {
        let known = self.conditions.len();
        let proved = prove(self);
        self.conditions.truncate(if proved { usize::MAX } else { known });
        proved
    }

    fn is_aligned(&mut self, alignment: i64, terms: &[(Reg, i64)], constant: i64) -> bool {
        constant % alignment == 0
            && self
                .attempt(|proof| terms.iter().all(|&(reg, factor)| proof.divides(alignment, reg, factor, 0)))
    }

    /// Whether `bytes` at `start` are whole lines, at once or together with the next iterations.
    fn fills_lines(&mut self, address: &Sum, start: i64, bytes: i64, streams: usize) -> bool {
        let (e, constant) = (self.e, address.constant.wrapping_add(start));
        let Some((&(counter, factor), outer)) = address.terms.split_last() else { return false };
        let [lower, upper, step] =
            e.counters.get(&counter).map_or([None; 3], |bounds| bounds.map(|bound| e.literal(bound)));
        if bytes % CACHE_LINE == 0 && self.is_aligned(CACHE_LINE, &address.terms, constant) {
            return true;
        } else if streams > MAX_STREAMS || step.and_then(|step| step.checked_mul(factor)) != Some(bytes) {
            return false;
        }
        match lower.zip(upper).map(|(lower, upper)| {
            (lower.wrapping_mul(factor), upper.wrapping_sub(lower).wrapping_mul(factor))
        }) {
            Some((first, total)) if total < LONG_RUN => {
                total % CACHE_LINE == 0 && self.is_aligned(CACHE_LINE, outer, constant.wrapping_add(first))
            }
            _ => self.is_aligned(REGISTER, &address.terms, constant),
        }
    }
}

impl Emitter<'_> {
    /// Marks the stores into the buffer at `base` that may bypass the cache if the returned conditions on
    /// `testable` values hold. `None` if there are no such stores.
    pub fn mark_streaming_stores(
        &mut self,
        base: Reg,
        testable: &dyn Fn(Reg) -> bool,
    ) -> Option<Vec<Condition>> {
        let mut groups = BTreeMap::<Reg, Vec<(i64, Inst)>>::new();
        for &(inst, Address { base, displacement }) in &self.register_stores {
            groups.entry(base).or_default().push((displacement.into(), inst));
        }
        let (mut proof, mut marked) = (Proof { e: self, testable, conditions: Vec::new() }, Vec::new());
        for (address, mut stores) in groups {
            let address = Sum::of(self, &[address], 1);
            if !address.terms.contains(&(base, 1)) {
                continue;
            }
            stores.sort_unstable();
            let runs = stores.chunk_by(|(earlier, _), (later, _)| earlier + REGISTER == *later);
            for run in runs.clone() {
                if proof.fills_lines(
                    &address,
                    run[0].0,
                    run.len() as i64 * REGISTER,
                    runs.clone().take(MAX_STREAMS + 1).count(),
                ) {
                    marked.extend(run.iter().map(|&(_, inst)| inst));
                }
            }
        }
        let conditions = proof.conditions;
        marked.iter().for_each(|&inst| self.mark_streaming(inst));
        (!marked.is_empty()).then_some(conditions)
    }
}
