//! Reads program text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use memmap2::{Mmap, MmapOptions};

use tensorlift::Program;

use crate::failure::{Failure, Result};
use crate::progress;

/// Smaller files are read, which is as fast.
const MAP_FROM_BYTES: u64 = 1 << 20;

pub struct Source {
    pub name: String,
    pub text: Text,
}

pub struct Text(Storage);

enum Storage {
    Owned(String),
    /// The bytes from `start` on are valid UTF-8.
    Mapped {
        map: Mmap,
        start: usize,
    },
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        match &self.0 {
            Storage::Owned(text) => text,
            // SAFETY: `read_file` validated exactly these bytes.
            Storage::Mapped { map, start } => unsafe { str::from_utf8_unchecked(&map[*start..]) },
        }
    }
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, storage) = if path == Path::new("-") {
            ("<stdin>".into(), read_stream(io::stdin().lock()))
        } else {
            (path.display().to_string(), progress::during("reading", path, |_| read_file(path)))
        };
        let text = Text(storage.map_err(|error| Failure::in_file(path, error))?);
        if text.as_ref().starts_with("ML\u{FFFD}R") {
            return Err(Failure::in_file(path, "this is MLIR bytecode; `mlir-opt` prints it as text"));
        }
        Ok(Self { name, text })
    }

    pub fn parse(self, path: &Path) -> Result<Program> {
        Ok(progress::during("parsing", path, |reached| Program::parse_named(&self.name, self.text, reached))?)
    }
}

fn read_stream(mut stream: impl Read) -> io::Result<Storage> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    Ok(Storage::Owned(decode(&bytes).into_owned()))
}

fn read_file(path: &Path) -> io::Result<Storage> {
    let file = File::open(path)?;
    if file.metadata()?.len() < MAP_FROM_BYTES {
        return read_stream(file);
    }
    // SAFETY: as for any compiler that maps its input, the file must not change while it is compiled.
    let map = unsafe { MmapOptions::new().populate().map(&file) }?;
    Ok(match decode(&map) {
        Cow::Borrowed(text) => Storage::Mapped { start: map.len() - text.len(), map },
        Cow::Owned(text) => Storage::Owned(text),
    })
}

/// Follows a byte-order mark. Without one, a zero byte in the first character means UTF-16.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let encoding = match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    };
    encoding.decode(bytes).0
}
