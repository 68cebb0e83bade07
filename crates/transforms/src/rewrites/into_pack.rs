//! Pads, slices and transposes fold into the `pack` or `unpack` next to them.

use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{Effects, Func, Mixed, Op, OpKind, Value, inverse_permutation};

use super::views::{PackOp, SliceOp};
use crate::{PatternSet, Rewrite, Rewriter, rewrite};

pub fn fold_into_pack() -> PatternSet {
    PatternSet::new()
        .with("pack-of-pad", pack_of_pad)
        .with("extract-of-unpack", extract_of_unpack)
        .with("transpose-of-pack", |func, op| transpose_after(func, op, PackOp::pack))
        .with("transpose-of-unpack", |func, op| transpose_after(func, op, PackOp::unpack))
        .with("pack-of-transpose", |func, op| transpose_before(func, op, PackOp::pack(func, op)?))
        .with("unpack-of-transpose", |func, op| transpose_before(func, op, PackOp::unpack(func, op)?))
}

/// A pad that only completes the last tiles does what the pack's own padding does.
fn pack_of_pad(func: &Func, op: Op) -> Option<Rewrite> {
    let pack = PackOp::pack(func, op)?;
    let (pad, OpKind::Tensor(TensorOp::Pad { low, high, nofold: false })) = func.producer(pack.source)?
    else {
        return None;
    };
    let (source, [low, high]) = (func.operand(pad, 0), func.mixed(pad, [low, high]));
    for dimension in 0..pack.rank() {
        let [extent, padded] = [source, pack.source].map(|tensor| func.ty(tensor).shape()[dimension]);
        let added = func.resolve(high[dimension]).as_static().filter(|&added| added >= 0)?;
        let fits = if pack.inner_dims_pos.contains(&dimension) {
            let unpadded = padded?.checked_sub(added)?;
            extent.is_none_or(|extent| extent == unpadded)
                && pack.static_padding(func, dimension, Some(unpadded)).is_some()
        } else {
            added == 0 && (extent.is_none() || extent == padded)
        };
        (fits && func.resolve(low[dimension]) == Mixed::Static(0)).then_some(())?;
    }
    let body = func.region_block(pad, 0);
    let value = func.yielded(body)[0];
    let constant = func.constant(value);
    let is_uniform = constant.is_some() || !func.is_defined_inside(value, pad);
    let agrees = |own: Value| own == value || constant.is_some() && func.constant(own) == constant;
    if !is_uniform
        || !pack.padding.is_none_or(agrees)
        || func.ops(body).any(|op| func.effects(op) != Effects::Pure)
    {
        return None;
    }
    rewrite(move |rw| {
        rw.keep_checks(pad);
        let padding = Some(constant.map_or(value, |constant| rw.scalar(constant)));
        let packed = PackOp { source, padding, ..pack }.build(rw);
        rw.replace(op, &[packed]);
    })
}

/// A slice that only shortens the last tiles does what the unpack's own discarding does.
fn extract_of_unpack(func: &Func, op: Op) -> Option<Rewrite> {
    let extract = SliceOp::extract(func, op)?;
    let unpack = PackOp::unpack(func, func.defining_op(extract.whole)?)?;
    let fits = |dimension: usize| {
        let (size, (outer, inner)) = (extract.slice.sizes[dimension], unpack.packed_dimensions(dimension));
        if inner.is_some() {
            func.resolve(extract.slice.offsets[dimension]) == Mixed::Static(0)
                && unpack.static_padding(func, dimension, size.as_static()).is_some()
        } else {
            let extents = func.ty(unpack.source).shape()[outer].zip(size.as_static());
            extract.covers(func, dimension) && extents.is_none_or(|(packed, size)| packed == size)
        }
    };
    if extract.dropped.contains(&true) || !extract.has_unit_strides(func) || !(0..unpack.rank()).all(fits) {
        return None;
    }
    rewrite(move |rw| {
        rw.keep_checks(op);
        let elem = rw.ty(extract.part).elem();
        let dest = rw.empty(&extract.slice.sizes, elem);
        let unpacked = PackOp { dest, ..unpack }.build(rw);
        rw.replace(op, &[unpacked]);
    })
}

