//! Reads a structured op, or the loops around one or around a store, as a nest over flat addresses.

use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::{Intrinsic, LinalgOp, MemRefOp, ScfOp};
use tensorlift_ir::{AffineExpr, Func, Op, OpKind, TypeKind, Use, Value};

use super::nest::{Loop, Nest, Order, Store, stride};
use crate::bufferize::ORDERED;
use crate::memory::{Access, accesses, may_alias, sources, viewed};
use crate::nest::{Expr, Graph, Kind, Poly, Property, Reader, Source, Substitution, is_expression};

/// `None` leaves the op to be lowered as it is written.
pub(super) fn nest(func: &Func, graph: &mut Graph, op: Op) -> Option<Nest> {
    let mut reader = NestReader {
        func,
        graph,
        nest: Nest {
            origin: op,
            is_strict: func.structured(op).is_none(),
            loops: Vec::new(),
            assertions: Vec::new(),
            stores: Vec::new(),
        },
    };
    reader.statement(op)?;
    let mut nest = reader.nest;
    nest.substitute(graph, &mut Substitution::default());
    let extents: Vec<Expr> = nest.loops.iter().flat_map(|each| graph.extent(each.var).atoms()).collect();
    let is_available = |&expr: &Expr| match *graph.kind(expr) {
        Kind::Outside(value) | Kind::Property(value, _) | Kind::Load(Source::Storage(value)) => {
            !func.is_defined_inside(value, op)
        }
        _ => true,
    };
    let is_rectangular = extents.iter().all(|&atom| graph.vars(atom).is_empty() && !graph.reads_memory(atom));
    let is_safe = func.structured(op).is_some() || reads_only_targets(func, graph, &nest);
    (is_rectangular && is_safe && graph.reachable(nest.roots().chain(extents)).iter().all(is_available))
        .then_some(nest)
}

fn reads_only_targets(func: &Func, graph: &Graph, nest: &Nest) -> bool {
    let source = |load: Expr| graph.access(load).map(|(source, _)| source);
    let is_apart = |load: Expr| {
        nest.stores.iter().all(|store| {
            store.target == load
                || source(store.target)
                    .zip(source(load))
                    .is_some_and(|(one, other)| are_disjoint(func, one, other))
        })
    };
    nest.accesses(graph).into_iter().all(is_apart)
}

pub(super) fn are_disjoint(func: &Func, one: Source, other: Source) -> bool {
    if let (Source::Storage(one), Source::Storage(other)) = (one, other) {
        !may_alias(func, one, other)
    } else {
        one != other
    }
}

/// Whether `buffer` is an allocation that is written before it is read, and that only `ops` touch.
pub(super) fn is_private(func: &Func, buffer: Value, ops: &[Op]) -> bool {
    let is_inside = |(used, access): (Use, Access)| {
        access == Access::None || func.ancestors(used.op).any(|op| ops.contains(&op))
    };
    // In a loop, an outer allocation could carry values from one iteration to the next.
    accesses(func, buffer).into_iter().all(is_inside)
        && func.producer(buffer).is_some_and(|(op, kind)| {
            matches!(
                kind,
                OpKind::MemRef(MemRefOp::Alloc { zeroed: false } | MemRefOp::Alloca { zeroed: false })
            ) && func.block_of(op) == func.block_of(ops[0])
        })
}

struct NestReader<'f, 'g> {
    func: &'f Func,
    graph: &'g mut Graph,
    nest: Nest,
}

/// Views are followed this far, after which a view's own descriptor is read.
const MAX_VIEWS: usize = 32;
/// Graph walks recurse, so a loop with a longer body is left as it is.
const MAX_PRELUDE: usize = 100;

impl<'f> Reader<'f> for NestReader<'f, '_> {
    fn func(&self) -> &'f Func {
        self.func
    }

    fn graph(&mut self) -> &mut Graph {
        self.graph
    }

    fn element(&mut self, memref: Value, indices: &[Poly]) -> Expr {
        let func = self.func;
        let buffer = sources(func, memref)
            .filter(|&view| func.ty(view).kind() == TypeKind::MemRef)
            .last()
            .unwrap_or(memref);
        let address = self.address(memref, indices, MAX_VIEWS);
        self.graph.load(Source::Storage(buffer), &[address], func.ty(memref).elem())
    }
}

