//! Brings a tensor program into the form that the analysis expects.
//!
//! Afterwards every `tensor.dim` asks the first tensor of its shape, and each op that may write to an
//! empty or filled tensor has its own, made just in front of it.

use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{BufferizationOp, ScfOp, TensorOp};
use tensorlift_ir::{
    Builder, Dense, Func, InsertionPoint, Mapping, Mixed, Op, OpKind, Slice, TypeKind, Use, Value,
};

use super::facts::{Facts, constant_dimension, given_extent};
use super::ties;

pub(super) fn run(func: &mut Func) {
    let mut has_dims = false;
    for op in func.walk() {
        let result_kind = func.results(op).first().map(|&result| func.ty(result).kind());
        match (func.kind(op), result_kind) {
            (OpKind::Scf(ScfOp::Forall(_)), _) => sequence_inserts(func, op),
            (OpKind::Tensor(TensorOp::Dim), _) => has_dims = true,
            (OpKind::Tensor(TensorOp::Cast), Some(TypeKind::UnrankedTensor)) if func.is_unused(op) => {
                func.erase(op)
            }
            (&OpKind::Constant(Dense::Splat(scalar)), Some(TypeKind::Tensor)) => {
                let mut b = Builder::before(func, op);
                let (element, empty) =
                    (b.scalar(scalar), b.value(TensorOp::Empty, &[], b.ty(b.result(op)).clone()));
                let fill = b.fill(element, empty);
                func.replace(op, &[func.result(fill)]);
            }
            (OpKind::Bufferization(BufferizationOp::MaterializeInDestination), Some(_)) => {
                let mut b = Builder::before(func, op);
                let (source, dest) = (b.operand(op, 0), b.operand(op, 1));
                let whole = Slice::leading(b.dims(source));
                let inserted = b.insert_slice(source, dest, &whole);
                func.replace(op, &[inserted]);
                has_dims = true;
            }
            _ => {}
        }
    }
    if has_dims {
        gather_dims(func);
    }
    // Backwards, so that the copies of a fill are made before its empty tensor is shared out.
    for op in func.walk().into_iter().rev() {
        unshare_fill(func, op);
        unshare_empty(func, op);
    }
}

/// Makes the body of an `scf.forall` end as that of an `scf.for` would, in inserts and a yield.
fn sequence_inserts(func: &mut Func, forall: Op) {
    let body = func.region_block(forall, 0);
    let (terminator, arguments) = (func.terminator(body), func.arguments(body));
    let outputs = arguments[arguments.len() - func.results(forall).len()..].to_vec();
    let (mut b, mut latest) = (Builder::before(func, terminator), Mapping::default());
    for insert in b.walk_regions(b.regions(terminator)) {
        if let OpKind::Tensor(TensorOp::ParallelInsertSlice(spec)) = b.kind(insert) {
            let (slice, output) = (b.slice(insert, spec), b.operand(insert, 1));
            b.loc = b.op_loc(insert);
            let updated = b.insert_slice(b.operand(insert, 0), latest.get(output), &slice);
            latest.insert(output, updated);
        }
    }
    b.op(OpKind::Yield, &latest.get_all(&outputs), &[]);
    func.erase(terminator);
}

/// Asks for each extent once, where its shape first appears, so that no `dim` keeps a buffer alive.
fn gather_dims(func: &mut Func) {
    let (facts, mut asked) = (Facts::new(func), FxHashMap::default());
    for &op in &facts.ops {
        if *func.kind(op) == TensorOp::Dim.into()
            && let Some(dimension) = constant_dimension(func, op)
        {
            let source = facts.shape_source(func.operand(op, 0));
            let mut b = Builder::before(func, op);
            let extent = given_extent(&b, source, dimension).unwrap_or_else(|| {
                *asked.entry((source, dimension)).or_insert_with(|| ask_early(&mut b, source, dimension))
            });
            let extent = b.index(extent);
            func.replace(op, &[extent]);
        }
    }
}

fn ask_early(b: &mut Builder, tensor: Value, dimension: usize) -> Mixed {
    let block = b.defining_block(tensor).expect("the tensor is in use");
    let first = b.defining_op(tensor).map_or(b.first_op(block), |op| b.next_op(op));
    // The function's shared constants stay in front.
    let mut later = std::iter::successors(first, |&op| b.next_op(op));
    let before = later.find(|&op| b.results(op).first().is_none_or(|&result| b.constant(result).is_none()));
    b.at(InsertionPoint { block, before }, |b| b.dim(tensor, dimension))
}

/// Whether the buffer of this operand may be written, or become another value's.
fn claims_buffer(func: &Func, user: Use) -> bool {
    ties::is_destination(func, user)
        || func.is_terminator(user.op)
        || matches!(func.kind(user.op), OpKind::Tensor(TensorOp::InsertSlice(_)))
}

fn is_slice(func: &Func, user: &Use) -> bool {
    matches!(func.kind(user.op), OpKind::Tensor(TensorOp::ExtractSlice(_)))
}

/// Filling again costs less than copying what was filled.
fn unshare_fill(func: &mut Func, op: Op) {
    if func.structured(op).is_none() || func.results(op).len() != 1 {
        return;
    }
    let (inputs, outputs) = func.ins_outs(op);
    let is_fill = inputs.iter().all(|&input| func.ty(input).is_scalar())
        && ties::is_empty(func, outputs[0])
        && ties::overwrites(func, Use { op, index: inputs.len() })
        && func.ops(func.region_block(op, 0)).count() == 1;
    // Slices that are updated and put back need the one tensor.
    if is_fill && !func.uses(func.result(op)).iter().any(|user| is_slice(func, user)) {
        unshare(func, op, claims_buffer);
    }
}

fn unshare_empty(func: &mut Func, op: Op) {
    if *func.kind(op) != TensorOp::Empty.into() {
        return;
    }
    let (slices, others): (Vec<Use>, Vec<Use>) =
        func.uses(func.result(op)).iter().partition(|user| is_slice(func, user));
    if let [insert] = others[..]
        && !slices.is_empty()
        && ties::is_destination(func, insert)
        && slices.iter().chain(&others).all(|user| func.block_of(user.op) == func.block_of(op))
    {
        return;
    }
    unshare(func, op, |func, user| claims_buffer(func, user) || ties::is_reshape(func, user.op));
    for Use { op: slice, .. } in slices {
        let mut sizes = ties::extracted_slice(func, slice).map_or(Vec::new(), |slice| slice.sizes);
        sizes.retain(|size| size.as_value().is_some());
        let (attributes, mut b) = (func.op_attributes(op).clone(), Builder::before(func, slice));
        let (sizes, ty) = (b.indices(&sizes), b.ty(b.result(slice)).clone());
        let empty = b.op(TensorOp::Empty, &sizes, &[ty]);
        *func.op_attributes_mut(empty) = attributes;
        func.replace(slice, &[func.result(empty)]);
    }
    if func.is_live(op) && func.is_unused(op) {
        func.erase(op);
    }
}

/// Puts a copy of `op` in front of each user that `wants` its own. The last one takes `op` itself.
fn unshare(func: &mut Func, op: Op, wants: impl Fn(&Func, Use) -> bool) {
    let value = func.result(op);
    let users: Vec<Use> = func.uses(value).iter().copied().filter(|&user| wants(func, user)).collect();
    for user in users {
        if func.uses(value).len() == 1 {
            func.move_before(op, user.op);
        } else {
            let copy = Builder::before(func, user.op).copy_op(None, op, &mut Mapping::default());
            func.set_operand(user.op, user.index, func.result(copy));
        }
    }
}
