//! Branches and loops whose course is known, and operands that a region ignores.

use std::sync::Arc;

use tensorlift_ir::ops::{IntPredicate, LinalgOp, ScfOp, Structured};
use tensorlift_ir::{Block, Func, Op, OpKind, Value};

use crate::prepare::bounds::Prover;
use crate::prepare::build::move_body;
use crate::{Rewrite, Rewriter, rewrite};

/// Replaces `op` by one run of its `block` on `arguments`.
fn run_once(op: Op, block: Block, arguments: Vec<Value>) -> Option<Rewrite> {
    rewrite(move |rw| {
        for (position, &argument) in arguments.iter().enumerate() {
            rw.replace_uses(rw.arguments(block)[position], argument);
        }
        move_body(rw, block, &[]);
        let yielded = rw.yielded(block).to_vec();
        rw.replace(op, &yielded);
    })
}

/// Rebuilds `op` without its result `position`, and erases the operand `position` of each yield.
fn drop_result(rw: &mut Rewriter, op: Op, position: usize, operands: &[Value], replacement: Value) {
    rw.replace_uses(rw.results(op)[position], replacement);
    for region in 0..rw.regions(op).len() {
        let end = rw.terminator(rw.region_block(op, region));
        let mut yielded = rw.operands(end).to_vec();
        yielded.remove(position);
        rw.func.set_operands(end, &yielded);
    }
    let mut types = rw.types(rw.results(op));
    types.remove(position);
    let (kind, regions) = (rw.kind(op).clone(), rw.func.take_regions(op));
    let rebuilt = rw.op_with_regions(kind, operands, &types, &regions);
    let mut results = rw.results(rebuilt).to_vec();
    results.insert(position, replacement);
    rw.replace(op, &results);
}

pub(super) fn simplify_if(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Scf(ScfOp::If) = func.kind(op) else { return None };
    let condition = func.operand(op, 0);
    if let Some(known) = func.constant(condition) {
        return run_once(op, func.region_block(op, usize::from(known.bits() == 0)), Vec::new());
    }
    let [first, second] = [0, 1].map(|arm| func.yielded(func.region_block(op, arm)));
    let is_common = |&position: &usize| {
        first[position] == second[position] && !func.uses(func.results(op)[position]).is_empty()
    };
    let common: Vec<(Value, Value)> =
        (0..first.len()).filter(is_common).map(|p| (func.results(op)[p], first[p])).collect();
    (!common.is_empty()).then_some(())?;
    rewrite(move |rw| common.into_iter().for_each(|(result, value)| rw.replace_uses(result, value)))
}

pub(super) fn simplify_for(func: &Func, op: Op) -> Option<Rewrite> {
    let (OpKind::Scf(ScfOp::For), [lower, upper, step, initial @ ..]) = (func.kind(op), func.operands(op))
    else {
        return None;
    };
    let body = func.region_block(op, 0);
    if let Some(step) = func.constant_int(*step).filter(|&step| step > 0) {
        let initial = initial.to_vec();
        match Prover::new(func).compare(IntPredicate::Slt, *lower, *upper) {
            Some(false) => return rewrite(move |rw| rw.replace(op, &initial)),
            Some(true) if Prover::new(func).is_below(*upper, -step, *lower) => {
                return run_once(op, body, [vec![*lower], initial].concat());
            }
            _ => {}
        }
    }
    let (carried, yielded) = (&func.arguments(body)[1..], func.yielded(body));
    let position = (0..carried.len()).find(|&p| yielded[p] == carried[p] || yielded[p] == initial[p])?;
    let (argument, mut operands) = (carried[position], func.operands(op).to_vec());
    let unchanged = operands.remove(3 + position);
    rewrite(move |rw| {
        rw.replace_uses(argument, unchanged);
        rw.func.remove_argument(body, 1 + position);
        drop_result(rw, op, position, &operands, unchanged);
    })
}

/// An input of a generic that its body ignores, and that no loop needs for its extent.
pub(super) fn drop_unused_input(func: &Func, op: Op) -> Option<Rewrite> {
    let form = func.structured(op).filter(|form| form.name == Structured::GENERIC)?;
    let body = func.region_block(op, 0);
    let ignored = (0..form.input_count).filter(|&input| func.uses(func.arguments(body)[input]).is_empty());
    let (input, smaller) = ignored
        .map(|input| (input, without_input(form, input)))
        .find(|(_, smaller)| (0..form.iterators.len()).all(|dim| smaller.extent_source(dim).is_some()))?;
    rewrite(move |rw| {
        rw.keep_checks(op);
        let mut operands = rw.operands(op).to_vec();
        if let Some(producer) = rw.defining_op(operands.remove(input)) {
            rw.revisit(producer);
        }
        rw.func.set_operands(op, &operands);
        rw.func.remove_argument(body, input);
        *rw.func.kind_mut(op) = LinalgOp::Structured(Arc::new(smaller)).into();
    })
}

fn without_input(form: &Structured, input: usize) -> Structured {
    let mut smaller = Structured { input_count: form.input_count - 1, ..form.clone() };
    smaller.maps.remove(input);
    smaller
}
