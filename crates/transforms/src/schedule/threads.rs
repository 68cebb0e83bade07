//! Marks the outer parallel loops that have enough work for threads.

use tensorlift_ir::ops::Routine;

use super::nest::{Loop, Nest, Order};
use super::step::{Counter, Schedule, Step};
use crate::nest::{Expr, Graph, Kind, Poly};

/// Loops are taken as one until they have this many steps, so that threads get even shares.
const ENOUGH_STEPS: i64 = 16;
/// A loop whose steps have less work than this keeps its static bounds.
const MIN_STEP_WORK: i64 = 512;
/// A piece with less than this part of the threshold's work is not worth cutting.
const PIECES_PER_THRESHOLD: i64 = 16;
const FIRST_CHUNKS: i64 = 4;
const MAX_CHUNKS: i64 = 128;
/// Tiles side by side share cache lines, which stay in the cache from one to the next only in a short chunk.
const MAX_CHUNKS_OF_TILES: i64 = 1 << 14;
const MIN_COLUMN_STRIP_BYTES: i64 = 512;
/// What one element costs, in bytes of memory traffic.
const SCALAR_OP_WORK: i64 = 1;
const ROUTINE_WORK: i64 = 16;
const GATHER_WORK: i64 = 8;

/// A scatter must keep the order of its rows, but threads can each take some columns of every row.
pub(super) fn share_out_columns(graph: &mut Graph, nest: &mut Nest) -> Option<()> {
    let (&[store], &[Loop { order: Order::Sequential, .. }, .., Loop { var, order: Order::Parallel }]) =
        (&nest.stores[..], &nest.loops[..])
    else {
        return None;
    };
    let (width, bytes) = (graph.extent(var).as_constant()?, graph.elem(store.target).bytes() as i64);
    let strips = (width / (MIN_COLUMN_STRIP_BYTES / bytes)).min(ENOUGH_STEPS);
    let column = graph.access(store.target)?.1.divide(&width.into()).1;
    (strips >= 2 && column == var.into()).then_some(())?;
    let strips = 1 << strips.ilog2();
    let (strip, _) = nest.tile(graph, var, (width + strips - 1) / strips);
    let moved = nest.loops.remove(nest.position(strip));
    nest.loops.insert(0, moved);
    Some(())
}

/// Whether a step only checks, and so must come before those that it keeps in range.
fn checks_first(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Loop(_, body) | Step::Guard { body, .. } => checks_first(body),
        _ => matches!(step, Step::Block { nest, .. } if nest.stores.is_empty()),
    })
}

