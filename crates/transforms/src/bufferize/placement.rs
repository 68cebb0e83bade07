//! Starts a value in the buffer where it will end up.
//!
//! A chain of writes that begins at a `tensor.empty` may begin at any tensor of that shape. The best one
//! is the slice that the chain's result is inserted into, or the carried tensor that it replaces. Either
//! choice keeps the program's meaning, and the analysis takes a new buffer after all if it must.

use cranelift_entity::{EntityRef, EntitySet};
use tensorlift_ir::ops::{ScfOp, TensorOp};
use tensorlift_ir::{Attribute, Builder, Effects, Func, Mixed, Op, OpKind, Scalar, Slice, Use, Value};

use super::convention::Convention;
use super::demand::Demand;
use super::facts::Facts;
use super::tiles::Geometry;
use super::{OVERWRITTEN, ties};

/// How many inserts or uses one decision looks at, which keeps the pass linear.
const SEARCH_LIMIT: usize = 32;

/// The ops from an empty tensor or a slice to a value, all in one block.
struct Chain {
    start: Op,
    /// The operand through which each op continues the one before it, from the last op to the first.
    links: Vec<Use>,
}

struct Placer<'a> {
    func: &'a mut Func,
    facts: &'a mut Facts,
    demand: &'a Demand,
    traced: EntitySet<Value>,
    /// Erased only at the end, since the facts read extents from them.
    replaced: Vec<Op>,
    lent: Vec<Value>,
    changed: bool,
}

/// Returns whether anything changed.
pub(super) fn run(func: &mut Func, convention: &Convention, facts: &mut Facts, demand: &Demand) -> bool {
    let returned = func.terminator(func.entry());
    let lent = convention.lent().map(|(_, param)| param).collect();
    let mut placer =
        Placer { func, facts, demand, traced: EntitySet::new(), replaced: Vec::new(), lent, changed: false };
    for (index, param) in convention.lent() {
        placer.start_in(param, Use { op: returned, index });
    }
    for op in placer.facts.ops.clone().into_iter().rev() {
        match placer.func.kind(op) {
            OpKind::Tensor(TensorOp::InsertSlice(_)) => _ = placer.start_in_slice(op),
            OpKind::Scf(ScfOp::For | ScfOp::While) => {
                let last_region = placer.func.regions(op).len() - 1;
                for position in 0..placer.func.results(op).len() {
                    if let Some(carried) = ties::carried(placer.func, op, last_region, position) {
                        placer.start_in(carried.argument, carried.yielded);
                    }
                }
            }
            _ => {}
        }
    }
    placer.replaced.iter().for_each(|&empty| placer.func.erase(empty));
    placer.changed
}

