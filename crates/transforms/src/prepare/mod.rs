//! From any verified program to the `linalg` stage.

use tensorlift_ir::{Module, Result};

use crate::{Options, Pass};

pub(crate) const PASSES: &[Pass] = &[];

pub(crate) fn run(_module: &mut Module, _options: &Options) -> Result<()> {
    Ok(())
}
