//! Any rearrangement of lanes, as few two-register shuffles in forms that are single instructions.

use std::array;
use std::sync::LazyLock;

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::I8X16;

use super::{Vector, register_type};
use crate::emit::{Emitter, Reg, Regs};

/// For each byte of a register, the register and byte that it copies. `None` may hold anything.
pub type ByteSources = [Option<(Reg, u8)>; 16];

/// Bytes of two registers laid end to end.
type Mask = [u8; 16];
type PartialMask = [Option<u8>; 16];

/// The mask whose lane `i`, of `width` bytes, is lane `source(i)`.
fn lane_mask(width: usize, source: impl Fn(usize) -> usize) -> Mask {
    array::from_fn(|byte| (source(byte >> width.trailing_zeros()) * width + (byte & (width - 1))) as u8)
}

/// Alternates between the lanes of the low (0) or high (1) halves of two registers.
fn interleave_mask(width: usize, half: usize) -> Mask {
    let lanes = 16 / width;
    lane_mask(width, |lane| lane % 2 * lanes + half * lanes / 2 + lane / 2)
}

/// Each lane width, with 0 and 1.
fn forms() -> impl Iterator<Item = (usize, usize)> {
    [8, 4, 2, 1].into_iter().flat_map(|width| [(width, 0), (width, 1)])
}

/// A mask that agrees with `wanted` and that Cranelift turns into one instruction.
fn single_instruction(wanted: &PartialMask, is_x86: bool) -> Option<Mask> {
    static INTERLEAVES: LazyLock<Vec<Mask>> =
        LazyLock::new(|| forms().map(|(width, half)| interleave_mask(width, half)).collect());
    let fits =
        |mask: &Mask| mask.iter().zip(wanted).all(|(&byte, wanted)| wanted.is_none_or(|at| at == byte));
    let lane_source = |width: usize, lane: usize| {
        wanted[lane * width..][..width].iter().flatten().next().map(|&byte| usize::from(byte) / width)
    };
    let shift = wanted.iter().zip(0..).find_map(|(&byte, position)| byte?.checked_sub(position));
    let rotation =
        shift.filter(|&shift| shift < 16).map(|shift| lane_mask(1, |byte| byte + usize::from(shift)));
    let common = INTERLEAVES.iter().copied().chain(rotation).find(fits);
    common.or_else(|| {
        if is_x86 {
            let blend = lane_mask(2, |lane| lane_source(2, lane).map_or(0, |source| source & 8) + lane);
            let pairs = lane_mask(4, |lane| lane_source(4, lane).unwrap_or(0) % 4 + lane / 2 * 4);
            let permutation = lane_mask(4, |lane| lane_source(4, lane).unwrap_or(0) % 4);
            [permutation, blend, pairs].into_iter().find(fits)
        } else {
            forms().map(|(width, odd)| lane_mask(width, |lane| 2 * lane + odd)).find(fits)
        }
    })
}

fn registers_of(bytes: &ByteSources) -> Regs {
    let mut registers = Regs::new();
    for &(register, _) in bytes.iter().flatten() {
        if !registers.contains(&register) {
            registers.push(register);
        }
    }
    registers
}

/// The register that already has every byte in its place.
fn in_place(bytes: &ByteSources) -> Option<Reg> {
    let &(first, _) = bytes.iter().flatten().next()?;
    (0..)
        .zip(bytes)
        .all(|(position, byte)| byte.is_none_or(|byte| byte == (first, position)))
        .then_some(first)
}

