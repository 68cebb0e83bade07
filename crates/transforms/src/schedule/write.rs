//! Writes a tree of steps as IR.

use tensorlift_ir::ops::{Intrinsic, MemRefOp, Routine, ScalarOp};
use tensorlift_ir::{Builder, Elem, Mixed, Scalar, Slice, Type, Value};

use super::nest::{Loop, Order};
use super::step::{Counter, Scratch, Step};
use super::vector::LaneSets;
use crate::nest::{Emitter, Expr, Graph, Kind, Poly, Source};

pub(super) struct Writer<'g> {
    pub emitter: Emitter<'g>,
    pub lane_sets: LaneSets,
    scratch: &'g [Scratch],
    /// 1 within a loop of several chunks, and otherwise 0.
    is_shared_out: Poly,
}

pub(super) fn steps(b: &mut Builder<'_>, graph: &mut Graph, scratch: &[Scratch], steps: &[Step]) {
    let mut writer = Writer {
        emitter: Emitter::new(graph, b),
        lane_sets: LaneSets::default(),
        scratch,
        is_shared_out: 0.into(),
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
    fn allocate(&mut self, b: &mut Builder<'_>, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Loop(_, body) | Step::Guard { body, .. } => self.allocate(b, body),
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

    fn steps(&mut self, b: &mut Builder<'_>, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Loop(counter, body) => {
                    self.counted(b, *counter, None, &[], |this, b, _| {
                        this.steps(b, body);
                        Vec::new()
                    });
                }
                Step::Threads { counters, chunks, body } => {
                    self.is_shared_out = self.emitter.graph.min(&(chunks + -1), &1.into());
                    self.threads(b, counters, chunks, body);
                    self.is_shared_out = 0.into();
                }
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

    fn threads(&mut self, b: &mut Builder<'_>, counters: &[Counter], chunks: &Poly, body: &[Step]) {
        let extents: Vec<Mixed> = counters
            .iter()
            .map(|counter| self.emitter.mixed(b, &self.emitter.graph.extent(counter.each.var).clone()))
            .collect();
        let (steps, chunks) = (b.product(&extents), self.emitter.mixed(b, chunks));
        b.parallel_loop(chunks, |b, chunk| {
            Emitter::scoped(self, b, true, |this, b| {
                this.allocate(b, body);
                let range = [0, 1].map(|edge| {
                    let edge = b.add(chunk, edge);
                    let scaled = b.mul(edge, steps);
                    b.index_op(ScalarOp::DivUI, scaled, chunks)
                });
                let (counter, inner) = match counters {
                    [only] => (*only, &[][..]),
                    _ => (
                        Loop { var: this.emitter.graph.new_var(Poly::default()), order: Order::Parallel }
                            .into(),
                        counters,
                    ),
                };
                this.counted(b, counter, Some(range), &[], |this, b, _| {
                    if !inner.is_empty() {
                        let mut rest = Mixed::from(this.emitter.scalar(b, counter.each.var));
                        for (position, (counter, &extent)) in inner.iter().zip(&extents).enumerate().rev() {
                            let outer = if position == 0 {
                                0.into()
                            } else {
                                b.index_op(ScalarOp::DivUI, rest, extent)
                            };
                            let whole = b.mul(outer, extent);
                            let within = b.sub(std::mem::replace(&mut rest, outer), whole);
                            this.emitter.bind_var(counter.each.var, b.index(within), 1);
                        }
                    }
                    this.steps(b, body);
                    Vec::new()
                });
            });
        });
    }

    fn routine(&mut self, b: &mut Builder<'_>, routine: &Routine, strips: &[Expr], length: &Poly) {
        self.prefetch_strips(b, strips, length);
        let length = self.emitter.mixed(b, length);
        let view = |(position, &strip): (usize, &Expr)| {
            let length =
                if matches!(routine, Routine::Reduce(_)) && position == 1 { 1.into() } else { length };
            let (source, start) = self.emitter.graph.access(strip).expect("a strip starts at a load");
            let (memref, start) = (self.emitter.source(b, source), self.emitter.mixed(b, &start));
            b.extract_slice(memref, &Slice::unit_stride(vec![start], vec![length]))
        };
        let mut operands: Vec<Value> = strips.iter().enumerate().map(view).collect();
        if *routine == Routine::Copy {
            let graph = &mut *self.emitter.graph;
            let total = match graph.access(strips[1]) {
                Some((Source::Storage(buffer), _)) => {
                    &graph.element_count(b, buffer) * b.ty(buffer).elem().bytes() as i64
                }
                _ => Poly::default(),
            };
            operands.push(self.emitter.poly(b, &(&total * &self.is_shared_out)));
        }
        b.op(Intrinsic::Routine(routine.clone()), &operands, &[]);
    }
}
