//! The generator's steps that compute, and that have regions.
//!
//! Every program must give the same bits on both engines. So a float sum only gets terms that are exact in
//! any order, a transcendental function's result is rounded coarsely, and no NaN's payload is ever read.

mod elementwise;
mod expressions;
mod lookups;
mod loops;
mod reductions;

use tensorlift_ir::ops::IteratorKind;
use tensorlift_ir::{AffineMap, InsertionPoint, OpKind, Region, Type, Value};

use crate::generate::{Generator, Shaped, Step};

pub const COMPUTATION: &[&[Step]] = &[elementwise::STEPS, reductions::STEPS, lookups::STEPS, loops::STEPS];

/// An operand of a structured op.
type Mapped = (Value, AffineMap);

impl Generator<'_> {
    /// A region of one block that yields what `body` returns. What `body` adds to the pool stays inside.
    fn region(
        &mut self,
        arguments: Vec<Type>,
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Region {
        self.region_ending_in(OpKind::Yield, arguments, body)
    }

    fn region_ending_in(
        &mut self,
        terminator: OpKind,
        arguments: Vec<Type>,
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Region {
        let region = self.b.func.new_region();
        let block = self.b.func.add_block(region, arguments);
        let outside = std::mem::replace(&mut self.b.point, InsertionPoint { block, before: None });
        let (pooled, arguments) = (self.pool.len(), self.b.arguments(block).to_vec());
        let yielded = body(self, &arguments);
        self.b.op(terminator, &yielded, &[]);
        self.pool.truncate(pooled);
        self.b.point = outside;
        region
    }

    /// A `linalg.generic` whose loops are reductions where the first output does not use them.
    fn nest(
        &mut self,
        inputs: &[Mapped],
        outputs: &[Mapped],
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let written = &outputs[0].1;
        let is_parallel = |dim| written.results.iter().any(|result| result.uses_dim(dim));
        let kind = |dim| if is_parallel(dim) { IteratorKind::Parallel } else { IteratorKind::Reduction };
        let op = self.b.generic(inputs, outputs, (0..written.dims).map(kind).collect(), |_, _| Vec::new());
        let elems = inputs.iter().chain(outputs).map(|(value, _)| self.b.ty(*value).elem().into());
        let region = self.region(elems.collect(), body);
        self.b.func.set_regions(op, &[region]);
        self.b.results(op).to_vec()
    }

    /// A tensor with these run-time extents: one from the pool if there is one, so that values are shared.
    fn shaped_like(&mut self, shape: &[i64]) -> Shaped {
        let fits = |shaped: &&Shaped| shaped.shape == shape && self.b.ty(shaped.value).is_tensor();
        let found: Vec<Shaped> = self.pool.iter().filter(fits).cloned().collect();
        if found.is_empty() || self.chance(0.3) { self.fresh(shape, self.elem) } else { self.one_of(&found) }
    }
}

fn picked(shape: &[i64], dims: &[usize]) -> Vec<i64> {
    dims.iter().map(|&dim| shape[dim]).collect()
}
