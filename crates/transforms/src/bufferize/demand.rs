//! Which tensors, and which parts of them, are ever read. What nothing reads is neither zeroed nor copied.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{LinalgOp, ScfOp, TensorOp, VectorOp};
use tensorlift_ir::{Func, Op, OpKind, Use, Value};

use super::facts::Facts;
use super::tiles::{Geometry, Tile};
use super::{OVERWRITTEN, ties};

/// How many separate unread tiles are remembered for one tensor.
const TILE_LIMIT: usize = 8;

#[derive(Clone, Default)]
pub(super) enum Read {
    #[default]
    Nothing,
    /// At most the elements outside these tiles.
    Outside(Rc<[Tile]>),
    Everything,
}

#[derive(Default)]
pub(super) struct Demand {
    values: SecondaryMap<Value, Read>,
    /// The destinations of inserts and loops that are not read in full.
    partial: FxHashMap<Use, Read>,
    last_read: SecondaryMap<Value, u32>,
}

impl Demand {
    pub fn new(func: &Func, facts: &Facts) -> Self {
        let (mut demand, geometry) = (Self::default(), Geometry { func, facts });
        for &op in facts.ops.iter().rev() {
            if func.op_attribute(op, OVERWRITTEN).is_some() {
                func.results(op).iter().for_each(|&result| demand.values[result] = Read::Nothing);
            }
            for user in ties::destinations(func, op) {
                let read = demand.partial_read(geometry, user);
                demand.partial.extend(read.map(|read| (user, read)));
            }
            for (index, &operand) in func.operands(op).iter().enumerate() {
                if func.ty(operand).is_tensor() {
                    demand.record(operand, demand.of_use(func, Use { op, index }), facts.position[op]);
                }
            }
        }
        demand
    }

    fn record(&mut self, value: Value, read: Read, position: u32) {
        if !matches!(read, Read::Nothing) {
            self.values[value] = if self.is_read(value) { Read::Everything } else { read };
            self.last_read[value] = self.last_read[value].max(position);
        }
    }

    pub fn is_read(&self, value: Value) -> bool {
        !matches!(self.values[value], Read::Nothing)
    }

    /// The position of the last op that reads `value`, or 0.
    pub fn last_read(&self, value: Value) -> u32 {
        if self.is_read(value) { self.last_read[value] } else { 0 }
    }

    pub fn reads(&self, func: &Func, user: Use) -> bool {
        !matches!(self.of_use(func, user), Read::Nothing)
    }

    pub fn of_use(&self, func: &Func, user: Use) -> Read {
        let all_if = |reads: bool| if reads { Read::Everything } else { Read::Nothing };
        match func.kind(user.op) {
            OpKind::Tensor(TensorOp::Dim) => Read::Nothing,
            OpKind::Tensor(TensorOp::Cast) => self.values[func.result(user.op)].clone(),
            OpKind::Tensor(
                TensorOp::ExtractSlice(_) | TensorOp::CollapseShape(_) | TensorOp::ExpandShape { .. },
            ) => all_if(self.is_read(func.result(user.op))),
            OpKind::Linalg(LinalgOp::Structured(form)) if user.index < form.input_count => {
                all_if(ties::body_reads(func, user))
            }
            OpKind::Linalg(_) => all_if(!ties::overwrites(func, user)),
            OpKind::Vector(VectorOp::TransferWrite(transfer)) => {
                let fills =
                    func.ty(func.operand(user.op, 0)).shape() == func.ty(ties::used(func, user)).shape();
                let is_plain = !transfer.masked && transfer.permutation_map.is_identity();
                all_if(!(fills && is_plain && !transfer.in_bounds.contains(&false)))
            }
            _ => self.partial.get(&user).cloned().unwrap_or(Read::Everything),
        }
    }

    /// What an insert or a loop of inserts leaves to be read of its destination, if not everything.
    fn partial_read(&self, geometry: Geometry, user: Use) -> Option<Read> {
        let (func, op) = (geometry.func, user.op);
        let mut tile = match func.kind(op) {
            OpKind::Scf(ScfOp::For | ScfOp::Forall(_)) => self.swept_tile(geometry, user)?,
            _ => geometry.tile(&ties::inserted_slice(func, op)?)?,
        };
        let mut unread = match &self.values[ties::tied_result(func, user)?] {
            Read::Outside(tiles) => tiles[tiles.len().saturating_sub(TILE_LIMIT - 1)..].to_vec(),
            Read::Nothing | Read::Everything => Vec::new(),
        };
        while let Some((slot, union)) =
            unread.iter().enumerate().find_map(|(slot, other)| Some((slot, geometry.merge(&tile, other)?)))
        {
            unread.remove(slot);
            tile = union;
        }
        if geometry.covers(&tile, ties::used(func, user)) {
            return Some(Read::Nothing);
        }
        unread.push(tile);
        Some(Read::Outside(unread.into()))
    }

    /// What a loop replaces of a carried tensor that it only inserts into and hands on.
    fn swept_tile(&self, geometry: Geometry, user: Use) -> Option<Tile> {
        let (func, op): (&Func, Op) = (geometry.func, user.op);
        let carried = ties::carried(func, op, 0, ties::carried_position(func, user))?;
        let Read::Outside(tiles) = &self.values[carried.argument] else { return None };
        let mut value = ties::used(func, carried.yielded);
        while value != carried.argument {
            let step = ties::tied_operand(func, value)
                .filter(|step| matches!(self.partial.get(step), Some(Read::Outside(_))))?;
            let is_private = func.uses(value).iter().filter(|&&user| self.reads(func, user)).count() == 1;
            (is_private && func.parent(step.op) == Some(op)).then_some(())?;
            value = ties::used(func, step);
        }
        geometry.sweep(tiles.last()?, op)
    }
}
