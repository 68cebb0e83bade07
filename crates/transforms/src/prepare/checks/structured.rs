//! Checks that the loops of a structured op stay inside its operands.

use tensorlift_ir::ops::{IntPredicate, ScalarOp, Structured};
use tensorlift_ir::{AffineExpr, AffineOperator, Mixed, Op, Value};

use super::{Checker, out_of_range};
use crate::prepare::build::{counting, loop_nest};

/// Adds `scale * expr` to a factor for each loop and a last, constant one. `None` if it is no such sum.
fn add_linear(expr: &AffineExpr, scale: i64, factors: &mut [i64]) -> Option<()> {
    let (position, amount) = match expr {
        AffineExpr::Dim(dim) => (*dim, scale),
        AffineExpr::Constant(constant) => (factors.len() - 1, constant.checked_mul(scale)?),
        AffineExpr::Symbol(_) => return None,
        AffineExpr::Binary(operator, sides) => {
            return match (operator, &sides.1) {
                (AffineOperator::Add, right) => {
                    add_linear(&sides.0, scale, factors).and(add_linear(right, scale, factors))
                }
                (AffineOperator::Mul, AffineExpr::Constant(by)) => {
                    add_linear(&sides.0, scale.checked_mul(*by)?, factors)
                }
                _ => None,
            };
        }
    };
    factors[position] = factors[position].checked_add(amount)?;
    Some(())
}

/// Inclusive bounds, not always tight, of an index that divides, when they are static.
fn static_bounds(expr: &AffineExpr, loops: &[Mixed]) -> Option<(i64, i64)> {
    let (operator, sides) = match expr {
        AffineExpr::Dim(dim) => return Some((0, loops[*dim].as_static()?.max(1) - 1)),
        AffineExpr::Constant(constant) => return Some((*constant, *constant)),
        AffineExpr::Symbol(_) => return None,
        AffineExpr::Binary(operator, sides) => (*operator, sides),
    };
    let ((low, high), right) = (static_bounds(&sides.0, loops)?, static_bounds(&sides.1, loops)?);
    match operator {
        AffineOperator::Add => low.checked_add(right.0).zip(high.checked_add(right.1)),
        _ if right.0 != right.1 => None,
        AffineOperator::Mul => {
            low.checked_mul(right.0).zip(high.checked_mul(right.0)).map(|(a, b)| (a.min(b), a.max(b)))
        }
        AffineOperator::Mod => (right.0 > 0).then(|| (0, right.0 - 1)),
        _ => operator.eval(low, right.0).zip(operator.eval(high, right.0)),
    }
}

impl Checker<'_, '_> {
    pub(super) fn structured(&mut self, op: Op, form: &Structured) {
        let mut loops: Vec<Option<Mixed>> = vec![None; form.iterators.len()];
        let mut computed = Vec::new();
        for (operand, map) in form.maps.iter().enumerate() {
            for (dimension, index) in map.results.iter().enumerate() {
                let extent = self.table.get(self.b, self.b.operand(op, operand), dimension);
                let Some(dim) = index.as_dim() else {
                    computed.push((index, extent, dimension));
                    continue;
                };
                let message = format_args!(
                    "dimension {dimension} of operand {operand} has extent {{}}, but its loop has extent {{}}"
                );
                self.equal(extent, *loops[dim].get_or_insert(extent), message);
            }
        }
        let loops: Vec<Mixed> = loops.into_iter().flatten().collect();
        for (index, extent, dimension) in computed {
            let inside = static_bounds(index, &loops).zip(extent.as_static());
            if !inside.is_some_and(|((low, high), extent)| low >= 0 && high < extent) {
                let empty = self.is_empty(&loops);
                self.computed_index(index, &loops, empty, extent, dimension);
            }
        }
    }

    fn computed_index(
        &mut self,
        index: &AffineExpr,
        loops: &[Mixed],
        empty: Value,
        extent: Mixed,
        dimension: usize,
    ) {
        let mut factors = vec![0; loops.len() + 1];
        if add_linear(index, 1, &mut factors).is_some() {
            let (start, mut axes) = (factors[loops.len()].into(), Vec::new());
            let mut ends = [start; 2];
            for (&size, &factor) in loops.iter().zip(&factors).filter(|(_, factor)| **factor != 0) {
                axes.push((size, factor.into()));
                let steps = self.b.sub(size, 1);
                let (reach, end) = (self.b.mul(steps, factor), &mut ends[usize::from(factor > 0)]);
                *end = self.b.add(*end, reach);
            }
            let cases = [empty, self.reaches_only(start, &axes, extent)];
            let holds = self.any(&cases);
            if self.b.constant(holds).is_none_or(|holds| holds.bits() == 0) {
                let operands = [
                    self.compare(IntPredicate::Slt, ends[0], 0),
                    self.b.index(ends[0]),
                    self.b.index(ends[1]),
                ];
                let outermost = self.b.apply(ScalarOp::Select, &operands);
                self.b.require(holds, &out_of_range(dimension), &[outermost.into(), extent]);
            }
            return;
        }
        // Only trying every value tells exactly where an index with a quotient or a remainder goes.
        let used = (0..loops.len()).map(|dim| if index.uses_dim(dim) { loops[dim] } else { 1.into() });
        loop_nest(self.b, &counting(&used.collect::<Vec<_>>()), &[], &[], &mut |b, positions, _| {
            let positions: Vec<Mixed> = positions.iter().map(|&position| position.into()).collect();
            let mut checker = Checker::new(b);
            checker.divisors(index, (&positions, &[]));
            let index = checker.b.affine(index, &positions, &[]);
            checker.inside(empty, index, extent, dimension);
            Vec::new()
        });
    }
}
