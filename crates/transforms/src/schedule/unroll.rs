//! Picks a nest's lanes, cache tiles and loop order, from the strides of what it reads and writes.

use super::access::REGISTER_BYTES;
use super::nest::{Loop, Nest, Order, has_unit_stride, has_wide_stride, magnitude, stride};
use super::peel::Widths;
use super::pieces::narrow_loop;
use super::reduce::{as_combiner, in_row_strips};
use super::step::{Schedule, Step, nested};
use crate::nest::{Expr, Graph, Kind, gcd};

/// The most lanes of one block, which bounds its code.
const MAX_LANES: i64 = 256;
const SHORT_ROW: i64 = 12;
/// A stride, in elements, that puts each step in a page of its own.
const FAR_STRIDE: f64 = 1000.0;
const GATHERED_COLUMNS: i64 = 8;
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

impl Schedule<'_> {
    pub fn unroll(&mut self, mut nest: Nest) -> Vec<Step> {
        let graph = &*self.graph;
        // A branch on data is taken lane by lane, and gains nothing from vectors.
        let branches_on_data =
            |&expr: &Expr| *graph.kind(expr) == Kind::Choice && graph.reads_memory(graph.operands(expr)[0]);
        match nest.loops.last().filter(|_| !nest.data(graph).iter().any(branches_on_data)).copied() {
            Some(Loop { order: Order::Parallel, var }) => self.unroll_elementwise(nest, var),
            Some(Loop { order: Order::Reduction, .. }) => {
                let plan = self.reduction_lanes(&mut nest);
                self.with_lanes(nest, &plan)
            }
            _ => self.with_lanes(nest, &[]),
        }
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

    fn unroll_elementwise(&mut self, mut nest: Nest, inner: Expr) -> Vec<Step> {
        let graph = &*self.graph;
        let (mut loads, target) = (nest.data(graph), nest.stores[0].target);
        loads.retain(|&expr| graph.access(expr).is_some());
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
        let widths = self
            .fixed_extent(inner)
            .filter(|_| is_narrow)
            .map_or_else(|| self.widths(inner, &shape), |width| vec![width]);
        let mut plan = vec![(inner, widths)];
        let register = REGISTER_BYTES / graph.elem(target).bytes() as i64;
        let is_far_apart = |&load: &Expr| {
            graph.reads_memory(graph.operands(load)[0])
                && stride(graph, load, inner).is_some_and(|stride| magnitude(&stride) >= FAR_STRIDE)
        };
        match (self.fixed_extent(inner), outer_loops().next()) {
            // Short rows that lie end to end are taken several at a time, to fill whole registers.
            (Some(width), Some(outer))
                if (is_narrow || width < shape.register)
                    && stride(graph, target, outer).is_some_and(|stride| stride.is(width))
                    && loads.iter().all(|&load| stride(graph, load, outer).is_some()) =>
            {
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
            // A part of a register is moved faster in two accesses than put together and taken apart again.
            (Some(width), _) if width < register && loads == [nest.stores[0].value] => {
                plan[0].1 = vec![1 << width.ilog2()]
            }
            // Rows gathered from a column-major table: a few columns at a time stay in cache.
            (width, Some(_))
                if width.is_none_or(|width| width > 2 * GATHERED_COLUMNS)
                    && loads.iter().any(is_far_apart)
                    && nest.loops[0].order == Order::Parallel =>
            {
                let (strips, columns) = nest.tile(self.graph, inner, GATHERED_COLUMNS);
                let moved = nest.loops.remove(nest.position(strips));
                nest.loops.insert(0, moved);
                plan = vec![(columns, self.widths(columns, &shape))];
            }
            _ => {}
        }
        self.with_lanes(nest, &plan)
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
            return self.with_lanes(nest, &[(across, vec![across_width]), (inner, vec![inner_width])]);
        }

        let guard = self.guard_for_groups(&nest, &[(across, edge), (inner, edge)]);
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
            if self.graph.static_limit(self.graph.extent(var)).is_some_and(|limit| limit <= 2 * size) {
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
        let mut body = guard(self.with_lanes(nest, &[(across_lanes, vec![edge]), (inner_lanes, vec![edge])]));
        let edges =
            [columns_left.map(|(rest, _)| (rest, across_lanes)), rows_left.map(|(rest, _)| (rest, inner))];
        for (mut rest, var) in edges.into_iter().flatten() {
            rest.loops.drain(..shared.len());
            let extents = rest.extents(self.graph);
            let origin = rest.origin;
            let widths = if var == inner { vec![4] } else { vec![edge] };
            body.push(Step::Guard { origin, extents, body: self.with_lanes(rest, &[(var, widths)]) });
        }
        nested(&shared, body)
    }

    /// Lanes go along the reduction where that is how memory lies and the order is free, and otherwise
    /// across it, with a total in each lane.
    fn reduction_lanes(&mut self, nest: &mut Nest) -> Vec<(Expr, Widths)> {
        let graph = &*self.graph;
        let data = nest.data(graph);
        let is_free = nest.stores.iter().all(|store| as_combiner(graph, nest, store).is_some());
        let inward = |order: Order| {
            nest.loops.iter().rev().filter(move |each| each.order == order).map(|each| each.var)
        };
        let is_read_along =
            |&var: &Expr| data.iter().any(|&load| !nest.is_target(load) && has_unit_stride(graph, load, var));
        let is_scattered_along = |var: Expr| {
            data.iter().any(|&load| {
                graph.access(load).is_some()
                    && stride(graph, load, var)
                        .is_none_or(|stride| !stride.is(0) && !has_unit_stride(graph, load, var))
            })
        };
        let across = inward(Order::Parallel).next().filter(|_| self.totals_are_plain_data(nest));
        let along = match across {
            Some(across) => {
                inward(Order::Reduction).find(is_read_along).filter(|_| is_scattered_along(across))
            }
            None => inward(Order::Reduction).find(is_read_along).or(inward(Order::Reduction).next()),
        };
        let Some(along) = along.filter(|_| is_free) else {
            let Some(across) = across else { return Vec::new() };
            let across = in_row_strips(self.graph, nest, across);
            let shape = Shape::along(self.graph, nest, across).doubled();
            return vec![(
                across,
                self.widths(across, &shape).into_iter().map(|width| width.min(shape.unrolled)).collect(),
            )];
        };
        let (shape, extent) = (Shape::along(graph, nest, along), self.fixed_extent(along));
        let moved = nest.loops.remove(nest.position(along));
        nest.loops.push(moved);
        match (extent, across) {
            // Short rows are loaded several at a time, and then turned so that each lane has one.
            (Some(extent), Some(across)) if extent <= SHORT_ROW => {
                vec![(across, vec![shape.register]), (along, vec![extent])]
            }
            (Some(extent), _) if extent >= 8 * shape.unrolled => {
                vec![(along, self.widths(along, &shape.doubled()))]
            }
            _ => vec![(along, self.widths(along, &shape))],
        }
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
}
