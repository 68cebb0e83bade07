//! The `affine` dialect's index arithmetic. Its loops, loads and stores parse as `scf` and `memref` ops.

mod sugar;
pub(super) mod syntax;
mod verify;

use crate::{AffineMap, Dim};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    /// `(dims..., symbols...) -> index`
    Apply(AffineMap),
    /// `(dims..., symbols...) -> index`
    Min(AffineMap),
    /// `(dims..., symbols...) -> index`
    Max(AffineMap),
    /// `(linear, dynamic basis...) -> index...`. The basis may leave out the outermost extent.
    Delinearize { basis: Vec<Dim> },
}
