//! The reference semantics of every op at every stage, on ndarray.
//!
//! This crate knows nothing of the passes or of the code generator, so that it can judge them.

use std::io::Write;

use tensorlift_ir::{Bytes, Elem, Error, Module, Result};

/// A scalar, vector, tensor or memref that enters or leaves a call. A scalar has rank 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub elem: Elem,
    pub shape: Vec<usize>,
    /// Row-major, with one byte of 0 or 1 for an `i1`.
    pub bytes: Bytes,
}

/// What a call left behind.
#[derive(Clone, Debug)]
pub struct Run {
    pub results: Vec<Array>,
    /// The position and final contents of each memref argument.
    pub memref_arguments: Vec<(usize, Array)>,
}

/// Calls `function` of a verified module. What the program prints goes to `printed` at once.
pub fn run(module: &Module, function: &str, inputs: &[Array], printed: &mut dyn Write) -> Result<Run> {
    let _ = (module, function, inputs, printed);
    Err(Error::unlocated("the interpreter cannot run this function"))
}