/// A structured op on tensors that only reorders dimensions, whatever its name.
struct Transpose {
    op: Op,
    input: Value,
    init: Value,
    /// Dimension `i` of the result is dimension `permutation[i]` of the input.
    permutation: Vec<usize>,
}

impl Transpose {
    fn of(func: &Func, op: Op) -> Option<Self> {
        let form = func.structured(op).filter(|form| form.is_parallel())?;
        let (&[input], &[init]) = func.ins_outs(op) else { return None };
        let (read, written) = (form.maps[0].as_permutation()?, form.maps[1].as_permutation()?);
        let body = func.region_block(op, 0);
        let only_copies = func.ops(body).nth(1).is_none() && func.yielded(body) == &func.arguments(body)[..1];
        let on_tensors = func.ty(input).is_tensor() && func.ty(init).is_tensor();
        (only_copies && on_tensors && (read != written || form.name == "linalg.transpose")).then(|| Self {
            op,
            input,
            init,
            permutation: select(&inverse_permutation(&read), &written),
        })
    }
}

fn select<T: Copy>(entries: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| entries[position]).collect()
}

impl PackOp {
    /// Describes the same tiling for an operand whose dimension `i` is the present one's `order[i]`.
    /// `None` if that would mix outer dimensions with tiles.
    fn reordered(mut self, operand_is_packed: bool, order: &[usize]) -> Option<Self> {
        if operand_is_packed {
            let (outer, inner) = order.split_at(self.rank());
            let inner: Vec<usize> =
                inner.iter().map(|tile| tile.checked_sub(self.rank())).collect::<Option<_>>()?;
            self.outer_dims_perm = select(&self.outer_dims_perm, outer);
            self.inner_dims_pos = select(&self.inner_dims_pos, &inner);
            self.tiles = select(&self.tiles, &inner);
        } else {
            let renamed = inverse_permutation(order);
            self.outer_dims_perm = select(&renamed, &self.outer_dims_perm);
            self.inner_dims_pos = select(&renamed, &self.inner_dims_pos);
        }
        Some(self)
    }
}

/// `value`, with exactly the static extents that `model` has when reordered. The two sides of a
/// `linalg.generic` may differ in that, and the verifier of a pack cares.
fn cast_like(rw: &mut Rewriter, value: Value, model: Value, order: &[usize]) -> Value {
    let ty = rw.ty(model).with_shape(&select(rw.ty(model).shape(), order));
    rw.cast(value, &ty)
}

/// The transpose's own destination serves, and tells an unpack how much padding to discard.
fn transpose_after(func: &Func, op: Op, producer: fn(&Func, Op) -> Option<PackOp>) -> Option<Rewrite> {
    let transpose = Transpose::of(func, op)?;
    let packing = producer(func, func.defining_op(transpose.input)?)?;
    let dest_is_packed = !packing.unpacks;
    let packing = packing.reordered(dest_is_packed, &transpose.permutation)?;
    rewrite(move |rw| {
        if packing.unpacks {
            rw.keep_checks(op);
        }
        let dest = cast_like(rw, transpose.init, packing.dest, &transpose.permutation);
        let folded = PackOp { dest, ..packing }.build(rw);
        rw.replace_with_cast(op, folded);
    })
}

fn transpose_before(func: &Func, op: Op, packing: PackOp) -> Option<Rewrite> {
    let transpose = Transpose::of(func, func.defining_op(packing.source)?)?;
    let (order, source_is_packed) = (inverse_permutation(&transpose.permutation), packing.unpacks);
    let packing = packing.reordered(source_is_packed, &order)?;
    rewrite(move |rw| {
        if packing.padding.is_some() {
            rw.keep_checks(transpose.op);
        }
        let source = cast_like(rw, transpose.input, packing.source, &order);
        let folded = PackOp { source, ..packing }.build(rw);
        rw.replace(op, &[folded]);
    })
}
