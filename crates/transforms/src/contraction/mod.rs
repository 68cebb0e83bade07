//! Matrix products and convolutions, as tiles on the matrix library.
//!
//! `recognise` gives each loop of a structured op a role, `plan` sees the operands as matrices, and `tiling`
//! cuts up the output. `neighbours` finds the `elementwise` ops that can run on a tile just before and
//! after its product, and `emit` builds the loop over the tiles.

mod access;
mod elementwise;
mod emit;
mod neighbours;
mod plan;
mod recognise;
mod tiling;
mod view;

use rustc_hash::FxHashSet;
use tensorlift_ir::ops::ControlOp;
use tensorlift_ir::{Func, Module, Op, OpKind};

use self::recognise::Contraction;
use crate::Options;

/// Whether `op`, on tensors or on memrefs, is worth handing to the matrix library.
pub(crate) fn is_contraction(func: &Func, op: Op) -> bool {
    Contraction::recognise(func, op).is_some()
}

pub(crate) fn run(module: &mut Module, options: &Options) {
    let mut called = FxHashSet::default();
    let mut found = Vec::new();
    for func in module.bodies_mut() {
        let mut ops = func.walk();
        for &op in &ops {
            if let OpKind::Control(ControlOp::Call(name)) = func.kind(op) {
                called.insert(name.clone());
            }
        }
        ops.retain(|&op| is_contraction(func, op));
        found.push((func, ops));
    }
    for (func, ops) in found {
        for op in ops {
            let contraction = Contraction::recognise(func, op).expect("it was recognised above");
            emit::lower(func, &contraction, !called.contains(&func.name), options);
        }
    }
}
