//! Runs nests that work on the same rows under one loop, so that they make one pass over memory and
//! what they hand each other stays in a tile.

use tensorlift_ir::Func;

use super::nest::{Loop, Nest, Order, has_unit_stride, has_wide_stride, stride, tile_size, tile_vars};
use super::read::are_disjoint;
use super::reduce::leading_reduction;
use super::step::{Schedule, Step};
use super::strips::{is_fill, is_routine};
use crate::nest::{Expr, Graph, Kind, Poly, Property, Source};

/// What the nests of a tile may write between them, so that it stays in the first-level cache.
const TILE_BYTES: i64 = 24 << 10;
/// The rows of a tile that is transposed: a cache line of each column.
const TRANSPOSED_ROWS: i64 = 16;

fn row_var(nest: &Nest) -> Option<Expr> {
    nest.loops.first().filter(|first| first.order == Order::Parallel).map(|first| first.var)
}

/// The length `n` for which row `i` of the nest stays within `i * n..(i + 1) * n` in this access.
fn row_length(graph: &Graph, nest: &Nest, load: Expr) -> Option<Poly> {
    let (var, (_, address)) = (row_var(nest)?, graph.access(load)?);
    let length = graph.slope(&address, var)?;
    let base = address.atoms().find(|&atom| matches!(graph.kind(atom), Kind::Property(_, Property::Offset)));
    let within = &address.isolate(var).1 - &base.map_or(Poly::default(), Poly::from);
    let is_own_base = base.is_none_or(|base| matches!((graph.kind(base), graph.kind(load)), (Kind::Property(view, _), Kind::Load(Source::Storage(buffer))) if view == buffer));
    (is_own_base && graph.is_below(&within, &length)).then_some(length)
}

/// Whether the two nests may take turns row by row, and if so, whether they touch the same memory.
fn can_interleave(func: &Func, graph: &Graph, earlier: &Nest, later: &Nest) -> Option<bool> {
    let (one, other) = (row_var(earlier)?, row_var(later)?);
    if earlier.origin == later.origin {
        return (one == other).then_some(true);
    }
    (graph.extent(one) == graph.extent(other)).then_some(())?;
    let (mut is_related, later_accesses) = (false, later.accesses(graph));
    for first in earlier.accesses(graph) {
        for &second in &later_accesses {
            let (source, other_source) = (graph.access(first)?.0, graph.access(second)?.0);
            let is_written = earlier.is_target(first) || later.is_target(second);
            if source == other_source {
                let length = row_length(graph, earlier, first);
                let is_aligned = length.is_some() && length == row_length(graph, later, second);
                (is_aligned || !is_written).then_some(())?;
                is_related |= is_aligned;
            } else if is_written && !are_disjoint(func, source, other_source) {
                return None;
            }
        }
    }
    Some(is_related)
}

/// Adds the pieces of the next op to `group`, if they can share its outermost loop and gain by it.
pub(super) fn join(func: &Func, graph: &mut Graph, group: &mut Vec<Nest>, pieces: &[Nest]) -> bool {
    let mut joined: Vec<Nest> = group.iter().chain(pieces).cloned().collect();
    let has_no_rows = |nest: &Nest| leading_reduction(graph, nest).is_some();
    if group.is_empty()
        || pieces.is_empty()
        || joined.iter().any(has_no_rows)
        || align_rows(graph, &mut joined).is_none()
    {
        return false;
    }
    let is_one_op = |nests: &[Nest]| {
        nests
            .windows(2)
            .all(|pair| pair[0].origin != pair[1].origin || row_var(&pair[0]) == row_var(&pair[1]))
    };
    let (earlier, later) = joined.split_at(group.len());
    let pairs = earlier.iter().flat_map(|earlier| later.iter().map(move |later| (earlier, later)));
    let related: Option<Vec<bool>> =
        pairs.map(|(earlier, later)| can_interleave(func, graph, earlier, later)).collect();
    // What a fill is for shows only in the next op, which it would otherwise cut off from the group.
    let only_fills = pieces.iter().all(|piece| {
        piece.accesses(graph).len() == 1
            && row_var(piece).map(|var| graph.extent(var)) == row_var(&group[0]).map(|var| graph.extent(var))
    });
    let gains = is_one_op(&joined) && related.is_some_and(|related| related.contains(&true) || only_fills);
    if gains {
        *group = joined;
    }
    gains
}

