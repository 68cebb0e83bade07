//! Source locations, and the one error type of every stage.

use std::panic::Location;

/// Where in the user's program an op came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Place {
    #[default]
    Unknown,
    /// A byte offset into the module's source text.
    Text(usize),
    /// The call of the Rust API that built the op.
    Rust(&'static Location<'static>),
}

/// A place, with the op that the user wrote there. Rewrites hand it on, so that a fault in lowered
/// code still names `tensor.gather`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc {
    pub place: Place,
    /// Empty where there is no op, as in a syntax error.
    pub op: &'static str,
}

/// A fault in a program or in its inputs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub loc: Loc,
    pub message: String,
}

impl Error {
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Self { loc, message: message.into() }
    }

    pub fn unlocated(message: impl Into<String>) -> Self {
        Self::new(Loc::default(), message)
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
