//! The utilities of `mlir-runner` that a program may declare and call, and the text that they and
//! `vector.print` write. Both engines print through this file.

use std::fmt::{self, Write};
use std::time::SystemTime;

use crate::ops::Punctuation;
use crate::{Elem, Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum External {
    /// `(memref)`: see `MemRefText`. Without a `rank`, the memref is unranked.
    PrintMemRef { elem: Elem, rank: Option<usize> },
    /// `(scalar)`: see `scalar_text`. `printU64` has the element type `index`, which prints unsigned.
    PrintScalar(Elem),
    /// `()`
    Punctuate(Punctuation),
    /// `(f64)`: see `External::print_flops`.
    PrintFlops,
    /// `() -> f64`: see `External::clock`.
    Clock,
}

impl External {
    pub fn named(name: &str) -> Option<Self> {
        let elem_named = |name: &str| {
            let names = ["", "I8", "I16", "I32", "I64", "Ind", "F16", "BF16", "F32", "F64"];
            Elem::ALL.into_iter().zip(names).skip(1).find_map(|(elem, known)| (name == known).then_some(elem))
        };
        Some(match name {
            "rtclock" => Self::Clock,
            "printFlops" => Self::PrintFlops,
            "printNewline" => Self::Punctuate(Punctuation::Newline),
            "printComma" => Self::Punctuate(Punctuation::Comma),
            "printOpen" => Self::Punctuate(Punctuation::Open),
            "printClose" => Self::Punctuate(Punctuation::Close),
            "printU64" => Self::PrintScalar(Elem::Index),
            "printI64" | "printF16" | "printBF16" | "printF32" | "printF64" => {
                Self::PrintScalar(elem_named(&name["print".len()..])?)
            }
            _ => {
                let rest = name.strip_prefix("printMemref")?;
                match rest.as_bytes() {
                    [rank @ b'0'..=b'4', b'd', ..] => {
                        Self::PrintMemRef { elem: elem_named(&rest[2..])?, rank: Some((rank - b'0').into()) }
                    }
                    _ => Self::PrintMemRef { elem: elem_named(rest)?, rank: None },
                }
            }
        })
    }

    /// Whether a declaration with these types can be this function. A tensor may stand for a memref.
    pub fn accepts(self, params: &[Type], results: &[Type]) -> bool {
        let same = |left: Elem, right: Elem| {
            left == right || [left, right].iter().all(|elem| matches!(elem, Elem::I64 | Elem::Index))
        };
        match (self, params, results) {
            (Self::PrintMemRef { elem, .. }, [ty], []) => {
                (ty.is_memref() || ty.is_tensor()) && same(ty.elem(), elem)
            }
            (Self::PrintScalar(elem), [ty], []) => ty.is_scalar() && same(ty.elem(), elem),
            (Self::PrintFlops, [ty], []) | (Self::Clock, [], [ty]) => *ty == Type::scalar(Elem::F64),
            (Self::Punctuate(_), [], []) => true,
            _ => false,
        }
    }

    /// Seconds since the Unix epoch.
    pub fn clock() -> f64 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
    }

    /// A rate is no part of a program's output, so it goes to standard error, where a failed write
    /// cannot be reported.
    pub fn print_flops(per_second: f64) {
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), "{:.6} GFLOPS", per_second / 1e9);
    }
}

impl Punctuation {
    pub fn text(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Newline => "\n",
            Self::Comma => ", ",
            Self::Open => "( ",
            Self::Close => " )",
        }
    }
}

/// A float as C's `%g`, an `index` or `i1` unsigned, and other integers signed.
pub fn scalar_text(scalar: Scalar) -> String {
    let value = match scalar.elem() {
        Elem::I1 | Elem::Index => return scalar.bits().to_string(),
        elem if !elem.is_float() => return scalar.signed().to_string(),
        _ => scalar.to_f64(),
    };
    // The sign of a NaN differs between CPUs, so it is left out.
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let trim = |digits: &str| {
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
            .to_owned()
    };
    let scientific = format!("{value:.5e}");
    let (digits, exponent) = scientific.split_once('e').expect("the format has an exponent");
    match exponent.parse::<i32>().expect("the exponent is an integer") {
        exponent @ -4..6 => trim(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trim(digits)),
    }
}

/// A vector of row-major `elements`, as in `( ( 1, 2 ), ( 3, 4 ) )`.
pub fn vector_text(shape: &[usize], elements: &[Scalar]) -> String {
    let parts: Vec<String> = match shape {
        [] | [_] => elements.iter().copied().map(scalar_text).collect(),
        [_, inner @ ..] => elements
            .chunks(inner.iter().product::<usize>().max(1))
            .map(|row| vector_text(inner, row))
            .collect(),
    };
    format!("( {} )", parts.join(", "))
}

/// Displays as what the `printMemref` family writes, with a fixed address.
pub struct MemRefText<'a> {
    /// Whether the function's name has a rank.
    pub ranked: bool,
    pub offset: i64,
    pub sizes: &'a [i64],
    pub strides: &'a [i64],
    /// Reads the element at a position in the allocation.
    pub element: &'a dyn Fn(i64) -> Scalar,
}

impl MemRefText<'_> {
    fn write_from(&self, out: &mut fmt::Formatter<'_>, dimension: usize, position: i64) -> fmt::Result {
        let Some(&size) = self.sizes.get(dimension) else {
            return out.write_str(&scalar_text((self.element)(position)));
        };
        let separator = if dimension + 1 < self.sizes.len() { ", \n" } else { ", " };
        out.write_char('[')?;
        for index in 0..size {
            if index > 0 {
                write!(out, "{separator}{:1$}", "", dimension + 1)?;
            }
            self.write_from(out, dimension + 1, position + index * self.strides[dimension])?;
        }
        out.write_char(']')
    }
}

impl fmt::Display for MemRefText<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, sizes, strides, .. } = self;
        let (kind, rank) = (if self.ranked { "Memref" } else { "Unranked Memref" }, sizes.len());
        write!(out, "{kind} base@ = 0x0 rank = {rank} offset = {offset} ")?;
        writeln!(out, "sizes = {sizes:?} strides = {strides:?} data = ")?;
        if sizes.contains(&0) {
            writeln!(out, "{}{}", "[".repeat(rank), "]".repeat(rank))
        } else if rank == 0 {
            writeln!(out, "[{}]", scalar_text((self.element)(*offset)))
        } else {
            self.write_from(out, 0, *offset)?;
            writeln!(out)
        }
    }
}
