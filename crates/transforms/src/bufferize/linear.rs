//! Comparisons of indices, as linear forms.
//!
//! A form is expanded from its latest value backwards, and only until the answer shows. So the running
//! offsets of a long concat, which each depend on all before them, compare in constant time.

use smallvec::SmallVec;
use tensorlift_ir::ops::{Intrinsic, ScalarOp};
use tensorlift_ir::{Func, Mixed, Op, OpKind, Value};

use super::facts::Facts;

/// How many values one comparison may expand.
const FUEL: usize = 48;
/// A form that has grown past this many terms is not going to cancel.
const TERM_LIMIT: usize = 6;

/// A constant plus multiples of values, wrapping as `index` arithmetic does.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Linear {
    constant: i64,
    terms: SmallVec<[(Value, i64); 2]>,
}

impl<T: Into<Mixed>> From<T> for Linear {
    fn from(index: T) -> Self {
        match index.into() {
            Mixed::Static(constant) => Self { constant, terms: SmallVec::new() },
            Mixed::Dynamic(value) => Self { constant: 0, terms: [(value, 1)].into_iter().collect() },
        }
    }
}

impl Linear {
    /// `self + factor * other`
    pub fn plus(mut self, factor: i64, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for (value, multiple) in other.terms {
            let multiple = self.take(value).wrapping_add(multiple.wrapping_mul(factor));
            self.terms.extend((multiple != 0).then_some((value, multiple)));
        }
        self
    }

    /// Removes the term of `value`, and returns its factor.
    pub fn take(&mut self, value: Value) -> i64 {
        self.terms.iter().position(|term| term.0 == value).map_or(0, |slot| self.terms.swap_remove(slot).1)
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().map(|term| term.0)
    }
}

impl Facts {
    fn definition(&self, func: &Func, value: Value) -> Option<Linear> {
        let checked = || Some(self.representative(value.into())).filter(|&equal| equal != value.into());
        let computed = |(op, kind): (Op, &OpKind)| {
            let operand = |index| func.resolve(func.operand(op, index));
            match kind {
                OpKind::Constant(_) => func.constant_int(value).map(Linear::from),
                OpKind::Scalar(ScalarOp::AddI) => Some(Linear::from(operand(0)).plus(1, operand(1))),
                OpKind::Scalar(ScalarOp::SubI) => Some(Linear::from(operand(0)).plus(-1, operand(1))),
                OpKind::Scalar(ScalarOp::MulI) => match (operand(0), operand(1)) {
                    (Mixed::Static(factor), other) | (other, Mixed::Static(factor)) => {
                        Some(Linear::default().plus(factor, other))
                    }
                    _ => None,
                },
                OpKind::Intrinsic(Intrinsic::CheckIndex { .. } | Intrinsic::CheckEqual(_)) => {
                    Some(operand(0).into())
                }
                _ => None,
            }
        };
        func.producer(value).and_then(computed).or_else(|| checked().map(Linear::from))
    }

    /// Expands the values of `form` that are `eligible`, until it is `done` or none is left.
    fn expand(
        &self,
        func: &Func,
        mut form: Linear,
        eligible: impl Fn(Value) -> bool,
        done: impl Fn(&Linear) -> bool,
    ) -> Linear {
        for _ in 0..FUEL {
            if done(&form) || form.terms.len() > TERM_LIMIT {
                break;
            }
            let defined = form.values().filter(|&value| eligible(value));
            let defined = defined.filter_map(|value| Some((value, self.definition(func, value)?)));
            let Some((value, definition)) = defined.max_by_key(|(value, _)| self.rank(func, *value)) else {
                break;
            };
            let factor = form.take(value);
            form = form.plus(factor, definition);
        }
        form
    }

    /// `form` in terms of values that are defined outside `op`, as far as that goes.
    pub fn expand_inside(&self, func: &Func, form: impl Into<Linear>, op: Op) -> Linear {
        self.expand(func, form.into(), |value| func.is_defined_inside(value, op), |_| false)
    }

    /// `left - right`, when that is a constant.
    pub fn difference(&self, func: &Func, left: impl Into<Linear>, right: impl Into<Linear>) -> Option<i64> {
        let form = self.expand(func, left.into().plus(-1, right), |_| true, |form| form.terms.is_empty());
        form.terms.is_empty().then_some(form.constant)
    }

    pub fn equal(&self, func: &Func, left: impl Into<Linear>, right: impl Into<Linear>) -> bool {
        self.difference(func, left, right) == Some(0)
    }

    /// Whether `left <= right`, for two positions in one dimension of a tensor.
    pub fn at_most(&self, func: &Func, left: impl Into<Linear>, right: impl Into<Linear>) -> bool {
        let is_natural = |form: &Linear| {
            form.constant >= 0
                && form.terms.iter().all(|&(value, factor)| factor > 0 && self.sizes.contains(value))
        };
        is_natural(&self.expand(func, right.into().plus(-1, left), |_| true, is_natural))
    }
}
