//! Writes the calls of wide routines.

use tensorlift_ir::ops::{Intrinsic, Routine, ScalarOp};
use tensorlift_ir::{Builder, Mixed, Slice, Value};

use super::nest::stride;
use super::step::{Counter, Step};
use super::write::Writer;
use crate::memory::strided_view;
use crate::nest::{Expr, Poly, Source};

fn strip(b: &mut Builder<'_>, memref: Value, start: Mixed, length: Mixed) -> Value {
    b.extract_slice(memref, &Slice::unit_stride(vec![start], vec![length]))
}

impl Writer<'_> {
    pub fn routine(&mut self, b: &mut Builder<'_>, routine: &Routine, strips: &[Expr], length: &Poly) {
        self.prefetch_strips(b, strips, length);
        let length = self.emitter.mixed(b, length);
        self.call(b, routine, strips, |this, b, position| {
            let length =
                if matches!(routine, Routine::Reduce(_)) && position == 1 { 1.into() } else { length };
            let (source, start) =
                this.emitter.graph.access(strips[position]).expect("a strip starts at a load");
            let (memref, start) = (this.emitter.source(b, source), this.emitter.mixed(b, &start));
            strip(b, memref, start, length)
        });
    }

    /// Writes a loop that only copies or fills evenly spaced rows as one call. `None` for any other loop.
    pub fn move_tile(
        &mut self,
        b: &mut Builder<'_>,
        counter: Counter,
        range: Option<[Mixed; 2]>,
        body: &[Step],
    ) -> Option<()> {
        let ([Step::Routine { routine, strips, length }], graph, row) =
            (body, &*self.emitter.graph, counter.each.var)
        else {
            return None;
        };
        let (is_fill, is_ragged) =
            (*routine == Routine::Fill, length.atoms().any(|atom| graph.depends_on(atom, row)));
        (routine.moves() && !is_ragged && !(is_fill && graph.depends_on(strips[0], row))).then_some(())?;
        let strides = strips[usize::from(is_fill)..].iter().map(|&strip| stride(graph, strip, row));
        let is_dense = strides.collect::<Option<Vec<Poly>>>()?.iter().all(|stride| stride == length);
        let is_one_strip = is_dense && *routine != Routine::Reverse;

        let extent = graph.extent(row).clone();
        let [first, end] = range.unwrap_or_else(|| [0.into(), self.emitter.mixed(b, &extent)]);
        let sizes = [b.sub(end, first), self.emitter.mixed(b, length)];
        self.call(b, routine, strips, |this, b, position| {
            let (source, start) =
                this.emitter.graph.access(strips[position]).expect("a strip starts at a load");
            let (stride, origin) = start.isolate(row);
            let [stride, origin] = [stride, origin].map(|poly| this.emitter.mixed(b, &poly));
            let (memref, skipped) = (this.emitter.source(b, source), b.mul(first, stride));
            let start = b.add(origin, skipped);
            if is_one_strip {
                let length = b.product(&sizes);
                strip(b, memref, start, length)
            } else {
                strided_view(b, memref, start, sizes.into(), vec![stride, 1.into()])
            }
        });
        Some(())
    }

    /// `view` makes the memref for the strip at a position.
    fn call(
        &mut self,
        b: &mut Builder<'_>,
        routine: &Routine,
        strips: &[Expr],
        view: impl Fn(&mut Self, &mut Builder<'_>, usize) -> Value,
    ) {
        let operand = |position: usize| match (routine, position) {
            (Routine::Fill, 0) => self.emitter.scalar(b, strips[0]),
            _ => view(self, b, position),
        };
        let mut operands: Vec<Value> = (0..strips.len()).map(operand).collect();
        if routine.moves() {
            let total = self.bytes_of_job(b, strips[1]);
            operands.push(b.index(total));
        }
        b.op(Intrinsic::Routine(routine.clone()), &operands, &[]);
    }

    fn bytes_of_job(&mut self, b: &mut Builder<'_>, target: Expr) -> Mixed {
        let graph = &mut *self.emitter.graph;
        let Some((Source::Storage(buffer), _)) = graph.access(target) else { return 0.into() };
        let bytes = &graph.element_count(b, buffer) * b.ty(buffer).elem().bytes() as i64;
        let largest = self.chunk.map_or(Routine::UNSHARED_TOTAL.into(), |chunk| chunk.largest_total);
        let bytes = self.emitter.mixed(b, &bytes);
        b.index_op(ScalarOp::MinSI, bytes, largest)
    }
}
