//! Moves 64 bytes with one AVX-512 load and one store, in the place of four of each.
//!
//! The narrow moves are right as they stand, so a sequence that is not recognised is left alone. The wide
//! ones go through `zmm16`, which Cranelift never uses and no caller expects to be kept.

use cranelift_codegen::ir::types::F32X4;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, TrapCode};
use cranelift_codegen::{Final, MachBufferFinalized};

use crate::emit::{ACCESS, Address, Emitter};

pub const WIDE_BYTES: usize = 64;
const PARTS: usize = WIDE_BYTES / 16;
/// Marks the first load.
const WIDE_MOVE: TrapCode = TrapCode::unwrap_user(3);
const LOAD: u8 = 0x10;
const STORE: u8 = 0x11;

impl Emitter<'_> {
    /// Reads `WIDE_BYTES`, and then writes them.
    pub fn wide_move(&mut self, source: Address, target: Address) {
        let parts: [_; PARTS] = std::array::from_fn(|part| {
            let flags = if part == 0 { MemFlagsData::new().with_trap_code(Some(WIDE_MOVE)) } else { ACCESS };
            self.ins().load(F32X4, flags, source.base, source.offset(16 * part).displacement)
        });
        parts.into_iter().enumerate().for_each(|(part, reg)| self.store(reg, target.offset(16 * part)));
    }
}

/// An address as x86 encodes it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Operand {
    /// The inverted high bits of the index and the base, where VEX and EVEX both have them.
    extension: u8,
    rm: u8,
    sib: Option<u8>,
    displacement: i32,
}

/// Takes a 128-bit `vmovups` with this opcode off the front of `code`. Returns its register and its address.
fn decode(code: &mut &[u8], opcode: u8) -> Option<(u8, Operand)> {
    let (extension, rest) = match *code {
        [0xc5, byte, rest @ ..] if byte & 0x7f == 0x78 => (byte & 0x80 | 0x60, rest),
        [0xc4, byte, 0x78, rest @ ..] if byte & 0x1f == 1 => (byte & 0xe0, rest),
        _ => return None,
    };
    let (&[found, modrm], mut rest) = rest.split_first_chunk()?;
    let rm = modrm & 7;
    let sib = if rm == 4 { Some(*rest.split_off_first()?) } else { None };
    let displacement = match modrm >> 6 {
        0 if sib.unwrap_or(rm) & 7 != 5 => 0,
        1 => i32::from(*rest.split_off_first()? as i8),
        2 => i32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?),
        _ => return None,
    };
    *code = rest;
    (found == opcode).then_some((
        extension & 0x80 | modrm & 0x38,
        Operand { extension: extension & 0x60, rm, sib, displacement },
    ))
}

/// Takes the moves of `PARTS` neighbouring registers off the front of `code`. Returns the registers and the
/// first address.
fn decode_run(code: &mut &[u8], opcode: u8) -> Option<([u8; PARTS], Operand)> {
    let (register, first) = decode(code, opcode)?;
    let mut registers = [register; PARTS];
    for (part, register) in registers.iter_mut().enumerate().skip(1) {
        let (next, address) = decode(code, opcode)?;
        (address == Operand { displacement: first.displacement.checked_add(16 * part as i32)?, ..first })
            .then_some(())?;
        *register = next;
    }
    Some((registers, first))
}

/// Rewrites the eight moves that `code` starts with.
fn widen(code: &mut [u8]) -> Option<()> {
    let mut rest = &*code;
    let ((loaded, source), (stored, target)) = (decode_run(&mut rest, LOAD)?, decode_run(&mut rest, STORE)?);
    (loaded == stored).then_some(())?;
    let (length, mut wide) = (code.len() - rest.len(), Vec::new());
    for (opcode, Operand { extension, rm, sib, displacement }) in [(LOAD, source), (STORE, target)] {
        wide.extend([0x62, 0x81 | extension, 0x7c, 0x48, opcode, 0x80 | rm]);
        wide.extend(sib.into_iter().chain(displacement.to_le_bytes()));
    }
    while wide.len() < length {
        // A `nop` grows by a prefix at a time, up to the longest instruction.
        let room = (length - wide.len()).min(15);
        let nop: &[u8] = if room >= 8 { &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0] } else { &[0x90] };
        wide.extend(std::iter::repeat_n(0x66, room - nop.len()).chain(nop.iter().copied()));
    }
    code[..length].copy_from_slice(&wide);
    Some(())
}

/// Where the marked sequences start.
pub(super) fn find(buffer: &MachBufferFinalized<Final>) -> Vec<usize> {
    buffer.traps().iter().filter(|trap| trap.code == WIDE_MOVE).map(|trap| trap.offset as usize).collect()
}

/// A sequence whose stores stream is not recognised, and so keeps them.
pub(super) fn widen_all(code: &mut [u8], starts: &[usize]) {
    for &start in starts {
        widen(&mut code[start..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four moves to or from `xmm0` to `xmm3`: the loads from `0x70(%r8,%r15)`, the stores to `(%rdi)`.
    fn narrow(store: u8) -> Vec<u8> {
        let mut code = vec![0xc4, 0x81, 0x78, LOAD, 0x44, 0x38, 0x70];
        (1..4).for_each(|part| {
            code.extend([0xc4, 0x81, 0x78, LOAD, 0x84 | part << 3, 0x38, 0x70 + 16 * part, 0, 0, 0])
        });
        code.extend([0xc5, 0xf8, store, 0x07]);
        (1..4).for_each(|part| code.extend([0xc5, 0xf8, store, 0x47 | part << 3, 16 * part]));
        code.push(0xc3);
        code
    }

    #[test]
    fn eight_moves_become_two_and_padding() {
        let mut code = narrow(STORE);
        widen_all(&mut code, &[0]);
        let load = [0x62, 0x81, 0x7c, 0x48, LOAD, 0x84, 0x38, 0x70, 0, 0, 0];
        let store = [0x62, 0xe1, 0x7c, 0x48, STORE, 0x87, 0, 0, 0, 0];
        let nop = [&[0x66; 7][..], &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0]].concat();
        assert_eq!(code, [&load[..], &store, &nop, &nop, &[0x66, 0x66, 0x66, 0x66, 0x90, 0xc3]].concat());
    }

    #[test]
    fn any_other_sequence_stays() {
        let (mut gap, mut other_register) = (narrow(STORE), narrow(STORE));
        (gap[55], other_register[54]) = (0x40, 0x67);
        for original in [narrow(super::super::stand_ins::MOVNTPS), gap, other_register] {
            let mut code = original.clone();
            widen_all(&mut code, &[0]);
            assert_eq!(code, original);
        }
    }
}
