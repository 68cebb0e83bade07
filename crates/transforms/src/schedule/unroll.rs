//! Picks a nest's lanes, cache tiles and loop order, from the strides of what it reads and writes.

use super::access::REGISTER_BYTES;
use super::nest::{Loop, Nest, Order, has_unit_stride, has_wide_stride, stride};
use super::pieces::narrow_loop;
use super::reduce::{as_combiner, in_row_strips};
use super::step::{Counter, Schedule, Step, nested};
use crate::nest::{Expr, Graph, Kind, gcd};

/// The most lanes of one block, which bounds its code.
const MAX_LANES: i64 = 256;
/// The edges of a transposed cache tile. Rows whose distance is a multiple of `CONFLICT_BYTES` fall in
/// the same few cache sets, so a tile takes fewer of them.
const LONG_EDGE_BYTES: i64 = 256;
const SHORT_EDGE_BYTES: i64 = 64;
const CONFLICT_BYTES: i64 = 1024;

/// What the values of a nest look like along one loop.
struct Shape {
    /// The lanes that fill a register with the narrowest element.
    register: i64,
    /// The lanes of one unrolled iteration.
    unrolled: i64,
}

impl Shape {
    /// Twice as many running totals hide the latency of their update.
    fn doubled(self) -> Self {
        Self { unrolled: self.unrolled * if self.unrolled > self.register { 2 } else { 1 }, ..self }
    }

    fn along(graph: &Graph, nest: &Nest, var: Expr) -> Self {
        let mut nodes = nest.data(graph);
        nodes.retain(|&expr| graph.depends_on(expr, var));
        let loads = nodes.iter().copied().filter(|&expr| graph.access(expr).is_some());
        let moved: Vec<Expr> = loads.chain(nest.stores.iter().map(|store| store.target)).collect();
        let bytes = |&expr: &Expr| graph.elem(expr).bytes() as i64;
        let (narrowest, widest) =
            (moved.iter().map(bytes).min().unwrap_or(1), moved.iter().map(bytes).max().unwrap_or(1));
        let register = REGISTER_BYTES / narrowest;
        let is_per_lane = |&expr: &Expr| graph.is_check(expr) || *graph.kind(expr) == Kind::Div;
        if nodes.iter().any(is_per_lane) || moved.iter().any(|&load| has_wide_stride(graph, load, var)) {
            let lanes = register.clamp(4, 8);
            return Self { register: lanes, unrolled: lanes };
        }
        let registers = match nodes.len() {
            0..=6 => 4,
            7..=16 => 2,
            _ => 1,
        };
        Self { register, unrolled: (registers * REGISTER_BYTES / widest).max(register) }
    }
}

/// The lanes of one loop. A dynamic extent tries each width in turn on what is left, then single steps.
type Widths = Vec<i64>;

