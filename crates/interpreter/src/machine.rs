//! Runs decoded steps: calls, blocks, and the dispatch of each op to its dialect.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::Write;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use tensorlift_ir::limits::MAX_CALL_DEPTH;
use tensorlift_ir::ops::{ControlOp, ScalarOp, ScfOp};
use tensorlift_ir::{Elem, Error, Loc, OpKind, Result, Scalar, Value};

use crate::datum::{Data, Datum, Operands, one};
use crate::decode::{Body, Function, Program, Step, Steps};
use crate::layout::Numbers;
use crate::ops::{affine, intrinsic, memref, scalar};
use crate::view::View;

pub struct Machine<'r> {
    pub program: &'r Program<'r>,
    /// The globals that this run has touched.
    pub globals: HashMap<&'r str, Rc<View>>,
    /// The values of the innermost call.
    pub slots: Vec<Datum>,
    /// The loop positions of the structured ops that are running, innermost last.
    pub positions: Vec<Numbers>,
    printed: &'r mut dyn Write,
    call_depth: usize,
}

/// Gives an error the location `loc`, unless an inner op gave it one.
pub fn locate(loc: Loc) -> impl Fn(Error) -> Error {
    move |error| if error.loc == Loc::default() { Error { loc, ..error } } else { error }
}

impl<'r> Machine<'r> {
    pub fn new(program: &'r Program<'r>, printed: &'r mut dyn Write) -> Self {
        Self {
            program,
            globals: HashMap::new(),
            slots: Vec::new(),
            positions: Vec::new(),
            printed,
            call_depth: 0,
        }
    }

    pub fn print(&mut self, text: impl Display) -> Result<()> {
        write!(self.printed, "{text}").map_err(|error| Error::unlocated(format!("cannot print: {error}")))
    }

    pub fn call(&mut self, function: &Function, arguments: Data) -> Result<Data> {
        require!(self.call_depth < MAX_CALL_DEPTH, "the call depth is above the limit of {MAX_CALL_DEPTH}");
        let callers = std::mem::replace(&mut self.slots, vec![Datum::Absent; function.func.value_count()]);
        self.call_depth += 1;
        let results = self.run(&function.body, arguments);
        self.call_depth -= 1;
        self.slots = callers;
        results
    }

    /// Runs a region, and returns the operands of the terminator that leaves it. Block arguments past
    /// the end of `arguments` keep what they hold.
    pub fn run(&mut self, body: &Body, arguments: impl IntoIterator<Item = Datum>) -> Result<Data> {
        let mut block = &body.blocks[0];
        self.define(block.arguments, arguments);
        loop {
            let Some(terminator) = self.run_to_terminator(block)? else { return Ok(Data::new()) };
            let passed = self.fetch(terminator);
            let OpKind::Control(branch) = terminator.kind else { return Ok(passed) };
            let target = |position: usize| &body.blocks[body.targets[&branch.successors()[position]]];
            let skipped;
            (block, skipped) = match branch {
                ControlOp::CondBranch(_) if passed[0].scalar().bits() == 1 => (target(0), 1),
                ControlOp::CondBranch(_) => (target(1), 1 + target(0).arguments.len()),
                _ => (target(0), 0),
            };
            self.define(block.arguments, passed.into_iter().skip(skipped));
        }
    }

    /// Runs a block whose arguments are in their slots.
    pub fn run_to_terminator<'b>(&mut self, block: &'b Steps<'b>) -> Result<Option<&'b Step<'b>>> {
        for step in &block.steps {
            let outcome = match (step.on_scalars, step.kind) {
                (Some((op, elem)), _) => self.scalar_step(step, op, elem),
                (_, OpKind::Yield | OpKind::Scf(ScfOp::Condition)) => return Ok(Some(step)),
                (_, OpKind::Control(ControlOp::Branch(_) | ControlOp::CondBranch(_))) => {
                    return Ok(Some(step));
                }
                _ => self.general_step(step),
            };
            outcome.map_err(|error| locate(step.func.op_loc(step.op))(error))?;
        }
        Ok(None)
    }

    fn scalar_step(&mut self, step: &Step, op: ScalarOp, elem: Elem) -> Result<()> {
        let mut values = [Scalar::bool(false); 3];
        for (value, operand) in values.iter_mut().zip(&step.operands) {
            *value = self.slots[operand.slot].scalar();
        }
        self.slots[step.results[0].index()] = scalar::eval(op, &values[..step.operands.len()], elem)?.into();
        Ok(())
    }

    fn general_step(&mut self, step: &Step) -> Result<()> {
        let operands = Operands(self.fetch(step).into_iter());
        let results = self.dispatch(step, operands)?;
        for (&value, result) in step.results.iter().zip(results) {
            if let Datum::Shaped(view) = &result {
                view.layout.check_shape(step.func.ty(value))?;
            }
            self.slots[value.index()] = result;
        }
        for value in &step.releases {
            self.slots[value.index()] = Datum::Absent;
        }
        Ok(())
    }

    fn dispatch(&mut self, step: &Step, operands: Operands) -> Result<Data> {
        match step.kind {
            OpKind::Constant(dense) if step.result_type().is_scalar() => one(dense.get(0)),
            OpKind::Constant(dense) => one(View::constant(dense, step.result_type())?),
            OpKind::Scalar(op) => scalar::on_shaped(*op, step, operands),
            OpKind::Affine(op) => affine::run(op, step, operands),
            OpKind::Tensor(op) => self.tensor(op, step, operands),
            OpKind::Linalg(op) => self.linalg(op, step, operands),
            OpKind::MemRef(op) => self.memref(op, step, operands),
            OpKind::Bufferization(op) => memref::bufferization(op, step, operands),
            OpKind::Vector(op) => self.vector(op, step, operands),
            OpKind::Scf(op) => self.scf(op, step, operands),
            OpKind::Control(op) => self.control(op, step, operands),
            OpKind::Intrinsic(op) => intrinsic::run(op, operands),
            _ => Err(Error::unlocated("this op cannot be run")),
        }
    }

    fn fetch(&mut self, step: &Step) -> Data {
        let mut operands = Data::new();
        for operand in &step.operands {
            let slot = &mut self.slots[operand.slot];
            operands.push(if operand.is_last_use { std::mem::take(slot) } else { slot.clone() });
        }
        operands
    }

    pub fn define(&mut self, values: &[Value], data: impl IntoIterator<Item = Datum>) {
        for (value, datum) in values.iter().zip(data) {
            self.slots[value.index()] = datum;
        }
    }
}