impl Schedule<'_> {
    pub fn thread(&mut self, steps: Vec<Step>, threshold: i64) -> Vec<Step> {
        steps.into_iter().map(|step| self.thread_step(step, threshold)).collect()
    }

    /// For steps that touch disjoint elements, as the pieces of an elementwise op do. Each chunk takes its
    /// share of all their loops, so that threads meet once.
    pub fn thread_together(&mut self, steps: Vec<Step>, threshold: i64, are_tiles: bool) -> Vec<Step> {
        let least = threshold / PIECES_PER_THRESHOLD;
        let pieces = self.loops_to_share(&steps, least);
        if self.is_small(&steps, threshold) || pieces < 2 || checks_first(&steps) {
            return self.thread(steps, threshold);
        }
        let (work, mut count) = (self.work(&steps), Poly::default());
        let body = self.share_all(steps, least, &mut count);
        if are_tiles {
            return vec![Step::Threads {
                chunks: self.chunks(&work, &count, threshold, MAX_CHUNKS_OF_TILES),
                body,
            }];
        }
        // Every piece starts anew in each chunk, so past the first few, chunks grow with their number.
        let long = self
            .graph
            .div(&work, &(threshold / 2).max(1).saturating_mul(pieces.next_power_of_two() as i64).into());
        let count = self.graph.min(&count, &(&long + FIRST_CHUNKS));
        vec![Step::Threads { chunks: self.chunks(&work, &count, threshold, MAX_CHUNKS), body }]
    }

    fn is_small(&self, steps: &[Step], threshold: i64) -> bool {
        self.work(steps).as_constant().is_some_and(|work| (0..threshold).contains(&work))
    }

    fn is_shareable(&self, counter: Counter) -> bool {
        counter.each.order == Order::Parallel
            && self.graph.static_limit(self.graph.extent(counter.each.var)) != Some(1)
    }

    fn loops_to_share(&self, steps: &[Step], least: i64) -> usize {
        let of_step = |step: &Step| match step {
            _ if self.is_small(std::slice::from_ref(step), least) => 0,
            Step::Loop(counter, _) if self.is_shareable(*counter) => 1,
            Step::Loop(_, body) | Step::Guard { body, .. } => self.loops_to_share(body, least),
            _ => 0,
        };
        steps.iter().map(of_step).sum()
    }

    /// Adds the steps of the shared loops to `count`.
    fn share_all(&mut self, steps: Vec<Step>, least: i64, count: &mut Poly) -> Vec<Step> {
        let of_step = |step: Step| match step {
            _ if self.loops_to_share(std::slice::from_ref(&step), least) == 0 => Step::Once(vec![step]),
            Step::Loop(counter, body) if self.is_shareable(counter) => self.share(counter, body, count),
            Step::Loop(counter, body) => Step::Loop(counter, self.share_all(body, least, count)),
            Step::Guard { origin, extents, body } => {
                Step::Guard { origin, extents, body: self.share_all(body, least, count) }
            }
            _ => unreachable!("only loops and guards hold loops"),
        };
        steps.into_iter().map(of_step).collect()
    }

    fn thread_step(&mut self, step: Step, threshold: i64) -> Step {
        let work = self.work(std::slice::from_ref(&step));
        match step {
            _ if self.is_small(std::slice::from_ref(&step), threshold) => step,
            Step::Guard { origin, extents, body } => {
                Step::Guard { origin, extents, body: self.thread(body, threshold) }
            }
            Step::Loop(counter, body) if self.is_shareable(counter) => {
                let mut count = Poly::default();
                let body = vec![self.share(counter, body, &mut count)];
                Step::Threads { chunks: self.chunks(&work, &count, threshold, MAX_CHUNKS), body }
            }
            Step::Loop(counter, body) => Step::Loop(counter, self.thread(body, threshold)),
            _ => step,
        }
    }

    /// Adds the steps of the loops that it takes to `count`.
    fn share(&mut self, counter: Counter, mut body: Vec<Step>, count: &mut Poly) -> Step {
        let (mut counters, mut steps) =
            (vec![counter], self.steps_at_most(self.graph.extent(counter.each.var)));
        while steps.as_constant().is_none_or(|steps| steps < ENOUGH_STEPS)
            && let [Step::Loop(next, inner)] = &mut body[..]
            && self.can_join(&counters, *next, inner)
        {
            steps = &steps * &self.steps_at_most(self.graph.extent(next.each.var));
            counters.push(*next);
            body = std::mem::take(inner);
        }
        *count = &*count + &steps;
        Step::Share(counters, body)
    }

    /// From 1 to `most`.
    fn chunks(&mut self, work: &Poly, steps: &Poly, threshold: i64, most: i64) -> Poly {
        let wanted = self.graph.div(work, &(threshold / 2).max(1).into());
        let wanted = self.graph.min(&wanted, steps);
        let bounded = self.graph.min(&wanted, &most.into());
        self.graph.max(&bounded, &1.into())
    }

    fn can_join(&self, counters: &[Counter], next: Counter, body: &[Step]) -> bool {
        let is_ragged =
            |atom: Expr| counters.iter().any(|counter| self.graph.depends_on(atom, counter.each.var));
        next.each.order == Order::Parallel
            && !self.graph.extent(next.each.var).atoms().any(is_ragged)
            && self.work(body).as_constant().is_none_or(|work| work >= MIN_STEP_WORK)
    }

    /// A bound on `extent` that can be computed outside all loops.
    fn steps_at_most(&self, extent: &Poly) -> Poly {
        let is_fixed = extent.atoms().all(|atom| self.graph.vars(atom).is_empty());
        self.graph
            .static_limit(extent)
            .map_or_else(|| if is_fixed { extent.clone() } else { ENOUGH_STEPS.into() }, Poly::from)
    }

    fn work(&self, steps: &[Step]) -> Poly {
        let graph = &*self.graph;
        let times = |work: Poly, var: Expr| &work * &self.steps_at_most(graph.extent(var));
        let of_step = |step: &Step| match step {
            Step::Loop(counter, body) => times(self.work(body), counter.each.var),
            Step::Guard { body, .. } => self.work(body),
            Step::Threads { .. } | Step::Share(..) | Step::Once(_) => {
                unreachable!("work is weighed before it is shared")
            }
            Step::Declare(_) => Poly::default(),
            Step::Routine { routine: Routine::Map(_), length, .. } => {
                &self.steps_at_most(length) * ROUTINE_WORK
            }
            Step::Routine { strips, length, .. } => {
                &self.steps_at_most(length) * (2 * graph.elem(strips[0]).bytes() as i64)
            }
            Step::Block { nest, reductions, lanes } => {
                let of_node = |expr: Expr| match graph.kind(expr) {
                    _ if lanes.last().is_some_and(|lane| !graph.depends_on(expr, lane.var)) => 0,
                    Kind::Load(_) => graph.elem(expr).bytes() as i64,
                    Kind::CheckIndex(..) => GATHER_WORK,
                    Kind::Apply(_) => SCALAR_OP_WORK,
                    _ => 0,
                };
                let each: i64 = graph.reachable(nest.roots()).into_iter().map(of_node).sum();
                lanes
                    .iter()
                    .chain(reductions.iter().map(|counter| &counter.each))
                    .fold(each.into(), |work, each| times(work, each.var))
            }
        };
        steps.iter().fold(Poly::default(), |work, step| &work + &of_step(step))
    }
}
