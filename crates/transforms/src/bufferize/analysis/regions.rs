//! The analysis of tensors that leave a branch, a loop body or the function.
//!
//! Such a tensor either stays in the buffer that came in at its position, or is handed over as a whole
//! allocation. Anything else is copied first.

use rustc_hash::FxHashSet;
use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{Mixed, Op, OpKind, Use, Value};

use super::Analysis;
use super::places::{Ownership, Place};
use crate::bufferize::convention::{Convention, Home};
use crate::bufferize::plan::{Forwarding, Renewal, ResultShape};
use crate::bufferize::ties;

impl Analysis<'_> {
    fn copy_operand(&mut self, user: Use) {
        self.plan.renewals.insert(user, Renewal { copies: true, origin: None });
    }

    fn place_of_use(&self, user: Use) -> Place {
        self.place(ties::used(self.func, user))
    }

    /// Gives the receiver of a terminator's operand a whole allocation.
    fn hand_over(&mut self, user: Use) {
        let place = self.place_of_use(user);
        if self.is_owned(place, user) {
            self.places.nodes[place.node].ownership = Ownership::Lent;
        } else {
            self.copy_operand(user);
        }
    }

    pub fn tensor_operands(&self, op: Op) -> Vec<Use> {
        let users = (0..self.func.operands(op).len()).map(|index| Use { op, index });
        users.filter(|&user| self.func.ty(ties::used(self.func, user)).is_tensor()).collect()
    }

    pub fn branch(&mut self, op: Op) {
        let func = self.func;
        let blocks = [0, 1].map(|region| func.region_block(op, region));
        let ends = blocks.map(|block| func.terminator(block));
        self.excluded.push(self.position(ends[0]) + 1..=self.position(ends[1]));
        self.block(blocks[0]);
        self.excluded.pop();
        self.block(blocks[1]);
        for Use { index, .. } in self.tensor_operands(ends[0]) {
            let (users, result) = (ends.map(|op| Use { op, index }), func.results(op)[index]);
            let place = self.place_of_use(users[0]);
            if place == self.place_of_use(users[1]) {
                let earlier = place.frame.unwrap_or(self.places.nodes[place.node].origin);
                self.plan.stays.insert(result, earlier);
                self.settle(result, place, self.gaps[earlier]);
            } else {
                users.into_iter().for_each(|user| self.hand_over(user));
                self.new_buffer(result, Ownership::Received);
            }
        }
    }

    pub fn carrying_loop(&mut self, op: Op) {
        let func = self.func;
        let blocks: Vec<_> =
            (0..func.regions(op).len()).map(|region| func.region_block(op, region)).collect();
        let inits: Vec<Use> = ties::destinations(func, op).collect();
        let first_argument = ties::first_carried_argument(func, op);
        let argument =
            |init: Use| func.arguments(blocks[0])[first_argument + ties::carried_position(func, init)];
        let mut starts = Vec::new();
        for &init in &inits {
            let tenant = ties::tied_result(func, init).unwrap_or(argument(init));
            let was_free = self.can_give_away(self.place_of_use(init), init);
            self.write(init, tenant);
            starts.push((self.place(tenant), self.gaps[tenant], was_free));
        }
        self.depth += 1;
        for &block in &blocks {
            for &argument in func.arguments(block).iter().filter(|&&argument| func.ty(argument).is_tensor()) {
                self.new_buffer(argument, Ownership::Received);
            }
            for (&init, &(_, gaps, _)) in inits.iter().zip(&starts) {
                let position = ties::carried_position(func, init);
                func.arguments(block)
                    .get(first_argument + position)
                    .inspect(|&&argument| self.gaps[argument] = gaps);
            }
            self.block(block);
        }
        self.depth -= 1;
        let mut staying = FxHashSet::default();
        for (&init, &(start, _, was_free)) in inits.iter().zip(&starts) {
            if let Some((result, steps)) = self.stays_in_place(init) {
                self.plan.stays.insert(result, ties::used(func, init));
                for step in steps {
                    let inner = self.root_mut(step.argument);
                    inner.ownership = Ownership::Lent;
                    let is_collapsed = inner.is_collapsed;
                    self.root_mut(result).is_collapsed |= is_collapsed;
                    staying.insert(step.yielded);
                }
            } else if !self.plan.renewals.contains_key(&init) {
                if was_free {
                    self.places.nodes[start.node].ownership = Ownership::ReadOnly;
                } else {
                    self.copy_operand(init);
                }
            }
        }
        for user in
            blocks.iter().flat_map(|&block| self.tensor_operands(func.terminator(block))).collect::<Vec<_>>()
        {
            if !staying.contains(&user) {
                self.hand_over(user);
            }
        }
        for &result in func.results(op) {
            if func.ty(result).is_tensor() && !self.plan.stays.contains_key(&result) {
                self.new_buffer(result, Ownership::Received);
            }
        }
    }

    /// The result and the steps of a carried tensor that every region leaves where it found it.
    fn stays_in_place(&self, init: Use) -> Option<(Value, Vec<ties::Carried>)> {
        let (func, position) = (self.func, ties::carried_position(self.func, init));
        let step = |region| {
            let step = ties::carried(func, init.op, region, position)?;
            (self.place(step.argument) == self.place_of_use(step.yielded)).then_some(step)
        };
        Some((
            ties::tied_result(func, init)?,
            (0..func.regions(init.op).len()).map(step).collect::<Option<_>>()?,
        ))
    }

    pub fn function_exit(&mut self, convention: &Convention) {
        let users = self.tensor_operands(self.func.terminator(self.func.entry()));
        let lent: Vec<_> = convention.lent().map(|(_, param)| self.place(param).node).collect();
        for user in users {
            let place = self.place_of_use(user);
            match convention.homes[user.index] {
                Home::Returned => self.hand_over(user),
                Home::Destination(destination) => {
                    self.forward(user, self.func.ty(destination).explicit_layout().is_none())
                }
                Home::Lent(param) if place == self.place(param) => self.plan.delivered.push(user.index),
                // The copies into lent buffers must not overwrite each other's sources.
                Home::Lent(_) if lent.contains(&self.places.root(place)) => self.copy_operand(user),
                Home::Lent(_) => {}
            }
        }
    }

    /// Computes a result in the caller's destination, if it has an allocation to itself.
    fn forward(&mut self, user: Use, is_row_major: bool) {
        let place = self.place_of_use(user);
        let node = &self.places.nodes[place.node];
        if self.is_owned(place, user)
            && node.ownership == Ownership::Allocated
            && (is_row_major || (place.frame.is_none() && !node.is_collapsed))
            && let Some(shape) = self.result_shape(place)
        {
            self.plan.forwardings.insert(node.origin, Forwarding { result: user.index, shape });
            self.plan.delivered.push(user.index);
            self.places.nodes[place.node].ownership = Ownership::Lent;
        }
    }

    /// `None` if the destination could not be checked before it is written.
    fn result_shape(&self, place: Place) -> Option<ResultShape> {
        let (func, facts) = (self.func, self.geometry.facts);
        let Some(reshaped) = place.frame else { return Some(ResultShape::Same) };
        if let Some((op, OpKind::Tensor(TensorOp::CollapseShape(groups)))) = func.producer(reshaped)
            && self.place(func.operand(op, 0)).frame.is_none()
        {
            return Some(ResultShape::Collapsed(groups.clone()));
        }
        let allocated = facts.rank(func, self.places.nodes[place.node].origin).0;
        let is_ready =
            |extent: &Mixed| extent.as_value().is_none_or(|value| facts.rank(func, value).0 < allocated);
        facts.extents(func, reshaped).filter(|extents| extents.iter().all(is_ready)).map(ResultShape::Given)
    }
}