/// Whether the nests only copy and fill evenly spaced rows, some of unknown length. A routine takes many
/// such rows in one call.
pub(super) fn are_tiles(graph: &Graph, nests: &[Nest]) -> bool {
    let is_tile = |nest: &Nest| match nest.loops[..] {
        [_, _, _, ..] => false,
        _ if is_fill(graph, nest) => true,
        [rows, row] => {
            let value = nest.stores[0].value;
            stride(graph, value, rows.var).is_some() && has_unit_stride(graph, value, row.var)
        }
        _ => graph.access(nest.stores[0].value).is_some(),
    };
    let is_dynamic =
        |nest: &Nest| nest.loops.get(1).is_some_and(|row| graph.extent(row.var).as_constant().is_none());
    nests.iter().all(|nest| nest.stores.len() == 1 && is_tile(nest)) && nests.iter().any(is_dynamic)
}

/// Where a reshape lies between nests, one nest's row is several of another's: groups those.
fn align_rows(graph: &mut Graph, nests: &mut [Nest]) -> Option<()> {
    let extents: Vec<Poly> =
        nests.iter().map(|nest| Some(graph.extent(row_var(nest)?).clone())).collect::<Option<_>>()?;
    let rows_per_row = |extent: &Poly, rows: &Poly| {
        let (factor, left_over) = extent.divide(rows);
        if extent == rows { Some(1) } else { factor.as_constant().filter(|_| left_over.is(0)) }
    };
    let rows =
        extents.iter().find(|rows| extents.iter().all(|extent| rows_per_row(extent, rows).is_some()))?;
    let mut split: Vec<(Expr, [Expr; 2])> = Vec::new();
    for (nest, extent) in nests.iter_mut().zip(&extents).filter(|(_, extent)| *extent != rows) {
        let (var, factor) = (row_var(nest)?, rows_per_row(extent, rows)?);
        if split.last().is_none_or(|(last, _)| *last != var) {
            split.push((var, [graph.new_var(rows.clone()), graph.new_var(factor.into())]));
        }
        let [outer, inner] = split.last()?.1;
        nest.replace_loop(graph, var, &[outer, inner], &(&(&Poly::from(outer) * factor) + &inner.into()));
    }
    Some(())
}

