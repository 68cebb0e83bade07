//! Reshape, pack and unpack, as expansions, collapses and transposes.

use tensorlift_ir::ops::Reassociation;
use tensorlift_ir::{Builder, Mixed, Op, Value};

use super::pieces::place;
use crate::prepare::build::{coerce, empty_as, to_index, window};
use crate::rewrites::views::PackOp;

/// An `expand_shape` of `source`, cast to the type that the verifier wants beside these `sizes`.
fn expand(b: &mut Builder, source: Value, groups: Reassociation, sizes: &[Mixed]) -> Value {
    let wanted = b.ty(source).with_shape(&Mixed::shape(sizes)).collapsed(&groups);
    let source = coerce(b, source, &wanted);
    if groups.len() == sizes.len() { source } else { b.expand_shape(source, groups, sizes) }
}

/// The extents that the shape operand of a `reshape` lists.
pub(in crate::prepare) fn listed_shape(b: &mut Builder, op: Op) -> Vec<Mixed> {
    let rank = b.ty(b.result(op)).rank();
    let extent = |dimension: usize| {
        let position = b.index(dimension as i64);
        let extent = b.load(b.operand(op, 1), &[position]);
        to_index(b, extent).into()
    };
    (0..rank).map(extent).collect()
}

pub(super) fn reshape(b: &mut Builder, op: Op) -> Value {
    let (source, declared) = (b.operand(op, 0), b.ty(b.result(op)).clone());
    let one_group = |rank: usize| vec![(0..rank).collect()];
    let flat = match b.ty(source).rank() {
        0 => b.expand_shape(source, Vec::new(), &[1.into()]),
        1 => source,
        rank => b.collapse_shape(source, one_group(rank)),
    };
    if declared.rank() == 0 {
        let single = coerce(b, flat, &declared.with_shape(&[Some(1)]));
        return b.collapse_shape(single, Vec::new());
    }
    let listed = listed_shape(b, op).into_iter().zip(declared.shape());
    let sizes: Vec<Mixed> = listed.map(|(listed, stated)| stated.map_or(listed, Mixed::Static)).collect();
    expand(b, flat, one_group(sizes.len()), &sizes)
}

/// The unpacked tensor with each tiled dimension split in two, which is a transpose of the packed one.
struct Tiled {
    groups: Reassociation,
    sizes: Vec<Mixed>,
    /// The packed dimension that each of these is.
    packed_dimensions: Vec<usize>,
}

impl Tiled {
    fn new(b: &mut Builder, packing: &PackOp) -> Self {
        let (mut groups, mut packed_dimensions) = (Vec::new(), Vec::new());
        for dimension in 0..packing.rank() {
            let ((outer, tile), first) = (packing.packed_dimensions(dimension), packed_dimensions.len());
            packed_dimensions.extend([outer].into_iter().chain(tile));
            groups.push((first..packed_dimensions.len()).collect());
        }
        let sizes = packed_dimensions.iter().map(|&dimension| b.dim(packing.packed(), dimension)).collect();
        Self { groups, sizes, packed_dimensions }
    }
}

pub(super) fn pack(b: &mut Builder, op: Op) -> Value {
    let packing = PackOp::either(b, op).expect("it is a pack");
    let (tiled, mut source) = (Tiled::new(b, &packing), packing.source);
    let is_exact = |&d: &usize| packing.static_padding(b, d, b.ty(source).shape()[d]) == Some(0);
    if let Some(padding) = packing.padding.filter(|_| !packing.inner_dims_pos.iter().all(is_exact)) {
        let whole = |group: &Vec<usize>| b.product(&tiled.sizes[group[0]..][..group.len()]);
        let whole: Vec<Mixed> = tiled.groups.iter().map(whole).collect();
        let ty = b.ty(source).with_shape(&Mixed::shape(&tiled.sizes)).collapsed(&tiled.groups);
        let empty = empty_as(b, &whole, &ty);
        let (fill, sizes) = (b.fill(padding, empty), b.dims(source));
        source = place(b, source, b.result(fill), vec![0.into(); sizes.len()], sizes);
    }
    let expanded = expand(b, source, tiled.groups, &tiled.sizes);
    if tiled.packed_dimensions.is_sorted() {
        return expanded;
    }
    let mut permutation: Vec<usize> = (0..tiled.sizes.len()).collect();
    permutation.sort_by_key(|&dimension| tiled.packed_dimensions[dimension]);
    let transpose = b.transpose(expanded, packing.dest, &permutation);
    b.result(transpose)
}

pub(super) fn unpack(b: &mut Builder, op: Op) -> Value {
    let packing = PackOp::either(b, op).expect("it is an unpack");
    let (tiled, mut source) = (Tiled::new(b, &packing), packing.source);
    if !tiled.packed_dimensions.is_sorted() {
        let empty = b.empty(&tiled.sizes, b.ty(source).elem());
        let transpose = b.transpose(source, empty, &tiled.packed_dimensions);
        source = b.result(transpose);
    }
    if !packing.tiles.is_empty() {
        source = b.collapse_shape(source, tiled.groups);
    }
    let sizes = b.dims(packing.dest);
    let slice = window(b, source, vec![0.into(); sizes.len()], sizes);
    b.extract_slice(source, &slice)
}
