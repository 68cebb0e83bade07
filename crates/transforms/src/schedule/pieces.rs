//! Cuts a nest into pieces in which its indices are linear and its branches are decided.

use tensorlift_ir::ops::ScalarOp;
use tensorlift_ir::{Elem, Scalar};

use super::nest::{Nest, Order};
use super::strips::is_routine;
use crate::nest::{Expr, Graph, Kind, Poly, Substitution, gcd};

/// Past this many cuts, what is left keeps its branches and divisions.
const MAX_CUTS: usize = 72;
/// Rows up to this size are assembled in registers, where each lane takes its own branch.
const NARROW_BYTES: i64 = 32;
const NARROW_ELEMENTS: i64 = 12;
/// A quotient that takes up to this many values gets a piece for each.
const MAX_QUOTIENTS: i64 = 4;

/// A place where an expression changes form: where `margin >= 0` starts or ceases to hold.
struct Boundary {
    margin: Poly,
    /// The node that is this condition, if there is one.
    condition: Option<Expr>,
    var: Expr,
    slope: i64,
    /// What the other loops can add to the margin, at least and at most.
    spread: (i64, i64),
}

/// The pieces come in the order of their loops.
pub(super) fn split(graph: &mut Graph, nest: Nest) -> Vec<Nest> {
    let (mut pending, mut pieces, mut cuts) = (vec![nest], Vec::new(), 0);
    while let Some(nest) = pending.pop() {
        let Some(mut nest) = nest.trimmed(graph) else { continue };
        nest.sort_loops(graph);
        let parts = (cuts < MAX_CUTS)
            .then(|| cut_at_boundary(graph, &nest).or_else(|| cut_into_periods(graph, &nest)))
            .flatten();
        match parts {
            Some(parts) => {
                pending.extend(parts.into_iter().rev());
                cuts += 1;
            }
            None => pieces.push(nest),
        }
    }
    pieces
}

/// The innermost loop, if it is short enough to be unrolled whole.
pub(super) fn narrow_loop(graph: &Graph, nest: &Nest) -> Option<Expr> {
    let [_, .., last] = nest.loops[..] else { return None };
    let (extent, bytes) =
        (graph.extent(last.var).as_constant()?, graph.elem(nest.stores[0].value).bytes() as i64);
    (last.order == Order::Parallel && (extent <= NARROW_BYTES / bytes || extent <= NARROW_ELEMENTS))
        .then_some(last.var)
}

/// Whether the loop of `var` can be cut without changing the order in which an element is updated.
fn is_cuttable(nest: &Nest, var: Expr) -> bool {
    let position = nest.position(var);
    nest.loops[..position].iter().all(|outer| outer.order == Order::Parallel)
        || nest.loops[position].order == Order::Parallel && nest.loops[0].order != Order::Sequential
}

/// Makes the quotient of `slope * var + constant` linear, with a loop over the periods of its remainder.
fn cut_into_periods(graph: &mut Graph, nest: &Nest) -> Option<Vec<Nest>> {
    let innermost = nest.loops.last()?.var;
    let (var, period) = graph.reachable(nest.roots()).into_iter().find_map(|expr| {
        let (Kind::Div, &[numerator, divisor], &[var]) =
            (graph.kind(expr), graph.operands(expr), graph.vars(expr))
        else {
            return None;
        };
        let (numerator, divisor, extent) = (graph.poly(numerator), graph.poly(divisor), graph.extent(var));
        let slope = graph.slope(&numerator, var)?.as_constant()?;
        let period = match divisor.as_constant() {
            Some(divisor) if numerator.terms().len() == 1 => Poly::from(divisor / gcd(slope, divisor)),
            _ => (numerator.as_atom() == Some(var)).then_some(divisor)?,
        };
        let (count, left_over) = extent.divide(&period);
        let is_long =
            extent.as_constant().zip(period.as_constant()).is_none_or(|(extent, period)| extent > period);
        // An outer quotient is computed once per row, which does not pay for more code.
        let pays = if left_over.is(0) {
            !count.is(1) && (slope.abs() == 1 || var == innermost)
        } else {
            var == innermost && period.as_constant().is_some()
        };
        let is_bounded = graph
            .static_limit(extent)
            .zip(period.as_constant())
            .is_some_and(|(limit, period)| limit <= period);
        (is_long && !is_bounded && pays && is_cuttable(nest, var)).then_some((var, period))
    })?;
    let mut whole = nest.clone();
    let (_, rest) = whole.strip_mine(graph, var, &period);
    Some([whole].into_iter().chain(rest.map(|(rest, _)| rest)).collect())
}

