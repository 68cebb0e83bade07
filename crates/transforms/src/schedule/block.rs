//! Writes the innermost statement of a nest, with the loops and totals of its reductions.

use tensorlift_ir::ops::{Combiner, VectorOp};
use tensorlift_ir::{Builder, Value};

use super::access::columns;
use super::nest::{Loop, Nest, Order, Store};
use super::reduce::{as_combiner, identity};
use super::step::Counter;
use super::vector::Lanes;
use super::write::Writer;
use crate::nest::{Emitter, Expr, Kind, Substitution};

impl Writer<'_> {
    pub fn block(&mut self, b: &mut Builder<'_>, nest: &Nest, reductions: &[Counter], lane_loops: &[Loop]) {
        let lanes = self.lane_sets.product(self.emitter.graph, lane_loops);
        if lane_loops.iter().any(|each| each.order == Order::Reduction) {
            let kept: Vec<Loop> =
                lane_loops.iter().copied().filter(|each| each.order == Order::Parallel).collect();
            let rows = self.lane_sets.product(self.emitter.graph, &kept);
            return self.fold_lanes(b, nest, reductions, &lanes, &rows);
        }
        let targets: Vec<Expr> = nest.stores.iter().map(|store| store.target).collect();
        let values = if reductions.is_empty() {
            self.statement(b, nest, &lanes)
        } else {
            let mut nest = nest.clone();
            let graph = &mut *self.emitter.graph;
            let vars: Vec<Expr> =
                reductions.iter().map(|counter| counter.each.var).chain(lanes.vars.iter().copied()).collect();
            let totals: Vec<Expr> = targets
                .iter()
                .enumerate()
                .map(|(number, &target)| graph.node(Kind::Carried(number), &vars, graph.elem(target)))
                .collect();
            let mut carried = Substitution::default();
            targets.iter().zip(&totals).for_each(|(&target, &total)| carried.insert(target, total));
            nest.substitute(graph, &mut carried);
            // An assertion that holds for the whole reduction may be what keeps its target in range.
            for &assertion in &nest.assertions {
                if !reductions
                    .iter()
                    .any(|counter| self.emitter.graph.depends_on(assertion, counter.each.var))
                {
                    self.assert(b, assertion, &lanes);
                }
            }
            let initial = self.reread(b, &targets, &lanes);
            self.reduce(b, reductions, &initial, &mut |this, b, running| {
                totals
                    .iter()
                    .zip(running)
                    .for_each(|(&total, &value)| this.emitter.bind(total, lanes.set, value));
                this.statement(b, &nest, &lanes)
            })
        };
        targets.iter().zip(values).for_each(|(&target, value)| self.store(b, target, value, &lanes));
    }

    /// Loads what an earlier block may have stored, and so must not reuse or hoist.
    fn reread(&mut self, b: &mut Builder<'_>, targets: &[Expr], lanes: &Lanes) -> Vec<Value> {
        Emitter::scoped(self, b, true, |this, b| {
            targets.iter().map(|&target| this.value(b, target, lanes)).collect()
        })
    }

    /// The values that the nest stores.
    fn statement(&mut self, b: &mut Builder<'_>, nest: &Nest, lanes: &Lanes) -> Vec<Value> {
        nest.assertions.iter().for_each(|&assertion| self.assert(b, assertion, lanes));
        self.prefetch(b, nest, lanes);
        nest.stores.iter().map(|store| self.value(b, store.value, lanes)).collect()
    }

    fn reduce(
        &mut self,
        b: &mut Builder<'_>,
        counters: &[Counter],
        totals: &[Value],
        update: &mut impl FnMut(&mut Self, &mut Builder<'_>, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        match counters.split_first() {
            Some((&first, rest)) => {
                self.counted(b, first, None, totals, |this, b, totals| this.reduce(b, rest, totals, update))
            }
            None => update(self, b, totals),
        }
    }

    /// A reduction along its lanes: each lane keeps a total of its own, and they are folded at the end
    /// to one for each of `rows`.
    fn fold_lanes(
        &mut self,
        b: &mut Builder<'_>,
        nest: &Nest,
        reductions: &[Counter],
        lanes: &Lanes,
        rows: &Lanes,
    ) {
        let (mut terms, mut combiners) = (nest.clone(), Vec::new());
        for store in &mut terms.stores {
            let (combiner, term) =
                as_combiner(self.emitter.graph, nest, store).expect("only free reductions get such lanes");
            combiners.push(combiner);
            store.value = term;
        }
        let totals = if reductions.is_empty() {
            self.statement(b, &terms, lanes)
        } else {
            let identity = |(store, &combiner): (&Store, &Combiner)| {
                let elem = self.emitter.graph.elem(store.value);
                b.splat(identity(combiner, elem), &lanes.vector_type(elem))
            };
            let initial: Vec<Value> = terms.stores.iter().zip(&combiners).map(identity).collect();
            self.reduce(b, reductions, &initial, &mut |this, b, totals| {
                let terms = this.statement(b, &terms, lanes).into_iter().zip(totals).zip(&combiners);
                terms
                    .map(|((term, &total), combiner)| {
                        b.apply(combiner.scalar_op(b.ty(term).elem()), &[total, term])
                    })
                    .collect()
            })
        };
        for ((store, total), combiner) in nest.stores.iter().zip(totals).zip(combiners) {
            let before = self.reread(b, &[store.target], rows)[0];
            let after = if rows.vars.is_empty() {
                b.value(VectorOp::Reduction(combiner), &[total, before], b.ty(before).clone())
            } else {
                let op = combiner.scalar_op(b.ty(total).elem());
                columns(b, total, rows.points.len())
                    .into_iter()
                    .fold(before, |before, column| b.apply(op, &[before, column]))
            };
            self.store(b, store.target, after, rows);
        }
    }
}
