//! The default pipeline, stage by stage.

use tensorlift_ir::{Module, Result};

use crate::{Evaluator, Options, bufferize, constants, contraction, fuse, legalize, prepare, schedule};

/// A point in the pipeline, at which the program prints, parses and runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    /// As written.
    Tensor,
    /// Every precondition is an explicit check; gather, concat and their kin are loop nests and slices.
    Linalg,
    /// Producers are folded into the nests that read them.
    Fused,
    /// Tensors are memrefs.
    Buffers,
    /// Nests are loops over scalars and vectors: all that the code generator sees.
    Loops,
}

impl Stage {
    pub const ALL: [Self; 5] = [Self::Tensor, Self::Linalg, Self::Fused, Self::Buffers, Self::Loops];

    pub fn name(self) -> &'static str {
        ["tensor", "linalg", "fused", "buffers", "loops"][self as usize]
    }
}

/// Takes a verified module from the first stage to `goal`.
pub fn lower(module: &mut Module, goal: Stage, options: &Options) -> Result<()> {
    lower_evaluating(module, goal, options, None)
}

/// Like [`lower`]. Given a way to run code, it also does the work on constants alone, ahead of fusion.
pub fn lower_evaluating(
    module: &mut Module,
    goal: Stage,
    options: &Options,
    evaluator: Option<Evaluator>,
) -> Result<()> {
    if goal >= Stage::Linalg {
        prepare::run(module, options)?;
    }
    if goal >= Stage::Fused && options.optimize {
        module.bodies_mut().into_iter().for_each(constants::expand_powers);
        if let Some(evaluate) = evaluator {
            module.bodies_mut().into_iter().for_each(|func| constants::run(func, evaluate));
        }
        module.bodies_mut().into_iter().for_each(|func| fuse::run(func, options));
    }
    if goal >= Stage::Buffers {
        bufferize::run(module, options)?;
    }
    if goal >= Stage::Loops {
        if options.optimize {
            contraction::run(module, options);
            module.bodies_mut().into_iter().for_each(|func| schedule::run(func, options));
        }
        legalize::run(module)?;
    }
    Ok(())
}
