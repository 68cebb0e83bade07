//! Why a command stops, and what it then says.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub enum Failure {
    /// A fault in the program or its inputs, as a whole diagnostic.
    Fault(String),
    Usage(String),
    /// Nobody reads the output any more.
    ClosedPipe,
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    pub fn fault(message: impl Display) -> Self {
        Self::Fault(format!("error: {message}"))
    }

    pub fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::fault(format_args!("{}: {problem}", path.display()))
    }

    pub fn report(self) -> ExitCode {
        match self {
            Self::Fault(diagnostic) => {
                note(diagnostic.trim_end());
                ExitCode::from(1)
            }
            Self::Usage(message) => {
                note(format_args!("error: {message}"));
                ExitCode::from(2)
            }
            Self::ClosedPipe => ExitCode::SUCCESS,
        }
    }
}

impl From<tensorlift::Error> for Failure {
    fn from(error: tensorlift::Error) -> Self {
        Self::Fault(error.diagnostic())
    }
}

/// Writes to standard output.
pub fn print(text: impl Display) -> Result {
    let mut output = io::BufWriter::new(io::stdout().lock());
    write!(output, "{text}").and_then(|()| output.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::fault(format_args!("cannot write to standard output: {error}")),
    })
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}
