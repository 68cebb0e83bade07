//! Decides which tensors of a block are never stored.
//!
//! Going backwards, each tensor learns which nests would compute it, and how often each element would
//! be computed. It is fused into them unless that repeats more work than a store and a load cost.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use tensorlift_ir::ops::{ScalarOp, Structured, TensorOp};
use tensorlift_ir::{AffineExpr, Block, Dim, Func, Op, OpKind, TypeKind, Use, Value};

use crate::contraction::is_contraction;
use crate::nest::is_expression;

/// What storing an element and loading it again costs, in cheap arithmetic ops.
const STORE_COST: f64 = 3.0;
/// What a dynamic extent is taken to be.
const NOMINAL_EXTENT: f64 = 64.0;
/// These bound the code of one nest.
const MAX_READERS: usize = 8;
const MAX_NEST_SIZE: usize = 200;
const MAX_PIECES: usize = 32;

/// One way in which a nest comes to read a tensor.
#[derive(Clone, Copy)]
struct Reader {
    root: Op,
    /// Readers with the same path read the same element, and so share it.
    path: u64,
    /// How often it reads each element, on average.
    reads: f64,
    /// The cost of the ops along the path that are already computed more than once.
    repeated_cost: f64,
    /// Whether the indices move with single loops, so that the nest can be split at a boundary.
    is_regular: bool,
}

impl Reader {
    fn through(self, step: impl Hash, reads: f64) -> Self {
        Self { path: FxBuildHasher.hash_one((self.path, step)), reads: self.reads * reads, ..self }
    }
}

type Readers = SmallVec<[Reader; 2]>;

#[derive(Default)]
struct Demand {
    readers: Readers,
    /// How many of the tensor's uses the readers account for.
    uses: usize,
}

#[derive(Default)]
pub(super) struct Plan {
    /// The tensors whose elements are computed where they are read.
    pub fused: FxHashSet<Value>,
    /// The ops to rebuild, in program order.
    pub roots: Vec<Op>,
}

struct Planner<'f> {
    func: &'f Func,
    demands: FxHashMap<Value, Demand>,
    /// Per root: its size in ops, and its pieces.
    budgets: FxHashMap<Op, (usize, usize)>,
    fusable: FxHashSet<Op>,
    roots: FxHashSet<Op>,
}

/// Whether `op` is a structured op on tensors that writes each element of its one result once.
pub(super) fn is_elementwise(func: &Func, op: Op) -> bool {
    let writes_once = |form: &Structured| {
        form.maps.len() == form.input_count + 1 && form.maps[form.input_count].as_permutation().is_some()
    };
    func.results(op).len() == 1 && func.structured(op).is_some_and(|form| writes_once(form))
}

/// Whether `value` is the same in every element, which makes it free to compute anywhere.
pub(super) fn is_uniform(func: &Func, value: Value) -> bool {
    let is_fill = |op: Op| {
        let body = func.region_block(op, 0);
        let is_scalar = |(&operand, &argument): (&Value, &Value)| {
            func.ty(operand).is_scalar() || func.uses(argument).is_empty()
        };
        func.ops(body).count() == 1 && func.operands(op).iter().zip(func.arguments(body)).all(is_scalar)
    };
    func.constant(value).is_some()
        || func.defining_op(value).is_some_and(|op| is_elementwise(func, op) && is_fill(op))
}

fn is_nest(func: &Func, op: Op) -> bool {
    let on_tensors = |op: Op| func.operands(op).iter().all(|&operand| !func.ty(operand).is_memref());
    func.structured(op).is_some()
        && on_tensors(op)
        && is_expression(func, func.region_block(op, 0))
        && func.walk_regions(func.regions(op)).into_iter().all(on_tensors)
        && !is_contraction(func, op)
}

/// The tensors that a nest reads, each with the op that does.
fn tensors_read(func: &Func, op: Op) -> impl Iterator<Item = Use> {
    let operands = (0..func.operands(op).len()).map(move |index| Use { op, index });
    let extracts = func
        .walk_regions(func.regions(op))
        .into_iter()
        .filter(|&inner| *func.kind(inner) == OpKind::Tensor(TensorOp::Extract));
    operands
        .chain(extracts.map(|op| Use { op, index: 0 }))
        .filter(|used| func.ty(func.operand(used.op, used.index)).is_tensor())
}

fn is_piece(func: &Func, op: Op) -> bool {
    matches!(func.kind(op), OpKind::Tensor(TensorOp::InsertSlice(spec)) if spec.strides.iter().all(|&stride| stride == Some(1)))
}

fn count(shape: &[Dim]) -> f64 {
    shape.iter().map(|extent| extent.map_or(NOMINAL_EXTENT, |extent| extent.max(1) as f64)).product()
}

