//! Affine expressions and maps.

use std::ops::{Add, Mul};
use std::sync::Arc;

use crate::limits::MAX_RANK;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOperator {
    Add,
    Mul,
    /// The remainder of `FloorDiv`, never negative.
    Mod,
    FloorDiv,
    CeilDiv,
}

impl AffineOperator {
    /// Sums and products wrap, as `index` arithmetic does. `None` when a divisor is not positive.
    pub fn eval(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => Some(left.wrapping_add(right)),
            Self::Mul => Some(left.wrapping_mul(right)),
            _ if right <= 0 => None,
            Self::Mod => Some(left.rem_euclid(right)),
            Self::FloorDiv => Some(left.div_euclid(right)),
            Self::CeilDiv => Some(left.div_euclid(right) + i64::from(left.rem_euclid(right) != 0)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Dim(usize),
    Symbol(usize),
    Constant(i64),
    Binary(AffineOperator, Arc<(AffineExpr, AffineExpr)>),
}

impl AffineExpr {
    /// Combines two expressions, folding constants and identities.
    pub fn binary(operator: AffineOperator, left: Self, right: Self) -> Self {
        use AffineOperator::{Add, CeilDiv, FloorDiv, Mul};
        if let (Self::Constant(left), Self::Constant(right)) = (&left, &right)
            && let Some(value) = operator.eval(*left, *right)
        {
            return Self::Constant(value);
        }
        match (operator, &left, &right) {
            (Add | Mul, Self::Constant(_), _) => Self::binary(operator, right, left),
            (Add, _, Self::Constant(0)) | (Mul | FloorDiv | CeilDiv, _, Self::Constant(1)) => left,
            _ => Self::Binary(operator, Arc::new((left, right))),
        }
    }

    /// `None` when a divisor is not positive.
    pub fn eval(&self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        match self {
            Self::Dim(position) => Some(dims[*position]),
            Self::Symbol(position) => Some(symbols[*position]),
            Self::Constant(value) => Some(*value),
            Self::Binary(operator, sides) => {
                operator.eval(sides.0.eval(dims, symbols)?, sides.1.eval(dims, symbols)?)
            }
        }
    }

    pub fn as_dim(&self) -> Option<usize> {
        if let Self::Dim(position) = self { Some(*position) } else { None }
    }

    pub fn uses_dim(&self, dim: usize) -> bool {
        match self {
            Self::Binary(_, sides) => sides.0.uses_dim(dim) || sides.1.uses_dim(dim),
            _ => self.as_dim() == Some(dim),
        }
    }

    /// Rebuilds the expression with each dimension, symbol and constant replaced by `leaf` of it.
    pub fn substitute(&self, leaf: &impl Fn(&Self) -> Self) -> Self {
        match self {
            Self::Binary(operator, sides) => {
                Self::binary(*operator, sides.0.substitute(leaf), sides.1.substitute(leaf))
            }
            _ => leaf(self),
        }
    }
}

impl Add for AffineExpr {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::binary(AffineOperator::Add, self, other)
    }
}

impl Mul for AffineExpr {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::binary(AffineOperator::Mul, self, other)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: usize,
    pub symbols: usize,
    pub results: Vec<AffineExpr>,
}

impl AffineMap {
    pub fn new(dims: usize, results: Vec<AffineExpr>) -> Self {
        Self { dims, symbols: 0, results }
    }

    /// The map whose results are the dimensions `picked`.
    pub fn projection(dims: usize, picked: impl IntoIterator<Item = usize>) -> Self {
        Self::new(dims, picked.into_iter().map(AffineExpr::Dim).collect())
    }

    pub fn identity(dims: usize) -> Self {
        Self::projection(dims, 0..dims)
    }

    /// The dimension of each result, when the results are distinct dimensions.
    pub fn as_projection(&self) -> Option<Vec<usize>> {
        let picked: Vec<usize> = self.results.iter().map(AffineExpr::as_dim).collect::<Option<_>>()?;
        let is_new = |position: usize| !picked[..position].contains(&picked[position]);
        (picked.len() <= MAX_RANK && (0..picked.len()).all(is_new)).then_some(picked)
    }

    pub fn as_permutation(&self) -> Option<Vec<usize>> {
        self.as_projection().filter(|picked| picked.len() == self.dims)
    }

    pub fn is_identity(&self) -> bool {
        self.as_permutation().is_some_and(|picked| picked.is_sorted())
    }
}

/// The permutation that undoes `permutation`.
pub fn inverse_permutation(permutation: &[usize]) -> Vec<usize> {
    let mut inverse: Vec<usize> = (0..permutation.len()).collect();
    inverse.sort_by_key(|&position| permutation[position]);
    inverse
}
