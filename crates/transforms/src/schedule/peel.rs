//! Turns a nest and its choice of lanes into loops of whole vectors and their tails.

use super::nest::{Loop, Nest, Order};
use super::step::{Counter, Schedule, Step};
use crate::nest::{Expr, Kind, Poly};

/// A loop of this few small blocks is written out.
const MAX_REPEATS: i64 = 4;
const MAX_REPEATED_NODES: usize = 10;
const TINY_ROW_BYTES: i64 = 32;
const MIN_PAIRED_ROWS: i64 = 64;

/// The lanes of one loop. A dynamic extent tries each width in turn on what is left, then single steps.
pub(super) type Widths = Vec<i64>;

impl Schedule<'_> {
    pub fn fixed_extent(&self, var: Expr) -> Option<i64> {
        self.graph.extent(var).as_constant()
    }

    /// Writes out the nest's loops from the outside in, giving those in `plan` their lanes.
    pub fn with_lanes(&mut self, nest: Nest, plan: &[(Expr, Widths)]) -> Vec<Step> {
        self.peel(nest, plan, Vec::new(), Vec::new())
    }

    /// `reductions` and `lanes` are the loops passed so far that belong to the block.
    fn peel(
        &mut self,
        mut nest: Nest,
        plan: &[(Expr, Widths)],
        reductions: Vec<Counter>,
        mut lanes: Vec<Loop>,
    ) -> Vec<Step> {
        let Some(&each) = nest.loops.first() else { return vec![Step::Block { nest, reductions, lanes }] };
        let widths = plan.iter().find(|(var, _)| *var == each.var).map_or(&[][..], |(_, widths)| widths);
        let width = widths.first().copied().unwrap_or(1);
        match self.fixed_extent(each.var) {
            Some(..=0) => return Vec::new(),
            Some(1) => {
                nest.replace_loop(self.graph, each.var, &[], &0.into());
                return self.peel(nest, plan, reductions, lanes);
            }
            Some(extent) if extent <= width => {
                lanes.push(nest.loops.remove(0));
                return self.peel(nest, plan, reductions, lanes);
            }
            _ if width == 1 && lanes.is_empty() && reductions.is_empty() && self.moves_tiny_rows(&nest) => {
                return self.in_pairs(nest, plan);
            }
            _ if width == 1 => return self.peel_counted(nest, 1, plan, reductions, lanes),
            _ => {}
        }
        let guard = self.guard_for_groups(&nest, &[(each.var, width)]);
        let (_, rest) = nest.strip_mine(self.graph, each.var, &width.into());
        let main_lanes = lanes.iter().copied().chain([nest.loops.remove(1)]).collect();
        let mut steps = guard(self.peel_counted(nest, width, plan, reductions.clone(), main_lanes));
        if let Some((rest, var)) = rest {
            let narrower = self.fixed_extent(var).map_or(widths[1..].to_vec(), |extent| vec![extent]);
            let (origin, extent) = (rest.origin, self.graph.extent(var).clone());
            let body = self.peel(rest, &[plan, &[(var, narrower)]].concat(), reductions, lanes);
            // What was simplified for a tail may be out of range when there is none.
            steps.extend(if extent.as_constant().is_some() {
                body
            } else {
                vec![Step::Guard { origin, extents: vec![extent], body }]
            });
        }
        steps
    }

    /// Wraps the loops over whole groups of each variable's steps, of which there may be none. Where an index
    /// is not linear, a later step of a group may no longer depend on the loop, and must not be hoisted out.
    pub fn guard_for_groups(
        &mut self,
        nest: &Nest,
        groups: &[(Expr, i64)],
    ) -> impl FnOnce(Vec<Step>) -> Vec<Step> + use<> {
        let graph = &*self.graph;
        let bends = |expr: Expr| {
            !matches!(graph.kind(expr), Kind::Var(_) | Kind::Sum(_))
                && !graph.reads_memory(expr)
                && groups.iter().any(|&(var, _)| graph.depends_on(expr, var))
        };
        let mut extents: Vec<Poly> =
            groups.iter().map(|&(var, size)| graph.extent(var) + (1 - size)).collect();
        extents.retain(|extent| !graph.is_non_negative(&(extent + -1)));
        let (origin, is_needed) =
            (nest.origin, !extents.is_empty() && graph.reachable(nest.roots()).into_iter().any(bends));
        move |body| if is_needed { vec![Step::Guard { origin, extents, body }] } else { body }
    }

    /// Whether a row takes less time to move than the loop over the rows takes to turn.
    fn moves_tiny_rows(&self, nest: &Nest) -> bool {
        let (&[rows, row], &[store]) = (&nest.loops[..], &nest.stores[..]) else { return false };
        let bytes =
            self.fixed_extent(row.var).map(|extent| extent * self.graph.elem(store.value).bytes() as i64);
        [rows.order, row.order] == [Order::Parallel; 2]
            && bytes.is_some_and(|bytes| bytes <= TINY_ROW_BYTES)
            && self.graph.access(store.value).is_some()
            && self
                .graph
                .static_limit(self.graph.extent(rows.var))
                .is_none_or(|limit| limit >= MIN_PAIRED_ROWS)
    }

    /// Writes two steps of the first loop in each turn.
    fn in_pairs(&mut self, mut nest: Nest, plan: &[(Expr, Widths)]) -> Vec<Step> {
        let guard = self.guard_for_groups(&nest, &[(nest.loops[0].var, 2)]);
        let ([_, member], rest) = nest.strip_mine(self.graph, nest.loops[0].var, &2.into());
        let pairs = nest.loops.remove(0);
        let body = (0..2_i64).flat_map(|step| {
            let mut nest = nest.clone();
            nest.replace_loop(self.graph, member, &[], &step.into());
            self.with_lanes(nest, plan)
        });
        let mut steps = guard(vec![Step::Loop(pairs.into(), body.collect())]);
        if let Some((mut last, var)) = rest {
            let (origin, extents) = (last.origin, vec![self.graph.extent(var).clone()]);
            last.replace_loop(self.graph, var, &[], &0.into());
            steps.push(Step::Guard { origin, extents, body: self.with_lanes(last, plan) });
        }
        steps
    }

    /// Like `peel`, with the first loop left a loop.
    fn peel_counted(
        &mut self,
        mut nest: Nest,
        scale: i64,
        plan: &[(Expr, Widths)],
        mut reductions: Vec<Counter>,
        lanes: Vec<Loop>,
    ) -> Vec<Step> {
        let each = nest.loops[0];
        if self.fixed_extent(each.var).is_some_and(|extent| extent <= 1) {
            return self.peel(nest, plan, reductions, lanes);
        }
        let is_innermost = nest.loops.len() == 1 && each.order == Order::Parallel && lanes.len() == 1;
        if let Some(count) = self.fixed_extent(each.var).filter(|&count| is_innermost && count <= MAX_REPEATS)
            && nest.data(self.graph).len() <= MAX_REPEATED_NODES
        {
            let repeat = |step: i64| {
                let mut nest = nest.clone();
                nest.replace_loop(self.graph, each.var, &[], &step.into());
                Step::Block { nest, reductions: Vec::new(), lanes: lanes.clone() }
            };
            return (0..count).map(repeat).collect();
        }
        nest.loops.remove(0);
        if each.order == Order::Reduction {
            reductions.push(Counter { each, scale });
            return self.peel(nest, plan, reductions, lanes);
        }
        vec![Step::Loop(Counter { each, scale }, self.peel(nest, plan, reductions, lanes))]
    }
}
