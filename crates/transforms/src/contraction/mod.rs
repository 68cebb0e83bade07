//! Matrix products and convolutions, as tiles on the matrix library.

use tensorlift_ir::Module;

use crate::Options;

pub(crate) fn run(_module: &mut Module, _options: &Options) {}
