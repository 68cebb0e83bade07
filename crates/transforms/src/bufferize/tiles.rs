//! Proofs about slices: that they are the same, are disjoint, or together cover a tensor.

use smallvec::SmallVec;
use tensorlift_ir::ops::ScalarOp;
use tensorlift_ir::{Func, Mixed, Op, OpKind, Slice, Value};

use super::facts::Facts;
use super::linear::Linear;
use crate::prepare::loop_bounds;

/// The positions `start..end` of one dimension.
#[derive(Clone)]
struct Span {
    start: Linear,
    end: Linear,
}

/// A box of elements with no gaps.
#[derive(Clone)]
pub(super) struct Tile(SmallVec<[Span; 2]>);

/// A function and its facts.
#[derive(Clone, Copy)]
pub(super) struct Geometry<'f> {
    pub func: &'f Func,
    pub facts: &'f Facts,
}

impl Geometry<'_> {
    fn equal(self, left: &Linear, right: &Linear) -> bool {
        left == right || self.facts.equal(self.func, left.clone(), right.clone())
    }

    fn at_most(self, left: &Linear, right: &Linear) -> bool {
        self.facts.at_most(self.func, left.clone(), right.clone())
    }

    fn step(self, slice: &Slice, dimension: usize) -> Option<i64> {
        if slice.sizes[dimension] == Mixed::Static(1) {
            return Some(1);
        }
        self.func.resolve(slice.strides[dimension]).as_static().filter(|&step| step > 0)
    }

    /// The smallest span around one dimension of `slice`.
    fn span(self, slice: &Slice, dimension: usize) -> Option<Span> {
        let (start, step) = (Linear::from(slice.offsets[dimension]), self.step(slice, dimension)?);
        Some(Span { end: start.clone().plus(step, slice.sizes[dimension]).plus(1, 1 - step), start })
    }

    pub fn tile(self, slice: &Slice) -> Option<Tile> {
        let span = |dimension| self.span(slice, dimension).filter(|_| self.step(slice, dimension) == Some(1));
        (0..slice.sizes.len()).map(span).collect::<Option<_>>().map(Tile)
    }

    pub fn same_slice(self, left: &Slice, right: &Slice) -> bool {
        let lists =
            [(&left.offsets, &right.offsets), (&left.sizes, &right.sizes), (&left.strides, &right.strides)];
        let mut pairs = lists.into_iter().flat_map(|(left, right)| left.iter().zip(right));
        pairs.all(|(&left, &right)| left == right || self.facts.equal(self.func, left, right))
    }

    pub fn are_disjoint(self, left: &Slice, right: &Slice) -> bool {
        (0..left.sizes.len()).any(|dimension| {
            let Some((first, second)) = self.span(left, dimension).zip(self.span(right, dimension)) else {
                return false;
            };
            let step = self
                .step(left, dimension)
                .filter(|&step| step > 1 && self.step(right, dimension) == Some(step));
            let interleaves = |step: i64| {
                let shift =
                    self.facts.difference(self.func, left.offsets[dimension], right.offsets[dimension]);
                shift.is_some_and(|shift| shift % step != 0)
            };
            self.at_most(&first.end, &second.start)
                || self.at_most(&second.end, &first.start)
                || step.is_some_and(interleaves)
        })
    }

    pub fn contains(self, tile: &Tile, slice: &Slice) -> bool {
        tile.0.iter().enumerate().all(|(dimension, outer)| {
            let inner = self.span(slice, dimension);
            inner.is_some_and(|inner| {
                self.at_most(&outer.start, &inner.start) && self.at_most(&inner.end, &outer.end)
            })
        })
    }

    /// Whether `slice` takes all of one dimension of `tensor`, in order.
    pub fn spans_dimension(self, slice: &Slice, tensor: Value, dimension: usize) -> bool {
        let extent = self.facts.extent(self.func, tensor, dimension);
        self.step(slice, dimension) == Some(1)
            && extent.is_some_and(|extent| self.facts.equal(self.func, slice.sizes[dimension], extent))
    }

    pub fn covers(self, tile: &Tile, tensor: Value) -> bool {
        tile.0.iter().enumerate().all(|(dimension, span)| {
            let extent = self.facts.extent(self.func, tensor, dimension);
            self.equal(&span.start, &0.into())
                && extent.is_some_and(|extent| self.equal(&span.end, &extent.into()))
        })
    }

    /// The union of two tiles that lie side by side.
    pub fn merge(self, left: &Tile, right: &Tile) -> Option<Tile> {
        let differs = |&dimension: &usize| {
            let (left, right) = (&left.0[dimension], &right.0[dimension]);
            !self.equal(&left.start, &right.start) || !self.equal(&left.end, &right.end)
        };
        let mut differing = (0..left.0.len()).filter(differs);
        let Some(dimension) = differing.next() else { return Some(left.clone()) };
        let touch = |(first, second): &(&Tile, &Tile)| {
            self.equal(&first.0[dimension].end, &second.0[dimension].start)
        };
        let (first, second) =
            [(left, right), (right, left)].into_iter().find(touch).filter(|_| differing.next().is_none())?;
        let mut union = first.clone();
        union.0[dimension].end = second.0[dimension].end.clone();
        Some(union)
    }

    /// The union of `tile` over all iterations of the `scf.for` or `scf.forall` `op`, if that is a tile.
    pub fn sweep(self, tile: &Tile, op: Op) -> Option<Tile> {
        let Self { func, facts } = self;
        let outward = |form: &Linear| facts.expand_inside(func, form.clone(), op);
        let spans = tile.0.iter().map(|span| Span { start: outward(&span.start), end: outward(&span.end) });
        let mut swept = Tile(spans.collect());
        for (&position, bounds) in func.arguments(func.region_block(op, 0)).iter().zip(loop_bounds(func, op))
        {
            let span = swept.0.iter_mut().find(|span| span.start.values().any(|value| value == position))?;
            *span = self.sweep_span(span, op, position, bounds.map(|bound| func.resolve(bound)))?;
        }
        let forms = || swept.0.iter().flat_map(|span| [&span.start, &span.end]);
        let is_invariant = !forms().flat_map(Linear::values).any(|value| func.is_defined_inside(value, op));
        is_invariant.then_some(swept)
    }

    fn sweep_span(
        self,
        span: &Span,
        op: Op,
        position: Value,
        [lower, upper, step]: [Mixed; 3],
    ) -> Option<Span> {
        let Self { func, facts } = self;
        let mut base = span.start.clone();
        let factor = base.take(position);
        let (step, size) = (step.as_static()?, span.end.clone().plus(-1, span.start.clone()));
        let pitch = factor.checked_mul(step).filter(|&pitch| pitch > 0 && step > 0)?;
        let (start, end) = (base.clone().plus(factor, lower), base.plus(factor, upper));
        if self.equal(&size, &pitch.into()) {
            return Some(Span { start, end });
        }
        // The last tile may be cut short, by a size of `min(pitch, limit - start)`.
        let minimum = size.values().next().filter(|&value| size == value.into())?;
        let (minimum, OpKind::Scalar(ScalarOp::MinSI)) = func.producer(minimum)? else { return None };
        let side = func.operands(minimum).iter().position(|&side| func.constant_int(side) == Some(pitch))?;
        let limit =
            facts.expand_inside(func, span.start.clone().plus(1, func.operand(minimum, 1 - side)), op);
        self.at_most(&limit, &end).then_some(Span { start, end: limit })
    }
}
