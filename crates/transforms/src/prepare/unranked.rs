//! Removes unranked types, but for the memref casts that feed the printing functions.

use rustc_hash::FxHashSet;
use tensorlift_ir::ops::{BufferizationOp, MemRefOp, TensorOp};
use tensorlift_ir::{Builder, Error, Func, Item, Module, Op, OpKind, Result, Scalar, Type, TypeKind, Value};

use super::build::{compatible, placeholder};
use super::inline::callee_name;

const UNSUPPORTED: &str = "an unranked value must come straight from a cast of a ranked one";

fn as_memref(ty: &Type) -> Type {
    Type::new(if ty.is_ranked() { TypeKind::MemRef } else { TypeKind::UnrankedMemRef }, ty.shape(), ty.elem())
}

pub(super) fn remove(module: &mut Module) -> Result<()> {
    let mut externals = FxHashSet::default();
    for item in &mut module.items {
        if let Item::Func(func) = item
            && func.is_declaration()
        {
            func.param_types.iter_mut().filter(|ty| ty.is_tensor()).for_each(|ty| *ty = as_memref(ty));
            externals.insert(func.name.clone());
        }
    }
    for func in super::bodies(module) {
        if !func.param_types.iter().chain(&func.result_types).all(Type::is_ranked) {
            return Err(Error::new(func.loc, UNSUPPORTED));
        }
        for op in func.walk() {
            if callee_name(func, op).is_some_and(|name| externals.contains(name)) {
                pass_buffer(func, op)?;
            } else if !func.operands(op).iter().all(|&operand| func.ty(operand).is_ranked()) {
                use_ranked(func, op)?;
            }
        }
    }
    Ok(())
}

fn ranked_source(func: &Func, user: Op, value: Value) -> Result<Value> {
    match func.producer(value) {
        _ if func.ty(value).is_ranked() => Ok(value),
        Some((cast, OpKind::Tensor(TensorOp::Cast) | OpKind::MemRef(MemRefOp::Cast))) => {
            Ok(func.operand(cast, 0))
        }
        _ => Err(Error::new(func.op_loc(user), UNSUPPORTED)),
    }
}

/// Hands an external function a memref in place of a tensor.
fn pass_buffer(func: &mut Func, call: Op) -> Result<()> {
    let Some(&argument) = func.operands(call).first() else { return Ok(()) };
    let source = ranked_source(func, call, argument)?;
    if func.ty(argument).is_tensor() {
        let [own, wanted] = [source, argument].map(|tensor| as_memref(func.ty(tensor)));
        let mut b = Builder::before(func, call);
        let buffer = b.value(BufferizationOp::ToBuffer { read_only: true }, &[source], own);
        let buffer = b.cast(buffer, &wanted);
        func.set_operand(call, 0, buffer);
    }
    Ok(())
}

/// Makes `op` read the ranked values behind its unranked operands.
fn use_ranked(func: &mut Func, op: Op) -> Result<()> {
    use {BufferizationOp as B, MemRefOp as M, OpKind::*, TensorOp as T};
    let operands = func.operands(op).iter().map(|&operand| ranked_source(func, op, operand));
    let operands = operands.collect::<Result<Vec<Value>>>()?;
    func.set_operands(op, &operands);
    let (mut b, source) = (Builder::before(func, op), operands[0]);
    let own = b.ty(source).clone();
    let claimed = match b.kind(op) {
        Tensor(T::Dim | T::Rank | T::Reshape)
        | MemRef(M::Dim | M::Rank | M::Dealloc { .. } | M::ReinterpretCast(_)) => {
            return Ok(());
        }
        Tensor(T::Cast) | MemRef(M::Cast) => b.ty(b.result(op)).clone(),
        Bufferization(kind @ (B::ToBuffer { .. } | B::ToTensor { .. })) => {
            let ranked =
                if own.is_tensor() { as_memref(&own) } else { Type::tensor(own.shape(), own.elem()) };
            let (kind, declared) = (kind.clone(), b.ty(b.result(op)).clone());
            let converted = b.value(kind, &[source], ranked);
            let converted = b.cast(converted, &declared);
            func.replace(op, &[converted]);
            return Ok(());
        }
        _ => return Err(Error::new(b.op_loc(op), "this op cannot run on an unranked value")),
    };
    if claimed.is_ranked() && !compatible(&own, &claimed) {
        let never = b.scalar(self::Scalar::bool(false));
        b.require(never, &format!("the value is a {own}, but the type says {claimed}"), &[]);
        let unreached = placeholder(&mut b, &claimed);
        func.replace(op, &[unreached]);
    }
    Ok(())
}
