//! The `memref` and `bufferization` dialects.

pub(super) mod sugar;
pub(super) mod syntax;
mod verify;

use std::sync::Arc;

use super::{Effects, Reassociation};
use crate::{Dim, SliceSpec};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MemRefOp {
    /// `(dynamic extents...) -> memref`. It reads as zero unless `zeroed` is false, which only the
    /// compiler sets, when it has proved that every element is written before it is read.
    Alloc { zeroed: bool },
    /// `(dynamic extents...) -> memref`, like `Alloc` but freed at the end of its block.
    Alloca { zeroed: bool },
    /// `(memref)`. It is only a hint unless `proven`, which the compiler alone sets, when it has proved
    /// that the memref is a whole allocation that nothing uses afterwards.
    Dealloc { proven: bool },
    /// `() -> memref`
    GetGlobal(Arc<str>),
    /// `(memref, indices...) -> scalar`
    Load,
    /// `(scalar, memref, indices...)`
    Store,
    /// `(memref, indices...)`: a hint that never faults, whatever the indices.
    Prefetch { write: bool },
    /// `(source, target)`. They may overlap: the source is read first.
    Copy,
    /// `(memref, dimension) -> index`
    Dim,
    /// `(memref) -> index`
    Rank,
    /// `(memref) -> memref`
    Cast,
    /// `(source, slice values...) -> memref`
    Subview(Box<SliceSpec>),
    /// `(source, slice values...) -> memref`. There is one offset, counted from the allocation.
    ReinterpretCast(Box<SliceSpec>),
    /// `(source) -> memref`
    CollapseShape(Reassociation),
    /// `(source, dynamic output extents...) -> memref`
    ExpandShape { groups: Reassociation, output_shape: Vec<Dim> },
    /// `(source, shape memref) -> memref`
    Reshape,
    /// `(source) -> memref`, whose dimension `i` is the source's `permutation[i]`.
    Transpose { permutation: Vec<usize> },
    /// `(memref) -> rank-0 base, offset, sizes..., strides...`
    ExtractStridedMetadata,
}

impl MemRefOp {
    pub(super) fn effects(&self) -> Effects {
        match self {
            Self::GetGlobal(_) | Self::Rank | Self::Transpose { .. } | Self::ExtractStridedMetadata => {
                Effects::Pure
            }
            Self::Dim
            | Self::Cast
            | Self::Subview(_)
            | Self::ReinterpretCast(_)
            | Self::CollapseShape(_)
            | Self::ExpandShape { .. } => Effects::MayFault,
            Self::Alloc { .. } | Self::Alloca { .. } | Self::Load | Self::Reshape => Effects::Reads,
            Self::Dealloc { .. } | Self::Store | Self::Prefetch { .. } | Self::Copy => Effects::Writes,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum BufferizationOp {
    /// `(memref) -> tensor`: the contents at this moment.
    ToTensor { restrict: bool, writable: bool },
    /// `(tensor) -> memref`: a buffer with the tensor's contents. Writing to it changes no tensor.
    ToBuffer { read_only: bool },
    /// `(source, dest) -> tensor`, or no result when `dest` is a memref.
    MaterializeInDestination,
}

impl BufferizationOp {
    pub(super) fn effects(&self) -> Effects {
        match self {
            Self::ToTensor { .. } | Self::ToBuffer { .. } => Effects::Reads,
            Self::MaterializeInDestination => Effects::Writes,
        }
    }
}
