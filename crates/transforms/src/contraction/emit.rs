//! Replaces a contraction and its neighbours by a loop over tiles.

use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{Intrinsic, LinalgOp, MemRefOp, Routine, ScalarOp};
use tensorlift_ir::{AffineExpr, Builder, Elem, Func, Mapping, Mixed, OpKind, Slice, Value};

use super::neighbours::{Elementwise, Neighbours, Start};
use super::plan::{Plan, Side};
use super::recognise::{Contraction, renumbered};
use super::tiling::{Tile, Tiling};
use super::view::View;
use crate::Options;

/// An input that several tiles would each copy is copied once instead, up to this size.
const LARGEST_EARLY_COPY_BYTES: i64 = 4 << 20;

pub(super) fn lower(func: &mut Func, contraction: &Contraction, neighbours: &Neighbours, options: &Options) {
    let last = neighbours.epilogue.last().map_or(contraction.op, |elementwise| elementwise.op);
    let b = &mut Builder::before(func, last);
    b.loc = b.op_loc(contraction.op);
    let plan = Plan::new(b, contraction, neighbours.is_shared);
    let tiling = Tiling::new(b, contraction, &plan, options.parallel_threshold);
    let product =
        Product { contraction, plan: &plan, accumulate: !matches!(neighbours.start, Start::Zero(_)) };

    let early_copies = [(&plan.rows, &plan.columns), (&plan.columns, &plan.rows)].map(|(side, other)| {
        let loops = [&side.outer[..], &side.loops, &plan.depth].concat();
        let is_small = contraction.size(loops) <= LARGEST_EARLY_COPY_BYTES / contraction.elem.bytes() as i64;
        let is_only_copy = side.outer.is_empty() && tiling.count(b, &side.loops) == Some(1);
        let is_repeated = tiling.count(b, &other.loops) != Some(1);
        let is_early = side.is_shared || side.needs_copy && (is_only_copy || is_small && is_repeated);
        is_early.then(|| product.copy(b, side, &side.view, &tiling.extents))
    });
    tiling.for_each(b, |b, tile| {
        let mut slices = FxHashMap::default();
        if let Start::Written(elementwise) = &neighbours.start {
            copy_on_tile(b, elementwise, tile, &mut slices);
        }
        product.multiply(b, tile, &early_copies);
        neighbours.epilogue.iter().for_each(|elementwise| copy_on_tile(b, elementwise, tile, &mut slices));
    });
    early_copies.into_iter().flatten().for_each(|copy| copy.free(b));
    neighbours.deallocations.iter().for_each(|&deallocation| b.place(deallocation));

    match neighbours.start {
        Start::Zero(op) if func.structured(op).is_none() => {
            *func.kind_mut(op) = MemRefOp::Alloc { zeroed: false }.into()
        }
        Start::Zero(op) | Start::Written(Elementwise { op, .. }) => func.erase(op),
        Start::Unknown => {}
    }
    func.erase(contraction.op);
    neighbours.epilogue.iter().for_each(|elementwise| func.erase(elementwise.op));
}

struct Product<'p> {
    contraction: &'p Contraction,
    plan: &'p Plan,
    accumulate: bool,
}

impl Product<'_> {
    /// Copies a box of an input, from the origin of `source`, into the form of matrices.
    fn copy(&self, b: &mut Builder, side: &Side, source: &View, sizes: &[Mixed]) -> View {
        let loops = match side.is_depth_inner {
            true => [&side.outer[..], &side.loops, &self.plan.depth].concat(),
            false => [&side.outer[..], &self.plan.depth, &side.loops].concat(),
        };
        let copy = View::temporary(b, &loops, sizes, self.contraction.elem);
        source.write_to(b, &copy, &loops, sizes, false);
        copy
    }

    fn multiply(&self, b: &mut Builder, tile: &Tile, early_copies: &[Option<View>; 2]) {
        let Plan { rows, columns, depth, output, is_flipped } = self.plan;
        let mut temporaries = Vec::new();
        let [left, right] =
            [(rows, &early_copies[0]), (columns, &early_copies[1])].map(|(side, early_copy)| {
                let view = early_copy.as_ref().unwrap_or(&side.view).moved(b, &tile.position);
                if early_copy.is_some() || !side.needs_copy {
                    return view;
                }
                let copy = self.copy(b, side, &view, &tile.sizes);
                temporaries.push(copy.clone());
                copy
            });
        let output = output.moved(b, &tile.position);
        let call = |b: &mut Builder, output: &View, accumulate: bool| {
            let matrices = [
                left.memref(b, &[&rows.loops, depth], &tile.sizes),
                right.memref(b, &[depth, &columns.loops], &tile.sizes),
                output.memref(b, &[&rows.loops, &columns.loops], &tile.sizes),
            ];
            b.op(Intrinsic::Routine(Routine::MatMul { accumulate }), &matrices, &[]);
        };
        if *is_flipped {
            let (by_columns, by_rows) =
                ([&columns.loops[..], &rows.loops], [&rows.loops[..], &columns.loops]);
            let transposed = View::temporary(b, &by_columns.concat(), &tile.sizes, self.contraction.elem);
            call(b, &transposed, false);
            transposed.write_to(b, &output, &by_rows.concat(), &tile.sizes, self.accumulate);
            temporaries.push(transposed);
        } else {
            call(b, &output, self.accumulate);
        }
        temporaries.into_iter().for_each(|temporary| temporary.free(b));
    }
}

/// The slices made for a tile. Equal ones are one value, so that the scheduler sees an update in place.
type Slices = FxHashMap<(Value, Vec<AffineExpr>), Value>;

/// Builds a copy of an elementwise op that covers one tile.
fn copy_on_tile(b: &mut Builder, Elementwise { op, loops }: &Elementwise, tile: &Tile, slices: &mut Slices) {
    let form = b.structured(*op).expect("a structured op").clone();
    let mut operands = b.operands(*op).to_vec();
    for (operand, map) in operands.iter_mut().zip(&form.maps).filter(|(_, map)| !map.results.is_empty()) {
        let (whole, indices) = (*operand, renumbered(&map.results, loops));
        *operand = *slices.entry((whole, indices.clone())).or_insert_with(|| {
            let range = |(dimension, index): (usize, &AffineExpr)| match index.as_dim() {
                Some(dim) => (tile.position[dim], tile.sizes[dim]),
                None => (Mixed::Static(0), b.dim(whole, dimension)),
            };
            let (offsets, sizes) = indices.iter().enumerate().map(range).unzip();
            b.extract_slice(whole, &Slice::unit_stride(offsets, sizes))
        });
    }
    let copy = b.copy_op(None, *op, &mut Mapping::default());
    b.func.set_operands(copy, &operands);

    for inner in b.ops(b.region_block(copy, 0)).collect::<Vec<_>>() {
        if let OpKind::Linalg(LinalgOp::Index(own)) = *b.kind(inner)
            && let Some(dim) = loops[own]
        {
            let b = &mut Builder::before(b.func, inner);
            let terms = [b.linalg_index(own), b.index(tile.position[dim])];
            let shifted = b.value(ScalarOp::AddI, &terms, Elem::Index);
            b.func.replace(inner, &[shifted]);
        }
    }
}
