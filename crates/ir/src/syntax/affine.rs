//! Affine maps and integer sets.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use super::reader::too_deep;
use super::{Reader, commas};
use crate::limits::MAX_NESTING;
use crate::{AffineExpr, AffineMap, AffineOperator, Result};

/// Reads a dimension or a symbol.
pub(crate) type Leaf<'l, 't> = dyn FnMut(&mut Reader<'t>) -> Result<AffineExpr> + 'l;

struct Term {
    expr: AffineExpr,
    height: usize,
    has_dims: bool,
}

impl From<AffineExpr> for Term {
    fn from(expr: AffineExpr) -> Self {
        Self { has_dims: expr.as_dim().is_some(), height: 0, expr }
    }
}

const PRODUCT_OPERATORS: [(&str, AffineOperator); 4] = [
    ("*", AffineOperator::Mul),
    ("mod", AffineOperator::Mod),
    ("floordiv", AffineOperator::FloorDiv),
    ("ceildiv", AffineOperator::CeilDiv),
];

impl<'t> Reader<'t> {
    /// A map without the `affine_map<>` around it.
    pub fn bare_map(&mut self) -> Result<AffineMap> {
        let (mut map, mut leaf) = self.affine_inputs()?;
        self.expect("->")?;
        map.results = self.list("(", ")", |reader| reader.affine_expr(&mut leaf))?;
        Ok(map)
    }

    /// A set, as the map whose results are all at least zero inside it.
    pub(super) fn bare_set(&mut self) -> Result<AffineMap> {
        let (mut map, mut leaf) = self.affine_inputs()?;
        self.expect(":")?;
        self.list("(", ")", |reader| {
            let left = reader.affine_expr(&mut leaf)?;
            let relation = ["==", ">=", "<="].into_iter().find(|relation| reader.eat(relation));
            let relation = relation.ok_or_else(|| reader.expected("`==`, `>=` or `<=`"))?;
            let excess = left + reader.affine_expr(&mut leaf)? * AffineExpr::Constant(-1);
            map.results.extend((relation != "<=").then(|| excess.clone()));
            map.results.extend((relation != ">=").then(|| excess * AffineExpr::Constant(-1)));
            Ok(())
        })?;
        Ok(map)
    }

    fn affine_inputs(
        &mut self,
    ) -> Result<(AffineMap, impl FnMut(&mut Self) -> Result<AffineExpr> + use<'t>)> {
        let dims = self.list("(", ")", Self::word)?;
        let symbols = if self.at("[") { self.list("[", "]", Self::word)? } else { Vec::new() };
        let map = AffineMap { dims: dims.len(), symbols: symbols.len(), results: Vec::new() };
        let leaves = (0..map.dims).map(AffineExpr::Dim).chain((0..map.symbols).map(AffineExpr::Symbol));
        let inputs: FxHashMap<&str, AffineExpr> = dims.into_iter().chain(symbols).zip(leaves).collect();
        if inputs.len() != map.dims + map.symbols {
            return Err(self.error("two dimensions or symbols have the same name"));
        }
        Ok((map, move |reader: &mut Self| {
            let word = reader.peek_word();
            let input =
                inputs.get(word).ok_or_else(|| reader.expected("a dimension, a symbol or a number"))?;
            reader.advance(word.len());
            Ok(input.clone())
        }))
    }

    pub fn affine_expr(&mut self, leaf: &mut Leaf<'_, 't>) -> Result<AffineExpr> {
        Ok(self.affine_sum(leaf)?.expr)
    }

    fn affine_sum(&mut self, leaf: &mut Leaf<'_, 't>) -> Result<Term> {
        let mut sum = self.affine_product(leaf)?;
        while let sign @ (b'+' | b'-') = self.peek() {
            self.advance(1);
            let term = self.affine_product(leaf)?;
            let term = if sign == b'-' { self.negate(term)? } else { term };
            sum = self.combine(AffineOperator::Add, sum, term)?;
        }
        Ok(sum)
    }

    fn affine_product(&mut self, leaf: &mut Leaf<'_, 't>) -> Result<Term> {
        let mut product = self.affine_factor(leaf)?;
        while let Some((token, operator)) = PRODUCT_OPERATORS.into_iter().find(|(token, _)| self.eat(token)) {
            let (start, factor) = (self.position, self.affine_factor(leaf)?);
            if factor.has_dims && (product.has_dims || operator != AffineOperator::Mul) {
                return Err(self
                    .error_at(start, format!("not affine: the right side of `{token}` holds a dimension")));
            }
            product = self.combine(operator, product, factor)?;
        }
        Ok(product)
    }

    fn affine_factor(&mut self, leaf: &mut Leaf<'_, 't>) -> Result<Term> {
        if self.at_number() {
            Ok(AffineExpr::Constant(self.integer()?).into())
        } else if self.eat("-") {
            let term = self.nested(|reader| reader.affine_factor(leaf))?;
            self.negate(term)
        } else if self.eat("(") {
            let sum = self.nested(|reader| reader.affine_sum(leaf))?;
            self.expect(")").map(|()| sum)
        } else {
            Ok(leaf(self)?.into())
        }
    }

    fn negate(&self, term: Term) -> Result<Term> {
        self.combine(AffineOperator::Mul, term, AffineExpr::Constant(-1).into())
    }

    fn combine(&self, operator: AffineOperator, left: Term, right: Term) -> Result<Term> {
        let (height, has_dims) = (1 + left.height.max(right.height), left.has_dims || right.has_dims);
        if height > MAX_NESTING {
            return Err(self.error(too_deep("affine operators")));
        }
        Ok(Term { expr: AffineExpr::binary(operator, left.expr, right.expr), height, has_dims })
    }
}

/// `expr`, in parentheses if it is a sum, or if it is any operation and stands in a product.
fn operand(expr: &AffineExpr, in_product: bool) -> impl Display {
    fmt::from_fn(move |f| match expr {
        AffineExpr::Binary(operator, _) if in_product || *operator == AffineOperator::Add => {
            write!(f, "({expr})")
        }
        _ => expr.fmt(f),
    })
}

/// Writes a term of a sum that is not the first, with its sign.
fn write_addend(f: &mut fmt::Formatter<'_>, term: &AffineExpr) -> fmt::Result {
    let negative = |value: i64| (-i64::MAX..0).contains(&value);
    match term {
        AffineExpr::Constant(value) if negative(*value) => write!(f, " - {}", -value),
        AffineExpr::Binary(AffineOperator::Mul, sides) => match sides.1 {
            AffineExpr::Constant(-1) => write!(f, " - {}", operand(&sides.0, false)),
            AffineExpr::Constant(factor) if negative(factor) => {
                write!(f, " - {} * {}", operand(&sides.0, true), -factor)
            }
            _ => write!(f, " + {term}"),
        },
        _ => write!(f, " + {}", operand(term, false)),
    }
}

impl Display for AffineExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dim(position) => write!(f, "d{position}"),
            Self::Symbol(position) => write!(f, "s{position}"),
            Self::Constant(value) => value.fmt(f),
            Self::Binary(AffineOperator::Mul, sides) if sides.1 == Self::Constant(-1) => {
                write!(f, "-{}", operand(&sides.0, true))
            }
            Self::Binary(operator, sides) => {
                match PRODUCT_OPERATORS.iter().find(|(_, known)| known == operator) {
                    Some((token, _)) => {
                        write!(f, "{} {token} {}", operand(&sides.0, true), operand(&sides.1, true))
                    }
                    None => sides.0.fmt(f).and_then(|()| write_addend(f, &sides.1)),
                }
            }
        }
    }
}

pub(super) fn inputs_of(map: &AffineMap) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "({})", commas((0..map.dims).map(AffineExpr::Dim)))?;
        if map.symbols > 0 {
            write!(f, "[{}]", commas((0..map.symbols).map(AffineExpr::Symbol)))?;
        }
        Ok(())
    })
}

/// The map without the `affine_map<>` around it.
impl Display for AffineMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> ({})", inputs_of(self), commas(&self.results))
    }
}
