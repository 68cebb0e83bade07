//! Decides, in one walk, which writes may go to their destination's buffer.
//!
//! A write conflicts with every tensor in the written place that is read afterwards. Where all of those
//! lie in slices, the slices are copied out. Otherwise the write takes a new buffer. A loop body never
//! writes to a buffer from outside the loop, so "afterwards" is simply a later position.

mod contiguity;
mod places;
mod regions;

use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use tensorlift_ir::ops::{BufferizationOp, ControlOp, External, LinalgOp, ScfOp, TensorOp};
use tensorlift_ir::{Block, Func, Mixed, Op, OpKind, Slice, Use, Value};

use self::contiguity::Gaps;
use self::places::{Node, NodeData, Ownership, Place, Places, Relation};
use super::convention::Convention;
use super::demand::{Demand, Read};
use super::facts::Facts;
use super::plan::{Plan, Renewal};
use super::ties;
use super::tiles::Geometry;
use crate::memory::{Access, access};

/// Past this many tenants, uses or nested slices, a copy is made without a closer look.
const SEARCH_LIMIT: usize = 64;

struct Analysis<'a> {
    func: &'a Func,
    geometry: Geometry<'a>,
    demand: &'a Demand,
    plan: Plan,
    places: Places,
    place_of: SecondaryMap<Value, Option<Place>>,
    gaps: SecondaryMap<Value, Gaps>,
    /// The position of the op that wrote each tensor, which keeps that op's other results away from it.
    written_at: SecondaryMap<Value, u32>,
    /// The roots that are a program's memrefs, seen as tensors and not yet copied.
    snapshots: Vec<Node>,
    inserts: Vec<Op>,
    /// How many loops enclose the present op.
    depth: usize,
    /// The positions of the `else` branches that the present op excludes.
    excluded: Vec<RangeInclusive<u32>>,
}

pub(super) fn plan(func: &Func, convention: &Convention, facts: &Facts, demand: &Demand) -> Plan {
    let mut analysis = Analysis {
        func,
        geometry: Geometry { func, facts },
        demand,
        plan: Plan::default(),
        places: Places::default(),
        place_of: SecondaryMap::with_capacity(func.value_count()),
        gaps: SecondaryMap::new(),
        written_at: SecondaryMap::new(),
        snapshots: Vec::new(),
        inserts: Vec::new(),
        depth: 0,
        excluded: Vec::new(),
    };
    for (&param, ty) in func.params().iter().zip(&convention.param_types) {
        if func.ty(param).is_tensor() {
            analysis.new_buffer(param, Ownership::ReadOnly);
            analysis.gaps[param] = Gaps::of_memref(ty);
        }
    }
    for (_, param) in convention.lent() {
        analysis.root_mut(param).ownership = Ownership::Lent;
    }
    analysis.block(func.entry());
    analysis.function_exit(convention);
    // Only now is it known which slices were copied out.
    for insert in std::mem::take(&mut analysis.inserts) {
        if analysis.moves_nothing(insert, analysis.place(func.result(insert))) {
            analysis.plan.settled.insert(insert);
        }
    }
    analysis.plan
}