impl Placer<'_> {
    fn trace(&mut self, mut user: Use) -> Option<Chain> {
        let (func, mut links) = (&*self.func, Vec::new());
        let block = func.block_of(user.op);
        loop {
            let value = ties::used(func, user);
            let op = func.defining_op(value).filter(|&op| func.block_of(op) == block)?;
            if !func.ty(value).is_tensor() || !self.traced.insert(value) {
                return None;
            } else if matches!(func.kind(op), OpKind::Tensor(TensorOp::Empty | TensorOp::ExtractSlice(_))) {
                return Some(Chain { start: op, links });
            }
            let keeps_shape = |&dest: &Use| self.facts.same_shape(func, value, ties::used(func, dest));
            user = match ties::is_reshape(func, op) {
                true => Use { op, index: 0 },
                false => ties::tied_operand(func, value).filter(keeps_shape)?,
            };
            links.push(user);
        }
    }

    /// Starts the value of `user` in `home`, the tensor whose place it takes.
    fn start_in(&mut self, home: Value, user: Use) -> Option<()> {
        let chain = self.trace(user)?;
        let (func, empty) = (&*self.func, self.func.result(chain.start));
        let is_plain = chain.links.last().is_some_and(|&first| ties::is_blank(func, first));
        let fits = func.ty(home) == func.ty(empty) && self.facts.same_shape(func, home, empty);
        (is_plain && fits).then(|| self.replace(chain.start, home))
    }

    /// Copies a tensor that cannot be written before a slice of it is updated, rather than after.
    fn copy_early(&mut self, insert: Op, first: Op) -> Option<()> {
        let (func, dest) = (&*self.func, self.func.operand(insert, 1));
        let is_read_only = match func.producer(dest) {
            Some((_, kind)) => matches!(kind, OpKind::Constant(_)),
            None => func.defining_block(dest) == Some(func.entry()) && !self.lent.contains(&dest),
        };
        (is_read_only && self.demand.reads(func, Use { op: insert, index: 1 })).then_some(())?;
        let mut b = Builder::before(self.func, first);
        let sizes = b.dims(dest);
        let empty = b.empty(&sizes, b.ty(dest).elem());
        let copy = b.copy(dest, empty);
        self.facts.position[copy] = (self.facts.position[first] - 1) | 1;
        let own = self.func.result(copy);
        self.func.set_operand(insert, 1, own);
        if ties::extracted_slice(self.func, first).is_some() {
            self.func.set_operand(first, 0, own);
        }
        self.changed = true;
        Some(())
    }

    fn start_in_slice(&mut self, insert: Op) -> Option<()> {
        let chain = self.trace(Use { op: insert, index: 0 })?;
        let slice = ties::inserted_slice(self.func, insert)?;
        if let Some(taken) = ties::extracted_slice(self.func, chain.start) {
            let is_put_back = self.func.operand(chain.start, 0) == self.func.operand(insert, 1)
                && Geometry { func: self.func, facts: self.facts }.same_slice(&taken, &slice);
            return is_put_back.then(|| self.copy_early(insert, chain.start))?;
        }
        let reshapes: Vec<Op> =
            chain.links.iter().map(|link| link.op).filter(|&op| ties::is_reshape(self.func, op)).collect();
        let sizes = reshapes.iter().map(|&op| self.sizes_to_undo(op)).collect::<Option<Vec<_>>>()?;
        let dest = if self.can_sink(&chain, insert) {
            for op in [chain.start].into_iter().chain(chain.links.iter().rev().map(|link| link.op)) {
                self.move_before(op, insert);
            }
            self.copy_early(insert, chain.start);
            self.func.operand(insert, 1)
        } else {
            self.earlier_destination(insert, &slice, &sizes.concat(), chain.start)?
        };
        let (empty, first_new) = (self.func.result(chain.start), self.func.op_count());
        let mut b = Builder::before(self.func, chain.start);
        let mut start = b.extract_slice_as(dest, &slice, b.ty(b.operand(insert, 0)).clone());
        for (&reshape, sizes) in reshapes.iter().zip(&sizes) {
            start = undo(&mut b, reshape, start, sizes);
        }
        if self.demand.is_read(empty) {
            let zero = b.scalar(Scalar::zero(b.ty(empty).elem()));
            let fill = b.fill(zero, start);
            start = b.result(fill);
        } else if let Some(view) = b.defining_op(start) {
            b.func.op_attributes_mut(view).push((OVERWRITTEN.into(), Attribute::Unit));
        }
        for op in (first_new..self.func.op_count()).map(Op::new) {
            self.facts.position[op] = self.facts.position[chain.start];
        }
        self.replace(chain.start, start);
        Some(())
    }

    fn replace(&mut self, empty: Op, start: Value) {
        self.func.replace_uses(self.func.result(empty), start);
        self.replaced.push(empty);
        self.changed = true;
    }

    /// The extents that turn the result of a `collapse_shape` back into its source.
    fn sizes_to_undo(&self, reshape: Op) -> Option<Vec<Mixed>> {
        let OpKind::Tensor(TensorOp::CollapseShape(_)) = self.func.kind(reshape) else {
            return Some(Vec::new());
        };
        let source = self.func.operand(reshape, 0);
        // An extent that a `dim` asks of the chain itself comes too late.
        self.facts.extents(self.func, source).filter(|_| {
            self.func.ty(source).element_count().is_some()
                || ties::is_empty(self.func, self.facts.shape_source(source))
        })
    }

    fn move_before(&mut self, op: Op, anchor: Op) {
        self.func.move_before(op, anchor);
        self.facts.position[op] = (self.facts.position[anchor] - 1) | 1;
    }

    /// Whether the chain can wait until just before `insert`, when the destination and its checks are ready.
    fn can_sink(&self, chain: &Chain, insert: Op) -> bool {
        let (func, position) = (&*self.func, &self.facts.position);
        let can_wait = |op: Op, next: Use| {
            let is_later = |user: &Use| *user == next || position[user.op] > position[insert];
            let users = || func.results(op).iter().flat_map(|&result| func.uses(result));
            func.effects(op) <= Effects::MayFault
                && users().all(is_later)
                && !self.holds_up_a_write(op, insert)
        };
        let nexts = [Use { op: insert, index: 0 }].into_iter().chain(chain.links.iter().copied());
        func.uses(func.result(chain.start)).len() == 1
            && chain
                .links
                .iter()
                .map(|link| link.op)
                .chain([chain.start])
                .zip(nexts)
                .all(|(op, next)| can_wait(op, next))
    }

    /// Whether something that `op` reads is updated before `insert`, which would then need a copy.
    fn holds_up_a_write(&self, op: Op, insert: Op) -> bool {
        let (func, position) = (&*self.func, &self.facts.position);
        let is_between =
            |user: &Use| position[op] < position[user.op] && position[user.op] < position[insert];
        let readers = func.walk_regions(func.regions(op)).into_iter().chain([op]);
        let read = readers.flat_map(|reader| func.operands(reader));
        let read = read.filter(|&&value| func.ty(value).is_tensor() && !func.is_defined_inside(value, op));
        read.filter(|&&value| func.uses(value).len() > 1)
            .flat_map(|&value| func.uses(value).iter().take(SEARCH_LIMIT))
            .any(|user| {
                is_between(user)
                    && ties::is_destination(func, *user)
                    && !func.ancestors(user.op).any(|owner| owner == op)
            })
    }

    /// The state of the destination of `insert` at `anchor`, if `slice` can safely be taken of it there.
    fn earlier_destination(
        &mut self,
        insert: Op,
        slice: &Slice,
        sizes: &[Mixed],
        anchor: Op,
    ) -> Option<Value> {
        let (func, facts) = (&*self.func, &*self.facts);
        let is_ready = |&value: &Value| facts.rank(func, value).0 < facts.position[anchor];
        let earlier = |&dest: &Value| {
            let link = ties::tied_operand(func, dest)?;
            ties::inserted_slice(func, link.op).map(|_| ties::used(func, link))
        };
        let dests = std::iter::successors(Some(func.operand(insert, 1)), earlier);
        let dest = dests.take(SEARCH_LIMIT).find(|dest| is_ready(dest) || ties::is_empty(func, *dest))?;
        let empty = func.defining_op(dest).filter(|_| !is_ready(&dest));
        let sizes: Vec<Value> = sizes.iter().filter_map(|size| size.as_value()).collect();
        let needed = [&func.operands(insert)[2..], &sizes, empty.map_or(&[], |empty| func.operands(empty))];
        let mut between = std::iter::successors(Some(anchor), |&op| func.next_op(op)).take(SEARCH_LIMIT);
        let is_check = |op: Op| func.effects(op) >= Effects::Asserts;
        let is_checked = is_statically_inside(func, slice, dest)
            || between.find(|&op| op == insert || is_check(op)) == Some(insert);
        let can_hoist = |empty: Op| {
            facts.position[empty] > facts.position[anchor] && func.block_of(empty) == func.block_of(anchor)
        };
        (is_checked && empty.is_none_or(can_hoist) && needed.into_iter().flatten().all(is_ready))
            .then_some(())?;
        empty.inspect(|&empty| self.move_before(empty, anchor));
        Some(dest)
    }
}

