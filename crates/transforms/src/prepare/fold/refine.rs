//! Carries static extents through a program. An op takes the more static type, and a cast behind it
//! restores the old one, until its users take the static type too.

use tensorlift_ir::ops::{MemRefOp, TensorOp as T};
use tensorlift_ir::{AffineExpr, Dim, Func, Mixed, Op, OpKind, Slice, Type, Value};

use crate::prepare::build::{compatible, is_possible};
use crate::rewrites::views::{SliceOp, verifies};
use crate::{Rewrite, Rewriter, rewrite};

/// Whether all that is static in `looser` is the same in `tighter`.
fn refines(tighter: &Type, looser: &Type) -> bool {
    let keeps = |(tight, loose): (&Dim, &Dim)| loose.is_none() || tight == loose;
    !looser.is_ranked()
        || tighter.is_ranked()
            && tighter.rank() == looser.rank()
            && tighter.shape().iter().zip(looser.shape()).all(keeps)
}

/// `tensor` before a cast that only forgets extents.
fn uncast(func: &Func, tensor: Value) -> Value {
    match func.producer(tensor) {
        Some((cast, OpKind::Tensor(T::Cast))) if refines(func.ty(func.operand(cast, 0)), func.ty(tensor)) => {
            func.operand(cast, 0)
        }
        _ => tensor,
    }
}

/// Gives a result of `op` a type that is compatible with its old one, which its users keep seeing.
fn retype(rw: &mut Rewriter, op: Op, position: usize, ty: Type) {
    let result = rw.results(op)[position];
    let (old, users) = (rw.ty(result).clone(), rw.uses(result).to_vec());
    if old != ty {
        rw.func.set_type(result, ty);
        rw.seek_after(op);
        let cast = rw.cast(result, &old);
        users.into_iter().for_each(|user| rw.set_operand(user.op, user.index, cast));
        rw.seek(op);
    }
}

pub(super) fn merge_casts(func: &Func, op: Op) -> Option<Rewrite> {
    let (OpKind::Tensor(T::Cast) | OpKind::MemRef(MemRefOp::Cast)) = func.kind(op) else { return None };
    let (middle, target) = (func.operand(op, 0), func.ty(func.result(op)));
    let (inner, _) = func.producer(middle).filter(|(_, kind)| *kind == func.kind(op))?;
    let origin = func.operand(inner, 0);
    (func.ty(origin).is_ranked() && target.is_ranked() && compatible(func.ty(origin), target))
        .then_some(())?;
    // A memref cast states strides too, and a tensor cast in the middle may tell its users more.
    let adds_nothing = refines(func.ty(origin), func.ty(middle)) || refines(target, func.ty(middle));
    (adds_nothing && (target.is_tensor() || func.ty(origin) == target)).then_some(())?;
    rewrite(move |rw| {
        rw.keep_checks(inner);
        rw.set_operand(op, 0, origin);
    })
}

/// Constant sizes of `tensor.empty` and `tensor.expand_shape` move into the type.
pub(super) fn refine_sizes(func: &Func, op: Op) -> Option<Rewrite> {
    let (listed, groups) = match func.kind(op) {
        OpKind::Tensor(T::Empty) if !func.operands(op).is_empty() => (func.ty(func.result(op)).shape(), None),
        OpKind::Tensor(T::ExpandShape { groups, output_shape }) if output_shape.contains(&None) => {
            (&output_shape[..], Some(groups))
        }
        _ => return None,
    };
    let [given] = func.mixed(op, [listed]);
    let declared = func.ty(func.result(op));
    let sizes: Vec<Mixed> = given.iter().map(|&size| func.resolve(size)).collect();
    let ty = declared.with_shape(&Mixed::shape(&sizes));
    (sizes != given && is_possible(&ty) && refines(&ty, declared)).then_some(())?;
    let Some(groups) = groups.cloned() else {
        return rewrite(move |rw| {
            let empty = rw.empty(&sizes, ty.elem());
            rw.replace_with_cast(op, empty);
        });
    };
    let (source, wanted) = (func.operand(op, 0), ty.collapsed(&groups));
    (is_possible(&wanted) && refines(&wanted, func.ty(source))).then_some(())?;
    rewrite(move |rw| {
        rw.keep_checks(op);
        let source = rw.cast(source, &wanted);
        let expanded = rw.expand_shape(source, groups, &sizes);
        rw.replace_with_cast(op, expanded);
    })
}

