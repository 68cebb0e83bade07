//! The ops before and after a contraction that can move into its loop over tiles.

use tensorlift_ir::ops::MemRefOp;
use tensorlift_ir::{Effects, Func, Op, OpKind, Scalar, Value, ValueDef};

use super::access::{Access, Memory, Part};
use super::elementwise::Elementwise;
use super::recognise::Contraction;
use super::tiling::Tiling;

/// How many ops on memory are searched in each direction, which keeps the pass linear.
const WINDOW: usize = 32;

/// What the output holds before the products are added.
#[derive(Default)]
pub(super) enum Start {
    #[default]
    Unknown,
    /// Zeros, from a fill or an allocation that need not write them.
    Zero(Op),
    Written(Elementwise),
}

#[derive(Default)]
pub(super) struct Neighbours {
    pub start: Start,
    pub epilogue: Vec<Elementwise>,
    /// The deallocations ahead of the last op of the epilogue, which must wait for the tile loop.
    pub deallocations: Vec<Op>,
}

struct Search<'s> {
    memory: &'s Memory<'s>,
    contraction: &'s Contraction,
    tiling: &'s Tiling,
    /// What the ops that have joined the tile loop touch.
    joined: Vec<Access>,
}

impl Neighbours {
    pub fn find(memory: &Memory, contraction: &Contraction, tiling: &Tiling) -> Self {
        let [left, right, output] = contraction.operands;
        let mut dimensions = contraction.indices[2].iter().zip(memory.func.ty(output).shape());
        let is_whole = dimensions.all(|(index, &extent)| index.as_dim().is_some() || extent == Some(1));
        if !is_whole || memory.may_alias(left, output) || memory.may_alias(right, output) {
            return Self::default();
        }
        let [left, right] = [left, right].map(|memref| Access { memref, writes: false, part: Part::Any });
        let joined = vec![left, right, Access { memref: output, writes: true, part: Part::Tile }];
        let mut search = Search { memory, contraction, tiling, joined };
        let mut neighbours = Self { start: search.start().unwrap_or_default(), ..Self::default() };
        search.epilogue(&mut neighbours);
        neighbours
    }
}

impl<'s> Search<'s> {
    fn window(&self, step: fn(&Func, Op) -> Option<Op>) -> impl Iterator<Item = Op> + use<'s> {
        let func = self.memory.func;
        let ops = std::iter::successors(step(func, self.contraction.op), move |&op| step(func, op));
        ops.filter(|&op| func.effects(op) >= Effects::Reads).take(WINDOW)
    }

    fn joinable(&self, op: Op) -> Option<Elementwise> {
        Elementwise::find(self.memory, self.contraction, self.tiling, op)
            .filter(|elementwise| !self.memory.conflict(&elementwise.accesses, &self.joined))
    }

    fn start(&mut self) -> Option<Start> {
        let (func, output) = (self.memory.func, self.contraction.operands[2]);
        let mut passed = Vec::new();
        for op in self.window(Func::previous_op) {
            if func.results(op) == [output] {
                return (*func.kind(op) == (MemRefOp::Alloc { zeroed: true }).into())
                    .then_some(Start::Zero(op));
            }
            let accesses = self.memory.accesses(op)?;
            if !accesses.iter().any(|access| self.memory.may_alias(access.memref, output)) {
                passed.extend(accesses);
            } else if fills_with_zeros(func, op, output) {
                return Some(Start::Zero(op));
            } else {
                let elementwise = self.joinable(op).filter(|_| !self.memory.conflict(&accesses, &passed))?;
                self.joined.extend_from_slice(&elementwise.accesses);
                return Some(Start::Written(elementwise));
            }
        }
        None
    }

    fn epilogue(&mut self, neighbours: &mut Neighbours) {
        let mut pending = Vec::new();
        for op in self.window(Func::next_op) {
            if matches!(self.memory.func.kind(op), OpKind::MemRef(MemRefOp::Dealloc { .. })) {
                pending.push(op);
            } else if let Some(elementwise) = self.joinable(op) {
                self.joined.extend_from_slice(&elementwise.accesses);
                neighbours.epilogue.push(elementwise);
                neighbours.deallocations.append(&mut pending);
            } else if self
                .memory
                .accesses(op)
                .is_none_or(|accesses| self.memory.conflict(&accesses, &self.joined))
            {
                break;
            }
        }
    }
}

/// Whether `op` does nothing but write zeros to all of `output`.
fn fills_with_zeros(func: &Func, op: Op, output: Value) -> bool {
    let Some(form) = func.structured(op).filter(|_| func.ins_outs(op).1 == [output]) else { return false };
    let body = func.region_block(op, 0);
    let value = match func.def(func.yielded(body)[0]) {
        ValueDef::Argument(block, at) if block == body => func.operand(op, at),
        _ => func.yielded(body)[0],
    };
    func.constant(value) == Some(Scalar::zero(func.ty(output).elem()))
        && form.maps[form.input_count].as_permutation().is_some()
        && func.ops(body).count() == 1
}
