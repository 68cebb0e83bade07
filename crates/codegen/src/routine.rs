//! Calls of the runtime's wide routines.

use std::mem::offset_of;

use cranelift_codegen::ir::InstBuilder;
use tensorlift_ir::ops::{Routine, ScalarOp};
use tensorlift_ir::{Elem, Op, Result, Scalar, Value};
use tensorlift_runtime::routines::{self, Cpu, Float, Matrix, Product, Strip};

use crate::emit::{Address, Emitter, Reg, Regs};
use crate::lower::Lowering;
use crate::vector::{Vector, scalar_type};

fn float(elem: Elem) -> Option<Float> {
    match elem {
        Elem::F16 => Some(Float::F16),
        Elem::BF16 => Some(Float::BF16),
        Elem::F32 => Some(Float::F32),
        Elem::F64 => Some(Float::F64),
        _ => None,
    }
}

/// The routine for an op whose first operand has the type `operand`, if there is one.
fn strip(op: ScalarOp, operand: Elem, result: Elem) -> Option<Strip> {
    let (operand, result) = (float(operand)?, float(result)?);
    match op {
        ScalarOp::ExtF | ScalarOp::TruncF => routines::conversion(Cpu::host(), operand, result),
        ScalarOp::DivF if result == Float::F32 => Some(routines::division(Cpu::host())),
        _ => routines::function(Cpu::host(), op.name().split_once('.')?.1, result),
    }
}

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
        let Some(routine) = strip(op, operands[0].elem, result) else {
            return self.call_evaluate(op, operands, result);
        };
        // The same routine serves strips, vectors and scalars, so that all of them give the same bits.
        let slots: Regs = operands.iter().map(|operand| self.spill(operand)).collect();
        let count = self.index(operands[0].count as i64);
        self.call_host(routine as *const (), &[slots[0], slots[slots.len() - 1], slots[0], count]);
        self.reload(result, operands[0].count, slots[0])
    }

    /// For the rare ops that have no routine.
    fn call_evaluate(&mut self, op: ScalarOp, operands: &[Vector], result: Elem) -> Vector {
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
    pub fn routine(&mut self, op: Op, routine: &Routine) -> Result<()> {
        match *routine {
            Routine::Map(scalar) => self.map(scalar, self.func.operands(op)),
            Routine::Reduce(scalar) => {
                let routine =
                    routines::reduction(Cpu::host(), scalar.name()).ok_or_else(|| self.unsupported(op))?;
                let [terms, total] = [0, 1].map(|position| self.func.operand(op, position));
                let count = self.memref(terms).sizes[0];
                let [terms, total] = [terms, total].map(|memref| self.first_element(memref));
                self.e.call_host(routine as *const (), &[terms, terms, total, count]);
                Ok(())
            }
            Routine::Copy | Routine::Reverse | Routine::Fill => {
                self.move_rows(routine, self.func.operands(op));
                Ok(())
            }
            Routine::MatMul { accumulate } => self.matrix_product(op, accumulate),
        }
    }

    fn first_element(&mut self, memref: Value) -> Reg {
        let Address { base, displacement } = self.address(memref, &[]);
        let displacement = self.e.index(displacement.into());
        self.e.add(base, displacement)
    }

    /// The number of rows of a strip or a tile, and the bytes from one to the next.
    fn rows_of(&mut self, memref: Value) -> [Reg; 2] {
        let (size, tile) = (self.func.ty(memref).elem().bytes(), self.memref(memref));
        match tile.sizes[..] {
            [rows, _] => [rows, self.e.scale(tile.strides[0], size as i64)],
            _ => [self.e.index(1), self.e.index(0)],
        }
    }

    fn move_rows(&mut self, routine: &Routine, operands: &[Value]) {
        let &[source, target, total] = operands else { unreachable!("a move has three operands") };
        let (moves, ty) = (routines::moves(Cpu::host()), self.func.ty(target));
        let (size, count) = (ty.elem().bytes(), self.memref(target).sizes[ty.rank() - 1]);
        let (length, [rows, stride]) = (self.e.scale(count, size as i64), self.rows_of(target));
        let (start, total) = (self.first_element(target), self.scalar(total));
        if *routine == Routine::Fill {
            let value = self.scalar(source);
            let word = self.e.as_word(value);
            let word = self.e.scale(word, (u64::MAX / (u64::MAX >> (64 - 8 * size))) as i64);
            self.e.call_host(moves.fill_tile as *const (), &[word, start, length, total, rows, stride]);
            return;
        }
        let arguments =
            [self.first_element(source), start, length, total, rows, stride, self.rows_of(source)[1]];
        match routine {
            Routine::Reverse => {
                self.e.call_host(moves.reverse_tile[size.ilog2() as usize] as *const (), &arguments)
            }
            _ if ty.rank() == 2 => self.e.call_host(moves.copy_tile as *const (), &arguments),
            _ => self.e.call_host(moves.copy_strip as *const (), &arguments[..4]),
        };
    }

    fn map(&mut self, op: ScalarOp, operands: &[Value]) -> Result<()> {
        let (&output, inputs) = operands.split_last().expect("a map has an output");
        let elems: Vec<Elem> = inputs.iter().map(|&input| self.func.ty(input).elem()).collect();
        let (result, count) = (self.func.ty(output).elem(), self.memref(output).sizes[0]);
        if let Some(routine) = strip(op, elems[0], result) {
            let [first, second, output] =
                [inputs[0], inputs[inputs.len() - 1], output].map(|memref| self.first_element(memref));
            self.e.call_host(routine as *const (), &[first, second, output, count]);
            return Ok(());
        }
        let bounds = [self.e.index(0), count, self.e.index(1)];
        self.counted_loop(bounds, &[], |this, at, _| {
            let load = |(&input, &elem): (&Value, &Elem)| {
                let address = this.address(input, &[at]);
                this.e.load(scalar_type(elem), address)
            };
            let elements: Regs = inputs.iter().zip(&elems).map(load).collect();
            let (value, address) =
                (this.e.scalar_op(op, &elements, &elems, result), this.address(output, &[at]));
            this.e.store(value, address);
            Ok(Regs::new())
        })?;
        Ok(())
    }

    fn matrix_product(&mut self, op: Op, accumulate: bool) -> Result<()> {
        let operands = self.func.operands(op);
        let routine = float(self.func.ty(operands[2]).elem()).and_then(routines::product);
        let routine = routine.ok_or_else(|| self.unsupported(op))?;
        let (left, output) = (self.memref(operands[0]), self.memref(operands[2]));
        let mut fields = vec![
            (offset_of!(Product, rows), output.sizes[0]),
            (offset_of!(Product, columns), output.sizes[1]),
            (offset_of!(Product, depth), left.sizes[1]),
            (offset_of!(Product, accumulate), self.e.index(accumulate.into())),
        ];
        let matrices = [offset_of!(Product, left), offset_of!(Product, right), offset_of!(Product, output)];
        for (matrix, &operand) in matrices.into_iter().zip(operands) {
            let strides = self.memref(operand).strides;
            fields.extend([
                (matrix + offset_of!(Matrix, first), self.first_element(operand)),
                (matrix + offset_of!(Matrix, row_stride), strides[0]),
                (matrix + offset_of!(Matrix, column_stride), strides[1]),
            ]);
        }
        let product = self.e.stack_bytes(size_of::<Product>());
        for (offset, word) in fields {
            self.e.store(word, Address::from(product).offset(offset));
        }
        self.e.call_host(routine as *const (), &[product]);
        Ok(())
    }
}
