//! Types. Signedness, memory spaces and encodings mean nothing on one CPU, and are read and dropped.

use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::{Literal, Reader, commas};
use crate::limits::MAX_RANK;
use crate::verify::{Verdict, ensure};
use crate::{AffineExpr, AffineMap, AffineOperator, Dim, Elem, Result, Strided, Type, TypeKind};

fn elem_named(word: &str) -> Option<Elem> {
    let signless = word.strip_prefix(['s', 'u']).filter(|rest| rest.starts_with('i') && *rest != "index");
    Elem::ALL.into_iter().find(|elem| elem.name() == signless.unwrap_or(word))
}

/// Adds `scale * expr` to `layout`, unless the expression is not a sum of scaled dimensions.
fn add_to_layout(layout: &mut Strided, expr: &AffineExpr, scale: Dim) -> Option<()> {
    let constant =
        |expr: &AffineExpr| if let AffineExpr::Constant(value) = expr { Some(*value) } else { None };
    let has_dims = |expr: &AffineExpr| (0..layout.strides.len()).any(|dim| expr.uses_dim(dim));
    let times = |factor: Dim| scale?.checked_mul(factor?);
    let plus = |sum: Dim, term: Dim| sum?.checked_add(term?);
    match expr {
        AffineExpr::Dim(dim) => layout.strides[*dim] = plus(layout.strides[*dim], scale),
        AffineExpr::Binary(AffineOperator::Add, sides) => {
            add_to_layout(layout, &sides.0, scale)?;
            add_to_layout(layout, &sides.1, scale)?;
        }
        _ if !has_dims(expr) => layout.offset = plus(layout.offset, times(constant(expr))),
        AffineExpr::Binary(AffineOperator::Mul, sides) => {
            let (term, factor) = if has_dims(&sides.0) { (&sides.0, &sides.1) } else { (&sides.1, &sides.0) };
            add_to_layout(layout, term, times(constant(factor)))?;
        }
        _ => return None,
    }
    Some(())
}

fn layout_of_map(map: &AffineMap, rank: usize) -> Verdict<Strided> {
    ensure!(map.dims == rank && rank <= MAX_RANK, "the layout {map} does not fit a memref of rank {rank}");
    let mut layout = Strided { strides: vec![Some(0); rank], offset: Some(0) };
    let is_strided = map.results.len() == 1 && add_to_layout(&mut layout, &map.results[0], Some(1)).is_some();
    ensure!(is_strided, "the layout {map} is not supported; only strided ones are");
    Ok(layout)
}

