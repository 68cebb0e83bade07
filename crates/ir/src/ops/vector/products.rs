//! Contractions, outer products, scans and reductions of several dimensions. Each parses as a walk along
//! its reduced dimensions that combines whole vectors.

use super::Combiner;
use super::syntax::{COMBINERS, unmasked_lanes};
use crate::ops::ScalarOp;
use crate::syntax::{Draft, Form, Literal, Parser, Table};
use crate::verify::shapes::distinct_dimensions;
use crate::verify::{Verdict, ensure};
use crate::{AffineMap, Builder, Mixed, Result, Type, Value};

/// A longer walk is a loop.
const MOST_UNROLLED: i64 = 16;

pub(super) fn register(table: &mut Table) {
    table.sugar("vector.contract", "$traits %, %, %{} : !0, !1 into !r", contract);
    table.sugar("vector.outerproduct", Form::Custom(read_outer_product), outer_product);
    table.sugar("vector.multi_reduction", "<&kind>, %, %{} $reduction_dims : !0 to !r", multi_reduction);
    table.sugar("vector.scan", "<&kind>, %, %{} : !0, !1~0~1", scan);
}

/// Folds `step` over the positions `0..count`.
fn walk(
    b: &mut Builder,
    count: i64,
    initial: Vec<Value>,
    mut step: impl FnMut(&mut Builder, Mixed, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    if count <= MOST_UNROLLED {
        return (0..count).fold(initial, |carried, position| step(b, position.into(), &carried));
    }
    b.for_loop([0, count, 1].map(Mixed::Static), &initial, |b, position, carried| {
        step(b, position.into(), carried)
    })
}

fn combine(b: &mut Builder, combiner: Combiner, sum: Value, term: Value) -> Value {
    b.apply(combiner.scalar_op(b.ty(sum).elem()), &[sum, term])
}

/// A nest of loops over whole vectors. The kept loops are the result's dimensions, in order.
struct Nest {
    extents: Vec<i64>,
    kept: Vec<usize>,
    reduced: Vec<usize>,
}

impl Nest {
    fn new(extents: Vec<i64>, kept: Vec<usize>) -> Self {
        Self { reduced: (0..extents.len()).filter(|dim| !kept.contains(dim)).collect(), extents, kept }
    }

    fn steps(&self) -> i64 {
        self.reduced.iter().fold(1, |steps: i64, &dim| steps.saturating_mul(self.extents[dim]))
    }

    /// `vector`, whose dimensions are the loops `dims`, with one row per step that broadcasts to the result.
    fn rows(&self, b: &mut Builder, vector: Value, dims: &[usize]) -> Value {
        let order = || self.reduced.iter().chain(&self.kept);
        let ordered = b.permute_vector(
            vector,
            order().filter_map(|dim| dims.iter().position(|own| own == dim)).collect(),
        );
        let own: Vec<i64> =
            order().map(|dim| if dims.contains(dim) { self.extents[*dim] } else { 1 }).collect();
        let row = &own[self.reduced.len()..];
        let stepped = [&self.reduced.iter().map(|&dim| self.extents[dim]).collect::<Vec<_>>(), row].concat();
        let aligned = if own == stepped { ordered } else { b.reshape_vector(ordered, &own) };
        let full = if own == stepped { aligned } else { b.spread(aligned, &stepped) };
        b.reshape_vector(full, &[&[self.steps()], row].concat())
    }

    /// Combines the product of `factors` into `sum` at every step, where `mask` allows.
    fn accumulate(
        &self,
        b: &mut Builder,
        combiner: Combiner,
        factors: &[(Value, Vec<usize>)],
        mask: Option<Value>,
        sum: Value,
    ) -> Verdict<Value> {
        let (ty, all) = (b.ty(sum).clone(), (0..self.extents.len()).collect::<Vec<_>>());
        let shape: Vec<i64> = self.kept.iter().map(|&dim| self.extents[dim]).collect();
        let is_scalar = shape.is_empty() && ty.is_scalar();
        ensure!(
            is_scalar || ty == Type::vector(&shape, ty.elem()),
            "the accumulator must have the shape {shape:?}, unlike {ty}"
        );
        ensure!(
            mask.is_none_or(|mask| b.lanes(mask).as_ref() == Ok(&self.extents)),
            "the mask must have the shape {:?}",
            self.extents
        );
        let mask = mask.map(|mask| self.rows(b, mask, &all));
        let factors: Vec<Value> = factors
            .iter()
            .map(|(factor, dims)| {
                let promoted = b.promote(*factor, ty.elem(), false);
                self.rows(b, promoted, dims)
            })
            .collect();
        let sums = walk(b, self.steps(), vec![sum], |b, step, carried| {
            let at_step = |b: &mut Builder, rows: Value| {
                let row = b.row(rows, step);
                if is_scalar { row } else { b.spread(row, &shape) }
            };
            let factors: Vec<Value> = factors.iter().map(|&rows| at_step(b, rows)).collect();
            let term = factors.into_iter().reduce(|left, right| combine(b, Combiner::Mul, left, right));
            let next = term.map_or(carried[0], |term| combine(b, combiner, carried[0], term));
            let mask = mask.map(|rows| at_step(b, rows));
            vec![mask.map_or(next, |mask| b.apply(ScalarOp::Select, &[mask, next, carried[0]]))]
        });
        Ok(sums[0])
    }
}

fn contract(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    if let Some(Literal::Dictionary(traits)) = draft.optional("traits")? {
        draft.properties.extend(traits);
    }
    let ([left, right, sum], maps) = (draft.exactly()?, draft.take::<Vec<AffineMap>>("indexing_maps")?);
    let loops = maps.first().map_or(0, |map| map.dims);
    let dims: Option<Vec<_>> =
        maps.iter().map(|map| map.as_projection().filter(|_| map.dims == loops)).collect();
    let Some([left_dims, right_dims, kept]) = dims.and_then(|dims| <[_; 3]>::try_from(dims).ok()) else {
        return Err("there must be three maps, each of distinct dimensions of the same loops".into());
    };
    let (factors, mut extents) = ([(left, left_dims), (right, right_dims)], vec![0; loops]);
    for (factor, dims) in &factors {
        let shape = b.lanes(*factor)?;
        ensure!(shape.len() == dims.len(), "a map does not fit {}", b.ty(*factor));
        for (&dim, extent) in dims.iter().zip(shape) {
            ensure!(
                [0, extent].contains(&extents[dim]),
                "loop d{dim} has the extents {} and {extent}",
                extents[dim]
            );
            extents[dim] = extent;
        }
    }
    ensure!(!extents.contains(&0), "each loop must be a dimension of an input");
    let combiner = draft.optional_case("kind", &COMBINERS)?.unwrap_or(Combiner::Add);
    Ok(vec![Nest::new(extents, kept).accumulate(b, combiner, &factors, draft.mask.take(), sum)?])
}

fn read_outer_product(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    parser.template(draft, "%*{} : !0, !1")?;
    let [left, right] = [0, 1].map(|side| parser.func.ty(draft.operands[side]));
    draft.results = vec![left.with_shape(&[left.shape(), right.shape()].concat())];
    Ok(())
}

fn outer_product(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let (([left, right], sum), mask) = (draft.leading()?, draft.mask.take());
    let ([rows], columns) = (&b.lanes(left)?[..], b.ty(right).shape()) else {
        return Err("the first operand must have rank 1".into());
    };
    ensure!(
        columns.len() <= 1 && sum.len() <= 1,
        "expected two operands of rank 1 at most, and perhaps an accumulator"
    );
    let shape: Vec<i64> = [*rows].into_iter().chain(columns.iter().flatten().copied()).collect();
    let column = b.reshape_vector(left, &[*rows, 1][..shape.len()]);
    let [left, right] = [column, right].map(|factor| b.spread(factor, &shape));
    let product = combine(b, Combiner::Mul, left, right);
    let Some(&sum) = sum.first() else { return Ok(vec![product]) };
    let next = combine(b, draft.optional_case("kind", &COMBINERS)?.unwrap_or(Combiner::Add), sum, product);
    Ok(vec![mask.map_or(next, |mask| b.apply(ScalarOp::Select, &[mask, next, sum]))])
}

fn multi_reduction(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let ([source, sum], reduced) = (draft.exactly()?, draft.take::<Vec<usize>>("reduction_dims")?);
    let (extents, combiner) = (b.lanes(source)?, draft.case("kind", &COMBINERS)?);
    distinct_dimensions(&reduced, extents.len())?;
    ensure!(
        b.ty(source).elem() == b.ty(sum).elem(),
        "{} and {} have different element types",
        b.ty(source),
        b.ty(sum)
    );
    let dims: Vec<usize> = (0..extents.len()).collect();
    let kept = dims.iter().copied().filter(|dim| !reduced.contains(dim)).collect();
    let source = unmasked_lanes(b, source, draft.mask.take(), combiner);
    Ok(vec![Nest::new(extents, kept).accumulate(b, combiner, &[(source, dims)], None, sum)?])
}

/// An inclusive scan ignores the initial value, as MLIR's lowering does.
fn scan(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let ([source, initial], combiner) = (draft.exactly()?, draft.case("kind", &COMBINERS)?);
    let (dim, inclusive, mut shape): (usize, bool, _) =
        (draft.take("reduction_dim")?, draft.take("inclusive")?, b.lanes(source)?);
    distinct_dimensions(&[dim], shape.len())?;
    let (rank, count) = (shape.len(), shape.remove(dim));
    ensure!(b.lanes(initial)? == shape, "the initial value must have the shape {shape:?}");
    let rows =
        b.permute_vector(source, [dim].into_iter().chain((0..rank).filter(|&other| other != dim)).collect());
    let flat = [count, shape.iter().product()];
    let (ordered, rows) = (b.lanes(rows)?, b.reshape_vector(rows, &flat));
    let first = if inclusive { b.row(rows, 0.into()) } else { b.reshape_vector(initial, &flat[1..]) };
    let start = vec![b.spread(first, &flat), first];
    let scanned = walk(b, count - 1, start, |b, step, carried| {
        let position = b.add(step, 1);
        let term = b.row(rows, if inclusive { position } else { step });
        let sum = combine(b, combiner, carried[1], term);
        vec![b.with_row(carried[0], position, sum), sum]
    });
    let sums = b.reshape_vector(scanned[0], &ordered);
    Ok(vec![
        b.permute_vector(sums, (1..=dim).chain([0]).chain(dim + 1..rank).collect()),
        b.reshape_vector(scanned[1], &shape),
    ])
}
