//! Prefetches what the hardware would not: the rows that indices name, and those that they pick from.

use tensorlift_ir::ops::{MemRefOp, ScalarOp};
use tensorlift_ir::{Builder, Elem, Scalar, Value};

use super::nest::{Nest, magnitude};
use super::vector::Lanes;
use super::write::Writer;
use crate::nest::{Emitter, Expr, Kind, LaneSet, Poly, Property, Source, Substitution};

const LINE_BYTES: i64 = 64;
/// The misses in a table of less than this many times the parallel threshold, 512 KiB by default, are too
/// few to pay for prefetches.
pub(super) const CACHED_THRESHOLDS: i64 = 4;
/// Loads overlap their misses better than stores do, so a table that is read must be this much larger.
const READ_FACTOR: i64 = 4;
/// Reading several coordinates twice for one short row pays only in a table that is this much larger again.
const COORDINATES_FACTOR: i64 = 6;
/// Past the start of a long row, the hardware follows by itself.
const MAX_ROW_BYTES: i64 = 512;
/// What a row of unknown length is taken to hold.
const DYNAMIC_SPAN: i64 = 32;
/// How much is on its way at a time.
const LINES_AHEAD: i64 = 96;
const MAX_ROWS_AHEAD: i64 = 48;
/// The longest row that is fetched whole while its predecessor is picked from.
const MAX_PICKED_BYTES: i64 = 16 << 10;
/// Prefetches share the memo of vectors, under a set of lanes that no vector has.
const PREFETCHED: LaneSet = LaneSet::MAX;
/// A loop of more ops is not written twice: it hardly notices needless prefetches.
const MAX_VERSIONED_OPS: usize = 250;

/// What the outermost loop that is being written does about prefetches.
#[derive(Default)]
pub(super) enum Prefetches {
    #[default]
    OutsideLoops,
    /// It has them, and needs them if one of these conditions holds.
    Written(Vec<Expr>),
    LeftOut,
}

