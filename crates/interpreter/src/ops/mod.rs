//! What each op does, one file per dialect.

pub mod affine;
mod control;
pub mod intrinsic;
mod linalg;
pub mod memref;
mod packing;
pub mod scalar;
mod scf;
mod tensor;
mod vector;
