//! Removes an output that nothing uses, such as the position that exporters compute beside each maximum.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use tensorlift_ir::ops::{LinalgOp, Structured};
use tensorlift_ir::{Func, Op, Scalar, Value};

use crate::{Rewrite, rewrite};

pub(super) fn drop_unused_output(func: &Func, op: Op) -> Option<Rewrite> {
    let form = func.structured(op).filter(|form| form.name == Structured::GENERIC)?;
    let (results, body) = (func.results(op), func.region_block(op, 0));
    if results.len() < 2 || results.len() != func.yielded(body).len() {
        return None;
    }
    let ignored = results.iter().enumerate().filter(|&(_, &result)| func.uses(result).is_empty());
    let (output, smaller) = ignored.map(|(output, _)| output).find_map(|output| {
        let mut smaller = (**form).clone();
        smaller.maps.remove(form.input_count + output);
        let is_bounded = (0..form.iterators.len()).all(|dim| smaller.extent_source(dim).is_some());
        (is_bounded && !feeds_others(func, op, output)).then_some((output, smaller))
    })?;
    rewrite(move |rw| {
        let without =
            |values: &[Value], position: usize| [&values[..position], &values[position + 1..]].concat();
        let position = smaller.input_count + output;
        let (operands, results) = (without(rw.operands(op), position), without(rw.results(op), output));
        let (kind, types) = (LinalgOp::Structured(Arc::new(smaller)), rw.types(&results));
        let arguments = rw.types(&without(rw.arguments(body), position));
        let region = rw.region(arguments, |b, arguments| {
            // What the dropped output held matters only to ops that are now dead.
            let zero = b.scalar(Scalar::zero(b.ty(b.operand(op, position)).elem()));
            let arguments = [&arguments[..position], &[zero], &arguments[position..]].concat();
            without(&b.inline_block(None, body, &arguments), output)
        });
        let replacement = rw.op_with_regions(kind, &operands, &types, &[region]);
        for (index, old) in results.into_iter().enumerate() {
            let new = rw.results(replacement)[index];
            rw.replace_uses(old, new);
        }
        rw.erase(op);
    })
}

/// Whether what an output holds can reach another output, or an op with effects.
fn feeds_others(func: &Func, op: Op, output: usize) -> bool {
    let body = func.region_block(op, 0);
    let mut pending = vec![func.arguments(body)[func.ins_outs(op).0.len() + output]];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        for user in
            func.uses(value).iter().filter(|user| user.op != func.terminator(body) || user.index != output)
        {
            if func.is_terminator(user.op) || !func.effects(user.op).is_removable() {
                return true;
            } else if seen.insert(user.op) {
                pending.extend(func.results(user.op));
            }
        }
    }
    false
}
