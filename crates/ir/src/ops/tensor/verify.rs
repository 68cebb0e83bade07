//! The rules of the `tensor` dialect.

use std::iter::repeat_n;

use super::TensorOp;
use crate::TypeKind::Tensor;
use crate::ops::ScfOp;
use crate::verify::shapes::{self, alike, of_kind};
use crate::verify::{Check, Verdict, ensure, same};
use crate::{Dim, Elem, OpKind, Type};

fn any_tensor(ty: &Type) -> Verdict {
    ensure!(ty.is_tensor(), "expected a tensor, found {ty}");
    Ok(())
}

impl TensorOp {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        if let Self::ParallelInsertSlice(spec) = self {
            let [source, dest] = check.before_gaps(&[&spec.offsets, &spec.sizes, &spec.strides])?;
            ensure!(
                check.parent() == Some(&OpKind::Scf(ScfOp::InParallel)),
                "this op belongs in `scf.forall.in_parallel`"
            );
            return alike(&[source, dest], Tensor)
                .and(check.returns_nothing())
                .and_then(|()| shapes::slice(spec, dest, source));
        }
        let result = check.result()?;
        match self {
            Self::Empty => check.before_gaps::<0>(&[result.shape()]).and(of_kind(result, Tensor)),
            Self::Dim => any_tensor(check.dimension_source()?),
            Self::Rank => any_tensor(check.exactly::<1>()?[0]).and(check.returns(Type::INDEX)),
            Self::Cast | Self::Bitcast => {
                let [source] = check.exactly()?;
                let (from, to) = (source.elem(), result.elem());
                let reinterprets =
                    *self == Self::Bitcast && from.bits() == to.bits() && ![from, to].contains(&Elem::Index);
                ensure!(from == to || reinterprets, "this op cannot convert {source} to {result}");
                any_tensor(source).and(any_tensor(result)).and(shapes::compatible(source, result))
            }
            Self::Extract => {
                let ([source], indices) = check.leading()?;
                of_kind(source, Tensor).and(shapes::indices(indices, source.rank()))?;
                check.returns(Type::from(source.elem()))
            }
            Self::Insert => {
                let ([scalar, dest], indices) = check.leading()?;
                of_kind(dest, Tensor).and(shapes::indices(indices, dest.rank()))?;
                same("the element", scalar, &dest.elem().into()).and(check.returns(dest))
            }
            Self::FromElements => of_kind(result, Tensor).and(shapes::elements(&check.operands, result)),
            Self::Splat => {
                let [scalar] = check.before_gaps(&[result.shape()])?;
                of_kind(result, Tensor).and(same("the element", scalar, &result.elem().into()))
            }
            Self::Generate => check.before_gaps::<0>(&[result.shape()]).and(element_region(check, result)),
            Self::ExtractSlice(spec) => {
                let [source] = check.before_gaps(&[&spec.offsets, &spec.sizes, &spec.strides])?;
                alike(&[source, result], Tensor).and(shapes::slice(spec, source, result))
            }
            Self::InsertSlice(spec) | Self::ParallelInsertSlice(spec) => {
                let [source, dest] = check.before_gaps(&[&spec.offsets, &spec.sizes, &spec.strides])?;
                alike(&[source, dest], Tensor).and(shapes::slice(spec, dest, source)).and(check.returns(dest))
            }
            Self::CollapseShape(groups) => {
                let [source] = check.exactly()?;
                alike(&[source, result], Tensor).and(shapes::reassociation(groups, result, source))
            }
            Self::ExpandShape { groups, output_shape } => {
                let [source] = check.before_gaps(&[output_shape])?;
                alike(&[source, result], Tensor).and(shapes::reassociation(groups, source, result))?;
                shapes::output_shape(output_shape, result)
            }
            Self::Reshape => {
                check.exactly().and_then(|[source, shape]| shapes::reshape(source, shape, result, Tensor))
            }
            Self::Concat { dimension } => concat(&check.operands, *dimension, result),
            Self::Pad { low, high, .. } => {
                let [source] = check.before_gaps(&[low, high])?;
                pad(source, low, high, result).and(element_region(check, result))
            }
            Self::Gather { dims, .. } => {
                check.exactly().and_then(|[source, indices]| gather(source, indices, dims, result))
            }
            Self::Scatter { dims } => {
                let [source, dest, indices] = check.exactly()?;
                gather(dest, indices, dims, source).and(check.returns(dest))
            }
        }
    }
}

