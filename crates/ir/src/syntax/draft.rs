//! An op as the text gave it, before its row has made an `OpKind` of its literals.

use std::sync::Arc;

use super::{Literal, Literals};
use crate::ops::Reassociation;
use crate::verify::{Verdict, ensure};
use crate::{AffineMap, Block, Dim, Region, SliceSpec, Type, Value};

#[derive(Default)]
pub(crate) struct Draft {
    pub operands: Vec<Value>,
    pub results: Vec<Type>,
    pub regions: Vec<Region>,
    pub successors: Vec<Block>,
    /// The literals of the op's own syntax, under their names in the generic form.
    pub properties: Literals,
    /// What the row does not take from here stays on the op as discardable attributes.
    pub dictionary: Literals,
    /// The mask of the `vector.mask` around the op, which the row must take.
    pub mask: Option<Value>,
}

/// What a row may ask a literal to be.
pub(crate) trait FromLiteral: Sized {
    fn from_literal(literal: Literal) -> Option<Self>;
}

impl FromLiteral for Literal {
    fn from_literal(literal: Literal) -> Option<Self> {
        Some(literal)
    }
}

impl FromLiteral for i64 {
    fn from_literal(literal: Literal) -> Option<Self> {
        match literal {
            Literal::Scalar(scalar) if !scalar.elem().is_float() => Some(scalar.signed()),
            _ => None,
        }
    }
}

impl FromLiteral for usize {
    fn from_literal(literal: Literal) -> Option<Self> {
        i64::from_literal(literal)?.try_into().ok()
    }
}

impl FromLiteral for bool {
    fn from_literal(literal: Literal) -> Option<Self> {
        i64::from_literal(literal).map(|value| value != 0)
    }
}

impl FromLiteral for Dim {
    fn from_literal(literal: Literal) -> Option<Self> {
        i64::from_literal(literal).map(|value| (value != Literal::DYNAMIC).then_some(value))
    }
}

impl FromLiteral for AffineMap {
    fn from_literal(literal: Literal) -> Option<Self> {
        if let Literal::Map(map) | Literal::Set(map) = literal { Some(map) } else { None }
    }
}

/// A string, a symbol, a keyword, or the `case` of `#dialect.enum<case>`.
impl FromLiteral for Arc<str> {
    fn from_literal(literal: Literal) -> Option<Self> {
        match literal {
            Literal::String(text) | Literal::Symbol(text) => Some(text),
            Literal::Other(text) => {
                text.trim_end_matches(['>', ' ']).rsplit(['<', ' ']).next().map(Into::into)
            }
            _ => None,
        }
    }
}

impl<T: FromLiteral> FromLiteral for Vec<T> {
    fn from_literal(literal: Literal) -> Option<Self> {
        match literal {
            Literal::List(items) => items.into_iter().map(T::from_literal).collect(),
            Literal::Array(_, entries) => {
                entries.into_iter().map(|entry| T::from_literal(Literal::int(entry))).collect()
            }
            Literal::Dense(dense, ty) => {
                let count =
                    ty.element_count().filter(|&count| count <= crate::limits::MAX_VECTOR_ELEMENTS)?;
                (0..count as usize)
                    .map(|position| T::from_literal(Literal::Scalar(dense.get(position))))
                    .collect()
            }
            _ => None,
        }
    }
}

impl Draft {
    pub fn set(&mut self, name: &'static str, literal: Literal) {
        self.properties.push((name.into(), literal));
    }

    pub fn optional<T: FromLiteral>(&mut self, name: &str) -> Verdict<Option<T>> {
        let found = [&mut self.properties, &mut self.dictionary]
            .into_iter()
            .find_map(|literals| Some(literals.remove(literals.iter().position(|(key, _)| key == name)?).1));
        found
            .map(|literal| {
                T::from_literal(literal).ok_or_else(|| format!("`{name}` has a value that it cannot take"))
            })
            .transpose()
    }

    pub fn take<T: FromLiteral>(&mut self, name: &str) -> Verdict<T> {
        self.optional(name)?.ok_or_else(|| format!("`{name}` is missing"))
    }

    pub fn flag(&mut self, name: &str) -> bool {
        matches!(self.optional::<Literal>(name), Ok(Some(_)))
    }

