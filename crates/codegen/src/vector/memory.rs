//! Loads and stores that touch exactly a vector's bytes.

use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32};
use cranelift_codegen::ir::{self as clif, InstBuilder, Opcode};
use tensorlift_ir::Elem;

use super::{Vector, register_type};
use crate::emit::{Address, Emitter, Reg};

/// The scalars that make up fewer than 16 bytes, with their offsets. Floats load straight into a vector
/// register, and integers are the ones that can be stored from any lane.
fn pieces(bytes: usize) -> impl Iterator<Item = (clif::Type, usize)> {
    let types = [F64, if bytes < 8 { F32 } else { I32 }, I16, I8].into_iter();
    types
        .filter(move |ty| bytes & ty.bytes() as usize != 0)
        .map(move |ty| (ty, bytes & !(2 * ty.bytes() as usize - 1)))
}

impl Emitter<'_> {
    pub fn load_vector(&mut self, elem: Elem, count: usize, address: Address) -> Vector {
        let vector = Vector::build(elem, count, |ty, register| {
            let address = address.offset(register * 16);
            match count * elem.bytes() - register * 16 {
                16.. => self.load(ty, address),
                bytes => self.load_partial(ty, bytes, address),
            }
        });
        if elem == Elem::I1 { vector.map(|register| self.ins().ineg(register)) } else { vector }
    }

    fn load_partial(&mut self, ty: clif::Type, bytes: usize, address: Address) -> Reg {
        let register = pieces(bytes).fold(None, |register, (piece, offset)| {
            let scalar = self.load(piece, address.offset(offset));
            let Some(register) = register else { return Some(self.in_first_lane(scalar)) };
            let register = self.bitcast(register_type(piece), register);
            Some(self.ins().insertlane(register, scalar, offset as u8 / piece.bytes() as u8))
        });
        self.bitcast(ty, register.expect("a register has at least one byte"))
    }

    pub fn store_vector(&mut self, vector: &Vector, address: Address) {
        for (position, mut register) in self.canonical(vector).registers.into_iter().enumerate() {
            if vector.elem == Elem::I1 {
                register = self.with_literal(Opcode::Band, register, 1);
            }
            let address = address.offset(position * 16);
            match vector.count * vector.elem.bytes() - position * 16 {
                16.. => self.store(register, address),
                bytes => pieces(bytes).for_each(|(piece, offset)| {
                    let scalar = match self.bits(register) {
                        Some(bits) => self.constant(piece.as_int(), bits >> (8 * offset)),
                        None => {
                            let register = self.bitcast(register_type(piece), register);
                            self.ins().extractlane(register, offset as u8 / piece.bytes() as u8)
                        }
                    };
                    self.store(scalar, address.offset(offset));
                }),
            }
        }
    }

    /// Copies a vector to the stack, spare lanes included, and returns its address there.
    pub fn spill(&mut self, vector: &Vector) -> Reg {
        let vector = self.canonical(vector);
        let slot = self.stack_bytes(vector.registers.len() * 16);
        let count = vector.registers.len() * vector.lanes_per_register();
        self.store_vector(&Vector { count, ..vector }, slot.into());
        slot
    }

    /// Loads a vector from memory that is padded to whole registers.
    pub fn reload(&mut self, elem: Elem, count: usize, slot: Reg) -> Vector {
        Vector { count, ..self.load_vector(elem, count.next_multiple_of(16 / elem.bytes()), slot.into()) }
    }
}
