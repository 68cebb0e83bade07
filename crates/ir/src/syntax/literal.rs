//! Attributes as the text has them, on their way into an `OpKind` or out of one.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::affine::inputs_of;
use super::dense::dense_text;
use super::reader::continues_word;
use super::types::result_list;
use super::{Reader, commas};
use crate::limits::MAX_RANK;
use crate::{AffineMap, Attribute, Attributes, Dense, Dim, Elem, Result, Scalar, Strided, Type};

#[derive(Clone, Debug)]
pub(crate) enum Literal {
    Unit,
    Scalar(Scalar),
    String(Arc<str>),
    Symbol(Arc<str>),
    List(Vec<Literal>),
    /// `array<i64: 1, 2>`, or a list of numbers and values. `DYNAMIC` marks the place of a value.
    Array(Elem, Vec<i64>),
    Dictionary(Literals),
    Map(AffineMap),
    /// The points at which every result of the map is at least zero.
    Set(AffineMap),
    Strided(Strided),
    Type(Type),
    FunctionType(Vec<Type>, Vec<Type>),
    Dense(Dense, Type),
    /// A `dense_resource` whose data is not in the file.
    Elided(String, Type),
    /// A bare keyword or a dialect's own attribute.
    Other(Cow<'static, str>),
}

pub(crate) type Literals = Vec<(Cow<'static, str>, Literal)>;

impl Literal {
    pub const DYNAMIC: i64 = i64::MIN;

    pub fn int(value: impl TryInto<i64>) -> Self {
        Self::Scalar(Scalar::int(Elem::I64, value.try_into().unwrap_or(i64::MAX)))
    }

    pub fn ints<T: TryInto<i64> + Copy>(values: &[T]) -> Self {
        Self::List(values.iter().map(|&value| Self::int(value)).collect())
    }

    pub fn dims(dims: &[Dim]) -> Self {
        Self::Array(Elem::I64, dims.iter().map(|dim| dim.unwrap_or(Self::DYNAMIC)).collect())
    }

    pub fn word(word: &'static str) -> Self {
        Self::Other(word.into())
    }

    /// The literals of an op, under their names.
    pub fn named<const N: usize>(literals: [(&'static str, Self); N]) -> Literals {
        literals.into_iter().map(|(name, literal)| (name.into(), literal)).collect()
    }

    /// A unit literal for each flag that is set.
    pub fn flags<const N: usize>(flags: [(&'static str, bool); N]) -> Literals {
        flags.into_iter().filter(|flag| flag.1).map(|(name, _)| (name.into(), Self::Unit)).collect()
    }

    pub fn into_attributes(literals: Literals) -> Attributes {
        let attribute = |literal| match literal {
            Self::Unit => Attribute::Unit,
            Self::Scalar(scalar) => Attribute::Scalar(scalar),
            Self::String(text) => Attribute::String(text),
            other => Attribute::Verbatim(other.to_string().into()),
        };
        literals.into_iter().map(|(name, literal)| (name.into(), attribute(literal))).collect()
    }

    pub fn from_attributes(attributes: &Attributes) -> Literals {
        let literal = |attribute: &Attribute| match attribute {
            Attribute::Unit => Self::Unit,
            Attribute::Scalar(scalar) => Self::Scalar(*scalar),
            Attribute::String(text) => Self::String(text.clone()),
            Attribute::Verbatim(text) => Self::Other(text.to_string().into()),
        };
        attributes.iter().map(|(name, attribute)| (name.to_string().into(), literal(attribute))).collect()
    }

    /// The literal without the `: i64` that goes without saying inside a list or an op's own syntax.
    pub fn terse(&self) -> impl Display {
        fmt::from_fn(move |f| match self {
            Self::Scalar(scalar) if scalar.elem() == Elem::I64 => scalar.fmt(f),
            _ => self.fmt(f),
        })
    }
}

/// The `#name = ...` definitions. A use reads the definition's text again, unless that is a small affine map.
pub(super) struct Aliases<'t> {
    defined: FxHashMap<&'t str, (usize, Option<AffineMap>)>,
    /// How much more text uses may read, so that aliases of aliases cannot grow exponentially.
    budget: usize,
}

impl Aliases<'_> {
    pub fn new(text_length: usize) -> Self {
        Self { defined: FxHashMap::default(), budget: text_length.saturating_mul(16).max(1 << 20) }
    }
}

impl Reader<'_> {
    pub(super) fn alias_definition(&mut self) -> Result<()> {
        let (start, name) = (self.position, self.signed_name(b'#')?);
        self.expect("=")?;
        let position = self.position;
        let map = match self.literal()? {
            Literal::Map(map) if map.results.len() <= MAX_RANK => Some(map),
            _ => None,
        };
        match self.aliases.defined.insert(name, (position, map)) {
            Some(_) => Err(self.error_at(start, format!("`{name}` is defined twice"))),
            None => Ok(()),
        }
    }

    fn alias(&mut self, name: &str, start: usize) -> Result<Literal> {
        let position = match self.aliases.defined.get(name) {
            None => return Err(self.error_at(start, format!("`{name}` is not defined"))),
            Some((_, Some(map))) => return Ok(Literal::Map(map.clone())),
            Some((position, None)) => *position,
        };
        let (literal, end) =
            self.detour(position, |reader| Ok((reader.nested(Self::literal)?, reader.position)))?;
        let budget = self.aliases.budget.checked_sub(end - position);
        self.aliases.budget =
            budget.ok_or_else(|| self.error_at(start, "aliases expand to too much text"))?;
        Ok(literal)
    }

    pub fn literal(&mut self) -> Result<Literal> {
        let start = self.position;
        Ok(match self.peek() {
            b'[' => Literal::List(self.list("[", "]", Self::literal)?),
            b'{' => Literal::Dictionary(self.dictionary()?),
            b'"' => Literal::String(self.string()?),
            b'(' => self.function_type().map(|(inputs, results)| Literal::FunctionType(inputs, results))?,
            b'@' => {
                let mut symbol = Literal::Symbol(self.symbol()?);
                while self.eat("::") {
                    let outer = if let Literal::Other(path) = symbol {
                        path.into_owned()
                    } else {
                        symbol.to_string()
                    };
                    symbol = Literal::Other((outer + &format!("::{}", Symbol(&self.symbol()?))).into());
                }
                symbol
            }
            b'#' => match self.signed_name(b'#')? {
                name if self.at("<") => Literal::Other((name.to_owned() + &self.verbatim()?).into()),
                name if name.contains('.') => Literal::Other(name.to_owned().into()),
                name => self.alias(name, start)?,
            },
            _ if self.at_number() => self.typed_number()?,
            _ => self.keyword_literal()?,
        })
    }

    /// `<case>`, which may be spelled in full as `#dialect.enum<case>`.
    pub(super) fn enum_case(&mut self) -> Result<Literal> {
        if self.at("<") { Ok(Literal::Other(self.verbatim()?.into())) } else { self.literal() }
    }

    fn typed_number(&mut self) -> Result<Literal> {
        let (start, text) = (self.position, self.number()?);
        let implied = if text.contains('.') { Elem::F64 } else { Elem::I64 };
        let ty = if self.eat(":") { self.ty()? } else { implied.into() };
        if !ty.is_scalar() {
            return Err(self.error_at(start, format!("a constant of type {ty} is written `dense<{text}>`")));
        }
        Scalar::parse(text, ty.elem())
            .map(Literal::Scalar)
            .map_err(|error| self.error_at(start, error.message))
    }

    fn keyword_literal(&mut self) -> Result<Literal> {
        let (start, word) = (self.position, self.peek_word());
        self.advance(word.len());
        Ok(match word {
            "true" | "false" => Literal::Scalar(Scalar::bool(word == "true")),
            "unit" => Literal::Unit,
            "dense" => self.dense()?,
            "dense_resource" => self.dense_resource()?,
            "strided" => Literal::Strided(self.strided()?),
            "loc" => self.skip_bracketed().map(|_| Literal::word("loc(unknown)"))?,
            "sparse" => return Err(self.error_at(start, "sparse constants are not supported")),
            "affine_map" | "affine_set" | "array" => {
                self.expect("<")?;
                let literal = match word {
                    "affine_map" => Literal::Map(self.bare_map()?),
                    "affine_set" => Literal::Set(self.bare_set()?),
                    _ => self.array()?,
                };
                self.expect(">").map(|()| literal)?
            }
            "" if self.peek() != b'!' => return Err(self.expected("an attribute")),
            _ => {
                self.position = start;
                Literal::Type(self.ty()?)
            }
        })
    }

    fn array(&mut self) -> Result<Literal> {
        let (elem, mut entries) = (self.ty()?.elem(), Vec::new());
        while self.eat(if entries.is_empty() { ":" } else { "," }) {
            entries.push(self.scalar(elem)?.signed());
        }
        Ok(Literal::Array(elem, entries))
    }

    /// The bracketed text that comes next, with its aliases expanded.
    fn verbatim(&mut self) -> Result<String> {
        let start = self.position;
        let (mut text, mut copied, end) = (String::new(), start, start + self.skip_bracketed()?.len());
        self.detour(start, |reader| {
            while let Some(found) =
                reader.text.get(reader.position..end).and_then(|rest| rest.find(['"', '#']))
            {
                reader.position += found;
                let (at, length) = (reader.position, reader.run_length(1, continues_word));
                let name = &reader.text[at..at + length];
                if reader.peek() == b'"' {
                    reader.raw_string()?;
                    continue;
                }
                if reader.aliases.defined.contains_key(name) {
                    text += &format!("{}{}", &reader.text[copied..at], reader.alias(name, at)?);
                    copied = at + length;
                }
                reader.position += length;
            }
            Ok(text + &reader.text[copied..end])
        })
    }

    /// `{name = literal, flag}`, or nothing if no brace comes next.
    pub fn dictionary(&mut self) -> Result<Literals> {
        if !self.at("{") || self.at("{-#") {
            return Ok(Vec::new());
        }
        self.list("{", "}", |reader| {
            let name = if reader.at("\"") { reader.string()?.to_string() } else { reader.word()?.to_owned() };
            Ok((name.into(), if reader.eat("=") { reader.literal()? } else { Literal::Unit }))
        })
    }

    /// The dictionary after the keyword `attributes`, if that comes next.
    pub fn keyword_dictionary(&mut self) -> Result<Literals> {
        if self.eat("attributes") { self.dictionary() } else { Ok(Vec::new()) }
    }
}

/// Displays a string in quotes, with escapes for all but printable ASCII.
pub(crate) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.bytes().try_for_each(|byte| match byte {
            b'\\' => f.write_str("\\\\"),
            b' '..=b'~' if byte != b'"' => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:02X}"),
        })?;
        f.write_char('"')
    }
}

