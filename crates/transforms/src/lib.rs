//! The passes of tensorlift: rewrites, fusion, bufferization and scheduling.
//!
//! This crate maps IR to IR. It knows nothing of the code generator or of files.

mod bufferize;
mod constants;
mod contraction;
mod fuse;
mod legalize;
mod memory;
mod nest;
mod options;
mod passes;
mod pipeline;
pub mod prepare;
mod rewrite;
pub mod rewrites;
mod schedule;

pub use constants::Evaluator;
pub use memory::is_only_read;
pub use options::{Entry, Layout, Options, Parameter};
pub use passes::{Pass, PassContext, Remark};
pub use pipeline::{Stage, lower, lower_evaluating};
pub use rewrite::{Listener, PatternSet, Rewrite, Rewriter, rewrite};
