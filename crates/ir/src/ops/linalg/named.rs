//! Named `linalg` ops, as rows that give the maps, the iterators and the body of the structured form.

use std::sync::Arc;

use super::bodies::{self, Body};
use super::formulas::{FORMULAS, Formula};
use super::{IteratorKind, LinalgOp, Structured};
use crate::limits::MAX_RANK;
use crate::ops::ScalarOp;
use crate::syntax::{Draft, Form, Literal, Parser, Table};
use crate::verify::{Verdict, ensure, shapes};
use crate::{AffineMap, Builder, Func, Op, OpKind, Result, Type, inverse_permutation};

/// The indexing maps of an op, from its operands' ranks and its literals.
type Maps = fn(&[usize], &mut Draft) -> Verdict<Vec<AffineMap>>;

pub(super) fn register(table: &mut Table) {
    let named = Form::Custom(read_named);
    let mut row = |name: &'static str, maps: Maps, body: Body| {
        table.built(name, named, move |b, draft| {
            let maps = maps(&ranks(b, draft), draft)?;
            structured(b, draft, name, maps, body)
        });
    };
    row("linalg.fill", pointwise, Body::Assign);
    row("linalg.copy", pointwise, Body::Assign);
    row("linalg.transpose", transpose, Body::Assign);
    row("linalg.broadcast", broadcast, Body::Assign);
    row("linalg.map", pointwise, Body::Given);
    row("linalg.reduce", reduce, Body::Given);
    row("linalg.contract", |_, draft| draft.take("indexing_maps"), Body::Product);
    for (name, function) in bodies::FUNCTIONS {
        row(name, pointwise, Body::Apply(function));
    }
    table.built("linalg.elementwise", named, |b, draft| {
        let cases = bodies::FUNCTIONS.map(|(name, function)| (name.trim_start_matches("linalg."), function));
        let kind: Arc<str> = draft.take("kind")?;
        let kind = kind.replace("max_signed", "max").replace("min_signed", "min");
        let function = cases.into_iter().chain(bodies::UNSIGNED_FUNCTIONS).find(|case| case.0 == kind);
        let function = function.ok_or(format!("there is no elementwise function `{kind}`"))?.1;
        let maps = draft.optional("indexing_maps")?.map_or_else(|| pointwise(&ranks(b, draft), draft), Ok)?;
        structured(b, draft, "linalg.elementwise", maps, Body::Apply(function))
    });
    for &(name, formula, body) in FORMULAS {
        table.built(name, named, move |b, draft| {
            let maps = match draft.optional("indexing_maps")? {
                Some(maps) => maps,
                None => {
                    Formula(formula).maps(body, draft.optional("strides")?, draft.optional("dilations")?)?
                }
            };
            structured(b, draft, name, maps, body)
        });
    }
}

/// One reader takes every named op: each has some of these parts, in this order.
fn read_named(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    let has_body = matches!(parser.loc.op, "linalg.map" | "linalg.reduce");
    if has_body && parser.eat("{") {
        draft.set("payload", Literal::String(parser.name()?));
        draft.properties.extend(parser.dictionary()?);
        parser.expect("}")?;
    }
    parser.template(draft, "|kind = $kind||indexing_maps = $indexing_maps|")?;
    draft.properties.extend(parser.properties()?);
    parser.template(draft, "{}")?;
    let input_count = parser.ins_outs(draft)?;
    parser.template(draft, "|permutation = $permutation||dimensions = $dimensions|{}")?;
    if has_body && parser.at("(") {
        let arguments = parser.list("(", ")", |reader| reader.typed_argument())?;
        draft.regions.push(parser.region(&arguments)?);
    }
    draft.results = parser.arrow_types()?;
    if draft.results.is_empty() {
        draft.results = parser.func.types(&draft.operands[input_count..]);
        draft.results.retain(Type::is_tensor);
    }
    Ok(())
}

fn ranks(b: &Builder, draft: &Draft) -> Vec<usize> {
    draft.operands.iter().map(|&operand| b.ty(operand).rank()).collect()
}

/// Every operand is read at the output's position, but a scalar is the same everywhere.
fn pointwise(ranks: &[usize], _: &mut Draft) -> Verdict<Vec<AffineMap>> {
    let loops = *ranks.last().ok_or("the output is missing")?;
    Ok(ranks.iter().map(|&rank| AffineMap::projection(loops, 0..if rank == 0 { 0 } else { loops })).collect())
}

fn transpose(ranks: &[usize], draft: &mut Draft) -> Verdict<Vec<AffineMap>> {
    let (rank, permutation) = (ranks.last().copied().unwrap_or(0), draft.take::<Vec<usize>>("permutation")?);
    shapes::permutation(&permutation, rank)?;
    Ok(vec![AffineMap::projection(rank, inverse_permutation(&permutation)), AffineMap::identity(rank)])
}

