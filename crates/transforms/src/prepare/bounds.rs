//! Proofs about integers: their ranges, and inequalities between linear forms.
//!
//! Every fact follows from the definition of a value alone, so it holds wherever the value is used.

use smallvec::SmallVec;
use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::{IntPredicate, Intrinsic, LinalgOp, ScalarOp, ScfOp};
use tensorlift_ir::{Elem, Func, Mixed, Op, OpKind, Value, ValueDef};

use super::extents::Extent;

/// How many values one proof may look at.
const FUEL: u32 = 96;

/// Inclusive signed bounds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub min: i128,
    pub max: i128,
}

impl Range {
    fn of(elem: Elem) -> Self {
        let half = 1 << (elem.bits() - 1);
        Self { min: -half, max: half - 1 }
    }

    fn natural(max: i128) -> Self {
        Self { min: 0, max: max.max(0) }
    }

    pub fn fits(self, elem: Elem) -> bool {
        Self::of(elem).min <= self.min && self.max <= Self::of(elem).max
    }

    pub fn times(self, other: Self) -> Self {
        let corners =
            [self.min, self.max].map(|end| [end.saturating_mul(other.min), end.saturating_mul(other.max)]);
        let mut corners = [corners[0][0], corners[0][1], corners[1][0], corners[1][1]];
        corners.sort_unstable();
        Self { min: corners[0], max: corners[3] }
    }
}

/// A multiple of something that is not itself linear.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub atom: Extent,
    pub factor: i64,
    range: Range,
}

/// A sum over the integers, with no wrapping.
#[derive(Clone, Debug, Default)]
pub(super) struct Linear {
    pub constant: i64,
    pub terms: SmallVec<[Term; 3]>,
}

impl Linear {
    pub fn constant(constant: i64) -> Self {
        Self { constant, terms: SmallVec::new() }
    }

    /// `self + factor * other`
    pub fn plus(mut self, factor: i64, other: &Self) -> Option<Self> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for term in &other.terms {
            let factor = term.factor.checked_mul(factor)?;
            match self.terms.iter_mut().find(|own| own.atom == term.atom) {
                Some(own) => own.factor = own.factor.checked_add(factor)?,
                None => self.terms.push(Term { factor, ..*term }),
            }
        }
        self.terms.retain(|term| term.factor != 0);
        Some(self)
    }

    pub fn range(&self) -> Range {
        let exactly = |number: i64| Range { min: number.into(), max: number.into() };
        self.terms.iter().fold(exactly(self.constant), |sum, term| {
            let term = term.range.times(exactly(term.factor));
            Range { min: sum.min.saturating_add(term.min), max: sum.max.saturating_add(term.max) }
        })
    }
}

/// The lower bound, upper bound and step of each loop of an `scf.for`, `scf.parallel` or `scf.forall`.
pub(crate) fn loop_bounds(func: &Func, op: Op) -> Vec<[Mixed; 3]> {
    let operands = func.operands(op);
    let loops = match func.kind(op) {
        OpKind::Scf(ScfOp::For) => 1,
        OpKind::Scf(ScfOp::Parallel) => operands.len() / 3,
        OpKind::Scf(ScfOp::Forall(spec)) => {
            let bounds = func.slice(op, spec);
            return (0..spec.sizes.len())
                .map(|d| [bounds.offsets[d], bounds.sizes[d], bounds.strides[d]])
                .collect();
        }
        _ => 0,
    };
    (0..loops).map(|d| [0, 1, 2].map(|list| operands[list * loops + d].into())).collect()
}

/// The bounds and the step of the loop whose position `value` is.
fn induction(func: &Func, value: Value) -> Option<[Extent; 3]> {
    match func.def(value) {
        ValueDef::Argument(block, position) => {
            Some(loop_bounds(func, func.block_owner(block)?).get(position)?.map(Extent::Given))
        }
        ValueDef::Result(op, _) => {
            let OpKind::Linalg(LinalgOp::Index(dim)) = *func.kind(op) else { return None };
            let (owner, form) =
                func.ancestors(op).find_map(|owner| Some((owner, func.structured(owner)?)))?;
            // An output is mostly a `tensor.empty`, which names its extents.
            let upper = form.maps.iter().zip(func.operands(owner)).rev().find_map(|(map, &operand)| {
                Some(Extent::Of(operand, map.results.iter().position(|index| index.as_dim() == Some(dim))?))
            })?;
            Some([Extent::Given(0.into()), upper, Extent::Given(1.into())])
        }
    }
}

/// One proof, with its budget.
pub(super) struct Prover<'f> {
    func: &'f Func,
    fuel: u32,
    /// Whether sums that might wrap are expanded too, which makes forms exact only modulo 2^64.
    wrapping: bool,
}

