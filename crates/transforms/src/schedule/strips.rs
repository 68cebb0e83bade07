//! Hands what 128-bit code does badly to the runtime's wide routines, one cache-sized strip at a time.

use tensorlift_ir::Elem;
use tensorlift_ir::ops::ScalarOp;

use super::nest::{Loop, Nest, Order, Store, stride, tile_size};
use super::step::{Schedule, Step, nested};
use crate::nest::{Expr, Graph, Kind, Poly, Source, Substitution};

const STRIP: i64 = 1024;
/// Fewer elements than this are not worth a call.
const MIN_STRIP: i64 = 8;
/// Each routine has a strip of its own on the stack.
const MAX_ROUTINES: usize = 16;

pub(super) fn is_routine(graph: &Graph, expr: Expr) -> bool {
    let Kind::Apply(op) = *graph.kind(expr) else { return false };
    let types = [graph.elem(graph.operands(expr)[0]), graph.elem(expr)];
    op.is_transcendental()
        || matches!(
            (op, types),
            (ScalarOp::ExtF, [Elem::F16, Elem::F32]) | (ScalarOp::TruncF, [Elem::F32, Elem::F16])
        )
}

/// Spells `f16` arithmetic as what it means, so that its conversions can run as routines.
fn widen_halves(graph: &mut Graph, nest: &mut Nest) {
    use ScalarOp::*;
    let mut widened = Substitution::default();
    for expr in nest.data(graph) {
        if let (&Kind::Apply(op @ (AddF | SubF | MulF | DivF | Sqrt)), Elem::F16) =
            (graph.kind(expr), graph.elem(expr))
        {
            let mut operands = graph.operands(expr).to_vec();
            for operand in &mut operands {
                let half = graph.substitute(*operand, &mut widened);
                *operand = graph.node(Kind::Apply(ExtF), &[half], Elem::F32);
            }
            let wide = graph.node(Kind::Apply(op), &operands, Elem::F32);
            widened.insert(expr, graph.node(Kind::Apply(TruncF), &[wide], Elem::F16));
        }
    }
    nest.substitute(graph, &mut widened);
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
        nest.merge_loops(self.graph);
        if !nest.reduces() {
            widen_halves(self.graph, &mut nest);
        }
        let origin = nest.origin;
        Some(Step::Guard {
            origin,
            extents,
            body: self.in_strips(&nest).unwrap_or_else(|| self.unroll(nest)),
        })
    }

    /// The first op that a routine can do for a whole strip, which none can that needs a running total.
    fn next_routine(&self, nest: &Nest, strip: &[Loop]) -> Option<Expr> {
        let graph = &*self.graph;
        let is_ready = |expr: Expr| {
            !nest.reduces() || !graph.reachable([expr]).into_iter().any(|read| nest.is_target(read))
        };
        let fills_strip = |expr: Expr| strip.last().is_some_and(|last| graph.depends_on(expr, last.var));
        graph
            .unconditional(nest.stores.iter().map(|store| store.value))
            .into_iter()
            .find(|&expr| is_routine(graph, expr) && fills_strip(expr) && is_ready(expr))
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
        // An assertion may be what keeps an operand's address or divisor valid, so it goes first.
        if !nest.assertions.is_empty() {
            let checks =
                Nest { assertions: std::mem::take(&mut nest.assertions), stores: Vec::new(), ..nest.clone() };
            let mut checked = nest.loops.clone();
            checked.retain(|each| checks.roots().any(|root| self.graph.depends_on(root, each.var)));
            steps.extend(nested(
                &checked,
                vec![Step::Block { nest: checks, reductions: Vec::new(), lanes: Vec::new() }],
            ));
        }

        let mut strips = Vec::new();
        for value in self.graph.operands(call).to_vec() {
            let in_place = as_strip(self.graph, value, &loops);
            strips.extend(in_place.or_else(|| {
                let target = new_strip(self, self.graph.elem(value), steps);
                let fill = Nest {
                    origin: nest.origin,
                    loops: loops.clone(),
                    assertions: Vec::new(),
                    stores: vec![Store { target, value }],
                };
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
            body: vec![Step::Routine { op, strips, length }],
        });
        direct.is_some()
    }
}
