//! Writes a loop over chunks for threads, and each chunk's share of the loops within.

use tensorlift_ir::limits::MAX_ALLOCATION_BYTES;
use tensorlift_ir::ops::{IntPredicate, Routine, ScalarOp};
use tensorlift_ir::{Builder, Mixed, Value};

use super::step::{Counter, Step};
use super::write::Writer;
use crate::nest::{Emitter, Poly};

#[derive(Clone, Copy)]
pub(super) struct Chunk {
    number: Value,
    count: Mixed,
    /// The most that a routine may be told its job writes.
    pub largest_total: Mixed,
}

impl Chunk {
    /// Its part of `0..steps`.
    fn range(self, b: &mut Builder<'_>, steps: Mixed) -> [Mixed; 2] {
        let divided = |b: &mut Builder<'_>| {
            [0, 1].map(|edge| {
                let edge = b.add(self.number, edge);
                let scaled = b.mul(edge, steps);
                b.index_op(ScalarOp::DivUI, scaled, self.count)
            })
        };
        if self.count.as_static().is_some() {
            return divided(b);
        }
        // A small call would notice the latency of the divisions.
        let is_alone = b.compare(IntPredicate::Eq, self.count, 1);
        let range = b.if_else(is_alone, |b, is_alone| {
            let range = if is_alone { [0.into(), steps] } else { divided(b) };
            b.indices(&range)
        });
        [range[0].into(), range[1].into()]
    }
}

impl Writer<'_> {
    pub fn threads(&mut self, b: &mut Builder<'_>, chunks: &Poly, body: &[Step]) {
        let count = self.emitter.mixed(b, chunks);
        b.parallel_loop(count, |b, number| {
            Emitter::scoped(self, b, true, |this, b| {
                let others = b.sub(count, 1);
                let lifted = b.mul(others, MAX_ALLOCATION_BYTES as i64);
                let largest_total = b.add(lifted, Routine::UNSHARED_TOTAL);
                this.chunk = Some(Chunk { number, count, largest_total });
                this.allocate(b, body);
                this.steps(b, body);
                this.chunk = None;
            });
        });
    }

    pub fn once(&mut self, b: &mut Builder<'_>, body: &[Step]) {
        let is_first = b.compare(IntPredicate::Eq, self.chunk.expect("it lies in a chunk").number, 0);
        self.when(b, is_first, |this, b| this.steps(b, body));
    }

    pub fn share(&mut self, b: &mut Builder<'_>, counters: &[Counter], body: &[Step]) {
        let extent =
            |counter: &Counter| self.emitter.mixed(b, &self.emitter.graph.extent(counter.each.var).clone());
        let extents: Vec<Mixed> = counters.iter().map(extent).collect();
        let steps = b.product(&extents);
        let range = self.chunk.expect("it lies in a chunk").range(b, steps);
        self.with_and_without_prefetches(b, |this, b| this.part_of_loops(b, counters, &extents, range, body));
    }

    /// Runs the steps `start..end` of nested loops, which are numbered in row-major order.
    fn part_of_loops(
        &mut self,
        b: &mut Builder<'_>,
        counters: &[Counter],
        extents: &[Mixed],
        [start, end]: [Mixed; 2],
        body: &[Step],
    ) {
        let (&outer, inner) = counters.split_first().expect("there is a loop");
        if inner.is_empty() {
            return self.each_step(b, outer, Some([start, end]), body);
        }
        let width = b.product(&extents[1..]);
        let divisor = b.index_op(ScalarOp::MaxSI, width, 1);
        let rounding = b.sub(divisor, 1);
        let range = [start, b.add(end, rounding)].map(|step| b.index_op(ScalarOp::DivUI, step, divisor));
        self.counted(b, outer, Some(range), &[], |this, b, _| {
            let position = this.emitter.scalar(b, outer.each.var);
            let before = b.mul(position, width);
            let [start, end] = [start, end].map(|step| b.sub(step, before));
            let range = [b.index_op(ScalarOp::MaxSI, start, 0), b.index_op(ScalarOp::MinSI, end, width)];
            this.part_of_loops(b, inner, &extents[1..], range, body);
            Vec::new()
        });
    }
}
