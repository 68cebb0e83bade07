//! Pattern sets on slices, reshapes, packs and vectors, and the scripts that apply them.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
