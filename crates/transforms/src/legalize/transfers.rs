//! Vector transfers: one load or store where that will do, and otherwise a loop over the elements.
//!
//! The loop stages the vector and its mask on the stack, so the code is as short for any vector size.

use std::sync::Arc;

use tensorlift_ir::ops::{IntPredicate, MemRefOp, ScalarOp, Transfer, VectorOp};
use tensorlift_ir::{Builder, Func, Mixed, Op, OpKind, Type, Value};

use super::loops::nest;

/// The operands of a transfer in either direction.
struct Access {
    transfer: Arc<Transfer>,
    memref: Value,
    origin: Vec<Value>,
    mask: Option<Value>,
    vector_type: Type,
    direction: Direction,
}

#[derive(Clone, Copy)]
enum Direction {
    Read { padding: Value },
    Write { vector: Value },
}

pub(super) fn lower(func: &mut Func, op: Op) {
    let access = Access::of(func, op);
    let b = &mut Builder::before(func, op);
    let results = if !access.is_contiguous(b) {
        access.by_element(b)
    } else if let Some(fits) = access.is_inside(b, &access.lanes(|extent| extent - 1), true) {
        b.if_else(fits, |b, fits| if fits { access.at_once(b) } else { access.by_element(b) })
    } else {
        access.at_once(b)
    };
    func.replace(op, &results);
}

impl Access {
    fn of(func: &Func, op: Op) -> Self {
        let operands = func.operands(op);
        let (transfer, first, vector) = match func.kind(op) {
            OpKind::Vector(VectorOp::TransferRead(transfer)) => (transfer, 0, func.result(op)),
            OpKind::Vector(VectorOp::TransferWrite(transfer)) => (transfer, 1, operands[0]),
            _ => unreachable!("only transfers are lowered here"),
        };
        let (origin, rest) = operands[first + 1..].split_at(func.ty(operands[first]).rank());
        Self {
            transfer: transfer.clone(),
            memref: operands[first],
            origin: origin.to_vec(),
            mask: rest.last().copied().filter(|_| transfer.masked),
            vector_type: func.ty(vector).clone(),
            direction: if first == 0 {
                Direction::Read { padding: rest[0] }
            } else {
                Direction::Write { vector }
            },
        }
    }

    /// A number for each dimension of the vector, made from its extent.
    fn lanes(&self, from_extent: impl Fn(i64) -> i64) -> Vec<Mixed> {
        self.vector_type.shape().iter().flatten().map(|&extent| from_extent(extent).into()).collect()
    }

    /// Each dimension of the vector that moves through memory, with the dimension that it moves along.
    fn axes(&self) -> impl Iterator<Item = (usize, usize)> {
        let results = self.transfer.permutation_map.results.iter().enumerate();
        results.filter_map(|(axis, result)| Some((axis, result.as_dim()?)))
    }

    fn is_contiguous(&self, func: &Func) -> bool {
        let (ty, rank) = (func.ty(self.memref), self.vector_type.rank());
        self.mask.is_none()
            && rank > 0
            && self.axes().map(|(_, dimension)| dimension + rank).eq(ty.rank()..ty.rank() + rank)
            && ty.layout().strides.last() == Some(&Some(1))
    }

    fn indices(&self, b: &mut Builder, lane: &[Mixed]) -> Vec<Value> {
        let mut indices: Vec<Mixed> = self.origin.iter().map(|&index| index.into()).collect();
        self.axes().for_each(|(axis, dimension)| indices[dimension] = b.add(indices[dimension], lane[axis]));
        b.indices(&indices)
    }

    /// Whether `lane` is inside the memref, and the origin too `with_origin`. `None` if that is promised.
    fn is_inside(&self, b: &mut Builder, lane: &[Mixed], with_origin: bool) -> Option<Value> {
        let mut conditions = Vec::new();
        for (axis, dimension) in self.axes().filter(|&(axis, _)| !self.transfer.in_bounds[axis]) {
            let (extent, index) = (b.dim(self.memref, dimension), b.add(self.origin[dimension], lane[axis]));
            conditions.push(b.compare(IntPredicate::Ult, index, extent));
            conditions
                .extend(with_origin.then(|| b.compare(IntPredicate::Ult, self.origin[dimension], extent)));
        }
        conditions.into_iter().reduce(|all, next| b.apply(ScalarOp::AndI, &[all, next]))
    }

    fn at_once(&self, b: &mut Builder) -> Vec<Value> {
        let address = [&[self.memref], &self.origin[..]].concat();
        match self.direction {
            Direction::Read { .. } => vec![b.value(VectorOp::Load, &address, self.vector_type.clone())],
            Direction::Write { vector } => {
                b.op(VectorOp::Store, &[&[vector], &address[..]].concat(), &[]);
                Vec::new()
            }
        }
    }

    fn by_element(&self, b: &mut Builder) -> Vec<Value> {
        let mask = self.mask.map(|mask| spill(b, mask));
        let staged = match self.direction {
            Direction::Read { .. } => stack_slot(b, &self.vector_type),
            Direction::Write { vector } => spill(b, vector),
        };
        nest(b, &self.lanes(|extent| extent), |b, lane| {
            let enabled = mask.map(|mask| self.is_enabled(b, mask, lane));
            let inside = self.is_inside(b, lane, false);
            let condition =
                enabled.into_iter().chain(inside).reduce(|all, next| b.apply(ScalarOp::AndI, &[all, next]));
            let (indices, lane) = (self.indices(b, lane), b.indices(lane));
            let step = |b: &mut Builder, is_active: bool| {
                let (element, target, indices) = match (self.direction, is_active) {
                    (Direction::Read { .. }, true) => (b.load(self.memref, &indices), staged, &lane),
                    (Direction::Read { padding }, false) => (padding, staged, &lane),
                    (Direction::Write { .. }, true) => (b.load(staged, &lane), self.memref, &indices),
                    (Direction::Write { .. }, false) => return Vec::new(),
                };
                b.store(element, target, indices);
                Vec::new()
            };
            match condition {
                Some(condition) => b.if_else(condition, step),
                None => step(b, true),
            };
        });
        let Direction::Read { .. } = self.direction else { return Vec::new() };
        let address = start_of(b, staged);
        vec![b.value(VectorOp::Load, &address, self.vector_type.clone())]
    }

    /// A mask has the dimensions that move through memory, in the memref's order.
    fn is_enabled(&self, b: &mut Builder, mask: Value, lane: &[Mixed]) -> Value {
        let mut axes: Vec<_> = self.axes().collect();
        axes.sort_by_key(|&(_, dimension)| dimension);
        let mut indices: Vec<Mixed> = axes.into_iter().map(|(axis, _)| lane[axis]).collect();
        indices.resize(b.ty(mask).rank(), 0.into());
        let indices = b.indices(&indices);
        b.load(mask, &indices)
    }
}

fn stack_slot(b: &mut Builder, vector_type: &Type) -> Value {
    b.value(MemRefOp::Alloca { zeroed: false }, &[], Type::memref(vector_type.shape(), vector_type.elem()))
}

/// `slot`, and the indices of its first element.
fn start_of(b: &mut Builder, slot: Value) -> Vec<Value> {
    [vec![slot], vec![b.index(0); b.ty(slot).rank()]].concat()
}

fn spill(b: &mut Builder, vector: Value) -> Value {
    let slot = stack_slot(b, &b.ty(vector).clone());
    let address = start_of(b, slot);
    b.op(VectorOp::Store, &[vec![vector], address].concat(), &[]);
    slot
}
