//! A JIT tensor compiler for ndarray arrays and MLIR programs.
//!
//! There are three ways in.
//!
//! **One-liners** act on ndarray arrays of any layout: [`take`], [`take_along_axis`], [`gather`],
//! [`scatter`], [`scatter_add`], [`concat()`], [`stack`], [`pad`] and [`permute`]. Each compiles on first
//! use, and comes from a bounded cache afterwards.
//!
//! ```
//! use ndarray::{Axis, array};
//!
//! let table = array![[1.0, 2.0], [3.0, 4.0]];
//! assert_eq!(tensorlift::take(&table, Axis(0), &array![1, 1])?, array![[3.0, 4.0], [3.0, 4.0]]);
//! # Ok::<(), tensorlift::Error>(())
//! ```
//!
//! A **[`Graph`]** combines those operations with slices, reshapes, arithmetic, reductions and matrix
//! products, and compiles them into one fused [`Kernel`].
//!
//! ```
//! use ndarray::{Array1, Axis, array};
//! use tensorlift::{ANY, Graph};
//!
//! let graph = Graph::new();
//! let (table, bags) = (graph.input::<f32>(&[ANY]), graph.input::<u32>(&[ANY, 2]));
//! let kernel = graph.compile(table.take(Axis(0), bags).sum_axis(Axis(1)))?;
//!
//! let sums: Array1<f32> = kernel.call((&array![1.0_f32, 2.0, 4.0], &array![[0_u32, 1], [2, 2]]))?;
//! assert_eq!(sums, array![3.0, 8.0]);
//! # Ok::<(), tensorlift::Error>(())
//! ```
//!
//! A **[`Program`]** is MLIR text. Its [`Function`]s compile to the same kind of kernel.
//!
//! Every index is checked, and every fault is an [`Error`] that names its line. [`Kernel::check`] compares
//! native code with the reference interpreter, and [`Function`] shows what a kernel compiles to.

#![deny(missing_docs)]

mod call;
mod element;
mod error;
mod function;
mod graph;
mod harness;
mod one_liners;
mod program;
mod settings;
mod signature;
mod tensor;

pub use call::{Arguments, Inputs, Kernel, Outputs, PooledArray, Results};
pub use element::{Bitwise, DType, Element, Float, Integer, Number};
pub use error::{Error, Result};
pub use function::Function;
pub use graph::{Expr, Exprs, Graph, Indices, Operand};
pub use harness::{Allocation, Origin, Outcome, Section, Timing, median_time};
pub use one_liners::{concat, gather, pad, permute, scatter, scatter_add, stack, take, take_along_axis};
pub use program::Program;
pub use settings::{Engine, Settings, set_default_threads};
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
