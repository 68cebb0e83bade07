//! The `transform` dialect: scripts that say which rewrites to apply to the module around them.

mod syntax;

use std::sync::Arc;

use crate::{Attributes, Loc};

/// An op of a transform script. A handle is a number, unique within its `transform.named_sequence`.
#[derive(Clone, Debug, Default)]
pub struct ScriptOp {
    /// The full name, such as `transform.structured.match` or `transform.apply_patterns.tensor.fold_tensor_empty`.
    pub name: Arc<str>,
    pub operands: Vec<usize>,
    /// The handles that the op defines. Those of a `named_sequence` are its arguments.
    pub results: Vec<usize>,
    /// The symbol of a `named_sequence`, the `ops{[...]}` of a `match`, or the message of a remark.
    pub strings: Vec<Arc<str>>,
    /// The op's options, or the `attributes {...}` that a `match` asks for.
    pub attributes: Attributes,
    /// The types after the colon, or those of a sequence's arguments, as written.
    pub types: Vec<Arc<str>>,
    pub body: Vec<ScriptOp>,
    pub loc: Loc,
}
