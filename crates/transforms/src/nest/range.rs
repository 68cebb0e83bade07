//! What is known of an integer's value: numeric ranges, which hold under wrapping, and symbolic
//! bounds, which hold for polynomials that have not wrapped.

use tensorlift_ir::Elem;
use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::ScalarOp;

use super::poly::Term;
use super::{Expr, Graph, Kind, Poly, Property};

/// Inclusive bounds on a value read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    fn exactly(value: i64) -> Self {
        Self { low: value, high: value }
    }

    pub fn of(elem: Elem) -> Self {
        Self { low: i64::MIN >> (64 - elem.bits()), high: i64::MAX >> (64 - elem.bits()) }
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    fn add(self, other: Self) -> Option<Self> {
        Some(Self { low: self.low.checked_add(other.low)?, high: self.high.checked_add(other.high)? })
    }

    fn mul(self, other: Self) -> Option<Self> {
        let corners = [
            self.low.checked_mul(other.low)?,
            self.low.checked_mul(other.high)?,
            self.high.checked_mul(other.low)?,
            self.high.checked_mul(other.high)?,
        ];
        Some(Self { low: corners.into_iter().min()?, high: corners.into_iter().max()? })
    }
}

impl Graph {
    pub(super) fn infer_range(&self, kind: &Kind, operands: &[Expr], elem: Elem) -> Range {
        let operand = |position: usize| self.range(operands[position]);
        let below = |extent: i64| Range { low: 0, high: extent.clamp(1, MAX_EXTENT) - 1 };
        let hull =
            || Range { low: operand(1).low.min(operand(2).low), high: operand(1).high.max(operand(2).high) };
        let known = match kind {
            _ if elem.is_float() => None,
            Kind::Constant(scalar) => Some(Range::exactly(scalar.signed())),
            Kind::Property(_, Property::Extent(_)) => Some(Range { low: 0, high: MAX_EXTENT }),
            Kind::Var(number) => Some(below(
                self.poly_range(self.extent_of_number(*number)).map_or(i64::MAX, |range| range.high),
            )),
            Kind::Sum(poly) => self.poly_range(poly),
            Kind::Div if operand(1).low == operand(1).high && operand(1).low > 0 => Some(Range {
                low: operand(0).low.div_euclid(operand(1).low),
                high: operand(0).high.div_euclid(operand(1).low),
            }),
            Kind::Div if operand(0).low >= 0 && operand(1).low >= 0 => {
                Some(Range { low: 0, high: operand(0).high })
            }
            Kind::CheckIndex(..) => Some(Range { low: 0, high: operand(1).high.max(1) - 1 }),
            Kind::After => Some(operand(1)),
            Kind::Choice | Kind::Apply(ScalarOp::Select) => Some(hull()),
            Kind::Apply(op) => self.applied_range(*op, operands),
            _ => None,
        };
        known.filter(|range| range.is_within(Range::of(elem))).unwrap_or(Range::of(elem))
    }

    fn applied_range(&self, op: ScalarOp, operands: &[Expr]) -> Option<Range> {
        use ScalarOp::*;
        let (first, last) = (self.range(operands[0]), self.range(*operands.last()?));
        match op {
            IndexCast | ExtSI | TruncI => Some(first),
            IndexCastUI | ExtUI if first.low >= 0 => Some(first),
            IndexCastUI | ExtUI => {
                Some(Range { low: 0, high: 1_i64.checked_shl(self.elem(operands[0]).bits())? - 1 })
            }
            AddI => first.add(last),
            MulI => first.mul(last),
            MinSI => Some(Range { low: first.low.min(last.low), high: first.high.min(last.high) }),
            MaxSI => Some(Range { low: first.low.max(last.low), high: first.high.max(last.high) }),
            AndI if last.low >= 0 => Some(Range { low: 0, high: last.high }),
            RemUI if last.low >= 0 => Some(Range { low: 0, high: last.high.max(1) - 1 }),
            _ => None,
        }
    }

    fn term_range(&self, term: &Term) -> Option<Range> {
        term.factors
            .iter()
            .try_fold(Range::exactly(term.coefficient), |range, &factor| range.mul(self.range(factor)))
    }

    /// `None` when the polynomial may wrap.
    pub fn poly_range(&self, poly: &Poly) -> Option<Range> {
        let plain = poly
            .terms()
            .iter()
            .try_fold(Range::exactly(poly.constant), |sum, term| sum.add(self.term_range(term)?))?;
        let folded =
            self.take_remainder(poly).and_then(|(remainder, rest)| remainder.add(self.poly_range(&rest)?));
        Some(folded.map_or(plain, |folded| folded.intersect(plain)))
    }

    /// Remainders are spelled `n - d * (n div d)`, which term-by-term bounds would overestimate. This
    /// returns the range of a multiple of one, and what is left of `poly` without it.
    fn take_remainder(&self, poly: &Poly) -> Option<(Range, Poly)> {
        poly.terms().iter().rev().find_map(|term| {
            let (&[quotient], Kind::Div) = (&term.factors[..], self.kind(term.factors[0])) else {
                return None;
            };
            let divisor = self.as_constant(self.operands(quotient)[1])?.signed();
            let scale =
                term.coefficient.checked_neg().filter(|scale| divisor > 0 && scale % divisor == 0)? / divisor;
            let remainder = &self.poly(self.operands(quotient)[0]) - &(&Poly::from(quotient) * divisor);
            let rest = poly - &(&remainder * scale);
            let range = Range { low: 0, high: divisor - 1 }.mul(Range::exactly(scale))?;
            (rest.terms().len() < poly.terms().len()).then_some((range, rest))
        })
    }

    /// The largest value that an extent can have, when that is known.
    pub fn static_limit(&self, extent: &Poly) -> Option<i64> {
        self.poly_range(extent)
            .map(|range| range.high)
            .filter(|&high| extent.as_constant().is_some() || high < 1 << 20)
    }

    /// Whether a polynomial that has not wrapped is never negative while its loops run.
    pub fn is_non_negative(&self, poly: &Poly) -> bool {
        if self.poly_range(poly).is_some_and(|range| range.low >= 0) {
            return true;
        }
        // Later variables go first, as their extents may mention earlier ones.
        if let Some(var) = poly.atoms().filter(|&atom| self.is_var(atom)).max() {
            let (slope, rest) = poly.isolate(var);
            let at_end = || &rest + &(&slope * &(self.extent(var) + -1));
            return !slope.atoms().any(|atom| atom == var)
                && if self.is_non_negative(&slope) {
                    self.is_non_negative(&rest)
                } else {
                    self.is_non_negative(&-&slope) && self.is_non_negative(&at_end())
                };
        }
        let positive = |term: &Term| {
            term.coefficient > 0 && term.factors.iter().all(|&factor| self.range(factor).low >= 0)
        };
        poly.constant >= 0 && poly.terms().iter().all(positive)
    }

    /// Whether `0 <= poly < limit`, for polynomials that have not wrapped.
    pub fn is_below(&self, poly: &Poly, limit: &Poly) -> bool {
        self.is_non_negative(poly) && self.is_non_negative(&(&(limit - poly) + -1))
    }
}