fn cut_at_boundary(graph: &mut Graph, nest: &Nest) -> Option<Vec<Nest>> {
    let nodes = graph.reachable(nest.roots());
    let narrow = narrow_loop(graph, nest).filter(|_| !nodes.iter().any(|&expr| is_routine(graph, expr)));
    let is_left_to_lanes =
        |boundary: &Boundary| Some(boundary.var) == narrow && boundary.margin.terms().len() == 1;
    let boundaries = nodes
        .iter()
        .filter_map(|&expr| boundary(graph, nest, expr))
        .filter(|boundary| !is_left_to_lanes(boundary));
    let Boundary { margin, condition, var, slope, spread } =
        boundaries.min_by_key(|boundary| nest.position(boundary.var))?;

    let vars: Vec<Expr> = nest.loops.iter().map(|each| each.var).collect();
    let (fixed, extent) = (graph.without(&margin, &vars), graph.extent(var).clone());
    // The first step at which the condition differs from what it is at minus infinity.
    let mut turn = |added: i64| {
        let rest = &fixed + added;
        let step = if slope > 0 {
            graph.div_ceil(&-&rest, &slope.into())
        } else {
            &graph.div(&rest, &(-slope).into()) + 1
        };
        let step = graph.max(&step, &0.into());
        graph.min(&step, &extent)
    };
    let (first, last) =
        if slope > 0 { (turn(spread.1), turn(spread.0)) } else { (turn(spread.0), turn(spread.1)) };
    let mut parts = Vec::new();
    for (start, end, holds) in [
        (&Poly::default(), &first, Some(slope < 0)),
        (&first, &last, None),
        (&last, &extent, Some(slope > 0)),
    ] {
        let mut part = nest.clone();
        match (holds, condition) {
            _ if start == end => continue,
            // At most one step is undecided, and within it the next loop decides.
            (None, _) => {
                let once = graph.new_var(end - start);
                part.replace_loop(graph, var, &[once], start);
                parts.push(part);
                continue;
            }
            (Some(holds), Some(condition)) => {
                let mut decided = Substitution::default();
                decided.insert(condition, graph.constant(Scalar::bool(holds)));
                part.substitute(graph, &mut decided);
            }
            (Some(_), None) => {}
        }
        parts.push(part.restricted(graph, var, start, end).0);
    }
    Some(parts)
}

fn boundary(graph: &Graph, nest: &Nest, expr: Expr) -> Option<Boundary> {
    let operand = |position: usize| graph.poly(graph.operands(expr)[position]);
    let is_index = graph.elem(expr) == Elem::Index;
    let (margin, condition) = match graph.kind(expr) {
        Kind::NonNegative => (operand(0), Some(expr)),
        Kind::Apply(ScalarOp::AbsI) if is_index => (operand(0), None),
        Kind::Apply(ScalarOp::MinSI | ScalarOp::MaxSI) if is_index => (&operand(0) - &operand(1), None),
        Kind::Div => {
            let (range, divisor) = (graph.poly_range(&expr.into())?, operand(1).as_constant()?);
            (range.high.checked_sub(range.low)? < MAX_QUOTIENTS
                && graph.depends_on(expr, nest.loops.last()?.var))
            .then_some(())?;
            (&operand(0) + -(range.low + 1).checked_mul(divisor)?, None)
        }
        _ => return None,
    };
    let mut slopes = Vec::new();
    for &var in graph.vars(expr) {
        slopes.push((
            var,
            graph
                .slope(&margin, var)?
                .as_constant()
                .filter(|slope| (1..1 << 20).contains(&slope.unsigned_abs()))?,
        ));
    }
    let &(var, slope) = slopes.iter().max_by_key(|(_, slope)| slope.abs())?;
    let mut spread = (0_i64, 0_i64);
    for &(other, other_slope) in slopes.iter().filter(|(other, _)| *other != var) {
        let reach = other_slope * (graph.extent(other).as_constant()? - 1);
        spread = (spread.0.checked_add(reach.min(0))?, spread.1.checked_add(reach.max(0))?);
    }
    // Without a node to decide, only the ranges of the pieces can show which form each takes.
    let is_decidable = condition.is_some() || {
        let range = graph.poly_range(&margin)?;
        margin.terms().len() == 1
            && graph.extent(var).as_constant().is_some()
            && range.low < 0
            && range.high >= 0
            && range.high < 1 << 60
            && range.low > -1 << 60
    };
    (is_decidable
        && spread.1 - spread.0 <= slope.abs()
        && !graph.reads_memory(expr)
        && is_cuttable(nest, var))
    .then_some(Boundary { margin, condition, var, slope, spread })
}
