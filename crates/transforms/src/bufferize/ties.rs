//! Which operand of a destination-passing op each result continues.

use tensorlift_ir::ops::{LinalgOp, ScfOp, TensorOp, VectorOp};
use tensorlift_ir::{AffineExpr, AffineMap, Func, Mixed, Op, OpKind, Slice, Use, Value, ValueDef};

/// The operand that the first result continues. The other results follow it in order.
pub(super) fn first_destination(func: &Func, op: Op) -> Option<usize> {
    match func.kind(op) {
        OpKind::Linalg(LinalgOp::Structured(form)) => Some(form.input_count),
        OpKind::Tensor(TensorOp::Insert | TensorOp::InsertSlice(_)) => Some(1),
        OpKind::Vector(VectorOp::TransferWrite(_)) => Some(1),
        OpKind::Scf(ScfOp::For) => Some(3),
        OpKind::Scf(ScfOp::Forall(_) | ScfOp::While) => Some(0),
        _ => None,
    }
}

/// Whether the op may write to this tensor operand.
pub(super) fn is_destination(func: &Func, user: Use) -> bool {
    first_destination(func, user.op).is_some_and(|first| user.index >= first)
}

/// The operands of `op` that are tensors and that it may write to.
pub(super) fn destinations(func: &Func, op: Op) -> impl Iterator<Item = Use> {
    let count = func.operands(op).len();
    let indices = first_destination(func, op).unwrap_or(count)..count;
    indices
        .filter(move |&index| func.ty(func.operand(op, index)).is_tensor())
        .map(move |index| Use { op, index })
}

/// The result that continues a destination. An `scf.while` need not have one.
pub(super) fn tied_result(func: &Func, user: Use) -> Option<Value> {
    let result = *func.results(user.op).get(user.index.checked_sub(first_destination(func, user.op)?)?)?;
    (func.ty(result) == func.ty(used(func, user))).then_some(result)
}

/// The destination that `value` continues.
pub(super) fn tied_operand(func: &Func, value: Value) -> Option<Use> {
    let ValueDef::Result(op, position) = func.def(value) else { return None };
    let index = first_destination(func, op)? + position;
    (func.ty(*func.operands(op).get(index)?) == func.ty(value)).then_some(Use { op, index })
}

pub(super) fn used(func: &Func, user: Use) -> Value {
    func.operand(user.op, user.index)
}

/// A value that a loop hands from one iteration to the next, as one of its regions sees it.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub argument: Value,
    pub yielded: Use,
}

/// What region number `region` of the loop `op` receives and hands on at `position`, if it does both.
pub(super) fn carried(func: &Func, op: Op, region: usize, position: usize) -> Option<Carried> {
    let block = func.region_block(op, region);
    let (arguments, terminator) = (func.arguments(block), func.terminator(block));
    let argument = *arguments.get(first_carried_argument(func, op) + position)?;
    let index = usize::from(*func.kind(terminator) == ScfOp::Condition.into()) + position;
    let agrees = func.ty(*func.operands(terminator).get(index)?) == func.ty(argument);
    agrees.then_some(Carried { argument, yielded: Use { op: terminator, index } })
}

/// How many positions the regions of a loop take before its carried values.
pub(super) fn first_carried_argument(func: &Func, op: Op) -> usize {
    match func.kind(op) {
        OpKind::Scf(ScfOp::For) => 1,
        OpKind::Scf(ScfOp::Forall(bounds)) => bounds.sizes.len(),
        _ => 0,
    }
}

/// The position of a loop's destination among its carried values.
pub(super) fn carried_position(func: &Func, user: Use) -> usize {
    user.index - first_destination(func, user.op).unwrap_or(0)
}

pub(super) fn is_loop(func: &Func, op: Op) -> bool {
    matches!(func.kind(op), OpKind::Scf(ScfOp::For | ScfOp::Forall(_) | ScfOp::While))
}

/// Whether the result of `op` is its first operand seen through another shape or type.
pub(super) fn is_reshape(func: &Func, op: Op) -> bool {
    use TensorOp::{Cast, CollapseShape, ExpandShape};
    matches!(func.kind(op), OpKind::Tensor(Cast | CollapseShape(_) | ExpandShape { .. }))
}

pub(super) fn is_empty(func: &Func, value: Value) -> bool {
    matches!(func.producer(value), Some((_, OpKind::Tensor(TensorOp::Empty))))
}

/// Whether this operand is an empty tensor of its own, which its op overwrites.
pub(super) fn is_blank(func: &Func, user: Use) -> bool {
    is_empty(func, used(func, user)) && func.uses(used(func, user)).len() == 1 && overwrites(func, user)
}

pub(super) fn extracted_slice(func: &Func, op: Op) -> Option<Slice> {
    if let OpKind::Tensor(TensorOp::ExtractSlice(spec)) = func.kind(op) {
        Some(func.slice(op, spec))
    } else {
        None
    }
}

/// The elements that a `tensor.insert_slice` or a `tensor.insert` replaces.
pub(super) fn inserted_slice(func: &Func, op: Op) -> Option<Slice> {
    match func.kind(op) {
        OpKind::Tensor(TensorOp::InsertSlice(spec)) => Some(func.slice(op, spec)),
        OpKind::Tensor(TensorOp::Insert) => {
            let offsets: Vec<Mixed> = func.operands(op)[2..].iter().map(|&index| index.into()).collect();
            Some(Slice::unit_stride(offsets.clone(), vec![Mixed::Static(1); offsets.len()]))
        }
        _ => None,
    }
}

/// Whether no two iterations reach the same element through `map`.
pub(super) fn is_injective(map: &AffineMap) -> bool {
    (0..map.dims).all(|dim| map.results.contains(&AffineExpr::Dim(dim)))
}

/// Whether the body of a structured op looks at the elements of this operand.
pub(super) fn body_reads(func: &Func, user: Use) -> bool {
    !func.uses(func.arguments(func.region_block(user.op, 0))[user.index]).is_empty()
}

/// Whether `tensor` is only ever an input that gives loops their extents.
pub(super) fn lends_only_shape(func: &Func, tensor: Value) -> bool {
    let is_input = |user: Use| func.structured(user.op).is_some_and(|form| user.index < form.input_count);
    func.uses(tensor).iter().all(|&user| is_input(user) && !body_reads(func, user))
}

/// Whether a structured op writes every element of this output, and reads none.
pub(super) fn overwrites(func: &Func, user: Use) -> bool {
    let Some(form) = func.structured(user.op) else { return false };
    let (map, shape) = (&form.maps[user.index], func.ty(used(func, user)).shape());
    let is_pinned =
        |(result, extent): &(&AffineExpr, _)| **result == AffineExpr::Constant(0) && *extent == &Some(1);
    user.index >= form.input_count
        && !body_reads(func, user)
        && is_injective(map)
        && map.results.iter().zip(shape).filter(|pair| !is_pinned(pair)).count() == map.dims
}
