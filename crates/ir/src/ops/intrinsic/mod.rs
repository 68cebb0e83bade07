//! Ops that MLIR lacks. Each is spelled as a `func.call` of a reserved `@tensorlift.*` function, which
//! the printer declares, so that every stage stays valid MLIR.

pub(super) mod syntax;
mod verify;

use std::sync::Arc;

use super::{Effects, ScalarOp};
use crate::Elem;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `(index, extent) -> index`: returns the index if `0 <= index < extent`, and faults otherwise.
    /// The access uses the result, so the check moves and dies with it.
    CheckIndex {
        dimension: usize,
    },
    /// `(left, right) -> index`: returns `left` if the two are equal, and faults otherwise. The two
    /// numbers take the places of `{}` in the message.
    CheckEqual(Arc<str>),
    /// `(condition, numbers...)`: faults unless the condition holds. The `index` numbers take the
    /// places of `{}` in the message.
    Require(Arc<str>),
    /// `(memref) -> memref<?xT>`: the whole allocation under a view, from which its offset counts.
    Storage,
    Routine(Routine),
}

/// A call into the runtime, for work on a strip or a tile that 128-bit code does badly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// `(inputs..., output)`: applies the op along rank-1 memrefs of unit stride and equal length. An
    /// input is either the output itself or disjoint from it.
    Map(ScalarOp),
    /// `(terms, total)`: folds such a memref into one of a single element, in any order.
    Reduce(ScalarOp),
    /// `(source, target, total)`: copies between such memrefs, or row by row between rank-2 memrefs whose
    /// rows are such. `total` is how many bytes the whole job writes, which only picks the way of copying.
    /// Outside an `scf.parallel` of several iterations, it must be at most `UNSHARED_TOTAL`.
    Copy,
    /// `(source, target, total)`: like `Copy`, with each row in reverse order.
    Reverse,
    /// `(value, target, total)`: like `Copy`, from a scalar.
    Fill,
    /// `(left, right, output)`: the product of strided rank-2 memrefs, added to the output or
    /// overwriting it.
    MatMul { accumulate: bool },
}

impl Routine {
    /// A job of this many bytes never bypasses the cache, and so needs no fence after it.
    pub const UNSHARED_TOTAL: i64 = 1 << 20;

    /// Whether it only writes what it is given.
    pub fn moves(&self) -> bool {
        matches!(self, Self::Copy | Self::Reverse | Self::Fill)
    }

    /// Whether `Reduce` exists for this op and type.
    pub fn reduces(op: ScalarOp, elem: Elem) -> bool {
        elem == Elem::F32 && matches!(op, ScalarOp::AddF | ScalarOp::MaximumF | ScalarOp::MinimumF)
    }
}

impl Intrinsic {
    pub(super) fn effects(&self) -> Effects {
        match self {
            Self::Storage => Effects::Pure,
            Self::CheckIndex { .. } => Effects::MayFault,
            Self::CheckEqual(_) | Self::Require(_) => Effects::Asserts,
            Self::Routine(_) => Effects::Writes,
        }
    }

    /// What a failed check says, with `{}` for each number.
    pub fn message(&self) -> Option<String> {
        match self {
            Self::CheckIndex { dimension } => {
                Some(format!("index {{}} is out of range for dimension {dimension} of extent {{}}"))
            }
            Self::CheckEqual(message) | Self::Require(message) => Some(message.to_string()),
            Self::Storage | Self::Routine(_) => None,
        }
    }
}
