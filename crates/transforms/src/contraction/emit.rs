//! Replaces a contraction and its neighbours by a loop over tiles.

use tensorlift_ir::ops::{Intrinsic, MemRefOp, Routine};
use tensorlift_ir::{Builder, Func, Mixed};

use super::elementwise::{Elementwise, Slices};
use super::neighbours::{Neighbours, Start};
use super::plan::{Plan, Side};
use super::recognise::Contraction;
use super::tiling::{Tile, Tiling};
use super::view::View;
use crate::Options;
use crate::memory::{is_injective, may_alias, root};

/// An input that several tiles would each copy is copied once instead, up to this size.
const LARGEST_EARLY_COPY_BYTES: i64 = 4 << 20;

pub(super) fn lower(func: &mut Func, contraction: &Contraction, options: &Options) {
    let [left, right, output] = contraction.operands;
    // The scheduler keeps the order of the writes, where that may matter.
    if !is_injective(func, output)
        || [left, right].iter().any(|&input| root(func, input) == root(func, output))
    {
        return;
    }
    let is_shared = [left, right].map(|input| may_alias(func, input, output));
    let b = &mut Builder::before(func, contraction.op);
    let plan = Plan::new(b, contraction, is_shared);
    let tiling = Tiling::new(b, contraction, &plan, options.parallel_threshold);
    let neighbours = Neighbours::find(b, contraction, &tiling);
    b.point.before = neighbours.epilogue.last().map(|elementwise| elementwise.op).or(b.point.before);
    let product =
        Product { contraction, plan: &plan, accumulate: !matches!(neighbours.start, Start::Zero(_)) };

    let is_cut = |side: &Side| side.loops.iter().any(|&dim| tiling.cuts(dim));
    let early_copies = [(&plan.rows, &plan.columns), (&plan.columns, &plan.rows)].map(|(side, other)| {
        let loops = [&side.outer[..], &side.loops, &plan.depth].concat();
        let is_small = contraction.size(loops) <= LARGEST_EARLY_COPY_BYTES / contraction.elem.bytes() as i64;
        let is_only_copy = side.outer.is_empty() && !is_cut(side);
        let is_repeated = is_cut(other);
        let is_early = side.is_shared || side.needs_copy && (is_only_copy || is_small && is_repeated);
        is_early.then(|| product.copy(b, side, &side.view, &tiling.extents))
    });
    tiling.for_each(b, |b, tile| {
        let mut slices = Slices::default();
        if let Start::Written(elementwise) = &neighbours.start {
            elementwise.copy_on_tile(b, &tiling, tile, &mut slices);
        }
        product.multiply(b, tile, &early_copies);
        neighbours
            .epilogue
            .iter()
            .for_each(|elementwise| elementwise.copy_on_tile(b, &tiling, tile, &mut slices));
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
