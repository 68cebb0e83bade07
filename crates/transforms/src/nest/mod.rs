//! Loop bodies as graphs of scalar expressions over polynomial indices.
//!
//! Fusion and scheduling both read IR into a `Graph`, rewrite it by substituting for its loop
//! variables, and write it back. Nodes are hash-consed and simplified as they are made.

mod emit;
mod graph;
mod import;
mod poly;
mod range;
mod simplify;

pub(crate) use emit::{Emitter, LaneSet};
pub(crate) use graph::{Expr, Graph, Kind, Property, Source, Substitution};
pub(crate) use import::{Reader, is_expression};
pub(crate) use poly::Poly;
pub(crate) use simplify::gcd;

/// Marks a division, comparison or branch whose operands are positions in a tensor, and so cannot have wrapped.
const EXACT: &str = "tensorlift.exact";
