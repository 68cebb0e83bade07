//! The `vector` ops that only move elements, and parse as simpler ones.

use super::VectorOp;
use super::verify::extents;
use crate::ops::ScalarOp;
use crate::syntax::{Draft, Table};
use crate::verify::shapes::of_kind;
use crate::verify::{Verdict, ensure, same};
use crate::{Builder, Mixed, Type, TypeKind, Value};

pub(super) fn register(table: &mut Table) {
    table.plain("vector.fma", "%, %, %{} : !0~0", ScalarOp::Fma);
    table.op("vector.extractelement", "%[|% : !1|]{} : !0~e", |draft| {
        Ok(VectorOp::Extract { position: vec![None; draft.leading::<1>()?.1.len()] })
    });
    table.op("vector.insertelement", "%, %[|% : !2|]{} : !1~1", |draft| {
        Ok(VectorOp::Insert { position: vec![None; draft.leading::<2>()?.1.len()] })
    });
    table.sugar("vector.to_elements", "%{} : !0", |b, draft| {
        let [vector] = draft.exactly()?;
        let count = b.lanes(vector)?.iter().product();
        let flat = b.reshape_vector(vector, &[count]);
        draft.results = vec![b.ty(vector).elem().into(); count as usize];
        Ok((0..count).map(|lane| b.row(flat, lane.into())).collect())
    });
    table.sugar("vector.interleave", "%, %{} : !0 -> !r", interleave);
    table.sugar("vector.deinterleave", "%{} : !0 -> !r", deinterleave);
}

/// Vector ops with inferred types, for the ops that parse as them.
impl Builder<'_> {
    /// The extents of a value that must be a vector.
    pub(super) fn lanes(&self, vector: Value) -> Verdict<Vec<i64>> {
        of_kind(self.ty(vector), TypeKind::Vector).map(|()| extents(self.ty(vector)))
    }

    fn vector_op(&mut self, op: VectorOp, source: Value, shape: &[i64]) -> Value {
        let result = Type::vector(shape, self.ty(source).elem());
        if *self.ty(source) == result { source } else { self.value(op, &[source], result) }
    }

    pub(super) fn reshape_vector(&mut self, vector: Value, shape: &[i64]) -> Value {
        self.vector_op(VectorOp::ShapeCast, vector, shape)
    }

    pub(super) fn spread(&mut self, value: Value, shape: &[i64]) -> Value {
        self.vector_op(VectorOp::Broadcast, value, shape)
    }

    pub(super) fn permute_vector(&mut self, vector: Value, permutation: Vec<usize>) -> Value {
        if permutation.is_sorted() {
            return vector;
        }
        let ty = self
            .ty(vector)
            .with_shape(&crate::verify::shapes::permuted(self.ty(vector).shape(), &permutation));
        self.value(VectorOp::Transpose { permutation }, &[vector], ty)
    }

    /// What lies at `index` of the first dimension.
    pub(super) fn row(&mut self, vector: Value, index: Mixed) -> Value {
        let (ty, mut operands) = (self.ty(vector), vec![vector]);
        let part = if ty.rank() > 1 { ty.with_shape(&ty.shape()[1..]) } else { ty.elem().into() };
        self.value(VectorOp::Extract { position: Mixed::split(&[index], &mut operands) }, &operands, part)
    }

    pub(super) fn with_row(&mut self, vector: Value, index: Mixed, row: Value) -> Value {
        let mut operands = vec![row, vector];
        let position = Mixed::split(&[index], &mut operands);
        self.value(VectorOp::Insert { position }, &operands, self.ty(vector).clone())
    }

    fn shuffle_flat(&mut self, [first, second]: [Value; 2], mask: Vec<i64>, shape: &[i64]) -> Value {
        let count = self.ty(first).element_count().unwrap_or(0);
        let (flat, ty) =
            ([first, second].map(|vector| self.reshape_vector(vector, &[count])), self.ty(first).clone());
        let result = Type::vector(&[mask.len() as i64], ty.elem());
        let shuffled = self.value(VectorOp::Shuffle { mask }, &flat, result);
        self.reshape_vector(shuffled, shape)
    }
}

fn interleave(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let [first, second] = draft.exactly()?;
    same("the second operand", b.ty(second), b.ty(first))?;
    let mut shape = b.lanes(first)?;
    let (count, last): (i64, _) = (shape.iter().product(), shape.pop().unwrap_or(1));
    shape.push(2 * last);
    Ok(vec![b.shuffle_flat(
        [first, second],
        (0..count).flat_map(|lane| [lane, count + lane]).collect(),
        &shape,
    )])
}

fn deinterleave(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let [source] = draft.exactly()?;
    let mut shape = b.lanes(source)?;
    let (count, last): (i64, _) = (shape.iter().product(), shape.pop().unwrap_or(1));
    ensure!(last % 2 == 0, "the last extent of {} must be even", b.ty(source));
    shape.push(last / 2);
    draft.results.extend(draft.result());
    Ok([0, 1].map(|first| b.shuffle_flat([source; 2], (first..count).step_by(2).collect(), &shape)).into())
}
