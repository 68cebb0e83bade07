//! What ops do to memrefs, and the claims about buffers that a program's text cannot be trusted with.

use rustc_hash::FxHashSet;
use tensorlift_ir::ops::{BufferizationOp, ControlOp, External, Intrinsic, MemRefOp, VectorOp};
use tensorlift_ir::{Builder, Func, Item, Module, OpKind, Scalar, Use, Value};

/// What an op does with a memref operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// It looks at no element.
    None,
    Read,
    Write,
    /// Its first result is a view of the same allocation.
    View,
    /// It hands the memref to a region, a function or a caller.
    Escape,
}

pub(crate) fn access(func: &Func, user: Use) -> Access {
    use {BufferizationOp as B, MemRefOp as M, OpKind::*, VectorOp as V};
    let writes_if = |writes: bool| if writes { Access::Write } else { Access::Read };
    match func.kind(user.op) {
        MemRef(M::Dim | M::Rank | M::Prefetch { .. } | M::Dealloc { .. }) => Access::None,
        MemRef(M::Load) | Vector(V::Load | V::TransferRead(_)) | Bufferization(B::ToTensor { .. }) => {
            Access::Read
        }
        MemRef(M::Store) | Vector(_) | Bufferization(B::MaterializeInDestination) => Access::Write,
        MemRef(M::Reshape) if user.index == 1 => Access::Read,
        MemRef(M::Copy) => writes_if(user.index == 1),
        MemRef(_) | Intrinsic(self::Intrinsic::Storage) => Access::View,
        Linalg(_) => writes_if(user.index >= func.structured(user.op).map_or(1, |form| form.input_count)),
        Intrinsic(_) => writes_if(user.index + 1 == func.operands(user.op).len()),
        Control(ControlOp::Call(name))
            if matches!(External::named(name), Some(External::PrintMemRef { .. })) =>
        {
            Access::Read
        }
        _ => Access::Escape,
    }
}

/// The memref that `memref` is a view of.
pub(crate) fn viewed(func: &Func, memref: Value) -> Option<Value> {
    let op = func.defining_op(memref)?;
    let source = *func.operands(op).first()?;
    (func.ty(source).is_memref() && access(func, Use { op, index: 0 }) == Access::View).then_some(source)
}

/// The uses of `memref` and of all its views.
fn accesses(func: &Func, memref: Value) -> Vec<(Use, Access)> {
    let (mut found, mut pending) = (Vec::new(), vec![memref]);
    while let Some(view) = pending.pop() {
        for &user in func.uses(view) {
            match access(func, user) {
                Access::View => pending.push(func.result(user.op)),
                other => found.push((user, other)),
            }
        }
    }
    found
}

fn escapes(func: &Func, memref: Value) -> bool {
    accesses(func, memref).iter().any(|(_, access)| *access == Access::Escape)
}

/// Makes each write to a read-only `memref` fault. Returns whether other writes may go unseen.
fn forbid_writes(func: &mut Func, memref: Value) -> bool {
    for (user, _) in accesses(func, memref).into_iter().filter(|(_, access)| *access == Access::Write) {
        let mut b = Builder::before(func, user.op);
        let never = b.scalar(Scalar::bool(false));
        b.require(never, "a constant buffer cannot be written", &[]);
    }
    escapes(func, memref)
}

/// Clears what only the compiler may claim, and keeps every write away from constant memory.
pub(super) fn secure(module: &mut Module) {
    let mut constants: FxHashSet<_> =
        module.globals().filter(|global| global.constant).map(|global| global.name.clone()).collect();
    let mut exposed = Vec::new();
    for func in super::bodies(module) {
        for op in func.walk() {
            func.op_attributes_mut(op).retain(|(name, _)| **name != *crate::bufferize::OVERWRITTEN);
            let trusted = match func.kind(op) {
                OpKind::MemRef(MemRefOp::Alloca { .. }) if !escapes(func, func.result(op)) => {
                    MemRefOp::Alloca { zeroed: true }.into()
                }
                OpKind::MemRef(MemRefOp::Alloc { .. } | MemRefOp::Alloca { .. }) => {
                    MemRefOp::Alloc { zeroed: true }.into()
                }
                OpKind::MemRef(MemRefOp::Dealloc { .. }) => MemRefOp::Dealloc { proven: false }.into(),
                OpKind::Bufferization(BufferizationOp::ToBuffer { read_only: true }) => {
                    BufferizationOp::ToBuffer { read_only: !forbid_writes(func, func.result(op)) }.into()
                }
                OpKind::MemRef(MemRefOp::GetGlobal(name)) if constants.contains(name) => {
                    let name = name.clone();
                    exposed.extend(forbid_writes(func, func.result(op)).then_some(name));
                    continue;
                }
                _ => continue,
            };
            *func.kind_mut(op) = trusted;
        }
    }
    exposed.iter().for_each(|name| _ = constants.remove(name));
    for item in &mut module.items {
        if let Item::Global(global) = item {
            global.constant = constants.contains(&global.name);
        }
    }
}
