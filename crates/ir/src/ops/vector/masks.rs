//! Masks, and the accesses under them, which parse as transfers or as a loop over the lanes.

use std::sync::Arc;

use super::syntax::minor_identity;
use super::verify::extents;
use super::{Transfer, VectorOp};
use crate::ops::{AffineOp, IntPredicate, ScalarOp};
use crate::syntax::{Draft, Table};
use crate::verify::shapes::of_kind;
use crate::verify::{Verdict, ensure, same};
use crate::{Builder, Elem, Mixed, Scalar, Type, TypeKind, Value};

pub(super) fn register(table: &mut Table) {
    table.sugar("vector.create_mask", "%*{} : !r", |b, draft| {
        leading_mask(b, &draft.operands, draft.result()?)
    });
    table.sugar("vector.constant_mask", "$mask_dim_sizes{} : !r", |b, draft| {
        let sizes: Vec<Value> =
            draft.take::<Vec<i64>>("mask_dim_sizes")?.into_iter().map(|size| b.index(size)).collect();
        leading_mask(b, &sizes, draft.result()?)
    });
    // The op in the region has taken the mask as it was read.
    table.sugar("vector.mask", "%|, %| {^}{} : !0|-> !R|", |b, draft| {
        let (([mask], fallback), [region]) = (draft.leading()?, draft.take_regions()?);
        let results = b.splice(region, &[])?;
        match (&results[..], &fallback[..]) {
            (_, []) => Ok(results),
            (&[result], &[fallback]) => Ok(vec![b.apply(ScalarOp::Select, &[mask, result, fallback])]),
            _ => Err("a pass-through value needs exactly one result".into()),
        }
    });
    let mut access = |name, template, lanes: Lanes, writes| {
        table.sugar(name, template, move |b, draft| Access::new(b, draft, lanes)?.build(b, writes));
    };
    access("vector.maskedload", "%[%i], %, %{} : !0, !<2, !<1 into !r", Lanes::InPlace, false);
    access("vector.maskedstore", "%[%i], %, %{} : !0, !<2, !<1", Lanes::InPlace, true);
    access("vector.expandload", "%[%i], %, %{} : !0, !<2, !<1 into !r", Lanes::Packed, false);
    access("vector.compressstore", "%[%i], %, %{} : !0, !<2, !<1", Lanes::Packed, true);
    access("vector.gather", "%[%i][%], %, %{} : !0, !<3, !<2, !<1 into !r", Lanes::Indexed, false);
    access("vector.scatter", "%[%i][%], %, %{} : !0, !<3, !<2, !<1|-> !r|", Lanes::Indexed, true);
}

/// The mask that is set in the first `sizes[d]` lanes of each dimension.
fn leading_mask(b: &mut Builder, sizes: &[Value], ty: Type) -> Verdict<Vec<Value>> {
    of_kind(&ty, TypeKind::Vector)?;
    let shape = if ty.rank() == 0 { vec![1] } else { extents(&ty) };
    ensure!(sizes.len() == shape.len(), "{ty} needs {} sizes, not {}", shape.len(), sizes.len());
    let mut masks = Vec::new();
    for (dimension, (&size, &extent)) in sizes.iter().zip(&shape).enumerate() {
        let compared =
            [b.value(VectorOp::Step, &[], Type::vector(&[extent], Elem::Index)), b.spread(size, &[extent])];
        let line = b.apply(ScalarOp::CmpI(IntPredicate::Slt), &compared);
        let column = b.reshape_vector(line, &[vec![extent], vec![1; shape.len() - dimension - 1]].concat());
        masks.push(b.spread(column, &shape));
    }
    let all = masks.into_iter().reduce(|left, right| b.apply(ScalarOp::AndI, &[left, right]));
    Ok(all.map(|mask| b.reshape_vector(mask, &extents(&ty))).into_iter().collect())
}

/// Where the lanes that are set lie in memory.
#[derive(Clone, Copy, PartialEq)]
enum Lanes {
    /// Where they would without a mask.
    InPlace,
    /// One after another.
    Packed,
    /// At the offsets that a vector gives.
    Indexed,
}

struct Access {
    lanes: Lanes,
    base: Value,
    indices: Vec<Value>,
    offsets: Option<Value>,
    mask: Value,
    /// What is written, or what a lane that is not read holds.
    values: Value,
}

