//! The rules of the `vector` dialect.

use super::{Transfer, VectorOp};
use crate::TypeKind::{MemRef, Tensor, Vector};
use crate::verify::shapes::{self, alike, of_kind};
use crate::verify::{Check, Verdict, ensure, same};
use crate::{AffineExpr, Dim, Elem, Type};

/// The extents of a type that is known to be a vector.
pub(super) fn extents(vector: &Type) -> Vec<i64> {
    vector.static_shape().unwrap_or_default()
}

impl VectorOp {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        match self {
            Self::Broadcast => broadcast(check.exactly::<1>()?[0], check.result()?),
            Self::FromElements => {
                of_kind(check.result()?, Vector).and(shapes::elements(&check.operands, check.result()?))
            }
            Self::Step => {
                let ([], result) = (check.exactly()?, check.result()?);
                ensure!(
                    result.rank() == 1 && result.elem() == Elem::Index,
                    "expected a vector of indices, found {result}"
                );
                of_kind(result, Vector)
            }
            Self::Extract { position } => {
                part(check.before_gaps::<1>(&[position])?[0], position, check.result()?)
            }
            Self::Insert { position } => {
                let [source, dest] = check.before_gaps(&[position])?;
                part(dest, position, source).and(check.returns(dest))
            }
            Self::ExtractStridedSlice { offsets, sizes } => {
                let [source] = check.exactly()?;
                of_kind(source, Vector).and(window(source, offsets, sizes))?;
                check.returns(Type::vector(&[sizes, &extents(source)[sizes.len()..]].concat(), source.elem()))
            }
            Self::InsertStridedSlice { offsets } => {
                let [source, dest] = check.exactly()?;
                alike(&[source, dest], Vector)?;
                ensure!(source.rank() <= dest.rank(), "{source} has a higher rank than {dest}");
                let sizes = [vec![1; dest.rank() - source.rank()], extents(source)].concat();
                window(dest, offsets, &sizes).and(check.returns(dest))
            }
            Self::Shuffle { mask } => check.returns(shuffled(check.exactly()?, mask)?),
            Self::Transpose { permutation } => {
                let [source] = check.exactly()?;
                of_kind(source, Vector).and(shapes::permutation(permutation, source.rank()))?;
                check.returns(source.with_shape(&shapes::permuted(source.shape(), permutation)))
            }
            Self::ShapeCast => {
                let ([source], result) = (check.exactly()?, check.result()?);
                ensure!(
                    source.element_count() == result.element_count(),
                    "{source} and {result} have different numbers of elements"
                );
                alike(&[source, result], Vector)
            }
            Self::Bitcast => {
                let ([source], result) = (check.exactly()?, check.result()?);
                let rows = |ty: &Type| {
                    let mut shape = extents(ty);
                    (shape.pop().unwrap_or(1) * i64::from(ty.elem().bits()), ty.rank(), shape)
                };
                of_kind(source, Vector).and(of_kind(result, Vector))?;
                ensure!(
                    rows(source) == rows(result),
                    "the rows of {source} and {result} differ in number or in bits"
                );
                Ok(())
            }
            Self::Reduction(combiner) => {
                let ([source], accumulator) = check.leading()?;
                let scalar = &Type::from(source.elem());
                ensure!(
                    source.rank() <= 1 && accumulator.len() <= 1,
                    "expected a vector of rank 1 and at most an accumulator"
                );
                of_kind(source, Vector)?;
                combiner
                    .scalar_op(source.elem())
                    .verify_types(&[scalar, accumulator.first().unwrap_or(&scalar)], check.result()?)
            }
            Self::Load => row_access(check.accessed(0)?, check.result()?),
            Self::Store => check
                .accessed(1)
                .and_then(|memref| row_access(memref, check.operands[0]))
                .and(check.returns_nothing()),
            Self::TransferRead(transfer) => {
                let ([source], rest) = check.leading()?;
                let (indices, rest) = rest.split_at_checked(source.rank()).ok_or("an index is missing")?;
                let (padding, mask) = rest.split_first().ok_or("the padding is missing")?;
                same("the padding", padding, &source.elem().into()).and(transfer.verify(
                    source,
                    indices,
                    check.result()?,
                    mask,
                ))
            }
            Self::TransferWrite(transfer) => {
                let ([vector, dest], rest) = check.leading()?;
                let (indices, mask) = rest.split_at_checked(dest.rank()).ok_or("an index is missing")?;
                ensure!(transfer.permutation_map.as_projection().is_some(), "a write cannot broadcast");
                transfer
                    .verify(dest, indices, vector, mask)
                    .and(check.returns_all(Some(dest).filter(|dest| dest.is_tensor())))
            }
            Self::Print(_) => {
                let printable = matches!(check.operands[..], [] | [_])
                    && check.operands.iter().all(|ty| ty.is_scalar() || ty.is_vector());
                ensure!(printable, "only one scalar or vector can be printed");
                check.returns_nothing()
            }
            Self::PrintString(_) => check.exactly::<0>().and(check.returns_nothing()),
        }
    }
}

