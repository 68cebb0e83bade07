//! A JIT tensor compiler for ndarray arrays and MLIR programs.

#![deny(missing_docs)]

mod call;
mod element;
mod error;
mod function;
mod harness;
mod program;
mod settings;
mod signature;
mod tensor;

pub use call::{Arguments, Inputs, Kernel, Outputs, PooledArray, Results};
pub use element::{Bitwise, DType, Element, Float, Integer, Number};
pub use error::{Error, Result};
pub use function::Function;
pub use harness::{Allocation, Origin, Outcome, Section, Timing, median_time};
pub use program::Program;
pub use settings::{Engine, Settings};
pub use tensor::Tensor;
pub use tensorlift_transforms::Stage;
pub use {half, ndarray};

/// An extent that is known only when a kernel is called.
pub const ANY: usize = usize::MAX;

/// What it takes to write a rewrite pattern, and the pattern sets that come with tensorlift.
///
/// [`Program::apply`] runs a [`PatternSet`](rewrite::PatternSet).
pub mod rewrite {
    pub use tensorlift_ir as ir;
    pub use tensorlift_transforms::{PatternSet, Rewrite, Rewriter, rewrite};

    /// Ready-made pattern sets.
    pub mod sets {
        pub use tensorlift_transforms::prepare::{
            canonical_patterns, decompose_concat, decompose_gather, decompose_pack, decompose_pad,
            decompose_scatter, fold_empty, resolve_dims,
        };
        pub use tensorlift_transforms::rewrites::*;
    }
}

/// Calls a macro with `Type index` pairs, for each length of tuple.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $crate::for_each_tuple!($implement [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($implement:ident [$($done:tt)*]) => {
        $implement!($($done)*);
    };
    ($implement:ident [$($done:tt)*] $item:ident $field:tt $($rest:tt)*) => {
        $implement!($($done)*);
        $crate::for_each_tuple!($implement [$($done)* $item $field] $($rest)*);
    };
}
use for_each_tuple;
