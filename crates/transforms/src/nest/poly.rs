//! Polynomials with integer coefficients, in wrapping 64-bit arithmetic.

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::{SmallVec, smallvec};

use super::Expr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    /// Sorted, and never empty.
    pub factors: SmallVec<[Expr; 4]>,
    pub coefficient: i64,
}

/// Terms are sorted by their factors and none is zero, so equal polynomials compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Poly {
    terms: Vec<Term>,
    pub constant: i64,
}

impl Poly {
    pub fn from_terms(terms: impl IntoIterator<Item = Term>, mut constant: i64) -> Self {
        let mut terms: Vec<Term> = terms.into_iter().collect();
        terms.sort_unstable_by(|left, right| left.factors.cmp(&right.factors));
        terms.dedup_by(|later, earlier| {
            let alike = later.factors == earlier.factors;
            if alike {
                earlier.coefficient = earlier.coefficient.wrapping_add(later.coefficient);
            }
            alike
        });
        if terms.first().is_some_and(|term| term.factors.is_empty()) {
            constant = constant.wrapping_add(terms.remove(0).coefficient);
        }
        terms.retain(|term| term.coefficient != 0);
        Self { terms, constant }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub fn atoms(&self) -> impl Iterator<Item = Expr> {
        self.terms.iter().flat_map(|term| term.factors.iter().copied())
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_atom(&self) -> Option<Expr> {
        match (&self.terms[..], self.constant) {
            ([Term { factors, coefficient: 1 }], 0) if factors.len() == 1 => Some(factors[0]),
            _ => None,
        }
    }

    pub fn is(&self, constant: i64) -> bool {
        self.as_constant() == Some(constant)
    }

    /// `(quotient, remainder)` such that `self = quotient * divisor + remainder`, where the quotient
    /// takes the terms that a divisor of one term goes into. The constant stays in the remainder
    /// unless the divisor is constant.
    pub fn divide(&self, divisor: &Self) -> (Self, Self) {
        let (factors, coefficient) = match (&divisor.terms[..], divisor.constant) {
            ([], constant) if constant > 0 => (&[][..], constant),
            ([term], 0) if term.coefficient > 0 => (&term.factors[..], term.coefficient),
            _ => return (Self::default(), self.clone()),
        };
        let divide_term = |term: &Term| {
            let mut left = term.factors.clone();
            for factor in factors {
                left.remove(left.iter().position(|other| other == factor)?);
            }
            (term.coefficient % coefficient == 0)
                .then(|| Term { factors: left, coefficient: term.coefficient / coefficient })
        };
        let whole = if factors.is_empty() { self.constant.div_euclid(coefficient) } else { 0 };
        let quotient = Self::from_terms(self.terms.iter().filter_map(divide_term), whole);
        let remainder = self - &(&quotient * divisor);
        (quotient, remainder)
    }

    /// `(coefficient, rest)` such that `self = coefficient * atom + rest`.
    pub fn isolate(&self, atom: Expr) -> (Self, Self) {
        self.divide(&atom.into())
    }
}

impl From<i64> for Poly {
    fn from(constant: i64) -> Self {
        Self { terms: Vec::new(), constant }
    }
}

/// The expression must be an atom: neither a sum nor a constant.
impl From<Expr> for Poly {
    fn from(atom: Expr) -> Self {
        Self { terms: vec![Term { factors: smallvec![atom], coefficient: 1 }], constant: 0 }
    }
}

impl Add for &Poly {
    type Output = Poly;

    fn add(self, other: Self) -> Poly {
        Poly::from_terms(
            self.terms.iter().chain(&other.terms).cloned(),
            self.constant.wrapping_add(other.constant),
        )
    }
}

impl Add<i64> for &Poly {
    type Output = Poly;

    fn add(self, constant: i64) -> Poly {
        Poly { terms: self.terms.clone(), constant: self.constant.wrapping_add(constant) }
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        self * -1
    }
}

impl Sub for &Poly {
    type Output = Poly;

    fn sub(self, other: Self) -> Poly {
        self + &-other
    }
}

impl Mul<i64> for &Poly {
    type Output = Poly;

    fn mul(self, scale: i64) -> Poly {
        let scaled = |term: &Term| Term {
            factors: term.factors.clone(),
            coefficient: term.coefficient.wrapping_mul(scale),
        };
        let terms = self.terms.iter().map(scaled).filter(|term| term.coefficient != 0).collect();
        Poly { terms, constant: self.constant.wrapping_mul(scale) }
    }
}

impl Mul for &Poly {
    type Output = Poly;

    fn mul(self, other: Self) -> Poly {
        if let Some(scale) = other.as_constant() {
            return self * scale;
        }
        let product = |left: &Term, right: &Term| {
            let mut factors: SmallVec<_> = left.factors.iter().chain(&right.factors).copied().collect();
            factors.sort_unstable();
            Term { factors, coefficient: left.coefficient.wrapping_mul(right.coefficient) }
        };
        let crossed =
            self.terms.iter().flat_map(|left| other.terms.iter().map(move |right| product(left, right)));
        let scaled = (self * other.constant).terms.into_iter().chain((other * self.constant).terms);
        Poly::from_terms(crossed.chain(scaled), self.constant.wrapping_mul(other.constant))
    }
}
