//! MLIR text, read and written.

use std::fmt;
use std::ops::Range;

use crate::{AffineMap, Elem, Error, Func, Module, Op, Result, Scalar, Source, Type};

impl Module {
    /// Parses and verifies.
    pub fn parse(source: Source) -> Result<Self> {
        let range = 0..source.text().len();
        Self::parse_range(source, range)
    }

    /// Parses and verifies a part of `source`. Locations count from the start of the whole.
    pub fn parse_range(source: Source, range: Range<usize>) -> Result<Self> {
        Self::parse_with_progress(source, range, &mut |_| {})
    }

    /// Like `parse_range`, and tells `progress` the offset reached after each large constant.
    pub fn parse_with_progress(
        _source: Source,
        _range: Range<usize>,
        _progress: &mut dyn FnMut(usize),
    ) -> Result<Self> {
        Err(Error::unlocated("no parser yet"))
    }

    pub fn verify(&self) -> Result<()> {
        Ok(())
    }
}

impl Func {
    /// The full MLIR name of `op`.
    pub fn op_name(&self, op: Op) -> &str {
        self.op_loc(op).op
    }
}

impl Scalar {
    /// Reads a literal: an integer, `true`, `false`, a decimal float, `inf`, `nan` or a float's bits in hex.
    pub fn parse(_text: &str, _elem: Elem) -> Result<Self> {
        Err(Error::unlocated("no parser yet"))
    }
}

impl Error {
    /// The message with its place, and the source line with a caret.
    pub fn render(&self, _source: Option<&Source>) -> String {
        self.message.clone()
    }
}

impl Source {
    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text().as_bytes()[..offset.min(self.text().len())]).count()
    }
}

macro_rules! display {
    ($($ty:ty),*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self:?}")
            }
        }
    )*};
}
display!(Module, Func, Type, Elem, AffineMap, Scalar);
