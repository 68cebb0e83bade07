//! The rules of the `affine` dialect.

use std::iter::repeat_n;

use super::AffineOp;
use crate::Type;
use crate::verify::{Check, Verdict, ensure, shapes};

impl AffineOp {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        match self {
            Self::Apply(map) | Self::Min(map) | Self::Max(map) => {
                let fits =
                    map.results.len() == 1 || !map.results.is_empty() && !matches!(self, Self::Apply(_));
                ensure!(fits, "this op cannot take a map with {} results", map.results.len());
                shapes::closed(map)
                    .and(shapes::indices(&check.operands, map.dims + map.symbols))
                    .and(check.returns(Type::INDEX))
            }
            Self::Delinearize { basis } => {
                let count = check.results.len();
                ensure!(
                    count > 0 && [count, count - 1].contains(&basis.len()),
                    "a basis of {} cannot give {count} results",
                    basis.len()
                );
                ensure!(basis.iter().flatten().all(|&extent| extent > 0), "the basis must be positive");
                shapes::indices(&check.before_gaps::<1>(&[basis])?, 1)
                    .and(check.returns_all(repeat_n(&Type::INDEX, count)))
            }
        }
    }
}
