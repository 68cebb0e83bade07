//! Calls, branches and loops. A tensor that stays in one buffer is no longer handed on at all.

use tensorlift_ir::ops::ScfOp;
use tensorlift_ir::{Op, OpKind, Result, Use, Value};

use super::Rewriter;
use crate::bufferize::convention::{buffer_type, cast_to_shape};
use crate::bufferize::ties;
use crate::prepare::loop_bounds;

impl Rewriter<'_> {
    /// Turns a tensor that owns its allocation into the memref of that.
    fn receive(&mut self, value: Value) {
        if self.b.ty(value).is_tensor() {
            self.b.func.set_type(value, buffer_type(self.b.ty(value)));
            self.received.insert(value);
        }
    }

    pub(super) fn call(&mut self, op: Op) {
        for index in 0..self.b.operands(op).len() {
            let argument = self.b.operand(op, index);
            if self.plan.tensor_arguments.contains(&Use { op, index })
                && self.b.ty(argument).explicit_layout().is_some()
            {
                let row_major = self.renew(argument, true, None);
                self.b.func.set_operand(op, index, row_major);
            }
        }
        self.b.results(op).to_vec().into_iter().for_each(|result| self.receive(result));
    }

    /// Removes the results that `stay`, and the operands of the terminators that feed them.
    fn drop_staying(&mut self, op: Op, kind: OpKind, operands: &[Value], stays: &[bool]) {
        let results = self.b.results(op).to_vec();
        if !stays.contains(&true) && kind == *self.b.kind(op) {
            return results.into_iter().for_each(|result| self.receive(result));
        }

        for region in 0..self.b.regions(op).len() {
            let terminator = self.b.terminator(self.b.region_block(op, region));
            let first = usize::from(*self.b.kind(terminator) == ScfOp::Condition.into());
            let (condition, yielded) = self.b.operands(terminator).split_at(first);
            let kept = [condition, &handed_on(yielded, stays)].concat();
            self.b.func.set_operands(terminator, &kept);
        }
        let kept = handed_on(&results, stays);
        let new = self.rebuild(op, kind, operands, &self.b.types(&kept));
        for (old, new) in kept.into_iter().zip(self.b.results(new).to_vec()) {
            self.receive(new);
            self.bind(old, new);
        }
    }

    fn staying(&self, op: Op) -> Vec<bool> {
        self.b.results(op).iter().map(|result| self.plan.stays.contains_key(result)).collect()
    }

    pub(super) fn branch(&mut self, op: Op) -> Result<()> {
        self.regions(op)?;
        for result in self.b.results(op).to_vec() {
            if let Some(&earlier) = self.plan.stays.get(&result) {
                let shape = self.b.ty(result).shape().to_vec();
                let buffer = cast_to_shape(&mut self.b, self.buffers[earlier].unwrap_or(earlier), &shape);
                self.bind(result, buffer);
            }
        }
        self.drop_staying(op, ScfOp::If.into(), &[self.b.operand(op, 0)], &self.staying(op));
        Ok(())
    }

    pub(super) fn carrying_loop(&mut self, op: Op) -> Result<()> {
        let (stays, mut kind, mut operands) =
            (self.staying(op), self.b.kind(op).clone(), self.b.operands(op).to_vec());
        let first_init = ties::first_destination(&self.b, op).expect("a loop has destinations");
        let mut inits = operands.split_off(first_init);
        for region in 0..self.b.regions(op).len() {
            let block = self.b.region_block(op, region);
            let first_argument = ties::first_carried_argument(&self.b, op);
            for (position, argument) in
                self.b.arguments(block).to_vec().into_iter().skip(first_argument).enumerate().rev()
            {
                if stays.get(position) == Some(&true) {
                    self.bind(argument, inits[position]);
                    self.b.func.remove_argument(block, first_argument + position);
                } else {
                    self.receive(argument);
                }
            }
        }
        self.regions(op)?;
        for (position, result) in
            self.b.results(op).to_vec().into_iter().enumerate().filter(|&(position, _)| stays[position])
        {
            self.bind(result, inits[position]);
        }
        if let OpKind::Scf(ScfOp::Forall(_)) = kind {
            if stays.contains(&false) {
                return Err(self.unsupported(op));
            }
            let bounds = loop_bounds(&self.b, op);
            let lists = [0, 1, 2].map(|list| bounds.iter().map(|bounds| bounds[list]).collect::<Vec<_>>());
            (kind, operands, inits) = (ScfOp::Parallel.into(), self.b.indices(&lists.concat()), Vec::new());
        }
        operands.extend(handed_on(&inits, &stays));
        self.drop_staying(op, kind, &operands, &stays);
        Ok(())
    }
}

/// The `values` at the positions that do not stay.
fn handed_on(values: &[Value], stays: &[bool]) -> Vec<Value> {
    let stays = stays.iter().chain(std::iter::repeat(&false));
    values.iter().zip(stays).filter(|(_, stays)| !**stays).map(|(&value, _)| value).collect()
}
