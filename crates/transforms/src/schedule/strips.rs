//! Hands what 128-bit code does badly to the runtime's wide routines, one cache-sized strip at a time.

use tensorlift_ir::Elem;
use tensorlift_ir::ops::{Routine, ScalarOp};

use super::checks::{check_ends_only, take_checks};
use super::nest::{Loop, Nest, Order, Store, stride, tile_size};
use super::reduce::as_combiner;
use super::step::{Schedule, Step, nested};
use super::threads::share_out_columns;
use crate::nest::{Expr, Graph, Kind, Poly, Source, Substitution};

const STRIP: i64 = 1024;
/// Shorter rows are copied inline, and longer ones in several strips.
const MIN_COPY_BYTES: i64 = 1024;
const COPY_BYTES: i64 = 32 << 10;
/// Shorter rows are totalled and divided inline.
const MIN_ROW: i64 = 128;
/// Fewer elements than this are not worth a call.
const MIN_STRIP: i64 = 8;
/// Each routine has a strip of its own on the stack.
const MAX_ROUTINES: usize = 16;

pub(super) fn is_routine(graph: &Graph, expr: Expr) -> bool {
    matches!(graph.kind(expr), Kind::Apply(op) if op.is_transcendental())
}

/// Whether the nest stores one value everywhere.
pub(super) fn is_fill(graph: &Graph, nest: &Nest) -> bool {
    let is_fixed = |store: &Store| !nest.loops.iter().any(|each| graph.depends_on(store.value, each.var));
    matches!(&nest.stores[..], [store] if is_fixed(store))
}

/// Whether the last two loops are not both short or static, in which case stores cost less than a call.
fn has_dynamic_tile(graph: &Graph, nest: &Nest) -> bool {
    let mut extents = nest.loops.iter().rev().take(2).map(|each| graph.extent(each.var));
    extents.any(|extent| {
        extent.as_constant().is_none() && graph.static_limit(extent).is_none_or(|limit| limit > STRIP)
    })
}

/// Whether all that the nest does is to divide long rows, so that there is no other work to hide the
/// latency of a narrow divider behind.
fn is_row_division(graph: &Graph, nest: &Nest, expr: Expr) -> bool {
    let (&[store], Some(row), Kind::Apply(ScalarOp::DivF)) =
        (&nest.stores[..], nest.loops.last(), graph.kind(expr))
    else {
        return false;
    };
    let is_dense = |load: Expr| stride(graph, load, row.var).is_some_and(|stride| stride.is(1));
    store.value == expr
        && graph.elem(expr) == Elem::F32
        && is_dense(store.target)
        && is_dense(graph.operands(expr)[0])
        && graph.static_limit(graph.extent(row.var)).is_none_or(|limit| limit >= MIN_ROW)
}

/// The address of each point of `loops` in a dense array, and the array's length.
pub(super) fn dense(graph: &Graph, loops: &[Loop]) -> (Poly, Poly) {
    let step = |(address, length): (Poly, Poly), each: &Loop| {
        (&address + &(&length * &each.var.into()), &length * graph.extent(each.var))
    };
    loops.iter().rev().fold((0.into(), 1.into()), step)
}

/// The first element of the access, if it walks through memory as a dense array over `loops` would.
fn as_strip(graph: &mut Graph, load: Expr, loops: &[Loop]) -> Option<Expr> {
    let ((source, address), (offset, _)) = (graph.access(load)?, dense(graph, loops));
    let start = &address - &offset;
    let is_dense = loops.iter().all(|each| {
        stride(graph, load, each.var).is_some() && !start.atoms().any(|atom| graph.depends_on(atom, each.var))
    });
    is_dense.then(|| graph.load(source, &[start], graph.elem(load)))
}