fn is_statically_inside(func: &Func, slice: &Slice, dest: Value) -> bool {
    func.ty(dest).shape().iter().enumerate().all(|(dimension, extent)| {
        let literals = [&slice.offsets, &slice.sizes, &slice.strides].map(|list| list[dimension].as_static());
        let ([Some(offset @ 0..), Some(size @ 0..), Some(1)], Some(extent)) = (literals, *extent) else {
            return false;
        };
        size <= extent - offset
    })
}

/// Reshapes `value` from the result type of `reshape` to its source type.
fn undo(b: &mut Builder, reshape: Op, value: Value, sizes: &[Mixed]) -> Value {
    let source_type = b.ty(b.operand(reshape, 0)).clone();
    let undone = match b.kind(reshape).clone() {
        OpKind::Tensor(TensorOp::ExpandShape { groups, .. }) => b.collapse_shape(value, groups),
        OpKind::Tensor(TensorOp::CollapseShape(groups)) => {
            let typed = sizes.iter().zip(source_type.shape());
            let sizes: Vec<Mixed> = typed
                .map(|(&size, extent)| extent.map_or_else(|| b.index(size).into(), Mixed::Static))
                .collect();
            b.expand_shape(value, groups, &sizes)
        }
        _ => value,
    };
    b.cast(undone, &source_type)
}