impl Reader<'_> {
    pub fn ty(&mut self) -> Result<Type> {
        let start = self.position;
        if self.peek() == b'!' {
            let name = self.signed_name(b'!')?;
            let problem = if name.contains('.') { "is not supported" } else { "is not defined" };
            let alias = self.type_aliases.get(name).cloned();
            return alias.ok_or_else(|| self.error_at(start, format!("the type `{name}` {problem}")));
        }
        let word = self.peek_word();
        let kind = match word {
            "" => return Err(self.expected("a type")),
            "tensor" => TypeKind::Tensor,
            "memref" => TypeKind::MemRef,
            "vector" => TypeKind::Vector,
            _ => {
                let unsupported = || {
                    format!("the type `{word:.40}` is not supported; element types are {}", commas(Elem::ALL))
                };
                let elem = elem_named(word).ok_or_else(|| self.error(unsupported()))?;
                self.advance(word.len());
                return Ok(elem.into());
            }
        };
        self.advance(word.len());
        self.expect("<")?;
        let ty = self.nested(|reader| reader.shaped_type(kind))?;
        self.expect(">")?;
        ty.verify().map_err(|message| self.error_at(start, message))?;
        Ok(ty)
    }

    fn shaped_type(&mut self, mut kind: TypeKind) -> Result<Type> {
        let mut shape = SmallVec::<[Dim; 8]>::new();
        if kind != TypeKind::Vector && self.eat("*") {
            kind = if kind == TypeKind::Tensor { TypeKind::UnrankedTensor } else { TypeKind::UnrankedMemRef };
            self.times_sign()?;
        } else {
            while matches!(self.peek(), b'0'..=b'9' | b'?') {
                shape.push(if self.eat("?") { None } else { Some(self.extent()?) });
                self.times_sign()?;
            }
        }
        if self.at("[") {
            return Err(self.error("scalable vectors are not supported"));
        }
        let (start, elem) = (self.position, self.ty()?);
        if !elem.is_scalar() {
            return Err(self.error_at(start, format!("{elem} is not supported as an element type")));
        }
        let mut ty = Type::new(kind, &shape, elem.elem());
        while kind != TypeKind::Vector && self.eat(",") {
            let start = self.position;
            let layout = match self.literal()? {
                Literal::Strided(layout) if kind == TypeKind::MemRef => layout,
                Literal::Map(map) if map.dims == shape.len() && map.is_identity() => continue,
                Literal::Map(map) if kind == TypeKind::MemRef => {
                    layout_of_map(&map, shape.len()).map_err(|message| self.error_at(start, message))?
                }
                Literal::Other(text) if text.starts_with("#sparse_tensor") => {
                    return Err(self.error_at(start, "sparse tensors are not supported"));
                }
                _ => continue,
            };
            ty = Type::strided_memref(&shape, ty.elem(), layout);
        }
        Ok(ty)
    }

    /// Decimal only, as `0xf32` is an extent and an element type.
    fn extent(&mut self) -> Result<i64> {
        let (start, digits) = (self.position, self.take(self.run_length(0, |byte| byte.is_ascii_digit())));
        digits.parse().map_err(|_| self.error_at(start, format!("the extent {digits:.40} overflows 64 bits")))
    }

    fn times_sign(&mut self) -> Result<()> {
        if self.peek() != b'x' {
            return Err(self.expected("`x`"));
        }
        self.advance(1);
        Ok(())
    }

    /// What follows the keyword `strided`.
    pub(super) fn strided(&mut self) -> Result<Strided> {
        let dim = |reader: &mut Self| if reader.eat("?") { Ok(None) } else { reader.integer().map(Some) };
        self.expect("<")?;
        let mut layout = Strided { strides: self.list("[", "]", dim)?, offset: Some(0) };
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            layout.offset = dim(self)?;
        }
        self.expect(">")?;
        Ok(layout)
    }

    /// One or more types, with commas between them.
    pub fn types(&mut self) -> Result<Vec<Type>> {
        let mut types = vec![self.ty()?];
        while self.eat(",") {
            types.push(self.ty()?);
        }
        Ok(types)
    }

    /// One type, or a list in parentheses.
    pub fn result_types(&mut self) -> Result<Vec<Type>> {
        if self.at("(") { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// The types after an arrow, if one comes next.
    pub fn arrow_types(&mut self) -> Result<Vec<Type>> {
        if self.eat("->") { self.result_types() } else { Ok(Vec::new()) }
    }

    pub fn function_type(&mut self) -> Result<(Vec<Type>, Vec<Type>)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }
}

/// One type bare, and any other number in parentheses.
pub(super) fn result_list(types: &[Type]) -> impl Display {
    fmt::from_fn(move |f| if let [only] = types { only.fmt(f) } else { write!(f, "({})", commas(types)) })
}

fn dim_text(dim: &Dim) -> impl Display {
    fmt::from_fn(move |f| match dim {
        Some(known) => known.fmt(f),
        None => f.write_str("?"),
    })
}

impl Display for Elem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Display for Strided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "strided<[{}]", commas(self.strides.iter().map(dim_text)))?;
        if self.offset != Some(0) {
            write!(f, ", offset: {}", dim_text(&self.offset))?;
        }
        f.write_str(">")
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind() {
            TypeKind::Scalar => return self.elem().fmt(f),
            TypeKind::Vector => "vector<",
            TypeKind::Tensor => "tensor<",
            TypeKind::MemRef => "memref<",
            TypeKind::UnrankedTensor => "tensor<*x",
            TypeKind::UnrankedMemRef => "memref<*x",
        })?;
        self.shape().iter().try_for_each(|extent| write!(f, "{}x", dim_text(extent)))?;
        match self.explicit_layout() {
            Some(layout) => write!(f, "{}, {layout}>", self.elem()),
            None => write!(f, "{}>", self.elem()),
        }
    }
}
