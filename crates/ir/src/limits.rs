//! The stated limits. Input past one of them gets a quick error.

/// How deep modules, regions, brackets and affine expressions may nest, each counted on its own.
pub const MAX_NESTING: usize = 64;

/// The most dimensions of a type, and the most loops of a structured op.
pub const MAX_RANK: usize = 32;

/// The most elements of a vector.
pub const MAX_VECTOR_ELEMENTS: i64 = 1 << 16;

/// How many calls may be in progress at once.
pub const MAX_CALL_DEPTH: usize = 256;

/// The size of the largest single buffer, in bytes.
pub const MAX_ALLOCATION_BYTES: u64 = 1 << 40;

/// The largest extent of one dimension, even in a shape with no elements. Range analysis relies on it.
pub const MAX_EXTENT: i64 = 1 << 40;
