//! Sees a contraction as products of matrices: which loops are rows, columns and depth, and which
//! operands must be copied to become matrices. The copy of a convolution's image is its im2col.

use tensorlift_ir::Builder;

use super::recognise::{Contraction, Role};
use super::view::View;

/// A side of the output with this many elements along one stride gains little from more.
const LONG_SIDE: i64 = 128;
/// With more rows than this, it is cheaper to transpose the columns' input than the rows' and the output.
const FEW_ROWS: i64 = 96;
/// With a shorter depth than this, transposing the output costs more than the product.
const LEAST_FLIPPED_DEPTH: i64 = 128;
/// A smaller matrix is not worth a loop nest of its own to transpose it.
const LARGE_MATRIX: i64 = 4096;

/// One input, with the loops that it shares with the output.
pub(super) struct Side {
    pub view: View,
    /// The loops that form a side of each matrix, outermost first.
    pub loops: Vec<usize>,
    /// The other parallel loops along which the input varies, which take one step per product.
    pub outer: Vec<usize>,
    /// Whether the library cannot read the input where it is.
    pub needs_copy: bool,
    /// Whether the copy has the depth innermost.
    pub is_depth_inner: bool,
    /// Whether the input must be read before any of the output is written.
    pub is_shared: bool,
}

pub(super) struct Plan {
    pub rows: Side,
    /// The side along which the output is contiguous.
    pub columns: Side,
    pub depth: Vec<usize>,
    pub output: View,
    /// The library puts the output's contiguous side in vector lanes, and is slow to load an input that is
    /// strided along it, as a linear layer's weights are. With few rows, it is better to compute the
    /// transposed product, at the price of transposing the small input and each tile.
    pub is_flipped: bool,
}

impl Plan {
    pub fn new(b: &mut Builder, contraction: &Contraction, is_shared: [bool; 2]) -> Self {
        let Contraction { operands, indices, extents, .. } = contraction;
        let views = [0, 1, 2].map(|operand| View::new(b, operands[operand], &indices[operand], extents));
        let in_order_of = |operand: usize, role: Role| {
            let mut loops: Vec<usize> = contraction.loops(role).collect();
            loops.sort_by_key(|&dim| indices[operand].iter().position(|index| index.uses_dim(dim)));
            loops
        };
        let copies = |depth: &Vec<usize>| views[..2].iter().filter(|view| !view.merges(depth)).count();
        let depth = std::cmp::min_by_key(in_order_of(1, Role::Depth), in_order_of(0, Role::Depth), copies);

        let [mut rows, mut columns] = [0, 1].map(|input| {
            let (view, mut outer) = (views[input].clone(), in_order_of(2, Role::Side(input)));
            let merged_from =
                |view: &View| (0..outer.len()).find(|&from| view.merges(&outer[from..])).unwrap_or(0);
            let (in_output, in_both) =
                (merged_from(&views[2]), merged_from(&views[2]).max(merged_from(&view)));
            let needs_copy = !view.merges(&depth)
                || view.elem(b) != contraction.elem
                || is_shared[input]
                || in_both > in_output && contraction.size(outer[in_both..].iter().copied()) < LONG_SIDE;
            let loops = outer.split_off(if needs_copy { in_output } else { in_both });
            outer.splice(0..0, contraction.loops(Role::Batch));
            let is_depth_inner = depth.last().is_some_and(|&dim| view.is_contiguous_along(dim))
                && !loops
                    .last()
                    .is_some_and(|dim| indices[input].last().is_some_and(|index| index.uses_dim(*dim)));
            Side { view, loops, outer, needs_copy, is_depth_inner, is_shared: is_shared[input] }
        });
        let [.., output] = views;
        if rows.loops.last().is_some_and(|&dim| output.is_contiguous_along(dim)) {
            std::mem::swap(&mut rows, &mut columns);
        }

        let size = |loops: &[usize]| contraction.size(loops.iter().copied());
        let has_few_rows = (2..=FEW_ROWS).contains(&size(&rows.loops)) || size(&rows.loops) == i64::MAX;
        let is_flipped = has_few_rows
            && columns.is_depth_inner
            && !columns.needs_copy
            && size(&columns.loops) > FEW_ROWS
            && size(&depth) >= LEAST_FLIPPED_DEPTH;
        if is_flipped {
            (rows.needs_copy, rows.is_depth_inner) = (rows.needs_copy || rows.is_depth_inner, false);
        } else if size(&rows.loops) > 1 && size(&columns.loops).saturating_mul(size(&depth)) >= LARGE_MATRIX {
            // Generated code transposes several times faster than the library does.
            (columns.needs_copy, columns.is_depth_inner) =
                (columns.needs_copy || columns.is_depth_inner, false);
        }
        Self { rows, columns, depth, output, is_flipped }
    }
}
