//! What reductions need beyond lanes: partial totals for threads, and strips that walk memory in order.

use tensorlift_ir::ops::{Combiner, ScalarOp};
use tensorlift_ir::{Elem, Scalar};

use super::nest::{Loop, Nest, Order, Store, magnitude, stride, tile_vars};
use super::step::{Schedule, Step};
use super::strips::dense;
use crate::nest::{Expr, Graph, Kind, Poly, Source};

/// Fixed, so that the order of the sums does not depend on the number of threads.
const PARTIALS: i64 = 16;
/// With more totals than this, threads can share them out instead.
const MAX_TOTALS: i64 = 4096;
/// The fewest terms that pay for a partial total.
const MIN_TERMS: i64 = 1 << 14;
/// A strip of a column reduction: few enough rows for the prefetcher to follow, each a page long.
const STRIP_ROWS: i64 = 8;
const STRIP_COLUMNS: i64 = 1024;

/// How a store folds a value into its target, where the order of folding is free.
pub(super) fn as_combiner(graph: &Graph, nest: &Nest, store: &Store) -> Option<(Combiner, Expr)> {
    let (&Kind::Apply(op), &[left, right]) = (graph.kind(store.value), graph.operands(store.value)) else {
        return None;
    };
    let combiner =
        Combiner::ALL.into_iter().find(|combiner| combiner.scalar_op(graph.elem(store.value)) == op)?;
    let folded = if left == store.target { right } else { (right == store.target).then_some(left)? };
    let reads = graph.reachable(nest.assertions.iter().copied().chain([folded]));
    let keeps_order = nest.is_strict && matches!(op, ScalarOp::AddF | ScalarOp::MulF);
    let reads_total = reads.into_iter().any(|read| nest.is_target(read));
    (!keeps_order && !reads_total).then_some((combiner, folded))
}

/// The value that leaves every other as it is.
pub(super) fn identity(combiner: Combiner, elem: Elem) -> Scalar {
    use Combiner::*;
    let float = |value: f64| Scalar::float(elem, value);
    let sign_bit = 1_u64 << (elem.bits() - 1);
    match combiner {
        Add if elem.is_float() => float(-0.0),
        Mul if elem.is_float() => float(1.0),
        MinimumF => float(f64::INFINITY),
        MaximumF => float(f64::NEG_INFINITY),
        MinNumF | MaxNumF => float(f64::NAN),
        Add | Or | Xor | MaxUI => Scalar::zero(elem),
        Mul => Scalar::int(elem, 1),
        And | MinUI => Scalar::int(elem, -1),
        MaxSI => Scalar::from_bits(elem, sign_bit),
        MinSI => Scalar::from_bits(elem, sign_bit - 1),
    }
}

/// The first reduction loop, if memory is laid out with it outermost, as in the sums of columns.
pub(super) fn leading_reduction(graph: &Graph, nest: &Nest) -> Option<Expr> {
    let var = nest.loops.iter().find(|each| each.order == Order::Reduction)?.var;
    let loads = nest
        .data(graph)
        .into_iter()
        .filter(|&expr| graph.access(expr).is_some() && graph.depends_on(expr, var));
    let load = loads.max_by_key(|&load| graph.vars(load).len())?;
    let reach = |var: Expr| stride(graph, load, var).map(|stride| magnitude(&stride));
    let is_inside = |each: &Loop| {
        each.order == Order::Reduction
            || reach(each.var).zip(reach(var)).is_some_and(|(inner, outer)| 0.0 < inner && inner < outer)
    };
    (nest.loops[0].order != Order::Sequential && nest.loops.iter().all(is_inside)).then_some(var)
}

/// Has a reduction down the columns of a matrix take a few rows at a time. Returns the loop over the
/// columns, which is `across` unless that was tiled.
pub(super) fn in_row_strips(graph: &mut Graph, nest: &mut Nest, mut across: Expr) -> Expr {
    let [.., columns, rows] = nest.loops[..] else { return across };
    let exceeds = |graph: &Graph, var: Expr, size: i64| {
        graph.static_limit(graph.extent(var)).is_none_or(|limit| limit > size)
    };
    let is_far = |&load: &Expr| {
        stride(graph, load, rows.var).is_some_and(|stride| magnitude(&stride) >= 64.0)
            && graph.depends_on(load, across)
    };
    if columns.var != across
        || !exceeds(graph, rows.var, 4 * STRIP_ROWS)
        || !exceeds(graph, across, 32)
        || !nest.data(graph).iter().any(is_far)
    {
        return across;
    }
    if exceeds(graph, across, 2 * STRIP_COLUMNS) {
        across = nest.tile(graph, across, STRIP_COLUMNS).1;
    }
    let (strips, _) = nest.tile(graph, rows.var, STRIP_ROWS);
    nest.loops.remove(nest.position(strips));
    nest.loops.insert(nest.position(across), Loop { var: strips, order: Order::Sequential });
    across
}

impl Schedule<'_> {
    /// Splits a long reduction into few totals so that threads can share it.
    pub fn with_partials(&mut self, nest: &Nest) -> Option<Vec<Step>> {
        let (mut nest, graph) = (nest.clone(), &mut *self.graph);
        nest.merge_loops(graph);
        let (var, &[store]) = (leading_reduction(graph, &nest)?, &nest.stores[..]) else { return None };
        let ((combiner, term), elem) = (as_combiner(graph, &nest, &store)?, graph.elem(store.value));
        let kept: Vec<Loop> =
            nest.loops.iter().copied().filter(|each| each.order == Order::Parallel).collect();
        let (address, totals) = dense(graph, &kept);
        let totals = totals.as_constant().filter(|&totals| totals <= MAX_TOTALS)?;
        let others =
            nest.loops.iter().filter(|each| each.var != var).map(|each| magnitude(graph.extent(each.var)));
        let (extent, least) = (
            graph.extent(var).clone(),
            (MIN_TERMS as f64 / others.product::<f64>()).max(2.0 * STRIP_ROWS as f64) as i64,
        );
        extent.as_constant().is_none_or(|extent| extent >= 2 * least).then_some(())?;

        let even = graph.div_ceil(&extent, &PARTIALS.into());
        let size = graph.max(&even, &least.into());
        let (part, step) = tile_vars(graph, &extent, &size);
        // Each part's totals have a cache line of their own.
        let pitch = totals.max(64);
        let scratch = self.new_scratch(elem, (PARTIALS * pitch).into());
        let graph = &mut *self.graph;
        let partial = graph.load(Source::Scratch(scratch), &[&address + &(&Poly::from(part) * pitch)], elem);
        let mut update = |target: Expr, term: Expr| {
            vec![Store {
                target,
                value: graph.node(Kind::Apply(combiner.scalar_op(elem)), &[target, term], elem),
            }]
        };
        let (filled, folded) = (update(partial, term), update(store.target, partial));
        let cleared = vec![Store { target: partial, value: graph.constant(identity(combiner, elem)) }];

        let plain = |loops: Vec<Loop>, stores: Vec<Store>| nest.with_stores(loops, stores);
        let mut fill = Nest { stores: filled, ..nest.clone() };
        fill.replace_loop(graph, var, &[step], &(&(&Poly::from(part) * &size) + &step.into()));
        let fold = plain([&kept[..], &[Loop { var: part, order: Order::Reduction }]].concat(), folded);
        let each_part = self.separately(vec![plain(kept, cleared), fill], Vec::new());
        let parts = Step::Loop(Loop { var: part, order: Order::Parallel }.into(), each_part);
        Some([Step::Declare(scratch), parts].into_iter().chain(self.single(fold)).collect())
    }
}