impl Emitter<'_> {
    /// A vector whose element `i` is the element `source(i) = (vector, position)`, or zero for `None`.
    pub fn pick(
        &mut self,
        vectors: &[Vector],
        count: usize,
        source: impl Fn(usize) -> Option<(usize, usize)>,
    ) -> Vector {
        let vectors = self.align_masks(vectors);
        let (lane, lanes) = (vectors[0].lane, vectors[0].lanes_per_register());
        let (width, zero) = (16 / lanes, self.constant(I8X16, 0));
        let registers = (0..count).step_by(lanes).map(|first| {
            let mut bytes = [None; 16];
            for (position, lane_bytes) in (first..count).zip(bytes.chunks_mut(width)) {
                let (register, lane) = source(position).map_or((zero, position), |(vector, position)| {
                    (self.without_bitcast(vectors[vector].registers[position / lanes]), position)
                });
                (lane % lanes * width..)
                    .zip(lane_bytes)
                    .for_each(|(at, byte)| *byte = Some((register, at as u8)));
            }
            let register = in_place(&bytes).unwrap_or_else(|| self.assemble(bytes));
            self.bitcast(register_type(lane), register)
        });
        Vector { elem: vectors[0].elem, lane, count, registers: registers.collect() }
    }

    pub fn slice(&mut self, vector: &Vector, start: usize, count: usize) -> Vector {
        // Only the registers that are read, so that slicing a long vector into rows takes linear time.
        let lanes = vector.lanes_per_register();
        let registers = vector.registers[start / lanes..(start + count).div_ceil(lanes)].into();
        let part = Vector { registers, count: start % lanes + count, ..*vector };
        self.pick(&[part], count, |position| Some((0, start % lanes + position)))
    }

    fn assemble(&mut self, direct: ByteSources) -> Reg {
        // Reading through earlier shuffles often leaves them unused.
        let origin = |(register, at): (Reg, u8)| {
            self.origins.get(&register).and_then(|bytes| bytes[usize::from(at)]).unwrap_or((register, at))
        };
        let composed = direct.map(|byte| byte.map(origin));
        let use_composed = registers_of(&composed).len() <= registers_of(&direct).len();
        let wanted = if use_composed { composed } else { direct };
        if let Some(register) = in_place(&wanted) {
            return register;
        }
        let mut bytes = wanted;
        let mut registers = registers_of(&wanted);
        loop {
            // Merging the oldest two first makes a balanced tree.
            let pair: Regs = registers.drain(..registers.len().min(2)).collect();
            let merged = self.shuffle_pair(pair[0], pair[pair.len() - 1], &bytes);
            if registers.is_empty() {
                self.origins.insert(merged, wanted);
                return merged;
            }
            for (position, byte) in (0..).zip(&mut bytes) {
                *byte = byte.map(|byte| if pair.contains(&byte.0) { (merged, position) } else { byte });
            }
            registers.push(merged);
        }
    }

    /// Puts those of `bytes` in place that come from these two registers, which may be the same.
    fn shuffle_pair(&mut self, first: Reg, second: Reg, bytes: &ByteSources) -> Reg {
        let mask_for = |order: [Reg; 2]| -> PartialMask {
            let side = |register: Reg| order.iter().position(|&known| known == register);
            bytes.map(|byte| byte.and_then(|(register, at)| Some(side(register)? as u8 * 16 + at)))
        };
        for order in [[first, second], [second, first]] {
            if let Some(mask) = single_instruction(&mask_for(order), self.target.is_x86) {
                return self.shuffle(order[0], order[1], mask);
            }
        }
        let order = if self.bits(first) == Some(0) { [second, first] } else { [first, second] };
        let mask = mask_for(order).map(|byte| byte.unwrap_or(0));
        // On x86 the mask of a shuffle stays in memory, and takes no register.
        let looks_up = if first == second { !self.target.is_x86 } else { self.bits(order[1]) == Some(0) };
        if !looks_up {
            return self.shuffle(order[0], order[1], mask);
        }
        // A table lookup in one register gives zero for an index that has its top bit set.
        let indices = u128::from_le_bytes(mask.map(|byte| if byte < 16 { byte } else { 0x80 }));
        let (table, indices) = (self.bitcast(I8X16, order[0]), self.constant(I8X16, indices));
        if self.target.is_x86 {
            self.ins().x86_pshufb(table, indices)
        } else {
            self.ins().swizzle(table, indices)
        }
    }

    /// Transposes a matrix by interleaving, if its shape allows that.
    pub fn transpose_matrix(&mut self, matrix: &Vector, rows: usize, columns: usize) -> Option<Vector> {
        let lanes = matrix.lanes_per_register();
        let mut transposed = matrix.clone();
        if rows.is_multiple_of(lanes) && columns.is_multiple_of(lanes) {
            let (tall, wide) = (rows / lanes, columns / lanes);
            for (down, across) in (0..tall).flat_map(|down| (0..wide).map(move |across| (down, across))) {
                let tile = (0..lanes).map(|row| matrix.registers[(down * lanes + row) * wide + across]);
                for (row, register) in self.interleave_rows(tile.collect(), lanes).into_iter().enumerate() {
                    transposed.registers[(across * lanes + row) * tall + down] = register;
                }
            }
        } else if rows.is_power_of_two() && rows <= lanes && matrix.count.is_multiple_of(2 * lanes) {
            transposed.registers = self.interleave_rows(transposed.registers, rows);
        } else {
            return None;
        }
        Some(transposed)
    }

    /// Each round interleaves the two halves of the list, which moves the top bit of an element's row
    /// to the bottom of its position.
    fn interleave_rows(&mut self, mut registers: Regs, rows: usize) -> Regs {
        let (ty, middle) = (self.ty(registers[0]), registers.len() / 2);
        for _ in 0..rows.ilog2() {
            let next = (0..registers.len()).map(|position| {
                let mask = interleave_mask(ty.lane_type().bytes() as usize, position % 2);
                self.shuffle(registers[position / 2], registers[middle + position / 2], mask)
            });
            registers = next.collect();
        }
        registers.into_iter().map(|register| self.bitcast(ty, register)).collect()
    }
}
