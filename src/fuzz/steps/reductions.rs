//! Reductions, their consumers, contractions and sliding windows.

use tensorlift_ir::ops::{Combiner, IntPredicate, ScalarOp};
use tensorlift_ir::{AffineExpr, AffineMap, Elem, OpKind, Scalar, Value};

use super::{Mapped, picked};
use crate::generate::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(18, |g| g.on_tensor(&[Generator::reduce])),
    Step::new(5, |g| g.on_tensor(&[Generator::gather, Generator::reduce])),
    Step::new(10, |g| g.on_tensor(&[Generator::normalise])),
    Step::new(3, |g| g.on_tensor(&[Generator::argmax])),
    Step::new(10, |g| g.on_tensor(&[Generator::contract])),
    Step::new(3, |g| g.on_tensor(&[Generator::slide])),
    Step::new(3, |g| g.on_tensor(&[Generator::pad, Generator::slide])),
];

/// How many terms of size 1 add up exactly in the narrowest float, with room for a start value.
const NARROW_TERMS: i64 = 250;

/// How many products of the generator's own numbers add up exactly in an `f32`.
const WIDE_TERMS: i64 = 1000;

const SMALL_STARTS: &[i64] = &[0, 0, 0, 1, -2];

impl Generator<'_> {
    /// Whether every float so far is one of the generator's own small multiples of a quarter.
    fn floats_are_plain(&self) -> bool {
        let computes = |op| {
            matches!(self.b.kind(op), OpKind::Scalar(scalar) if *scalar != ScalarOp::Select)
                && self.b.ty(self.b.result(op)).elem().is_float()
        };
        self.b.point.block == self.b.entry() && !self.b.walk().into_iter().any(computes)
    }

    /// `source`, changed if need be so that sums of this many of its elements or products are exact.
    fn summable(&mut self, source: &Shaped, terms: i64, plain: bool) -> Option<Value> {
        let elem = self.elem_of(source);
        let is_narrow = elem.bits() == 16;
        if !elem.is_float() || (plain && !is_narrow && terms <= WIDE_TERMS) {
            return Some(source.value);
        }
        (!is_narrow || terms <= NARROW_TERMS).then_some(())?;
        let bound = if is_narrow { 1.0 } else { 9.0 };
        let sizes = self.b.dims(source.value);
        let [input, output] = [source.value, self.b.empty(&sizes, elem)]
            .map(|value| [(value, AffineMap::identity(sizes.len()))]);
        Some(self.nest(&input, &output, |g, arguments| vec![g.tamed(arguments[0], bound)])[0])
    }

    /// What a reduction starts from: a fill or a tensor, of some of `numbers`.
    fn start(&mut self, shape: &[i64], elem: Elem, numbers: &[i64]) -> Value {
        let dims = self.blurred(shape);
        let draw = |g: &mut Self| {
            let number = g.one_of(numbers);
            if elem.is_float() { Scalar::float(elem, number as f64) } else { Scalar::int(elem, number) }
        };
        if self.chance(0.3) {
            let elements: Vec<Scalar> = (0..shape.iter().product()).map(|_| draw(self)).collect();
            return self.parameter_of(tensorlift_ir::Type::tensor(&dims, elem), shape, &elements).value;
        }
        let (number, empty) = (draw(self), self.empty(&dims, shape, elem).value);
        let number = self.b.scalar(number);
        let fill = self.b.fill(number, empty);
        self.b.result(fill)
    }

    fn combiner(&mut self, elem: Elem) -> ScalarOp {
        use Combiner::*;
        let options: &[Combiner] = if elem.is_float() {
            &[Add, Add, Add, Add, MinimumF, MaximumF, MinNumF, MaxNumF]
        } else {
            &[Add, Add, Add, Mul, MinSI, MinUI, MaxSI, MaxUI, And, Or, Xor]
        };
        self.one_of(options).scalar_op(elem)
    }

    /// Reduces `source` to the dimensions `kept`.
    fn reduce_to(&mut self, source: &Shaped, kept: &[usize]) -> Option<Shaped> {
        let (elem, shape) = (self.elem_of(source), picked(&source.shape, kept));
        let op = self.combiner(elem);
        let terms =
            (0..source.rank()).filter(|dim| !kept.contains(dim)).map(|dim| source.shape[dim]).product();
        let input = if op == ScalarOp::AddF {
            self.summable(source, terms, self.floats_are_plain())?
        } else {
            source.value
        };
        // A start of zero would hide the terms of a product, a conjunction or an unsigned minimum.
        let starts = if op == ScalarOp::AddF { SMALL_STARTS } else { &[-128, -1, -1, 0, 127] };
        let mut inputs = vec![(input, AffineMap::identity(source.rank()))];
        let computes = op != ScalarOp::AddF && self.chance(0.3);
        inputs.extend(computes.then(|| self.side_input(&source.shape)));
        let output =
            (self.start(&shape, elem, starts), AffineMap::projection(source.rank(), kept.iter().copied()));
        let results = self.nest(&inputs, &[output], |g, arguments| {
            let (&total, elements) = arguments.split_last().expect("there is an output");
            let term = g.expression(&mut elements.to_vec(), elem, computes.into());
            // An integer nest need not be a true reduction: its order is then fixed.
            let op = if !elem.is_float() && g.chance(0.1) { ScalarOp::SubI } else { op };
            let operands = g.one_of(&[[total, term], [term, total]]);
            vec![g.b.apply(op, &operands)]
        });
        Some(Shaped { value: results[0], shape })
    }

    fn kept_dims(&mut self, source: &Shaped) -> Option<Vec<usize>> {
        let mut kept = self.loop_order(source.rank());
        if self.chance(0.5) {
            kept.pop();
        } else {
            kept.retain(|_| self.chance(0.5));
        }
        (kept.len() < source.rank()).then_some(kept)
    }

    pub(super) fn reduce(&mut self, source: &Shaped) -> Option<Shaped> {
        let kept = self.kept_dims(source)?;
        self.reduce_to(source, &kept)
    }

    /// Combines a tensor with a reduction of itself, once or twice, as softmax does.
    fn normalise(&mut self, source: &Shaped) -> Option<Shaped> {
        let (kept, mut current) = (self.kept_dims(source)?, source.clone());
        let identity = AffineMap::identity(source.rank());
        for _ in 0..self.between(1, 2) {
            let reduced = self.reduce_to(&current, &kept)?;
            let broadcast = AffineMap::projection(source.rank(), kept.iter().copied());
            let inputs = [(current.value, identity.clone()), (reduced.value, broadcast)];
            let (sizes, elem) = (self.b.dims(current.value), self.elem_of(source));
            let output = (self.b.empty(&sizes, elem), identity.clone());
            let op =
                if elem.is_float() { self.one_of(&[ScalarOp::SubF, ScalarOp::DivF]) } else { ScalarOp::SubI };
            current.value = self.nest(&inputs, &[output], |g, arguments| {
                let (combined, depth) = (g.b.apply(op, &arguments[..2]), g.one_of(&[0, 1]));
                vec![g.expression(&mut vec![combined], elem, depth)]
            })[0];
            self.pool.push(reduced);
        }
        Some(current)
    }

    fn argmax(&mut self, source: &Shaped) -> Option<Shaped> {
        let dim = self.below(source.rank())?;
        let kept: Vec<usize> = (0..source.rank()).filter(|&other| other != dim).collect();
        let shape = picked(&source.shape, &kept);
        let map = AffineMap::projection(source.rank(), kept);
        let outputs =
            [Elem::I32, Elem::I64].map(|elem| (self.start(&shape, elem, SMALL_STARTS), map.clone()));
        let results =
            self.nest(&[(source.value, AffineMap::identity(source.rank()))], &outputs, |g, arguments| {
                let (element, position) = (g.converted(arguments[0], Elem::I32), g.b.linalg_index(dim));
                let position = g.converted(position, Elem::I64);
                let is_better = g.b.apply(ScalarOp::CmpI(IntPredicate::Sgt), &[element, arguments[1]]);
                let choices = [[is_better, element, arguments[1]], [is_better, position, arguments[2]]];
                choices.iter().map(|operands| g.b.apply(ScalarOp::Select, operands)).collect()
            });
        self.pool.push(Shaped { value: results[0], shape: shape.clone() });
        Some(Shaped { value: results[1], shape })
    }

    /// Sums products of `left` and a new operand, read through `right`, over the loops that are not `kept`.
    fn sum_products(
        &mut self,
        left: (&Shaped, AffineMap),
        right: &[usize],
        kept: &[usize],
        loops: &[i64],
    ) -> Option<Shaped> {
        let (elem, shape, plain) = (self.elem_of(left.0), picked(loops, kept), self.floats_are_plain());
        let work: i64 = loops.iter().product();
        (work <= 8 * self.settings.elements).then_some(())?;
        let terms = (0..loops.len()).filter(|dim| !kept.contains(dim)).map(|dim| loops[dim]).product();
        let weights = self.fresh(&picked(loops, right), elem);
        let map = |dims: &[usize]| AffineMap::projection(loops.len(), dims.iter().copied());
        let inputs: [Mapped; 2] = [
            (self.summable(left.0, terms, plain)?, left.1),
            (self.summable(&weights, terms, true)?, map(right)),
        ];
        let output = (self.start(&shape, elem, SMALL_STARTS), map(kept));
        let results = self.nest(&inputs, &[output], |g, arguments| {
            let product = g.b.apply(Combiner::Mul.scalar_op(elem), &arguments[..2]);
            vec![g.b.apply(Combiner::Add.scalar_op(elem), &[arguments[2], product])]
        });
        Some(Shaped { value: results[0], shape })
    }

    /// Any product of matrices or vectors, with or without batch dimensions and transposes.
    fn contract(&mut self, left: &Shaped) -> Option<Shaped> {
        let summed = *self.loop_order(left.rank()).last()?;
        let (mut loops, mut right, mut kept) = (left.shape.clone(), Vec::new(), Vec::new());
        for dim in (0..left.rank()).filter(|&dim| dim != summed) {
            kept.push(dim);
            right.extend((dim + 2 < left.rank() && self.chance(0.6)).then_some(dim));
        }
        right.push(summed);
        if self.chance(0.85) {
            right.push(loops.len());
            kept.push(loops.len());
            loops.push(self.extent());
        }
        let [right, kept] = [right, kept]
            .map(|dims| self.loop_order(dims.len()).iter().map(|&at| dims[at]).collect::<Vec<_>>());
        self.sum_products((left, AffineMap::projection(loops.len(), 0..left.rank())), &right, &kept, &loops)
    }

    /// A convolution along some dimensions, with strides, which may mix the channels of another.
    fn slide(&mut self, source: &Shaped) -> Option<Shaped> {
        let (mut loops, mut taps, mut results) = (source.shape.clone(), Vec::new(), Vec::new());
        let mut kept: Vec<usize> = (0..source.rank()).collect();
        let channel = self.below(source.rank()).filter(|_| self.chance(0.5));
        for (dim, &extent) in source.shape.iter().enumerate() {
            let mut index = AffineExpr::Dim(dim);
            if Some(dim) == channel {
                taps.extend([dim, loops.len()]);
                kept[dim] = loops.len();
                loops.push(self.between(1, 9));
            } else if extent > 1 && self.chance(0.6) {
                let (width, stride) = (self.between(1, extent.min(3)), self.between(1, 2));
                loops[dim] = (extent - width) / stride + 1;
                index = index * AffineExpr::Constant(stride) + AffineExpr::Dim(loops.len());
                taps.push(loops.len());
                loops.push(width);
            }
            results.push(index);
        }
        self.sum_products((source, AffineMap::new(loops.len(), results)), &taps, &kept, &loops)
    }
}
