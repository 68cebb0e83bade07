//! The closed set of ops, one module per dialect.
//!
//! An `OpKind` holds an op's literals. Its operands, results and regions live in the `Func`, and each
//! variant's documentation gives their order as `(operands) -> results`.

mod affine;
mod control;
mod intrinsic;
mod linalg;
mod memref;
mod scalar;
mod scf;
mod syntax;
mod tensor;
mod transform;
mod vector;

use std::sync::Arc;

pub use affine::AffineOp;
pub use control::ControlOp;
pub use control::externals::{External, MemRefText, scalar_text, vector_text};
pub use intrinsic::{Intrinsic, Routine};
pub(crate) use linalg::named_spelling;
pub use linalg::{IteratorKind, LinalgOp, Packing, Structured};
pub use memref::{BufferizationOp, MemRefOp};
pub use scalar::{FloatPredicate, IntPredicate, ScalarOp, Signature};
pub use scf::ScfOp;
pub use syntax::supported_names;
pub(crate) use syntax::{ITEM_NAMES, is_implicit_yield, print, register};
pub use tensor::{Reassociation, TensorOp};
pub use transform::ScriptOp;
pub use vector::{Combiner, Punctuation, Transfer, VectorOp};

use crate::{Dense, Func, Op};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OpKind {
    /// `arith.constant`: `() -> scalar | vector | tensor`.
    Constant(Dense),
    /// Ends a region and hands its operands to the parent, which decides its spelling:
    /// `func.return`, `scf.yield`, `linalg.yield`, `tensor.yield` or a bare `scf.reduce`.
    Yield,
    Scalar(ScalarOp),
    Affine(AffineOp),
    Tensor(TensorOp),
    Linalg(LinalgOp),
    MemRef(MemRefOp),
    Bufferization(BufferizationOp),
    Vector(VectorOp),
    Scf(ScfOp),
    Control(ControlOp),
    Intrinsic(Intrinsic),
    /// An op of the `test` dialect, which rewrites can see and no engine can run.
    Opaque(Arc<str>),
}

macro_rules! dialects {
    ($($variant:ident($dialect:ty)),*) => {$(
        impl From<$dialect> for OpKind {
            fn from(op: $dialect) -> Self {
                Self::$variant(op)
            }
        }
    )*};
}
dialects!(
    Scalar(ScalarOp),
    Affine(AffineOp),
    Tensor(TensorOp),
    Linalg(LinalgOp),
    MemRef(MemRefOp),
    Bufferization(BufferizationOp),
    Vector(VectorOp),
    Scf(ScfOp),
    Control(ControlOp),
    Intrinsic(Intrinsic)
);

/// What an op may do besides defining its results. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    /// It may be removed, merged with its twin, or run speculatively.
    Pure,
    /// It may be removed or merged, but must not run where the program would not have run it.
    MayFault,
    /// It reads or allocates memory: it may be removed, but not merged.
    Reads,
    /// It exists to fault, so it stays even when its results are unused.
    Asserts,
    /// It writes memory, prints or transfers control.
    Writes,
}

impl Effects {
    pub fn is_removable(self) -> bool {
        self <= Self::Reads
    }
}

impl Func {
    /// The effects of `op` and of all that its regions hold.
    pub fn effects(&self, op: Op) -> Effects {
        let kind = self.kind(op);
        let on_memory = self.operands(op).iter().any(|&operand| self.ty(operand).is_memref());
        let own = match kind {
            OpKind::Constant(_) | OpKind::Yield => Effects::Pure,
            OpKind::Scalar(scalar) if scalar.may_fault() => Effects::MayFault,
            OpKind::Scalar(_) => Effects::Pure,
            OpKind::Affine(_) | OpKind::Tensor(_) => Effects::MayFault,
            OpKind::Linalg(_) if self.results(op).is_empty() => Effects::Writes,
            OpKind::Linalg(_) if on_memory => Effects::Reads,
            OpKind::Linalg(_) => Effects::MayFault,
            OpKind::MemRef(memref) => memref.effects(),
            OpKind::Bufferization(bufferization) => bufferization.effects(),
            OpKind::Vector(vector) => vector.effects(on_memory),
            OpKind::Scf(_) => Effects::MayFault,
            OpKind::Intrinsic(intrinsic) => intrinsic.effects(),
            OpKind::Control(ControlOp::Assert(_)) => Effects::Asserts,
            OpKind::Control(_) | OpKind::Opaque(_) => Effects::Writes,
        };
        // An assertion about one element of a tensor matters only if the tensor is used.
        let per_element = matches!(kind, OpKind::Linalg(_) | OpKind::Tensor(_));
        let blocks = self.regions(op).iter().flat_map(|&region| self.blocks(region));
        let nested = blocks.flat_map(|&block| self.ops(block)).map(|inner| match self.effects(inner) {
            Effects::Asserts if per_element => Effects::MayFault,
            effects => effects,
        });
        nested.fold(own, Effects::max)
    }

    pub fn is_terminator(&self, op: Op) -> bool {
        match self.kind(op) {
            OpKind::Yield | OpKind::Scf(ScfOp::Condition | ScfOp::InParallel) => true,
            OpKind::Control(control) => !control.successors().is_empty(),
            _ => false,
        }
    }

    /// Whether erasing `op` changes nothing that a program can rely on.
    pub fn is_dead(&self, op: Op) -> bool {
        let commits_slice = matches!(self.kind(op), OpKind::Tensor(TensorOp::ParallelInsertSlice(_)));
        self.is_unused(op) && !self.is_terminator(op) && !commits_slice && self.effects(op).is_removable()
    }
}
