//! The one IR of tensorlift, from tensor ops down to loops and vectors, in MLIR 22's syntax.
//!
//! This crate knows nothing of passes or of code generation.

mod affine;
mod attribute;
mod builder;
mod constant;
mod error;
mod func;
pub mod limits;
mod mapping;
mod mixed;
mod module;
pub mod ops;
mod syntax;
mod types;
mod verify;

pub use affine::{AffineExpr, AffineMap, AffineOperator, inverse_permutation};
pub use attribute::{Attribute, Attributes};
pub use builder::{Builder, InsertionPoint};
pub use constant::{Bytes, Dense, Scalar};
pub use error::{Error, Loc, Place, Result};
pub use func::{Block, Func, Op, Region, Use, Value, ValueDef};
pub use mapping::Mapping;
pub use mixed::{Mixed, Slice, SliceSpec};
pub use module::{Global, Item, Module, Source};
pub use ops::{Effects, OpKind};
pub use types::{Dim, Elem, Strided, Type, TypeKind};
