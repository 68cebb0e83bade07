//! The `linalg` dialect, on tensors and on memrefs. Ops on memrefs have no results.

mod bodies;
mod formulas;
mod named;
pub(super) mod syntax;
mod verify;

pub(crate) use named::named_spelling;

use std::sync::Arc;

use crate::{AffineMap, Dim, Func, Op, OpKind, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LinalgOp {
    /// `(inputs..., outputs...) -> one tensor per tensor output`. The region takes one scalar for each
    /// operand and yields one for each output, whatever the op's name.
    Structured(Arc<Structured>),
    /// `() -> index`: the position in a loop of the nearest structured op.
    Index(usize),
    /// `(input, output) -> tensor`
    Softmax { dimension: usize },
    /// `(source, dest, padding value if padded, dynamic tiles...) -> tensor`
    Pack { packing: Arc<Packing>, padded: bool },
    /// `(source, dest, dynamic tiles...) -> tensor`
    Unpack(Arc<Packing>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IteratorKind {
    Parallel,
    Reduction,
}

/// A loop nest: the one form of `linalg.generic` and of every named op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Structured {
    /// How the op prints. A rewrite that changes the maps or the body makes it `GENERIC`.
    pub name: &'static str,
    /// From the loops to the indices of each operand. A scalar operand's map has no results.
    pub maps: Vec<AffineMap>,
    pub iterators: Vec<IteratorKind>,
    pub input_count: usize,
}

impl Structured {
    pub const GENERIC: &'static str = "linalg.generic";

    pub fn is_parallel(&self) -> bool {
        !self.iterators.contains(&IteratorKind::Reduction)
    }

    /// The first operand and dimension that loop `dim` indexes directly, which gives its extent.
    pub fn extent_source(&self, dim: usize) -> Option<(usize, usize)> {
        self.maps.iter().enumerate().find_map(|(operand, map)| {
            Some((operand, map.results.iter().position(|result| result.as_dim() == Some(dim))?))
        })
    }
}

/// The tiling of a pack or an unpack.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Packing {
    pub inner_dims_pos: Vec<usize>,
    pub inner_tiles: Vec<Dim>,
    /// Always of the unpacked rank: the identity when the text leaves it out.
    pub outer_dims_perm: Vec<usize>,
}

impl Func {
    pub fn structured(&self, op: Op) -> Option<&Arc<Structured>> {
        if let OpKind::Linalg(LinalgOp::Structured(form)) = self.kind(op) { Some(form) } else { None }
    }

    /// The inputs and the outputs of a structured op.
    pub fn ins_outs(&self, op: Op) -> (&[Value], &[Value]) {
        self.operands(op).split_at(self.structured(op).expect("a structured op").input_count)
    }
}
