//! Loops, branches and structured ops, whose bodies are closures.

use std::sync::Arc;

use crate::ops::{IteratorKind, LinalgOp, ScfOp, Structured, TensorOp};
use crate::{AffineMap, Builder, Elem, Mixed, Op, Slice, Type, Value};

impl Builder<'_> {
    /// An `scf.for` over `[lower, upper, step]`. The body gets the position and the carried values.
    pub fn for_loop(
        &mut self,
        bounds: [Mixed; 3],
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let carried = self.types(initial);
        let operands = [&self.indices(&bounds), initial].concat();
        let arguments = [&[Type::INDEX], &carried[..]].concat();
        let region = self.region(arguments, |b, arguments| body(b, arguments[0], &arguments[1..]));
        let op = self.op_with_regions(ScfOp::For, &operands, &carried, &[region]);
        self.results(op).to_vec()
    }

    /// An `scf.parallel` over `0..count`, whose iterations must be independent.
    pub fn parallel_loop(&mut self, count: Mixed, body: impl FnOnce(&mut Self, Value)) -> Op {
        let operands = self.indices(&[0.into(), count, 1.into()]);
        let region = self.region(vec![Type::INDEX], |b, position| {
            body(b, position[0]);
            Vec::new()
        });
        self.op_with_regions(ScfOp::Parallel, &operands, &[], &[region])
    }

    /// An `scf.forall` over `0..count` for each count. Each iteration returns a part of `dest` and its place.
    pub fn forall(
        &mut self,
        counts: Vec<Mixed>,
        dest: Value,
        body: impl FnOnce(&mut Self, &[Value]) -> (Value, Slice),
    ) -> Value {
        let (result, mut operands) = (self.ty(dest).clone(), vec![dest]);
        let [region, commits] = [self.func.new_region(), self.func.new_region()];
        let block = self.func.add_block(region, vec![Type::INDEX; counts.len()]);
        let positions = self.arguments(block).to_vec();
        let shared = self.func.add_argument(block, result.clone());
        self.within(block, |b| {
            let (part, place) = body(b, &positions);
            let mut operands = vec![part, shared];
            let (spec, block) = (place.split(&mut operands), b.func.add_block(commits, []));
            b.within(block, |b| b.op(TensorOp::ParallelInsertSlice(spec), &operands, &[]));
            b.op_with_regions(ScfOp::InParallel, &[], &[], &[commits]);
        });
        let bounds = Slice::leading(counts).split(&mut operands);
        let op = self.op_with_regions(ScfOp::Forall(bounds), &operands, &[result], &[region]);
        self.result(op)
    }

    /// An `scf.if`. `branch` builds the arm for true, then the one for false.
    pub fn if_else(
        &mut self,
        condition: Value,
        mut branch: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        let regions = [true, false].map(|taken| self.region(Vec::new(), |b, _| branch(b, taken)));
        let types = self.types(self.yielded(self.blocks(regions[0])[0]));
        let op = self.op_with_regions(ScfOp::If, &[condition], &types, &regions);
        self.results(op).to_vec()
    }

    /// A structured op on `operands`, which are its inputs and then its outputs.
    pub fn structured_op(
        &mut self,
        form: Structured,
        operands: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Op {
        let arguments = operands.iter().map(|&operand| self.ty(operand).elem().into()).collect();
        let region = self.region(arguments, body);
        let mut results = self.types(&operands[form.input_count..]);
        results.retain(Type::is_tensor);
        self.op_with_regions(LinalgOp::Structured(Arc::new(form)), operands, &results, &[region])
    }

    /// A `linalg.generic`, with each operand beside its indexing map.
    pub fn generic(
        &mut self,
        inputs: &[(Value, AffineMap)],
        outputs: &[(Value, AffineMap)],
        iterators: Vec<IteratorKind>,
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Op {
        let (operands, maps): (Vec<Value>, _) = inputs.iter().chain(outputs).cloned().unzip();
        let form = Structured { name: Structured::GENERIC, maps, iterators, input_count: inputs.len() };
        self.structured_op(form, &operands, body)
    }

    /// A named op that writes `input`, read through `map`, to every element of `output`.
    fn assign(&mut self, name: &'static str, input: Value, map: AffineMap, output: Value) -> Op {
        let rank = map.dims;
        let (maps, iterators) = (vec![map, AffineMap::identity(rank)], vec![IteratorKind::Parallel; rank]);
        let form = Structured { name, maps, iterators, input_count: 1 };
        self.structured_op(form, &[input, output], |_, arguments| vec![arguments[0]])
    }

    pub fn fill(&mut self, scalar: Value, output: Value) -> Op {
        self.assign("linalg.fill", scalar, AffineMap::new(self.ty(output).rank(), Vec::new()), output)
    }

    pub fn copy(&mut self, input: Value, output: Value) -> Op {
        self.assign("linalg.copy", input, AffineMap::identity(self.ty(output).rank()), output)
    }

    /// Dimension `i` of `output` is dimension `permutation[i]` of `input`.
    pub fn transpose(&mut self, input: Value, output: Value, permutation: &[usize]) -> Op {
        let inverse = crate::inverse_permutation(permutation);
        self.assign("linalg.transpose", input, AffineMap::projection(inverse.len(), inverse), output)
    }

    pub fn linalg_index(&mut self, dim: usize) -> Value {
        self.value(LinalgOp::Index(dim), &[], Elem::Index)
    }

    /// The extent of each loop of a structured op.
    pub fn loop_extents(&mut self, op: Op) -> Vec<Mixed> {
        let form = self.structured(op).expect("a structured op").clone();
        let extent = |dim: usize| {
            let (operand, dimension) =
                form.extent_source(dim).expect("the verifier finds every loop's extent");
            self.dim(self.operand(op, operand), dimension)
        };
        (0..form.iterators.len()).map(extent).collect()
    }
}
