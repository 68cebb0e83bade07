//! A `pack` or `unpack` that leaves every element where it is becomes a reshape.

use tensorlift_ir::Mixed::{Dynamic, Static};
use tensorlift_ir::ops::{Reassociation, ScalarOp};
use tensorlift_ir::{Dim, Func, Op, OpKind};

use super::views::PackOp;
use crate::prepare::extents::Extent;
use crate::{PatternSet, Rewrite, rewrite};

pub fn simplify_pack() -> PatternSet {
    PatternSet::new().with("pack-to-expand", pack_to_expand).with("unpack-to-collapse", unpack_to_collapse)
}

/// The reshape checks that the tiles divide the source, as the pack did.
fn pack_to_expand(func: &Func, op: Op) -> Option<Rewrite> {
    let pack = PackOp::pack(func, op).filter(|pack| pack.padding.is_none())?;
    let groups = reassociation(func, &pack)?;
    rewrite(move |rw| {
        if pack.tiles.iter().any(|tile| tile.as_value().is_some()) {
            rw.keep_checks(op);
        }
        let (collapsed, sizes) = (rw.ty(pack.dest).collapsed(&groups), rw.dims(pack.dest));
        let mut expanded = rw.cast(pack.source, &collapsed);
        if sizes.len() > groups.len() {
            expanded = rw.expand_shape(expanded, groups, &sizes);
        }
        rw.replace(op, &[expanded]);
    })
}

/// The result's extents come from the destination, so it takes a proof that nothing is discarded.
fn unpack_to_collapse(func: &Func, op: Op) -> Option<Rewrite> {
    let unpack = PackOp::unpack(func, op)?;
    let groups = reassociation(func, &unpack)?;
    let mut is_proved = true;
    for dimension in 0..unpack.rank() {
        let (outer, inner) = unpack.packed_dimensions(dimension);
        let [extent, count] =
            [(unpack.dest, dimension), (unpack.source, outer)].map(|(of, d)| Extent::of(func, of, d));
        let tile = inner.map_or(Static(1), |inner| unpack.tiles[inner - unpack.rank()]);
        is_proved &= tile.as_static().is_some();
        match Extent::given(func, tile) {
            Extent::Given(Static(1)) => is_proved &= extent == count,
            tile => is_product(func, extent, [count, tile]).then_some(())?,
        }
    }
    rewrite(move |rw| {
        if !is_proved {
            rw.keep_checks(op);
        }
        let is_flat = groups.len() == rw.ty(unpack.source).rank();
        let collapsed = if is_flat { unpack.source } else { rw.collapse_shape(unpack.source, groups) };
        rw.replace_with_cast(op, collapsed);
    })
}

fn is_product(func: &Func, extent: Extent, factors: [Extent; 2]) -> bool {
    match (extent, factors) {
        (Extent::Given(Static(product)), [Extent::Given(Static(left)), Extent::Given(Static(right))]) => {
            left.checked_mul(right) == Some(product)
        }
        (Extent::Given(Dynamic(product)), _) => {
            let Some((op, OpKind::Scalar(ScalarOp::MulI))) = func.producer(product) else { return false };
            let [left, right] = [0, 1].map(|side| Extent::given(func, func.operand(op, side)));
            factors == [left, right] || factors == [right, left]
        }
        _ => false,
    }
}

/// The groups of packed dimensions that make each unpacked one, if the tiling keeps the elements in order.
fn reassociation(func: &Func, packing: &PackOp) -> Option<Reassociation> {
    let [packed, unpacked] = [packing.packed(), packing.unpacked()].map(|tensor| func.ty(tensor).shape());
    if !is_plain_tiling(packing, packed, unpacked) {
        return None;
    }
    // Each dimension takes the shortest run that holds its own non-unit parts, and no other's.
    let (mut groups, mut next) = (Reassociation::new(), 0);
    for dimension in 0..packing.rank() {
        let (outer, inner) = packing.packed_dimensions(dimension);
        let own: Vec<usize> = [outer].into_iter().chain(inner).filter(|&d| packed[d] != Some(1)).collect();
        let is_last = dimension + 1 == packing.rank();
        let end = if is_last { packed.len() } else { own.last().map_or(next, |&last| last) + 1 };
        let group: Vec<usize> = (next..end.min(packed.len())).collect();
        if group.is_empty() || !group.iter().filter(|&&d| packed[d] != Some(1)).eq(&own) {
            return None;
        }
        groups.push(group);
        next = end;
    }
    let collapsed = func.ty(packing.packed()).collapsed(&groups);
    let agrees = |(left, right): (&Dim, &Dim)| left.zip(*right).is_none_or(|(left, right)| left == right);
    collapsed.shape().iter().zip(unpacked).all(agrees).then_some(groups)
}

/// Whether the op tiles only the last dimension, tiles a tensor that is in effect 1-D, or makes one tile.
fn is_plain_tiling(packing: &PackOp, packed: &[Dim], unpacked: &[Dim]) -> bool {
    let (outer, tiles) = packed.split_at(packing.rank());
    let non_units = |extents: &[Dim]| extents.iter().filter(|&&extent| extent != Some(1)).count();
    let tiles_last = matches!(packing.inner_dims_pos[..], [only] if only + 1 == packing.rank())
        && packing.outer_dims_perm.is_sorted();
    tiles_last
        || non_units(unpacked) <= 1 && non_units(tiles) <= 1
        || non_units(outer) == 0 && packing.inner_dims_pos.is_sorted()
}