impl<'f> Prover<'f> {
    pub fn new(func: &'f Func) -> Self {
        Self { func, fuel: FUEL, wrapping: false }
    }

    pub fn wrapping(func: &'f Func) -> Self {
        Self { wrapping: true, ..Self::new(func) }
    }

    pub fn range(&mut self, value: impl Into<Mixed>) -> Range {
        self.linear(value).range()
    }

    pub fn linear(&mut self, value: impl Into<Mixed>) -> Linear {
        self.expand(Extent::Given(value.into()))
    }

    fn expand(&mut self, extent: Extent) -> Linear {
        let atom = match extent {
            Extent::Given(given) => Extent::given(self.func, given),
            Extent::Of(shaped, dimension) => Extent::of(self.func, shaped, dimension),
        };
        let range = match atom {
            Extent::Given(Mixed::Static(literal)) => return Linear::constant(literal),
            Extent::Given(Mixed::Dynamic(value)) => {
                let elem = self.func.ty(value).elem();
                self.fuel = self.fuel.saturating_sub(1);
                if self.fuel > 0
                    && let Some(sum) = self.expand_op(value)
                    && (self.wrapping || sum.range().fits(elem))
                {
                    return sum;
                }
                let range = (self.fuel > 0).then(|| self.atom_range(value)).flatten();
                range.filter(|range| range.fits(elem)).unwrap_or(Range::of(elem))
            }
            Extent::Of(..) => Range::natural(MAX_EXTENT.into()),
        };
        Linear { constant: 0, terms: [Term { atom, factor: 1, range }].into_iter().collect() }
    }

    fn expand_op(&mut self, value: Value) -> Option<Linear> {
        use ScalarOp::*;
        let (op, kind) = self.func.producer(value)?;
        let operands = self.func.operands(op);
        match kind {
            OpKind::Scalar(AddI) => self.linear(operands[0]).plus(1, &self.linear(operands[1])),
            OpKind::Scalar(SubI) => self.linear(operands[0]).plus(-1, &self.linear(operands[1])),
            OpKind::Scalar(MulI) => {
                let (factor, other) = match self.func.constant_int(operands[1]) {
                    Some(factor) => (factor, operands[0]),
                    None => (self.func.constant_int(operands[0])?, operands[1]),
                };
                Linear::default().plus(factor, &self.linear(other))
            }
            OpKind::Scalar(ExtSI | IndexCast | TruncI) => {
                Some(self.linear(operands[0])).filter(|sum| sum.range().fits(self.func.ty(value).elem()))
            }
            OpKind::Intrinsic(Intrinsic::CheckIndex { .. }) if self.wrapping => {
                Some(self.linear(operands[0]))
            }
            _ => None,
        }
    }

    fn atom_range(&mut self, value: Value) -> Option<Range> {
        use ScalarOp::*;
        if let Some(bounds) = induction(self.func, value) {
            let [lower, upper, step] = bounds.map(|bound| self.expand(bound).range());
            let mut max = upper.max.saturating_sub(1).max(lower.min);
            if lower.min == lower.max && step.min == step.max && step.min > 0 {
                max -= (max - lower.min) % step.min;
            }
            return Some(Range { min: lower.min, max });
        }
        let (op, kind) = self.func.producer(value)?;
        let operands = self.func.operands(op);
        let scalar = match kind {
            OpKind::Intrinsic(Intrinsic::CheckIndex { .. }) => {
                return Some(Range::natural(self.range(operands[1]).max - 1));
            }
            OpKind::Scalar(ExtUI | IndexCastUI) => {
                let all = Range::natural((1 << self.func.ty(operands[0]).elem().bits()) - 1);
                return Some(self.range(operands[0])).filter(|range| range.min >= 0).or(Some(all));
            }
            OpKind::Scalar(AddI | SubI | CmpI(_) | CmpF(_)) => return None,
            OpKind::Scalar(scalar) if operands.len() >= 2 => *scalar,
            _ => return None,
        };
        let [left, right] = [2, 1].map(|back| self.range(operands[operands.len() - back]));
        let natural = |range: Range| (range.min >= 0).then_some(range.max);
        Some(match scalar {
            MulI => left.times(right),
            MinSI => Range { min: left.min.min(right.min), max: left.max.min(right.max) },
            MaxSI => Range { min: left.min.max(right.min), max: left.max.max(right.max) },
            Select => Range { min: left.min.min(right.min), max: left.max.max(right.max) },
            AndI | MinUI => Range::natural(natural(left).into_iter().chain(natural(right)).min()?),
            ShrSI | ShrUI => Range::natural(natural(left)?),
            DivSI | DivUI | FloorDivSI if right.min > 0 => Range::natural(natural(left)? / right.min),
            CeilDivSI | CeilDivUI if right.min > 0 => {
                Range::natural((natural(left)? + right.min - 1) / right.min)
            }
            RemUI if right.min > 0 => Range::natural(right.max - 1),
            RemSI if right.min > 0 && left.min >= 0 => Range::natural(right.max - 1),
            _ => return None,
        })
    }

