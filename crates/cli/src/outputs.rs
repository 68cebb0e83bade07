//! Saves results, so that either every file changes or none does.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tensorlift::Tensor;

use crate::failure::{Failure, Result};
use crate::npy;

/// Where a result waits until all have been written.
enum Staged {
    Beside {
        temporary: NamedTempFile,
        target: PathBuf,
    },
    /// A pipe or a device, which cannot be replaced.
    Stream(File),
}

pub fn save(paths: &[PathBuf], results: &[Tensor]) -> Result {
    let failure = |path, error: io::Error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::in_file(path, format_args!("cannot write: {error}")),
    };
    let mut staged = Vec::new();
    for (path, result) in paths.iter().zip(results) {
        staged.push((path, result, stage(path, result).map_err(|error| failure(path, error))?));
    }
    // Writing to a stream can still fail, so streams go before any file is replaced.
    staged.sort_by_key(|(.., waiting)| matches!(waiting, Staged::Beside { .. }));
    for (path, result, waiting) in staged {
        let done = match waiting {
            Staged::Stream(stream) => npy::write(stream, result),
            Staged::Beside { temporary, target } => temporary.persist(target).map(drop).map_err(Into::into),
        };
        done.map_err(|error| failure(path, error))?;
    }
    Ok(())
}

fn stage(path: &Path, result: &Tensor) -> io::Result<Staged> {
    let (target, permissions) = match File::options().write(true).open(path) {
        Ok(file) if !file.metadata()?.is_file() => return Ok(Staged::Stream(file)),
        Ok(file) => (fs::canonicalize(path)?, Some(file.metadata()?.permissions())),
        Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    let folder = target.parent().unwrap_or(&target);
    let temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    npy::write(temporary.as_file(), result)?;
    Ok(Staged::Beside { temporary, target })
}
