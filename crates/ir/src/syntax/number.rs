//! Integer and float literals.

use std::fmt::{self, Display};

use super::Reader;
use crate::{Elem, Error, Result, Scalar};

fn parse_integer(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    magnitude.ok().map(|magnitude| sign * i128::from(magnitude))
}

impl Scalar {
    /// Reads a literal: an integer, `true`, `false`, a decimal float, `inf`, `nan` or a float's bits in hex.
    pub fn parse(text: &str, elem: Elem) -> Result<Self> {
        let invalid = || Error::unlocated(format!("`{text:.40}` is not a value of type {elem}"));
        if elem.is_float() && !text.starts_with("0x") {
            return text.parse().map(|value| Self::float(elem, value)).map_err(|_| invalid());
        }
        let value = match text {
            "true" | "false" if elem == Elem::I1 => i128::from(text == "true"),
            _ => parse_integer(text).ok_or_else(invalid)?,
        };
        // A signless integer may be written as signed or as unsigned.
        if !(-1 << (elem.bits() - 1)..1 << elem.bits()).contains(&value) {
            return Err(Error::unlocated(format!("{text} is out of range for {elem}")));
        }
        Ok(Self::from_bits(elem, value as u64))
    }

    /// The literal that MLIR reads back as the same bits.
    pub(crate) fn literal(self) -> impl Display {
        fmt::from_fn(move |f| {
            if !self.elem().is_float() {
                return self.fmt(f);
            }
            let value = self.to_f64();
            if !value.is_finite() {
                return write!(f, "0x{:01$X}", self.bits(), self.elem().bytes() * 2);
            }
            let exact = |text: &String| Self::parse(text, self.elem()) == Ok(self);
            let text = (6..=16).map(|digits| format!("{value:.digits$e}")).find(exact).ok_or(fmt::Error)?;
            let (mantissa, exponent) = text.split_once('e').ok_or(fmt::Error)?;
            write!(f, "{mantissa}e{:+03}", exponent.parse::<i32>().map_err(|_| fmt::Error)?)
        })
    }
}

/// The value alone, as people write it. `Scalar::parse` reads it back.
impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.elem() {
            Elem::I1 => (self.bits() == 1).fmt(f),
            Elem::F64 => fmt::Debug::fmt(&self.to_f64(), f),
            elem if elem.is_float() => fmt::Debug::fmt(&(self.to_f64() as f32), f),
            _ => self.signed().fmt(f),
        }
    }
}

impl<'t> Reader<'t> {
    pub fn at_number(&self) -> bool {
        matches!(self.rest(), [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..])
    }

    pub(super) fn number(&mut self) -> Result<&'t str> {
        if !self.at_number() {
            return Err(self.expected("a number"));
        }
        let (rest, sign) = (self.rest(), usize::from(self.peek() == b'-'));
        let digits = |from: usize| self.run_length(from, |byte| byte.is_ascii_digit());
        let mut end = digits(sign);
        if rest[sign..].starts_with(b"0x") {
            end = self.run_length(sign + 2, |byte| byte.is_ascii_hexdigit());
        } else if rest.get(end) == Some(&b'.') {
            end = digits(end + 1);
            end = match rest[end..] {
                [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                    digits(end + 2)
                }
                _ => end,
            };
        }
        Ok(self.take(end))
    }

    pub fn integer(&mut self) -> Result<i64> {
        let (start, text) = (self.position, self.number()?);
        let value = parse_integer(text).and_then(|value| value.try_into().ok());
        value.ok_or_else(|| self.error_at(start, format!("`{text:.40}` is not a 64-bit integer")))
    }

    pub(super) fn scalar(&mut self, elem: Elem) -> Result<Scalar> {
        let start = self.position;
        let text = if self.at("true") || self.at("false") { self.word()? } else { self.number()? };
        Scalar::parse(text, elem).map_err(|error| self.error_at(start, error.message))
    }
}
