//! Inlines the calls of functions that reach no recursion.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use tensorlift_ir::limits::MAX_NESTING;
use tensorlift_ir::ops::ControlOp;
use tensorlift_ir::{Builder, Func, Item, Module, Op, OpKind};

/// Inlining may add this many ops for each that the module has, and `SPARE_OPS` more. Calls that are
/// left stay calls.
const GROWTH: usize = 8;
const SPARE_OPS: usize = 1 << 14;

pub(super) fn callee_name(func: &Func, op: Op) -> Option<&Arc<str>> {
    if let OpKind::Control(ControlOp::Call(name)) = func.kind(op) { Some(name) } else { None }
}

struct Callee {
    func: Func,
    size: usize,
    depth: usize,
}

pub(super) fn run(module: &mut Module) {
    let callees = inlinable(module);
    let mut budget = module.funcs().map(Func::op_count).sum::<usize>() * GROWTH + SPARE_OPS;
    let bodies = module.items.iter_mut().filter_map(|item| match item {
        Item::Func(func) if !callees.is_empty() => Some(func),
        _ => None,
    });
    // A private function that is inlined everywhere is dropped, so the budget is better spent on others.
    for func in bodies.filter(|func| func.public || !callees.contains_key(&func.name)) {
        let mut calls = func.walk();
        while let Some(call) = calls.pop() {
            let Some(callee) = callee_name(func, call).and_then(|name| callees.get(name)) else { continue };
            if callee.size > budget || func.ancestors(call).count() + callee.depth > MAX_NESTING / 2 {
                continue;
            }
            budget -= callee.size;
            let (first_new, arguments) = (func.op_count(), func.operands(call).to_vec());
            let mut b = Builder::before(func, call);
            let results = b.inline_block(Some(&callee.func), callee.func.entry(), &arguments);
            func.replace(call, &results);
            calls.extend((first_new..func.op_count()).map(Op::new));
        }
    }
}

/// The called functions of one block that reach no cycle, found by peeling the call graph from its leaves.
fn inlinable(module: &Module) -> FxHashMap<Arc<str>, Callee> {
    let mut callers: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    let funcs: Vec<&Func> = module.funcs().collect();
    let mut open_calls = vec![0; funcs.len()];
    for (caller, func) in funcs.iter().enumerate().filter(|_| funcs.len() > 1) {
        for name in func.walk().into_iter().filter_map(|op| callee_name(func, op)) {
            callers.entry(name).or_default().push(caller);
            open_calls[caller] += 1;
        }
    }
    let mut leaves: Vec<usize> = (0..funcs.len()).filter(|&func| open_calls[func] == 0).collect();
    let mut callees = FxHashMap::default();
    while let Some(func) = leaves.pop().map(|leaf| funcs[leaf]) {
        let Some(callers) = callers.get(&*func.name) else { continue };
        for &caller in callers {
            open_calls[caller] -= 1;
            leaves.extend((open_calls[caller] == 0).then_some(caller));
        }
        if func.blocks(func.body()).len() == 1 {
            let ops = func.walk();
            let depth = ops.iter().map(|&op| func.ancestors(op).count()).max().unwrap_or(0);
            callees.insert(func.name.clone(), Callee { func: func.clone(), size: ops.len(), depth });
        }
    }
    callees
}
