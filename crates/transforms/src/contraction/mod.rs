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

use tensorlift_ir::{Func, Module, Op};

use self::recognise::Contraction;
use crate::Options;

/// Whether `op`, on tensors or on memrefs, is worth handing to the matrix library.
pub(crate) fn is_contraction(func: &Func, op: Op) -> bool {
    Contraction::recognise(func, op).is_some()
}

pub(crate) fn run(module: &mut Module, options: &Options) {
    for func in module.bodies_mut() {
        let contractions: Vec<Contraction> =
            func.walk().into_iter().filter_map(|op| Contraction::recognise(func, op)).collect();
        contractions.iter().for_each(|contraction| emit::lower(func, contraction, options));
    }
}