impl Schedule<'_> {
    /// The steps of one nest on its own; `None` if it is empty.
    pub fn single(&mut self, nest: Nest) -> Option<Step> {
        let mut nest = nest.trimmed(self.graph)?;
        let extents = nest.extents(self.graph);
        check_ends_only(self.graph, &mut nest);
        nest.merge_loops(self.graph);
        share_out_columns(self.graph, &mut nest);
        let origin = nest.origin;
        Some(Step::Guard {
            origin,
            extents,
            body: self.by_rows(&nest).or_else(|| self.in_strips(&nest)).unwrap_or_else(|| self.unroll(nest)),
        })
    }

    /// A nest that only copies, fills or totals rows, which a routine does with wider registers and less code.
    fn by_rows(&mut self, nest: &Nest) -> Option<Vec<Step>> {
        let (&[store], &row, graph) = (&nest.stores[..], nest.loops.last()?, &mut *self.graph) else {
            return None;
        };
        let elem = graph.elem(store.value);
        let (bytes, limit) = (elem.bytes() as i64, graph.static_limit(graph.extent(row.var)));
        let is_long = |least: i64| limit.is_none_or(|limit| limit >= least);
        let (routine, read, pays) = match row.order {
            Order::Parallel if is_fill(graph, nest) => {
                (Routine::Fill, store.value, has_dynamic_tile(graph, nest))
            }
            Order::Parallel => {
                let is_reversed = stride(graph, store.value, row.var).is_some_and(|step| step.is(-1));
                let routine = if is_reversed { Routine::Reverse } else { Routine::Copy };
                (routine, store.value, is_long(MIN_COPY_BYTES / bytes))
            }
            Order::Reduction => {
                let (combiner, term) = as_combiner(graph, nest, &store)?;
                let op = combiner.scalar_op(elem);
                (Routine::reduces(op, elem).then_some(Routine::Reduce(op))?, term, is_long(MIN_ROW))
            }
            Order::Sequential => return None,
        };
        let is_checked_by_row =
            nest.assertions.iter().all(|&assertion| !graph.depends_on(assertion, row.var));
        (is_checked_by_row && pays).then_some(())?;
        let mut nest = Nest { stores: vec![Store { value: read, ..store }], ..nest.clone() };
        let step = |load: Expr| stride(graph, load, row.var);
        let is_dense = |load: Expr| step(load).is_some_and(|step| step.is(1));
        // A loop of routines on single elements is written as one call, on whatever share a thread has of it.
        let is_one_call = nest.assertions.is_empty()
            && match routine {
                Routine::Fill => step(store.target).is_some_and(|step| nest.loops.len() == 1 || !step.is(1)),
                Routine::Copy => nest.loops.len() == 1 && is_dense(store.target) && is_dense(read),
                _ => false,
            };
        // Threads need strips to share, unless there are rows.
        let has_rows = nest.loops.len() > 1 && limit.is_none();
        if routine.moves() && !is_one_call && !has_rows && is_long(2 * COPY_BYTES / bytes + 1) {
            nest.tile(graph, row.var, COPY_BYTES / bytes);
        }
        let outer: Vec<Loop> = nest.loops.drain(..nest.loops.len() - usize::from(!is_one_call)).collect();
        let Store { target, value } = nest.stores[0];
        let written = if routine.moves() { as_strip(graph, target, &nest.loops)? } else { target };
        let read = match routine {
            Routine::Fill => value,
            Routine::Reverse => {
                let var = nest.loops[0].var;
                let mirrored = graph.index(&(&(graph.extent(var) + -1) - &var.into()));
                let forward = graph.substitute(value, &mut Substitution::of_vars([(var, mirrored)]));
                as_strip(graph, forward, &nest.loops)?
            }
            _ => as_strip(graph, value, &nest.loops)?,
        };
        let mut body = take_checks(graph, &mut nest);
        body.push(Step::Routine {
            routine,
            strips: vec![read, written],
            length: dense(graph, &nest.loops).1,
        });
        Some(nested(&outer, body))
    }

    /// The first op that a routine can do for a whole strip, which none can that needs a running total.
    fn next_routine(&self, nest: &Nest, strip: &[Loop]) -> Option<Expr> {
        let graph = &*self.graph;
        let is_ready = |expr: Expr| {
            !nest.reduces() || !graph.reachable([expr]).into_iter().any(|read| nest.is_target(read))
        };
        let fills_strip = |expr: Expr| strip.last().is_some_and(|last| graph.depends_on(expr, last.var));
        graph.unconditional(nest.stores.iter().map(|store| store.value)).into_iter().find(|&expr| {
            (is_routine(graph, expr) || is_row_division(graph, nest, expr))
                && fills_strip(expr)
                && is_ready(expr)
        })
    }

    fn in_strips(&mut self, nest: &Nest) -> Option<Vec<Step>> {
        self.next_routine(nest, &nest.loops)?;
        let mut nest = nest.clone();
        let (mut first, mut capacity) = (nest.loops.len(), 1);
        while first > 0 && nest.loops[first - 1].order != Order::Sequential && capacity <= STRIP / 2 {
            let (var, room) = (nest.loops[first - 1].var, STRIP / capacity);
            let extent = self.graph.extent(var).clone();
            if let Some(limit) = self.graph.static_limit(&extent).filter(|&limit| limit <= 2 * room) {
                (first, capacity) = (first - 1, capacity * limit);
            } else {
                let size = tile_size(&extent, room, if capacity == 1 { 16 } else { 1 });
                nest.tile(self.graph, var, size);
                capacity *= size;
                break;
            }
        }
        (capacity >= MIN_STRIP).then_some(())?;
        let outer: Vec<Loop> = nest.loops.drain(..first).collect();

        let mut body = Vec::new();
        for _ in 0..MAX_ROUTINES {
            let Some(call) = self.next_routine(&nest, &nest.loops) else { break };
            if self.call_routine(&mut nest, call, capacity, &mut body) {
                return Some(nested(&outer, body));
            }
        }
        body.push(self.behind_barrier(nest));
        Some(nested(&outer, body))
    }

    fn behind_barrier(&mut self, mut nest: Nest) -> Step {
        nest.merge_loops(self.graph);
        Step::Guard { origin: nest.origin, extents: Vec::new(), body: self.unroll(nest) }
    }

    /// Adds the steps that compute `call` for the whole strip, and makes the nest read it from there.
    /// Returns whether that was all the nest had to do.
    fn call_routine(&mut self, nest: &mut Nest, call: Expr, capacity: i64, steps: &mut Vec<Step>) -> bool {
        let Kind::Apply(op) = *self.graph.kind(call) else { unreachable!("a routine applies a scalar op") };
        let spanned = nest.loops.iter().filter(|each| self.graph.depends_on(call, each.var));
        let loops: Vec<Loop> = spanned.map(|each| Loop { order: Order::Parallel, ..*each }).collect();
        let (address, length) = dense(self.graph, &loops);
        let new_strip = |this: &mut Self, elem: Elem, steps: &mut Vec<Step>| {
            let scratch = this.new_scratch(elem, capacity.into());
            steps.push(Step::Declare(scratch));
            this.graph.load(Source::Scratch(scratch), std::slice::from_ref(&address), elem)
        };
        steps.extend(take_checks(self.graph, nest));

        let mut strips = Vec::new();
        for value in self.graph.operands(call).to_vec() {
            let in_place = as_strip(self.graph, value, &loops);
            strips.extend(in_place.or_else(|| {
                let target = new_strip(self, self.graph.elem(value), steps);
                let fill = nest.with_stores(loops.clone(), vec![Store { target, value }]);
                steps.push(self.behind_barrier(fill));
                as_strip(self.graph, target, &loops)
            }));
        }
        let direct = match nest.stores[..] {
            [Store { target, value }]
                if value == call && loops.len() == nest.loops.len() && !nest.reduces() =>
            {
                as_strip(self.graph, target, &loops)
            }
            _ => None,
        };
        strips.extend(direct.or_else(|| {
            let result = new_strip(self, self.graph.elem(call), steps);
            let mut stored = Substitution::default();
            stored.insert(call, result);
            nest.substitute(self.graph, &mut stored);
            as_strip(self.graph, result, &loops)
        }));
        steps.push(Step::Guard {
            origin: nest.origin,
            extents: Vec::new(),
            body: vec![Step::Routine { routine: Routine::Map(op), strips, length }],
        });
        direct.is_some()
    }
}
