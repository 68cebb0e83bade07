//! Turns the last stage of the IR into machine code, with Cranelift.
//!
//! This crate knows nothing of tensor and linalg ops, and adds no checks of its own to a program.
//!
//! # Calling convention
//!
//! Arguments and results are flat lists of 64-bit words, in the order of the function's type.
//!
//! | Type | Words |
//! |---|---|
//! | scalar | its bits, zero-extended |
//! | vector | its elements as they lie in memory, padded to a whole word |
//! | memref of rank `r` | the allocation's address, its length, the offset, `r` extents, `r` strides |
//!
//! Lengths, offsets and strides count elements, and an `i1` in memory is a byte that holds 0 or 1. Words
//! that a memref's type fixes are ignored in arguments and filled in in results.

mod backend;
mod code;
mod emit;
mod lower;
mod routine;
mod scalar;
mod target;
mod vector;

use std::fmt::Write;

pub use code::Code;
use lower::Unit;
pub use lower::word_count;
use target::Target;
use tensorlift_ir::{Module, Result};
pub use tensorlift_runtime::{Buffer, Buffers, CallOptions};

/// Compiles the function `entry` of a module at stage `loops`, and all that it calls, for this machine.
pub fn compile(module: &Module, entry: &str) -> Result<Code> {
    Code::new(Unit::lower(module, entry, Target::host()?, false)?)
}

/// Like [`compile`], with a timer around each top-level loop nest and routine.
pub fn compile_profiled(module: &Module, entry: &str) -> Result<Code> {
    Code::new(Unit::lower(module, entry, Target::host()?, true)?)
}

/// A textual form of generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Cranelift IR.
    Clif,
    /// Assembly.
    Asm,
}

/// The code that [`compile`] would make, as text, for this machine or for a target triple.
pub fn emit(module: &Module, entry: &str, triple: Option<&str>, format: Format) -> Result<String> {
    let named = triple.map(Target::named).transpose()?;
    let target = if let Some(named) = &named { named } else { Target::host()? };
    let unit = Unit::lower(module, entry, target, false)?;
    let mut text = String::new();
    for (position, mut function) in unit.functions.into_iter().enumerate().rev() {
        function.clif.name = cranelift_codegen::ir::UserFuncName::user(0, position as u32);
        let listing = match format {
            Format::Clif => function.clif.to_string(),
            Format::Asm => backend::assembly(unit.target, function.clif)?,
        };
        _ = writeln!(text, "; u0:{position}: {}\n{listing}", function.title.escape_debug());
    }
    Ok(text)
}
