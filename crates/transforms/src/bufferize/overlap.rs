//! The program's own ops on memrefs, whose operands may overlap.

use tensorlift_ir::ops::{BufferizationOp, LinalgOp, MemRefOp};
use tensorlift_ir::{Attribute, Builder, Func, Op, OpKind, Value};

use super::{ORDERED, ties};
use crate::memory::{is_injective, may_alias};

/// Marks the structured ops whose order of iteration may show, and turns copies into structured ops.
pub(super) fn order_user_ops(func: &mut Func) {
    for op in func.walk() {
        match func.kind(op) {
            OpKind::MemRef(MemRefOp::Copy)
            | OpKind::Bufferization(BufferizationOp::MaterializeInDestination)
                if func.results(op).is_empty() =>
            {
                let mut b = Builder::before(func, op);
                let (mut source, target) = (b.operand(op, 0), b.operand(op, 1));
                if b.ty(source).is_memref() && may_alias(&b, source, target) {
                    let sizes = b.dims(source);
                    let staged = b.alloc(&sizes, b.ty(source).elem(), false);
                    b.copy(std::mem::replace(&mut source, staged), staged);
                }
                let copy = b.copy(source, target);
                mark_unless(func, copy, is_injective(func, target));
                func.erase(op);
            }
            OpKind::Linalg(LinalgOp::Structured(_)) if func.results(op).is_empty() => {
                mark_unless(func, op, is_independent(func, op));
            }
            _ => {}
        }
    }
}

pub(super) fn mark_unless(func: &mut Func, op: Op, is_independent: bool) {
    if !is_independent && func.op_attribute(op, ORDERED).is_none() {
        func.op_attributes_mut(op).push((ORDERED.into(), Attribute::Unit));
    }
}

fn is_independent(func: &Func, op: Op) -> bool {
    let Some(form) = func.structured(op) else { return false };
    let (operands, body) = (func.operands(op), func.walk_regions(func.regions(op)));
    let is_outer_memref = |&&value: &&Value| func.ty(value).is_memref() && !func.is_defined_inside(value, op);
    (form.input_count..operands.len()).all(|output| {
        let (written, map) = (operands[output], &form.maps[output]);
        let is_apart = |&other: &Value| !func.ty(other).is_memref() || !may_alias(func, written, other);
        let is_in_step = |input: usize| {
            input < form.input_count
                && operands[input] == written
                && form.maps[input] == *map
                && ties::is_injective(map)
        };
        is_injective(func, written)
            && (0..operands.len())
                .all(|other| other == output || is_apart(&operands[other]) || is_in_step(other))
            && body.iter().flat_map(|&inner| func.operands(inner)).filter(is_outer_memref).all(is_apart)
    })
}