impl Access {
    fn new(b: &Builder, draft: &Draft, lanes: Lanes) -> Verdict<Self> {
        let ([base], mut indices) = draft.leading()?;
        let (values, mask) = indices.pop().zip(indices.pop()).ok_or("the mask or the values are missing")?;
        let offsets = indices.pop_if(|_| lanes == Lanes::Indexed);
        let (ty, shape) = (b.ty(base), b.lanes(values)?);
        ensure!(ty.rank() > 0 && indices.len() == ty.rank(), "{ty} cannot take {} indices", indices.len());
        ensure!(
            indices.iter().all(|&index| *b.ty(index) == Type::INDEX),
            "the indices must be of type index"
        );
        same("the mask", b.ty(mask), &Type::vector(&shape, Elem::I1))?;
        offsets.iter().try_for_each(|&offsets| {
            same("the offsets", b.ty(offsets), &Type::vector(&shape, b.ty(offsets).elem()))
        })?;
        Ok(Self { lanes, base, indices, offsets, mask, values })
    }

    fn build(&self, b: &mut Builder, writes: bool) -> Verdict<Vec<Value>> {
        if self.lanes != Lanes::InPlace {
            return Ok(self.lane_by_lane(b, writes));
        }
        let ty = b.ty(self.values).clone();
        let permutation_map = minor_identity(self.indices.len(), ty.rank());
        let transfer =
            Arc::new(Transfer { permutation_map, in_bounds: vec![false; ty.rank()], masked: true });
        if writes {
            b.op(
                VectorOp::TransferWrite(transfer),
                &[&[self.values, self.base], &self.indices[..], &[self.mask]].concat(),
                &[],
            );
            return Ok(Vec::new());
        }
        let padding = b.scalar(Scalar::zero(ty.elem()));
        let read = b.value(
            VectorOp::TransferRead(transfer),
            &[&[self.base], &self.indices[..], &[padding, self.mask]].concat(),
            ty,
        );
        Ok(vec![b.apply(ScalarOp::Select, &[self.mask, read, self.values])])
    }

    /// Carries the number of lanes done, and the vector read or the tensor written.
    fn lane_by_lane(&self, b: &mut Builder, writes: bool) -> Vec<Value> {
        let shape = extents(b.ty(self.values));
        let count = shape.iter().product();
        let [mask, values] = [self.mask, self.values].map(|vector| b.reshape_vector(vector, &[count]));
        let offsets = self.offsets.map(|offsets| b.reshape_vector(offsets, &[count]));
        let product =
            if writes { Some(self.base).filter(|&base| b.ty(base).is_tensor()) } else { Some(values) };
        let initial: Vec<Value> = [b.index(0)].into_iter().chain(product).collect();
        let results = b.for_loop([0, count, 1].map(Mixed::Static), &initial, |b, lane, carried| {
            let is_set = b.row(mask, lane.into());
            b.if_else(is_set, |b, is_set| {
                if !is_set {
                    return carried.to_vec();
                }
                let offset = offsets.map_or(carried[0], |offsets| b.row(offsets, lane.into()));
                let (indices, done) = (self.displaced(b, offset), b.add(carried[0], 1));
                let product = if writes {
                    let element = b.row(values, lane.into());
                    write(b, element, carried.get(1).copied().unwrap_or(self.base), &indices)
                } else {
                    let element = b.load(self.base, &indices);
                    Some(b.with_row(carried[1], lane.into(), element))
                };
                [b.index(done)].into_iter().chain(product).collect()
            })
        });
        results[1..]
            .iter()
            .map(|&result| if writes { result } else { b.reshape_vector(result, &shape) })
            .collect()
    }

    /// The indices of the element that lies `offset` places after the first, in row-major order.
    fn displaced(&self, b: &mut Builder, offset: Value) -> Vec<Value> {
        let (offset, mut linear) =
            (b.convert(ScalarOp::IndexCast, offset, Elem::Index), Mixed::from(self.indices[0]));
        let basis: Vec<Mixed> =
            (1..self.indices.len()).map(|dimension| b.dim(self.base, dimension)).collect();
        for (&index, &extent) in self.indices[1..].iter().zip(&basis) {
            let scaled = b.mul(linear, extent);
            linear = b.add(scaled, index);
        }
        let linear = b.add(linear, offset);
        let mut operands = vec![b.index(linear)];
        if basis.is_empty() {
            return operands;
        }
        let basis = Mixed::split(&basis, &mut operands);
        let op = b.op(AffineOp::Delinearize { basis }, &operands, &vec![Type::INDEX; self.indices.len()]);
        b.results(op).to_vec()
    }
}

/// Stores to a memref, or returns the tensor with the element inserted.
fn write(b: &mut Builder, element: Value, base: Value, indices: &[Value]) -> Option<Value> {
    if !b.ty(base).is_tensor() {
        b.store(element, base, indices);
        return None;
    }
    Some(b.value(crate::ops::TensorOp::Insert, &[&[element, base], indices].concat(), b.ty(base).clone()))
}
