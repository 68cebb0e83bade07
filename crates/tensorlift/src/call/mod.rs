//! The boundary between safe Rust and generated code.

mod arguments;
mod frame;
mod kernel;
mod plain;
mod pooled;
mod results;
mod variants;
mod view;

pub use arguments::{Arguments, Inputs, Outputs};
pub(crate) use arguments::{Each, Visitor, to_tensors};
pub use kernel::Kernel;
pub(crate) use kernel::print_to_stdout;
pub(crate) use plain::Pattern;
pub use pooled::PooledArray;
pub use results::Results;
pub(crate) use results::words_of;
pub(crate) use view::{Shape, Strides, View, row_major_strides};
