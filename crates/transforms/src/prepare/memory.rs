//! The claims about buffers that a program's text cannot be trusted with.

use rustc_hash::FxHashSet;
use tensorlift_ir::ops::{BufferizationOp, MemRefOp};
use tensorlift_ir::{Builder, Func, Item, Module, OpKind, Scalar, Value};

use crate::memory::{Access, accesses};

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
