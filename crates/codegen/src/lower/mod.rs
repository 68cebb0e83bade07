//! Lowers the functions of a module to Cranelift IR.

mod call;
mod control;
mod fault;
mod limits;
mod memory;
mod outline;
mod parallel;
mod print;
mod unit;
mod value;
mod vector;
mod view;

pub use fault::Faults;
use fault::Message;
pub use print::Printer;
use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{ControlOp, Intrinsic, ScalarOp, ScfOp};
use tensorlift_ir::{Block, Error, Func, Op, OpKind, Result, Value};
pub use unit::{Callee, Function, Unit};
pub use value::{Lowered, MemRef, word_count};

use crate::emit::{Emitter, Reg, Regs};
use crate::vector::Vector;

/// Lowers ops of `func` into one Cranelift function.
pub struct Lowering<'l, 'm> {
    pub e: Emitter<'l>,
    pub func: &'m Func,
    unit: &'l mut Unit<'m>,
    /// The address of the call's `Context`.
    pub context: Reg,
    values: FxHashMap<Value, Lowered>,
    /// The number of this function's first fault site. Its statuses count from there.
    first_site: usize,
    /// Whether ops with regions get functions of their own.
    outlines_nests: bool,
    /// The block of which this function is only a part, and whose buffers so outlive its frame.
    partial_block: Option<Block>,
    stack_buffers: memory::StackBuffers,
}

impl Lowering<'_, '_> {
    /// Lowers all but the terminator, and returns its operands.
    fn block(&mut self, block: Block) -> Result<Vec<Lowered>> {
        let func = self.func;
        // Constants are made where they are used.
        let ops = func
            .ops(block)
            .filter(|&op| !matches!(func.kind(op), OpKind::Constant(_)) && !func.is_terminator(op));
        let ops: Vec<Op> = ops.collect();
        if !self.split_long_block(block, &ops)? {
            self.ops(&ops)?;
        }
        self.release_allocas(&ops);
        Ok(func.yielded(block).iter().map(|&value| self.get(value)).collect())
    }

    fn ops(&mut self, ops: &[Op]) -> Result<()> {
        for &op in ops {
            let section = self.start_section(op);
            match self.func.kind(op) {
                OpKind::Scf(ScfOp::For | ScfOp::While | ScfOp::If) if self.outlines_nests => {
                    self.outline_nest(op)?
                }
                _ => self.op(op)?,
            }
            self.end_section(section);
        }
        Ok(())
    }

    fn op(&mut self, op: Op) -> Result<()> {
        match self.func.kind(op) {
            &OpKind::Scalar(scalar) => self.elementwise(op, scalar),
            OpKind::MemRef(memref) => self.memref_op(op, memref)?,
            OpKind::Vector(vector) => self.vector_op(op, vector)?,
            OpKind::Scf(ScfOp::For) => self.for_loop(op)?,
            OpKind::Scf(ScfOp::If) => self.if_else(op)?,
            OpKind::Scf(ScfOp::While) => self.while_loop(op)?,
            OpKind::Scf(ScfOp::Parallel) => self.parallel_loop(op)?,
            OpKind::Control(ControlOp::Call(name)) => self.call(op, name)?,
            OpKind::Control(ControlOp::Assert(message)) => {
                let condition = self.scalar(self.func.operand(op, 0));
                self.require(condition, op, Message::Text(message.to_string()), &[]);
            }
            OpKind::Intrinsic(Intrinsic::Routine(routine)) => self.routine(op, routine)?,
            OpKind::Intrinsic(Intrinsic::Storage) => {
                let storage = self.memref(self.func.operand(op, 0)).storage(&mut self.e);
                self.define(op, storage);
            }
            OpKind::Intrinsic(check) => self.check(op, check)?,
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    fn elementwise(&mut self, op: Op, scalar: ScalarOp) {
        let (operands, ty) = (self.func.operands(op), self.func.ty(self.func.result(op)));
        if ty.is_scalar() {
            let elems: smallvec::SmallVec<[_; 3]> =
                operands.iter().map(|&value| self.func.ty(value).elem()).collect();
            let operands = self.scalars(operands);
            let result = self.e.scalar_op(scalar, &operands, &elems, ty.elem());
            self.define(op, result);
        } else if ty.is_vector() {
            let as_vector = |&value: &Value| match self.get(value) {
                Lowered::Scalar(reg) => {
                    self.e.broadcast(self.func.ty(value).elem(), value::lane_count(ty), reg)
                }
                _ => self.vector(value),
            };
            let operands: Vec<Vector> = operands.iter().map(as_vector).collect();
            let result = self.e.vector_op(scalar, &operands, ty.elem());
            self.define(op, result);
        } else {
            let (condition, chosen, other) =
                (self.scalar(operands[0]), self.memref(operands[1]), self.memref(operands[2]));
            let mut others = other.words().into_iter();
            let selected = MemRef::from_words(
                ty,
                chosen.words().into_iter().zip(&mut others).map(|(chosen, other)| {
                    self.e.scalar_op(scalar, &[condition, chosen, other], &[], tensorlift_ir::Elem::Index)
                }),
            );
            self.define(op, selected);
        }
    }

    pub fn unsupported(&self, op: Op) -> Error {
        Error::new(self.func.op_loc(op), "this op has no native code at the last stage")
    }

    pub fn scalars(&mut self, values: &[Value]) -> Regs {
        values.iter().map(|&value| self.scalar(value)).collect()
    }
}
