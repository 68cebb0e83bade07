//! Structured ops that use a contraction's output only where the tile at hand has it, and their copies
//! on one tile. They may see the output through a reshape, a transpose or a pad.

use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{IntPredicate, LinalgOp, MemRefOp, ScalarOp};
use tensorlift_ir::{AffineExpr, Builder, Func, Mapping, Mixed, Op, OpKind, Slice, Value};

use super::access::{Access, Part};
use super::recognise::Contraction;
use super::tiling::{Tile, Tiling};
use crate::memory::{is_injective, may_alias, root};
use crate::nest::{Expr, Graph, Poly, is_expression};

/// How a loop of an elementwise op follows a loop of the contraction that is cut into tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Follower {
    dim: usize,
    /// How many steps the contraction's loop takes for each of this one's.
    scale: i64,
    /// How many more steps this one takes before and after them, with the first and the last tile.
    margins: [i64; 2],
}

pub(super) struct Elementwise {
    pub op: Op,
    /// For each loop of the op. Those with `None` run whole on every tile.
    followers: Vec<Option<Follower>>,
    pub accesses: Vec<Access>,
}

/// The loops of an op, for reading its indices as polynomials.
struct Loops<'f> {
    func: &'f Func,
    graph: Graph,
    vars: Vec<Expr>,
}

impl Loops<'_> {
    /// The indices in `output` of an element of `memref`, which is the output or a reshape of it.
    fn indices_in(&mut self, output: Value, mut memref: Value, mut indices: Vec<Poly>) -> Option<Vec<Poly>> {
        while memref != output {
            let (op, OpKind::MemRef(MemRefOp::ExpandShape { groups, .. })) = self.func.producer(memref)?
            else {
                return None;
            };
            indices = self.graph.collapsed_indices(self.func, memref, groups, &indices);
            memref = self.func.operand(op, 0);
        }
        Some(indices)
    }

    /// The loop that moves `index` furthest, if the others keep it within one of that loop's steps.
    fn leading_loop(&self, index: &Poly) -> Option<(usize, i64)> {
        let mut digits = Vec::new();
        for term in index.terms() {
            let own = self.vars.iter().position(|&var| term.factors[..] == [var] && term.coefficient > 0)?;
            digits.extend((!self.graph.extent(self.vars[own]).is(1)).then_some((term.coefficient, own)));
        }
        digits.sort_unstable();
        let (scale, leading) = digits.pop()?;
        let reach = digits.into_iter().try_fold(0_i64, |reach, (coefficient, own)| {
            reach.checked_add(coefficient.checked_mul(self.graph.extent(self.vars[own]).as_constant()? - 1)?)
        });
        (reach? < scale).then_some((leading, scale))
    }

    /// How the loops follow the tiles, given one access to the output.
    fn followers(
        &mut self,
        (contraction, tiling): (&Contraction, &Tiling),
        memref: Value,
        indices: Vec<Poly>,
        is_operand: bool,
    ) -> Option<Vec<Option<Follower>>> {
        let output = contraction.operands[2];
        let mut followers = vec![None; self.vars.len()];
        for (dimension, index) in self.indices_in(output, memref, indices)?.iter().enumerate() {
            let Some(dim) = contraction.indices[2][dimension].as_dim().filter(|&dim| tiling.cuts(dim)) else {
                continue;
            };
            let (own, scale) =
                self.leading_loop(index).filter(|&(_, scale)| tiling.is_aligned(dim, scale))?;
            let (covered, extent) =
                (self.graph.extent(self.vars[own]) * scale, self.graph.dim(self.func, output, dimension));
            let before = index.constant.checked_neg()?;
            // An operand's extents have been checked against the loops', even where they are not known.
            let margins = if before == 0 && (covered == extent || is_operand && memref == output) {
                [0, 0]
            } else {
                let after = covered.as_constant()?.checked_sub(extent.as_constant()?)?.checked_sub(before)?;
                (scale == 1 && before >= 0 && after >= 0 && !extent.is(0)).then_some([before, after])?
            };
            if followers[own].replace(Follower { dim, scale, margins }).is_some() {
                return None;
            }
        }
        Some(followers)
    }
}

