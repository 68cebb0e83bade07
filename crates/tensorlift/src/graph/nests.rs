//! Shape rules and loop nests that the builder's ops share.

use ndarray::Axis;
use tensorlift_ir::ops::IteratorKind;
use tensorlift_ir::{AffineExpr, AffineMap, Builder, Dim, Elem, Mixed, Value};

use super::Built;
use crate::signature::show_shape;

pub(super) fn shape(b: &Builder<'_>, value: Value) -> String {
    show_shape(b.ty(value).shape())
}

/// The position of `axis`, which `value` must have.
pub(super) fn axis_of(b: &Builder<'_>, value: Value, Axis(axis): Axis) -> Built<usize> {
    if axis < b.ty(value).rank() {
        Ok(axis)
    } else {
        Err(format!("shape {} has no axis {axis}", shape(b, value)))
    }
}

/// Whether two extents may be equal in some call.
pub(super) fn may_agree(left: Dim, right: Dim) -> bool {
    left.zip(right).is_none_or(|(left, right)| left == right)
}

/// A new tensor of `sizes`, whose elements `body` makes from those of `inputs`.
pub(super) fn generate(
    b: &mut Builder<'_>,
    sizes: &[Mixed],
    elem: Elem,
    inputs: &[(Value, AffineMap)],
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Value {
    let output = (b.empty(sizes, elem), AffineMap::identity(sizes.len()));
    let iterators = vec![IteratorKind::Parallel; sizes.len()];
    let op = b.generic(inputs, &[output], iterators, |b, elements| vec![body(b, &elements[..inputs.len()])]);
    b.result(op)
}

pub(super) fn filled(b: &mut Builder<'_>, sizes: &[Mixed], scalar: Value) -> Value {
    let empty = b.empty(sizes, b.ty(scalar).elem());
    let op = b.fill(scalar, empty);
    b.result(op)
}

/// The sizes that lists of sizes broadcast to, or `None` if they cannot.
pub(super) fn common_sizes(lists: &[Vec<Mixed>]) -> Option<Vec<Mixed>> {
    let mut common = vec![Mixed::Static(1); lists.iter().map(Vec::len).max().unwrap_or(0)];
    for list in lists {
        for (common, &size) in common.iter_mut().rev().zip(list.iter().rev()) {
            match (*common, size) {
                (_, Mixed::Static(1)) | (Mixed::Static(0 | 2..), Mixed::Dynamic(_)) => {}
                (Mixed::Static(1), _) | (Mixed::Dynamic(_), Mixed::Static(_)) => *common = size,
                _ if may_agree(common.as_static(), size.as_static()) => {}
                _ => return None,
            }
        }
    }
    Some(common)
}

/// How an array of `shape` is indexed by loops over `sizes`, aligned at the end. `None` if it does not
/// broadcast to them.
pub(super) fn broadcast_indices(shape: &[Dim], sizes: &[Mixed]) -> Option<Vec<AffineExpr>> {
    let first = sizes.len().checked_sub(shape.len())?;
    let index = |(axis, &extent): (usize, &Dim)| match sizes[axis].as_static() {
        size if extent == Some(1) && size != Some(1) => Some(AffineExpr::Constant(0)),
        size => may_agree(extent, size).then_some(AffineExpr::Dim(axis)),
    };
    (first..).zip(shape).map(index).collect()
}

/// Applies `body` to each element of `operands`, which are broadcast to `sizes`.
pub(super) fn map_to(
    b: &mut Builder<'_>,
    sizes: &[Mixed],
    elem: Elem,
    operands: &[Value],
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Built {
    let input = |&operand: &Value| {
        let indices = broadcast_indices(b.ty(operand).shape(), sizes).ok_or_else(|| {
            format!("shape {} does not broadcast to {}", shape(b, operand), show_shape(&Mixed::shape(sizes)))
        })?;
        Ok((operand, AffineMap::new(sizes.len(), indices)))
    };
    let tensors = operands.iter().filter(|&&operand| b.ty(operand).is_tensor());
    let inputs = tensors.map(input).collect::<Built<Vec<_>>>()?;
    Ok(generate(b, sizes, elem, &inputs, |b, elements| {
        let mut elements = elements.iter().copied();
        let scalar = |&operand: &Value| {
            b.ty(operand).is_tensor().then(|| elements.next()).flatten().unwrap_or(operand)
        };
        let scalars: Vec<Value> = operands.iter().map(scalar).collect();
        body(b, &scalars)
    }))
}

/// Applies `body` to each element of `operands`, which are broadcast to each other.
pub(super) fn map(
    b: &mut Builder<'_>,
    elem: Elem,
    operands: &[Value],
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Built {
    let lists: Vec<Vec<Mixed>> = operands.iter().map(|&operand| b.dims(operand)).collect();
    let sizes = common_sizes(&lists).ok_or_else(|| {
        let shapes: Vec<String> = operands.iter().map(|&operand| shape(b, operand)).collect();
        format!("shapes {} do not broadcast together", shapes.join(" and "))
    })?;
    map_to(b, &sizes, elem, operands, body)
}
