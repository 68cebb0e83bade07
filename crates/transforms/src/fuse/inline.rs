//! The element of a fused tensor, as an expression of its indices.

use rustc_hash::{FxHashMap, FxHashSet};
use tensorlift_ir::ops::{Reassociation, ScalarOp, TensorOp};
use tensorlift_ir::{Elem, Func, Op, OpKind, Scalar, SliceSpec, Value};

use super::plan::is_uniform;
use crate::nest::{Expr, Graph, Kind, Poly, Reader, Source};

pub(super) struct Inliner<'f, 'g> {
    func: &'f Func,
    graph: &'g mut Graph,
    fused: &'f FxHashSet<Value>,
    root: Op,
    known: FxHashMap<(Value, Vec<Poly>), Expr>,
}

impl<'f> Reader<'f> for Inliner<'f, '_> {
    fn func(&self) -> &'f Func {
        self.func
    }

    fn graph(&mut self) -> &mut Graph {
        self.graph
    }

    fn element(&mut self, tensor: Value, indices: &[Poly]) -> Expr {
        let elem = self.func.ty(tensor).elem();
        if let Some(splat) = self.func.constant(tensor) {
            return self.graph.constant(splat);
        }
        let op = match self.func.producer(tensor) {
            Some((_, OpKind::Tensor(TensorOp::Empty))) => return self.graph.constant(Scalar::zero(elem)),
            Some((op, _)) if self.fused.contains(&tensor) || is_uniform(self.func, tensor) => op,
            _ => return self.graph.load(Source::Tensor(tensor), indices, elem),
        };
        let key = (tensor, indices.to_vec());
        self.known.get(&key).copied().unwrap_or_else(|| {
            let element = self.compute(op, indices);
            self.known.insert(key, element);
            element
        })
    }

    fn output(&mut self, op: Op, position: usize, loops: &[Poly]) -> Expr {
        if op != self.root {
            return self.operand(op, position, loops);
        }
        let vars: Vec<Expr> = loops.iter().flat_map(Poly::atoms).collect();
        let number = position - self.func.ins_outs(op).0.len();
        self.graph.node(Kind::Carried(number), &vars, self.func.ty(self.func.operand(op, position)).elem())
    }
}

impl<'f, 'g> Inliner<'f, 'g> {
    pub fn new(func: &'f Func, graph: &'g mut Graph, fused: &'f FxHashSet<Value>, root: Op) -> Self {
        Self { func, graph, fused, root, known: FxHashMap::default() }
    }

    /// The element of the result of `op`, which the plan chose to fuse or to rebuild.
    pub fn compute(&mut self, op: Op, indices: &[Poly]) -> Expr {
        let (func, source) = (self.func, self.func.operand(op, 0));
        let source_indices = match func.kind(op) {
            OpKind::Tensor(TensorOp::Cast) => indices.to_vec(),
            OpKind::Tensor(TensorOp::ExtractSlice(spec)) => self.graph.slice_indices(func, op, spec, indices),
            OpKind::Tensor(TensorOp::ExpandShape { groups, .. }) => {
                self.graph.collapsed_indices(func, func.result(op), groups, indices)
            }
            OpKind::Tensor(TensorOp::CollapseShape(groups)) => self.delinearize(source, groups, indices),
            OpKind::Tensor(TensorOp::InsertSlice(spec)) => return self.inserted(op, spec, indices),
            _ => {
                let written = func.structured(op).and_then(|form| form.maps.last()?.as_permutation());
                let mut loops = indices.to_vec();
                written
                    .expect("a fused nest is elementwise")
                    .into_iter()
                    .zip(indices)
                    .for_each(|(dim, index)| loops[dim] = index.clone());
                return self.structured(op, &loops)[0];
            }
        };
        self.element(source, &source_indices)
    }

    /// Every quotient divides the linear index itself, so that they cancel when it is put together again.
    fn delinearize(&mut self, expanded: Value, groups: &Reassociation, indices: &[Poly]) -> Vec<Poly> {
        let extents = self.graph.dims(self.func, expanded);
        let mut parts = vec![Poly::default(); extents.len()];
        for (group, linear) in groups.iter().zip(indices) {
            let (mut quotient, mut divisor) = (linear.clone(), Poly::from(1));
            for &dimension in group[1..].iter().rev() {
                divisor = &divisor * &extents[dimension];
                // No element of an empty tensor is ever read.
                let next = if divisor.is(0) { Poly::default() } else { self.graph.div(linear, &divisor) };
                parts[dimension] = &quotient - &(&next * &extents[dimension]);
                quotient = next;
            }
            parts[group[0]] = quotient;
        }
        parts
    }

    fn inserted(&mut self, op: Op, spec: &SliceSpec, indices: &[Poly]) -> Expr {
        let (func, graph) = (self.func, &mut *self.graph);
        let (source, dest, slice) = (func.operand(op, 0), func.operand(op, 1), func.slice(op, spec));
        let dropped = spec.dropped(func.ty(source).shape()).expect("a verified slice");
        let (mut inside, mut source_indices) = (graph.constant(Scalar::bool(true)), Vec::new());
        for (dimension, index) in indices.iter().enumerate() {
            let (offset, size) =
                (graph.mixed(func, slice.offsets[dimension]), graph.mixed(func, slice.sizes[dimension]));
            let within = index - &offset;
            let reaches_end = &offset + &size == graph.dim(func, dest, dimension);
            let margins =
                [(!offset.is(0)).then(|| within.clone()), (!reaches_end).then(|| &(&size - &within) + -1)];
            for margin in margins.into_iter().flatten() {
                let holds = graph.non_negative(&margin);
                inside = graph.node(Kind::Apply(ScalarOp::AndI), &[inside, holds], Elem::I1);
            }
            source_indices.extend((!dropped[dimension]).then_some(within));
        }
        match graph.as_constant(inside).map(|known| known.bits() == 1) {
            Some(true) => self.element(source, &source_indices),
            Some(false) => self.element(dest, indices),
            None => {
                let operands = [inside, self.element(source, &source_indices), self.element(dest, indices)];
                self.graph.node(Kind::Choice, &operands, func.ty(dest).elem())
            }
        }
    }
}
