//! The `scf` ops that parse as simpler ones: parallel reductions, switches and plain scopes.

use super::ScfOp;
use crate::limits::MAX_RANK;
use crate::ops::{IntPredicate, ScalarOp};
use crate::syntax::{Draft, Form, Literal, Parser, Table};
use crate::verify::{Verdict, ensure, same};
use crate::{Builder, OpKind, Region, Result, Type, Value};

pub(super) fn register(table: &mut Table) {
    table.sugar("scf.parallel", Form::Custom(read_parallel), parallel);
    // The regions stay on this yield only until the loop around it takes them.
    table.plain("scf.reduce", Form::Custom(read_reduce), OpKind::Yield);
    table.sugar("scf.index_switch", Form::Custom(read_switch), switch);
    for name in ["scf.execute_region", "memref.alloca_scope"] {
        table.sugar(name, "|-> !R|?no_inline{^}{}", |b, draft| b.splice(draft.take_regions::<1>()?[0], &[]));
    }
}

fn read_parallel(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    let arguments = parser.positions()?;
    parser.template(draft, "= (%*) to (%*) step (%*)|init (%*)||-> !R|")?;
    parser.body(draft, &arguments)
}

fn read_reduce(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    parser.template(draft, "|(%* : !*)|")?;
    for number in 0..draft.operands.len() {
        parser.template(draft, if number == 0 { "{^}" } else { ", {^}" })?;
    }
    parser.template(draft, "{}")
}

fn parallel(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let [region] = draft.take_regions()?;
    let rank = b.arguments(b.blocks(region)[0]).len();
    ensure!(
        draft.operands.len() == 3 * rank + draft.results.len(),
        "each loop needs three bounds, and each result an initial value"
    );
    let (bounds, initial) = draft.operands.split_at(3 * rank);
    if initial.is_empty() {
        b.op_with_regions(ScfOp::Parallel, bounds, &[], &[region]);
        return Ok(Vec::new());
    }
    let loops: Vec<_> = (0..rank).map(|dim| [0, 1, 2].map(|list| bounds[list * rank + dim])).collect();
    b.loop_nest(&loops, initial, &mut |b, positions, carried| {
        let reduce = b.splice_until_yield(region, positions)?;
        let (values, combiners) = (b.operands(reduce).to_vec(), b.func.take_regions(reduce));
        b.func.erase(reduce);
        ensure!(
            values.len() == carried.len() && combiners.len() == carried.len(),
            "`scf.reduce` needs one value and one region per result"
        );
        let combined = combiners
            .into_iter()
            .zip(carried)
            .zip(values)
            .map(|((combiner, &sum), value)| b.splice(combiner, &[sum, value]));
        Ok(combined.collect::<Verdict<Vec<_>>>()?.concat())
    })
}

/// Builds the body of a nest from its positions and carried values, and returns the next carried values.
type NestBody<'b> = dyn FnMut(&mut Builder, &[Value], &[Value]) -> Verdict<Vec<Value>> + 'b;

impl Builder<'_> {
    /// Nested `scf.for` ops, one for each `[lower, upper, step]`.
    pub(crate) fn loop_nest(
        &mut self,
        loops: &[[Value; 3]],
        initial: &[Value],
        body: &mut NestBody,
    ) -> Verdict<Vec<Value>> {
        ensure!(loops.len() <= MAX_RANK, "{} loops are above the limit of {MAX_RANK}", loops.len());
        let Some((bounds, inner)) = loops.split_first() else { return body(self, &[], initial) };
        let carried = self.types(initial);
        let region = self.try_region([&[Type::INDEX], &carried[..]].concat(), |b, arguments| {
            let (position, carried) = arguments.split_at(1);
            b.loop_nest(inner, carried, &mut |b, positions, carried| {
                body(b, &[position, positions].concat(), carried)
            })
        })?;
        let op = self.op_with_regions(ScfOp::For, &[bounds, initial].concat(), &carried, &[region]);
        Ok(self.results(op).to_vec())
    }
}

fn read_switch(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    parser.template(draft, "%{}|-> !R|")?;
    let mut cases = Vec::new();
    while parser.eat("case") {
        cases.push(parser.integer()?);
        parser.template(draft, "{^}")?;
    }
    draft.set("cases", Literal::ints(&cases));
    parser.template(draft, "default {^}")?;
    draft.regions.rotate_right(1);
    Ok(())
}

/// Finds the number of the region to run, where 0 is the default, and then bisects.
fn switch(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let ([flag], cases, regions) =
        (draft.exactly()?, draft.take::<Vec<i64>>("cases")?, std::mem::take(&mut draft.regions));
    same("the operand", b.ty(flag), &Type::INDEX)?;
    ensure!(regions.len() == cases.len() + 1, "each case needs one region");
    let mut chosen = b.index(0);
    for (number, case) in (1..).zip(cases) {
        let choices = [b.compare(IntPredicate::Eq, flag, case), b.index(number), chosen];
        chosen = b.apply(ScalarOp::Select, &choices);
    }
    bisect(b, chosen, 0, &regions, &draft.results)
}

fn bisect(
    b: &mut Builder,
    chosen: Value,
    first: usize,
    regions: &[Region],
    results: &[Type],
) -> Verdict<Vec<Value>> {
    if let [only] = regions {
        return b.splice(*only, &[]);
    }
    let (lower, upper) = regions.split_at(regions.len() / 2);
    let middle = first + lower.len();
    let is_lower = b.compare(IntPredicate::Slt, chosen, middle as i64);
    let lower = b.try_region(Vec::new(), |b, _| bisect(b, chosen, first, lower, results))?;
    let upper = b.try_region(Vec::new(), |b, _| bisect(b, chosen, middle, upper, results))?;
    let op = b.op_with_regions(ScfOp::If, &[is_lower], results, &[lower, upper]);
    Ok(b.results(op).to_vec())
}
