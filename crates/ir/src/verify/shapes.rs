//! Rules on shapes that several dialects share.

use super::{Verdict, ensure};
use crate::ops::Reassociation;
use crate::{AffineExpr, AffineMap, Dim, SliceSpec, Type, TypeKind};

pub fn of_kind(ty: &Type, kind: TypeKind) -> Verdict {
    let name = match kind {
        TypeKind::Scalar => "a scalar",
        TypeKind::Vector => "a vector",
        TypeKind::Tensor => "a ranked tensor",
        TypeKind::MemRef => "a ranked memref",
        TypeKind::UnrankedTensor => "an unranked tensor",
        TypeKind::UnrankedMemRef => "an unranked memref",
    };
    ensure!(ty.kind() == kind, "expected {name}, found {ty}");
    Ok(())
}

/// All of `types` are of one kind and have one element type.
pub fn alike(types: &[&Type], kind: TypeKind) -> Verdict {
    types.iter().try_for_each(|ty| {
        ensure!(ty.elem() == types[0].elem(), "{} and {ty} have different element types", types[0]);
        of_kind(ty, kind)
    })
}

pub fn indices(types: &[&Type], count: usize) -> Verdict {
    ensure!(types.len() == count, "expected {count} index operands, found {}", types.len());
    types.iter().try_for_each(|ty| super::same("an index operand", ty, &Type::INDEX))
}

pub fn dims_agree(left: Dim, right: Dim) -> bool {
    left.zip(right).is_none_or(|(left, right)| left == right)
}

pub fn shapes_agree(left: &[Dim], right: &[Dim]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(&left, &right)| dims_agree(left, right))
}

/// The two types may have the same shape at run time.
pub fn compatible(left: &Type, right: &Type) -> Verdict {
    let agree = !left.is_ranked() || !right.is_ranked() || shapes_agree(left.shape(), right.shape());
    ensure!(agree, "{left} and {right} have different shapes");
    Ok(())
}

pub fn dimension(dimension: usize, rank: usize) -> Verdict {
    ensure!(dimension < rank, "dimension {dimension} is out of range for rank {rank}");
    Ok(())
}

pub fn distinct_dimensions(dimensions: &[usize], rank: usize) -> Verdict {
    for (position, &entry) in dimensions.iter().enumerate() {
        dimension(entry, rank)?;
        ensure!(!dimensions[..position].contains(&entry), "dimension {entry} is named twice");
    }
    Ok(())
}

pub fn permutation(permutation: &[usize], rank: usize) -> Verdict {
    ensure!(permutation.len() == rank, "{permutation:?} is not a permutation of {rank} dimensions");
    distinct_dimensions(permutation, rank)
}

pub fn permuted<T: Copy>(entries: &[T], permutation: &[usize]) -> Vec<T> {
    permutation.iter().map(|&position| entries[position]).collect()
}

/// The map uses only the dimensions and symbols that it declares.
pub fn closed(map: &AffineMap) -> Verdict {
    fn is_closed(expr: &AffineExpr, map: &AffineMap) -> bool {
        match expr {
            AffineExpr::Dim(position) => *position < map.dims,
            AffineExpr::Symbol(position) => *position < map.symbols,
            AffineExpr::Constant(_) => true,
            AffineExpr::Binary(_, sides) => is_closed(&sides.0, map) && is_closed(&sides.1, map),
        }
    }
    ensure!(map.results.iter().all(|expr| is_closed(expr, map)), "{map} uses an input that it lacks");
    Ok(())
}

/// `part` is the slice `spec` of `whole`, less some unit dimensions, and is not statically out of range.
pub fn slice(spec: &SliceSpec, whole: &Type, part: &Type) -> Verdict {
    for (list, name) in [(&spec.offsets, "offsets"), (&spec.sizes, "sizes"), (&spec.strides, "strides")] {
        ensure!(list.len() == whole.rank(), "{whole} needs {} {name}, not {}", whole.rank(), list.len());
    }
    let negative = spec.offsets.iter().chain(&spec.sizes).flatten().find(|&&entry| entry < 0);
    ensure!(negative.is_none(), "an offset or size is negative: {}", negative.unwrap_or(&0));
    ensure!(
        spec.dropped(part.shape()).is_some(),
        "the slice is a {}, not a {part}",
        part.with_shape(&spec.sizes)
    );
    for (dimension, &extent) in whole.shape().iter().enumerate() {
        let (Some(extent), Some(offset)) = (extent, spec.offsets[dimension]) else { continue };
        let last = match (spec.sizes[dimension], spec.strides[dimension]) {
            (Some(size @ 1..), Some(stride)) => {
                i128::from(offset) + i128::from(size - 1) * i128::from(stride)
            }
            _ => continue,
        };
        let outside = [offset.into(), last].into_iter().find(|index| !(0..extent.into()).contains(index));
        ensure!(
            outside.is_none(),
            "index {} is out of range for dimension {dimension} of extent {extent}",
            outside.unwrap_or(0)
        );
    }
    Ok(())
}

pub fn reassociation(groups: &Reassociation, collapsed: &Type, expanded: &Type) -> Verdict {
    ensure!(
        groups.len() == collapsed.rank(),
        "{collapsed} needs {} groups, not {}",
        collapsed.rank(),
        groups.len()
    );
    if groups.is_empty() {
        ensure!(
            expanded.shape().iter().all(|&extent| dims_agree(extent, Some(1))),
            "{expanded} has more than one element"
        );
        return Ok(());
    }
    let in_order = groups.iter().flatten().copied().eq(0..expanded.rank())
        && groups.iter().all(|group| !group.is_empty());
    ensure!(in_order, "the groups {groups:?} must list the dimensions of {expanded} in order");
    let expected = expanded.collapsed(groups);
    ensure!(expected.shape() == collapsed.shape(), "{expanded} collapses to {expected}, not {collapsed}");
    Ok(())
}

pub fn output_shape(output_shape: &[Dim], result: &Type) -> Verdict {
    let fits = shapes_agree(output_shape, result.shape())
        && output_shape.iter().flatten().all(|&extent| extent >= 0);
    ensure!(fits, "the output shape does not fit {result}");
    Ok(())
}

/// The rules of `tensor.reshape` and `memref.reshape`, whose operand `shape` is of the given kind.
pub fn reshape(source: &Type, shape: &Type, result: &Type, kind: TypeKind) -> Verdict {
    of_kind(shape, kind)?;
    ensure!(
        shape.rank() == 1 && !shape.elem().is_float(),
        "the shape must be a list of integers, not {shape}"
    );
    let same_family = [source, result]
        .iter()
        .all(|ty| (ty.is_tensor(), ty.is_memref()) == (shape.is_tensor(), shape.is_memref()));
    ensure!(same_family && source.elem() == result.elem(), "{source} cannot become {result}");
    if result.is_ranked() {
        ensure!(
            shape.shape()[0] == Some(result.rank() as i64),
            "{shape} does not hold one extent per dimension of {result}"
        );
        let fits = !source.is_ranked() || dims_agree(source.element_count(), result.element_count());
        ensure!(fits, "{source} and {result} have different numbers of elements");
    }
    Ok(())
}

/// `scalars` are exactly the elements of `shaped`.
pub fn elements(scalars: &[&Type], shaped: &Type) -> Verdict {
    ensure!(
        shaped.element_count() == Some(scalars.len() as i64),
        "{} elements do not make a {shaped}",
        scalars.len()
    );
    scalars.iter().try_for_each(|scalar| super::same("each element", scalar, &shaped.elem().into()))
}
