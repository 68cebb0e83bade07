//! The one error type.

use std::fmt;

use tensorlift_ir::{self as ir, Place, Source};

/// A fault in a program or in its inputs.
///
/// It displays as one line with the place, the op and the numbers.
///
/// ```
/// use ndarray::{Axis, array};
///
/// let error = tensorlift::take(&array![1.0, 2.0], Axis(0), &array![2]).unwrap_err();
/// assert_eq!(error.message(), "index 2 is out of range for dimension 0 of extent 2");
/// assert_eq!(error.line(), Some(line!() as usize - 2));
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    fault: ir::Error,
    source: Option<Source>,
}

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::in_source(ir::Error::unlocated(message), None)
    }

    #[cold]
    pub(crate) fn in_source(fault: ir::Error, source: Option<&Source>) -> Self {
        Self(Box::new(Details { fault, source: source.cloned() }))
    }

    /// Moves the error to the user's call, from a place inside this crate.
    #[cold]
    pub(crate) fn at(mut self, loc: ir::Loc) -> Self {
        self.0.fault.loc = loc;
        self
    }

    pub(crate) fn with_note(mut self, note: &str) -> Self {
        self.0.fault.message += &format!(" ({note})");
        self
    }

    /// What went wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.fault.message
    }

    /// The line of the MLIR text or Rust file that the fault belongs to, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.place().map(|(_, line)| line)
    }

    /// The error as a compiler shows it, with the MLIR source line and a caret.
    pub fn diagnostic(&self) -> String {
        self.0.fault.render(self.0.source.as_ref())
    }

    fn place(&self) -> Option<(&str, usize)> {
        match self.0.fault.loc.place {
            Place::Unknown => None,
            Place::Text(offset) => {
                self.0.source.as_ref().map(|source| (&*source.name, source.line_of(offset)))
            }
            Place::Rust(call) => Some((call.file(), call.line() as usize)),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = self.place() {
            write!(f, "{file}:{line}: ")?;
        }
        match self.0.fault.loc.op {
            "" => f.write_str(self.message()),
            op => write!(f, "{op}: {}", self.message()),
        }
    }
}

/// The same as `Display`, because `unwrap` and a failing `main` show this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