impl Elementwise {
    pub fn find(func: &Func, contraction: &Contraction, tiling: &Tiling, op: Op) -> Option<Self> {
        let form = func
            .structured(op)
            .filter(|form| form.is_parallel() && is_expression(func, func.region_block(op, 0)))?;
        if form.maps.iter().flat_map(|map| &map.results).any(|index| matches!(index, AffineExpr::Binary(..)))
        {
            return None;
        }
        let mut graph = Graph::default();
        let vars: Vec<Expr> =
            graph.loop_extents(func, op).into_iter().map(|extent| graph.new_var(extent)).collect();
        let positions: Vec<Poly> = vars.iter().map(|&var| var.into()).collect();

        // Each memref that the op touches, with the operand that it is, or the load in the body.
        let operands =
            func.operands(op).iter().enumerate().filter(|&(_, &operand)| func.ty(operand).is_memref());
        let mut touched: Vec<(Value, Result<usize, Op>)> =
            operands.map(|(at, &memref)| (memref, Ok(at))).collect();
        for inner in func.walk_regions(func.regions(op)) {
            match *func.kind(inner) {
                OpKind::Linalg(LinalgOp::Index(own)) => graph.bind(func.result(inner), vars[own]),
                OpKind::MemRef(MemRefOp::Load) => touched.push((func.operand(inner, 0), Err(inner))),
                _ => {}
            }
        }

        let is_output = |memref: Value| root(func, memref) == root(func, contraction.operands[2]);
        let (mut loops, mut agreed) = (Loops { func, graph, vars }, None);
        for &(memref, place) in touched.iter().filter(|(memref, _)| is_output(*memref)) {
            let indices = match place {
                Ok(at) => loops.graph.operand_indices(func, op, at, &positions),
                Err(load) => func.operands(load)[1..]
                    .iter()
                    .map(|&index| loops.graph.mixed(func, index.into()))
                    .collect(),
            };
            let followers = loops.followers((contraction, tiling), memref, indices, place.is_ok())?;
            if *agreed.get_or_insert_with(|| followers.clone()) != followers {
                return None;
            }
        }
        let followers = agreed?;

        // Tiles must write apart, and the op must not depend on the order of its own iterations.
        for (at, &written) in func.operands(op).iter().enumerate().skip(form.input_count) {
            let map = &form.maps[at];
            let is_apart = (0..map.dims)
                .all(|own| followers[own].is_none() || map.results.contains(&AffineExpr::Dim(own)));
            let is_in_step = |&(memref, place): &(Value, Result<usize, Op>)| {
                !may_alias(func, memref, written)
                    || memref == written && place.is_ok_and(|at| form.maps[at] == *map)
            };
            if !is_apart || !is_injective(func, written) || !touched.iter().all(is_in_step) {
                return None;
            }
        }
        let access = |&(memref, place): &(Value, Result<usize, Op>)| {
            let part = match place {
                _ if is_output(memref) => Part::Tile,
                Ok(at) => Part::Slice(slice_of(&form.maps[at].results, &followers)),
                Err(_) => Part::Any,
            };
            Access { memref, writes: place.is_ok_and(|at| at >= form.input_count), part }
        };
        Some(Self { op, accesses: touched.iter().map(access).collect(), followers })
    }

    /// Builds a copy of the op that covers one tile.
    pub fn copy_on_tile(&self, b: &mut Builder, tiling: &Tiling, tile: &Tile, slices: &mut Slices) {
        let ranges: Vec<Option<(Mixed, Mixed)>> = self
            .followers
            .iter()
            .map(|follower| follower.map(|follower| follower.range(b, tiling, tile)))
            .collect();
        let form = b.structured(self.op).expect("a structured op").clone();
        let mut operands = b.operands(self.op).to_vec();
        for (operand, map) in operands.iter_mut().zip(&form.maps) {
            let (whole, key) = (*operand, slice_of(&map.results, &self.followers));
            if key.iter().any(Option::is_some) {
                *operand = *slices.entry((whole, key)).or_insert_with(|| {
                    let range = |(dimension, index): (usize, &AffineExpr)| {
                        index
                            .as_dim()
                            .and_then(|own| ranges[own])
                            .unwrap_or_else(|| (0.into(), b.dim(whole, dimension)))
                    };
                    let (offsets, sizes) = map.results.iter().enumerate().map(range).unzip();
                    b.extract_slice(whole, &Slice::unit_stride(offsets, sizes))
                });
            }
        }
        let copy = b.copy_op(None, self.op, &mut Mapping::default());
        b.func.set_operands(copy, &operands);

        for inner in b.walk_regions(b.regions(copy)) {
            if let OpKind::Linalg(LinalgOp::Index(own)) = *b.kind(inner)
                && let Some((start, _)) = ranges[own]
            {
                let b = &mut Builder::before(b.func, inner);
                let terms = [b.linalg_index(own), b.index(start)];
                let shifted = b.apply(ScalarOp::AddI, &terms);
                b.func.replace(inner, &[shifted]);
            }
        }
    }
}

/// The slices made for a tile. Equal ones are one value, so that the scheduler sees an update in place.
pub(super) type Slices = FxHashMap<(Value, Vec<Option<Follower>>), Value>;

fn slice_of(indices: &[AffineExpr], followers: &[Option<Follower>]) -> Vec<Option<Follower>> {
    indices.iter().map(|index| followers[index.as_dim()?]).collect()
}

impl Follower {
    /// The first step and the number of steps on a tile.
    fn range(self, b: &mut Builder, tiling: &Tiling, tile: &Tile) -> (Mixed, Mixed) {
        let (position, size) = (tile.position[self.dim], tile.sizes[self.dim]);
        if self.margins == [0, 0] {
            return (
                b.index_op(ScalarOp::DivUI, position, self.scale),
                b.index_op(ScalarOp::DivUI, size, self.scale),
            );
        }
        let [before, after] = self.margins;
        let remaining = b.sub(tiling.extents[self.dim], position);
        let [front, back] =
            [(before, position, 0.into()), (after, remaining, size)].map(|(margin, left, right)| {
                let choice = [b.compare(IntPredicate::Eq, left, right), b.index(margin), b.index(0)];
                b.apply(ScalarOp::Select, &choice)
            });
        let (shifted, margins) = (b.add(position, before), b.add(front, back));
        (b.sub(shifted, front), b.add(size, margins))
    }
}
