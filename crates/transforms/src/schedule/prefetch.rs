//! Looks ahead in the indices of a gather or a scatter, and prefetches the rows that they name.

use tensorlift_ir::ops::{MemRefOp, ScalarOp};
use tensorlift_ir::{Builder, Elem};

use super::nest::Nest;
use super::vector::Lanes;
use super::write::Writer;
use crate::nest::{Emitter, Expr, Kind, LaneSet, Poly, Property, Source, Substitution};

const LINE_BYTES: i64 = 64;
/// A table this small stays in the second-level cache.
const CACHED_BYTES: i64 = 512 << 10;
/// Past the start of a long row, the hardware follows by itself.
const MAX_ROW_BYTES: i64 = 512;
/// What a row of unknown length is taken to hold.
const DYNAMIC_SPAN: i64 = 32;
/// How much is on its way at a time.
const LINES_AHEAD: i64 = 64;
/// Prefetches share the memo of vectors, under a set of lanes that no vector has.
const PREFETCHED: LaneSet = LaneSet::MAX;

impl Writer<'_> {
    pub fn prefetch(&mut self, b: &mut Builder<'_>, nest: &Nest, lanes: &Lanes) {
        for load in self.emitter.graph.unconditional(nest.roots().filter(|_| lanes.points.len() > 1)) {
            self.prefetch_row(b, load, 1, nest.is_target(load));
        }
    }

    /// For a routine's strips, of which the last is written.
    pub fn prefetch_strips(&mut self, b: &mut Builder<'_>, strips: &[Expr], length: &Poly) {
        let span = self.emitter.graph.static_limit(length).unwrap_or(DYNAMIC_SPAN);
        for (position, &strip) in strips.iter().enumerate() {
            self.prefetch_row(b, strip, span, position + 1 == strips.len());
        }
    }

    /// `span` is how many elements are accessed at each address of `load`.
    fn prefetch_row(&mut self, b: &mut Builder<'_>, load: Expr, mut span: i64, write: bool) -> Option<()> {
        let graph = &*self.emitter.graph;
        let (source @ Source::Storage(table), address) = graph.access(load)? else { return None };
        let bytes = graph.elem(load).bytes() as i64;
        b.ty(table).element_count().is_none_or(|count| count > CACHED_BYTES / bytes).then_some(())?;
        let indices: Vec<Expr> = address.atoms().filter(|&atom| graph.reads_memory(atom)).collect();
        let depths: Option<Vec<(usize, Expr)>> = indices
            .iter()
            .flat_map(|&index| graph.vars(index))
            .map(|&var| Some((self.emitter.depth_of(var)?, var)))
            .collect();
        let (depth, ahead) = depths?.into_iter().max()?;

        let mut within: Vec<Expr> = graph.vars(load).to_vec();
        within.retain(|&var| self.emitter.depth_of(var).is_none_or(|other| other > depth));

        for &var in &within {
            let slope = graph
                .slope(&address, var)?
                .as_constant()
                .filter(|slope| (0..=MAX_ROW_BYTES).contains(slope))?;
            span += slope * (graph.static_limit(graph.extent(var)).unwrap_or(2).min(MAX_ROW_BYTES) - 1);
        }

        let row_bytes = (span * bytes).min(MAX_ROW_BYTES);
        let lines = (row_bytes + LINE_BYTES - 1) / LINE_BYTES;
        let start = graph.without(&address, &within);
        let start = self.look_ahead(&start, ahead, (LINES_AHEAD / lines).min(32))?;

        // A row that is not a whole number of lines may end in one more.
        let offsets = (0..lines)
            .map(|line| line * LINE_BYTES)
            .chain((row_bytes % LINE_BYTES != 0 && LINE_BYTES % row_bytes != 0).then_some(row_bytes - bytes));
        let graph = &mut *self.emitter.graph;
        let addresses: Vec<Expr> = offsets.map(|offset| graph.index(&(&start + offset / bytes))).collect();
        let excess = &graph.element_count(b, table) + -(CACHED_BYTES / bytes);
        let is_large = graph.non_negative(&excess);
        Emitter::hoisted(self, b, addresses[0], PREFETCHED, |this, b| {
            let is_large = this.emitter.scalar(b, is_large);
            this.when(b, is_large, |this, b| {
                for &address in &addresses {
                    let operands = [this.emitter.source(b, source), this.emitter.scalar(b, address)];
                    b.op(MemRefOp::Prefetch { write }, &operands, &[]);
                }
            });
            is_large
        });
        Some(())
    }

    /// What `address` will be in `steps` steps of `var`, unchecked, and without any access that could fault.
    fn look_ahead(&mut self, address: &Poly, var: Expr, steps: i64) -> Option<Poly> {
        let graph = &mut *self.emitter.graph;
        let (address, mut ahead) = (graph.index(address), Substitution::default());
        for expr in graph.reachable([address]) {
            let operands = graph.operands(expr).to_vec();
            let replacement = match *graph.kind(expr) {
                Kind::CheckIndex(..) => graph.substitute(operands[0], &mut ahead),
                Kind::After => graph.substitute(operands[1], &mut ahead),
                Kind::Load(source @ Source::Storage(buffer)) if !graph.reads_memory(operands[0]) => {
                    let position = graph.substitute(operands[0], &mut ahead);
                    let position = graph.poly(position);
                    let later = graph.index(&(&position + &(&graph.slope(&position, var)? * steps)));
                    let last = &graph.property(buffer, Property::Capacity) + -1;
                    let bounds = [later, graph.index(&last)];
                    let clamped = graph.node(Kind::Apply(ScalarOp::MinUI), &bounds, Elem::Index);
                    graph.load(source, &[graph.poly(clamped)], graph.elem(expr))
                }
                Kind::Apply(op) if op.may_fault() => return None,
                Kind::Load(_) | Kind::Choice | Kind::Carried(_) => return None,
                _ => continue,
            };
            ahead.insert(expr, replacement);
        }
        let address = graph.substitute(address, &mut ahead);
        Some(graph.poly(address))
    }
}
