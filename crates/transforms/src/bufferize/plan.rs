//! What the analysis decided. Whatever it does not mention runs in place.

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};
use tensorlift_ir::{Op, Use, Value};

/// An operand is replaced by a new row-major buffer, just before its op.
#[derive(Clone, Copy)]
pub(super) struct Renewal {
    /// Whether the new buffer needs the old one's contents.
    pub copies: bool,
    /// The tensor that will lie in it.
    pub origin: Option<Value>,
}

/// An allocation is left out, and the caller's destination for a result is used instead.
#[derive(Clone, Copy)]
pub(super) struct Forwarding {
    pub result: usize,
    /// Whether the result has another shape than the allocation.
    pub is_reshaped: bool,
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
