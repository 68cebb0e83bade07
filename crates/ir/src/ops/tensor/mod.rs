//! The `tensor` dialect.

pub(super) mod syntax;
mod verify;

use crate::{Dim, SliceSpec};

/// For each dimension of the collapsed type, the dimensions of the expanded type that make it.
pub type Reassociation = Vec<Vec<usize>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TensorOp {
    /// `(dynamic extents...) -> tensor`, which reads as zero.
    Empty,
    /// `(tensor, dimension) -> index`
    Dim,
    /// `(tensor) -> index`
    Rank,
    /// `(tensor) -> tensor`
    Cast,
    /// `(tensor) -> tensor`
    Bitcast,
    /// `(tensor, indices...) -> scalar`
    Extract,
    /// `(scalar, dest, indices...) -> tensor`
    Insert,
    /// `(scalars...) -> tensor`
    FromElements,
    /// `(scalar, dynamic extents...) -> tensor`
    Splat,
    /// `(dynamic extents...) -> tensor`. The region takes the indices and yields the element.
    Generate,
    /// `(source, slice values...) -> tensor`
    ExtractSlice(Box<SliceSpec>),
    /// `(source, dest, slice values...) -> tensor`
    InsertSlice(Box<SliceSpec>),
    /// `(source, dest, slice values...)`, inside `scf.forall.in_parallel`.
    ParallelInsertSlice(Box<SliceSpec>),
    /// `(source) -> tensor`
    CollapseShape(Reassociation),
    /// `(source, dynamic output extents...) -> tensor`
    ExpandShape { groups: Reassociation, output_shape: Vec<Dim> },
    /// `(source, shape tensor) -> tensor`
    Reshape,
    /// `(inputs...) -> tensor`
    Concat { dimension: usize },
    /// `(source, dynamic low..., dynamic high...) -> tensor`. The region takes the indices and yields
    /// the padding. Negative amounts crop.
    Pad { low: Vec<Dim>, high: Vec<Dim>, nofold: bool },
    /// `(source, indices) -> tensor`
    Gather { dims: Vec<usize>, unique: bool },
    /// `(source, dest, indices) -> tensor`. Of duplicate coordinates, the last wins.
    Scatter { dims: Vec<usize> },
}