impl Schedule<'_> {
    /// The steps that run `nests` in order. Only they use the scratch in `temporaries`.
    pub fn sequence(&mut self, nests: Vec<Nest>, mut temporaries: Vec<usize>) -> Vec<Step> {
        let mut runs: Vec<Vec<Nest>> = Vec::new();
        for nest in nests {
            match runs.last_mut() {
                Some(run)
                    if run
                        .iter()
                        .all(|earlier| can_interleave(self.func, self.graph, earlier, &nest).is_some()) =>
                {
                    run.push(nest)
                }
                _ => runs.push(vec![nest]),
            }
        }
        let mut owned = vec![Vec::new(); runs.len()];
        temporaries.retain(|&scratch| {
            let mut users =
                (0..runs.len()).filter(|&number| self.scratch_row(&runs[number], scratch).is_some());
            let sole = users.next().filter(|&number| users.next().is_none() && runs[number].len() > 1);
            sole.inspect(|&number| owned[number].push(scratch)).is_none()
        });
        let mut steps: Vec<Step> = temporaries.into_iter().map(Step::Declare).collect();
        for (run, temporaries) in runs.into_iter().zip(owned) {
            steps.extend(if run.len() > 1 {
                self.share_rows(run, temporaries)
            } else {
                self.separately(run, temporaries)
            });
        }
        steps
    }

    pub fn separately(&mut self, nests: Vec<Nest>, temporaries: Vec<usize>) -> Vec<Step> {
        let declarations = temporaries.into_iter().map(Step::Declare);
        declarations.chain(nests.into_iter().filter_map(|nest| self.single(nest))).collect()
    }

    /// `None` if the nests do not touch the scratch; otherwise its row length, if they all keep to one.
    fn scratch_row(&self, nests: &[Nest], scratch: usize) -> Option<Option<Poly>> {
        let graph = &*self.graph;
        let accesses =
            nests.iter().flat_map(|nest| nest.accesses(graph).into_iter().map(move |load| (nest, load)));
        let lengths = accesses
            .filter(|&(_, load)| *graph.kind(load) == Kind::Load(Source::Scratch(scratch)))
            .map(|(nest, load)| row_length(graph, nest, load));
        lengths.reduce(|one, other| one.filter(|one| Some(one) == other.as_ref()))
    }

    fn share_rows(&mut self, mut nests: Vec<Nest>, temporaries: Vec<usize>) -> Vec<Step> {
        let extent = self.graph.extent(nests[0].loops[0].var).clone();
        let rows = self.rows_per_tile(&nests, &extent, !temporaries.is_empty());
        if extent.as_constant().zip(rows.as_constant()).is_some_and(|(extent, rows)| extent <= rows) {
            return self.separately(nests, temporaries);
        }
        let (tile, row) = tile_vars(self.graph, &extent, &rows);
        let (within, position) = if rows.is(1) {
            (Poly::default(), Poly::from(tile))
        } else {
            (row.into(), &(&tile.into() * &rows) + &row.into())
        };

        let (mut outside, mut inside) = (Vec::new(), Vec::new());
        for scratch in temporaries {
            let Some(Some(length)) = self.scratch_row(&nests, scratch) else {
                outside.push(Step::Declare(scratch));
                continue;
            };
            let held =
                if length.as_constant().is_some() { rows.clone() } else { self.graph.min(&rows, &extent) };
            self.scratch[scratch].length = &length * &held;
            for nest in &mut nests {
                let (source, var) = (Source::Scratch(scratch), nest.loops[0].var);
                nest.redirect(self.graph, source, |address| {
                    (source, &address.isolate(var).1 + &(&length * &within))
                });
            }
            inside.push(scratch);
        }
        for nest in &mut nests {
            nest.replace_loop(self.graph, nest.loops[0].var, &[row][..usize::from(!rows.is(1))], &position);
        }
        let body = if rows.is(1) { self.sequence(nests, inside) } else { self.separately(nests, inside) };
        outside.push(Step::Loop(Loop { var: tile, order: Order::Parallel }.into(), body));
        outside
    }

    fn rows_per_tile(&mut self, nests: &[Nest], extent: &Poly, has_temporaries: bool) -> Poly {
        let graph = &*self.graph;
        let bytes_of = |nest: &Nest| {
            nest.loops[1..]
                .iter()
                .fold(Poly::from(graph.elem(nest.stores[0].value).bytes() as i64), |bytes, each| {
                    &bytes * graph.extent(each.var)
                })
        };
        let row_bytes = nests.iter().fold(Poly::default(), |bytes, nest| &bytes + &bytes_of(nest));
        let transposes = |nest: &Nest| {
            let crosses = |&load: &Expr| {
                has_unit_stride(graph, load, nest.loops[0].var)
                    && nest.loops[1..].iter().any(|each| {
                        graph.depends_on(load, each.var) && has_wide_stride(graph, load, each.var)
                    })
            };
            nest.data(graph).iter().any(crosses)
        };
        let is_plain =
            |nest: &Nest| !nest.reduces() && !nest.data(graph).iter().any(|&expr| is_routine(graph, expr));
        let second = |nest: &Nest| {
            nest.loops.get(1).filter(|each| each.order == Order::Parallel).map(|each| graph.extent(each.var))
        };
        let goes_deeper =
            nests.iter().all(|nest| second(nest).is_some() && second(nest) == second(&nests[0]));
        match row_bytes.as_constant() {
            bytes if nests.iter().any(transposes) => {
                tile_size(extent, TILE_BYTES / bytes.unwrap_or(TILE_BYTES).max(1), TRANSPOSED_ROWS).into()
            }
            // Pieces that only fill a row between them write it best from end to end.
            bytes
                if !has_temporaries
                    && !are_tiles(graph, nests)
                    && nests.iter().all(is_plain)
                    && bytes.is_none_or(|bytes| bytes >= 32) =>
            {
                1.into()
            }
            Some(bytes) => tile_size(
                extent,
                TILE_BYTES / bytes.max(1),
                if TILE_BYTES / bytes.max(1) >= 32 { 16 } else { 1 },
            )
            .into(),
            None if goes_deeper => 1.into(),
            None => {
                let row_bytes = self.graph.max(&row_bytes, &1.into());
                &self.graph.div(&TILE_BYTES.into(), &row_bytes) + 1
            }
        }
    }
}