/// The map that leaves out the op's `dimensions`.
fn without_dimensions(rank: usize, draft: &mut Draft) -> Verdict<AffineMap> {
    let dimensions: Vec<usize> = draft.take("dimensions")?;
    shapes::distinct_dimensions(&dimensions, rank)?;
    Ok(AffineMap::projection(rank, (0..rank).filter(|dim| !dimensions.contains(dim))))
}

fn broadcast(ranks: &[usize], draft: &mut Draft) -> Verdict<Vec<AffineMap>> {
    let rank = ranks.last().copied().unwrap_or(0);
    Ok(vec![without_dimensions(rank, draft)?, AffineMap::identity(rank)])
}

fn reduce(ranks: &[usize], draft: &mut Draft) -> Verdict<Vec<AffineMap>> {
    let (rank, count) = (ranks.first().copied().unwrap_or(0), ranks.len() / 2);
    Ok([vec![AffineMap::identity(rank); count], vec![without_dimensions(rank, draft)?; count]].concat())
}

/// The op with these maps, in which a loop that the output does not use is a reduction.
fn structured(
    b: &mut Builder,
    draft: &mut Draft,
    name: &'static str,
    maps: Vec<AffineMap>,
    body: Body,
) -> Verdict<OpKind> {
    ensure!(
        maps.len() == draft.operands.len(),
        "expected {} operands, found {}",
        maps.len(),
        draft.operands.len()
    );
    let output = maps.last().ok_or("the output is missing")?;
    ensure!(output.dims <= MAX_RANK, "{} loops are above the limit of {MAX_RANK}", output.dims);
    let is_parallel = |dim| output.results.iter().any(|result| result.uses_dim(dim));
    let iterators = (0..output.dims)
        .map(|dim| if is_parallel(dim) { IteratorKind::Parallel } else { IteratorKind::Reduction });
    let input_count = if name == "linalg.reduce" { maps.len() / 2 } else { maps.len() - 1 };
    let form = Structured { name, iterators: iterators.collect(), input_count, maps };
    let written_inputs = draft.segment(0).unwrap_or(input_count);
    ensure!(written_inputs == input_count, "expected {input_count} inputs, found {written_inputs}");
    draft.flag("linalg.memoized_indexing_maps");
    body.build(b, draft, name)?;
    Ok(LinalgOp::Structured(Arc::new(form)).into())
}

/// `Some` if `op` is a named op that prints as one, with the list that follows its operands, if any.
/// That takes the maps and the plain body that its name implies; any other prints as `linalg.generic`.
pub(crate) fn named_spelling(func: &Func, op: Op) -> Option<Option<(&'static str, Vec<usize>)>> {
    let form = func.structured(op).filter(|form| form.name != Structured::GENERIC)?;
    let (block, loops) = (func.region_block(op, 0), form.iterators.len());
    let (arguments, body) = (func.arguments(block), func.ops(block).collect::<Vec<_>>());
    if let ([input, output], [_]) = (&form.maps[..], &body[..]) {
        let is_assignment =
            func.yielded(block) == &arguments[..1] && output.is_identity() && form.is_parallel();
        let (read, is_scalar) =
            (input.as_projection().filter(|_| is_assignment)?, func.ty(func.operand(op, 0)).is_scalar());
        return match form.name {
            "linalg.fill" if is_scalar => Some(None),
            _ if is_scalar || func.ty(func.operand(op, 0)).kind() != func.ty(func.operand(op, 1)).kind() => {
                None
            }
            "linalg.copy" if input.is_identity() => Some(None),
            "linalg.transpose" if read.len() == loops => {
                Some(Some(("permutation", inverse_permutation(&read))))
            }
            "linalg.broadcast" if read.is_sorted() => {
                Some(Some(("dimensions", (0..loops).filter(|dim| !read.contains(dim)).collect())))
            }
            _ => None,
        };
    }
    let (&[left, right, sum], &[multiply, add, _]) = (arguments, &body[..]) else { return None };
    let is = |op: Op, kinds: [ScalarOp; 2], operands: [_; 2]| {
        matches!(func.kind(op), OpKind::Scalar(kind) if kinds.contains(kind)) && func.operands(op) == operands
    };
    let is_product = is(multiply, [ScalarOp::MulF, ScalarOp::MulI], [left, right])
        && is(add, [ScalarOp::AddF, ScalarOp::AddI], [sum, func.result(multiply)])
        && func.yielded(block) == func.results(add);
    let &(_, formula, body) = FORMULAS.iter().find(|row| row.0 == form.name && row.2 == Body::Product)?;
    (is_product && Formula(formula).maps(body, None, None).is_ok_and(|maps| maps == form.maps))
        .then_some(None)
}
