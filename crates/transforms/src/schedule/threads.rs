//! Marks the outer parallel loops that have enough work for threads.

use tensorlift_ir::ops::Routine;

use super::nest::{Loop, Nest, Order};
use super::step::{Counter, Schedule, Step};
use crate::nest::{Expr, Graph, Kind, Poly};

/// Loops are taken as one until they have this many steps, so that threads get even shares.
const ENOUGH_STEPS: i64 = 16;
/// A step with less work than this would notice the division that recovers its position.
const MIN_STEP_WORK: i64 = 512;
const MAX_CHUNKS: i64 = 128;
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

impl Schedule<'_> {
    pub fn thread(&mut self, steps: Vec<Step>, threshold: i64) -> Vec<Step> {
        steps.into_iter().map(|step| self.thread_step(step, threshold)).collect()
    }

    fn thread_step(&mut self, step: Step, threshold: i64) -> Step {
        let work = self.work(std::slice::from_ref(&step));
        match step {
            _ if work.as_constant().is_some_and(|work| (0..threshold).contains(&work)) => step,
            Step::Guard { origin, extents, body } => {
                Step::Guard { origin, extents, body: self.thread(body, threshold) }
            }
            Step::Loop(counter, body)
                if counter.each.order != Order::Parallel
                    || self.graph.static_limit(self.graph.extent(counter.each.var)) == Some(1) =>
            {
                Step::Loop(counter, self.thread(body, threshold))
            }
            Step::Loop(counter, mut body) => {
                let (mut counters, mut steps) = (vec![counter], self.graph.extent(counter.each.var).clone());
                while steps.as_constant().is_none_or(|steps| steps < ENOUGH_STEPS)
                    && let [Step::Loop(next, inner)] = &mut body[..]
                    && self.can_join(&counters, *next, inner)
                {
                    steps = &steps * self.graph.extent(next.each.var);
                    counters.push(*next);
                    body = std::mem::take(inner);
                }
                let wanted = self.graph.div(&work, &(threshold / 2).max(1).into());
                let [limit, wanted] =
                    [self.graph.min(&steps, &MAX_CHUNKS.into()), self.graph.max(&wanted, &1.into())];
                Step::Threads { counters, chunks: self.graph.min(&limit, &wanted), body }
            }
            _ => step,
        }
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
            Step::Threads { body, .. } | Step::Guard { body, .. } => self.work(body),
            Step::Declare(_) => Poly::default(),
            Step::Routine { routine: Routine::Copy | Routine::Reduce(_), strips, length } => {
                &self.steps_at_most(length) * (2 * graph.elem(strips[0]).bytes() as i64)
            }
            Step::Routine { length, .. } => &self.steps_at_most(length) * ROUTINE_WORK,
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
