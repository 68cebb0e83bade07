//! The rules of the `memref` and `bufferization` dialects. What a layout fixes, compiled code assumes,
//! so a view's type may say nothing that its source does not imply.

use std::iter::once;

use super::{BufferizationOp, MemRefOp};
use crate::TypeKind::{MemRef, Tensor};
use crate::ops::Reassociation;
use crate::verify::shapes::{self, alike, dims_agree, of_kind};
use crate::verify::{Check, Verdict, ensure, same};
use crate::{Dim, Item, SliceSpec, Strided, Type};

fn any_memref(ty: &Type) -> Verdict {
    ensure!(ty.is_memref(), "expected a memref, found {ty}");
    Ok(())
}

/// `declared` fixes nothing but what `actual` has.
fn implied(declared: Dim, actual: Dim) -> bool {
    declared.is_none() || declared == actual
}

fn is_row_major(ty: &Type) -> bool {
    ty.explicit_layout()
        .is_none_or(|layout| *layout == Strided::row_major(ty.shape()) && !layout.strides.contains(&None))
}

/// `result` may stand for `inferred`, which has its shape. The stride of a unit dimension is never used.
fn describes(result: &Type, inferred: &Type) -> Verdict {
    let (declared, actual) = (result.layout(), inferred.layout());
    let strides = declared.strides.iter().zip(&actual.strides).zip(result.shape());
    let fits = implied(declared.offset, actual.offset)
        && strides
            .into_iter()
            .all(|((&declared, &actual), &extent)| extent == Some(1) || implied(declared, actual));
    ensure!(fits, "the result must be {inferred}, not {result}");
    Ok(())
}

impl MemRefOp {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        match self {
            Self::Alloc { .. } | Self::Alloca { .. } => {
                let result = check.result()?;
                ensure!(is_row_major(result), "only row-major memrefs can be allocated, not {result}");
                check.before_gaps::<0>(&[result.shape()]).and(of_kind(result, MemRef))
            }
            Self::Dealloc { .. } => any_memref(check.exactly::<1>()?[0]).and(check.returns_nothing()),
            Self::GetGlobal(name) => match check.symbol(name) {
                Some(Item::Global(global)) => check.exactly::<0>().and(check.returns(&global.ty)),
                _ => Err(format!("there is no global @{name}")),
            },
            Self::Load => check.returns(Type::from(check.accessed(0)?.elem())),
            Self::Store => {
                let elem = check.accessed(1)?.elem();
                same("the element", check.operands[0], &elem.into()).and(check.returns_nothing())
            }
            Self::Prefetch { .. } => check.accessed(0).and(check.returns_nothing()),
            Self::Copy => check
                .exactly()
                .and_then(|[source, target]| convertible(source, target))
                .and(check.returns_nothing()),
            Self::Dim => any_memref(check.dimension_source()?),
            Self::Rank => any_memref(check.exactly::<1>()?[0]).and(check.returns(Type::INDEX)),
            Self::Cast => cast(check.exactly::<1>()?[0], check.result()?),
            Self::Subview(spec) => subview(check, spec),
            Self::ReinterpretCast(spec) => reinterpret_cast(
                check.before_gaps::<1>(&[&spec.offsets, &spec.sizes, &spec.strides])?[0],
                spec,
                check.result()?,
            ),
            Self::CollapseShape(groups) => {
                let ([source], result) = (check.exactly()?, check.result()?);
                alike(&[source, result], MemRef).and(shapes::reassociation(groups, result, source))?;
                contiguous(groups, source).and(describes(result, &source.collapsed(groups)))
            }
            Self::ExpandShape { groups, output_shape } => {
                let ([source], result) = (check.before_gaps(&[output_shape])?, check.result()?);
                alike(&[source, result], MemRef).and(shapes::reassociation(groups, source, result))?;
                shapes::output_shape(output_shape, result)
                    .and(describes(result, &source.expanded(groups, result.shape())))
            }
            Self::Reshape => {
                let ([source, shape], result) = (check.exactly()?, check.result()?);
                ensure!(
                    is_row_major(source) && is_row_major(result),
                    "{source} and {result} must be row-major"
                );
                shapes::reshape(source, shape, result, MemRef)
            }
            Self::Transpose { permutation } => {
                let ([source], result) = (check.exactly()?, check.result()?);
                alike(&[source, result], MemRef).and(shapes::permutation(permutation, source.rank()))?;
                let layout = Strided {
                    strides: shapes::permuted(&source.layout().strides, permutation),
                    ..source.layout()
                };
                let inferred = Type::strided_memref(
                    &shapes::permuted(source.shape(), permutation),
                    source.elem(),
                    layout,
                );
                if inferred.shape() == result.shape() {
                    describes(result, &inferred)
                } else {
                    check.returns(inferred)
                }
            }
            Self::ExtractStridedMetadata => {
                let [source] = check.exactly()?;
                let expected =
                    [vec![source.with_shape(&[])], vec![Type::INDEX; 1 + 2 * source.rank()]].concat();
                of_kind(source, MemRef).and(check.returns_all(&expected))
            }
        }
    }
}