fn broadcast(source: &Type, result: &Type) -> Verdict {
    let stretches = source
        .shape()
        .iter()
        .rev()
        .zip(result.shape().iter().rev())
        .all(|(from, to)| from == to || *from == Some(1));
    let fits = (source.is_scalar() || source.is_vector())
        && source.elem() == result.elem()
        && source.rank() <= result.rank();
    ensure!(fits && stretches, "{source} cannot be broadcast to {result}");
    of_kind(result, Vector)
}

/// `part` is what lies at `position` in `whole`.
fn part(whole: &Type, position: &[Dim], part: &Type) -> Verdict {
    of_kind(whole, Vector)?;
    let rest =
        whole.shape().get(position.len()..).ok_or_else(|| format!("the position is too long for {whole}"))?;
    for (dimension, (index, extent)) in position.iter().zip(extents(whole)).enumerate() {
        let index = index.unwrap_or(0);
        ensure!(
            (0..extent).contains(&index),
            "index {index} is out of range for dimension {dimension} of extent {extent}"
        );
    }
    same("the part", part, &if rest.is_empty() { whole.elem().into() } else { whole.with_shape(rest) })
}

fn window(whole: &Type, offsets: &[i64], sizes: &[i64]) -> Verdict {
    ensure!(
        offsets.len() == sizes.len() && sizes.len() <= whole.rank(),
        "{} offsets and {} sizes do not fit {whole}",
        offsets.len(),
        sizes.len()
    );
    for (dimension, ((&offset, &size), extent)) in offsets.iter().zip(sizes).zip(extents(whole)).enumerate() {
        let fits = offset >= 0 && size > 0 && offset.saturating_add(size) <= extent;
        ensure!(fits, "{size} elements from {offset} do not fit dimension {dimension} of extent {extent}");
    }
    Ok(())
}

fn shuffled([first, second]: [&Type; 2], mask: &[i64]) -> Verdict<Type> {
    alike(&[first, second], Vector)?;
    ensure!(
        first.shape().get(1..) == second.shape().get(1..),
        "{first} and {second} may differ only in their first extent"
    );
    let count: i64 = [first, second].iter().map(|ty| extents(ty).first().copied().unwrap_or(1)).sum();
    let outside = mask.iter().find(|&entry| !(-1..count).contains(entry));
    ensure!(outside.is_none(), "the mask entry {} is out of range for {count} rows", outside.unwrap_or(&0));
    Ok(first.with_shape(&[&[Some(mask.len() as i64)], first.shape().get(1..).unwrap_or_default()].concat()))
}

fn row_access(memref: &Type, vector: &Type) -> Verdict {
    of_kind(vector, Vector)?;
    ensure!(memref.elem() == vector.elem(), "{memref} and {vector} have different element types");
    ensure!(vector.rank() <= memref.rank(), "{vector} has a higher rank than {memref}");
    let contiguous = vector.element_count() == Some(1) || memref.layout().strides.last() == Some(&Some(1));
    ensure!(contiguous, "the last dimension of {memref} must have stride 1");
    Ok(())
}

impl Transfer {
    fn verify(&self, source: &Type, indices: &[&Type], vector: &Type, mask: &[&Type]) -> Verdict {
        of_kind(source, if source.is_memref() { MemRef } else { Tensor }).and(of_kind(vector, Vector))?;
        ensure!(source.elem() == vector.elem(), "{source} and {vector} have different element types");
        let map = &self.permutation_map;
        let fits = (map.dims, map.symbols, map.results.len()) == (source.rank(), 0, vector.rank());
        ensure!(fits, "{map} does not map the dimensions of {source} to those of {vector}");
        ensure!(
            self.in_bounds.len() == vector.rank(),
            "`in_bounds` needs one entry per dimension of {vector}"
        );
        let mut walked = Vec::new();
        for (expr, &extent) in
            map.results.iter().zip(vector.shape()).filter(|(expr, _)| **expr != AffineExpr::Constant(0))
        {
            walked.push((
                expr.as_dim().ok_or_else(|| format!("each result of {map} must be a dimension or 0"))?,
                extent,
            ));
        }
        // The mask has the source's order of dimensions, and none that is broadcast.
        walked.sort_unstable();
        let (dims, mut shape): (Vec<usize>, Vec<Dim>) = walked.into_iter().unzip();
        shapes::distinct_dimensions(&dims, source.rank()).and(shapes::indices(indices, source.rank()))?;
        shape.extend(shape.is_empty().then_some(Some(1)));
        let expected = Type::new(Vector, &shape, Elem::I1);
        crate::verify::same_types("masks", mask.iter().copied(), self.masked.then_some(&expected))
    }
}