    /// Whether `left + gap <= right`.
    pub fn is_below(&mut self, left: impl Into<Mixed>, gap: i64, right: impl Into<Mixed>) -> bool {
        let slack = self.linear(right).plus(-1, &self.linear(left));
        slack
            .and_then(|slack| slack.plus(-gap, &Linear::constant(1)))
            .is_some_and(|slack| self.is_natural(&slack))
    }

    /// Whether `0 <= index < extent`.
    pub fn is_index(&mut self, index: Value, extent: Value) -> bool {
        self.is_below(0, 0, index) && self.is_below(index, 1, extent)
    }

    /// `sum` when the loops inside `op` are at their first trips.
    pub fn at_first_trips(&mut self, mut sum: Linear, op: Op) -> Linear {
        let func = self.func;
        let inner_start = |term: &Term| {
            let Extent::Given(Mixed::Dynamic(value)) = term.atom else { return None };
            let owner = func.block_owner(func.defining_block(value)?)?;
            (owner != op && func.is_defined_inside(value, op))
                .then(|| induction(func, value))?
                .map(|[lower, ..]| lower)
        };
        while let Some((position, lower)) =
            sum.terms.iter().enumerate().find_map(|(at, term)| Some((at, inner_start(term)?)))
        {
            let factor = sum.terms.remove(position).factor;
            sum = sum.plus(factor, &self.expand(lower)).unwrap_or_default();
        }
        sum
    }

    /// Whether `sum >= 0`. Tries its range, then puts each term's worst case in its place.
    pub fn is_natural(&mut self, sum: &Linear) -> bool {
        sum.range().min >= 0
            || sum.terms.iter().any(|term| {
                let Extent::Given(Mixed::Dynamic(value)) = term.atom else { return false };
                let mut rest = sum.clone();
                rest.terms.retain(|other| other.atom != term.atom);
                let (func, needs_upper) = (self.func, term.factor < 0);
                let mut holds_at = |bound: Extent, offset: i64| {
                    let bound = self.expand(bound).plus(offset, &Linear::constant(1));
                    let worst = bound.and_then(|bound| rest.clone().plus(term.factor, &bound));
                    self.fuel = self.fuel.saturating_sub(1);
                    self.fuel > 0 && worst.is_some_and(|worst| self.is_natural(&worst))
                };
                if let Some([lower, upper, _]) = induction(func, value) {
                    return if needs_upper { holds_at(upper, -1) } else { holds_at(lower, 0) };
                }
                let Some((op, OpKind::Scalar(scalar))) = func.producer(value) else { return false };
                let mut choices = func.operands(op).iter().rev().take(2);
                let holds = |&choice: &Value| holds_at(Extent::Given(choice.into()), 0);
                match (scalar, needs_upper) {
                    (ScalarOp::MinSI, true) | (ScalarOp::MaxSI, false) => choices.any(holds),
                    (ScalarOp::MinSI | ScalarOp::MaxSI | ScalarOp::Select, _) => choices.all(holds),
                    _ => false,
                }
            })
    }

    /// The outcome of a comparison, when it is certain.
    pub fn compare(
        &mut self,
        predicate: IntPredicate,
        left: impl Into<Mixed>,
        right: impl Into<Mixed>,
    ) -> Option<bool> {
        use IntPredicate::*;
        let (left, right) = (left.into(), right.into());
        let (low, gap, high) = match predicate {
            Eq | Ne => {
                let difference = self.linear(left).plus(-1, &self.linear(right))?.range();
                let differs = difference.min > 0 || difference.max < 0;
                return (differs || difference.min == difference.max).then_some(differs == (predicate == Ne));
            }
            Slt | Ult => (left, 1, right),
            Sle | Ule => (left, 0, right),
            Sgt | Ugt => (right, 1, left),
            Sge | Uge => (right, 0, left),
        };
        let unsigned = matches!(predicate, Ult | Ule | Ugt | Uge);
        let mut proves = |low: Mixed, gap: i64, high: Mixed| {
            self.fuel = FUEL;
            self.is_below(low, gap, high) && (!unsigned || self.is_below(0, 0, low))
        };
        if proves(low, gap, high) { Some(true) } else { proves(high, 1 - gap, low).then_some(false) }
    }
}
