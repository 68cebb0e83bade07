//! Calls of the runtime's wide routines.

use cranelift_codegen::ir::InstBuilder;
use tensorlift_ir::ops::{Routine, ScalarOp};
use tensorlift_ir::{Elem, Op, Result, Scalar};

use crate::emit::{Emitter, Reg};
use crate::lower::Lowering;
use crate::vector::Vector;

/// `types` has a byte for the element type of the result, and then one for that of each operand.
///
/// # Safety
///
/// `operands` must hold `arity` addresses of `count` elements, and `output` have room for `count`.
unsafe extern "C" fn evaluate(
    op: usize,
    types: u64,
    arity: usize,
    operands: *const *const u8,
    output: *mut u8,
    count: usize,
) {
    let elem = |position: usize| Elem::ALL[usize::from(types.to_le_bytes()[position])];
    for lane in 0..count {
        let mut scalars = [Scalar::index(0); 3];
        for (position, scalar) in scalars.iter_mut().enumerate().take(arity) {
            let (size, mut bits) = (elem(position + 1).bytes(), [0; 8]);
            // SAFETY: the caller vouches for the addresses.
            unsafe { operands.add(position).read().add(lane * size).copy_to(bits.as_mut_ptr(), size) };
            *scalar = Scalar::from_bits(elem(position + 1), u64::from_le_bytes(bits));
        }
        let bits = ScalarOp::ALL[op].eval(&scalars[..arity], elem(0)).map_or(0, Scalar::bits).to_le_bytes();
        // SAFETY: the caller vouches for the room.
        unsafe { output.add(lane * elem(0).bytes()).copy_from(bits.as_ptr(), elem(0).bytes()) };
    }
}

impl Emitter<'_> {
    /// Applies an op that has no inline form: the transcendental functions, `remf`, `ipowi`, `fpowi`,
    /// `fma` without hardware for it, and `truncf` from `f64` to 16 bits. A scalar comes as one lane, and
    /// 16-bit operands as `f32`.
    pub fn call_math(&mut self, op: ScalarOp, operands: &[Vector], result: Elem) -> Vector {
        let (count, addresses) = (operands[0].count, self.stack_bytes(8 * operands.len()));
        for (position, operand) in operands.iter().enumerate() {
            let slot = self.spill(operand);
            self.ins().store(crate::emit::ACCESS, slot, addresses, 8 * position as i32);
        }
        let output = self.stack_bytes((count * result.bytes()).next_multiple_of(16));
        let row = ScalarOp::ALL.iter().position(|&row| row == op).expect("the table has every op");
        let types = operands.iter().rev().fold(0, |types, operand| types << 8 | operand.elem as usize);
        let [row, types, arity, lanes]: [Reg; 4] = [row, types << 8 | result as usize, operands.len(), count]
            .map(|number| self.index(number as i64));
        self.call_host(evaluate as *const (), &[row, types, arity, addresses, output, lanes]);
        self.reload(result, count, output)
    }
}

impl Lowering<'_, '_> {
    /// The operands are `self.memref(value)`, and `self.address(value, &[])` is where one starts.
    pub fn routine(&mut self, op: Op, _routine: &Routine) -> Result<()> {
        Err(self.unsupported(op))
    }
}