impl Plan {
    /// `strided` are the parameters that are not contiguous.
    pub fn new(func: &Func, block: Block, strided: &[Value]) -> Self {
        let ops: Vec<Op> = func
            .ops(block)
            .filter(|&op| func.results(op).iter().any(|&result| func.ty(result).is_tensor()))
            .collect();
        let (demands, budgets, fusable, roots) = Default::default();
        let mut planner = Planner { func, demands, budgets, fusable, roots };
        ops.iter().rev().for_each(|&op| planner.visit(op));

        // A view of a stored tensor costs nothing and stays, unless it cannot be had without a copy.
        let (mut plan, mut scattered) =
            (Self::default(), strided.iter().copied().collect::<FxHashSet<Value>>());
        for op in ops {
            let is_fused = |value: Value| plan.fused.contains(&value) || is_uniform(func, value);
            let gains = match func.kind(op) {
                OpKind::Tensor(
                    view @ (TensorOp::ExtractSlice(_)
                    | TensorOp::ExpandShape { .. }
                    | TensorOp::CollapseShape(_)
                    | TensorOp::Cast),
                ) => {
                    let source = func.operand(op, 0);
                    let is_scattered =
                        matches!(view, TensorOp::ExtractSlice(_)) || scattered.contains(&source);
                    scattered.extend(is_scattered.then(|| func.result(op)));
                    is_fused(source) || (is_scattered && matches!(view, TensorOp::CollapseShape(_)))
                }
                _ if planner.roots.contains(&op) && func.structured(op).is_some() => {
                    let is_input = |used: &Use| used.op != op || used.index < func.ins_outs(op).0.len();
                    tensors_read(func, op)
                        .filter(is_input)
                        .any(|used| is_fused(func.operand(used.op, used.index)))
                }
                _ => true,
            };
            if gains && planner.fusable.contains(&op) {
                plan.fused.insert(func.result(op));
            } else if gains && planner.roots.contains(&op) {
                plan.roots.push(op);
            }
        }
        plan
    }
}