impl NestReader<'_, '_> {
    fn address(&mut self, memref: Value, indices: &[Poly], depth: usize) -> Poly {
        let (func, ty) = (self.func, self.func.ty(memref));
        let layout = ty.layout();
        let is_static = layout.offset.is_some() && !layout.strides.contains(&None);
        if !is_static
            && depth > 0
            && let Some(address) =
                func.defining_op(memref).and_then(|op| self.address_in_source(op, indices, depth - 1))
        {
            return address;
        }
        if ty.explicit_layout().is_none() {
            let extents = self.graph.dims(func, memref);
            return indices
                .iter()
                .zip(&extents)
                .fold(Poly::default(), |address, (index, extent)| &(&address * extent) + index);
        }
        let mut known = |fixed: Option<i64>, property: Property| {
            fixed.map_or_else(|| self.graph.property(memref, property), Poly::from)
        };
        let offset = known(layout.offset, Property::Offset);
        indices.iter().enumerate().fold(offset, |address, (dimension, index)| {
            &address + &(index * &known(layout.strides[dimension], Property::Stride(dimension)))
        })
    }

    fn address_in_source(&mut self, view: Op, indices: &[Poly], depth: usize) -> Option<Poly> {
        let func = self.func;
        let (source, OpKind::MemRef(kind)) = (viewed(func, func.result(view))?, func.kind(view)) else {
            return None;
        };
        let source_indices = match kind {
            MemRefOp::Cast
                if func.ty(source).rank() == indices.len()
                    && !indices.is_empty()
                    && func.ty(source).explicit_layout().is_none() =>
            {
                indices.to_vec()
            }
            MemRefOp::Subview(spec) => self.graph.slice_indices(func, view, spec, indices),
            MemRefOp::ExpandShape { groups, .. } => {
                self.graph.collapsed_indices(func, func.result(view), groups, indices)
            }
            _ => return None,
        };
        Some(self.address(source, &source_indices, depth))
    }

    fn statement(&mut self, op: Op) -> Option<()> {
        let func = self.func;
        match func.kind(op) {
            OpKind::Linalg(LinalgOp::Structured(_)) => self.structured_statement(op),
            OpKind::Scf(ScfOp::For) if func.results(op).is_empty() => self.loop_statement(op),
            OpKind::MemRef(MemRefOp::Store) => {
                let indices: Vec<Poly> = func.operands(op)[2..]
                    .iter()
                    .map(|&index| self.graph.mixed(func, index.into()))
                    .collect();
                let store = Store {
                    target: self.element(func.operand(op, 1), &indices),
                    value: self.graph.scalar(func, func.operand(op, 0)),
                };
                self.nest.stores.push(store);
                Some(())
            }
            _ => None,
        }
    }

    fn structured_statement(&mut self, op: Op) -> Option<()> {
        let (func, form) = (self.func, self.func.structured(op)?);
        let written = |position: usize| {
            let mut dims = Vec::new();
            for result in
                form.maps[position].results.iter().filter(|result| !matches!(result, AffineExpr::Constant(_)))
            {
                dims.push(result.as_dim()?);
            }
            dims.sort_unstable();
            dims.dedup();
            Some(dims)
        };
        let outputs = form.input_count..form.maps.len();
        let parallel = written(outputs.clone().next()?)?;
        let is_plain =
            func.op_attribute(op, ORDERED).is_none() && is_expression(func, func.region_block(op, 0));
        let is_shaped_plainly = func.operands(op).iter().all(|&operand| !func.ty(operand).is_vector());
        (is_plain
            && is_shaped_plainly
            && outputs.clone().all(|position| written(position).as_ref() == Some(&parallel)))
        .then_some(())?;

        let vars: Vec<Expr> =
            self.graph.loop_extents(func, op).into_iter().map(|extent| self.graph.new_var(extent)).collect();
        let loops: Vec<Poly> = vars.iter().map(|&var| var.into()).collect();
        for (position, value) in outputs.zip(self.structured(op, &loops)) {
            let target = self.operand(op, position, &loops);
            self.nest.stores.push(Store { target, value });
        }
        for (dim, var) in vars.into_iter().enumerate() {
            self.nest.loops.push(Loop {
                var,
                order: if parallel.contains(&dim) { Order::Parallel } else { Order::Reduction },
            });
        }
        // An output that is a broadcast view would have several iterations write one element.
        let moves = |each: &Loop| {
            self.nest
                .stores
                .iter()
                .all(|store| stride(self.graph, store.target, each.var).is_some_and(|stride| !stride.is(0)))
        };
        self.nest
            .loops
            .iter()
            .all(|each| {
                each.order != Order::Parallel
                    || self.graph.extent(each.var).as_constant().is_some_and(|extent| extent <= 1)
                    || moves(each)
            })
            .then_some(())
    }

