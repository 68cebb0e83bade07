//! A slice of a constant becomes a constant.

use tensorlift_ir::{Dense, Func, Mixed, Op, OpKind, Scalar};

use super::views::{SliceOp, verifies};
use crate::{PatternSet, Rewrite, rewrite};

/// The most elements that `is_small_sole_slice` lets through.
const SMALL_SLICE: i64 = 1024;

/// Folds each `tensor.extract_slice` of a dense constant that `control` accepts. The slice's
/// parameters must be literals.
pub fn fold_constant_slices(control: impl Fn(&Func, Op) -> bool + Send + Sync + 'static) -> PatternSet {
    PatternSet::new().with("slice-of-constant", move |func, op| slice_of_constant(func, op, &control))
}

/// The usual control of `fold_constant_slices`: the slice has at most 1024 elements, and nothing else
/// keeps the constant alive.
pub fn is_small_sole_slice(func: &Func, slice: Op) -> bool {
    func.uses(func.operand(slice, 0)).len() == 1
        && func.ty(func.result(slice)).element_count().is_some_and(|count| count <= SMALL_SLICE)
}

fn slice_of_constant(func: &Func, op: Op, control: &impl Fn(&Func, Op) -> bool) -> Option<Rewrite> {
    let (_, OpKind::Constant(dense @ Dense::Elements(..))) = func.producer(*func.operands(op).first()?)?
    else {
        return None;
    };
    let SliceOp { whole, part, slice, .. } = SliceOp::extract(func, op)?;
    let literals = |list: &[Mixed]| list.iter().map(|entry| entry.as_static()).collect::<Option<Vec<i64>>>();
    let (offsets, sizes, strides) =
        (literals(&slice.offsets)?, literals(&slice.sizes)?, literals(&slice.strides)?);
    let extents = func.ty(whole).static_shape()?;
    let in_bounds = |d: usize| verifies(Some(offsets[d]), Some(sizes[d]), Some(strides[d]), Some(extents[d]));
    if !(0..extents.len()).all(in_bounds) || !control(func, op) {
        return None;
    }
    let (dense, result) = (dense.clone(), func.ty(part).clone());
    // A stride of zero could make a constant of any size from a tiny one.
    let largest = func.ty(whole).element_count()?.max(SMALL_SLICE);
    let count = result.element_count().filter(|&count| count <= largest)?;
    rewrite(move |rw| {
        let element = |mut rest: i64| {
            let (mut position, mut step) = (0, 1);
            for d in (0..extents.len()).rev() {
                position += (offsets[d] + rest % sizes[d] * strides[d]) * step;
                (rest, step) = (rest / sizes[d], step * extents[d]);
            }
            dense.get(position as usize)
        };
        let elements: Vec<Scalar> = (0..count).map(element).collect();
        let folded = rw.value(OpKind::Constant(Dense::from_scalars(result.elem(), &elements)), &[], result);
        rw.replace(op, &[folded]);
    })
}