/// Constant parameters of a slice become literals, and its operands lose their casts.
pub(super) fn refine_slice(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Tensor(T::ExtractSlice(_) | T::InsertSlice(_) | T::ParallelInsertSlice(_)) = func.kind(op)
    else {
        return None;
    };
    let can_improve =
        |&operand: &Value| func.constant_int(operand).is_some() || uncast(func, operand) != operand;
    func.operands(op).iter().any(can_improve).then_some(())?;
    let old = SliceOp::extract(func, op).or_else(|| SliceOp::insert(func, op))?;
    let (whole, extracts) = (uncast(func, old.whole), func.results(op).contains(&old.part));
    let literal =
        |&entry: &Mixed| Some(func.resolve(entry)).filter(|&known| known != i64::MIN.into()).unwrap_or(entry);
    let [offsets, sizes, strides] = [&old.slice.offsets, &old.slice.sizes, &old.slice.strides]
        .map(|list| list.iter().map(literal).collect());
    let slice = Slice { offsets, sizes, strides };
    let part = func.ty(whole).sliced(&slice, &old.dropped);
    let is_valid = func.ty(whole).shape().iter().enumerate().all(|(dimension, &extent)| {
        let [offset, size, stride] =
            [&slice.offsets, &slice.sizes, &slice.strides].map(|list| list[dimension].as_static());
        verifies(offset, size, stride, extent)
    });
    (is_valid && is_possible(&part) && (slice != old.slice || whole != old.whole)).then_some(())?;
    rewrite(move |rw| {
        if extracts {
            let extracted = rw.extract_slice_as(whole, &slice, part);
            return rw.replace_with_cast(op, extracted);
        }
        if rw.results(op).is_empty() {
            let commit = rw.parent(op).expect("it is inside scf.forall.in_parallel");
            rw.seek(commit);
            let mut operands = vec![rw.cast(old.part, &part), whole];
            rw.seek(op);
            rw.op(T::ParallelInsertSlice(slice.split(&mut operands)), &operands, &[]);
            return rw.erase(op);
        }
        let source = rw.cast(old.part, &part);
        let inserted = rw.insert_slice(source, whole, &slice);
        rw.replace_with_cast(op, inserted);
    })
}

/// An op that works on any shape reads the tensor behind a cast.
pub(super) fn refine_operand(func: &Func, op: Op) -> Option<Rewrite> {
    let position = match func.kind(op) {
        OpKind::Tensor(T::Extract | T::CollapseShape(_)) => 0,
        OpKind::Tensor(T::Insert) => 1,
        _ => return None,
    };
    let tighter = Some(uncast(func, func.operand(op, position)))
        .filter(|&tighter| tighter != func.operand(op, position))?;
    let result = match func.kind(op) {
        OpKind::Tensor(T::CollapseShape(groups)) => func.ty(tighter).collapsed(groups),
        OpKind::Tensor(T::Insert) => func.ty(tighter).clone(),
        _ => func.ty(func.result(op)).clone(),
    };
    is_possible(&result).then_some(())?;
    rewrite(move |rw| {
        rw.set_operand(op, position, tighter);
        retype(rw, op, 0, result);
    })
}

/// A loop whose extent is static in one operand becomes static in all of them.
pub(super) fn refine_structured(func: &Func, op: Op) -> Option<Rewrite> {
    let (form, operands) = (func.structured(op)?, func.operands(op));
    let is_dynamic = |&operand: &Value| func.ty(operand).shape().contains(&None);
    (operands.iter().any(is_dynamic) && !operands.iter().any(|&operand| func.ty(operand).is_memref()))
        .then_some(())?;
    let mut loops = vec![None; form.iterators.len()];
    for (&operand, map) in operands.iter().zip(&form.maps) {
        for (index, &extent) in map.results.iter().zip(func.ty(uncast(func, operand)).shape()) {
            // Any other index could turn out to be statically out of range, which does not verify.
            let Some(dim) = index.as_dim() else {
                (*index == AffineExpr::Constant(0) && extent.is_some_and(|extent| extent > 0))
                    .then_some(())?;
                continue;
            };
            loops[dim] = loops[dim].or(extent);
            (extent.is_none() || loops[dim] == extent).then_some(())?;
        }
    }
    let refined = operands.iter().zip(&form.maps).map(|(&operand, map)| {
        let extents = map.results.iter().zip(func.ty(uncast(func, operand)).shape());
        let shape: Vec<Dim> =
            extents.map(|(index, &own)| index.as_dim().map_or(own, |dim| loops[dim])).collect();
        func.ty(operand).with_shape(&shape)
    });
    let (types, input_count): (Vec<Type>, _) = (refined.collect(), form.input_count);
    (types != func.types(operands) && types.iter().all(is_possible)).then_some(())?;
    rewrite(move |rw| {
        rw.keep_checks(op);
        for (position, ty) in types.iter().enumerate() {
            let operand = uncast(rw, rw.operand(op, position));
            let operand = rw.cast(operand, ty);
            rw.set_operand(op, position, operand);
        }
        types
            .into_iter()
            .skip(input_count)
            .enumerate()
            .for_each(|(position, ty)| retype(rw, op, position, ty));
    })
}