impl Planner<'_> {
    fn visit(&mut self, op: Op) {
        let (func, result) = (self.func, self.func.result(op));
        let demand = self.demands.remove(&result).unwrap_or_default();
        let is_wanted =
            demand.uses == func.uses(result).len() && (1..=MAX_READERS).contains(&demand.readers.len());
        let readers = is_wanted.then_some(demand.readers);
        match func.kind(op) {
            OpKind::Tensor(TensorOp::ExtractSlice(spec)) => {
                let source = func.operand(op, 0);
                let known = spec
                    .sizes
                    .iter()
                    .zip(func.ty(source).shape())
                    .filter_map(|(size, extent)| size.zip(*extent));
                let share: f64 = known.map(|(size, extent)| size as f64 / extent.max(1) as f64).product();
                let readers = self.settle(op, readers, 1);
                self.demand(source, readers.iter().map(|reader| reader.through(op, share)));
            }
            OpKind::Tensor(TensorOp::ExpandShape { .. } | TensorOp::CollapseShape(_) | TensorOp::Cast) => {
                let is_inserted = |used: &Use| {
                    used.index == 0 && matches!(func.kind(used.op), OpKind::Tensor(TensorOp::InsertSlice(_)))
                };
                let is_ranked = [result, func.operand(op, 0)]
                    .iter()
                    .all(|&value| func.ty(value).kind() == TypeKind::Tensor);
                // Otherwise the source is stored, and this is a free view of it.
                if is_ranked && (readers.is_some() || func.uses(result).iter().all(is_inserted)) {
                    let readers = self.settle(op, readers, 1);
                    self.demand(func.operand(op, 0), readers.iter().map(|reader| reader.through(op, 1.0)));
                }
            }
            _ if is_piece(func, op) => self.visit_piece(op, readers),
            _ if is_nest(func, op) => self.visit_nest(op, readers),
            _ => {}
        }
    }

    /// Fuses `op` into its readers if they have room, and makes it a root otherwise. Returns the readers
    /// of what `op` reads.
    fn settle(&mut self, op: Op, readers: Option<Readers>, size: usize) -> Readers {
        let has_room = |reader: &Reader| self.budgets[&reader.root].0 + size <= MAX_NEST_SIZE;
        let Some(readers) = readers.filter(|readers| readers.iter().all(has_room)) else {
            self.roots.insert(op);
            self.budgets.insert(op, (size, 0));
            return smallvec![Reader { root: op, path: 0, reads: 1.0, repeated_cost: 0.0, is_regular: true }];
        };
        self.fusable.insert(op);
        readers.iter().for_each(|reader| self.budgets.entry(reader.root).or_default().0 += size);
        readers
    }

    fn demand(&mut self, tensor: Value, readers: impl Iterator<Item = Reader>) {
        let demand = self.demands.entry(tensor).or_default();
        demand.uses += 1;
        for reader in readers {
            let is_known = |known: &Reader| (known.root, known.path) == (reader.root, reader.path);
            if demand.readers.len() <= MAX_READERS && !demand.readers.iter().any(is_known) {
                demand.readers.push(reader);
            }
        }
    }

    /// A chain of inserts is fused whole or not at all, which its last insert decides.
    fn visit_piece(&mut self, op: Op, readers: Option<Readers>) {
        let func = self.func;
        let is_link = |op: Op| matches!(func.uses(func.result(op)), [Use { op: user, index: 1 }] if is_piece(func, *user));
        let readers = if is_link(op) {
            let Some(readers) = readers else { return };
            self.fusable.insert(op);
            readers
        } else {
            let previous = |&op: &Op| {
                func.defining_op(func.operand(op, 1)).filter(|&op| is_piece(func, op) && is_link(op))
            };
            let chain: Vec<Op> = std::iter::successors(Some(op), previous).take(MAX_PIECES + 1).collect();
            let base = func.operand(chain[chain.len() - 1], 1);
            let is_blank = is_uniform(func, base)
                || matches!(func.producer(base), Some((_, OpKind::Tensor(TensorOp::Empty))));
            let is_product = |&link: &Op| {
                func.defining_op(func.operand(link, 0)).is_some_and(|op| is_contraction(func, op))
            };
            let can_split = |reader: &Reader| {
                let (size, pieces) = self.budgets[&reader.root];
                reader.is_regular && pieces + chain.len() <= MAX_PIECES && size + chain.len() <= MAX_NEST_SIZE
            };
            let readers = readers.filter(|readers| readers.iter().all(can_split));
            // An update of a stored tensor is better done in place, and a product writes its own slice.
            if readers.is_none() && (chain.len() > MAX_PIECES || !is_blank || chain.iter().any(is_product)) {
                return;
            }
            let readers = self.settle(op, readers, chain.len());
            readers.iter().for_each(|reader| self.budgets.entry(reader.root).or_default().1 += chain.len());
            readers
        };
        self.demand(func.operand(op, 0), readers.iter().map(|reader| reader.through(op, 1.0)));
        self.demand(func.operand(op, 1), readers.iter().copied());
    }

    fn visit_nest(&mut self, op: Op, readers: Option<Readers>) {
        let func = self.func;
        let form = func.structured(op).expect("a nest is structured");
        let body = func.walk_regions(func.regions(op));
        let wide_inputs = func
            .ins_outs(op)
            .0
            .iter()
            .filter(|&&input| func.ty(input).shape() == func.ty(func.result(op)).shape())
            .count();
        let cost = body.iter().map(|&inner| cost_of(func, inner)).sum::<f64>()
            + wide_inputs.saturating_sub(1) as f64;
        let repeats =
            |readers: &Readers| (readers.iter().map(|reader| reader.reads).sum::<f64>() - 1.0).max(0.0);
        let is_cheap = |readers: &Readers| {
            readers.iter().all(|reader| repeats(readers) * (cost + reader.repeated_cost) <= STORE_COST)
        };
        let mut readers = self.settle(
            op,
            readers.filter(|readers| is_elementwise(func, op) && is_cheap(readers)),
            body.len(),
        );
        if repeats(&readers) > 0.0 {
            readers.iter_mut().for_each(|reader| reader.repeated_cost += cost);
        }

        let extent = |dim: usize| {
            form.extent_source(dim)
                .and_then(|(operand, dimension)| func.ty(func.operand(op, operand)).shape()[dimension])
        };
        let iterations = count(&(0..form.iterators.len()).map(extent).collect::<Vec<_>>());
        for used in tensors_read(func, op) {
            let tensor = func.operand(used.op, used.index);
            let reads = iterations / count(func.ty(tensor).shape());
            if used.op != op {
                self.demand(
                    tensor,
                    readers
                        .iter()
                        .map(|reader| Reader { is_regular: false, ..reader.through(used.op, reads) }),
                );
            } else if used.index < form.input_count || self.fusable.contains(&op) {
                let (map, output) = (&form.maps[used.index], &form.maps[form.maps.len() - 1]);
                let is_regular = map.results.iter().all(|result| !matches!(result, AffineExpr::Binary(..)));
                let step = |reader: &Reader| match map == output && is_elementwise(func, op) {
                    true => *reader,
                    false => Reader {
                        is_regular: reader.is_regular && is_regular,
                        ..reader.through((map, output), reads)
                    },
                };
                let is_read = !func.uses(func.arguments(func.region_block(op, 0))[used.index]).is_empty();
                self.demand(tensor, readers.iter().filter(|_| is_read).map(step));
            }
        }
    }
}

fn cost_of(func: &Func, op: Op) -> f64 {
    match func.kind(op) {
        OpKind::Scalar(scalar) if scalar.is_transcendental() => 10.0,
        OpKind::Scalar(ScalarOp::DivF | ScalarOp::Sqrt | ScalarOp::Rsqrt) => 3.0,
        OpKind::Scalar(ScalarOp::IndexCast) => 0.0,
        OpKind::Scalar(_) => 1.0,
        OpKind::Tensor(TensorOp::Extract) => 2.0,
        _ => 0.0,
    }
}
