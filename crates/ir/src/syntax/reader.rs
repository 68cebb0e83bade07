//! Tokens, read straight from the text. The position always rests on the start of the next token.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::dense::Blobs;
use super::literal::Aliases;
use crate::limits::MAX_NESTING;
use crate::{Error, Loc, Place, Result, Type};

pub(crate) struct Reader<'t> {
    pub(super) text: &'t str,
    /// Where the part to read begins.
    pub(super) start: usize,
    pub(super) position: usize,
    brackets: usize,
    pub(super) aliases: Aliases<'t>,
    pub(super) type_aliases: FxHashMap<&'t str, Type>,
    pub(super) blobs: Blobs<'t>,
}

pub(super) fn continues_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

pub(super) fn too_deep(what: &str) -> String {
    format!("{what} nest deeper than the limit of {MAX_NESTING}")
}

impl<'t> Reader<'t> {
    pub(super) fn new(text: &'t str, start: usize, progress: &'t mut dyn FnMut(usize)) -> Self {
        let mut reader = Self {
            text,
            start,
            position: start,
            brackets: 0,
            aliases: Aliases::new(text.len() - start),
            type_aliases: FxHashMap::default(),
            blobs: Blobs::new(progress),
        };
        reader.advance(if text[start..].starts_with('\u{feff}') { 3 } else { 0 });
        reader
    }

