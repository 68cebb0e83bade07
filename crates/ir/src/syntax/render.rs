//! Errors as people read them: the place, the op, and the source line with a caret.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::reader::continues_word;
use crate::{Error, Place, Source};

/// How many bytes of the line are shown on each side of the caret.
const CONTEXT: usize = 100;

/// `text` with its control characters spelled out, so that they cannot steer a terminal.
fn printable(text: &str) -> String {
    let spell = |character: char| match character {
        '\t' => " ".into(),
        _ if character.is_control() => character.escape_default().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(spell).collect()
}

impl Source {
    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text().as_bytes()[..offset.min(self.text().len())]).count()
    }

    /// The line that holds `offset`, cut in two there.
    fn line_around(&self, offset: usize) -> (&str, &str) {
        let (before, after) = self.text().split_at(self.text().floor_char_boundary(offset));
        let start = memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', after.as_bytes()).unwrap_or(after.len());
        (before[start..].trim_start_matches('\u{feff}'), after[..end].trim_end_matches('\r'))
    }
}

impl Error {
    /// The message with its op and its place, and the source line with a caret.
    pub fn render(&self, source: Option<&Source>) -> String {
        let message = printable(&self.message);
        let title = if self.loc.op.is_empty() { message } else { format!("{}: {message}", self.loc.op) };
        let title = Level::ERROR.primary_title(title);
        let group = match (self.loc.place, source) {
            (Place::Text(offset), Some(source)) => {
                let ((before, after), line) = (source.line_around(offset), source.line_of(offset));
                let origin =
                    Origin::path(printable(&source.name)).line(line).char_column(before.chars().count() + 1);
                let (from, to) = (
                    before.ceil_char_boundary(before.len().saturating_sub(CONTEXT)),
                    after.floor_char_boundary(CONTEXT),
                );
                let head = if from > 0 { "..." } else { "" }.to_owned() + &printable(&before[from..]);
                let tail = printable(&after[..to]) + if to < after.len() { "..." } else { "" };
                let token =
                    tail.bytes().take_while(|&byte| continues_word(byte) || b"%@#^!".contains(&byte)).count();
                let caret = AnnotationKind::Primary.span(head.len()..head.len() + token);
                let snippet = Snippet::source(head + &tail).line_start(line).annotation(caret);
                // The snippet can name the column only if it holds all that is before it.
                match from {
                    0 => title.element(snippet.path(printable(&source.name))),
                    _ => title.element(origin).element(snippet),
                }
            }
            (Place::Rust(call), _) => title.element(
                Origin::path(call.file()).line(call.line() as usize).char_column(call.column() as usize),
            ),
            _ => annotate_snippets::Group::with_title(title),
        };
        Renderer::plain().term_width(4 * CONTEXT).render(&[group])
    }
}
