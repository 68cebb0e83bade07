//! From tensors to memrefs.

use tensorlift_ir::{Module, Result};

use crate::Options;

pub(crate) fn run(_module: &mut Module, _options: &Options) -> Result<()> {
    Ok(())
}