/// A name, in quotes unless it is an identifier.
fn bare_or_quoted(name: &str) -> impl Display {
    let bare = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(continues_word);
    fmt::from_fn(move |f| if bare { f.write_str(name) } else { Quoted(name).fmt(f) })
}

/// Displays `@name`.
pub(crate) struct Symbol<'a>(pub &'a str);

impl Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", bare_or_quoted(self.0))
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("unit"),
            Self::Scalar(scalar) if scalar.elem() == Elem::I1 => scalar.fmt(f),
            Self::Scalar(scalar) => write!(f, "{} : {}", scalar.literal(), scalar.elem()),
            Self::String(text) => Quoted(text).fmt(f),
            Self::Symbol(name) => Symbol(name).fmt(f),
            Self::List(items) => write!(f, "[{}]", commas(items.iter().map(Self::terse))),
            Self::Array(elem, entries) if entries.is_empty() => write!(f, "array<{elem}>"),
            Self::Array(elem, entries) => {
                write!(
                    f,
                    "array<{elem}: {}>",
                    commas(entries.iter().map(|&entry| Scalar::int(*elem, entry).literal()))
                )
            }
            Self::Dictionary(entries) => {
                let entries = entries.iter().map(|(name, literal)| {
                    fmt::from_fn(move |f| match literal {
                        Self::Unit => bare_or_quoted(name).fmt(f),
                        _ => write!(f, "{} = {literal}", bare_or_quoted(name)),
                    })
                });
                write!(f, "{{{}}}", commas(entries))
            }
            Self::Map(map) => write!(f, "affine_map<{map}>"),
            Self::Set(map) => {
                let constraints = map.results.iter().map(|expr| format!("{expr} >= 0"));
                write!(f, "affine_set<{} : ({})>", inputs_of(map), commas(constraints))
            }
            Self::Strided(layout) => layout.fmt(f),
            Self::Type(ty) => ty.fmt(f),
            Self::FunctionType(inputs, results) => {
                write!(f, "({}) -> {}", commas(inputs), result_list(results))
            }
            Self::Dense(dense, ty) => write!(f, "{} : {ty}", dense_text(dense, ty)),
            Self::Elided(text, _) => f.write_str(text),
            Self::Other(text) => f.write_str(text),
        }
    }
}
