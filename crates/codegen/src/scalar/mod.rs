//! The `arith` and `math` ops, on scalars and on vectors. `ScalarOp::eval` defines their values.

mod cast;
mod division;
mod float;
mod half;
mod integer;

use cranelift_codegen::ir::{InstBuilder, Opcode};
use tensorlift_ir::Elem;
use tensorlift_ir::ops::{ScalarOp, Signature};

use crate::emit::{Emitter, Reg, Regs};
use crate::vector::{Vector, scalar_type};

impl Emitter<'_> {
    /// Applies `op` to scalars. `elems` are their types.
    pub fn scalar_op(&mut self, op: ScalarOp, operands: &[Reg], elems: &[Elem], result: Elem) -> Reg {
        let direct = match op.signature() {
            Signature::Select => Some(self.ins().select(operands[0], operands[1], operands[2])),
            Signature::Cast => self.cast_scalar(op, operands[0], elems[0], result),
            _ => self.lanewise(op, operands, elems[0]),
        };
        direct.unwrap_or_else(|| {
            let as_vector = |(&operand, &elem): (&Reg, &Elem)| self.join(elem, &[operand]);
            let vectors: Vec<Vector> = operands.iter().zip(elems).map(as_vector).collect();
            let vector = self.vector_op(op, &vectors, result);
            self.extract(&vector, 0)
        })
    }

    /// Applies `op` to vectors of equal length.
    pub fn vector_op(&mut self, op: ScalarOp, operands: &[Vector], result: Elem) -> Vector {
        let first = &operands[0];
        match op.signature() {
            Signature::Select => return self.select_vectors(first, &operands[1..]),
            Signature::Cast => return self.cast_vector(op, first, result),
            _ => {}
        }
        let operands = &self.align_masks(operands)[..];
        let registers = (0..first.registers.len()).map(|position| {
            let registers: Option<Regs> =
                operands.iter().map(|vector| vector.registers.get(position).copied()).collect();
            self.lanewise(op, &registers?, first.elem)
        });
        if let Some(registers) = registers.collect() {
            let lane = if result == Elem::I1 { first.lane.as_int() } else { first.lane };
            Vector { elem: result, lane, count: first.count, registers }
        } else if matches!(first.elem, Elem::F16 | Elem::BF16) {
            self.through_f32(op, operands, result)
        } else if first.elem.is_float() || op == ScalarOp::IPowI {
            self.call_math(op, operands, result)
        } else {
            self.lane_by_lane(op, operands, result)
        }
    }

    /// An op that keeps the lane width, on scalars or on single registers, if it has such a form.
    fn lanewise(&mut self, op: ScalarOp, operands: &[Reg], elem: Elem) -> Option<Reg> {
        match (op, elem) {
            (ScalarOp::CmpI(predicate), _) => Some(self.compare_ints(predicate, operands, elem)),
            (_, Elem::I1) => Some(self.boolean_op(op, operands)),
            _ if elem.is_float() => self.float_op(op, operands, elem),
            _ => self.integer_op(op, operands),
        }
    }

    /// For ops that only have a scalar form.
    fn lane_by_lane(&mut self, op: ScalarOp, operands: &[Vector], result: Elem) -> Vector {
        let elems: Vec<Elem> = operands.iter().map(|vector| vector.elem).collect();
        let scalars = (0..operands[0].count).map(|position| {
            let lanes: Regs = operands.iter().map(|vector| self.extract(vector, position)).collect();
            self.scalar_op(op, &lanes, &elems, result)
        });
        let scalars: Vec<Reg> = scalars.collect();
        self.join(result, &scalars)
    }

    fn select_vectors(&mut self, condition: &Vector, choices: &[Vector]) -> Vector {
        let choices = self.align_masks(choices);
        let mut masks = self.resize_lanes(condition, choices[0].lane.as_int(), true).registers.into_iter();
        let mut others = choices[1].registers.iter().zip(&mut masks);
        choices[0].map(|chosen| {
            let (&other, mask) = others.next().expect("the operands have equally many registers");
            self.blend(mask, chosen, other)
        })
    }

    /// Picks lanes by a mask, in the type in which Cranelift sees that a comparison made the mask.
    fn blend(&mut self, mask: Reg, chosen: Reg, other: Reg) -> Reg {
        let from_floats = self.definition(mask).is_some_and(|data| data.opcode() == Opcode::Fcmp);
        let (result, ty) = (self.ty(chosen), self.ty(if from_floats { chosen } else { mask }));
        let [mask, chosen, other] = [mask, chosen, other].map(|reg| self.bitcast(ty, reg));
        let blended = self.ins().bitselect(mask, chosen, other);
        self.bitcast(result, blended)
    }

    /// Negates a scalar `i1` or a mask.
    fn not(&mut self, truth: Reg) -> Reg {
        if self.ty(truth) == scalar_type(Elem::I1) {
            self.with_literal(Opcode::Bxor, truth, 1)
        } else {
            self.ins().bnot(truth)
        }
    }
}
