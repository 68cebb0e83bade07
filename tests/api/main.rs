//! The Rust API, against plain ndarray.

mod allocations;
mod builder;
mod calls;
mod harness;
mod layouts;
mod mistakes;
mod one_liners;
