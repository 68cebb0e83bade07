//! Rewrites that shorten a structured op's operands without touching its body.

use std::sync::Arc;

use tensorlift_ir::ops::{LinalgOp, Structured};
use tensorlift_ir::{AffineExpr, AffineMap, Func, Op, ValueDef};

use super::plan::is_elementwise;
use crate::contraction::is_contraction;
use crate::{PatternSet, Rewrite, rewrite};

pub(super) fn patterns() -> PatternSet {
    PatternSet::new()
        .with("skip-overwritten-producer", skip_overwritten_producer)
        .with("drop-unused-output", super::outputs::drop_unused_output)
        .with("read-through-transpose", read_through_transpose)
}

/// An output that is overwritten unread lends only its shape, which its producer's output has too.
fn skip_overwritten_producer(func: &Func, op: Op) -> Option<Rewrite> {
    let position = func.structured(op).filter(|_| is_elementwise(func, op))?.input_count;
    let ValueDef::Result(producer, index) = func.def(func.operand(op, position)) else { return None };
    let earlier = func.structured(producer).map(|_| func.ins_outs(producer).1[index])?;
    func.uses(func.arguments(func.region_block(op, 0))[position]).is_empty().then_some(())?;
    rewrite(move |rw| rw.set_operand(op, position, earlier))
}

/// The matrix library reads through any strides, so a product need not have its operands rearranged.
fn read_through_transpose(func: &Func, op: Op) -> Option<Rewrite> {
    let form = func.structured(op).filter(|_| is_contraction(func, op))?;
    (0..form.input_count).find_map(|position| {
        let reader = form.maps[position].as_projection()?;
        let producer = func
            .defining_op(func.operand(op, position))
            .filter(|&producer| is_elementwise(func, producer))?;
        let (copy, body, source) =
            (func.structured(producer)?, func.region_block(producer, 0), func.operand(producer, 0));
        let is_copy = copy.input_count == 1
            && func.ops(body).count() == 1
            && func.yielded(body) == &func.arguments(body)[..1];
        let (read, written) = (copy.maps[0].as_projection()?, copy.maps.last()?.as_permutation()?);
        let loop_of =
            |dim: usize| Some(AffineExpr::Dim(reader[written.iter().position(|&other| other == dim)?]));
        let mut fused = Structured { name: Structured::GENERIC, ..(**form).clone() };
        fused.maps[position] =
            AffineMap::new(form.iterators.len(), read.into_iter().map(loop_of).collect::<Option<_>>()?);
        let is_bounded = (0..fused.iterators.len()).all(|dim| fused.extent_source(dim).is_some());
        // Only a broadcast along a batch loop leaves the op a product.
        let keeps_reductions = reader.iter().all(|&dim| {
            fused.maps[position].results.contains(&AffineExpr::Dim(dim))
                || form.maps.iter().all(|map| map.results.contains(&AffineExpr::Dim(dim)))
        });
        (is_copy && is_bounded && keeps_reductions && func.ty(source).is_tensor()).then_some(())?;
        rewrite(move |rw| {
            *rw.func.kind_mut(op) = LinalgOp::Structured(Arc::new(fused)).into();
            rw.set_operand(op, position, source);
        })
    })
}
