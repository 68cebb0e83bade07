//! Vectors of any length, as lists of 128-bit registers.

mod memory;
mod shuffle;

use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode};
pub use shuffle::ByteSources;
use tensorlift_ir::Elem;

use crate::emit::{Emitter, Reg, Regs};

/// The type of a scalar in a register. An `i1` is 0 or 1, and a 16-bit float is its bits.
pub fn scalar_type(elem: Elem) -> clif::Type {
    match elem {
        Elem::I1 | Elem::I8 => I8,
        Elem::I16 | Elem::F16 | Elem::BF16 => I16,
        Elem::I32 => I32,
        Elem::I64 | Elem::Index => I64,
        Elem::F32 => F32,
        Elem::F64 => F64,
    }
}

pub fn register_type(lane: clif::Type) -> clif::Type {
    lane.by(16 / lane.bytes()).expect("every lane type has a 128-bit vector")
}

/// The elements of a vector in row-major order. Spare lanes of the last register hold anything.
///
/// An `i1` is a lane of all zeros or all ones, as wide as the comparison that made it.
#[derive(Clone)]
pub struct Vector {
    pub elem: Elem,
    pub lane: clif::Type,
    pub count: usize,
    pub registers: Regs,
}

impl Vector {
    /// A vector whose registers come from `register`, which gets their type and their position.
    pub fn build(elem: Elem, count: usize, mut register: impl FnMut(clif::Type, usize) -> Reg) -> Self {
        let (lane, registers) = (scalar_type(elem), (count * elem.bytes()).div_ceil(16));
        let registers = (0..registers).map(|position| register(register_type(lane), position)).collect();
        Self { elem, lane, count, registers }
    }

    pub fn lanes_per_register(&self) -> usize {
        16 / self.lane.bytes() as usize
    }

    pub fn map(&self, each: impl FnMut(Reg) -> Reg) -> Self {
        Self { registers: self.registers.iter().copied().map(each).collect(), ..*self }
    }

    /// The same lanes, of an element type that is held the same way.
    pub fn with_elem(self, elem: Elem) -> Self {
        Self { elem, ..self }
    }
}