    /// A loop whose body computes scalars and views, and ends in one statement.
    fn loop_statement(&mut self, op: Op) -> Option<()> {
        let func = self.func;
        let body = func.region_block(op, 0);
        let statement = func.previous_op(func.terminator(body))?;
        let [start, end] = [0, 1].map(|bound| self.graph.mixed(func, func.operand(op, bound).into()));
        let step = func.constant_int(func.operand(op, 2)).filter(|step| (1..1 << 20).contains(step))?;
        let span = self
            .graph
            .poly_range(&(&end - &start))
            .filter(|range| range.high <= MAX_EXTENT)
            .map(|_| &end - &start)?;
        let extent = self.graph.div_ceil(&span, &step.into());
        let var = self.graph.new_var(extent);
        let position = self.graph.index(&(&start + &(&Poly::from(var) * step)));
        self.graph.bind(func.arguments(body)[0], position);

        let prelude: Vec<Op> = func
            .ops(body)
            .take_while(|&inner| inner != statement)
            .filter(|&inner| !matches!(func.results(inner), &[result] if viewed(func, result).is_some()))
            .take(MAX_PRELUDE + 1)
            .collect();
        let is_scalar = |&inner: &Op| {
            let kind = func.kind(inner);
            func.results(inner).iter().all(|&result| func.ty(result).is_scalar())
                && matches!(
                    kind,
                    OpKind::Scalar(_)
                        | OpKind::Constant(_)
                        | OpKind::MemRef(MemRefOp::Load | MemRefOp::Dim)
                        | OpKind::Intrinsic(Intrinsic::CheckIndex { .. } | Intrinsic::Require(_))
                )
        };
        (prelude.len() <= MAX_PRELUDE && prelude.iter().all(is_scalar)).then_some(())?;
        for inner in prelude {
            let assertion = self.op(inner, &[]);
            self.nest.assertions.extend(assertion);
        }
        self.statement(statement)?;
        let order = self.order_of(var)?;
        self.nest.loops.insert(0, Loop { var, order });
        Some(())
    }

    /// How the iterations of a new outermost loop depend on each other.
    fn order_of(&self, var: Expr) -> Option<Order> {
        let (graph, nest) = (&*self.graph, &self.nest);
        let is_nested_freely = nest.loops.iter().all(|each| each.order != Order::Sequential);
        let moving = nest.stores.iter().filter(|store| graph.depends_on(store.target, var)).count();
        if moving < nest.stores.len() {
            return (moving == 0 && is_nested_freely).then_some(Order::Reduction);
        }
        let inner: Vec<Expr> = nest.loops.iter().map(|each| each.var).collect();
        let writes_own_row = |store: &Store| {
            let Some((_, address)) = graph.access(store.target) else { return false };
            let row = graph.slope(&address, var);
            row.is_some_and(|row| graph.is_below(&(&address - &graph.without(&address, &inner)), &row))
        };
        Some(if is_nested_freely && nest.stores.iter().all(writes_own_row) {
            Order::Parallel
        } else {
            Order::Sequential
        })
    }
}
