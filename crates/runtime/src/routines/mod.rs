//! Routines for the work that 128-bit generated code does badly: transcendental functions and 16-bit
//! conversions along a strip, and the copy, the fill and the matrix product of a tile.
//!
//! Each is looked up once, at compile time, for the widest instruction set that the processor has.

mod arithmetic;
mod cpu;
mod functions;
mod moves;
mod narrow;
mod product;
mod real;
mod strip;
mod table;
#[cfg(test)]
mod tests;

pub use arithmetic::{division, reduction};
pub use cpu::Cpu;
pub(crate) use moves::publish_streamed;
pub use moves::{Moves, moves};
pub use narrow::conversion;
pub use product::{Matrix, Product, ProductRoutine, product};
pub use strip::Strip;
pub use table::{Float, function};
