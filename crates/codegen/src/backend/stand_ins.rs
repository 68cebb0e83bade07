//! Instructions that Cranelift lacks.
//!
//! Each is emitted as a stand-in with the same operands and the same length, and marked so that Cranelift
//! reports its offset. After register allocation its opcode is rewritten, and nothing else moves.
//! Streaming stores only pay in large buffers, so they go into a second copy of the function's code.
//!
//! | Instruction | Stand-in | Mark |
//! |---|---|---|
//! | `prefetcht0`, `prfm` | a store | its trap code |
//! | `movntps` | `movups` | its trap code |
//! | `vcvtph2ps` | `vpmulhrsw` | its source location |
//! | `vcvtps2ph` | `vpblendw $0` | its source location |

use cranelift_codegen::ir::types::{F32X4, I8, I8X16, I16X8};
use cranelift_codegen::ir::{Inst, InstBuilder, InstructionData, MemFlagsData, SourceLoc, TrapCode};
use cranelift_codegen::{Final, MachBufferFinalized};

use crate::emit::{Address, Emitter, LITTLE_ENDIAN, Reg};
use crate::target::Target;

const PREFETCH: TrapCode = TrapCode::unwrap_user(1);
const STREAMING: TrapCode = TrapCode::unwrap_user(2);
const MOVUPS: u8 = 0x11;
pub(super) const MOVNTPS: u8 = 0x2b;

impl Emitter<'_> {
    pub fn prefetch(&mut self, address: Address) {
        // Neither choice of the stored value takes a register.
        let value = if self.target.is_x86 { self.constant(I8, 0) } else { address.base };
        let flags = MemFlagsData::new().with_trap_code(Some(PREFETCH));
        // This emits nothing, and tells the store apart in a listing.
        self.ins().sequence_point();
        self.ins().store(flags, value, address.base, address.displacement);
    }

    pub fn mark_streaming(&mut self, store: Inst) {
        let dfg = &mut self.function().dfg;
        let marked = dfg.mem_flags.insert_unchecked(MemFlagsData::new().with_trap_code(Some(STREAMING)));
        if let InstructionData::Store { flags, .. } = &mut dfg.insts[store] {
            *flags = marked;
        }
    }

    /// Converts the four low lanes.
    pub fn hardware_f16_to_f32(&mut self, halves: Reg) -> Reg {
        let halves = self.bitcast(I16X8, halves);
        let converted = self.ins().x86_pmulhrsw(halves, halves);
        self.mark(converted);
        self.bitcast(F32X4, converted)
    }

    /// Fills the four low lanes of an `i16x8`.
    pub fn hardware_f32_to_f16(&mut self, floats: Reg) -> Reg {
        // An unfolded cast keeps a load or a constant from becoming a memory operand.
        let bytes = self.ins().bitcast(I8X16, LITTLE_ENDIAN, floats);
        let identity = self.shuffle_mask(std::array::from_fn(|byte| byte as u8));
        let converted = self.ins().shuffle(bytes, bytes, identity);
        self.mark(converted);
        self.bitcast(I16X8, converted)
    }

    /// Equal neighbouring locations would be merged, so each instruction gets its own.
    fn mark(&mut self, reg: Reg) {
        let inst = self.function().dfg.value_def(reg).unwrap_inst();
        self.function().set_srcloc(inst, SourceLoc::new(inst.as_u32()));
    }
}

/// The machine code with every stand-in replaced. `None` if one is not encoded as expected.
pub(super) fn replace(target: &Target, buffer: &MachBufferFinalized<Final>) -> Option<Vec<u8>> {
    let mut bytes = buffer.data().to_vec();
    for trap in buffer.traps().iter().filter(|trap| trap.code == PREFETCH) {
        let code = &mut bytes[trap.offset as usize..];
        if target.is_x86 { x86_prefetch(code)? } else { aarch64_prefetch(code.first_chunk_mut()?)? }
    }
    for range in buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default()) {
        x86_conversion(&mut bytes[range.start as usize..range.end as usize])?;
    }
    Some(bytes)
}

/// Where the opcodes of the stores that may stream are. `None` if one is not encoded as expected.
pub(super) fn streaming_opcodes(buffer: &MachBufferFinalized<Final>) -> Option<Vec<usize>> {
    let opcode = |start: usize| match buffer.data()[start..] {
        [0x0f, MOVUPS, ..] => Some(start + 1),
        [0x40..=0x4f, 0x0f, MOVUPS, ..] | [0xc5, _, MOVUPS, ..] => Some(start + 2),
        [0xc4, _, _, MOVUPS, ..] => Some(start + 3),
        _ => None,
    };
    buffer
        .traps()
        .iter()
        .filter(|trap| trap.code == STREAMING)
        .map(|trap| opcode(trap.offset as usize))
        .collect()
}

/// `[REX] C6 /0 address 00` becomes `[REX] 0F 18 /1 address`.
fn x86_prefetch(code: &mut [u8]) -> Option<()> {
    let has_rex = code.first()? & 0xf0 == 0x40;
    let code = &mut code[usize::from(has_rex)..];
    let &[0xc6, modrm, sib, ..] = &*code else { return None };
    let has_sib = modrm & 7 == 4;
    let displacement = match modrm >> 6 {
        0 if (if has_sib { sib } else { modrm }) & 7 == 5 => 4,
        0 => 0,
        1 => 1,
        _ => 4,
    };
    code.copy_within(2..2 + usize::from(has_sib) + displacement, 3);
    code[..3].copy_from_slice(&[0x0f, 0x18, modrm | 1 << 3]);
    Some(())
}

/// In each addressing mode, `prfm pldl1keep` is a 64-bit `str` of register 0 with one more bit set.
fn aarch64_prefetch(code: &mut [u8; 4]) -> Option<()> {
    let word = u32::from_le_bytes(*code);
    (word & 0xfec0_0000 == 0xf800_0000).then(|| *code = (word & !0x1f | 1 << 23).to_le_bytes())
}

/// Both stand-ins are `C4 RXB.map W.vvvv.L.pp opcode modrm`, with the same map as their replacements,
/// which take no register in `vvvv`.
fn x86_conversion(code: &mut [u8]) -> Option<()> {
    let [0xc4, extension, operand, opcode, modrm, ..] = code else { return None };
    *operand |= 0x78;
    match (*extension & 0x1f, *opcode) {
        (2, 0x0b) => *opcode = 0x13,
        (3, 0x0e) if *modrm >> 6 == 3 => {
            // This one has its destination where others have their source.
            *opcode = 0x1d;
            *modrm = 0xc0 | (*modrm & 7) << 3 | *modrm >> 3 & 7;
            *extension = *extension & 0x5f | (*extension & 0x20) << 2 | (*extension & 0x80) >> 2;
        }
        _ => return None,
    }
    Some(())
}

/// Notes in an assembly listing what each stand-in becomes.
pub(super) fn annotate(listing: &str) -> String {
    let annotated = |line| match str::trim_start(line) {
        "sequence_point" => ["  ; the next store becomes a prefetch", "\n"],
        text if text.starts_with("vpmulhrsw") => [line, " ; becomes vcvtph2ps\n"],
        text if text.starts_with("vpblendw $0x0,") => [line, " ; becomes vcvtps2ph\n"],
        _ => [line, "\n"],
    };
    listing.lines().flat_map(annotated).collect()
}
