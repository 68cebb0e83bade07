//! Constructors that keep the graph in its simplest form.

use smallvec::SmallVec;
use tensorlift_ir::ops::{IntPredicate, ScalarOp};
use tensorlift_ir::{Elem, Scalar};

use super::range::Range;
use super::{Expr, Graph, Kind, Poly};

/// Products of sums can grow without bound; past this size they stay unexpanded.
const MAX_ATOMS: usize = 24;

impl Graph {
    pub fn node(&mut self, kind: Kind, operands: &[Expr], elem: Elem) -> Expr {
        let simpler = match (&kind, operands) {
            (Kind::Sum(poly), _) => Some(self.rebuild_sum(poly, operands)),
            (Kind::Div, &[numerator, divisor]) => {
                let quotient = self.div(&self.poly(numerator), &self.poly(divisor));
                Some(self.index(&quotient))
            }
            (Kind::NonNegative, &[index]) => {
                self.sign_of(&self.poly(index)).map(|known| self.constant(Scalar::bool(known)))
            }
            (Kind::Choice | Kind::Apply(ScalarOp::Select), &[condition, then, otherwise]) => {
                match self.as_constant(condition) {
                    Some(known) => Some(if known.bits() == 1 { then } else { otherwise }),
                    None => (then == otherwise && !self.reads_memory(condition)).then_some(then),
                }
            }
            (Kind::Apply(op), _) => self.fold(*op, operands, elem).or_else(|| self.lift(*op, operands, elem)),
            (Kind::CheckIndex(..), &[index, extent]) => self.is_in_range(index, extent).then_some(index),
            (Kind::Assert(..), &[condition, ..]) => {
                (self.as_constant(condition) == Some(Scalar::bool(true))).then_some(condition)
            }
            (Kind::After, &[assertion, value]) => (!self.is_check(assertion)).then_some(value),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.intern(kind, operands, elem))
    }

    /// Whether the node can fault. A check that was proved has become something else.
    pub fn is_check(&self, expr: Expr) -> bool {
        matches!(self.kind(expr), Kind::CheckIndex(..) | Kind::Assert(..))
    }

    fn cannot_fault(&self, expr: Expr) -> bool {
        !self.reachable([expr]).into_iter().any(|node| self.is_check(node))
    }

    /// `atoms` replace those of `poly`, in order.
    fn rebuild_sum(&mut self, poly: &Poly, atoms: &[Expr]) -> Expr {
        let (mut sum, mut atoms) = (Poly::from(poly.constant), atoms.iter());
        for term in poly.terms() {
            let factors = atoms.by_ref().take(term.factors.len());
            sum = &sum
                + &factors.fold(Poly::from(term.coefficient), |product, &atom| &product * &self.poly(atom));
        }
        self.index(&sum)
    }

    fn sign_of(&self, poly: &Poly) -> Option<bool> {
        if self.is_non_negative(poly) {
            Some(true)
        } else {
            self.is_non_negative(&(&-poly + -1)).then_some(false)
        }
    }

    /// The condition `poly >= 0`, for a polynomial that has not wrapped.
    pub fn non_negative(&mut self, poly: &Poly) -> Expr {
        let index = self.index(poly);
        self.node(Kind::NonNegative, &[index], Elem::I1)
    }

    /// Removing a check must be right even where the program's own arithmetic wraps, so this does
    /// without symbolic bounds.
    fn is_in_range(&self, index: Expr, extent: Expr) -> bool {
        let range = self.range(index);
        let is_own_loop = self.is_var(index) && *self.extent(index) == self.poly(extent);
        let is_checked =
            matches!(self.kind(index), Kind::CheckIndex(..)) && self.operands(index)[1] == extent;
        is_own_loop || is_checked || (range.low >= 0 && range.high < self.range(extent).low)
    }

    /// Division rounded down, of a numerator that has not wrapped by a positive divisor.
    pub fn div(&mut self, numerator: &Poly, divisor: &Poly) -> Poly {
        if numerator == divisor {
            return 1.into();
        }
        let (whole, rest) = numerator.divide(divisor);
        if self.is_below(&rest, divisor) {
            return whole;
        }
        if let Some(divisor) = divisor.as_constant().filter(|&divisor| divisor > 0) {
            if let Some(range) = self.poly_range(&rest)
                && range.low.div_euclid(divisor) == range.high.div_euclid(divisor)
            {
                return &whole + range.low.div_euclid(divisor);
            }
            // (g * high + low) div (g * d) is high div d when low is below g.
            for shared in
                rest.terms().iter().map(|term| gcd(term.coefficient, divisor)).filter(|&shared| shared > 1)
            {
                let (high, low) = rest.divide(&shared.into());
                if self.is_below(&low, &shared.into()) {
                    return &whole + &self.div(&high, &(divisor / shared).into());
                }
            }
        }
        let operands = [self.index(&rest), self.index(divisor)];
        &whole + &self.intern(Kind::Div, &operands, Elem::Index).into()
    }

    pub fn div_ceil(&mut self, numerator: &Poly, divisor: &Poly) -> Poly {
        self.div(&(&(numerator + divisor) + -1), divisor)
    }

    /// The smaller of two polynomials that have not wrapped.
    pub fn min(&mut self, left: &Poly, right: &Poly) -> Poly {
        self.pick(ScalarOp::MinSI, left, right, &(right - left))
    }

