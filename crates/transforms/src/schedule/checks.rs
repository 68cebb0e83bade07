//! Takes index checks out of a nest's inner loops.

use super::nest::Nest;
use super::step::{Step, nested};
use crate::nest::{Expr, Graph, Kind, Poly, Substitution};

/// With extents of at most 2^40, an index with such slopes cannot wrap between its ends.
const MAX_SLOPE: i64 = 1 << 16;

/// An index that moves linearly with some loops is in range if it is at both of its ends. The nest must
/// not be empty.
pub(super) fn check_ends_only(graph: &mut Graph, nest: &mut Nest) {
    let (mut unchecked, mut assertions) = (Substitution::default(), nest.assertions.clone());
    for check in graph.unconditional(nest.roots()) {
        let (kind @ Kind::CheckIndex(..), &[index, extent]) =
            (graph.kind(check).clone(), graph.operands(check))
        else {
            continue;
        };
        let index = graph.substitute(index, &mut unchecked);
        let poly = graph.poly(index);
        let slope = |var: Expr| {
            graph
                .slope(&poly, var)?
                .as_constant()
                .filter(|slope| (1..MAX_SLOPE as u64).contains(&slope.unsigned_abs()))
        };
        let moving: Vec<(Expr, i64)> =
            nest.loops.iter().filter_map(|each| Some((each.var, slope(each.var)?))).collect();
        if moving.is_empty() || !graph.vars(extent).is_empty() {
            continue;
        }
        // The ends take the check's place, as earlier assertions may guard what they load.
        let place = assertions.iter().position(|&assertion| assertion == check).unwrap_or(assertions.len());
        for sign in [-1, 1] {
            let to_end = |end: Poly, &(var, slope): &(Expr, i64)| {
                let last = if slope.signum() == sign { graph.extent(var) + -1 } else { Poly::default() };
                &end.isolate(var).1 + &(&last * slope)
            };
            let end = graph.index(&moving.iter().fold(poly.clone(), to_end));
            assertions.insert(place, graph.node(kind.clone(), &[end, extent], graph.elem(check)));
        }
        unchecked.insert(check, index);
    }
    if assertions.len() > nest.assertions.len() {
        nest.assertions = assertions;
        nest.substitute(graph, &mut unchecked);
    }
}

/// Takes the assertions out of `nest`, to run first: one may be what keeps an address valid.
pub(super) fn take_checks(graph: &Graph, nest: &mut Nest) -> Vec<Step> {
    if nest.assertions.is_empty() {
        return Vec::new();
    }
    let checks =
        Nest { assertions: std::mem::take(&mut nest.assertions), stores: Vec::new(), ..nest.clone() };
    let mut checked = nest.loops.clone();
    checked.retain(|each| checks.roots().any(|root| graph.depends_on(root, each.var)));
    nested(&checked, vec![Step::Block { nest: checks, reductions: Vec::new(), lanes: Vec::new() }])
}