impl Analysis<'_> {
    fn position(&self, op: Op) -> u32 {
        self.geometry.facts.position[op]
    }

    fn place(&self, tensor: Value) -> Place {
        self.place_of[tensor].expect("a tensor is placed before its uses")
    }

    fn root_mut(&mut self, tensor: Value) -> &mut NodeData {
        let root = self.places.root(self.place(tensor));
        &mut self.places.nodes[root]
    }

    fn new_node(&mut self, origin: Value, parent: Option<(Place, Slice)>, ownership: Ownership) -> Place {
        let (block, depth) = (self.func.defining_block(origin).expect("it is live"), self.depth);
        let data = NodeData {
            origin,
            block,
            depth,
            parent,
            ownership,
            tenants: Vec::new(),
            last_use: 0,
            is_collapsed: false,
        };
        Place { node: self.places.nodes.push(data), frame: None }
    }

    fn new_buffer(&mut self, tensor: Value, ownership: Ownership) {
        let place = self.new_node(tensor, None, ownership);
        self.settle(tensor, place, Gaps::default());
    }

    fn settle(&mut self, tensor: Value, place: Place, gaps: Gaps) {
        (self.place_of[tensor], self.gaps[tensor]) = (Some(place), gaps);
        let last_use = self.func.uses(tensor).iter().map(|user| self.position(user.op)).max().unwrap_or(0);
        let root = self.root_mut(tensor);
        root.last_use = root.last_use.max(last_use);
        root.tenants.push(tensor);
    }

    fn block(&mut self, block: Block) {
        for op in self.func.ops(block) {
            if !self.snapshots.is_empty() && writes_memory(self.func, op) {
                self.take_snapshots(op);
            }
            self.op(op);
        }
    }

    fn op(&mut self, op: Op) {
        let func = self.func;
        match func.kind(op) {
            OpKind::Tensor(TensorOp::ExtractSlice(spec)) => {
                let dropped = spec.dropped(func.ty(func.result(op)).shape()).expect("the slice is verified");
                self.extract_slice(op, func.slice(op, spec), &dropped);
            }
            OpKind::Tensor(_) if ties::is_reshape(func, op) => self.reshape(op),
            OpKind::Bufferization(BufferizationOp::ToTensor { .. }) => {
                self.new_buffer(func.result(op), Ownership::ReadOnly);
                self.gaps[func.result(op)] = Gaps::of_memref(func.ty(func.operand(op, 0)));
                self.snapshots.push(self.place(func.result(op)).node);
            }
            OpKind::Bufferization(BufferizationOp::ToBuffer { read_only }) => self.expose(op, *read_only),
            OpKind::Scf(ScfOp::If) => self.branch(op),
            OpKind::Scf(_) if ties::is_loop(func, op) => self.carrying_loop(op),
            kind => {
                for user in ties::destinations(func, op) {
                    self.write(
                        user,
                        ties::tied_result(func, user).expect("a tensor destination has a result"),
                    );
                }
                self.depth += 1;
                func.regions(op)
                    .iter()
                    .flat_map(|&region| func.blocks(region))
                    .for_each(|&body| self.block(body));
                self.depth -= 1;
                let ownership = match kind {
                    OpKind::Constant(_) => Ownership::ReadOnly,
                    OpKind::Control(_) => {
                        self.plan.tensor_arguments.extend(self.tensor_operands(op));
                        Ownership::Received
                    }
                    _ => Ownership::Allocated,
                };
                for &result in func.results(op) {
                    if func.ty(result).is_tensor() && self.place_of[result].is_none() {
                        self.new_buffer(result, ownership);
                    }
                }
            }
        }
    }

    fn detach(&mut self, view: Value) {
        self.plan.detached.insert(view);
        self.new_buffer(view, Ownership::Allocated);
    }

    fn extract_slice(&mut self, op: Op, slice: Slice, dropped: &[bool]) {
        let (source, result) = (self.func.operand(op, 0), self.func.result(op));
        if self.places.path(self.place(source)).len() > SEARCH_LIMIT {
            return self.detach(result);
        }
        let is_whole = |dimension| self.geometry.spans_dimension(&slice, source, dimension);
        let is_strided = |dimension: usize| self.func.resolve(slice.strides[dimension]) != Mixed::Static(1);
        let gaps = self.gaps[source].sliced(dropped, is_whole, is_strided);
        let place = self.new_node(result, Some((self.place(source), slice)), Ownership::Allocated);
        self.settle(result, place, gaps);
    }

    fn reshape(&mut self, op: Op) {
        let (func, source, result) = (self.func, self.func.operand(op, 0), self.func.result(op));
        let (mut place, shape) = (self.place(source), func.ty(source).shape());
        let gaps = match func.kind(op) {
            OpKind::Tensor(TensorOp::ExpandShape { groups, .. }) => self.gaps[source].expanded(groups),
            OpKind::Tensor(TensorOp::CollapseShape(groups)) => {
                let Some(gaps) = self.gaps[source].collapsed(groups, shape) else {
                    return self.detach(result);
                };
                self.root_mut(source).is_collapsed |= !Gaps::is_trivial_collapse(groups, shape);
                gaps
            }
            _ => return self.settle(result, place, self.gaps[source]),
        };
        let is_as_before = self.geometry.facts.same_shape(func, result, self.places.nodes[place.node].origin);
        place.frame = (!is_as_before).then_some(result);
        self.settle(result, place, gaps);
    }

    fn moves_nothing(&self, insert: Op, dest: Place) -> bool {
        let OpKind::Tensor(TensorOp::InsertSlice(spec)) = self.func.kind(insert) else { return false };
        let source = self.place(self.func.operand(insert, 0));
        self.places.root(source) == self.places.root(dest)
            && self.places.is_slice_of(self.geometry, source, dest, &self.func.slice(insert, spec))
    }

    /// Decides whether the destination `user` is written in place, and places `result` accordingly.
    fn write(&mut self, user: Use, result: Value) {
        let dest = ties::used(self.func, user);
        let (place, depth) = (self.place(dest), self.depth);
        let root = self.root_mut(dest);
        let is_writable = root.ownership != Ownership::ReadOnly
            && root.depth == depth
            && self.places.is_repeat_free(self.func, place);
        if is_writable && (self.moves_nothing(user.op, place) || self.make_room(user, place)) {
            self.settle(result, place, self.gaps[dest]);
        } else {
            self.plan
                .renewals
                .insert(user, Renewal { copies: self.demand.reads(self.func, user), origin: Some(result) });
            self.new_buffer(result, Ownership::Allocated);
        }
        self.written_at[result] = self.position(user.op);
        if let OpKind::Tensor(TensorOp::InsertSlice(_)) = self.func.kind(user.op) {
            self.inserts.push(user.op);
        }
    }

    /// Clears the part of `place` that `writer` overwrites of all that is read later, if that is worth it.
    fn make_room(&mut self, writer: Use, place: Place) -> bool {
        let (func, now, root) = (self.func, self.position(writer.op), self.places.root(place));
        let mut tenants = std::mem::take(&mut self.places.nodes[root].tenants);
        let inserted = ties::inserted_slice(func, writer.op);
        let may_evict = inserted.is_some() || self.demand.reads(func, writer);
        let written = match inserted {
            Some(slice) => self.new_node(func.operand(writer.op, 0), Some((place, slice)), Ownership::Lent),
            None => place,
        };
        let (mut evicted, mut has_room) = (Vec::new(), true);
        for slot in (0..tenants.len()).rev() {
            let (tenant, is_crowded) = (tenants[slot], tenants.len() - slot > SEARCH_LIMIT);
            let is_dead = self.demand.last_read(tenant).max(self.written_at[tenant]) < now;
            if is_dead || self.places.root(self.place(tenant)) != root {
                tenants.swap_remove(slot);
            } else if is_crowded || self.conflicts(tenant, written, writer) {
                let slice = self.places.separator(self.place(tenant), written);
                // In a crowd, a write to a slice takes its own buffer, which costs the least.
                match slice.filter(|_| may_evict && !(is_crowded && place.node != root)) {
                    Some(slice) => evicted.push(slice),
                    None if tenant == ties::used(func, writer)
                        && !self.conflicts(tenant, written, writer) => {}
                    None => {
                        has_room = false;
                        break;
                    }
                }
            }
        }
        if has_room && !evicted.is_empty() {
            self.evict(root, &evicted, &mut tenants);
        }
        self.places.nodes[root].tenants = tenants;
        has_room
    }

    /// Gives each of `slices` a buffer of its own, from its definition on.
    fn evict(&mut self, root: Node, slices: &[Node], tenants: &mut Vec<Value>) {
        let NodeData { last_use, is_collapsed, .. } = self.places.nodes[root];
        for &slice in slices {
            let node = &mut self.places.nodes[slice];
            (node.parent, node.last_use, node.is_collapsed) = (None, last_use, is_collapsed);
            self.plan.detached.insert(node.origin);
        }
        for tenant in std::mem::take(tenants) {
            let home = self.places.root(self.place(tenant));
            if home == root { tenants.push(tenant) } else { self.places.nodes[home].tenants.push(tenant) }
        }
    }

    fn conflicts(&self, tenant: Value, written: Place, writer: Use) -> bool {
        let (func, geometry, now) = (self.func, self.geometry, self.position(writer.op));
        let relation = self.places.relation(geometry, self.place(tenant), written);
        if let Relation::Disjoint = relation {
            return false;
        } else if self.written_at[tenant] == now
            || (func.uses(tenant).len() > SEARCH_LIMIT && self.demand.last_read(tenant) > now)
        {
            return true;
        }
        func.uses(tenant).iter().any(|&reader| {
            let then = self.position(reader.op);
            // The writer's other destinations are copied before it runs, if they overlap this one.
            let is_in_time = then == now
                && (ties::is_destination(func, reader) || reads_in_step(func, reader, writer, &relation));
            if then < now || is_in_time || self.excluded.iter().any(|branch| branch.contains(&then)) {
                return false;
            }
            let (read, Relation::Inside(part)) = (self.demand.of_use(func, reader), &relation) else {
                return self.demand.reads(func, reader);
            };
            let is_replaced = || {
                ties::inserted_slice(func, reader.op).is_some_and(|slice| geometry.same_slice(&slice, part))
            };
            match read {
                Read::Nothing => false,
                _ if reader.index == 1 && is_replaced() => false,
                Read::Outside(tiles) => !tiles.iter().any(|tile| geometry.contains(tile, part)),
                Read::Everything => !ties::extracted_slice(func, reader.op)
                    .is_some_and(|slice| geometry.are_disjoint(&slice, part)),
            }
        })
    }

    /// Whether any tensor in the buffer `root` is read by `op` or after it.
    fn is_read_from(&self, root: Node, op: Op) -> bool {
        self.places.nodes[root]
            .tenants
            .iter()
            .any(|&tenant| self.demand.last_read(tenant) >= self.position(op))
    }

    /// Copies the memrefs that are still needed as tensors when `writer` may change them.
    fn take_snapshots(&mut self, writer: Op) {
        for root in std::mem::take(&mut self.snapshots) {
            if self.is_read_from(root, writer) {
                self.plan.detached.insert(self.places.nodes[root].origin);
            }
        }
    }

    /// `to_buffer` shares a buffer that neither side will write to, or one that no tensor needs any more.
    fn expose(&mut self, op: Op, read_only: bool) {
        let (func, user) = (self.func, Use { op, index: 0 });
        let place = self.place(func.operand(op, 0));
        let root = &self.places.nodes[self.places.root(place)];
        let is_fixed = root.ownership == Ownership::ReadOnly
            && func.defining_op(root.origin).is_none_or(|op| matches!(func.kind(op), OpKind::Constant(_)));
        if self.can_give_away(place, user) {
            self.places.nodes[place.node].ownership = Ownership::ReadOnly;
        } else if !(read_only && is_fixed) {
            self.plan.renewals.insert(user, Renewal { copies: true, origin: None });
        }
    }

    /// Whether `place` is a whole allocation that the block of `user` owns.
    fn is_owned(&self, place: Place, user: Use) -> bool {
        let node = &self.places.nodes[place.node];
        node.parent.is_none()
            && matches!(node.ownership, Ownership::Allocated | Ownership::Received)
            && Some(node.block) == self.func.block_of(user.op)
    }

    fn can_give_away(&self, place: Place, user: Use) -> bool {
        self.is_owned(place, user) && self.places.nodes[place.node].last_use <= self.position(user.op)
    }
}

/// Whether a structured op reads each element of an input in the one iteration that overwrites it.
fn reads_in_step(func: &Func, reader: Use, writer: Use, relation: &Relation) -> bool {
    let OpKind::Linalg(LinalgOp::Structured(form)) = func.kind(writer.op) else { return false };
    let map = &form.maps[writer.index];
    matches!(relation, Relation::Same) && form.maps[reader.index] == *map && ties::is_injective(map)
}

/// Whether `op`, or an op inside it, may change a memref of the program's.
fn writes_memory(func: &Func, op: Op) -> bool {
    func.walk_regions(func.regions(op)).into_iter().chain([op]).any(|op| {
        let writes = |index: usize| {
            func.ty(func.operand(op, index)).is_memref() && access(func, Use { op, index }) == Access::Write
        };
        match func.kind(op) {
            OpKind::Control(ControlOp::Call(name)) => External::named(name).is_none(),
            _ => (0..func.operands(op).len()).any(writes),
        }
    })
}