impl Emitter<'_> {
    /// A constant vector, given the bits of each element.
    pub fn constant_vector(&mut self, elem: Elem, count: usize, element: impl Fn(usize) -> u64) -> Vector {
        let lanes = 16 / elem.bytes();
        let lane_bits = |position: usize| {
            // Spare lanes repeat the last, so that a short splat is still seen as one.
            let bits = u128::from(element(position.min(count - 1)));
            if elem == Elem::I1 { bits * 0xff } else { bits }
        };
        Vector::build(elem, count, |ty, register| {
            let placed = (0..lanes).map(|lane| lane_bits(register * lanes + lane) << (lane * 128 / lanes));
            self.constant(ty, placed.sum())
        })
    }

    pub fn splat(&mut self, scalar: Reg) -> Reg {
        let ty = register_type(self.ty(scalar));
        match self.literal(scalar) {
            Some(bits) => self.repeated(ty, bits),
            None => self.ins().splat(ty, scalar),
        }
    }

    /// The scalar that every lane is known to hold.
    pub fn splatted(&mut self, reg: Reg) -> Option<Reg> {
        match self.definition(reg)? {
            InstructionData::Unary { opcode: Opcode::Splat, arg } => Some(arg),
            _ => self.literal(reg).map(|bits| self.repeated(self.ty(reg).lane_type(), bits)),
        }
    }

    /// A register whose first lane is `scalar`.
    pub fn in_first_lane(&mut self, scalar: Reg) -> Reg {
        match self.definition(scalar) {
            Some(InstructionData::BinaryImm8 { opcode: Opcode::Extractlane, arg, imm: 0 }) => arg,
            Some(InstructionData::Load { .. })
                if self.ty(scalar).is_int() && self.ty(scalar).bits() >= 32 =>
            {
                let ty = register_type(self.ty(scalar));
                self.ins().scalar_to_vector(ty, scalar)
            }
            _ => self.splat(scalar),
        }
    }

    fn as_lane(&mut self, elem: Elem, scalar: Reg) -> Reg {
        if elem == Elem::I1 { self.scale(scalar, -1) } else { scalar }
    }

    pub fn broadcast(&mut self, elem: Elem, count: usize, scalar: Reg) -> Vector {
        let lane = self.as_lane(elem, scalar);
        let register = self.splat(lane);
        Vector::build(elem, count, |_, _| register)
    }

    pub fn join(&mut self, elem: Elem, scalars: &[Reg]) -> Vector {
        let lanes: Vec<Reg> = scalars.iter().map(|&scalar| self.as_lane(elem, scalar)).collect();
        let mut chunks = lanes.chunks(16 / elem.bytes());
        Vector::build(elem, lanes.len(), |_, _| {
            let chunk = chunks.next().expect("each register has a lane");
            let loaded = self.are_successive_loads(chunk);
            let mut register = self.in_first_lane(chunk[0]);
            for (position, &lane) in chunk.iter().enumerate() {
                if position > 0 {
                    register = self.ins().insertlane(register, lane, position as u8);
                }
                if loaded {
                    self.move_behind_load(register, lane);
                }
            }
            register
        })
    }

    pub fn extract(&mut self, vector: &Vector, position: usize) -> Reg {
        let lanes = vector.lanes_per_register();
        let register = vector.registers[position / lanes];
        let lane = self.splatted(register);
        let lane = lane.unwrap_or_else(|| self.ins().extractlane(register, (position % lanes) as u8));
        if vector.elem != Elem::I1 {
            return lane;
        }
        let byte = self.resize_int(lane, I8, false);
        self.with_literal(Opcode::Band, byte, 1)
    }

    pub fn insert(&mut self, vector: &Vector, position: usize, scalar: Reg) -> Vector {
        let mut lane = self.as_lane(vector.elem, scalar);
        if vector.elem == Elem::I1 {
            lane = self.resize_int(lane, vector.lane, true);
        }
        let (mut vector, lanes) = (vector.clone(), vector.lanes_per_register());
        let register = &mut vector.registers[position / lanes];
        *register = self.ins().insertlane(*register, lane, (position % lanes) as u8);
        vector
    }

    /// The same bytes as elements of another type, neither of them `i1`.
    pub fn reinterpret(&mut self, vector: &Vector, elem: Elem) -> Vector {
        let count = vector.count * vector.lane.bytes() as usize / elem.bytes();
        Vector::build(elem, count, |ty, position| self.bitcast(ty, vector.registers[position]))
    }

    /// Extends or truncates integer lanes or masks. The element type stays as it is.
    pub fn resize_lanes(&mut self, vector: &Vector, lane: clif::Type, signed: bool) -> Vector {
        let registers = (vector.count * lane.bytes() as usize).div_ceil(16);
        if vector.lane == lane {
            return vector.clone();
        }
        if vector.registers.iter().all(|&register| register == vector.registers[0])
            && let Some(scalar) = self.splatted(vector.registers[0])
        {
            let scalar = self.resize_int(scalar, lane, signed);
            return Vector { lane, registers: Regs::from_elem(self.splat(scalar), registers), ..*vector };
        }
        let step = match vector.lane.bits() < lane.bits() {
            true if signed => self.sign_extend(vector),
            true => self.pad_lanes(vector, lane, 0),
            false => self.narrow(vector),
        };
        self.resize_lanes(&step, lane, signed)
    }

    /// Makes each lane part number `part` of a wider one, whose other parts are zero.
    pub fn pad_lanes(&mut self, vector: &Vector, lane: clif::Type, part: usize) -> Vector {
        let parts = (lane.bits() / vector.lane.bits()) as usize;
        let source = |position: usize| (position % parts == part).then_some((0, position / parts));
        let padded = self.pick(std::slice::from_ref(vector), vector.count * parts, source);
        Vector {
            lane,
            count: vector.count,
            ..padded.map(|register| self.bitcast(register_type(lane), register))
        }
    }

    fn sign_extend(&mut self, vector: &Vector) -> Vector {
        let lane = vector.lane.double_width().expect("a wider lane was asked for");
        let halves = 0..(vector.count * lane.bytes() as usize).div_ceil(16);
        let opcodes = [Opcode::SwidenLow, Opcode::SwidenHigh];
        let registers =
            halves.map(|half| self.unary(opcodes[half % 2], vector.registers[half / 2])).collect();
        Vector { lane, registers, ..*vector }
    }

    fn narrow(&mut self, vector: &Vector) -> Vector {
        let lane = vector.lane.half_width().expect("a narrower lane was asked for");
        if vector.elem == Elem::I1 && lane != I32 {
            let pairs = vector.registers.chunks(2);
            let registers = pairs.map(|pair| self.ins().snarrow(pair[0], pair[pair.len() - 1])).collect();
            return Vector { lane, registers, ..*vector };
        }
        let halves = vector.map(|register| self.bitcast(register_type(lane), register));
        let halves = Vector { lane, count: vector.count * 2, ..halves };
        self.pick(&[halves], vector.count, |position| Some((0, position * 2)))
    }

    /// Gives masks the lane width of the first, so that all the vectors have the same registers.
    pub fn align_masks(&mut self, vectors: &[Vector]) -> Vec<Vector> {
        let lane = vectors[0].lane;
        let align = |vector: &Vector| {
            if vectors[0].elem == Elem::I1 { self.resize_lanes(vector, lane, true) } else { vector.clone() }
        };
        vectors.iter().map(align).collect()
    }

    /// The vector with lanes of its element's own type.
    pub fn canonical(&mut self, vector: &Vector) -> Vector {
        self.resize_lanes(vector, scalar_type(vector.elem), true)
    }
}
