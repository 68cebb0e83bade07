//! From what scheduling left to the ops that the code generator accepts.

use tensorlift_ir::{Module, Result};

pub(crate) fn run(_module: &mut Module) -> Result<()> {
    Ok(())
}
