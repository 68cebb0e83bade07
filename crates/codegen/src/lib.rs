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

use tensorlift_ir::{Error, Loc, Module, Result, Type};
pub use tensorlift_runtime::{Buffer, Buffers};

/// What a caller may choose for one call.
#[derive(Default)]
pub struct CallOptions<'a> {
    /// The most threads to use, the calling one included. 0 stands for one per core.
    pub threads: usize,
    /// Receives what the program prints. With `None`, it is dropped.
    pub print: Option<&'a mut dyn FnMut(&str)>,
    /// For code from [`compile_profiled`]: the time of each of [`Code::sections`] is added to its entry.
    pub profile: &'a mut [std::time::Duration],
}

/// A compiled function. It shares the module's constants, and frees its memory when dropped.
pub struct Code {
    sections: Vec<Loc>,
}

impl Code {
    /// Runs the function, and returns the buffers that it allocated and did not release. A memref
    /// result's buffer is `buffers.take(its first word)`.
    ///
    /// # Safety
    ///
    /// `arguments` and `results` must have [`word_count`] words for each type of the function. Every
    /// element of a memref argument must lie in its allocation, agree with its type, be aligned, and
    /// stay readable, or exclusively writable if the function writes it, during the call.
    #[inline]
    pub unsafe fn call(
        &self,
        arguments: &[u64],
        results: &mut [u64],
        options: CallOptions,
    ) -> Result<Buffers> {
        let _ = (arguments, results, options);
        Err(Error::unlocated("the code generator is not finished"))
    }

    /// The top-level loop nests and routines of profiled code, in program order.
    pub fn sections(&self) -> &[Loc] {
        &self.sections
    }
}

/// How many words an argument or result of type `ty` takes.
pub fn word_count(ty: &Type) -> usize {
    if ty.is_memref() {
        3 + 2 * ty.rank()
    } else {
        (ty.element_count().unwrap_or(0) as usize * ty.elem().bytes()).div_ceil(8)
    }
}

/// Compiles the function `entry` of a module at stage `loops`, and all that it calls, for this machine.
pub fn compile(_module: &Module, _entry: &str) -> Result<Code> {
    Err(Error::unlocated("the code generator is not finished"))
}

/// Like [`compile`], with a timer around each top-level loop nest and routine.
pub fn compile_profiled(module: &Module, entry: &str) -> Result<Code> {
    compile(module, entry)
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
pub fn emit(_module: &Module, _entry: &str, _triple: Option<&str>, _format: Format) -> Result<String> {
    Err(Error::unlocated("the code generator is not finished"))
}