    pub(super) fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// The next byte, or 0 at the end.
    pub fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.position).copied().unwrap_or(0)
    }

    /// Moves `length` bytes on, and then past spaces and comments.
    pub(super) fn advance(&mut self, length: usize) {
        self.position += length;
        loop {
            match self.rest() {
                [b' ' | b'\n' | b'\t' | b'\r', ..] => self.position += 1,
                rest @ [b'/', b'/', ..] => {
                    self.position += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
                }
                _ => return,
            }
        }
    }

    pub(super) fn take(&mut self, length: usize) -> &'t str {
        let token = &self.text[self.position..][..length];
        self.advance(length);
        token
    }

    pub(super) fn run_length(&self, skip: usize, belongs: impl Fn(u8) -> bool) -> usize {
        skip + self.rest()[skip..].iter().take_while(|&&byte| belongs(byte)).count()
    }

    pub fn loc(&self, op: &'static str) -> Loc {
        Loc { place: Place::Text(self.position), op }
    }

    pub(super) fn error_at(&self, position: usize, message: impl Into<String>) -> Error {
        Error::new(Loc { place: Place::Text(position), op: "" }, message)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.position, message)
    }

    pub fn expected(&self, what: &str) -> Error {
        let Some(first) = self.text[self.position..].chars().next() else {
            return self
                .error_at(self.text.trim_end().len(), format!("expected {what}, but the text ends here"));
        };
        let length =
            if first.is_ascii() { self.run_length(1, continues_word).min(40) } else { first.len_utf8() };
        self.error(format!("expected {what}, found `{}`", &self.text[self.position..][..length]))
    }

    /// Whether the next token is this keyword or punctuation.
    pub fn at(&self, token: &str) -> bool {
        let (token, rest) = (token.as_bytes(), self.rest());
        self.peek() == token[0]
            && rest.starts_with(token)
            && !(continues_word(token[0]) && rest.get(token.len()).is_some_and(|&next| continues_word(next)))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Whether a comma comes next and then a token that starts with `first`. If so, takes the comma.
    pub fn eat_comma_before(&mut self, first: u8) -> bool {
        let comma = self.position;
        let found = self.eat(",") && self.peek() == first;
        if !found {
            self.position = comma;
        }
        found
    }

    /// The bare identifier that comes next, or nothing.
    pub fn peek_word(&self) -> &'t str {
        let starts = self.peek().is_ascii_alphabetic() || self.peek() == b'_';
        &self.text[self.position..][..if starts { self.run_length(1, continues_word) } else { 0 }]
    }

    pub fn word(&mut self) -> Result<&'t str> {
        match self.peek_word() {
            "" => Err(self.expected("a name")),
            word => Ok(self.take(word.len())),
        }
    }

    /// A bare identifier or a string.
    pub fn name(&mut self) -> Result<Arc<str>> {
        if self.peek() == b'"' { self.string() } else { Ok(self.word()?.into()) }
    }

    /// A name that starts with `%`, `^`, `#` or `!`, with that sign.
    pub fn signed_name(&mut self, sign: u8) -> Result<&'t str> {
        match self.rest() {
            [first, b'0'..=b'9', ..] if *first == sign => {
                Ok(self.take(self.run_length(1, |byte| byte.is_ascii_digit())))
            }
            [first, second, ..] if *first == sign && (continues_word(*second) || *second == b'-') => {
                Ok(self.take(self.run_length(1, |byte| continues_word(byte) || byte == b'-')))
            }
            _ => Err(self.expected(&format!("a `{}` name", char::from(sign)))),
        }
    }

    pub fn symbol(&mut self) -> Result<Arc<str>> {
        self.expect("@")?;
        self.name()
    }

    /// The text between quotes, with its escapes as they are.
    pub(super) fn raw_string(&mut self) -> Result<&'t str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (rest, mut end) = (self.rest(), 1);
        loop {
            end += match rest.get(end..).and_then(|tail| memchr::memchr3(b'"', b'\\', b'\n', tail)) {
                Some(found) if rest[end + found] != b'\n' => found,
                _ => return Err(self.error("this string never ends")),
            };
            if rest[end] == b'"' {
                return Ok(&self.take(end + 1)[1..end]);
            }
            end += 2;
        }
    }

    pub fn string(&mut self) -> Result<Arc<str>> {
        let (start, raw) = (self.position, self.raw_string()?);
        if !raw.contains('\\') {
            return Ok(raw.into());
        }
        let (mut bytes, mut rest) = (Vec::new(), raw.as_bytes());
        while let [first, ..] = rest {
            let (byte, length) = match rest {
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', escaped @ (b'"' | b'\\'), ..] => (*escaped, 2),
                [b'\\', digits @ ..] => match digits.get(..2).map(const_hex::decode_to_array) {
                    Some(Ok([byte])) => (byte, 3),
                    _ => return Err(self.error_at(start, "this string holds an unknown escape")),
                },
                _ => (*first, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// Reads items between `open` and `close`, with commas between them.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        self.nested(|reader| {
            let mut items = Vec::new();
            while reader.continues_list(close, items.is_empty())? {
                items.push(item(reader)?);
            }
            Ok(items)
        })
    }

    /// Takes the comma before a list's next item, or else its closing bracket.
    pub fn continues_list(&mut self, close: &str, first: bool) -> Result<bool> {
        match self.eat(close) {
            true => Ok(false),
            false if first || self.eat(",") => Ok(true),
            false => Err(self.expected(&format!("`,` or `{close}`"))),
        }
    }

    /// Runs `read` one level of brackets deeper. All recursion in types and attributes goes through here.
    pub(crate) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.brackets == MAX_NESTING {
            return Err(self.error(too_deep("brackets")));
        }
        self.brackets += 1;
        let read = read(self);
        self.brackets -= 1;
        read
    }

    /// Runs `read` at another position, and comes back.
    pub(super) fn detour<T>(
        &mut self,
        position: usize,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let back = std::mem::replace(&mut self.position, position);
        let read = read(self);
        self.position = back;
        read
    }

    /// Skips from the opening bracket that comes next to its partner, and returns all of that.
    pub fn skip_bracketed(&mut self) -> Result<&'t str> {
        let (start, mut angles, mut others) = (self.position, 0_usize, 0_usize);
        if !b"<([{".contains(&self.peek()) {
            return Err(self.expected("an opening bracket"));
        }
        loop {
            match self.rest() {
                [] => return Err(self.error_at(start, "this bracket is never closed")),
                [b'"', ..] => {
                    self.raw_string()?;
                    continue;
                }
                [b'-', b'>', ..] => self.position += 1,
                [b'(' | b'[' | b'{', ..] => others += 1,
                [b')' | b']' | b'}', ..] if others == 0 => return Err(self.expected("`>`")),
                [b')' | b']' | b'}', ..] => others -= 1,
                // Inside other brackets, these may be comparisons.
                [b'<', ..] if others == 0 => angles += 1,
                [b'>', ..] if others == 0 => angles -= 1,
                _ => {}
            }
            if angles + others > MAX_NESTING {
                return Err(self.error(too_deep("brackets")));
            }
            let end = self.position + 1;
            self.advance(1);
            if angles + others == 0 {
                return Ok(&self.text[start..end]);
            }
        }
    }

    /// Skips a `loc(...)`. Errors point into the text itself instead.
    pub fn skip_location(&mut self) -> Result<()> {
        if self.eat("loc") {
            self.skip_bracketed()?;
        }
        Ok(())
    }
}
