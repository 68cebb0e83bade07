//! From what scheduling left to the ops that the code generator accepts.

mod loops;
mod transfers;

use tensorlift_ir::ops::{LinalgOp, MemRefOp, ScalarOp, VectorOp};
use tensorlift_ir::{
    Builder, Elem, Error, Func, Mixed, Module, Op, OpKind, Result, Slice, Type, TypeKind, Value,
};

use crate::rewrites::strided_slices_to_shuffles;

pub(crate) fn run(module: &mut Module) -> Result<()> {
    module.bodies_mut().into_iter().try_for_each(legalize)
}

fn legalize(func: &mut Func) -> Result<()> {
    let mut has_strided_slices = false;
    // Inner ops first, so that the `linalg.index` ops left inside a structured op are its own.
    for op in func.walk().into_iter().rev() {
        match func.kind(op) {
            OpKind::Linalg(LinalgOp::Structured(_)) => loops::lower(func, op),
            OpKind::MemRef(MemRefOp::Reshape) => lower_reshape(func, op)?,
            OpKind::Vector(VectorOp::TransferRead(_) | VectorOp::TransferWrite(_)) => {
                transfers::lower(func, op)
            }
            OpKind::Vector(VectorOp::ExtractStridedSlice { .. } | VectorOp::InsertStridedSlice { .. }) => {
                has_strided_slices = true;
            }
            _ => {}
        }
    }
    if has_strided_slices { strided_slices_to_shuffles().apply(func, &mut ()) } else { Ok(()) }
}

fn lower_reshape(func: &mut Func, op: Op) -> Result<()> {
    let mut b = Builder::before(func, op);
    let (source, shape, ty) = (b.operand(op, 0), b.operand(op, 1), b.ty(b.result(op)).clone());
    if ty.kind() != TypeKind::MemRef {
        return Err(Error::new(b.loc, "a reshape to an unranked memref cannot be compiled"));
    }
    let mut size = |(dimension, extent): (usize, &Option<i64>)| {
        extent.map(Mixed::Static).unwrap_or_else(|| {
            let position = b.index(dimension as i64);
            let stored = b.load(shape, &[position]);
            b.convert(ScalarOp::IndexCast, stored, Elem::Index).into()
        })
    };
    let sizes: Vec<Mixed> = ty.shape().iter().enumerate().map(&mut size).collect();
    let view = row_major_view(&mut b, source, &sizes, ty);
    func.replace(op, &[view]);
    Ok(())
}

/// The elements of the row-major `source` as the row-major type `ty`, whose extents are `sizes`.
fn row_major_view(b: &mut Builder, source: Value, sizes: &[Mixed], ty: Type) -> Value {
    let mut stride = |(dimension, literal): (usize, Option<i64>)| {
        literal.map(Mixed::Static).unwrap_or_else(|| {
            let product = b.product(&sizes[dimension + 1..]);
            b.index(product).into()
        })
    };
    let strides = ty.layout().strides.into_iter().enumerate().map(&mut stride).collect();
    let mut operands = vec![source];
    let spec = Slice { offsets: vec![0.into()], sizes: sizes.to_vec(), strides }.split(&mut operands);
    b.value(MemRefOp::ReinterpretCast(spec), &operands, ty)
}
