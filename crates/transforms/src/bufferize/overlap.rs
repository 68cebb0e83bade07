//! The program's own ops on memrefs, whose operands may overlap.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use tensorlift_ir::ops::{BufferizationOp, LinalgOp, MemRefOp};
use tensorlift_ir::{Attribute, Builder, Func, Op, OpKind, Value};

use super::{ORDERED, ties};
use crate::prepare::viewed;

/// Memory that no other `Storage` overlaps.
#[derive(Clone, PartialEq)]
enum Storage {
    Value(Value),
    Global(Arc<str>),
}

/// What is known of a memref. By default, nothing.
#[derive(Clone, Default)]
struct Known {
    storage: Option<Storage>,
    /// Whether different indices are different elements.
    is_injective: bool,
}

/// Marks the structured ops whose order of iteration may show, and turns copies into structured ops.
/// The parameters of a function that `is_called` from the program may overlap anything.
pub(super) fn order_user_ops(func: &mut Func, is_called: bool) {
    let mut known = SecondaryMap::<Value, Known>::new();
    for &param in func.params().iter().filter(|&&param| func.ty(param).is_memref() && !is_called) {
        known[param] = Known { storage: Some(Storage::Value(param)), is_injective: true };
    }
    for op in func.walk() {
        for &result in func.results(op).iter().filter(|&&result| func.ty(result).is_memref()) {
            known[result] = learn(func, &known, op, result);
        }
        match func.kind(op) {
            OpKind::MemRef(MemRefOp::Copy)
            | OpKind::Bufferization(BufferizationOp::MaterializeInDestination)
                if func.results(op).is_empty() =>
            {
                let mut b = Builder::before(func, op);
                let (mut source, target) = (b.operand(op, 0), b.operand(op, 1));
                if b.ty(source).is_memref() && !are_disjoint(&known[source], &known[target]) {
                    let sizes = b.dims(source);
                    let staged = b.alloc(&sizes, b.ty(source).elem(), false);
                    b.copy(std::mem::replace(&mut source, staged), staged);
                }
                let copy = b.copy(source, target);
                mark_unless(func, copy, is_injective(func, &known, target));
                func.erase(op);
            }
            OpKind::Linalg(LinalgOp::Structured(_)) if func.results(op).is_empty() => {
                mark_unless(func, op, is_independent(func, &known, op));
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

fn learn(func: &Func, known: &SecondaryMap<Value, Known>, op: Op, memref: Value) -> Known {
    let source = viewed(func, memref).map(|source| known[source].clone());

    match (func.kind(op), source) {
        (OpKind::MemRef(MemRefOp::ReinterpretCast(_)), Some(source)) => {
            Known { is_injective: false, ..source }
        }
        (OpKind::MemRef(MemRefOp::Subview(spec)), Some(source)) => Known {
            is_injective: source.is_injective && ties::is_repeat_free(func, &func.slice(op, spec)),
            ..source
        },
        (_, Some(source)) => source,
        (OpKind::MemRef(MemRefOp::GetGlobal(name)), _) => {
            Known { storage: Some(Storage::Global(name.clone())), is_injective: true }
        }
        (OpKind::MemRef(_) | OpKind::Bufferization(BufferizationOp::ToBuffer { .. }), _) => Known {
            storage: Some(Storage::Value(memref)),
            is_injective: func.ty(memref).explicit_layout().is_none(),
        },
        _ => Known::default(),
    }
}

fn are_disjoint(left: &Known, right: &Known) -> bool {
    left.storage.is_some() && right.storage.is_some() && left.storage != right.storage
}

fn is_injective(func: &Func, known: &SecondaryMap<Value, Known>, memref: Value) -> bool {
    known[memref].is_injective || func.ty(memref).explicit_layout().is_none()
}

fn is_independent(func: &Func, known: &SecondaryMap<Value, Known>, op: Op) -> bool {
    let Some(form) = func.structured(op) else { return false };
    let (operands, body) = (func.operands(op), func.walk_regions(func.regions(op)));
    let is_outer_memref = |&&value: &&Value| func.ty(value).is_memref() && !func.is_defined_inside(value, op);
    (form.input_count..operands.len()).all(|output| {
        let (written, map) = (operands[output], &form.maps[output]);
        let is_apart =
            |&other: &Value| !func.ty(other).is_memref() || are_disjoint(&known[written], &known[other]);
        let is_in_step = |input: usize| {
            input < form.input_count
                && operands[input] == written
                && form.maps[input] == *map
                && ties::is_injective(map)
        };
        is_injective(func, known, written)
            && (0..operands.len())
                .all(|other| other == output || is_apart(&operands[other]) || is_in_step(other))
            && body.iter().flat_map(|&inner| func.operands(inner)).filter(is_outer_memref).all(is_apart)
    })
}