    /// The case of an enum, which the text gives by name or by its position in `cases`.
    pub fn optional_case<T: Copy>(&mut self, name: &str, cases: &[(&str, T)]) -> Verdict<Option<T>> {
        self.optional(name)?.map(|literal| case_of(name, literal, cases)).transpose()
    }

    pub fn case<T: Copy>(&mut self, name: &str, cases: &[(&str, T)]) -> Verdict<T> {
        case_of(name, self.take(name)?, cases)
    }

    pub fn cases<T: Copy>(&mut self, name: &str, cases: &[(&str, T)]) -> Verdict<Vec<T>> {
        self.take::<Vec<Literal>>(name)?.into_iter().map(|literal| case_of(name, literal, cases)).collect()
    }

    /// The size of the group of operands number `index`, in an op that has several of free length.
    pub fn segment(&mut self, index: usize) -> Verdict<usize> {
        let sizes: Vec<usize> = match self.optional("operand_segment_sizes")? {
            Some(sizes) => sizes,
            None => self.take("operandSegmentSizes")?,
        };
        sizes
            .get(index)
            .copied()
            .filter(|&size| size <= self.operands.len())
            .ok_or("`operandSegmentSizes` does not fit the operands".into())
    }

    pub fn slice(&mut self) -> Verdict<Box<SliceSpec>> {
        let (offsets, sizes) = (self.take("static_offsets")?, self.take("static_sizes")?);
        Ok(Box::new(SliceSpec { offsets, sizes, strides: self.take("static_strides")? }))
    }

    /// The groups and the output shape of an `expand_shape`. Older text leaves out a static shape.
    pub fn expansion(&mut self) -> Verdict<(Reassociation, Vec<Dim>)> {
        let implied = self.result()?.shape().to_vec();
        Ok((self.take("reassociation")?, self.optional("static_output_shape")?.unwrap_or(implied)))
    }

    pub fn result(&self) -> Verdict<Type> {
        ensure!(self.results.len() == 1, "expected 1 result, found {}", self.results.len());
        Ok(self.results[0].clone())
    }

    pub fn exactly<const N: usize>(&self) -> Verdict<[Value; N]> {
        self.operands[..]
            .try_into()
            .map_err(|_| format!("expected {N} operands, found {}", self.operands.len()))
    }

    /// The first operands, and the rest.
    pub fn leading<const N: usize>(&self) -> Verdict<([Value; N], Vec<Value>)> {
        let split = self.operands.split_first_chunk().map(|(first, rest)| (*first, rest.to_vec()));
        split.ok_or_else(|| format!("expected at least {N} operands, found {}", self.operands.len()))
    }

    pub fn take_regions<const N: usize>(&mut self) -> Verdict<[Region; N]> {
        std::mem::take(&mut self.regions)
            .try_into()
            .map_err(|found: Vec<_>| format!("expected {N} regions, found {}", found.len()))
    }
}

fn case_of<T: Copy>(name: &str, literal: Literal, cases: &[(&str, T)]) -> Verdict<T> {
    let found = match literal {
        Literal::Scalar(number) => cases.get(number.bits() as usize),
        other => Arc::<str>::from_literal(other).and_then(|word| cases.iter().find(|case| case.0 == &*word)),
    };
    found
        .map(|case| case.1)
        .ok_or_else(|| format!("`{name}` is one of {}", super::commas(cases.iter().map(|case| case.0))))
}

impl Literal {
    /// The keyword of `case`.
    pub fn case<T: PartialEq>(cases: &[(&'static str, T)], case: T) -> Self {
        Self::word(cases.iter().find(|known| known.1 == case).map_or("", |known| known.0))
    }

    pub fn slice(spec: &SliceSpec) -> Literals {
        let [offsets, sizes, strides] =
            [&spec.offsets, &spec.sizes, &spec.strides].map(|list| Self::dims(list));
        Self::named([("static_offsets", offsets), ("static_sizes", sizes), ("static_strides", strides)])
    }

    /// The literals of a `collapse_shape`, or with an output shape those of an `expand_shape`.
    pub fn reshape(groups: &Reassociation, output_shape: Option<&[Dim]>) -> Literals {
        let mut literals = Self::named([(
            "reassociation",
            Self::List(groups.iter().map(|group| Self::ints(group)).collect()),
        )]);
        literals.extend(output_shape.map(|shape| ("static_output_shape".into(), Self::dims(shape))));
        literals
    }
}
