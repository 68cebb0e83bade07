//! Builders whose ops verify whatever the numbers are. A program whose shapes are certain to disagree
//! is still valid: it faults at its check, if that ever runs.

use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::{MemRefOp, ScalarOp, TensorOp};
use tensorlift_ir::{Block, Builder, Dim, Elem, Mixed, Scalar, Slice, Type, TypeKind, Value};

use crate::rewrites::views::verifies;

/// Whether one array can have both ranked types.
pub(crate) fn compatible(left: &Type, right: &Type) -> bool {
    let agree = |left: &[Dim], right: &[Dim]| {
        left.len() == right.len() && left.iter().zip(right).all(|(a, b)| a.is_none() || b.is_none() || a == b)
    };
    let layouts_agree = || {
        let (left, right) = (left.layout(), right.layout());
        agree(&left.strides, &right.strides) && agree(&[left.offset], &[right.offset])
    };
    agree(left.shape(), right.shape()) && (left.is_tensor() || layouts_agree())
}

/// Casts a tensor to a type of its rank.
pub(super) fn coerce(b: &mut Builder, mut tensor: Value, to: &Type) -> Value {
    if !compatible(b.ty(tensor), to) {
        tensor = b.cast(tensor, &to.with_shape(&vec![None; to.rank()]));
    }
    b.cast(tensor, to)
}

/// A `tensor.empty` of exactly the type `ty`, whose dynamic extents come from `sizes`.
pub(super) fn empty_as(b: &mut Builder, sizes: &[Mixed], ty: &Type) -> Value {
    let dynamic = sizes.iter().zip(ty.shape()).filter(|(_, extent)| extent.is_none());
    let operands: Vec<Value> = dynamic.map(|(&size, _)| b.index(size)).collect();
    b.value(TensorOp::Empty, &operands, ty.clone())
}

/// A unit-stride slice of `whole`. Literals that the verifier would refuse become values.
pub(super) fn window(b: &mut Builder, whole: Value, offsets: Vec<Mixed>, sizes: Vec<Mixed>) -> Slice {
    let mut slice = Slice::unit_stride(offsets, sizes);
    for (dimension, (offset, size)) in slice.offsets.iter_mut().zip(&mut slice.sizes).enumerate() {
        if size.as_static().is_some_and(|size| size < 0) {
            *size = b.index(*size).into();
        }
        if !verifies(offset.as_static(), size.as_static(), Some(1), b.ty(whole).shape()[dimension]) {
            *offset = b.index(*offset).into();
        }
    }
    slice
}

/// Sign-extends an integer to an `index`.
pub(super) fn to_index(b: &mut Builder, integer: Value) -> Value {
    b.convert(ScalarOp::IndexCast, integer, Elem::Index)
}

/// Some value of type `ty`, for where one is needed and never read.
pub(super) fn placeholder(b: &mut Builder, ty: &Type) -> Value {
    let entries = |dims: &[Dim]| dims.iter().map(|dim| dim.unwrap_or(0).into()).collect::<Vec<Mixed>>();
    match ty.kind() {
        TypeKind::Scalar | TypeKind::Vector => b.splat(Scalar::zero(ty.elem()), ty),
        TypeKind::Tensor => empty_as(b, &entries(ty.shape()), ty),
        TypeKind::UnrankedTensor | TypeKind::UnrankedMemRef => {
            let kind = if ty.is_tensor() { TypeKind::Tensor } else { TypeKind::MemRef };
            let ranked = placeholder(b, &Type::new(kind, &[], ty.elem()));
            b.cast(ranked, ty)
        }
        TypeKind::MemRef if ty.explicit_layout().is_none() => {
            let sizes: Vec<Value> =
                ty.shape().iter().filter(|dim| dim.is_none()).map(|_| b.index(0)).collect();
            b.value(MemRefOp::Alloc { zeroed: true }, &sizes, ty.clone())
        }
        TypeKind::MemRef => {
            let layout = ty.layout();
            let reaches = ty
                .shape()
                .iter()
                .zip(&layout.strides)
                .filter_map(|(&size, &stride)| (size? - 1).checked_mul(stride?));
            let reach = reaches.fold(0, |sum: i64, reach| sum.saturating_add(reach.saturating_abs()));
            let length = layout.offset.unwrap_or(reach).saturating_add(reach).clamp(0, MAX_EXTENT - 1) + 1;
            let mut operands = vec![b.alloc(&[length.into()], ty.elem(), true)];
            let lists = [(&[layout.offset][..], reach), (ty.shape(), 0), (&layout.strides, 0)];
            let [offsets, sizes, strides] = lists.map(|(dims, otherwise)| {
                dims.iter().map(|dim| dim.map_or_else(|| b.index(otherwise).into(), Mixed::Static)).collect()
            });
            let spec = Slice { offsets, sizes, strides }.split(&mut operands);
            b.value(MemRefOp::ReinterpretCast(spec), &operands, ty.clone())
        }
    }
}

/// What a loop nest does with its positions and carried values, giving the next carried values.
pub(super) type NestBody<'a> = dyn FnMut(&mut Builder, &[Value], &[Value]) -> Vec<Value> + 'a;

/// Nested `scf.for` loops over `bounds`, inside loops that are at `positions`.
pub(crate) fn loop_nest(
    b: &mut Builder,
    bounds: &[[Mixed; 3]],
    positions: &[Value],
    carried: &[Value],
    body: &mut NestBody,
) -> Vec<Value> {
    match bounds.split_first() {
        None => body(b, positions, carried),
        Some((&outer, inner)) => b.for_loop(outer, carried, |b, position, carried| {
            loop_nest(b, inner, &[positions, &[position]].concat(), carried, body)
        }),
    }
}

/// The bounds of loops that count up to each of `extents`.
pub(crate) fn counting(extents: &[Mixed]) -> Vec<[Mixed; 3]> {
    extents.iter().map(|&extent| [0.into(), extent, 1.into()]).collect()
}

/// Moves all of `block` but its terminator to the builder, with `arguments` in place of its own.
pub(crate) fn move_body(b: &mut Builder, block: Block, arguments: &[Value]) {
    for (position, &argument) in arguments.iter().enumerate() {
        b.func.replace_uses(b.arguments(block)[position], argument);
    }
    while let Some(op) = b.first_op(block).filter(|&op| op != b.terminator(block)) {
        b.place(op);
    }
}

/// Whether the static extents of `ty` are within the limit, and their product in bytes does not overflow.
pub(super) fn is_possible(ty: &Type) -> bool {
    let grown = |bytes: i64, &extent: &i64| {
        bytes.checked_mul(extent.max(1)).filter(|_| (0..=MAX_EXTENT).contains(&extent))
    };
    ty.shape().iter().flatten().try_fold(ty.elem().bytes() as i64, grown).is_some()
}
