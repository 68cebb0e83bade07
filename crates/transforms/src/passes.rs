//! The passes that can be run by name.

use std::collections::BTreeMap;

use tensorlift_ir::{Loc, Module, Result};

use crate::{prepare, rewrites};

/// Something that a pass tells the user, which is not an error.
#[derive(Clone, Debug)]
pub struct Remark {
    pub loc: Loc,
    pub message: String,
}

/// What passes report besides their edits.
#[derive(Debug, Default)]
pub struct PassContext {
    pub remarks: Vec<Remark>,
    /// How often each pattern fired.
    pub fired: BTreeMap<&'static str, usize>,
}

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    /// One line, for `--help`.
    pub summary: &'static str,
    pub run: fn(&mut Module, &mut PassContext) -> Result<()>,
}

/// A pass that applies a set of patterns.
macro_rules! pattern_pass {
    ($name:literal, $set:expr, $summary:literal) => {
        Pass {
            name: $name,
            summary: $summary,
            run: |module, context| $crate::prepare::apply_to_module($set, module, context),
        }
    };
}
pub(crate) use pattern_pass;

impl Pass {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        prepare::PASSES.iter().chain(rewrites::PASSES)
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|pass| pass.name == name)
    }
}