    pub fn max(&mut self, left: &Poly, right: &Poly) -> Poly {
        self.pick(ScalarOp::MaxSI, left, right, &(left - right))
    }

    fn pick(&mut self, op: ScalarOp, left: &Poly, right: &Poly, lead_of_left: &Poly) -> Poly {
        if self.is_non_negative(lead_of_left) {
            left.clone()
        } else if self.is_non_negative(&-lead_of_left) {
            right.clone()
        } else {
            let operands = [self.index(left), self.index(right)];
            self.intern(Kind::Apply(op), &operands, Elem::Index).into()
        }
    }

    fn fold(&mut self, op: ScalarOp, operands: &[Expr], elem: Elem) -> Option<Expr> {
        use ScalarOp::*;
        let constants: Option<SmallVec<[Scalar; 3]>> =
            operands.iter().map(|&operand| self.as_constant(operand)).collect();
        // A transcendental function gives the same bits for a constant as for data only if it is not folded.
        if let Some(constants) = constants.filter(|_| !op.is_transcendental()) {
            return op.eval(&constants, elem).map(|value| self.constant(value));
        }
        let (first, last) = (operands[0], *operands.last()?);
        let truth =
            |expr: Expr| self.as_constant(expr).filter(|_| elem == Elem::I1).map(|known| known.bits() == 1);
        match op {
            AndI | OrI if truth(first) == Some(op == AndI) => Some(last),
            AndI | OrI if truth(last) == Some(op == AndI) => Some(first),
            AndI | OrI if truth(first).is_some() && self.cannot_fault(last) => Some(first),
            AndI | OrI if truth(last).is_some() && self.cannot_fault(first) => Some(last),
            MinSI | MaxSI if self.range(first).high <= self.range(last).low => {
                Some(if op == MinSI { first } else { last })
            }
            MinSI | MaxSI if self.range(last).high <= self.range(first).low => {
                Some(if op == MinSI { last } else { first })
            }
            AbsI if self.range(first).low >= 0 => Some(first),
            _ => None,
        }
    }

    /// The index that an integer was cast from, or the integer itself if it is an index or a constant.
    fn as_index(&self, expr: Expr) -> Option<Poly> {
        match self.kind(expr) {
            _ if self.elem(expr) == Elem::Index => Some(self.poly(expr)),
            Kind::Constant(scalar) if !scalar.elem().is_float() => Some(scalar.signed().into()),
            Kind::Apply(ScalarOp::IndexCast) => {
                let index = self.operands(expr)[0];
                self.range(index).is_within(Range::of(self.elem(expr))).then(|| self.poly(index))
            }
            _ => None,
        }
    }

    /// Redoes integer arithmetic on positions as polynomials. Front ends often do it in `i64` or `i32`.
    fn lift(&mut self, op: ScalarOp, operands: &[Expr], elem: Elem) -> Option<Expr> {
        use ScalarOp::*;
        let (left, right) = (self.as_index(operands[0])?, self.as_index(*operands.last()?)?);
        let is_natural = |poly: &Poly| self.poly_range(poly).is_some_and(|range| range.low >= 0);
        let is_divisible = is_natural(&left) && right.as_constant().is_some_and(|divisor| divisor > 0);
        let poly = match op {
            IndexCast | ExtSI | TruncI if self.elem(operands[0]) != Elem::Index => left,
            AddI => &left + &right,
            SubI => &left - &right,
            MulI if left.atoms().count() * right.atoms().count() <= MAX_ATOMS => &left * &right,
            AbsI if is_natural(&-&left) => -&left,
            DivSI | DivUI | FloorDivSI if is_divisible => self.div(&left, &right),
            RemSI | RemUI if is_divisible => &left - &(&self.div(&left, &right) * &right),
            MinSI | MaxSI | AbsI if elem != Elem::Index => {
                let indices = [self.index(&left), self.index(&right)];
                let index = self.node(Kind::Apply(op), &indices[..operands.len()], Elem::Index);
                self.poly(index)
            }
            CmpI(predicate) => return self.lift_comparison(predicate, &left, &right),
            _ => return None,
        };
        if poly.atoms().count() > MAX_ATOMS {
            return None;
        }
        let index = self.index(&poly);
        Some(if elem == Elem::Index { index } else { self.node(Kind::Apply(IndexCast), &[index], elem) })
    }

    fn lift_comparison(&mut self, predicate: IntPredicate, left: &Poly, right: &Poly) -> Option<Expr> {
        use IntPredicate::*;
        let (excess, natural) =
            (left - right, self.poly_range(left)?.low >= 0 && self.poly_range(right)?.low >= 0);
        let range = self.poly_range(&excess).filter(|range| range.low > i64::MIN && range.high < i64::MAX)?;
        let margin = match predicate {
            Eq | Ne if range.low > 0 || range.high < 0 => {
                return Some(self.constant(Scalar::bool(predicate == Ne)));
            }
            Eq | Ne => return None,
            Ult | Ule | Ugt | Uge if !natural => return None,
            Sge | Uge => excess,
            Sgt | Ugt => &excess + -1,
            Sle | Ule => -&excess,
            Slt | Ult => &-&excess + -1,
        };
        Some(self.non_negative(&margin))
    }
}

pub(crate) fn gcd(left: i64, right: i64) -> i64 {
    if right == 0 { left.wrapping_abs() } else { gcd(right, left.wrapping_rem(right)) }
}
