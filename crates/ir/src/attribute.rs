//! Discardable attributes. What an op needs for its meaning lives in its `OpKind` instead.

use std::sync::Arc;

use crate::Scalar;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Unit,
    Scalar(Scalar),
    String(Arc<str>),
    /// Any other attribute, as MLIR text with its aliases expanded.
    Verbatim(Arc<str>),
}

pub type Attributes = Vec<(Arc<str>, Attribute)>;
