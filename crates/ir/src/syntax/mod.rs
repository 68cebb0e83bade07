//! MLIR text, read and written. What is particular to an op is in its dialect's `syntax.rs`.
//!
//! An op's custom form and its generic form both parse into a `Draft`, from which the op's row in the
//! `Table` builds it. Most custom forms are a template, which the printer follows too.

mod affine;
mod dense;
mod draft;
mod items;
mod literal;
mod number;
mod parser;
mod printer;
mod reader;
mod regions;
mod render;
mod table;
mod template;
mod types;

use std::fmt::{self, Display};
use std::ops::Range;

pub(crate) use draft::Draft;
pub(crate) use literal::{Literal, Literals, Quoted, Symbol};
pub(crate) use parser::Parser;
pub(crate) use printer::{Printer, write_attributes};
pub(crate) use reader::Reader;
pub(crate) use regions::Argument;
pub(crate) use table::{Form, TABLE, Table, yield_name};

use crate::{Module, Result, Source};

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

    /// Like `parse_range`, and tells `progress` how many bytes of hex constants it has read so far.
    pub fn parse_with_progress(
        source: Source,
        range: Range<usize>,
        progress: &mut dyn FnMut(usize),
    ) -> Result<Self> {
        let mut module = Reader::new(&source.text()[..range.end], range.start, progress).file()?;
        module.source = Some(source);
        module.verify()?;
        Ok(module)
    }
}

/// Displays `items` with commas between them.
pub(crate) fn commas<I: IntoIterator<Item: Display> + Clone>(items: I) -> impl Display {
    fmt::from_fn(move |f| {
        for (position, item) in items.clone().into_iter().enumerate() {
            write!(f, "{}{item}", if position == 0 { "" } else { ", " })?;
        }
        Ok(())
    })
}
