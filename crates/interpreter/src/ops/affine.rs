//! The `affine` dialect's index arithmetic.

use tensorlift_ir::ops::AffineOp;
use tensorlift_ir::{AffineExpr, Error, Result};

use crate::datum::{Data, Operands, one};
use crate::decode::Step;

pub fn eval(expression: &AffineExpr, dims: &[i64], symbols: &[i64]) -> Result<i64> {
    expression.eval(dims, symbols).ok_or_else(|| Error::unlocated("an affine divisor is not positive"))
}

pub fn run(op: &AffineOp, step: &Step, mut operands: Operands) -> Result<Data> {
    match op {
        AffineOp::Apply(map) | AffineOp::Min(map) | AffineOp::Max(map) => {
            let (dims, symbols) = (operands.indices(map.dims), operands.indices(map.symbols));
            let pick = if matches!(op, AffineOp::Max(_)) { i64::max } else { i64::min };
            let mut values = map.results.iter().map(|result| eval(result, &dims, &symbols));
            let first = values.next().unwrap_or(Ok(0))?;
            one(values.try_fold(first, |best, value| value.map(|value| pick(best, value)))?)
        }
        AffineOp::Delinearize { basis } => {
            let (mut rest, basis) = (operands.index(), operands.mixed(basis));
            let mut digits = Data::new();
            for &extent in basis.iter().rev().take(step.results.len() - 1) {
                require!(extent > 0, "the basis has extent {extent}, which is not positive");
                digits.push(rest.rem_euclid(extent).into());
                rest = rest.div_euclid(extent);
            }
            digits.push(rest.into());
            digits.reverse();
            Ok(digits)
        }
    }
}
