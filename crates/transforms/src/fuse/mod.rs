//! Fusion on tensors.

use tensorlift_ir::Func;

pub(crate) fn run(_func: &mut Func) {}