fn element_region(check: &Check, result: &Type) -> Verdict {
    of_kind(result, Tensor)?;
    check.yields(check.region(0, repeat_n(&Type::INDEX, result.rank()))?, [&result.elem().into()])
}

fn concat(inputs: &[&Type], dimension: usize, result: &Type) -> Verdict {
    let first = inputs.first().ok_or("there is nothing to concatenate")?;
    alike(inputs, Tensor)
        .and(alike(&[first, result], Tensor))
        .and(shapes::dimension(dimension, first.rank()))?;
    let mut shape = first.shape().to_vec();
    for input in &inputs[1..] {
        ensure!(input.rank() == first.rank(), "{first} and {input} have different ranks");
        for (position, (joined, &extent)) in shape.iter_mut().zip(input.shape()).enumerate() {
            if position == dimension {
                *joined = joined.zip(extent).map(|(sum, extent)| sum.saturating_add(extent));
            } else {
                ensure!(
                    shapes::dims_agree(*joined, extent),
                    "{input} differs from an earlier input in dimension {position}"
                );
                *joined = joined.or(extent);
            }
        }
    }
    ensure!(
        shapes::shapes_agree(&shape, result.shape()),
        "the inputs make a {}, not a {result}",
        first.with_shape(&shape)
    );
    Ok(())
}

fn pad(source: &Type, low: &[Dim], high: &[Dim], result: &Type) -> Verdict {
    alike(&[source, result], Tensor)?;
    let rank = source.rank();
    ensure!(
        [low.len(), high.len(), result.rank()] == [rank; 3],
        "the amounts and the result must have rank {rank}"
    );
    for (dimension, &extent) in result.shape().iter().enumerate() {
        let parts = [source.shape()[dimension], low[dimension], high[dimension]];
        let Some(padded) = parts.into_iter().map(|part| part.map(i128::from)).sum::<Option<i128>>() else {
            continue;
        };
        ensure!(
            extent.map(i128::from) == Some(padded),
            "dimension {dimension} of {result} must have extent {padded}"
        );
    }
    Ok(())
}

/// `picked` is what `indices` pick from the dimensions `dims` of `whole`, with or without those.
fn gather(whole: &Type, indices: &Type, dims: &[usize], picked: &Type) -> Verdict {
    alike(&[whole, picked], Tensor)
        .and(of_kind(indices, Tensor))
        .and(shapes::distinct_dimensions(dims, whole.rank()))?;
    ensure!(
        !dims.is_empty() && dims.is_sorted(),
        "the dimensions {dims:?} must be one or more, in increasing order"
    );
    ensure!(!indices.elem().is_float(), "the indices must be integers, not {indices}");
    let batch = indices.shape().strip_suffix(&[Some(dims.len() as i64)]);
    let batch = batch
        .ok_or_else(|| format!("the last extent of {indices} must be {}, one per dimension", dims.len()))?;
    let [full, reduced] = [Some(Some(1)), None].map(|indexed| {
        let window = whole.shape().iter().enumerate();
        let window = window.filter_map(
            |(dimension, &extent)| if dims.contains(&dimension) { indexed } else { Some(extent) },
        );
        whole.with_shape(&batch.iter().copied().chain(window).collect::<Vec<_>>())
    });
    ensure!(*picked == full || *picked == reduced, "expected {full} or {reduced}, found {picked}");
    Ok(())
}