fn convertible(source: &Type, target: &Type) -> Verdict {
    ensure!(source.elem() == target.elem(), "{source} and {target} have different element types");
    any_memref(source).and(any_memref(target)).and(shapes::compatible(source, target))
}

fn cast(source: &Type, result: &Type) -> Verdict {
    convertible(source, result)?;
    if source.is_ranked() && result.is_ranked() {
        let (from, to) = (source.layout(), result.layout());
        let unit = |dimension: usize| source.shape()[dimension].or(result.shape()[dimension]) == Some(1);
        let agree = (0..source.rank()).all(|at| unit(at) || dims_agree(from.strides[at], to.strides[at]));
        ensure!(agree && dims_agree(from.offset, to.offset), "{source} and {result} have different layouts");
    }
    Ok(())
}

fn subview(check: &Check, spec: &SliceSpec) -> Verdict {
    let ([source], result) =
        (check.before_gaps(&[&spec.offsets, &spec.sizes, &spec.strides])?, check.result()?);
    alike(&[source, result], MemRef).and(shapes::slice(spec, source, result))?;
    let dropped = spec.dropped(result.shape()).unwrap_or_default();
    describes(result, &source.sliced(&check.func.slice(check.op, spec), &dropped))
}

fn reinterpret_cast(source: &Type, spec: &SliceSpec, result: &Type) -> Verdict {
    any_memref(source).and(of_kind(result, MemRef))?;
    ensure!(source.elem() == result.elem(), "{source} and {result} have different element types");
    let (rank, layout) = (result.rank(), result.layout());
    let counts = [spec.offsets.len(), spec.sizes.len(), spec.strides.len()];
    ensure!(counts == [1, rank, rank], "{result} needs one offset, {rank} sizes and {rank} strides");
    let declared = once(&layout.offset).chain(result.shape()).chain(&layout.strides);
    let given = spec.offsets.iter().chain(&spec.sizes).chain(&spec.strides);
    ensure!(
        declared.zip(given).all(|(&declared, &given)| implied(declared, given)),
        "the offset, sizes and strides do not fit {result}"
    );
    ensure!(spec.sizes.iter().flatten().all(|&size| size >= 0), "a size is negative");
    Ok(())
}

/// No group is known to have gaps.
fn contiguous(groups: &Reassociation, source: &Type) -> Verdict {
    let (shape, strides) = (source.shape(), source.layout().strides);
    for group in groups {
        let spanning: Vec<usize> =
            group.iter().copied().filter(|&dimension| shape[dimension] != Some(1)).collect();
        let adjoins = |&[outer, inner]: &[usize; 2]| {
            let span = strides[inner].zip(shape[inner]).map(|(stride, extent)| stride.saturating_mul(extent));
            shape[outer].is_none() || dims_agree(strides[outer], span)
        };
        ensure!(
            spanning.array_windows().all(adjoins),
            "the dimensions {group:?} of {source} are not contiguous"
        );
    }
    Ok(())
}

impl BufferizationOp {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        let mirrors = |tensor: &Type, memref: &Type| {
            let same_shape = tensor.shape() == memref.shape() && tensor.is_ranked() == memref.is_ranked();
            let fits =
                tensor.is_tensor() && memref.is_memref() && same_shape && tensor.elem() == memref.elem();
            ensure!(
                fits,
                "{tensor} and {memref} must be a tensor and a memref of one shape and element type"
            );
            Ok(())
        };
        match self {
            Self::ToTensor { .. } => mirrors(check.result()?, check.exactly::<1>()?[0]),
            Self::ToBuffer { .. } => mirrors(check.exactly::<1>()?[0], check.result()?),
            Self::MaterializeInDestination => {
                let [source, dest] = check.exactly()?;
                of_kind(source, Tensor).and(shapes::compatible(source, dest))?;
                ensure!(source.elem() == dest.elem(), "{source} and {dest} have different element types");
                if dest.kind() == Tensor {
                    check.returns(dest)
                } else {
                    of_kind(dest, MemRef).and(check.returns_nothing())
                }
            }
        }
    }
}
