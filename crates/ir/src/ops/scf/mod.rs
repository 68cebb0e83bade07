//! The `scf` dialect. Each region has one block.

pub(super) mod sugar;
pub(super) mod syntax;
mod verify;

use crate::SliceSpec;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ScfOp {
    /// `(lower, upper, step, initial...) -> final...`. The region takes the position and the carried values.
    For,
    /// `(condition) -> results...`. Both regions are always present.
    If,
    /// `(initial...) -> results...`. The first region ends in `Condition`, the second in a yield.
    While,
    /// `(condition, forwarded...)`
    Condition,
    /// `(lowers..., uppers..., steps...)`. The region takes the positions.
    Parallel,
    /// `(shared outputs..., bound values...) -> outputs...`. The spec's offsets, sizes and strides are
    /// the lower bounds, upper bounds and steps. The region takes the positions, then the outputs, and
    /// ends in `InParallel`.
    Forall(Box<SliceSpec>),
    /// Its region holds `tensor.parallel_insert_slice` ops and no terminator.
    InParallel,
}
