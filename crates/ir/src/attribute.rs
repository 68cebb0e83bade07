//! Discardable attributes. What an op needs for its meaning lives in its `OpKind` instead.

use std::sync::Arc;

use crate::{Func, Scalar};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Unit,
    Scalar(Scalar),
    String(Arc<str>),
    /// Any other attribute, as MLIR text with its aliases expanded.
    Verbatim(Arc<str>),
}

pub type Attributes = Vec<(Arc<str>, Attribute)>;

/// Types are signless, so a result that was declared unsigned is remembered in an attribute.
impl Func {
    pub(crate) fn mark_unsigned(&mut self, result: usize) {
        if !self.returns_unsigned(result) {
            self.attributes.push((unsigned_mark(result).into(), Attribute::Unit));
        }
    }

    pub fn returns_unsigned(&self, result: usize) -> bool {
        self.attributes.iter().any(|(name, _)| **name == unsigned_mark(result))
    }
}

fn unsigned_mark(result: usize) -> String {
    format!("tensorlift.unsigned_result_{result}")
}