impl Schedule<'_> {
    pub fn unroll(&mut self, nest: Nest) -> Vec<Step> {
        let graph = &*self.graph;
        // A branch on data is taken lane by lane, and gains nothing from vectors.
        let branches_on_data =
            |&expr: &Expr| *graph.kind(expr) == Kind::Choice && graph.reads_memory(graph.operands(expr)[0]);
        match nest.loops.last().filter(|_| !nest.data(graph).iter().any(branches_on_data)).copied() {
            Some(Loop { order: Order::Parallel, var }) => self.unroll_elementwise(nest, var),
            Some(Loop { order: Order::Reduction, .. }) => self.unroll_reduction(nest),
            _ => self.peel(nest, &[], Vec::new(), Vec::new()),
        }
    }

    fn fixed_extent(&self, var: Expr) -> Option<i64> {
        self.graph.extent(var).as_constant()
    }

    fn widths(&self, var: Expr, shape: &Shape) -> Widths {
        match self.fixed_extent(var) {
            Some(extent) if extent < 2 * shape.unrolled => vec![extent],
            Some(_) => vec![shape.unrolled],
            None => {
                let mut widths = vec![shape.unrolled, shape.register];
                widths.dedup();
                widths.retain(|&width| {
                    self.graph.static_limit(self.graph.extent(var)).is_none_or(|limit| limit >= width)
                });
                widths
            }
        }
    }

    fn unroll_elementwise(&mut self, nest: Nest, inner: Expr) -> Vec<Step> {
        let graph = &*self.graph;
        let (loads, target) = (nest.data(graph), nest.stores[0].target);
        let outer_loops = || {
            nest.loops.iter().rev().skip(1).filter(|each| each.order == Order::Parallel).map(|each| each.var)
        };
        let crossing = loads.iter().filter(|&&load| {
            stride(graph, load, inner).is_some_and(|stride| !stride.is(0))
                && !has_unit_stride(graph, load, inner)
        });
        if let Some(across) =
            crossing.filter_map(|&load| outer_loops().find(|&var| has_unit_stride(graph, load, var))).next()
        {
            return self.unroll_transposed(nest, across, inner);
        }

        let shape = Shape::along(graph, &nest, inner);
        let is_narrow = narrow_loop(graph, &nest).is_some();
        let mut plan = vec![(
            inner,
            if is_narrow {
                self.fixed_extent(inner).into_iter().collect()
            } else {
                self.widths(inner, &shape)
            },
        )];
        // Short rows that lie end to end are taken several at a time, to fill whole registers.
        if let Some((width, outer)) = self.fixed_extent(inner).zip(outer_loops().next())
            && (is_narrow || width < shape.register)
            && stride(graph, target, outer).is_some_and(|stride| stride.is(width))
            && loads.iter().all(|&load| graph.access(load).is_none() || stride(graph, load, outer).is_some())
        {
            let register = REGISTER_BYTES / graph.elem(target).bytes() as i64;
            let has_columns = loads.iter().any(|&load| has_unit_stride(graph, load, outer));
            let rows = if has_columns {
                register
            } else {
                (register / gcd(register, width)).max(2 * register / width)
            };
            plan.push((
                outer,
                vec![rows.min(MAX_LANES / width).min(self.fixed_extent(outer).unwrap_or(i64::MAX))],
            ));
        }
        self.peel(nest, &plan, Vec::new(), Vec::new())
    }

    /// Reads run along `across` and writes along `inner`: a block spans both, and is turned in registers.
    fn unroll_transposed(&mut self, mut nest: Nest, across: Expr, inner: Expr) -> Vec<Step> {
        let bytes = nest
            .data(self.graph)
            .into_iter()
            .filter(|&expr| self.graph.access(expr).is_some())
            .map(|load| self.graph.elem(load).bytes())
            .min()
            .unwrap_or(1) as i64;
        let edge = REGISTER_BYTES / bytes;
        let moved = nest.loops.remove(nest.position(across));
        nest.loops.insert(nest.loops.len() - 1, moved);
        let short = [across, inner].map(|var| self.fixed_extent(var).filter(|&extent| extent < edge.max(8)));
        let [across_width, inner_width] = short.map(|extent| extent.unwrap_or(edge));
        if short != [None, None] {
            return self.peel(
                nest,
                &[(across, vec![across_width]), (inner, vec![inner_width])],
                Vec::new(),
                Vec::new(),
            );
        }

        let ([across_blocks, across_lanes], rows_left) = nest.strip_mine(self.graph, across, &edge.into());
        let ([inner_blocks, inner_lanes], columns_left) = nest.strip_mine(self.graph, inner, &edge.into());
        let (mut tiles, mut blocks) = (Vec::new(), Vec::new());
        for var in [across_blocks, inner_blocks] {
            let is_spread = |&load: &Expr| {
                stride(self.graph, load, var)
                    .and_then(|stride| stride.as_constant())
                    .is_some_and(|stride| stride == 0 || stride / edge % (CONFLICT_BYTES / bytes) != 0)
            };
            let size = if nest.accesses(self.graph).iter().all(is_spread) {
                LONG_EDGE_BYTES
            } else {
                SHORT_EDGE_BYTES
            } / REGISTER_BYTES;
            if self.fixed_extent(var).is_some_and(|extent| extent <= 2 * size) {
                blocks.push(var);
            } else {
                let (tile, block) = nest.tile(self.graph, var, size);
                tiles.push(tile);
                blocks.push(block);
            }
        }
        let own = [tiles, blocks, vec![across_lanes, inner_lanes]].concat();
        nest.loops.retain(|each| !own.contains(&each.var));
        let shared = std::mem::take(&mut nest.loops);
        nest.loops = own.into_iter().map(|var| Loop { var, order: Order::Parallel }).collect();
        let mut body =
            self.peel(nest, &[(across_lanes, vec![edge]), (inner_lanes, vec![edge])], Vec::new(), Vec::new());
        let edges =
            [columns_left.map(|(rest, _)| (rest, across_lanes)), rows_left.map(|(rest, _)| (rest, inner))];
        for (mut rest, var) in edges.into_iter().flatten() {
            rest.loops.drain(..shared.len());
            let extents = rest.extents(self.graph);
            let origin = rest.origin;
            let widths = if var == inner { vec![4] } else { vec![edge] };
            body.push(Step::Guard {
                origin,
                extents,
                body: self.peel(rest, &[(var, widths)], Vec::new(), Vec::new()),
            });
        }
        nested(&shared, body)
    }

    fn unroll_reduction(&mut self, mut nest: Nest) -> Vec<Step> {
        let graph = &*self.graph;
        let data = nest.data(graph);
        let is_free = nest.stores.iter().all(|store| as_combiner(graph, &nest, store).is_some());
        let last =
            |order: Order| nest.loops.iter().rev().find(|each| each.order == order).map(|each| each.var);
        let is_long = |var: Expr| self.fixed_extent(var).is_none_or(|extent| extent >= 8);
        let is_read_along =
            |var: Expr| data.iter().any(|&load| !nest.is_target(load) && has_unit_stride(graph, load, var));
        let is_scattered_along = |var: Expr| {
            data.iter().any(|&load| graph.access(load).is_some() && has_wide_stride(graph, load, var))
        };
        // Lanes share their inner loops, so those must be equally long for each.
        let is_even = |var: Expr| {
            nest.loops
                .iter()
                .all(|each| !graph.extent(each.var).atoms().any(|atom| graph.depends_on(atom, var)))
        };
        let across = last(Order::Parallel).filter(|&var| is_even(var) && self.totals_are_plain_data(&nest));
        let reduced =
            nest.loops.iter().rev().filter(|each| each.order == Order::Reduction).map(|each| each.var);
        let along = reduced
            .clone()
            .find(|&var| is_read_along(var) && is_long(var))
            .filter(|_| across.is_none_or(is_scattered_along));
        let plan =
            match (along.or(last(Order::Reduction).filter(|_| across.is_none())).filter(|_| is_free), across)
            {
                (Some(var), _) => {
                    let shape = Shape::along(graph, &nest, var);
                    let is_long = self.fixed_extent(var).is_some_and(|extent| extent >= 8 * shape.unrolled);
                    let plan = (var, self.widths(var, &if is_long { shape.doubled() } else { shape }));
                    let moved = nest.loops.remove(nest.position(var));
                    nest.loops.push(moved);
                    Some(plan)
                }
                (None, Some(var)) => {
                    let var = in_row_strips(self.graph, &mut nest, var);
                    let doubled = Shape::along(self.graph, &nest, var).doubled();
                    Some((
                        var,
                        self.widths(var, &doubled)
                            .into_iter()
                            .map(|width| width.min(doubled.unrolled))
                            .collect(),
                    ))
                }
                (None, None) => None,
            };
        self.peel(nest, plan.as_slice(), Vec::new(), Vec::new())
    }

    /// Whether running totals feed only scalar ops, and so can be kept as vectors.
    fn totals_are_plain_data(&self, nest: &Nest) -> bool {
        let mut tainted: Vec<Expr> = nest.stores.iter().map(|store| store.target).collect();
        self.graph.reachable(nest.roots()).into_iter().all(|expr| {
            let is_tainted = self.graph.operands(expr).iter().any(|operand| tainted.contains(operand));
            tainted.extend(is_tainted.then_some(expr));
            !is_tainted || matches!(self.graph.kind(expr), Kind::Apply(_))
        })
    }

    /// Writes out the nest's loops from the outside in, giving those in `plan` their lanes.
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
        nest.loops.remove(0);
        if each.order == Order::Reduction {
            reductions.push(Counter { each, scale });
            return self.peel(nest, plan, reductions, lanes);
        }
        vec![Step::Loop(Counter { each, scale }, self.peel(nest, plan, reductions, lanes))]
    }
}
