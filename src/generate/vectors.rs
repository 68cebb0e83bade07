//! Strided slices, rows and shuffles of vectors, which enter and leave through tensors.

use std::sync::Arc;

use tensorlift_ir::ops::{Transfer, VectorOp};
use tensorlift_ir::{AffineMap, Elem, Mixed, Scalar, Type, Value};

use super::sources::all_static;
use super::{Generator, Shaped, Step};

pub const STEPS: &[Step] =
    &[Step::new(5, extract_strided), Step::new(5, insert_strided), Step::new(1, row), Step::new(1, shuffle)];

fn extract_strided(g: &mut Generator) -> Option<Shaped> {
    let Shaped { value, mut shape } = g.vector();
    let count = if g.chance(0.05) { 0 } else { g.between(1, shape.len() as i64) as usize };
    let sizes: Vec<i64> = shape[..count].iter().map(|&extent| g.between(1, extent)).collect();
    let offsets = sizes.iter().zip(&shape).map(|(size, extent)| g.between(0, extent - size)).collect();
    shape[..count].copy_from_slice(&sizes);
    Some(g.vector_op(VectorOp::ExtractStridedSlice { offsets, sizes }, &[value], shape))
}

fn insert_strided(g: &mut Generator) -> Option<Shaped> {
    let dest = g.vector();
    let leading = g.below(dest.rank())?;
    let sizes: Vec<i64> =
        (0..dest.rank()).map(|d| if d < leading { 1 } else { g.between(1, dest.shape[d]) }).collect();
    let offsets = sizes.iter().zip(&dest.shape).map(|(size, extent)| g.between(0, extent - size)).collect();
    let source = g.fresh_vector(&sizes[leading..], g.elem_of(&dest));
    Some(g.vector_op(VectorOp::InsertStridedSlice { offsets }, &[source.value, dest.value], dest.shape))
}

fn row(g: &mut Generator) -> Option<Shaped> {
    let source = Some(g.vector()).filter(|source| source.rank() > 1)?;
    let position = vec![Some(g.between(0, source.shape[0] - 1))];
    Some(g.vector_op(VectorOp::Extract { position }, &[source.value], source.shape[1..].to_vec()))
}

fn shuffle(g: &mut Generator) -> Option<Shaped> {
    let first = g.vector();
    let (second, mut shape) = (g.fresh_vector(&first.shape, g.elem_of(&first)), first.shape.clone());
    shape[0] = g.between(1, 4);
    let mask = (0..shape[0]).map(|_| g.between(0, 2 * first.shape[0] - 1)).collect();
    Some(g.vector_op(VectorOp::Shuffle { mask }, &[first.value, second.value], shape))
}

fn whole_transfer(rank: usize) -> Arc<Transfer> {
    Arc::new(Transfer {
        permutation_map: AffineMap::identity(rank),
        in_bounds: vec![true; rank],
        masked: false,
    })
}

impl Generator<'_> {
    fn vector_op(&mut self, kind: VectorOp, operands: &[Value], shape: Vec<i64>) -> Shaped {
        let result = Type::vector(&shape, self.b.ty(operands[0]).elem());
        Shaped { value: self.b.value(kind, operands, result), shape }
    }

    /// A vector of rank 1 or more to build on, from the pool or new.
    pub fn vector(&mut self) -> Shaped {
        self.pooled(|ty| ty.is_vector() && ty.rank() > 0).unwrap_or_else(|| {
            let shape: Vec<i64> = (0..self.between(1, 3)).map(|_| self.between(1, 5)).collect();
            self.fresh_vector(&shape, self.elem)
        })
    }

    pub fn fresh_vector(&mut self, shape: &[i64], elem: Elem) -> Shaped {
        let mut operands = vec![self.fresh_like(&all_static(shape), shape, elem).value];
        operands.extend(vec![self.b.index(0); shape.len()]);
        operands.push(self.b.scalar(Scalar::zero(elem)));
        self.vector_op(VectorOp::TransferRead(whole_transfer(shape.len())), &operands, shape.to_vec())
    }

    /// A vector written to a tensor, and any other value as it is.
    pub fn as_tensor(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value).clone();
        let Some(shape) = ty.static_shape().filter(|_| ty.is_vector()) else { return value };
        let sizes: Vec<Mixed> = shape.into_iter().map(Mixed::Static).collect();
        let mut operands = vec![value, self.b.empty(&sizes, ty.elem())];
        operands.extend(vec![self.b.index(0); ty.rank()]);
        self.b.value(
            VectorOp::TransferWrite(whole_transfer(ty.rank())),
            &operands,
            Type::tensor(ty.shape(), ty.elem()),
        )
    }
}
