//! What the analysis decided. Whatever it does not mention runs in place.

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};
use tensorlift_ir::ops::Reassociation;
use tensorlift_ir::{Mixed, Op, Use, Value};

/// An operand is replaced by a new row-major buffer, just before its op.
#[derive(Clone, Copy)]
pub(super) struct Renewal {
    /// Whether the new buffer needs the old one's contents.
    pub copies: bool,
    /// The tensor that will lie in it.
    pub origin: Option<Value>,
}

/// An allocation is left out, and the caller's destination for a result is used instead.
pub(super) struct Forwarding {
    pub result: usize,
    pub shape: ResultShape,
}

/// How the extents of a result are known where its allocation would have been made.
pub(super) enum ResultShape {
    Same,
    Collapsed(Reassociation),
    Given(Vec<Mixed>),
}

#[derive(Default)]
pub(super) struct Plan {
    pub renewals: FxHashMap<Use, Renewal>,
    /// Views that get a buffer of their own: slices, collapses and the results of `to_tensor`.
    pub detached: EntitySet<Value>,
    /// Inserts whose source is where it belongs already.
    pub settled: EntitySet<Op>,
    /// Results of loops and branches that lie in the buffer of an earlier tensor. The others are received.
    pub stays: FxHashMap<Value, Value>,
    /// The operands of calls that are tensors, which a callee takes row-major.
    pub tensor_arguments: FxHashSet<Use>,
    /// By the origin of the allocation.
    pub forwardings: FxHashMap<Value, Forwarding>,
    /// The function's results that are in their destination when it returns.
    pub delivered: Vec<usize>,
}