impl Writer<'_> {
    /// Writes a loop, and if it prefetches from buffers that may all be small, a copy for that case.
    pub fn with_and_without_prefetches(
        &mut self,
        b: &mut Builder<'_>,
        write_loop: impl Fn(&mut Self, &mut Builder<'_>),
    ) {
        if !matches!(self.prefetches, Prefetches::OutsideLoops) {
            return write_loop(self, b);
        }
        self.prefetches = Prefetches::Written(Vec::new());
        write_loop(self, b);
        let written = b.point.before.map_or_else(|| b.last_op(b.point.block), |next| b.previous_op(next));
        if let Prefetches::Written(needs) = std::mem::replace(&mut self.prefetches, Prefetches::LeftOut)
            && let Some(written) = written.filter(|_| !needs.is_empty())
            && b.walk_regions(b.regions(written)).len() <= MAX_VERSIONED_OPS
            && let Some(is_needed) = self.any_of(b, &needs)
        {
            b.if_else(is_needed, |b, is_needed| {
                if is_needed {
                    b.place(written)
                } else {
                    Emitter::scoped(self, b, true, &write_loop)
                }
                Vec::new()
            });
        }
        self.prefetches = Prefetches::OutsideLoops;
    }

    /// `None` if that is certain.
    fn any_of(&mut self, b: &mut Builder<'_>, conditions: &[Expr]) -> Option<Value> {
        let graph = &mut *self.emitter.graph;
        let either = |one, other| graph.node(Kind::Apply(ScalarOp::OrI), &[one, other], Elem::I1);
        let any = conditions.iter().copied().reduce(either)?;
        graph.as_constant(any).is_none().then(|| self.emitter.scalar(b, any))
    }

    pub fn prefetch(&mut self, b: &mut Builder<'_>, nest: &Nest, lanes: &Lanes) {
        for load in self.emitter.graph.unconditional(nest.roots().filter(|_| lanes.points.len() > 1)) {
            self.prefetch_row(b, load, 1, nest.is_target(load)).or_else(|| self.prefetch_picked_row(b, load));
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
        let factor = if indices.len() > 1 && row_bytes < LINE_BYTES { COORDINATES_FACTOR } else { 1 };
        let factor = if write { factor } else { factor * READ_FACTOR };
        let lines = (row_bytes + LINE_BYTES - 1) / LINE_BYTES;
        let start = graph.without(&address, &within);
        let start = self.look_ahead(&start, ahead, (LINES_AHEAD / lines).min(MAX_ROWS_AHEAD))?;

        // A row that is not a whole number of lines may end in one more.
        let offsets = (0..lines)
            .map(|line| line * LINE_BYTES)
            .chain((row_bytes % LINE_BYTES != 0 && LINE_BYTES % row_bytes != 0).then_some(row_bytes - bytes));
        let addresses: Vec<Poly> = offsets.map(|offset| &start + offset / bytes).collect();
        // The look ahead stays within the indices only if there are any, which reading one has checked.
        indices.iter().for_each(|&index| _ = self.emitter.scalar(b, index));
        self.once_if_uncached(b, table, factor, &start, |this, b| {
            for address in &addresses {
                let operands = [this.emitter.source(b, source), this.emitter.poly(b, address)];
                b.op(MemRefOp::Prefetch { write }, &operands, &[]);
            }
        });
        Some(())
    }

    /// Where most lines of a row are picked from in no order, the hardware sees no stream to follow.
    fn prefetch_picked_row(&mut self, b: &mut Builder<'_>, load: Expr) -> Option<()> {
        let graph = &mut *self.emitter.graph;
        let ((source, address), elem) = (graph.access(load)?, graph.elem(load));
        let index = address.atoms().find(|&atom| matches!(graph.kind(atom), Kind::CheckIndex(..)))?;
        let (width, start) = (graph.poly(graph.operands(index)[1]), &address - &index.into());
        let row = start.atoms().filter(|&atom| graph.is_var(atom)).max()?;
        let bytes = width
            .as_constant()?
            .checked_mul(elem.bytes() as i64)
            .filter(|bytes| (8 * LINE_BYTES..=MAX_PICKED_BYTES).contains(bytes))?;
        let picks: f64 = graph.vars(index).iter().map(|&var| magnitude(graph.extent(var))).product();
        let is_plain = start.atoms().all(|atom| {
            !graph.reads_memory(atom) && !graph.vars(index).iter().any(|&var| graph.depends_on(atom, var))
        });
        (is_plain && picks >= (bytes / LINE_BYTES) as f64).then_some(())?;
        let next = graph.load(source, &[&start + &graph.slope(&start, row)?], elem);
        start
            .atoms()
            .all(|atom| self.emitter.graph.vars(atom).iter().all(|&var| self.emitter.depth_of(var).is_some()))
            .then(|| self.prefetch_span(b, next, &width))
    }

    /// Prefetches `length` elements, from the address of the load `first` on.
    fn prefetch_span(&mut self, b: &mut Builder<'_>, first: Expr, length: &Poly) {
        let Some((source @ Source::Storage(buffer), start)) = self.emitter.graph.access(first) else {
            return;
        };
        let line = LINE_BYTES / self.emitter.graph.elem(first).bytes() as i64;
        self.once_if_uncached(b, buffer, 1, &start, |this, b| {
            let (memref, start, length) = (
                this.emitter.source(b, source),
                this.emitter.mixed(b, &start),
                this.emitter.mixed(b, length),
            );
            b.for_loop([0.into(), length, line.into()], &[], |b, offset, _| {
                let address = b.add(start, offset);
                let operands = [memref, b.index(address)];
                b.op(MemRefOp::Prefetch { write: false }, &operands, &[]);
                Vec::new()
            });
        });
    }

    /// Writes `prefetches` once, in the loop that `start` moves with, for when `buffer` is `factor` times as
    /// large as what stays cached.
    fn once_if_uncached(
        &mut self,
        b: &mut Builder<'_>,
        buffer: Value,
        factor: i64,
        start: &Poly,
        prefetches: impl Fn(&mut Self, &mut Builder<'_>),
    ) {
        let (graph, elem) = (&mut *self.emitter.graph, b.ty(buffer).elem());
        let excess = &graph.element_count(b, buffer) + -(self.cached_bytes * factor / elem.bytes() as i64);
        let is_large = graph.non_negative(&excess);
        match &mut self.prefetches {
            _ if graph.as_constant(is_large) == Some(Scalar::bool(false)) => return,
            Prefetches::LeftOut => return,
            Prefetches::Written(needs) if !needs.contains(&is_large) => needs.push(is_large),
            _ => {}
        }
        let first = self.emitter.graph.load(Source::Storage(buffer), std::slice::from_ref(start), elem);
        Emitter::hoisted(self, b, first, PREFETCHED, |this, b| {
            prefetches(this, b);
            buffer
        });
    }

    /// What `address` will be in `steps` steps of `var`, unchecked. It reads only within the buffers that
    /// `address` reads, which must not be empty.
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
