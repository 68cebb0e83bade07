//! Turns a nest and its choice of lanes into loops of whole vectors and their tails.

use super::nest::{Loop, Nest, Order};
use super::step::{Counter, Schedule, Step};
use crate::nest::Expr;

/// A loop of this few small blocks is written out.
const MAX_REPEATS: i64 = 4;
const MAX_REPEATED_NODES: usize = 10;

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
            _ if width == 1 => return self.peel_counted(nest, 1, plan, reductions, lanes),
            _ => {}
        }
        let (_, rest) = nest.strip_mine(self.graph, each.var, &width.into());
        let main_lanes = lanes.iter().copied().chain([nest.loops.remove(1)]).collect();
        let mut steps = self.peel_counted(nest, width, plan, reductions.clone(), main_lanes);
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
