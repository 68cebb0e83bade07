//! Cuts a module down to what can run, and refuses what cannot.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tensorlift_ir::ops::{ControlOp, External, MemRefOp};
use tensorlift_ir::{Error, Func, Item, Module, OpKind, Result};

/// Makes `name` the only public function, and drops the nested modules, which it cannot reach.
pub(super) fn select_entry(module: &mut Module, name: &str) {
    module.items.retain(|item| !matches!(item, Item::Module(_)));
    for func in module.bodies_mut() {
        func.public = &*func.name == name;
    }
}

/// Keeps nested modules, public functions, and the functions and globals that those reach. Returns
/// the names that ops refer to.
pub(super) fn keep_reachable(module: &mut Module) -> Result<FxHashSet<Arc<str>>> {
    let is_root = |func: &Func| func.public && !func.is_declaration();
    let by_name: FxHashMap<&str, _> = module.funcs().map(|func| (&*func.name, func)).collect();
    let mut pending: Vec<_> = module.funcs().filter(|func| is_root(func)).collect();
    let mut reached = FxHashSet::default();
    while let Some(func) = pending.pop() {
        for op in func.walk() {
            let refuse = |message: String| Err(Error::new(func.op_loc(op), message));
            match func.kind(op) {
                OpKind::Opaque(name) => return refuse(format!("{name} cannot be run")),
                OpKind::MemRef(MemRefOp::GetGlobal(name)) => drop(reached.insert(name.clone())),
                OpKind::Control(ControlOp::Call(name)) if reached.insert(name.clone()) => {
                    let callee = by_name[&**name];
                    let external = External::named(name);
                    if !callee.is_declaration() {
                        pending.extend((!callee.public).then_some(callee));
                    } else if !external
                        .is_some_and(|known| known.accepts(&callee.param_types, &callee.result_types))
                    {
                        return refuse(format!("unknown external function @{name}"));
                    }
                }
                _ => {}
            }
        }
    }
    module.items.retain(|item| match item {
        Item::Func(func) => is_root(func) || reached.contains(&func.name),
        Item::Global(global) => reached.contains(&global.name),
        Item::Module(_) => true,
        Item::Script(_) => false,
    });
    Ok(reached)
}
