//! Carries out a plan: replaces each tensor by its memref, in one walk.

mod control;
mod tensors;

use cranelift_entity::{EntitySet, SecondaryMap};
use tensorlift_ir::ops::{BufferizationOp, ControlOp, LinalgOp, MemRefOp, ScfOp, TensorOp};
use tensorlift_ir::{Block, Builder, Effects, Error, Func, Mixed, Op, OpKind, Result, Type, Use, Value};

use super::constants::Constants;
use super::convention::Convention;
use super::demand::Demand;
use super::overlap::mark_unless;
use super::plan::Plan;

struct Rewriter<'a> {
    b: Builder<'a>,
    convention: &'a Convention,
    plan: &'a Plan,
    demand: &'a Demand,
    constants: &'a mut Constants,
    buffers: SecondaryMap<Value, Option<Value>>,
    received: EntitySet<Value>,
}

/// Returns the memrefs that own an allocation which a loop, a branch or a call handed over.
pub(super) fn run(
    func: &mut Func,
    convention: &Convention,
    plan: &Plan,
    demand: &Demand,
    constants: &mut Constants,
) -> Result<EntitySet<Value>> {
    let entry = func.entry();
    for (param, ty) in func.params().to_vec().into_iter().zip(&convention.param_types) {
        func.set_type(param, ty.clone());
    }
    let b = Builder::at_end(func, entry);
    let mut rewriter = Rewriter {
        b,
        convention,
        plan,
        demand,
        constants,
        buffers: SecondaryMap::new(),
        received: EntitySet::new(),
    };
    rewriter.block(entry)?;
    let terminator = rewriter.b.terminator(entry);
    convention.finish(&mut rewriter.b, plan, terminator);
    Ok(rewriter.received)
}

impl Rewriter<'_> {
    fn block(&mut self, block: Block) -> Result<()> {
        let mut next = self.b.first_op(block);
        while let Some(op) = next {
            next = self.b.next_op(op);
            self.b.seek(op);
            self.renew_operands(op);
            self.op(op)?;
        }
        Ok(())
    }

    fn regions(&mut self, op: Op) -> Result<()> {
        (0..self.b.regions(op).len()).try_for_each(|region| self.block(self.b.region_block(op, region)))?;
        self.b.seek(op);
        Ok(())
    }

    fn bind(&mut self, tensor: Value, buffer: Value) {
        self.buffers[tensor] = Some(buffer);
        self.b.func.replace_uses(tensor, buffer);
    }

    fn allocate(&mut self, sizes: &[Mixed], like: Value, origin: Option<Value>) -> Value {
        match origin.and_then(|origin| self.plan.forwardings.get(&origin)) {
            Some(forwarding) => self.convention.take_destination(&mut self.b, forwarding, sizes),
            None => self.b.alloc(sizes, self.b.ty(like).elem(), false),
        }
    }

    /// A row-major buffer of the shape of `old`.
    fn renew(&mut self, old: Value, copies: bool, origin: Option<Value>) -> Value {
        let sizes = self.b.dims(old);
        let new = self.allocate(&sizes, old, origin);
        if copies {
            self.b.copy(old, new);
        }
        new
    }

    fn renew_operands(&mut self, op: Op) {
        for index in 0..self.b.operands(op).len() {
            let old = self.b.operand(op, index);
            if self.b.ty(old).is_memref()
                && let Some(renewal) = self.plan.renewals.get(&Use { op, index })
            {
                let new = self.renew(old, renewal.copies, renewal.origin);
                self.b.func.set_operand(op, index, new);
            }
        }
    }

    fn op(&mut self, op: Op) -> Result<()> {
        let tensor = self.b.results(op).first().copied().filter(|&result| self.b.ty(result).is_tensor());
        match (self.b.kind(op), tensor) {
            (OpKind::Tensor(TensorOp::Dim), _) => *self.b.func.kind_mut(op) = MemRefOp::Dim.into(),
            (OpKind::Tensor(TensorOp::Extract), _) => *self.b.func.kind_mut(op) = MemRefOp::Load.into(),
            (OpKind::Scf(ScfOp::For | ScfOp::Forall(_) | ScfOp::While), _) => self.carrying_loop(op)?,
            (OpKind::Scf(ScfOp::If), _) => self.branch(op)?,
            (OpKind::Scf(_), _) => self.regions(op)?,
            (OpKind::Linalg(LinalgOp::Structured(_)), _) => self.structured(op)?,
            (OpKind::Control(ControlOp::Call(_)), _) => self.call(op),
            (OpKind::Bufferization(BufferizationOp::ToBuffer { .. }), _) => self.expose(op)?,

            (_, Some(tensor)) => {
                let buffer = self.buffer_for(op, tensor)?;
                self.bind(tensor, buffer);
                self.b.func.erase(op);
            }
            (OpKind::Tensor(_), None) => return Err(self.unsupported(op)),
            (_, None) => {}
        }
        Ok(())
    }

    fn unsupported(&self, op: Op) -> Error {
        Error::new(self.b.op_loc(op), "this op has no form on buffers")
    }

    /// Makes `op` anew with other operands and results, around the same regions.
    fn rebuild(&mut self, op: Op, kind: OpKind, operands: &[Value], results: &[Type]) -> Op {
        let (regions, attributes) = (self.b.func.take_regions(op), self.b.op_attributes(op).clone());
        let new = self.b.op_with_regions(kind, operands, results, &regions);
        *self.b.func.op_attributes_mut(new) = attributes;
        self.b.func.erase(op);
        new
    }

    fn structured(&mut self, mut op: Op) -> Result<()> {
        self.regions(op)?;
        if !self.b.results(op).is_empty() {
            for (result, output) in
                self.b.results(op).to_vec().into_iter().zip(self.b.ins_outs(op).1.to_vec())
            {
                self.bind(result, output);
            }
            let (kind, operands) = (self.b.kind(op).clone(), self.b.operands(op).to_vec());
            op = self.rebuild(op, kind, &operands, &[]);
        }
        let body = self.b.region_block(op, 0);
        let has_effects = self.b.ops(body).any(|inner| self.b.effects(inner) == Effects::Writes);
        mark_unless(self.b.func, op, !has_effects);
        Ok(())
    }
}
