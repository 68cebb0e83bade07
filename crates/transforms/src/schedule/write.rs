//! Writes a tree of steps as IR.

use tensorlift_ir::ops::{MemRefOp, ScalarOp};
use tensorlift_ir::{Builder, Elem, Mixed, Scalar, Type, Value};

use super::chunks::Chunk;
use super::prefetch::{CACHED_THRESHOLDS, Prefetches};
use super::step::{Counter, Scratch, Step};
use super::vector::LaneSets;
use crate::Options;
use crate::nest::{Emitter, Graph, Kind, Poly, Source};

pub(super) struct Writer<'g> {
    pub emitter: Emitter<'g>,
    pub lane_sets: LaneSets,
    scratch: &'g [Scratch],
    /// Within `Step::Threads`.
    pub chunk: Option<Chunk>,
    pub prefetches: Prefetches,
    /// A buffer of this size is not prefetched from.
    pub cached_bytes: i64,
}

pub(super) fn steps(
    b: &mut Builder<'_>,
    graph: &mut Graph,
    scratch: &[Scratch],
    steps: &[Step],
    threshold: i64,
) {
    let mut writer = Writer {
        emitter: Emitter::new(graph, b),
        lane_sets: LaneSets::default(),
        scratch,
        chunk: None,
        prefetches: Prefetches::default(),
        cached_bytes: threshold.min(Options::default().parallel_threshold) * CACHED_THRESHOLDS,
    };
    writer.allocate(b, steps);
    writer.steps(b, steps);
    writer.emitter.finish(b);
}

impl<'g> AsMut<Emitter<'g>> for Writer<'g> {
    fn as_mut(&mut self) -> &mut Emitter<'g> {
        &mut self.emitter
    }
}

impl Writer<'_> {
    /// Allocates the scratch of `steps` once for this thread, in front of their loops.
    pub fn allocate(&mut self, b: &mut Builder<'_>, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Loop(_, body) | Step::Guard { body, .. } | Step::Share(_, body) | Step::Once(body) => {
                    self.allocate(b, body)
                }
                &Step::Declare(number) => {
                    let Scratch { elem, length } = &self.scratch[number];
                    let mut operands = Vec::new();
                    let shape = Mixed::split(&[self.emitter.mixed(b, length)], &mut operands);
                    let memref =
                        b.value(MemRefOp::Alloca { zeroed: false }, &operands, Type::memref(&shape, *elem));
                    self.emitter.bind_source(Source::Scratch(number), memref);
                }
                Step::Threads { .. } | Step::Block { .. } | Step::Routine { .. } => {}
            }
        }
    }

    pub fn steps(&mut self, b: &mut Builder<'_>, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Loop(counter, body) => {
                    self.with_and_without_prefetches(b, |this, b| this.each_step(b, *counter, None, body));
                }
                Step::Threads { chunks, body } => self.threads(b, chunks, body),
                Step::Share(counters, body) => self.share(b, counters, body),
                Step::Once(body) => self.once(b, body),
                Step::Guard { origin, extents, body } => {
                    b.loc = b.op_loc(*origin);
                    self.guard(b, extents, body);
                }
                Step::Declare(_) => {}
                Step::Block { nest, reductions, lanes } => self.block(b, nest, reductions, lanes),
                Step::Routine { routine, strips, length } => self.routine(b, routine, strips, length),
            }
        }
    }

    /// Runs `body` for all steps of `counter`, or for those in `range`.
    pub fn each_step(
        &mut self,
        b: &mut Builder<'_>,
        counter: Counter,
        range: Option<[Mixed; 2]>,
        body: &[Step],
    ) {
        if self.move_tile(b, counter, range, body).is_none() {
            self.counted(b, counter, range, &[], |this, b, _| {
                this.steps(b, body);
                Vec::new()
            });
        }
    }

    /// A loop over all steps of `counter`, or over those in `range`.
    pub fn counted(
        &mut self,
        b: &mut Builder<'_>,
        Counter { each, scale }: Counter,
        range: Option<[Mixed; 2]>,
        initial: &[Value],
        body: impl FnOnce(&mut Self, &mut Builder<'_>, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let [start, end] = match range {
            Some(range) => range.map(|bound| b.mul(bound, scale)),
            None => [0.into(), self.emitter.mixed(b, &(self.emitter.graph.extent(each.var) * scale))],
        };
        b.for_loop([start, end, scale.into()], initial, |b, position, carried| {
            Emitter::scoped(self, b, false, |this, b| {
                this.emitter.bind_var(each.var, position, scale);
                body(this, b, carried)
            })
        })
    }

    fn guard(&mut self, b: &mut Builder<'_>, extents: &[Poly], body: &[Step]) {
        let graph = &mut *self.emitter.graph;
        let mut runs = graph.constant(Scalar::bool(true));
        for extent in extents {
            let is_positive = graph.non_negative(&(extent + -1));
            runs = graph.node(Kind::Apply(ScalarOp::AndI), &[runs, is_positive], Elem::I1);
        }
        let runs = self.emitter.scalar(b, runs);
        self.when(b, runs, |this, b| Emitter::scoped(this, b, true, |this, b| this.steps(b, body)));
    }

    /// Writes `body` under `condition`. Nothing is hoisted out of it, unless the condition is a constant.
    pub fn when(
        &mut self,
        b: &mut Builder<'_>,
        condition: Value,
        body: impl Fn(&mut Self, &mut Builder<'_>),
    ) {
        match b.constant(condition) {
            Some(known) if known.bits() == 0 => {}
            Some(_) => body(self, b),
            None => {
                b.if_else(condition, |b, taken| {
                    if taken {
                        Emitter::scoped(self, b, true, &body);
                    }
                    Vec::new()
                });
            }
        }
    }
}
