//! From loop nests on memrefs to tiled, vectorised and threaded loops.
//!
//! `read` turns an op into a `Nest` over flat addresses. `pieces` cuts it until no branch or division
//! is left in its inner loops, `share` puts nests that work on the same rows under one loop, `strips`
//! hands elementary functions to wide routines, and `unroll` picks each nest's tiles and lanes. The
//! result is a tree of `Step`s, which `threads` marks and `write` turns into IR.

mod access;
mod block;
mod checks;
mod chunks;
mod nest;
mod peel;
mod pieces;
mod prefetch;
mod read;
mod reduce;
mod routines;
mod share;
mod step;
mod strips;
mod threads;
mod unroll;
mod vector;
mod write;

use rustc_hash::FxHashSet;
use tensorlift_ir::ops::{MemRefOp, ScfOp};
use tensorlift_ir::{Block, Builder, Effects, Func, Op, OpKind, Value};

use crate::Options;
use crate::nest::{Graph, Source};
use nest::{Nest, Order};
use step::Schedule;

/// Bounds the code of one loop body, and the pairwise tests that grouping makes.
const MAX_GROUP: usize = 48;

pub(crate) fn run(func: &mut Func, options: &Options) {
    schedule_block(func, func.entry(), Some(options.parallel_threshold));
    for op in func.walk().into_iter().rev() {
        if !func.is_live(op) {
            continue;
        } else if matches!(func.kind(op), OpKind::MemRef(MemRefOp::Alloc { .. })) {
            let users: Vec<Op> = func.uses(func.result(op)).iter().map(|used| used.op).collect();
            if users.iter().all(|&user| is_dealloc(func, user)) {
                users.into_iter().chain([op]).for_each(|dead| func.erase(dead));
            }
        } else if func.regions(op).is_empty() && func.is_dead(op) {
            func.erase(op);
        }
    }
}

fn is_dealloc(func: &Func, op: Op) -> bool {
    matches!(func.kind(op), OpKind::MemRef(MemRefOp::Dealloc { .. }))
}

/// Neighbouring ops that will run as one, in the place of the last.
#[derive(Default)]
struct Group {
    ops: Vec<Op>,
    nests: Vec<Nest>,
    /// Those between its ops, which must now wait for all of them.
    deallocs: Vec<Op>,
}

/// `threshold` is `None` where the code already runs on threads.
fn schedule_block(func: &mut Func, block: Block, threshold: Option<i64>) {
    let (mut graph, mut group) = (Graph::default(), Group::default());
    for op in func.ops(block).collect::<Vec<_>>() {
        if let Some(nest) = func.structured(op).and_then(|_| read::nest(func, &mut graph, op)) {
            let pieces = pieces::split(&mut graph, nest);
            let has_room = group.nests.len() + pieces.len() <= MAX_GROUP;
            if !(has_room && share::join(func, &mut graph, &mut group.nests, &pieces)) {
                std::mem::replace(&mut group, Group { nests: pieces, ..Group::default() })
                    .emit(func, &mut graph, threshold);
            }
            group.ops.push(op);
        } else if is_dealloc(func, op) {
            group.deallocs.push(op);
        } else if !is_transparent(func, op) {
            std::mem::take(&mut group).emit(func, &mut graph, threshold);
            schedule_regions(func, op, threshold);
        }
    }
    group.emit(func, &mut graph, threshold);
}

/// Whether a nest may be put off until after `op`.
fn is_transparent(func: &Func, op: Op) -> bool {
    let allocates = matches!(func.kind(op), OpKind::MemRef(MemRefOp::Alloc { .. } | MemRefOp::Alloca { .. }));
    func.regions(op).is_empty()
        && (allocates || !matches!(func.effects(op), Effects::Reads | Effects::Writes))
}

fn schedule_regions(func: &mut Func, op: Op, threshold: Option<i64>) {
    // A loop that is not one nest after all must leave no trace in the block's graph.
    let mut graph = Graph::default();
    match func.kind(op) {
        OpKind::Scf(ScfOp::For) if let Some(nest) = read::nest(func, &mut graph, op) => {
            Group { ops: vec![op], nests: pieces::split(&mut graph, nest), deallocs: Vec::new() }
                .emit(func, &mut graph, threshold);
        }
        OpKind::Scf(scf) => {
            let threshold = threshold.filter(|_| *scf != ScfOp::Parallel);
            (0..func.regions(op).len())
                .for_each(|index| schedule_block(func, func.region_block(op, index), threshold));
        }
        _ => {}
    }
}

impl Group {
    fn emit(mut self, func: &mut Func, graph: &mut Graph, threshold: Option<i64>) {
        let Some(&last) = self.ops.last() else { return };
        let mut schedule = Schedule { graph, func, scratch: Vec::new() };
        let temporaries = if self.ops.len() > 1 { self.privatise(&mut schedule) } else { Vec::new() };
        let split = match &self.nests[..] {
            [nest] if threshold.is_some() => schedule.with_partials(nest),
            _ => None,
        };
        let is_elementwise = self.ops.len() == 1
            && self.nests.iter().flat_map(|nest| &nest.loops).all(|each| each.order == Order::Parallel)
            && schedule.func.structured(last).is_some_and(|form| form.is_parallel());
        let are_tiles =
            is_elementwise && threshold.is_some() && share::are_tiles(schedule.graph, &self.nests);
        let mut steps = match split {
            Some(steps) => steps,
            // The chunks for threads cut them into rows that stay in the cache.
            None if are_tiles => schedule.separately(self.nests, temporaries),
            None => schedule.sequence(self.nests, temporaries),
        };
        if let Some(threshold) = threshold {
            steps = if is_elementwise && schedule.scratch.is_empty() {
                schedule.thread_together(steps, threshold, are_tiles)
            } else {
                schedule.thread(steps, threshold)
            };
        }
        let scratch = schedule.scratch;
        write::steps(
            &mut Builder::before(func, last),
            graph,
            &scratch,
            &steps,
            threshold.unwrap_or(i64::MAX),
        );
        for dealloc in self.deallocs {
            let mut b = Builder::before(func, last);
            b.seek_after(last);
            b.place(dealloc);
        }
        self.ops.into_iter().for_each(|op| func.erase(op));
    }

    /// Turns the allocations that only this group touches into scratch, which can shrink to a tile.
    fn privatise(&mut self, schedule: &mut Schedule<'_>) -> Vec<usize> {
        let func = schedule.func;
        let written = self
            .nests
            .iter()
            .flat_map(|nest| &nest.stores)
            .filter_map(|store| schedule.graph.access(store.target));
        let mut buffers: Vec<Value> = written
            .filter_map(|(source, _)| if let Source::Storage(buffer) = source { Some(buffer) } else { None })
            .collect();
        let mut seen = FxHashSet::default();
        buffers.retain(|&buffer| seen.insert(buffer) && read::is_private(func, buffer, &self.ops));
        let privatise = |buffer: Value| {
            let length = schedule.graph.element_count(func, buffer);
            let scratch = schedule.new_scratch(func.ty(buffer).elem(), length);
            for nest in &mut self.nests {
                nest.redirect(schedule.graph, Source::Storage(buffer), |address| {
                    (Source::Scratch(scratch), address)
                });
            }
            scratch
        };
        buffers.into_iter().map(privatise).collect()
    }
}
