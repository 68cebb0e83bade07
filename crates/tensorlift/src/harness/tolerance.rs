//! How far two engines may differ on a program.

use tensorlift_ir::ops::{Combiner, Intrinsic, LinalgOp, Routine, ScalarOp, VectorOp};
use tensorlift_ir::{Elem, Func, Op, OpKind};

use crate::Tensor;

/// A relative error. Zero demands the same bits, NaN payloads aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Tolerance(f64);

/// Fewer elements than this do not show how large the values behind a result were.
const TELLING_COUNT: usize = 16;

impl Tolerance {
    /// What `op` allows for.
    pub fn of(func: &Func, op: Op) -> Self {
        let accumulates = || {
            let sums = |inner| {
                matches!(
                    func.kind(inner),
                    OpKind::Scalar(ScalarOp::AddF | ScalarOp::SubF | ScalarOp::MulF | ScalarOp::Fma)
                )
            };
            func.walk_regions(func.regions(op)).into_iter().any(sums)
        };
        let reordered = match func.kind(op) {
            OpKind::Scalar(scalar) | OpKind::Intrinsic(Intrinsic::Routine(Routine::Map(scalar)))
                if scalar.is_transcendental() =>
            {
                false
            }
            OpKind::Linalg(LinalgOp::Structured(form)) if !form.is_parallel() && accumulates() => true,
            OpKind::Linalg(LinalgOp::Softmax { .. })
            | OpKind::Vector(VectorOp::Reduction(Combiner::Add | Combiner::Mul))
            | OpKind::Intrinsic(Intrinsic::Routine(
                Routine::MatMul { .. } | Routine::Reduce(ScalarOp::AddF),
            )) => true,
            _ => return Self(0.0),
        };
        // Later ops carry an error of a few ULP on and may magnify it, so these leave room.
        let computed = func.results(op).first().or(func.operands(op).last());
        let (in_function, in_reduction) = match computed.map(|&value| func.ty(value).elem()) {
            Some(Elem::F64) => (1e-14, 1e-12),
            Some(Elem::F32) => (8e-6, 1e-4),
            Some(Elem::F16) => (8e-3, 2e-2),
            Some(Elem::BF16) => (4e-2, 1e-1),
            _ => (0.0, 0.0),
        };
        Self(if reordered { in_reduction } else { in_function })
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// Whether two printed lines differ only in numbers that are close. Floats print with six digits.
    pub fn allows_text(self, actual: &str, reference: &str) -> bool {
        let words = |line| str::split(line, [' ', ',', '(', ')', '[', ']']).filter(|word| !word.is_empty());
        let close = |(got, wanted): (&str, &str)| match (got.parse::<f64>(), wanted.parse::<f64>()) {
            _ if got == wanted => true,
            (Ok(got), Ok(wanted)) => {
                wanted.is_finite() && (got - wanted).abs() <= self.0.max(1e-5) * (wanted.abs() + 1.0)
            }
            _ => false,
        };
        self.0 > 0.0
            && words(actual).count() == words(reference).count()
            && words(actual).zip(words(reference)).all(close)
    }

    /// The positions at which `actual` is too far from `reference`, which has its type and shape.
    pub fn differences(self, actual: &Tensor, reference: &Tensor) -> impl Iterator<Item = usize> {
        let elem = reference.dtype().elem();
        let count = if actual.as_bytes() == reference.as_bytes() { 0 } else { reference.element_count() };
        let inexact = elem.is_float() && self.0 > 0.0;
        let typical = if inexact && count > 0 { typical_magnitude(reference) } else { 0.0 };
        // The smallest error can still tip the last rounding of a narrow result.
        let relative = self.0.max(match elem {
            Elem::F16 => 1e-3,
            Elem::BF16 => 8e-3,
            Elem::F32 => 1.2e-7,
            _ => 0.0,
        });
        (0..count).filter(move |&position| {
            let (got, wanted) = (actual.scalar(position), reference.scalar(position));
            if got.bits() == wanted.bits() || !elem.is_float() {
                return got.bits() != wanted.bits();
            }
            let (got, wanted) = (got.to_f64(), wanted.to_f64());
            let close =
                inexact && wanted.is_finite() && (got - wanted).abs() <= relative * (wanted.abs() + typical);
            !(close || got.is_nan() && wanted.is_nan())
        })
    }
}

/// What an element that cancellation left near zero is measured against: the median magnitude of a sample.
fn typical_magnitude(tensor: &Tensor) -> f64 {
    let count = tensor.element_count();
    let sample =
        (0..count).step_by((count / 1024) | 1).map(|position| tensor.scalar(position).to_f64().abs());
    let mut sample: Vec<f64> = sample.filter(|magnitude| magnitude.is_finite() && *magnitude > 0.0).collect();
    sample.sort_by(f64::total_cmp);
    let median = sample.get(sample.len() / 2).copied().unwrap_or(0.0);
    if count < TELLING_COUNT { median.max(1.0) } else { median }
}
