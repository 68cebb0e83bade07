//! From loop nests on memrefs to tiled, vectorised and threaded loops.

use tensorlift_ir::Func;

use crate::Options;

pub(crate) fn run(_func: &mut Func, _options: &Options) {}
