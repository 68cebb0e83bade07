//! From any verified program to the `linalg` stage.

use tensorlift_ir::{Func, Module, Result};

use crate::{Options, Pass, PassContext, PatternSet};

pub(crate) const PASSES: &[Pass] = &[];

pub(crate) fn run(_module: &mut Module, _options: &Options) -> Result<()> {
    Ok(())
}

/// Applies `set`, together with the folds, to every function of `module`.
pub fn apply_to_module(set: PatternSet, module: &mut Module, context: &mut PassContext) -> Result<()> {
    let set = folds().and(set);
    module.bodies_mut().into_iter().try_for_each(|func| set.apply(func, context))
}

/// Merges ops that compute the same value.
pub fn cse(_func: &mut Func) {}

pub fn folds() -> PatternSet {
    PatternSet::new()
}

pub fn canonical_patterns() -> PatternSet {
    PatternSet::new()
}

pub fn decompose_gather() -> PatternSet {
    PatternSet::new()
}

pub fn decompose_scatter() -> PatternSet {
    PatternSet::new()
}

pub fn decompose_concat() -> PatternSet {
    PatternSet::new()
}

pub fn decompose_pad() -> PatternSet {
    PatternSet::new()
}

pub fn decompose_pack() -> PatternSet {
    PatternSet::new()
}

pub fn resolve_dims() -> PatternSet {
    PatternSet::new()
}

pub fn fold_empty(_single_use_only: bool) -> PatternSet {
    PatternSet::new()
}
