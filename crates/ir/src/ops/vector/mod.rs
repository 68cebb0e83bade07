//! The `vector` dialect.

mod masks;
mod products;
mod sugar;
pub(super) mod syntax;
mod verify;

use std::sync::Arc;

use super::{Effects, ScalarOp};
use crate::{AffineMap, Dim, Elem, Scalar};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// `(scalar | vector) -> vector`
    Broadcast,
    /// `(scalars...) -> vector`
    FromElements,
    /// `() -> vector<Nxindex>`, counting from 0.
    Step,
    /// `(vector, dynamic positions...) -> scalar | vector`
    Extract { position: Vec<Dim> },
    /// `(source, dest, dynamic positions...) -> vector`
    Insert { position: Vec<Dim> },
    /// `(vector) -> vector`. Strides are 1, and the lists may be shorter than the rank.
    ExtractStridedSlice { offsets: Vec<i64>, sizes: Vec<i64> },
    /// `(source, dest) -> vector`. Strides are 1.
    InsertStridedSlice { offsets: Vec<i64> },
    /// `(first, second) -> vector`, picking along the leading dimension. An entry of -1 gives zeros.
    Shuffle { mask: Vec<i64> },
    /// `(vector) -> vector`
    Transpose { permutation: Vec<usize> },
    /// `(vector) -> vector`
    ShapeCast,
    /// `(vector) -> vector`
    Bitcast,
    /// `(vector, optional accumulator) -> scalar`
    Reduction(Combiner),
    /// `(memref, indices...) -> vector`
    Load,
    /// `(vector, memref, indices...)`
    Store,
    /// `(tensor | memref, indices..., padding, mask if masked) -> vector`
    TransferRead(Arc<Transfer>),
    /// `(vector, tensor | memref, indices..., mask if masked) -> tensor`, or no result for a memref.
    TransferWrite(Arc<Transfer>),
    /// `(optional scalar | vector)`
    Print(Punctuation),
    /// `vector.print str`, which adds no newline.
    PrintString(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub permutation_map: AffineMap,
    pub in_bounds: Vec<bool>,
    pub masked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Punctuation {
    None,
    Newline,
    Comma,
    Open,
    Close,
}

/// How a reduction combines two elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combiner {
    Add,
    Mul,
    MinSI,
    MinUI,
    MaxSI,
    MaxUI,
    And,
    Or,
    Xor,
    MinimumF,
    MaximumF,
    MinNumF,
    MaxNumF,
}

impl Combiner {
    pub const ALL: [Self; 13] = {
        use Combiner::*;
        [Add, Mul, MinSI, MinUI, MaxSI, MaxUI, And, Or, Xor, MinimumF, MaximumF, MinNumF, MaxNumF]
    };

    /// The element that changes nothing when it is combined with another.
    pub fn neutral(self, elem: Elem) -> Scalar {
        let sign = 1 << (elem.bits() - 1);
        match self {
            Self::Add if elem.is_float() => Scalar::float(elem, -0.0),
            Self::Mul if elem.is_float() => Scalar::float(elem, 1.0),
            Self::MinimumF if elem.is_float() => Scalar::float(elem, f64::INFINITY),
            Self::MaximumF if elem.is_float() => Scalar::float(elem, f64::NEG_INFINITY),
            _ if elem.is_float() => Scalar::float(elem, f64::NAN),
            Self::Mul => Scalar::int(elem, 1),
            Self::And | Self::MinUI => Scalar::int(elem, -1),
            Self::MinSI => Scalar::from_bits(elem, sign - 1),
            Self::MaxSI => Scalar::from_bits(elem, sign),
            _ => Scalar::zero(elem),
        }
    }

    pub fn scalar_op(self, elem: Elem) -> ScalarOp {
        match self {
            Self::Add if elem.is_float() => ScalarOp::AddF,
            Self::Mul if elem.is_float() => ScalarOp::MulF,
            Self::Add => ScalarOp::AddI,
            Self::Mul => ScalarOp::MulI,
            Self::MinSI => ScalarOp::MinSI,
            Self::MinUI => ScalarOp::MinUI,
            Self::MaxSI => ScalarOp::MaxSI,
            Self::MaxUI => ScalarOp::MaxUI,
            Self::And => ScalarOp::AndI,
            Self::Or => ScalarOp::OrI,
            Self::Xor => ScalarOp::XorI,
            Self::MinimumF => ScalarOp::MinimumF,
            Self::MaximumF => ScalarOp::MaximumF,
            Self::MinNumF => ScalarOp::MinNumF,
            Self::MaxNumF => ScalarOp::MaxNumF,
        }
    }
}

impl VectorOp {
    pub(super) fn effects(&self, on_memory: bool) -> Effects {
        match self {
            Self::Store | Self::Print(_) | Self::PrintString(_) => Effects::Writes,
            Self::TransferWrite(_) if on_memory => Effects::Writes,
            _ if on_memory => Effects::Reads,
            Self::TransferRead(_) | Self::TransferWrite(_) => Effects::MayFault,
            Self::Extract { position } | Self::Insert { position } if position.contains(&None) => {
                Effects::MayFault
            }
            _ => Effects::Pure,
        }
    }
}
