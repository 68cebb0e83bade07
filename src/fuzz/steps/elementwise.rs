//! Parallel nests with broadcasts, permutations and windows, and scalar ops on whole tensors and vectors.

use tensorlift_ir::ops::{ScalarOp, Signature};
use tensorlift_ir::{AffineExpr, AffineMap, Elem, Type};

use super::{Mapped, picked};
use crate::generate::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(45, |g| g.on_tensor(&[Generator::parallel_nest])),
    Step::new(8, |g| g.on_tensor(&[Generator::whole_op])),
    Step::new(6, |g| g.on_tensor(&[Generator::gather, Generator::parallel_nest])),
    Step::new(6, |g| g.on_tensor(&[Generator::parallel_nest, Generator::concat])),
    Step::new(6, |g| g.on_tensor(&[Generator::concat, Generator::parallel_nest])),
    Step::new(4, |g| g.on_tensor(&[Generator::pad, Generator::parallel_nest])),
    Step::new(4, |g| g.on_tensor(&[Generator::transpose])),
    Step::new(4, |g| {
        let vector = g.vector();
        let elem = g.result_elem(&vector);
        Some(Shaped { value: g.expression(&mut vec![vector.value], elem, 2), ..vector })
    }),
];

impl Generator<'_> {
    fn result_elem(&mut self, source: &Shaped) -> Elem {
        if self.chance(0.75) { self.elem_of(source) } else { self.one_of(self.settings.elems) }
    }

    /// The loops in order, or now and then shuffled.
    pub(super) fn loop_order(&mut self, count: usize) -> Vec<usize> {
        if self.chance(0.7) { (0..count).collect() } else { self.permutation(count) }
    }

    /// An input for loops of these extents, which it may skip, permute, reverse or step through.
    pub(super) fn side_input(&mut self, loops: &[i64]) -> Mapped {
        let (keeps_all, is_plain) = (self.chance(0.5), self.chance(0.7));
        let mut dims = self.loop_order(loops.len());
        dims.retain(|_| keeps_all || self.chance(0.5));
        let mut index = |dim: usize| {
            let (position, extent) = (AffineExpr::Dim(dim), loops[dim]);
            let linear = |factor, offset| {
                position.clone() * AffineExpr::Constant(factor) + AffineExpr::Constant(offset)
            };
            match self.between(0, 5) {
                _ if is_plain || extent == 0 => (position, extent),
                0 => (AffineExpr::Constant(0), 1),
                1 => (linear(-1, extent - 1), extent),
                2 => (linear(2, 1), 2 * extent),
                _ => (position, extent),
            }
        };
        let (results, shape): (Vec<_>, Vec<_>) = dims.into_iter().map(&mut index).unzip();
        let value = if shape.is_empty() && self.chance(0.5) {
            self.padding_value(self.elem)
        } else {
            self.shaped_like(&shape).value
        };
        (value, AffineMap::new(loops.len(), results))
    }

    pub(super) fn parallel_nest(&mut self, source: &Shaped) -> Option<Shaped> {
        let mut loops = source.shape.clone();
        if source.rank() < 4 && self.chance(0.1) {
            loops.push(self.between(1, 5));
        }
        let mut inputs = vec![(source.value, AffineMap::projection(loops.len(), 0..source.rank()))];
        inputs.extend((0..self.one_of(&[0, 1, 1, 2])).map(|_| self.side_input(&loops)));
        let order = self.loop_order(loops.len());
        let shape = picked(&loops, &order);
        let output = |_| {
            let (dims, elem) = (self.blurred(&shape), self.result_elem(source));
            let tensor = if self.chance(0.25) {
                self.shaped_like(&shape)
            } else {
                self.destination(&dims, &shape, elem)
            };
            (tensor.value, AffineMap::projection(loops.len(), order.iter().copied()))
        };
        let outputs: Vec<Mapped> = (0..2).map(output).collect();
        let outputs = &outputs[..self.one_of(&[1, 1, 1, 1, 2])];
        let mut results =
            self.computing_nest(&inputs, outputs).map(|value| Shaped { value, shape: shape.clone() });
        let first = results.next();
        self.pool.extend(results);
        first
    }

    /// A nest whose body is random expressions.
    pub(super) fn computing_nest(
        &mut self,
        inputs: &[Mapped],
        outputs: &[Mapped],
    ) -> std::vec::IntoIter<tensorlift_ir::Value> {
        let results = self.nest(inputs, outputs, |g, arguments| {
            let reads_outputs = inputs.is_empty() || g.chance(0.25);
            let mut leaves = arguments[..if reads_outputs { arguments.len() } else { inputs.len() }].to_vec();
            if let Some(dim) = g.below(outputs[0].1.dims).filter(|_| g.chance(0.15)) {
                leaves.push(g.b.linalg_index(dim));
            }
            let yielded = |&output| {
                let (elem, depth) = (g.b.ty(output).elem(), g.one_of(&[0, 1, 1, 2, 3]));
                g.expression(&mut leaves, elem, depth)
            };
            arguments[inputs.len()..].iter().map(yielded).collect()
        });
        results.into_iter()
    }

    /// A cast or a binary op, written on tensors.
    fn whole_op(&mut self, source: &Shaped) -> Option<Shaped> {
        let (elem, ty) = (self.result_elem(source), self.b.ty(source.value).clone());
        let (first, other) = (self.converted(source.value, elem), self.shaped_like(&source.shape).value);
        let other = self.converted(other, elem);
        let (other, op) = (self.b.cast(other, &Type::tensor(ty.shape(), elem)), self.exact_op(elem));
        let is_binary = matches!(op.signature(), Signature::Int(2) | Signature::Float(2));
        let is_safe = is_binary && !op.may_fault() && op != ScalarOp::CopySign;
        Some(Shaped {
            value: if is_safe { self.b.apply(op, &[first, other]) } else { first },
            ..source.clone()
        })
    }
}
