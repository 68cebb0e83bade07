//! `linalg.pack` and `linalg.unpack`, as copies through a tiled view of the plain tensor.

use tensorlift_ir::ops::Packing;
use tensorlift_ir::{Result, Scalar};

use crate::layout::{Layout, Numbers, check_same_shape, checked_extent};
use crate::view::View;

/// The shape of a plain tensor rounded up to whole tiles, and that tensor's layout in packed order.
fn tiled(plain: &[i64], packing: &Packing, tiles: &[i64]) -> Result<(Numbers, Layout)> {
    let (mut whole, mut outer) = (Numbers::from(plain), Numbers::from(plain));
    for (&axis, &tile) in packing.inner_dims_pos.iter().zip(tiles) {
        require!(tile > 0, "tile size {tile} is not positive");
        outer[axis] = (plain[axis] as u64).div_ceil(tile as u64) as i64;
        whole[axis] = checked_extent(i128::from(outer[axis]) * i128::from(tile))?;
    }
    let strides = Layout::row_major(&whole).strides;
    let tile_of =
        |axis| packing.inner_dims_pos.iter().position(|&tiled| tiled == axis).map_or(1, |at| tiles[at]);
    let outer =
        packing.outer_dims_perm.iter().map(|&axis| (outer[axis], strides[axis].wrapping_mul(tile_of(axis))));
    let inner = packing.inner_dims_pos.iter().zip(tiles).map(|(&axis, &tile)| (tile, strides[axis]));
    Ok((whole, Layout::from_axes(0, outer.chain(inner))))
}

fn leading(view: &View, sizes: &[i64]) -> Layout {
    Layout { sizes: sizes.into(), ..view.layout.clone() }
}

pub fn pack(
    source: &View,
    dest: &View,
    padding: Option<Scalar>,
    packing: &Packing,
    tiles: &[i64],
) -> Result<()> {
    let (whole, layout) = tiled(source.sizes(), packing, tiles)?;
    for (&axis, tile) in packing.inner_dims_pos.iter().zip(tiles) {
        let extent = source.sizes()[axis];
        require!(
            padding.is_some() || extent == whole[axis],
            "extent {extent} is no multiple of tile size {tile}, and there is no padding value"
        );
    }
    check_same_shape(&layout.sizes, dest.sizes())?;
    let padded = View::splat(padding.unwrap_or(Scalar::zero(source.elem)), &whole)?;
    padded.write(&leading(&padded, source.sizes()), source)?;
    dest.write(&dest.layout, &padded.with_layout(layout))
}

pub fn unpack(source: &View, dest: &View, packing: &Packing, tiles: &[i64]) -> Result<()> {
    let (whole, layout) = tiled(dest.sizes(), packing, tiles)?;
    check_same_shape(source.sizes(), &layout.sizes)?;
    let padded = View::zeros(source.elem, &whole)?;
    padded.write(&layout, source)?;
    dest.write(&dest.layout, &padded.with_layout(leading(&padded, dest.sizes())))
}
