//! Concat and pad: tensors made of pieces.

use tensorlift_ir::ops::{IntPredicate, ScalarOp, TensorOp};
use tensorlift_ir::{Builder, Effects, Mixed, Op, OpKind, Scalar, Value};

use super::map_into;
use crate::prepare::build::{coerce, empty_as, is_possible, move_body, window};

/// Inserts all of `piece` into `dest` at `offsets`. An empty piece is left out.
pub(super) fn place(
    b: &mut Builder,
    piece: Value,
    dest: Value,
    offsets: Vec<Mixed>,
    sizes: Vec<Mixed>,
) -> Value {
    if sizes.contains(&Mixed::Static(0)) {
        return dest;
    }
    let slice = window(b, dest, offsets, sizes);
    let piece = coerce(b, piece, &b.ty(dest).sliced(&slice, &[]));
    b.insert_slice(piece, dest, &slice)
}

pub(super) fn concat(b: &mut Builder, op: Op) -> Value {
    let OpKind::Tensor(TensorOp::Concat { dimension }) = *b.kind(op) else { unreachable!("it is a concat") };
    let (inputs, declared) = (b.operands(op).to_vec(), b.ty(b.result(op)).clone());
    let shapes: Vec<Vec<Mixed>> = inputs.iter().map(|&input| b.dims(input)).collect();
    let mut starts = vec![Mixed::Static(0)];
    for shape in &shapes {
        starts.push(b.add(starts[starts.len() - 1], shape[dimension]));
    }
    // Whatever is static in any of the types is static in the destination.
    let size = |other: usize| {
        let known = shapes.iter().find_map(|shape| shape[other].as_static());
        let computed = if other == dimension {
            starts[inputs.len()]
        } else {
            known.map_or(shapes[0][other], Mixed::Static)
        };
        declared.shape()[other].map_or(computed, Mixed::Static)
    };
    let sizes: Vec<Mixed> = (0..declared.rank()).map(size).collect();
    let ty = declared.with_shape(&Mixed::shape(&sizes));
    let mut joined = empty_as(b, &sizes, if is_possible(&ty) { &ty } else { &declared });
    for ((input, shape), start) in inputs.into_iter().zip(shapes).zip(starts) {
        let mut offsets = vec![0.into(); sizes.len()];
        offsets[dimension] = start;
        joined = place(b, input, joined, offsets, shape);
    }
    b.cast(joined, &declared)
}

pub(super) fn pad(b: &mut Builder, op: Op) -> Value {
    let OpKind::Tensor(TensorOp::Pad { low, high, .. }) = b.kind(op) else { unreachable!("it is a pad") };
    let ([low, high], mut source) = (b.mixed(op, [low, high]), b.operand(op, 0));
    let (extents, declared) = (b.dims(source), b.ty(b.result(op)).clone());
    let (mut sizes, mut skipped, mut offsets, mut kept) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for ((&extent, low), high) in extents.iter().zip(low).zip(high) {
        let size = b.add(extent, low);
        let size = b.add(size, high);
        let grows = |amount| b.resolve(amount).as_static().is_some_and(|amount| amount >= 0);
        let [skip, offset, keep] = if grows(low) && grows(high) {
            [0.into(), b.resolve(low), extent]
        } else {
            let negated = b.sub(0, low);
            let [skip, offset] = [(negated, extent), (low, size)].map(|(amount, most)| {
                let amount = b.index_op(ScalarOp::MaxSI, amount, 0);
                if amount == Mixed::Static(0) { amount } else { b.index_op(ScalarOp::MinSI, amount, most) }
            });
            let (left, room) = (b.sub(extent, skip), b.sub(size, offset));
            [skip, offset, b.index_op(ScalarOp::MinSI, left, room)]
        };
        sizes.push(size);
        skipped.push(skip);
        offsets.push(offset);
        kept.push(keep);
    }
    if kept != extents {
        let slice = window(b, source, skipped, kept.clone());
        source = b.extract_slice(source, &slice);
    }
    let empty = empty_as(b, &sizes, &declared);
    let padding = padding(b, op, empty, &offsets, &kept);
    place(b, source, padding, offsets, kept)
}

/// Fills `empty` with what the region of a pad yields. The source will cover `kept` from `offsets` on.
fn padding(b: &mut Builder, op: Op, empty: Value, offsets: &[Mixed], kept: &[Mixed]) -> Value {
    let body = b.region_block(op, 0);
    let is_pure = b.ops(body).all(|inner| b.effects(inner) == Effects::Pure);
    if is_pure && b.arguments(body).iter().all(|&index| b.uses(index).is_empty()) {
        move_body(b, body, &[]);
        let fill = b.fill(b.yielded(body)[0], empty);
        return b.result(fill);
    }
    map_into(b, &[], empty, |b, _| {
        let indices: Vec<Value> = (0..kept.len()).map(|dim| b.linalg_index(dim)).collect();
        let element = |b: &mut Builder| {
            move_body(b, body, &indices);
            b.yielded(body)[0]
        };
        if is_pure {
            return element(b);
        }
        // The region may fault or print, so it runs only where there is padding.
        let covered = (0..kept.len()).fold(b.scalar(Scalar::bool(true)), |covered, dim| {
            let within = b.sub(indices[dim], offsets[dim]);
            let within = b.compare(IntPredicate::Ult, within, kept[dim]);
            b.apply(ScalarOp::AndI, &[covered, within])
        });
        let zero = b.scalar(Scalar::zero(b.ty(empty).elem()));
        b.if_else(covered, |b, covered| vec![if covered { zero } else { element(b) }])[0]
    })
}
